"""A cost on a state, as a function of one flat tangent vector."""

from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
from jax import Array
from jax.flatten_util import ravel_pytree

from jquat._groups.kinds import each


class Problem:
    """Minimise `function(x, constants)`, or half its sum of `squares`, over states like `x0`."""

    def __init__(self, function: Callable[[Any, Any], Array], x0: Any, groups: Any, squares: bool) -> None:
        self.function, self.groups, self.squares = function, groups, squares
        self.zero, self.unravel = ravel_pytree(each("zero", groups, x0))

    def is_angle(self, x: Any) -> Array:
        """Return 1 for each angle in the tangent, and 0 for each other number."""
        return ravel_pytree(each("angle_mask", self.groups, x))[0]

    def moved(self, x: Any, delta: Array) -> Any:
        return each("plus", self.groups, x, self.unravel(delta))

    def objective(self, delta: Array, x: Any, constants: Any) -> Array:
        """Return the residuals, or the loss, at plus(x, delta)."""
        return self.function(self.moved(x, delta), constants).astype(self.zero.dtype)

    def cost(self, delta: Array, x: Any, constants: Any) -> Array:
        value = self.objective(delta, x, constants)
        return jnp.sum(value * value) / 2 if self.squares else value
