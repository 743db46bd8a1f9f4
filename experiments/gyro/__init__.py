"""The parts of `gyro_fit` around its model: simulation, stages, preconditioning, checks and the report.

`spline_fit` shares the checks.
"""
