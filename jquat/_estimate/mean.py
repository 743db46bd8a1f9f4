"""The mean of a set of attitudes."""

from typing import Literal

import jax
import jax.numpy as jnp
from jax import Array

from jquat._arguments.boundary import public
from jquat._arguments.shapes import per_sample, sample_axis
from jquat._arguments.types import PerSample, Quat, Samples
from jquat._base.invalid import nan_unless
from jquat._base.length import inverse_length, or_basis
from jquat._base.matrices import plus_identity, trace
from jquat._base.vectors import Vector
from jquat._estimate.karcher import karcher_mean
from jquat._estimate.solver import best_rotation
from jquat._estimate.weights import shares_of
from jquat._rotation.matrix import departure


@public
def mean(
    q: Samples,
    weights: PerSample = None,
    *,
    axis: int = -2,
    metric: Literal["chordal", "geodesic"] = "chordal",
) -> Quat:
    """Return the attitude that minimises Σ weights × distance², with w ≥ 0. `(..., N, 4) -> (..., 4)`.

    `"chordal"` minimises `chordal_distance_sq`. `"geodesic"` goes on from there to a minimum of
    `distance_sq`, the Karcher mean. Signs do not matter. `weights` is 1-D along `axis`, or has the shape of
    `q` less its last axis. None is negative, and a sample of weight 0 is ignored even if it is NaN. In a
    tie the result is one of the best, and its gradient is finite.

    Examples:
        >>> jq.to_rotvec(jq.mean(jq.from_rotvec([[0, 0, 0], [0, 0, 2]]), [3, 1], metric="geodesic"))
        Array([0. , 0. , 0.5], dtype=float32)
    """
    axis = sample_axis("jquat.mean", q, axis)
    weights = jnp.ones((), q[0].dtype) if weights is None else weights
    weights, q = per_sample("jquat.mean", "weights", weights, q, axis)
    q, usable = or_basis(q)
    shares, valid = shares_of(weights, usable, axis)
    q, shares = jax.tree.map(lambda x: jnp.moveaxis(x, axis, -1), (q, shares))
    center, _ = best_rotation(_mean_matrix(q, shares), balanced=True)
    if metric == "geodesic":
        center = karcher_mean(q, shares, center)
    return nan_unless(valid, center)


def _mean_matrix(q: Vector, shares: Array) -> Vector:
    """Return Σ shares × to_matrix(q). It is linear in the sum of q qᵀ, which is one matrix product."""
    r = inverse_length(q)
    products = jnp.einsum("...ni,...nj->...ij", (shares * r * r * q).array(), q.array(), precision="highest")
    return plus_identity(departure(Vector.of(products, 2)), trace(Vector.of(products, 2)))
