"""The split policies, each a value in its own file. `policy.py` says what one must offer."""
