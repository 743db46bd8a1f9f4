"""Optimisers for parameters that are rotations."""

from jquat.optim._on_rotations import on_rotations

__all__ = ["on_rotations"]
