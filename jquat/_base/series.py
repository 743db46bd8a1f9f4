"""The families of functions behind the kernels, which are right to every order at zero.

Each takes an argument that is quadratic in the angle, so no square root meets zero. Each derivative has
a polynomial of its own, and differentiating steps along the family instead of through a polynomial.
"""

import math
from collections.abc import Callable
from decimal import Decimal, localcontext
from functools import cache, partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from jquat._base.reciprocals import inverse_root
from jquat._base.rules import custom_jvp

_WINDOW = 2.5  # just over (π/2)²: the series of cos √s reaches a half turn


@partial(custom_jvp, nondiff_argnums=(1,))
def cos_sqrt(s: Array, order: int) -> tuple[Array, ...]:
    """Return cos √s and its derivatives in s, up to `order` ≥ 1. The first is -sin √s / (2 √s)."""
    near = s < _WINDOW
    far = jnp.maximum(s, _WINDOW)
    inverse = inverse_root(far)
    turns = far * inverse * (1 / math.pi)
    whole = jax.lax.round(turns, jax.lax.RoundingMethod.TO_NEAREST_EVEN)
    rest = (turns - whole) * math.pi
    sign = jnp.where(near, 1, 1 - 2 * (whole - 2 * jnp.floor(whole * 0.5)))
    reduced = jnp.where(near, s, rest * rest)

    def series(k: int) -> Array:
        return _polynomial(_cos_sqrt_term, k, _WINDOW, reduced)

    family = [sign * series(0), jnp.where(near, 1, sign * rest * inverse) * series(1)]
    for k in range(order - 1):
        # From 4 s f'' + 2 f' + f = 0, differentiated k times.
        recurrence = -((k + 0.5) * family[k + 1] + 0.25 * family[k]) * inverse * inverse
        family.append(jnp.where(near, series(k + 2), recurrence))
    return tuple(family)


@cos_sqrt.defjvp
def _cos_sqrt_jvp(order: int, primals: tuple[Array], tangents: tuple[Array]) -> tuple[Any, Any]:
    family = cos_sqrt(*primals, order + 1)
    return family[:-1], tuple(derivative * tangents[0] for derivative in family[1:])


@partial(custom_jvp, nondiff_argnums=(1,))
def angle_over_sin(y: Array, order: int) -> Array:
    """Return a derivative of φ / sin φ in y = 1 - cos φ, for y from 0 to 1."""
    return _polynomial(_angle_over_sin_term, order, 1.0, y)


@angle_over_sin.defjvp
def _angle_over_sin_jvp(order: int, primals: tuple[Array], tangents: tuple[Array]) -> tuple[Array, Array]:
    return angle_over_sin(*primals, order), angle_over_sin(*primals, order + 1) * tangents[0]


def tan_ratio(square: Array, depth: int) -> Array:
    """Return tan x / x from x², or tanh x / x from -x², by Lambert's continued fraction to `depth` terms."""
    top = bottom = jnp.ones_like(square)
    for odd in range(2 * depth - 1, 0, -2):
        top, bottom = top - square * (1 / (odd * (odd + 2))) * bottom, top
    return bottom / top


def log1p_ratio(z: Array) -> Array:
    """Return log(1 + z) / z for z ≥ 0. Up to 2 it is a multiple of atanh w / w, whose derivatives do not cancel."""
    near, far = jnp.where(z < 2, z, 0), jnp.where(z < 2, 2, z)
    w = near / (2 + near)
    return jnp.where(z < 2, (1 - w) * _atanh_ratio(w * w, 0), jnp.log1p(far) / far)


@partial(custom_jvp, nondiff_argnums=(1,))
def _atanh_ratio(square: Array, order: int) -> Array:
    return _polynomial(_atanh_ratio_term, order, 0.25, square)


_atanh_ratio.defjvp(lambda order, x, dx: (_atanh_ratio(*x, order), _atanh_ratio(*x, order + 1) * dx[0]))


def _atanh_ratio_term(n: int) -> Decimal:
    return 1 / Decimal(2 * n + 1)


def _cos_sqrt_term(n: int) -> Decimal:
    return Decimal((-1) ** n) / math.factorial(2 * n)


def _angle_over_sin_term(n: int) -> Decimal:
    return Decimal(math.factorial(n)) / math.prod(range(1, 2 * n + 2, 2))


def _polynomial(term: Callable[[int], Decimal], order: int, width: float, x: Array) -> Array:
    *lower, second, top = _coefficients(term, order, width, float(jnp.finfo(x.dtype).eps))
    value = top * x + second
    for coefficient in reversed(lower):
        value = value * x + coefficient
    return value


@cache
def _coefficients(term: Callable[[int], Decimal], order: int, width: float, eps: float) -> list[float]:
    """Return the shortest polynomial within eps / 2 on [0, width] of a derivative of Σ term(n) xⁿ.

    This is Lanczos's economisation of the Taylor series, sparing the constant so that 0 stays exact.
    """
    with localcontext(prec=60):
        span, taylor = Decimal(width), [term(order) * math.factorial(order)]
        budget = abs(taylor[0]) * Decimal(eps) / 2
        while abs(taylor[-1]) * span ** (len(taylor) - 1) > budget / 1000:
            n = len(taylor) + order
            taylor.append(term(n) * math.perm(n, order))

        # Cancel the top term with a multiple of x T_n(2 x / width - 1), while the budget lasts.
        while (budget := budget - 2 * span * abs(taylor[-1]) * (span / 4) ** (n := len(taylor) - 2)) > 0:
            chebyshev = taylor.pop()
            for k in range(n, 0, -1):
                chebyshev *= -span * k * (2 * k - 1) / (2 * (n + k - 1) * (n - k + 1))
                taylor[k] -= chebyshev
        return [float(coefficient) for coefficient in taylor]
