"""The mean of a set of attitudes."""

import jax
import jax.numpy as jnp
from jax import Array
from jax.sharding import PartitionSpec

from jquat._arguments.types import Metric
from jquat._base.invalid import invalidated
from jquat._base.length import replace_invalid, unit
from jquat._base.matrices import Matrix, outer, plus_identity, trace
from jquat._base.rules import custom_jvp
from jquat._base.sequences import summed
from jquat._base.vectors import Vector
from jquat._estimate.karcher import karcher_mean
from jquat._estimate.solver import best_rotation
from jquat._estimate.weights import along_last_axis, shares_of
from jquat._rotation.matrix import matrix_minus_identity


def mean(q: Vector, weights: Array | None, *, axis: int, metric: Metric) -> Vector:
    q, lined_up = along_last_axis(q, weights, axis)
    if weights is None and metric == "chordal":  # no sample is ignored, so an invalid one may spoil the sum
        products = _scatter(q, None)
        return invalidated(trace(products) > 0, _leading_rotation(products), summed(q))
    causes, (q, usable) = summed((q, lined_up)), replace_invalid(q)
    shares, valid = shares_of(lined_up, usable)
    center = chordal_mean(q, shares)
    return invalidated(valid, karcher_mean(q, shares, center) if metric == "geodesic" else center, causes)


def chordal_mean(q: Vector, shares: Array) -> Vector:
    """Return the mean of valid samples along the last axis."""
    return _leading_rotation(_scatter(q, shares))


def _leading_rotation(products: Matrix) -> Vector:
    """Return the rotation nearest to Σ weight × to_matrix(q), which is linear in Σ weight × q qᵀ."""
    return best_rotation(plus_identity(matrix_minus_identity(products), trace(products)), balanced=True)[0]


@custom_jvp
def _scatter(q: Vector, shares: Array | None) -> Matrix:
    """Return Σ share × u uᵀ along the last axis, where u is `q` at unit length."""
    units = unit(q).array()
    weighted = units if shares is None else shares[..., None] * units
    sharding = jax.typeof(weighted).sharding  # a product along an explicitly sharded axis must be told its result's
    result = sharding.update(spec=PartitionSpec(*tuple(sharding.spec)[:-2])) if any(sharding.spec) else None
    return Matrix.of(jnp.einsum("...ni,...nj->...ij", weighted, units, precision="highest", out_sharding=result))


@_scatter.defjvp
def _scatter_jvp(primals: tuple[Vector, Array | None], tangents: tuple[Vector, Array | None]) -> tuple[Matrix, Matrix]:
    # Written as plain sums, its backward pass is one loop over the samples, and not two more matrix products.
    def by_sums(q: Vector, shares: Array | None) -> Matrix:
        u = unit(replace_invalid(q)[0])
        return Matrix.of(summed(outer(u if shares is None else shares * u, u)).array())

    return _scatter(*primals), jax.jvp(by_sums, primals, tangents)[1]
