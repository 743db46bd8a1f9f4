"""The parts of `phase_lag` around its fit: arguments, measurements, convergence checks and the report."""
