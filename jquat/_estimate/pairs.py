"""Wahba's problem: the rotation that best takes one set of vectors to another."""

import jax.numpy as jnp
from jax import Array

from jquat._base.broadcasting import with_rank
from jquat._base.invalid import invalidated
from jquat._base.length import direction, has_reciprocal
from jquat._base.matrices import Matrix, outer
from jquat._base.rounding import with_value
from jquat._base.sequences import summed, take
from jquat._base.vectors import Vector, dot, finite, largest, sign_of, where, zero_unless
from jquat._estimate.directions import from_two_vectors
from jquat._estimate.solver import best_rotation, weakest_twist
from jquat._estimate.weights import or_ones, shares_of
from jquat._rotation.algebra import mul, rotate, rotate_inv, unit_with_positive_w

_ROUNDING = 16  # in eps


def from_vector_pairs(source: Vector, target: Vector, weights: Array | None) -> Vector:
    usable = finite(source) & finite(target)
    weights = or_ones(weights, source)
    causes = summed((source, target, with_rank(weights, usable.ndim)))
    infinite = usable & (weights == jnp.inf)
    shares, valid = shares_of(jnp.where(infinite, 0, weights), usable, infinite.any(-1))
    # Beside a weight of 1, the others are too small to tilt its pair by as much as rounding does.
    negligible = float(jnp.finfo(shares.dtype).eps) ** 1.5
    shares = jnp.where(infinite, 1, jnp.where(infinite.any(-1, keepdims=True), negligible * shares, shares))

    (source, source_size), (target, target_size) = (_scaled(v, usable, shares > 0, infinite) for v in (source, target))
    turn, source = _along_z(source, _is_largest(shares * source_size * target_size))
    m = summed(outer(shares * target, source))
    q, solvable = best_rotation(m)
    q = _shortest_in_a_tie(q, turn, m, summed(shares * target_size * largest(source[:2])))
    return invalidated(valid & solvable & (infinite.sum(-1) <= 1), unit_with_positive_w(q), causes)


def _shortest_in_a_tie(q: Vector, turn: Vector, m: Matrix, twist_terms: Array) -> Vector:
    """Return q turn, with no twist if the terms that fix the twist cancel to rounding."""
    size = jnp.where(has_reciprocal(largest(m)), largest(m), 1)
    axis, twist = weakest_twist(q, m / size)
    tied = largest(twist) <= _ROUNDING * jnp.finfo(size.dtype).eps * (twist_terms / size + dot(axis[:2], axis[:2]))
    return where(tied, from_two_vectors(rotate_inv(turn, axis), rotate(q, axis)), mul(q, turn))


def _scaled(v: Vector, usable: Array, counted: Array, infinite: Array) -> tuple[Vector, Array]:
    """Return the vectors at a scale where their products are in range, and their sizes. Unusable ones are zero."""
    size = jnp.where(usable, largest(v), 0)
    scale = jnp.where(infinite, size, jnp.where(counted & ~infinite, size, 0).max(-1, keepdims=True, initial=0))
    # A power of two, so that scaling is exact and equal vectors stay equal.
    scale = jnp.where(has_reciprocal(scale), scale, 1)
    factor = jnp.frexp(scale)[0] / scale
    usable &= size * factor < float(jnp.finfo(size.dtype).max) ** 0.5  # only an ignored vector can be larger
    return zero_unless(usable, v) * factor, jnp.where(usable, size * factor, 0)


def _is_largest(x: Array) -> Array:
    """Return a mask of the first largest item along the last axis."""
    if x.shape[-1] == 0:
        return x > 0
    positions = jnp.zeros_like(x, int) + with_rank(jnp.arange(x.shape[-1], dtype=int), x.ndim)  # sharded as `x` is
    return positions == x.argmax(-1, keepdims=True)


def _along_z(v: Vector, chosen: Array) -> tuple[Vector, Vector]:
    """Return a rotation that takes the `chosen` vector to the z axis, and all the vectors turned by it.

    That vector's x and y are exactly zero, and so are their derivatives. Its rounding then stays out of the
    turn about z, which much weaker pairs may have to fix: the magnetic field beside gravity, in SI units.
    """
    zero = v.map(jnp.zeros_like)
    pivot = take(summed(where(chosen, v, zero)), None)
    axis = direction(pivot)
    axis = sign_of(axis[2]) * axis
    turn, height = Vector(1 + axis[2], axis[1], -axis[0], 0.0), dot(axis, pivot)
    # Taking ±pivot off first does the same for repeats of it.
    overlap = dot(v, pivot)
    copies = jnp.where(2 * jnp.abs(overlap) > height * height, sign_of(overlap), 0)
    x, y, z = rotate(turn, where(chosen, zero, v - copies * pivot))
    parallel = largest(Vector(x, y)) <= _ROUNDING / 4 * jnp.finfo(x.dtype).eps * largest(v)
    x, y = (with_value(part, jnp.where(parallel, 0, part)) for part in (x, y))
    return Vector(*take(turn[:3], 0), 0.0), Vector(x, y, z + jnp.where(chosen, 1, copies) * height)
