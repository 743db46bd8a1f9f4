"""The finite groups of rotations, and attitudes that differ only by one of them."""

import re
from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np

from jquat._arguments.errors import BadValue
from jquat._arguments.shapes import at_least
from jquat._base.broadcasting import with_rank
from jquat._base.invalid import invalidated, nan_safe
from jquat._base.length import unit
from jquat._base.sequences import gather, summed, take
from jquat._base.vectors import Vector, dot
from jquat._rotation.algebra import mul
from jquat._tangent.difference import relative

_GOLDEN = (1 + 5**0.5) / 2
# A third of a turn about (1, 1, 1) and one more rotation generate each group, in SciPy's orientation.
_THIRD_TURN = (1, 1, 1, 1)
_GENERATORS = {"T": (0, 1, 0, 0), "O": (1, 1, 0, 0), "I": (0, 1, 1 / _GOLDEN, _GOLDEN)}


def group_elements(name: str) -> np.ndarray:
    """Return the group's quaternions in float64, with the identity first."""
    if not (isinstance(name, str) and re.fullmatch("[TOI]|[CD][1-9][0-9]*", name)):
        raise BadValue(f"name is {name!r}, but needs 'T', 'O', 'I', or 'C' or 'D' with an order, such as 'C6'")
    if name in _GENERATORS:
        return _closure([_THIRD_TURN, _GENERATORS[name]])
    half_angles = np.pi * np.arange(int(name[1:])) / int(name[1:])
    cos, sin, zero = np.cos(half_angles), np.sin(half_angles), 0 * half_angles
    about_z, half_turns = np.c_[cos, zero, zero, sin], np.c_[zero, cos, sin, zero]
    return about_z if name[0] == "C" else np.r_[about_z, half_turns]


def _closure(generators: Sequence[Sequence[float]]) -> np.ndarray:
    elements = [np.array([1.0, 0, 0, 0])]
    for element in elements:  # which grows as the loop runs
        for generator in generators:
            new = np.array(mul(Vector(*element), Vector(*generator)).parts) / np.linalg.norm(generator)
            if np.abs(np.array(elements) @ new).max() < 0.99:
                elements.append(-new if new[0] < 0 else new)
    return np.array(elements) / np.linalg.norm(elements, axis=1, keepdims=True)


def nearest_equivalent(q: Vector, target: Vector, group: Vector) -> Vector:
    at_least("group", group[0].shape[0], 1)
    wanted, options = jax.lax.stop_gradient((take(relative(target, q), None), unit(group)))
    overlaps = jnp.abs(dot(wanted, with_rank(options, wanted[0].ndim)))
    best = take(gather(group, overlaps.argmax(-1, keepdims=True)), 0)
    nearest = nan_safe(lambda q, g: mul(unit(q), unit(g)))(q, best)
    return invalidated(jnp.isfinite(overlaps).all(-1), nearest, target, summed(group))
