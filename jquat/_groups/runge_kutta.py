"""One Runge-Kutta-Munthe-Kaas step, for a state made of any groups."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from jquat._arguments.types import OdeMethod
from jquat._base.invalid import nan_safe
from jquat._groups.group import Group

# Each stage starts along the one before it, by a fraction of the step: (fractions, weights).
_TABLEAUS = {
    "exp": ((0.0,), (1.0,)),
    "midpoint": ((0.0, 0.5), (0.0, 1.0)),
    "rkmk4": ((0.0, 0.5, 0.5, 1.0), (1 / 6, 1 / 3, 1 / 3, 1 / 6)),
}


def runge_kutta_step(
    groups: Any, field: Callable[[Array, Any], Any], t: Array, x: Any, dt: Array, method: OdeMethod
) -> Any:
    """Return the state after `dt`. `groups` has a `Group` for each leaf of `x`, and `field` returns a tangent."""
    fractions, weights = _TABLEAUS[method]

    def increment(t: Array, x: Any) -> Any:
        return jax.tree.map(lambda rate: nan_safe(jnp.multiply)(rate, dt.astype(rate.dtype)), field(t, x))

    def moved(tangent: Any) -> Any:
        return jax.tree.map(lambda group, *pair: group.plus(*pair), groups, x, tangent)

    stage = increment(t, x)
    total = _scaled(weights[0], stage)
    for fraction, weight in zip(fractions[1:], weights[1:], strict=True):
        offset = _scaled(fraction, stage)
        stage = jax.tree.map(_rate_of_offset, groups, offset, increment(t + fraction * dt, moved(offset)))
        total = jax.tree.map(lambda a, b: a + b, total, _scaled(weight, stage))
    return moved(total)


def _scaled(factor: float, tangent: Any) -> Any:
    return jax.tree.map(lambda leaf: factor * leaf, tangent)


def _rate_of_offset(group: Group, offset: Array, rate: Array) -> Array:
    """Apply the inverse Jacobian of Exp at `offset`, to the order that the methods need."""
    once = group.bracket(offset, rate)
    return rate + once / 2 + group.bracket(offset, once) / 12
