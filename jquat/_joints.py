"""Where each joint's numbers lie in MuJoCo's position and velocity vectors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jax import Array

from jquat._base.sequences import chain
from jquat._base.vectors import Vector

_SCALARS_AND_TURNS = {0: (3, 1), 1: (0, 1), 2: (1, 0), 3: (1, 0)}  # free, ball, slide, hinge


class Layout(NamedTuple):
    """Which entries of a vector belong to rotations, and how many each rotation has."""

    turning: np.ndarray
    width: int

    def split(self, name: str, vector: Array) -> tuple[Array, Vector]:
        """Return the plain coordinates, and the rotations as a series."""
        if vector.shape[-1] != len(self.turning):
            raise ValueError(f"{name} has shape {vector.shape}, but needs (..., {len(self.turning)}) for these joints")
        turns = np.flatnonzero(self.turning).reshape(-1, self.width)
        return vector[..., np.flatnonzero(~self.turning)], Vector.of(vector[..., turns])

    def join(self, plain: Array, turns: Vector) -> Array:
        """Undo `split`."""
        packed = turns.array()
        grouped = chain(plain, packed.reshape(*packed.shape[:-2], int(self.turning.sum())))
        return grouped[..., np.argsort(np.argsort(self.turning, kind="stable"))]


def layouts(function: str, jnt_type: Sequence[int]) -> tuple[Layout, Layout]:
    """Return the layouts of qpos and qvel."""
    if not isinstance(jnt_type, tuple) or not all(int(kind) in _SCALARS_AND_TURNS for kind in jnt_type):
        raise ValueError(
            f"{function}: jnt_type is {jnt_type!r}, but needs a sequence of 0 (free), 1 (ball), 2 (slide) or 3 (hinge)"
        )

    def layout(width: int) -> Layout:
        counts = (_SCALARS_AND_TURNS[int(kind)] for kind in jnt_type)
        return Layout(np.array([x for plain, turns in counts for x in [0] * plain + [1] * turns * width], bool), width)

    return layout(4), layout(3)
