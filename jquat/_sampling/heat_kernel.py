"""The density of the isotropic Gaussian on rotations, IGSO(3), against the uniform distribution.

For σ ≥ 1 its series over the degrees l is short. Below that the series is long and cancels in the tails. Poisson
summation turns it into a sum over the windings θ + 2πk, of which k = 0 and ±1 reach rounding there:

    f(θ) = √(2π) / σ³ exp(σ² / 8) Σ (-1)ᵏ (θ + 2πk) exp(-(θ + 2πk)² / (2 σ²)) / sin(θ / 2).
"""

import math
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from jquat._base.invalid import nan_unless
from jquat._base.length import has_reciprocal
from jquat._base.series import angle_over_sin
from jquat._base.vectors import Vector, dot, sign_of
from jquat._tangent.difference import relative

_SMALL_ANGLE = 0.15  # below it the windings are a series in θ²


class Angle(NamedTuple):
    """An angle θ in [0, π], in forms that are each smooth, and accurate where they are used."""

    square: Array
    cos_half: Array
    over_sin_half: Array  # θ / sin(θ / 2)
    to_half_turn: Array  # π - θ, which is not used for a small angle


def igso3_log_prob(q: Vector, center: Vector, sigma: Array) -> Array:
    turn = relative(q, center)
    w, sin_sq = sign_of(turn[0]) * turn[0], dot(turn[1:], turn[1:])
    ratio = 2 * angle_over_sin(1 - w, 0)
    rest = 2 * jnp.arctan2(w, jnp.sqrt(jnp.maximum(sin_sq, (_SMALL_ANGLE / 4) ** 2)))
    return nan_unless(has_reciprocal(sigma), log_density(Angle(ratio * ratio * sin_sq, w, ratio, rest), sigma))


def log_density(angle: Angle, sigma: Array) -> Array:
    wide = sigma >= 1
    return jnp.where(
        wide, _by_degrees(angle, jnp.where(wide, sigma, 1)), _by_windings(angle, jnp.where(wide, 1, sigma))
    )


def _by_degrees(angle: Angle, sigma: Array) -> Array:
    # sin((l + ½) θ) / sin(θ / 2) obeys Chebyshev's recurrence in cos θ, so it is smooth at 0.
    twice_cos, decay = 4 * angle.cos_half**2 - 2, jnp.exp(-(jnp.minimum(sigma, 100) ** 2))
    before, character, excess = jnp.ones_like(twice_cos), twice_cos + 1, jnp.zeros_like(twice_cos)
    for degree in range(1, 7 if sigma.dtype == jnp.float32 else 10):
        excess += (2 * degree + 1) * decay ** (degree * (degree + 1) // 2) * character
        before, character = character, twice_cos * character - before
    return jnp.log1p(excess)


def _by_windings(angle: Angle, sigma: Array) -> Array:
    central = math.log(2 * math.pi) / 2 - 3 * jnp.log(sigma) + sigma**2 / 8 - angle.square / sigma / sigma / 2
    small = angle.square < _SMALL_ANGLE**2

    # The windings ±1 over the central one. Their exponentials are 0 to rounding for a much smaller σ.
    rest, rate = jnp.where(small, 1, angle.to_half_turn), 2 * math.pi / jnp.maximum(sigma, 1e-6) ** 2
    back, ahead = jnp.exp(-rate * rest), jnp.exp(-rate * (2 * math.pi - rest))
    far = 2 * math.pi * (back - ahead) / (math.pi - rest) - (back + ahead)

    # The same is 2 exp(-π rate) (2π rate sinh x / x - cosh x), for x = rate θ.
    rate = 2 * math.pi / jnp.maximum(sigma, 0.5) ** 2
    square = rate * rate * jnp.where(small, angle.square, 0)
    series = jnp.zeros_like(square)
    for n in range(5, -1, -1):
        series = series * square + (2 * math.pi * rate / (2 * n + 1) - 1) / math.factorial(2 * n)
    near = 2 * jnp.exp(-math.pi * rate) * series
    return central + jnp.log(angle.over_sin_half) + jnp.log1p(jnp.where(small, near, far))
