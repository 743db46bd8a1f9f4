"""The rotation that best fits a matrix, a set of attitudes or pairs of vectors."""

from typing import Any, Literal

import jax
import jax.numpy as jnp
from jax import Array

from jquat._base.boundary import public
from jquat._base.invalid import nan_unless
from jquat._base.length import direction, in_range, length, or_basis, unit
from jquat._base.matrices import outer, plus_identity, trace
from jquat._base.sequences import take
from jquat._base.shapes import per_sample, sample_axis
from jquat._base.types import Mat3, PairWeights, PerSample, Quat, Samples, Vectors
from jquat._base.vectors import Vector, basis, cross, dot, finite, where
from jquat._estimate.karcher import karcher_mean
from jquat._estimate.solver import best_rotation
from jquat._rotation.algebra import mul, rotate, upper
from jquat._rotation.matrix import departure


@public
def nearest_rotation(m: Mat3) -> Quat:
    """Return the q that minimises ‖to_matrix(q) - m‖, with w ≥ 0. `(..., 3, 3) -> (..., 4)`.

    `m` may have either determinant, but not be zero. In a tie, such as a plain reflection, the result is
    one of the nearest and its gradient is finite.

    >>> jq.to_rotvec(jq.nearest_rotation([[1, 1, 0], [0, 1, 0], [0, 0, 1]]))
    Array([ 0.    ,  0.    , -0.4636], dtype=float32)
    """
    q, nonzero = best_rotation(m)
    return nan_unless(nonzero, q)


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

    >>> jq.to_rotvec(jq.mean(jq.from_rotvec([[0, 0, 0], [0, 0, 2]]), [3, 1], metric="geodesic"))
    Array([0. , 0. , 0.5], dtype=float32)
    """
    axis = sample_axis("jquat.mean", q, axis)
    weights = jnp.ones((), q[0].dtype) if weights is None else weights
    weights, q = per_sample("jquat.mean", "weights", weights, q, axis)
    q, usable = or_basis(q)
    q = q.stored()
    shares, valid = _shares(weights, usable, axis)
    units = jnp.moveaxis((q * (shares / dot(q, q))).array(), axis - 1, -2), jnp.moveaxis(q.array(), axis - 1, -2)
    products = Vector.of(jnp.einsum("...ni,...nj->...ij", *units, precision="highest"), 2)
    center, _ = best_rotation(plus_identity(departure(products), trace(products)))
    if metric == "geodesic":
        center = karcher_mean(*jax.tree.map(lambda x: jnp.moveaxis(x, axis, -1), (q, shares)), center)
    return nan_unless(valid, center)


@public
def from_vector_pairs(source: Vectors, target: Vectors, weights: PairWeights = None) -> Quat:
    """Return the q that minimises Σ weights × |rotate(q, source) - target|², with w ≥ 0: Wahba's problem.

    `(..., N, 3), (..., N, 3), (..., N) -> (..., 4)`. Longer vectors count for more, and weights are as in
    `mean`. If all the vectors are parallel, the result is one of the best and its gradient is finite;
    `from_two_vectors` gives the shortest. SciPy's `align_vectors` takes `target` first.

    >>> jq.from_vector_pairs([[1, 0, 0], [0, 1, 0]], [[0, 1, 0], [0, 0, 1]])
    Array([0.5, 0.5, 0.5, 0.5], dtype=float32)
    """
    usable = finite(source) & finite(target)
    shares, valid = _shares(jnp.ones((), source[0].dtype) if weights is None else weights, usable, -1)
    source, target = (where(usable, v, v.map(jnp.zeros_like)) for v in (source, target))
    target = shares * target
    q, nonzero = best_rotation(_sum(outer(target, source), -1))
    return nan_unless(valid & nonzero, upper(mul(_remaining_twist(rotate(take(q, None), source).stored(), target), q)))


def _remaining_twist(source: Vector, target: Vector) -> Vector:
    """Return the best turn about the strongest pair, beside which rounding may have drowned the rest.

    Gravity beside the magnetic field, in SI units, is such a case.
    """
    strength = jax.lax.stop_gradient(length(source) * length(target))
    greatest = strength.max(-1, keepdims=True, initial=jnp.finfo(strength.dtype).tiny)
    axis = direction(_sum(jax.lax.stop_gradient(target) * jnp.where(strength == greatest, 1.0, 0.0), -1))
    a, b = (cross(take(axis, None), v).stored() for v in (source, target))
    twist = _sum(Vector(dot(a, b), dot(take(axis, None), cross(a, b))) / greatest, -1)
    lost = dot(twist, twist) < (4 * jnp.finfo(strength.dtype).eps) ** 4
    cos, sin = unit(where(lost, basis(2), twist))
    return where(cos > 0, Vector(1 + cos, *(sin * axis)), Vector(sin, *((1 - cos) * axis)))


def _shares(weights: Array, usable: Array, axis: int) -> tuple[Array, Array]:
    """Return weights that sum to 1 over the usable samples, and which sets of samples are valid."""
    valid = ((weights == 0) | (usable & (weights > 0))).all(axis)
    weights = jnp.where(usable, weights, 0)
    total = jax.lax.stop_gradient(weights.sum(axis, keepdims=True))  # no result depends on the scale
    summable = in_range(total)
    return jnp.where(summable, weights, 0) / jnp.where(summable, total, 1), valid & summable.squeeze(axis)


def _sum(terms: Any, axis: int) -> Any:
    return terms.map(lambda part: part.sum(axis))
