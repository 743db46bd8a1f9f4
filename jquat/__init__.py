"""Differentiable rotations for JAX.

A quaternion is a plain array `(..., 4)`: scalar first, Hamilton product, body to world, in radians.
"""

from jquat import mju, optim, pose, rigid_body
from jquat._estimate.directions import from_two_vectors, swing_twist, twist_angle
from jquat._estimate.mean import mean
from jquat._estimate.nearest import nearest_rotation
from jquat._estimate.pairs import from_vector_pairs
from jquat._estimate.sampling import random_normal, random_uniform
from jquat._motion.bspline import bspline
from jquat._motion.cubic_spline import cubic_spline
from jquat._motion.curve import Motion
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
from jquat._rotation.euler import euler_rate_matrix, from_euler, to_euler
from jquat._rotation.exponential import qexp, qlog
from jquat._rotation.forms import from_6d, from_mrp, to_6d, to_mrp
from jquat._rotation.matrix import from_matrix, to_matrix
from jquat._rotation.rotvec import from_axis_angle, from_rotvec, power, quat2vel, to_axis_angle, to_rotvec
from jquat._rotation.storage import canonical, from_xyzw, to_xyzw, unflip
from jquat._tangent.difference import derivative, minus, plus, relative
from jquat._tangent.distance import angle, chordal_distance_sq, distance, distance_sq, isclose
from jquat._tangent.jacobians import (
    hat,
    left_jacobian,
    left_jacobian_inv,
    right_jacobian,
    right_jacobian_inv,
    vee,
)

# fmt: off
__all__ = [
    "identity", "pure", "mul", "conj", "norm", "inv", "normalize", "qexp", "qlog", "is_valid",
    "rotate", "rotate_inv", "from_rotvec", "to_rotvec", "quat2vel", "from_axis_angle", "to_axis_angle",
    "power", "to_matrix", "from_matrix", "from_xyzw", "to_xyzw", "canonical", "unflip",
    "from_euler", "to_euler", "euler_rate_matrix", "from_mrp", "to_mrp", "from_6d", "to_6d",
    "relative", "minus", "plus", "angle", "distance", "distance_sq", "chordal_distance_sq", "isclose",
    "derivative", "hat", "vee", "left_jacobian", "right_jacobian", "left_jacobian_inv", "right_jacobian_inv",
    "step", "integrate", "integrate_samples", "integrate_ode", "angular_velocity",
    "slerp", "nlerp", "interpolate", "cubic_spline", "bspline", "Motion",
    "nearest_rotation", "mean", "from_vector_pairs", "from_two_vectors", "swing_twist", "twist_angle",
    "random_uniform", "random_normal",
    "mju", "optim", "pose", "rigid_body",
]
# fmt: on
