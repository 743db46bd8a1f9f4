"""Differentiable rotations for JAX.

A quaternion is a plain array `(..., 4)`: scalar first, Hamilton product, body to world, in radians.
"""

from jquat import manifold, mju, optim, pose, rigid_body, typing
from jquat._api.algebra import conj, identity, inv, is_valid, mul, norm, normalize, pure, qexp, qlog, rotate, rotate_inv
from jquat._api.curves import Motion, bspline, cubic_spline, interpolate, nlerp, slerp
from jquat._api.differences import (
    angle,
    chordal_distance_sq,
    derivative,
    distance,
    distance_sq,
    isclose,
    minus,
    nearest_equivalent,
    plus,
    relative,
    squash,
    symmetry_group,
)
from jquat._api.estimation import (
    covariance,
    from_two_vectors,
    from_vector_pairs,
    heading,
    mean,
    mirror,
    nearest_rotation,
    swing_twist,
    tilt,
    twist_angle,
)
from jquat._api.forms import (
    euler_rate_matrix,
    from_6d,
    from_axis_angle,
    from_davenport,
    from_euler,
    from_matrix,
    from_mrp,
    from_rotvec,
    power,
    quat2vel,
    to_6d,
    to_axis_angle,
    to_davenport,
    to_euler,
    to_matrix,
    to_mrp,
    to_rotvec,
)
from jquat._api.integrators import angular_velocity, integrate, integrate_ode, integrate_samples, step
from jquat._api.jacobians import hat, left_jacobian, left_jacobian_inv, right_jacobian, right_jacobian_inv, vee
from jquat._api.sampling import igso3_log_prob, random_igso3, random_normal, random_uniform, uniform_grid
from jquat._api.storage import canonical, from_xyzw, to_xyzw, unflip

__version__ = "0.4.0"

# fmt: off
__all__ = [
    "identity", "pure", "mul", "conj", "norm", "inv", "normalize", "qexp", "qlog", "is_valid",
    "rotate", "rotate_inv", "from_rotvec", "to_rotvec", "quat2vel", "from_axis_angle", "to_axis_angle",
    "power", "to_matrix", "from_matrix", "from_xyzw", "to_xyzw", "canonical", "unflip",
    "from_euler", "to_euler", "euler_rate_matrix", "from_mrp", "to_mrp", "from_6d", "to_6d",
    "from_davenport", "to_davenport", "squash", "symmetry_group", "nearest_equivalent",
    "relative", "minus", "plus", "angle", "distance", "distance_sq", "chordal_distance_sq", "isclose",
    "derivative", "hat", "vee", "left_jacobian", "right_jacobian", "left_jacobian_inv", "right_jacobian_inv",
    "step", "integrate", "integrate_samples", "integrate_ode", "angular_velocity",
    "slerp", "nlerp", "interpolate", "cubic_spline", "bspline", "Motion",
    "nearest_rotation", "mean", "from_vector_pairs", "from_two_vectors", "swing_twist", "twist_angle",
    "heading", "tilt", "mirror",
    "covariance", "random_uniform", "random_normal", "random_igso3", "igso3_log_prob", "uniform_grid",
    "manifold", "mju", "optim", "pose", "rigid_body", "typing",
]
# fmt: on
