"""Every public function, with the kinds of argument that it takes."""

from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

import jquat as jq
from jquat import mju, pose, rigid_body
from tests.support import quats, scipy_of, turn


def by_orders(low, high, entries=False):
    """Scale each vector, or each entry, by its own power of ten."""

    def scaled(rng, array):
        return array * 10 ** rng.uniform(low, high, array.shape if entries else (*array.shape[:-1], 1))

    return scaled


def awkward_rotations(rng, q):
    """Of any length, and half of them very near the identity or a half turn."""
    w, u = 10 ** np.minimum(rng.uniform(-5, 15, (2, *q.shape[:-1], 1)), 0)
    return by_orders(-6, 6)(rng, np.concatenate([w * q[..., :1], u * q[..., 1:]], -1))


def awkward_poses(rng, p):
    return np.concatenate([by_orders(-4, 4)(rng, p[..., :3]), awkward_rotations(rng, p[..., 3:])], -1)


def awkward_inertias(rng, inertia):
    """Rods, plates and all between, of any size."""
    spread = 10 ** (rng.uniform(-4, 0, inertia.shape[:-1]) + rng.uniform(-6, 6, (*inertia.shape[:-2], 1)))
    axes = np.linalg.eigh(inertia)[1]
    return axes * (spread.sum(-1, keepdims=True) - spread)[..., None, :] @ axes.swapaxes(-1, -2)


def unchanged(rng, array):
    return array


class Kind(NamedTuple):
    """How to draw an argument, and which rules apply to it."""

    draw: Callable  # (rng, batch shape) -> array
    any_length: bool = False  # scaling it changes nothing
    zero_is_invalid: bool = False
    has_fixed_axis: bool = True
    may_be_infinite: bool = False
    scaled: Callable = by_orders(-6, 1)  # (rng, array) -> a valid array that is badly scaled


class Case(NamedTuple):
    call: Callable
    kinds: tuple[Kind, ...]
    random: bool = False  # each dtype draws its own numbers
    unit: bool = False  # the first result is a rotation
    passes_through: bool = False  # plain arithmetic: an inf may stay an inf, and NaN spoils only what it touches


def normal(*shape, scale=1.0, **rules):
    return Kind(lambda rng, batch: scale * rng.normal(size=(*batch, *shape)), **rules)


def cluster(rng, batch, count=5):
    """Attitudes close enough for curves and means to be unique, with random signs."""
    signs = rng.choice([-1, 1], (*batch, count, 1))
    return signs * np.asarray(jq.mul(quats(rng, *batch, 1), turn(0.4 * rng.normal(size=(*batch, count, 3)))))


ROTATION = Kind(lambda rng, batch: quats(rng, *batch), any_length=True, zero_is_invalid=True, scaled=awkward_rotations)
ROTATIONS = Kind(cluster, any_length=True, zero_is_invalid=True, scaled=by_orders(-6, 6))
QUATERNION = normal(4)
NONZERO = normal(4, zero_is_invalid=True, scaled=awkward_rotations)
VECTOR = normal(3)
AXIS = normal(3, any_length=True, zero_is_invalid=True, scaled=by_orders(-6, 6))
RATES = normal(5, 3)
VECTORS = normal(5, 3, any_length=True, zero_is_invalid=True, scaled=by_orders(-3, 3))
WEIGHTS = AXIS._replace(draw=lambda rng, batch: rng.uniform(0.5, 1, (*batch, 5)), scaled=by_orders(-3, 3, entries=True))
PAIR_WEIGHTS = WEIGHTS._replace(may_be_infinite=True)
SCALAR = Kind(lambda rng, batch: rng.uniform(0.2, 0.8, batch), has_fixed_axis=False, scaled=by_orders(-5, 1, True))
DURATION = SCALAR._replace(zero_is_invalid=True)
LIMIT = DURATION._replace(may_be_infinite=True)
FREE_VECTOR = VECTOR._replace(has_fixed_axis=False)
MATRIX = Kind(lambda rng, batch: scipy_of(quats(rng, *batch)).as_matrix(), zero_is_invalid=True, scaled=unchanged)
GENTLE = normal(3, scale=0.2)
INERTIA = MATRIX._replace(
    draw=lambda rng, batch: (m := MATRIX.draw(rng, batch)) * [2, 3, 4] @ m.swapaxes(-1, -2), scaled=awkward_inertias
)
POSE = ROTATION._replace(
    draw=lambda rng, batch: np.concatenate([rng.normal(size=(*batch, 3)), quats(rng, *batch)], -1), scaled=awkward_poses
)
POSE_MATRIX = MATRIX._replace(draw=lambda rng, batch: pose.to_matrix(POSE.draw(rng, batch)))

