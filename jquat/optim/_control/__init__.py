"""Optimal control, by a primal-dual interior-point method with multiple shooting and exact Hessians."""
