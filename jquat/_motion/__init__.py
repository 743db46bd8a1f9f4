"""Rotations in time: integrators and interpolation."""
