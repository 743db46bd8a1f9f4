"""The rules for the shapes, dtypes and time stamps of arguments, each met in one place."""
