"""The mean of a set of attitudes."""

import jax.numpy as jnp
from jax import Array

from jquat._arguments.types import Metric
from jquat._base.invalid import nan_unless
from jquat._base.length import inverse_length, replace_invalid
from jquat._base.matrices import Matrix, plus_identity, trace
from jquat._base.vectors import Vector
from jquat._estimate.karcher import karcher_mean
from jquat._estimate.solver import best_rotation
from jquat._estimate.weights import along_last_axis, shares_of
from jquat._rotation.matrix import matrix_minus_identity


def mean(q: Vector, weights: Array | None, *, axis: int, metric: Metric) -> Vector:
    q, weights = along_last_axis(q, weights, axis)
    q, usable = replace_invalid(q)
    shares, valid = shares_of(weights, usable)
    center = chordal_mean(q, shares)
    return nan_unless(valid, karcher_mean(q, shares, center) if metric == "geodesic" else center)


def chordal_mean(q: Vector, shares: Array) -> Vector:
    return best_rotation(_mean_matrix(q, shares), balanced=True)[0]


def _mean_matrix(q: Vector, shares: Array) -> Matrix:
    """Return Σ shares × to_matrix(q). It is linear in the sum of q qᵀ, which is one matrix product."""
    r = inverse_length(q)
    products = jnp.einsum("...ni,...nj->...ij", (shares * r * r * q).array(), q.array(), precision="highest")
    return plus_identity(matrix_minus_identity(Matrix.of(products)), trace(Matrix.of(products)))
