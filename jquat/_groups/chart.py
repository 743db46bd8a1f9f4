"""Coordinates around a state: its tangent as one flat vector, which is what linear algebra needs."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.flatten_util import ravel_pytree

from jquat._groups.kinds import each, moving


class Chart:
    """Flat tangents for states like `x`."""

    def __init__(self, groups: Any, x: Any) -> None:
        zeros = each("zero", groups, moving(groups, x))
        self.groups, (self.zero, self.unravel) = groups, ravel_pytree(zeros)
        self.sizes = [zero.size for zero in jax.tree.leaves(zeros)]  # of each leaf's tangent
        pairs = zip(jax.tree.leaves(groups), jax.tree.leaves(zeros), strict=True)
        self.is_angle = np.concatenate([np.zeros(0, bool), *(np.resize(g.angles or False, x.size) for g, x in pairs)])

    def plus(self, x: Any, delta: Array) -> Any:
        return each("plus", self.groups, x, self.unravel(delta))

    def minus(self, target: Any, origin: Any) -> Array:
        return ravel_pytree(each("minus", self.groups, moving(self.groups, target), moving(self.groups, origin)))[0]

    def change(self, x: Any, delta: Array) -> Any:
        """Return plus(x, delta) - x to first order, for a normalised `x`. That is all that a first derivative needs."""
        return each("plus_jacobian", self.groups, x, self.unravel(delta))

    def gradient(self, x: Any, cotangent: Any) -> Array:
        """Return the gradient in δ of f(plus(x, δ)), from that of f in the numbers of a normalised `x`."""
        return ravel_pytree(each("tangent_gradient", self.groups, x, cotangent))[0]

    def directions(self) -> Array:
        """Return the identity matrix, which in `shard_map` varies between devices as the state does."""
        return jnp.eye(self.zero.size, dtype=self.zero.dtype) + jnp.zeros_like(self.zero.sum())

    def columns(self, function: Callable[[Any], Any], x: Any, has_aux: bool = False) -> Any:
        """Return the derivatives of `function(plus(x, δ))` at a normalised `x`, with δ along their last axes."""

        def column(direction: Array) -> Any:
            return jax.jvp(function, [x], [self.change(x, direction)], has_aux)[1:]

        results = jax.vmap(column, out_axes=(-1, None)[: 1 + has_aux])(self.directions())
        return results if has_aux else results[0]

    def magnitudes(self, x: Any) -> Array:
        """Return the size that sets each number's rounding, as a flat tangent."""
        return ravel_pytree(each("magnitudes", self.groups, x))[0]

    def shared(self, sizes: Array) -> Array:
        """Return `sizes` with the largest of each rotation's three for all three, since those have one unit."""
        angles = np.flatnonzero(self.is_angle).reshape(-1, 3)
        triples = np.arange(len(self.is_angle))[:, None].repeat(3, 1)
        triples[angles] = angles[:, None]
        return sizes[triples].max(-1) if angles.size else sizes