POSES = POSE._replace(
    draw=lambda rng, batch: np.concatenate([rng.normal(size=(*batch, 5, 3)), cluster(rng, batch)], -1),
    scaled=lambda rng, p: np.concatenate([by_orders(-4, 4)(rng, p[..., :3]), by_orders(-6, 6)(rng, p[..., 3:])], -1),
)
POINTS = normal(5, 3, scaled=lambda rng, x: 10 ** rng.uniform(-6, 6, (len(x), 1, 1)) * (x + 100))
DAVENPORT_AXES = Kind(
    lambda rng, batch: [[1, 0, 0], [0, 1, 0], [0.6, 0, 0.8]] @ MATRIX.draw(rng, batch),
    any_length=True,
    zero_is_invalid=True,
    scaled=by_orders(-6, 6),
)
TWIST = normal(6)

TIMES = np.array([0.0, 0.4, 0.7, 1.3, 1.5])
QUERIES = np.array([0.0, 0.2, 0.7, 1.0, 1.4, 1.5])


def case(function, *kinds, **rules):
    return Case(function, kinds, **rules)


def steered(q0, omega):
    omega = jnp.asarray(omega)
    return jq.integrate_ode(
        lambda t, q: jq.rotate_inv(q, omega.astype(q.dtype)) * jnp.cos(t).astype(q.dtype),
        q0,
        TIMES,
        method="midpoint",
    )


def scattered(function, signature):
    """One draw for the whole batch, so that items can be compared however they are batched."""

    def call(center, sigma):
        draw, sigma_shape = partial(function, jax.random.key(0)), (3,) if "(3)" in signature else ()
        suits = np.shape(center)[-1:] == (4,) and np.shape(sigma)[np.ndim(sigma) - len(sigma_shape) :] == sigma_shape
        if not suits or (np.ndim(center), np.shape(sigma)) == (1, sigma_shape):
            return draw(center, sigma)
        with jax.numpy_rank_promotion("allow"):
            return jnp.vectorize(draw, signature=signature)(center, sigma)

    return call


