"""The rates at a cubic spline's keys that leave no jump in its acceleration.

Each inner key has one equation, which is linear in its neighbours' rates and quadratic in its own rate ω:

    ω + lower ω₋ + upper ω₊ + linear ω × (v × ω) + cubic |v × ω|² v = known,

where v is the rotation vector that arrives at the key. Newton's method solves them all at once, in time and
memory linear in the keys.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jquat._base.implicit import implicit
from jquat._base.iteration import converge
from jquat._base.matrices import Matrix, matvec, outer, plus_identity
from jquat._base.sequences import concatenate, earlier, first, last, later, shifted
from jquat._base.series import cos_sqrt
from jquat._base.tridiagonal import Tridiagonal, solve_tridiagonal, stacked
from jquat._base.vectors import Vector, cross, dot, largest
from jquat._tangent.jacobians import right_jacobian, right_jacobian_inv

_GOLDEN = (5**0.5 - 1) / 2


class _Equations(NamedTuple):
    """The terms of the equation above, for each inner key."""

    lower: Array
    upper: Array
    v: Vector
    linear: Array
    cubic: Array
    known: Vector


def body_rates(v: Vector, dv: Vector, ddv: Vector) -> tuple[Vector, Vector]:
    """Return the rate and acceleration of Exp(v), from the derivatives of v."""
    # The rate is Jr(v) dv, with Jr = I - a hat(v) + b hat(v)², and a and b from cos √s at s = |v|² / 4.
    f0, f1, f2, f3 = cos_sqrt(dot(v, v) * 0.25, 3)
    a, b, ds = 2 * f1 * f1, f1 * f1 - f0 * f2, dot(v, dv) * 0.5
    da, db = 4 * f1 * f2 * ds, (f1 * f2 - f0 * f3) * ds
    swept, bent = cross(v, dv), cross(v, ddv)
    omega = dv - a * swept + b * cross(v, swept)
    alpha = ddv - a * bent - da * swept + cross(v, b * bent + db * swept) + b * cross(dv, swept)
    return omega, alpha


def key_rates(steps: Vector, h: Array) -> Vector:
    """Return the rate at each key, from the rotation vectors and the times between the keys.

    Intervals of length zero come after all the others, and are ignored.
    """
    lasting = h > 0
    h = jnp.where(lasting, h, jax.lax.stop_gradient(h.max(-1, keepdims=True)))
    means = steps / h
    if h.shape[-1] == 1:
        return concatenate(means, means)
    # In units of the shortest time, the solver meets no overflow. No result depends on the unit.
    unit = jax.lax.stop_gradient(h.min(-1, keepdims=True))
    equations = _equations(steps, h / unit, later(lasting).astype(h.dtype))
    return concatenate(first(means), implicit(_solve, _residual, _newton_step)(equations) / unit, last(means))


def _equations(steps: Vector, h: Array, is_inner: Array) -> _Equations:
    """Return the equation of each key but the first and last. `is_inner` is 0 where only ignored intervals follow."""
    before, after = earlier(h), later(h)
    back, ahead = (0.5 * is_inner * other / (before + after) for other in (after, before))
    means, v = steps / h, earlier(steps)
    # The end keys' rates are the end intervals' means, which their Jacobians leave unchanged.
    has_lower, has_upper = shifted(is_inner, -1), shifted(is_inner, 1)
    known = ((2 + has_lower) * back + (1 - is_inner)) * earlier(means) + (2 + has_upper) * ahead * later(means)
    # The quadratic term is (d Jr / dt) Jr⁻¹ ω. Its coefficients are 2 / θ² - cot(θ / 2) / θ and its derivative in θ².
    _, f1, f2, f3 = cos_sqrt(dot(v, v) * 0.25, 3)
    coefficient, scale = -f2 / f1, 0.5 * back * before
    linear, cubic = scale * coefficient, scale * 0.25 * (coefficient * coefficient - f3 / f1)
    lower, upper = has_lower * back * right_jacobian(v), has_upper * ahead * right_jacobian_inv(later(steps))
    return _Equations(stacked(lower), stacked(upper), v, linear, cubic, known)


@jax.jit  # a derivative traces it twice
def _solve(equations: _Equations) -> Vector:
    def update(state: Vector) -> tuple[Vector, Array]:
        rates, phase = state[:3], state[3]
        residual = _residual(rates, equations)
        # Far from a root, Newton's steps can cycle. The damping fades as the root nears, and it varies from
        # round to round with no period, so that no cycle lasts.
        curvature = equations.linear * largest(equations.v)
        damping = phase**2 * jnp.sqrt(8 * curvature * largest(residual))
        step = _newton_step(rates, residual, equations, damping)
        return Vector(*(rates + step), phase + _GOLDEN - jnp.floor(phase + _GOLDEN)), _relative_size(
            residual, rates, curvature, equations
        )

    zero = jnp.zeros_like(equations.known[0])
    return converge(update, Vector(zero, zero, zero, zero))[:3]


def _residual(rates: Vector, equations: _Equations) -> Vector:
    """Return the jump in acceleration at each inner key, scaled to be a rate."""
    lower, upper, v, linear, cubic, known = equations
    before, after = (shifted(rates, by) for by in (-1, 1))
    swept = cross(v, rates)
    coupling = matvec(_rows(lower), before) + matvec(_rows(upper), after)
    return rates + coupling + cross(rates, linear * swept) + dot(cubic * swept, swept) * v - known


def _rows(blocks: Array) -> Matrix:
    return Matrix(*(Vector(*row) for row in blocks))


def _newton_step(rates: Vector, residual: Vector, equations: _Equations, damping: Array | None = None) -> Vector:
    # A key's influence about halves from key to key, or falls faster. A damped step need not be exact.
    reach, shift = (jnp.finfo(rates[0].dtype).nmant, 1) if damping is None else (7, 1 + damping)
    lower, upper, v, linear, cubic, _ = equations
    gradient = 2 * (linear * rates + cubic * cross(cross(v, rates), v))
    own = plus_identity(outer(v, gradient) - outer(linear * rates, v), shift - linear * dot(v, rates))
    return solve_tridiagonal(Tridiagonal(lower, stacked(own), upper), -residual, reach)


def _relative_size(residual: Vector, rates: Vector, curvature: Array, equations: _Equations) -> Array:
    """Return each curve's largest residual, relative to the terms whose rounding it holds."""
    info, size = jnp.finfo(curvature.dtype), largest(rates)
    terms = largest(equations.known) + size * (1 + 4 * curvature * size) + shifted(size, 1) + shifted(size, -1)
    floor = info.eps * terms.max(-1, keepdims=True) + info.tiny  # for keys at rest
    return (largest(residual) / (terms + floor)).max(-1, keepdims=True)
