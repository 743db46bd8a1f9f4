"""Differentiable rotations for JAX.

A quaternion is a plain array `(..., 4)`: scalar first, Hamilton product, body to world, in radians.
"""

from jquat._motion.integrate import angular_velocity, integrate, integrate_samples, step
from jquat._motion.interpolate import interpolate
from jquat._motion.ode import integrate_ode
from jquat._motion.slerp import nlerp, slerp
from jquat._rotation.algebra import (
    conj,
    identity,
    inv,
    is_valid,
    mul,
    norm,
    normalize,
    pure,
    rotate,
    rotate_inv,
)
from jquat._rotation.matrix import from_matrix, to_matrix
from jquat._rotation.rotvec import from_axis_angle, from_rotvec, power, quat2vel, to_axis_angle, to_rotvec
from jquat._rotation.storage import canonical, from_xyzw, to_xyzw, unflip
from jquat._tangent.difference import derivative, minus, plus, relative
from jquat._tangent.distance import angle, chordal_distance_sq, distance, distance_sq, isclose

# fmt: off
__all__ = [
    "identity", "pure", "mul", "conj", "norm", "inv", "normalize", "is_valid",
    "rotate", "rotate_inv", "from_rotvec", "to_rotvec", "quat2vel", "from_axis_angle", "to_axis_angle",
    "power", "to_matrix", "from_matrix", "from_xyzw", "to_xyzw", "canonical", "unflip",
    "relative", "minus", "plus", "angle", "distance", "distance_sq", "chordal_distance_sq", "isclose",
    "derivative",
    "step", "integrate", "integrate_samples", "integrate_ode", "angular_velocity",
    "slerp", "nlerp", "interpolate",
]
# fmt: on
