"""What every kernel stands on: the rules for arguments, series, small vector algebra and time."""
