"""The parts of `gyro_fit` around its model: simulation, windows, checks and the summary."""
