"""The rules for the shapes, dtypes and time stamps of arguments, and the boundary that applies them."""
