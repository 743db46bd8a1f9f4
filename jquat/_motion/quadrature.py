"""The turn between neighbouring samples of a rate, to fourth order and without magnifying their noise.

The integral is the trapezoid rule, plus a correction from the cubic through two more samples. A cubic through
samples that nearly coincide magnifies noise, so the nearest sample on each side is skipped if it is close. Where the
correction would still be noisy, as across a gap, it comes from a parabola, or is left out.
"""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from jquat._arguments.types import Frame
from jquat._base.sequences import earlier, later, shifted
from jquat._base.vectors import Vector, cross, dot, where
from jquat._rotation.rotvec import from_rotvec

# The limit on the correction's own noise, in units of a sample's noise times the step. It keeps the whole
# rule's noise within 1.5 times the trapezoid rule's.
_LARGEST_GAIN = 0.5
# As fractions of the step. They are not round, so that rounding decides nothing on a grid with dropped samples.
_CLOSE, _COINCIDENT = 0.46, 0.06


class Neighbor(NamedTuple):
    """A sample outside a step, and its signed time from the nearer end of that step."""

    offset: Array
    omega: Vector


def neighbors(omega: Vector, h: Array) -> tuple[Neighbor, Neighbor]:
    """Return two more samples for each step, the further one first. An offset of 0 means that there is none."""
    (left, beyond_left), (right, beyond_right) = _outward(earlier(omega), h, -1), _outward(later(omega), h, 1)
    is_left = -left.offset > right.offset
    far, near, beyond = where(is_left, (left, right, beyond_left), (right, left, beyond_right))
    return far, where(jnp.abs(near.offset) >= _CLOSE / 2 * h, near, beyond)


def _outward(ends: Vector, h: Array, side: int) -> tuple[Neighbor, Neighbor]:
    """Return the nearest sample on one side, or the next if that is close, and the sample beyond it."""
    offset, samples = jnp.zeros_like(h), []
    for n in side, 2 * side, 3 * side:
        offset = offset + side * shifted(h, n)
        samples.append(Neighbor(offset, shifted(ends, n, repeat_end=True)))
    first, second, third = samples
    beyond_first = where(side * (second.offset - first.offset) >= _COINCIDENT * h, second, third)
    return where(side * first.offset >= _CLOSE * h, (first, beyond_first), (second, third))


def magnus_turn(start: Vector, end: Vector, h: Array, far: Neighbor, near: Neighbor, frame: Frame) -> Vector:
    """Return the quaternion of a step of length `h`, whose rate goes from `start` to `end`."""
    middle, change = (start + end) / 2, end - start
    (u, far_exists), (v, near_exists) = _position(far, h), _position(near, h)
    distinct = far_exists & near_exists & (jnp.abs(v - u) > 0.01)
    parabola = -1 / (6 * (u * u - 0.25))
    cubic = v * parabola / jnp.where(distinct, v - u, 1), u / (6 * (v * v - 0.25)) / jnp.where(distinct, v - u, 1)

    use_cubic = distinct & _is_quiet(cubic[0], u, cubic[1], v)
    use_parabola = far_exists & _is_quiet(parabola, u, jnp.zeros_like(v), v)
    weights = jnp.where(use_cubic, cubic[0], jnp.where(use_parabola, parabola, 0)), jnp.where(use_cubic, cubic[1], 0)
    mean = middle
    for weight, position, sample in zip(weights, (u, v), (far, near), strict=True):
        mean += weight * (sample.omega - middle - position * change)

    # Magnus's series diverges beyond a half turn, where its second term would only magnify noise.
    turn_sq = h * h * dot(middle, middle)
    coning = cross(h * start, h * end) * ((1 if frame == "body" else -1) / 12 / jnp.maximum(turn_sq / jnp.pi**2, 1))
    return from_rotvec(h * mean + coning)


def _position(sample: Neighbor, h: Array) -> tuple[Array, Array]:
    """Return the sample's time in steps from the middle of the step, and whether it is of any use."""
    distance = jnp.abs(sample.offset)
    usable = (distance > _COINCIDENT * h) & (distance < h * 1e6)
    steps = jnp.where(usable, sample.offset, 1) / jnp.where(usable, h, 1)
    return steps + jnp.sign(steps) / 2, usable


def _is_quiet(a: Array, u: Array, b: Array, v: Array) -> Array:
    """Whether a correction with the weights `a` at `u` and `b` at `v` is within the limit on noise."""
    return a * a + b * b + (a + b) ** 2 / 2 + 2 * (a * u + b * v) ** 2 <= _LARGEST_GAIN**2
