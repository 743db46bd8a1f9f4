"""Vectors and quaternions as lists of scalars, so that CasADi and JAX can both trace them.

A quaternion is `[w, x, y, z]`, and turns the body's axes into the world's.
"""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

Scalar: TypeAlias = Any  # a float, a CasADi symbol or a JAX array of shape ()
Vector: TypeAlias = Sequence[Scalar]
Math: TypeAlias = Any  # the module `casadi` or `jax.numpy`

DEGREE = math.pi / 180
IDENTITY = (1, 0, 0, 0)
ZERO = (0, 0, 0)


def dot(a: Vector, b: Vector) -> Scalar:
    return sum(left * right for left, right in zip(a, b, strict=True))


def squared_norm(a: Vector) -> Scalar:
    return dot(a, a)


def cross(a: Vector, b: Vector) -> Vector:
    (ax, ay, az), (bx, by, bz) = a, b
    return [ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx]


def from_axis_angle(axis: Sequence[float], angle: float) -> list[float]:
    """Return the quaternion of a constant rotation. The axis may have any length."""
    return [math.cos(angle / 2), *(math.sin(angle / 2) * part / squared_norm(axis) ** 0.5 for part in axis)]


def attitude_error(goal: Vector, q: Vector) -> Vector:
    """Return the vector part of `conj(goal) * q`, which is 0 at the goal whatever the length and the sign of `q`."""
    opposite = [-part for part in goal[1:]]
    return [goal[0] * a + q[0] * b + c for a, b, c in zip(q[1:], opposite, cross(opposite, q[1:]), strict=True)]


def rotate(q: Vector, v: Vector) -> Vector:
    once = cross(q[1:], v)
    return [a + 2 * (q[0] * b + c) for a, b, c in zip(v, once, cross(q[1:], once), strict=True)]


def z_axis(q: Vector) -> Vector:
    """Return the body's z axis in the world's frame."""
    w, x, y, z = q
    return [2 * (x * z + w * y), 2 * (y * z - w * x), 1 - 2 * (x**2 + y**2)]


def quaternion_rate(q: Vector, omega: Vector) -> Vector:
    """Return the rate of `q`, for an angular velocity in the body's frame."""
    return [-dot(q[1:], omega) / 2, *((q[0] * a + b) / 2 for a, b in zip(omega, cross(q[1:], omega), strict=True))]


def angular_acceleration(inertia: Vector, omega: Vector, torque: Vector, stored: Vector = ZERO) -> Vector:
    """Solve Euler's equations in principal axes. `stored` is the momentum of any wheels."""
    momentum = [moment * rate + wheel for moment, rate, wheel in zip(inertia, omega, stored, strict=True)]
    return [(a - b) / moment for a, b, moment in zip(torque, cross(omega, momentum), inertia, strict=True)]
