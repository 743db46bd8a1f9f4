"""Rotations from data: nearest rotations, means, directions and random draws."""
