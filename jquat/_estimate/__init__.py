"""Rotations from data: nearest rotations, means and directions."""