CASES = {
    "pure": case(jq.pure, VECTOR, passes_through=True),
    "mul": case(jq.mul, QUATERNION, QUATERNION, passes_through=True),
    "conj": case(jq.conj, QUATERNION, passes_through=True),
    "norm": case(jq.norm, QUATERNION, passes_through=True),
    "inv": case(jq.inv, NONZERO),
    "normalize": case(jq.normalize, ROTATION, unit=True),
    "is_valid": case(jq.is_valid, ROTATION),
    "rotate": case(jq.rotate, ROTATION, VECTOR),
    "rotate_inv": case(jq.rotate_inv, ROTATION, VECTOR),
    "from_rotvec": case(jq.from_rotvec, VECTOR, unit=True),
    "to_rotvec": case(jq.to_rotvec, ROTATION),
    "quat2vel": case(jq.quat2vel, ROTATION, DURATION),
    "from_axis_angle": case(jq.from_axis_angle, AXIS, SCALAR, unit=True),
    "to_axis_angle": case(jq.to_axis_angle, ROTATION),
    "power": case(jq.power, ROTATION, SCALAR, unit=True),
    "to_matrix": case(jq.to_matrix, ROTATION),
    "from_matrix": case(jq.from_matrix, MATRIX, unit=True),
    "from_xyzw": case(jq.from_xyzw, QUATERNION, passes_through=True),
    "to_xyzw": case(jq.to_xyzw, QUATERNION, passes_through=True),
    "canonical": case(jq.canonical, QUATERNION, passes_through=True),
    "unflip": case(jq.unflip, Kind(cluster), passes_through=True),
    "relative": case(jq.relative, ROTATION, ROTATION, unit=True),
    "minus": case(jq.minus, ROTATION, ROTATION),
    "plus": case(jq.plus, ROTATION, VECTOR, unit=True),
    "angle": case(jq.angle, ROTATION),
    "distance": case(jq.distance, ROTATION, ROTATION),
    "distance_sq": case(jq.distance_sq, ROTATION, ROTATION),
    "chordal_distance_sq": case(jq.chordal_distance_sq, ROTATION, ROTATION),
    "isclose": case(lambda a, b: jq.isclose(a, b, atol=3.1), ROTATION, ROTATION),
    "derivative": case(jq.derivative, QUATERNION, VECTOR, passes_through=True),
    "step": case(jq.step, ROTATION, VECTOR, SCALAR, unit=True),
    "integrate": case(lambda q0, omega: jq.integrate(q0, omega, 0.3), ROTATION, RATES, unit=True),
    "integrate_samples": case(lambda q0, omega: jq.integrate_samples(q0, omega, TIMES), ROTATION, RATES, unit=True),
    "integrate_ode": case(steered, ROTATION, FREE_VECTOR, unit=True),
    "angular_velocity": case(lambda q: jq.angular_velocity(q, 0.5), ROTATIONS),
    "slerp": case(jq.slerp, ROTATION, ROTATION, SCALAR, unit=True),
    "nlerp": case(jq.nlerp, ROTATION, ROTATION, SCALAR, unit=True),
    "interpolate": case(lambda keys: jq.interpolate(TIMES, keys, QUERIES), ROTATIONS, unit=True),
    "cubic_spline": case(lambda keys: jq.cubic_spline(TIMES, keys, QUERIES), ROTATIONS, unit=True),
    "bspline": case(lambda control: jq.bspline(control, QUERIES), ROTATIONS, unit=True),
    "qexp": case(jq.qexp, QUATERNION),
    "qlog": case(jq.qlog, NONZERO),
    "from_euler": case(lambda angles: jq.from_euler(angles, "zyx", intrinsic=True), VECTOR, unit=True),
    "to_euler": case(lambda q: jq.to_euler(q, "xyz", intrinsic=False), ROTATION),
    "euler_rate_matrix": case(lambda angles: jq.euler_rate_matrix(angles, "xyz", intrinsic=False), VECTOR),
    "from_mrp": case(jq.from_mrp, VECTOR, unit=True),
    "to_mrp": case(jq.to_mrp, ROTATION),
    "from_6d": case(jq.from_6d, normal(6, any_length=True, zero_is_invalid=True), unit=True),
    "to_6d": case(jq.to_6d, ROTATION),
    "hat": case(jq.hat, VECTOR, passes_through=True),
    "vee": case(jq.vee, normal(3, 3), passes_through=True),
    "left_jacobian": case(jq.left_jacobian, VECTOR),
    "right_jacobian": case(jq.right_jacobian, VECTOR),
    "left_jacobian_inv": case(jq.left_jacobian_inv, VECTOR),
    "right_jacobian_inv": case(jq.right_jacobian_inv, VECTOR),
    "nearest_rotation": case(jq.nearest_rotation, normal(3, 3, any_length=True, zero_is_invalid=True), unit=True),
    "mean": case(lambda q, w: (jq.mean(q, w), jq.mean(q, w, metric="geodesic")), ROTATIONS, WEIGHTS, unit=True),
    "from_vector_pairs": case(jq.from_vector_pairs, VECTORS, VECTORS, PAIR_WEIGHTS, unit=True),
    "from_two_vectors": case(jq.from_two_vectors, AXIS, AXIS, unit=True),
    "swing_twist": case(jq.swing_twist, ROTATION, AXIS, unit=True),
    "twist_angle": case(jq.twist_angle, ROTATION, AXIS),
    "heading": case(jq.heading, ROTATION, unit=True),
    "tilt": case(jq.tilt, ROTATION),
    "mirror": case(jq.mirror, ROTATION, AXIS, unit=True),
    "random_normal": case(scattered(jq.random_normal, "(4),(3)->(4)"), ROTATION, VECTOR, unit=True, random=True),
    "random_igso3": case(scattered(jq.random_igso3, "(4),()->(4)"), ROTATION, SCALAR, unit=True, random=True),
    "igso3_log_prob": case(jq.igso3_log_prob, ROTATION, ROTATION, DURATION),
    "covariance": case(jq.covariance, ROTATIONS, ROTATION, WEIGHTS),
    "squash": case(jq.squash, VECTOR, LIMIT),
    "nearest_equivalent": case(
        lambda q, target: jq.nearest_equivalent(q, target, np.eye(4, dtype=int)), ROTATION, ROTATION, unit=True
    ),
    "from_davenport": case(partial(jq.from_davenport, intrinsic=True), VECTOR, DAVENPORT_AXES, unit=True),
    "to_davenport": case(partial(jq.to_davenport, intrinsic=False), ROTATION, DAVENPORT_AXES),
    "optim.robust": case(
        lambda *args: [jq.optim.robust(*args, loss=x) for x in ("cauchy", "huber")], FREE_VECTOR, LIMIT
    ),
    "mju.mulQuat": case(mju.mulQuat, QUATERNION, QUATERNION, passes_through=True),
    "mju.negQuat": case(mju.negQuat, QUATERNION, passes_through=True),
    "mju.mulQuatAxis": case(mju.mulQuatAxis, QUATERNION, VECTOR, passes_through=True),
    "mju.rotVecQuat": case(mju.rotVecQuat, VECTOR, QUATERNION, passes_through=True),
    "mju.axisAngle2Quat": case(mju.axisAngle2Quat, VECTOR, SCALAR, passes_through=True),
    "mju.quat2Vel": case(mju.quat2Vel, QUATERNION, DURATION),
    "mju.subQuat": case(mju.subQuat, QUATERNION, QUATERNION),
    "mju.quat2Mat": case(mju.quat2Mat, QUATERNION, passes_through=True),
    "mju.mat2Quat": case(mju.mat2Quat, normal(9), unit=True),
    "mju.derivQuat": case(mju.derivQuat, QUATERNION, VECTOR, passes_through=True),
    "mju.quatIntegrate": case(mju.quatIntegrate, QUATERNION, VECTOR, SCALAR, unit=True),
    "mju.quatZ2Vec": case(mju.quatZ2Vec, VECTOR, unit=True),
    "mju.euler2Quat": case(lambda euler: mju.euler2Quat(euler, "xYz"), VECTOR, unit=True),
    "mju.normalize4": case(mju.normalize4, QUATERNION, unit=True),
    "mju.integratePos": case(partial(mju.integratePos, (3, 0)), normal(8), normal(7), SCALAR, unit=True),
    "mju.differentiatePos": case(partial(mju.differentiatePos, (3, 0)), DURATION, normal(8), normal(8)),
    "rigid_body.step": case(rigid_body.step, ROTATION, GENTLE, GENTLE, INERTIA, SCALAR, unit=True),
    "rigid_body.rollout": case(
        lambda q0, torques: rigid_body.rollout(q0, [0, 1, 1], torques, np.diag([1, 2, 3]), 0.1),
        ROTATION,
        RATES,
        unit=True,
    ),
    "rigid_body.angular_acceleration": case(rigid_body.angular_acceleration, VECTOR, VECTOR, INERTIA),
    "rigid_body.energy": case(rigid_body.energy, VECTOR, INERTIA),
    "rigid_body.momentum": case(rigid_body.momentum, ROTATION, VECTOR, INERTIA),
    "rigid_body.free_step": case(
        rigid_body.free_step, POSE, normal(6, scale=0.2), normal(6, scale=0.2), DURATION, INERTIA, SCALAR, unit=True
    ),
    "rigid_body.free_rollout": case(
        lambda p, wrenches: rigid_body.free_rollout(
            p, [1] * 6, wrenches, 2, np.diag([1, 2, 3]), 0.1, gravity=[0, 0, -1]
        ),
        POSE,
        normal(5, 6),
        unit=True,
    ),
    "pose.from_parts": case(pose.from_parts, VECTOR, ROTATION, unit=True, passes_through=True),
    "pose.to_parts": case(pose.to_parts, POSE),
    "pose.mul": case(pose.mul, POSE, POSE, unit=True),
    "pose.inv": case(pose.inv, POSE, unit=True),
    "pose.apply": case(pose.apply, POSE, VECTOR),
    "pose.exp": case(pose.exp, normal(6), unit=True),
    "pose.log": case(pose.log, POSE),
    "pose.plus": case(pose.plus, POSE, normal(6), unit=True),
    "pose.minus": case(pose.minus, POSE, POSE),
    "pose.to_matrix": case(pose.to_matrix, POSE),
    "pose.from_matrix": case(pose.from_matrix, POSE_MATRIX, unit=True),
    "pose.adjoint": case(pose.adjoint, POSE),
    "pose.transform_twist": case(pose.transform_twist, POSE, TWIST),
    "pose.transform_wrench": case(pose.transform_wrench, POSE, TWIST),
    "pose.sclerp": case(pose.sclerp, POSE, POSE, SCALAR, unit=True),
    "pose.relative": case(pose.relative, POSE, POSE, unit=True),
    "pose.apply_inv": case(pose.apply_inv, POSE, VECTOR),
    "pose.from_xyzw": case(pose.from_xyzw, normal(7), passes_through=True),
    "pose.to_xyzw": case(pose.to_xyzw, normal(7), passes_through=True),
    "pose.from_dual_quat": case(pose.from_dual_quat, normal(8, any_length=True, zero_is_invalid=True), unit=True),
    "pose.to_dual_quat": case(pose.to_dual_quat, POSE),
    "pose.left_jacobian": case(pose.left_jacobian, TWIST),
    "pose.right_jacobian": case(pose.right_jacobian, TWIST),
    "pose.left_jacobian_inv": case(pose.left_jacobian_inv, TWIST),
    "pose.right_jacobian_inv": case(pose.right_jacobian_inv, TWIST),
    "pose.interpolate": case(lambda keys: pose.interpolate(TIMES, keys, QUERIES, max_gap=1), POSES, unit=True),
    "pose.bspline": case(lambda control: pose.bspline(control, QUERIES), POSES, unit=True),
    "pose.mean": case(pose.mean, POSES, WEIGHTS, unit=True),
    "pose.from_point_pairs": case(pose.from_point_pairs, POINTS, POINTS, WEIGHTS, unit=True),
    "pose.similarity_from_point_pairs": case(pose.similarity_from_point_pairs, POINTS, POINTS, WEIGHTS, unit=True),
}

