"""A cost on a state, in the flat tangent coordinates around each point."""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jquat._arguments.errors import explaining_custom_vjp
from jquat._arguments.types import Mode
from jquat._base.iteration import loop_while
from jquat._base.sharing import computing_once
from jquat._base.tracing import Traced
from jquat._groups.chart import Chart


class Point(NamedTuple):
    x: Any
    value: Array  # the residuals, or the loss
    slope: Array  # their Jacobian, or its gradient


class End(NamedTuple):
    """Where a descent ended."""

    x: Any
    cost: Array
    rounding: Array  # of the cost
    sizes: Array  # the largest magnitude that each unknown has had
    reach: Array  # an estimate for the next survey, or zero
    steps: Array
    status: Array


class Problem:
    """Minimise `function(x)`, or half the sum of its squares if it is a vector."""

    def __init__(self, function: Traced, x: list[Array], groups: Any, mode: Mode) -> None:
        self.chart, self.mode, like = Chart(list(groups), x), mode, function.like(x)
        self.eps = max(float(jnp.finfo(jnp.result_type(a, float)).eps) for a in (*x, like))
        self.like, self.function = like.astype(self.chart.zero.dtype), lambda x: function(x).astype(self.like.dtype)
        self.at = jax.jit(lambda x, delta: self.linearised(self.chart.plus(x, delta)))
        self.value_at = jax.jit(lambda x, delta: self.function(self.chart.plus(x, delta)))
        self.loop = partial(loop_while, like=self.like)

    @computing_once
    def linearised(self, x: Any) -> Point:
        def nearby(delta: Array) -> tuple[Array, ...]:
            return (self.function(jax.tree.map(jnp.add, x, self.chart.change(x, delta))),) * 2

        with explaining_custom_vjp():
            slope, value = (jax.jacfwd if self.mode == "forward" else jax.jacrev)(nearby, has_aux=True)(self.zero(x))
        return Point(x, value, slope)

    def zero(self, x: Any) -> Array:
        """Return the zero tangent, which in `shard_map` varies between devices as `x` does."""
        return jnp.zeros_like(self.chart.magnitudes(x))

    def resolution(self, x: Any, sizes: Array | float) -> Array:
        """Return the least step that counts. The floor ends the approach to a minimum at zero."""
        return self.eps / 2 * jnp.maximum(self.chart.magnitudes(x), self.eps**0.5 * sizes)

    def random(self, count: int) -> Array:
        """Return tangents that no symmetry of a problem is aligned with, and the same ones at each call."""
        draws = np.random.default_rng(0).uniform(-1, 1, (count, self.chart.zero.size))
        return jnp.asarray(np.sign(draws) / 2 + draws, self.like.dtype)


def cost_of(value: Array) -> Array:
    return jnp.sum(value * value) / 2 if value.ndim else value


def best_gain(by_costs: Array, by_slopes: Array, rounding: Array) -> Array:
    """Below the cost's rounding, the mean of the slopes at a step's ends still tells what it gained, if they agree."""
    return jnp.where((jnp.abs(by_costs) <= rounding) & (by_slopes <= 2 * rounding), by_slopes, by_costs)
