"""The criteria, each a value in its own file. `criterion.py` says what one must offer."""