# The same, with intervals that differ by orders of magnitude.
UNEVEN = np.array([0, 1e-3, 1, 1.01, 30])
BETWEEN = (UNEVEN[:-1, None] + np.diff(UNEVEN)[:, None] * [0.1, 0.6]).ravel()


def uneven_spline(keys):
    """The acceleration is a difference of rates over the interval's length, so it is compared as that difference."""
    q, omega, alpha = jq.cubic_spline(UNEVEN, keys, BETWEEN)
    return q, jnp.stack([omega, alpha * np.diff(UNEVEN).repeat(2).astype(alpha.dtype)[None, :, None]], -1)


UNEVEN_CASES = {
    "uneven integrate": case(lambda q0, omega: jq.integrate(q0, omega, UNEVEN.tolist()), ROTATION, RATES),
    "uneven integrate_samples": case(lambda q0, omega: jq.integrate_samples(q0, omega, UNEVEN), ROTATION, RATES),
    "uneven angular_velocity": case(lambda q: jq.angular_velocity(q, np.diff(UNEVEN).tolist()), ROTATIONS),
    "uneven interpolate": case(lambda keys: jq.interpolate(UNEVEN, keys, BETWEEN), ROTATIONS),
    "uneven cubic_spline": case(uneven_spline, ROTATIONS),
}

