"""The mean of a set of attitudes."""

import jax.numpy as jnp
from jax import Array

from jquat._arguments.types import Metric
from jquat._base.invalid import nan_safe, nan_unless
from jquat._base.length import replace_invalid, unit
from jquat._base.matrices import Matrix, plus_identity, trace
from jquat._base.vectors import Vector
from jquat._estimate.karcher import karcher_mean
from jquat._estimate.solver import best_rotation
from jquat._estimate.weights import along_last_axis, shares_of
from jquat._rotation.matrix import matrix_minus_identity


def mean(q: Vector, weights: Array | None, *, axis: int, metric: Metric) -> Vector:
    q, lined_up = along_last_axis(q, weights, axis)
    if weights is None and metric == "chordal":  # no sample is ignored, so an invalid one may spoil the sum
        units = nan_safe(unit)(q).array()
        center, total_weight = _leading_rotation(units, units)
        return nan_unless(total_weight > 0, center)
    q, usable = replace_invalid(q)
    shares, valid = shares_of(lined_up, usable)
    center = chordal_mean(q, shares)
    return nan_unless(valid, karcher_mean(q, shares, center) if metric == "geodesic" else center)


def chordal_mean(q: Vector, shares: Array) -> Vector:
    """Return the mean of valid samples along the last axis."""
    units = unit(q).array()
    return _leading_rotation(shares[..., None] * units, units)[0]


def _leading_rotation(weighted: Array, units: Array) -> tuple[Vector, Array]:
    """Return the rotation nearest to Σ weight × to_matrix(q), and Σ weight. Both are linear in Σ weight × q qᵀ."""
    products = Matrix.of(jnp.einsum("...ni,...nj->...ij", weighted, units, precision="highest"))
    return best_rotation(plus_identity(matrix_minus_identity(products), trace(products)), balanced=True)[0], trace(
        products
    )
