"""The one grower. Start at `kernels/growth.py`, which is the textbook's loop, then `grower.py`."""
