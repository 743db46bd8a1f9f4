"""The iterations behind `least_squares` and `minimize`."""
