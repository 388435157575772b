"""A camera's days, as arrays: judging them, comparing them and merging them."""
