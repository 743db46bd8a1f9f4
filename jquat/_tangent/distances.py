"""How far apart attitudes are."""

from jax import Array

from jquat._base.length import inverse_length
from jquat._base.vectors import Vector, dot
from jquat._rotation.rotvec import scaled_angle
from jquat._tangent.difference import minus, relative


def angle(q: Vector) -> Array:
    return scaled_angle(q, inverse_length(q))


def distance(a: Vector, b: Vector) -> Array:
    return scaled_angle(relative(a, b))


def distance_sq(a: Vector, b: Vector) -> Array:
    v = minus(a, b)
    return dot(v, v)


def chordal_distance_sq(a: Vector, b: Vector) -> Array:
    turn = relative(a, b)
    return 8 * dot(turn[1:], turn[1:])


def isclose(a: Vector, b: Vector, *, atol: Array) -> Array:
    return distance(a, b) <= atol
