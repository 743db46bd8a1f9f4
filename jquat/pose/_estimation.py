"""Poses from data."""

import jax
import jax.numpy as jnp
from jax import Array

from jquat._base.broadcasting import with_rank
from jquat._base.invalid import invalidated
from jquat._base.length import has_reciprocal, replace_invalid
from jquat._base.sequences import summed, take
from jquat._base.vectors import Vector, dot, finite, largest, zero_unless
from jquat._estimate.means import chordal_mean
from jquat._estimate.pairs import from_vector_pairs
from jquat._estimate.weights import along_last_axis, or_ones, shares_of, weighted_mean
from jquat._rotation.algebra import rotate


def mean(p: Vector, weights: Array | None, *, axis: int) -> Vector:
    p, weights = along_last_axis(p, weights, axis)
    q, usable = replace_invalid(p[3:])
    usable &= finite(p[:3])
    shares, valid = shares_of(weights, usable)
    center = Vector(*_centered(p[:3], usable, shares)[0], *chordal_mean(q, shares))
    return invalidated(valid, center, summed((p, weights)))


def from_point_pairs(source: Vector, target: Vector, weights: Array | None) -> Vector:
    return _register(source, target, weights, with_scale=False)[0]


def similarity_from_point_pairs(source: Vector, target: Vector, weights: Array | None) -> tuple[Vector, Array]:
    return _register(source, target, weights, with_scale=True)


def _register(source: Vector, target: Vector, weights: Array | None, with_scale: bool) -> tuple[Vector, Array]:
    usable, weights = finite(source) & finite(target), or_ones(weights, source)
    (shares, valid), causes = shares_of(weights, usable), summed((source, target, with_rank(weights, usable.ndim)))
    (source_center, source), (target_center, target) = (_centered(x, usable, shares) for x in (source, target))
    # If the points coincide, every rotation is as good as the identity.
    q, _ = replace_invalid(from_vector_pairs(source, target, shares))
    scale = _scale(rotate(take(q, None), source), target, shares) if with_scale else jnp.ones_like(q[0])
    return invalidated(valid, (Vector(*(target_center - scale * rotate(q, source_center)), *q), scale), causes)


def _centered(points: Vector, usable: Array, shares: Array) -> tuple[Vector, Vector]:
    """Return the centroid, and the points about it. A second pass keeps the digits of points far from the origin."""
    points = zero_unless(usable, points)

    def within(mean: Array, part: Array) -> Array:  # so that points which coincide have offsets of exactly zero
        low, high = (jnp.where(shares > 0, x, jnp.inf).min(-1, initial=jnp.inf) for x in (part, -part))
        return jnp.where(low <= -high, jnp.clip(mean, low, -high), mean)

    rough = jax.tree.map(within, *jax.lax.stop_gradient((weighted_mean(points, shares), points)))
    offsets = zero_unless(usable, points - take(rough, None))
    rest = weighted_mean(offsets, shares)
    return rough + rest, offsets - take(rest, None)


def _scale(turned: Vector, target: Vector, shares: Array) -> Array:
    """Return the s that minimises Σ shares × |s turned - target|², or 1 if any will do."""
    size = jnp.where(shares > 0, largest(turned), 0).max(-1, keepdims=True, initial=0)
    turned, target = (
        x / jnp.where(has_reciprocal(size), size, 1) for x in (turned, target)
    )  # to keep squares in range
    overlap, spread = weighted_mean(Vector(dot(turned, target), dot(turned, turned)), shares)
    return jnp.where(spread > 0, overlap / jnp.where(spread > 0, spread, 1), 1)