# These take a shape and a dtype, and no array.
MAKERS = {
    "identity": jq.identity,
    "pose.identity": pose.identity,
    "random_uniform": lambda *args: jq.random_uniform(jax.random.key(0), *args),
}

# These take names, functions or whole states, and have tests of their own.
WRAPPERS = {
    "symmetry_group",
    "uniform_grid",
    "mju.qpos_kind",
    "mju.patch_mjx",
    *(f"manifold.{name}" for name in jq.manifold.__all__),
    *(f"optim.{name}" for name in ("on_rotations", "least_squares", "minimize", "trajectory", "shift", "explain")),
}


def draw(name, *batch, dtype=np.float64):
    rng = np.random.default_rng(1)
    return [np.array(kind.draw(rng, batch), dtype) for kind in CASES[name].kinds]


def results(name, *args):
    return jax.tree.leaves((CASES | UNEVEN_CASES)[name].call(*args))


def floats(values):
    return [value for value in values if value.dtype != bool]


@cache
def with_gradient(name):
    """The results, and the gradient of a fixed, uneven sum of each item's. The loss may `leave_out` one item."""

    def loss(args, left_out):
        values, total = results(name, *args), jnp.zeros((), args[0].dtype)
        for value in floats(values):
            flat = value.reshape(len(value), -1)
            terms = (flat * np.cos(np.arange(flat.shape[1]))[None].astype(flat.dtype)).sum(-1)
            total += jnp.where(jnp.arange(len(flat)) == left_out, 0, terms).sum()
        return total, values

    gradient = jax.jit(jax.grad(loss, has_aux=True))
    return lambda *args, leave_out=-1: gradient(args, leave_out)[::-1]
