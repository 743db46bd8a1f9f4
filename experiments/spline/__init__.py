"""The parts of `spline_fit` around its model: the spacing of the knots, and the clock offset."""
