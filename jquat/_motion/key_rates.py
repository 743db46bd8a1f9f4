"""The rates at a cubic spline's keys that leave no jump in its acceleration.

Each key's equation is dominated by its own rate. So solving them all at once, each for its own rate, about
halves the error per round, in time and memory linear in the keys.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from jquat._base.iteration import converge
from jquat._base.matrices import plus_identity, solve, transpose
from jquat._base.sequences import chain, earlier, first, last, later
from jquat._base.vectors import Vector, basis, dot, largest
from jquat._tangent.jacobians import left_jacobian_inv_times, left_jacobian_times


def body_rates(v: Vector, dv: Vector, ddv: Vector) -> tuple[Vector, Vector]:
    """Return the rate and acceleration of Exp(v), from the derivatives of v."""
    dv, ddv = dv.stored(), ddv.stored()
    return jax.jvp(lambda v, dv: left_jacobian_times(-v, dv).stored(), (v, dv), (dv, ddv))


def key_rates(steps: Vector, h: Array) -> Vector:
    """Return the rate at each key, from the rotation vectors and the times between the keys."""
    inner = [_inner_rates(steps, h)] if h.shape[-1] > 1 else []
    return chain(first(steps / h), *inner, last(steps / h))


@jax.custom_jvp
def _inner_rates(steps: Vector, h: Array) -> Vector:
    def newton(rates: Vector) -> tuple[Vector, Array]:
        mismatch = _mismatch(rates, steps, h)
        lag = _give(h) * mismatch
        # Far from the root of a quadratic, Newton's steps can cycle. This brake fades as the root nears.
        brake = jnp.sqrt(jnp.sqrt(earlier(dot(steps, steps)) * dot(lag, lag)))
        return _corrected(rates, solve(plus_identity(_stiffness(rates, steps, h), brake), mismatch), steps / h)

    return converge(newton, earlier(steps).map(jnp.zeros_like))


@_inner_rates.defjvp
def _inner_rates_jvp(primals: tuple[Any, ...], tangents: tuple[Any, ...]) -> tuple[Vector, Vector]:
    # The rates move so that the mismatch stays zero.
    rates = _inner_rates(*primals)
    _, dmismatch = jax.jvp(partial(_mismatch, rates), primals, tangents)
    _, response = jax.linearize(lambda rates: _mismatch(rates, *primals), rates)
    own = jax.lax.stop_gradient(_stiffness(rates, *primals))
    return rates, jax.lax.custom_linear_solve(
        response, -dmismatch, partial(_jacobi, own), partial(_jacobi, transpose(own))
    )


def _mismatch(inner: Vector, steps: Vector, h: Array) -> Vector:
    """Return the jump in acceleration at each inner key, as the change of its rate that would about mend it."""
    means = steps / h
    rates = chain(first(means), inner, last(means)).stored()
    opening, closing = earlier(rates), left_jacobian_inv_times(-steps, later(rates))
    _, arriving = body_rates(steps, closing, (2 * opening + 4 * closing - 6 * means) / h)
    leaving = (6 * means - 4 * opening - 2 * closing) / h
    return (_give(h) * (earlier(arriving) - later(leaving))).stored()


def _stiffness(inner: Vector, steps: Vector, h: Array) -> Vector:
    """Return the derivative of each key's mismatch in its own rate."""
    before, zero = earlier(steps), inner.map(jnp.zeros_like)
    _, curving = jax.linearize(lambda rate: body_rates(before, left_jacobian_inv_times(-before, rate), zero)[1], inner)
    return plus_identity(_give(h) * transpose(Vector(*(curving(zero + basis(3, i)) for i in range(3)))), 1)


def _give(h: Array) -> Array:
    return 0.25 / (1 / earlier(h) + 1 / later(h))


def _jacobi(own: Vector, response: Callable[[Vector], Vector], b: Vector) -> Vector:
    return converge(lambda x: _corrected(x, solve(own, response(x) - b), b), b)


def _corrected(x: Vector, error: Vector, scale: Vector) -> tuple[Vector, Array]:
    """Return `x` less `error`, and each curve's largest change relative to `x` and `scale`."""
    error = error.stored()
    change, *sizes = (largest(v).max(-1, keepdims=True) for v in (error, x, scale))
    return x - error, change / (sum(sizes) + change + jnp.finfo(change.dtype).tiny)
