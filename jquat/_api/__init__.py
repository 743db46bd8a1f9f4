"""The flat namespace as callers see it: signatures and docstrings, each bound to its kernel by `public`."""
