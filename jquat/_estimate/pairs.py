"""Wahba's problem: the rotation that best takes one set of vectors to another."""

import jax
import jax.numpy as jnp

from jquat._arguments.boundary import public
from jquat._arguments.types import PairWeights, Quat, Vectors
from jquat._base.invalid import nan_unless
from jquat._base.length import direction, length, unit
from jquat._base.matrices import outer
from jquat._base.sequences import take
from jquat._base.vectors import Vector, basis, cross, dot, finite, where
from jquat._estimate.solver import best_rotation
from jquat._estimate.weights import shares_of
from jquat._rotation.algebra import mul, rotate, upper


@public
def from_vector_pairs(source: Vectors, target: Vectors, weights: PairWeights = None) -> Quat:
    """Return the q that minimises Σ weights × |rotate(q, source) - target|², with w ≥ 0: Wahba's problem.

    `(..., N, 3), (..., N, 3), (..., N) -> (..., 4)`. Longer vectors count for more, and weights are as in
    `mean`. If all the vectors are parallel, the result is one of the best and its gradient is finite;
    `from_two_vectors` gives the shortest. SciPy's `align_vectors` takes `target` first.

    Examples:
        >>> jq.from_vector_pairs([[1, 0, 0], [0, 1, 0]], [[0, 1, 0], [0, 0, 1]])
        Array([0.5, 0.5, 0.5, 0.5], dtype=float32)
    """
    usable = finite(source) & finite(target)
    shares, valid = shares_of(jnp.ones((), source[0].dtype) if weights is None else weights, usable, -1)
    source, target = (where(usable, v, v.map(jnp.zeros_like)) for v in (source, target))
    target = shares * target
    q, solvable = best_rotation(_sum(outer(target, source)))
    twist = _remaining_twist(rotate(take(q, None), source).stored(), target)
    return nan_unless(valid & solvable, upper(mul(twist, q)))


def _remaining_twist(source: Vector, target: Vector) -> Vector:
    """Return the best turn about the strongest pair, beside which rounding may have drowned the rest.

    Gravity beside the magnetic field, in SI units, is such a case.
    """
    strength = jax.lax.stop_gradient(length(source) * length(target))
    greatest = strength.max(-1, keepdims=True, initial=jnp.finfo(strength.dtype).tiny)
    axis = direction(_sum(jax.lax.stop_gradient(target) * jnp.where(strength == greatest, 1.0, 0.0)))
    a, b = (cross(take(axis, None), v).stored() for v in (source, target))
    twist = _sum(Vector(dot(a, b), dot(take(axis, None), cross(a, b))) / greatest)
    lost = dot(twist, twist) < (4 * jnp.finfo(strength.dtype).eps) ** 4
    cos, sin = unit(where(lost, basis(2), twist))
    # Two forms of the half angle, each safe where the other is zero.
    return where(cos > 0, Vector(1 + cos, *(sin * axis)), Vector(sin, *((1 - cos) * axis)))


def _sum(terms: Vector) -> Vector:
    return terms.map(lambda part: part.sum(-1))
