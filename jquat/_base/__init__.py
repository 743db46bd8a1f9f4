"""What every kernel stands on: short vectors, the series, lengths, NaN and iteration."""
