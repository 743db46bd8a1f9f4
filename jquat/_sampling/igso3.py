"""Drawing from IGSO(3), by inverting the distribution of its angle.

A standard normal 3-vector gives the axis, and its length the probability. So for a small σ a draw is `random_normal`'s
with the same key. The unknown is y = logit(θ / π), and the equation is for the log probability of the nearer tail.
In those terms it is nearly linear, and keeps its digits in both tails.
"""

import math

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.scipy.special import erf, erfc, logsumexp

from jquat._arguments.types import BatchShape
from jquat._base.broadcasting import with_rank
from jquat._base.implicit import implicit
from jquat._base.invalid import nan_unless
from jquat._base.length import direction, length
from jquat._base.series import cos_sqrt
from jquat._base.vectors import Vector
from jquat._sampling.draws import standard_normal
from jquat._sampling.heat_kernel import Angle, log_density
from jquat._tangent.difference import plus


def random_igso3(key: Array, center: Vector, sigma: Array, shape: BatchShape | None) -> Vector:
    noise, (center, sigma) = standard_normal(key, shape, center, sigma)
    # Below the least σ, the angle is proportional to σ to rounding.
    least = float(jnp.finfo(sigma.dtype).eps) ** 0.5
    solved = jnp.where(sigma > least, sigma, least)
    y = implicit(_solve, _residual, _newton_step)(solved, length(noise))
    angle = jnp.pi * jax.nn.sigmoid(y) * jnp.where(sigma > least, 1, sigma / least)
    return nan_unless((sigma >= 0) & (sigma < jnp.inf), plus(center, angle * direction(noise)))


def _solve(sigma: Array, radius: Array) -> Array:
    # The angle is below both the flat Gaussian's and the uniform distribution's, whose CDF is roughly (θ / π)³.
    below, above = _probabilities(radius)
    root, flat = jnp.cbrt(below), jnp.minimum(sigma * radius / jnp.pi, 1 - jnp.finfo(sigma.dtype).eps)
    start = jnp.minimum(jnp.log(root * (1 + root + root * root) / above), jnp.log(flat / (1 - flat)))

    def improve(_: Array, y: Array) -> Array:
        return y + _newton_step(y, _residual(y, sigma, radius), sigma, radius)

    return jax.lax.fori_loop(0, 4 if sigma.dtype == jnp.float32 else 6, improve, start)


def _residual(y: Array, sigma: Array, radius: Array) -> Array:
    below, above = _probabilities(radius)
    return _log_tail(y, sigma, above < below) - jnp.log(jnp.minimum(below, above))


def _newton_step(y: Array, residual: Array, sigma: Array, radius: Array) -> Array:
    below, above = _probabilities(radius)
    theta, rest = jnp.pi * jax.nn.sigmoid(y), jnp.pi * jax.nn.sigmoid(-y)
    rate = jnp.exp(_log_pdf(theta, rest, sigma) - _log_tail(y, sigma, above < below)) * theta * rest / jnp.pi
    return jnp.where(above < below, residual, -residual) / rate


def _probabilities(radius: Array) -> tuple[Array, Array]:
    """Return the chances that a standard normal 3-vector is shorter than `radius`, and longer."""
    term = math.sqrt(2 / math.pi) * radius * jnp.exp(-radius * radius / 2)
    # The difference cancels for a small radius, where it is at least a third of radius² × term.
    return jnp.maximum(erf(radius / math.sqrt(2)) - term, radius * radius * term / 3), erfc(
        radius / math.sqrt(2)
    ) + term


def _log_tail(y: Array, sigma: Array, upper: Array) -> Array:
    """Return the log probability of an angle beyond θ if `upper`, and else below it, by Gauss-Legendre quadrature."""
    theta, rest = jnp.pi * jax.nn.sigmoid(y), jnp.pi * jax.nn.sigmoid(-y)
    depth = 4 - math.log(jnp.finfo(y.dtype).eps)  # the upper tail ends where the density has fallen by this much
    reach = jax.lax.stop_gradient(jnp.hypot(theta, sigma * math.sqrt(2 * depth)) - theta)
    span = jnp.where(upper, jnp.where(reach < rest, reach, rest), -theta)
    rule = np.polynomial.legendre.leggauss(12 if y.dtype == jnp.float32 else 28)
    nodes, weights = with_rank([jnp.asarray(x, y.dtype) for x in ((1 + rule[0]) / 2, np.log(rule[1] / 2))], y.ndim + 1)
    offsets = span[..., None] * nodes
    terms = _log_pdf(theta[..., None] + offsets, rest[..., None] - offsets, sigma[..., None])
    return jnp.log(jnp.abs(span)) + logsumexp(terms + weights, -1)


def _log_pdf(theta: Array, rest: Array, sigma: Array) -> Array:
    """Return the log density of the angle. The uniform distribution's is 2 sin²(θ / 2) / π."""
    cos, dcos = cos_sqrt(theta * theta / 4, 1)
    return (
        log_density(Angle(theta * theta, cos, -1 / dcos, rest), sigma)
        + 2 * jnp.log(-dcos * theta)
        + math.log(2 / math.pi)
    )
