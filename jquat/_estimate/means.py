"""The mean of a set of attitudes."""

import jax
import jax.numpy as jnp
from jax import Array

from jquat._arguments.types import Metric
from jquat._base.invalid import nan_safe, nan_unless
from jquat._base.length import replace_invalid, unit
from jquat._base.matrices import Matrix, outer, plus_identity, trace
from jquat._base.vectors import Vector
from jquat._estimate.karcher import karcher_mean
from jquat._estimate.solver import best_rotation
from jquat._estimate.weights import along_last_axis, shares_of
from jquat._rotation.matrix import matrix_minus_identity


def mean(q: Vector, weights: Array | None, *, axis: int, metric: Metric) -> Vector:
    q, lined_up = along_last_axis(q, weights, axis)
    if weights is None and metric == "chordal":  # no sample is ignored, so an invalid one may spoil the sum
        products = _scatter(q, None)
        return nan_unless(trace(products) > 0, _leading_rotation(products))
    q, usable = replace_invalid(q)
    shares, valid = shares_of(lined_up, usable)
    center = chordal_mean(q, shares)
    return nan_unless(valid, karcher_mean(q, shares, center) if metric == "geodesic" else center)


def chordal_mean(q: Vector, shares: Array) -> Vector:
    """Return the mean of valid samples along the last axis."""
    return _leading_rotation(_scatter(q, shares))


def _leading_rotation(products: Matrix) -> Vector:
    """Return the rotation nearest to Σ weight × to_matrix(q), which is linear in Σ weight × q qᵀ."""
    return best_rotation(plus_identity(matrix_minus_identity(products), trace(products)), balanced=True)[0]


@jax.custom_jvp
def _scatter(q: Vector, shares: Array | None) -> Matrix:
    """Return Σ share × u uᵀ along the last axis, where u is `q` at unit length."""
    units = unit(q).array()
    weighted = units if shares is None else shares[..., None] * units
    return Matrix.of(jnp.einsum("...ni,...nj->...ij", weighted, units, precision="highest"))


@_scatter.defjvp
def _scatter_jvp(primals: tuple[Vector, Array | None], tangents: tuple[Vector, Array | None]) -> tuple[Matrix, Matrix]:
    # Written as plain sums, its backward pass is one loop over the samples, and not two more matrix products.
    def summed(q: Vector, shares: Array | None) -> Matrix:
        u = nan_safe(unit)(q)
        return Matrix.of(outer(u if shares is None else shares * u, u).map(lambda x: x.sum(-1)).array())

    return _scatter(*primals), jax.jvp(summed, primals, tangents)[1]
