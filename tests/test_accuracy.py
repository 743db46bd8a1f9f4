"""Values and three derivatives against mpmath, forward and reverse, from angle 0 to a half turn."""

import jax
import mpmath as mp
import numpy as np
import pytest

import jquat as jq
from benchmarks import exact
from tests.support import assert_close, directions, quat_of, quats, scipy_of, turn

pytestmark = pytest.mark.optimized

# The series hands over to range reduction at 2√2.5, and the reduction's own steps come at odd multiples of π.
SWITCHES = [2 * np.sqrt(2.5), 3 * np.pi]
ANGLES = np.array([0, 1e-12, 1e-8, 1e-6, 1e-4, 1e-3, 1e-2, 0.1, 0.3, 0.6, 1, 1.5, 2, 2.09, 2.1, 2.5, 3, 3.1, 3.1415])
BEYOND = np.array([np.pi, 4, 2 * np.pi, *np.outer(SWITCHES, [1 - 1e-6, 1 + 1e-6]).ravel()])


def rotvecs(rng, angles):
    return angles[:, None] * directions(rng, len(angles), 3)


def rotations(rng):
    """Both signs of each angle, and an exact half turn."""
    q = turn(rotvecs(rng, ANGLES))
    return np.concatenate([q, -q, [[0, 0.6, 0, -0.8]]])


def pairs(rng):
    between = rotations(rng)[:-1]
    a = quats(rng, len(between))
    b = quat_of(scipy_of(a) * scipy_of(between))
    return np.concatenate([a, a[:2], [[0.5, 0.5, 0.5, 0.5]]]), np.concatenate(
        [b, [a[0], -a[1], [0.5, -0.5, 0.5, -0.5]]]
    )


def with_scalar(rng, low, high, *arrays):
    return *arrays, rng.uniform(low, high, len(arrays[0]))


POINTS = {
    "from_rotvec": lambda rng: [rotvecs(rng, np.r_[ANGLES, BEYOND])],
    "to_rotvec": lambda rng: [rotations(rng)],
    "quat2vel": lambda rng: with_scalar(rng, 0.9, 1.1, rotations(rng)),
    "plus": lambda rng: [quats(rng, len(ANGLES) + len(BEYOND)), rotvecs(rng, np.r_[ANGLES, BEYOND])],
    "minus": pairs,
    "slerp": lambda rng: with_scalar(rng, 0, 1, *pairs(rng)),
    **{
        f"{side}_jacobian{inverse}": lambda rng: [rotvecs(rng, ANGLES[ANGLES <= 3])]
        for side in ("left", "right")
        for inverse in ("", "_inv")
    },
}


@pytest.mark.parametrize("reverse", [False, True], ids=["forward", "reverse"])
@pytest.mark.parametrize("name", POINTS)
@pytest.mark.slow
def test_within_16_eps(name, reverse, dtype, rng):
    points = [array.astype(dtype) for array in POINTS[name](rng)]
    errors = exact.errors_in_eps(getattr(jq, name), getattr(exact, name), points, reverse=reverse)
    assert errors.max() <= 16, errors.max(0)


@pytest.mark.parametrize("reverse", [False, pytest.param(True, marks=pytest.mark.slow)], ids=["forward", "reverse"])
@pytest.mark.parametrize(
    "name", ["exp", "log", *(pytest.param(x, marks=pytest.mark.slow) for x in POINTS if "jacobian" in x)]
)
def test_poses_within_16_eps_through_the_second_derivative(name, reverse, dtype, rng):
    twists = np.c_[directions(rng, 17, 3), rotvecs(rng, ANGLES[ANGLES <= 3])]
    points = np.c_[twists[:, :3], turn(twists[:, 3:])] if name == "log" else twists
    errors = exact.errors_in_eps(
        getattr(jq.pose, name), getattr(exact, f"pose_{name}"), [points.astype(dtype)], 2, reverse
    )
    assert errors.max() <= 16, errors.max(0)


@pytest.mark.parametrize("name", ["from_rotvec", "to_rotvec"])
def test_right_to_fifth_order_near_zero(name, rng):
    v = rotvecs(rng, np.array([0, 1e-6, 1e-2, 1]))
    points = [v if name == "from_rotvec" else turn(v)]
    assert exact.errors_in_eps(getattr(jq, name), getattr(exact, name), points, order=5).max() <= 16


def test_small_angles_keep_their_relative_digits(dtype, rng):
    v = rotvecs(rng, 10.0 ** -np.arange(4, 31, 2)).astype(dtype)
    q, rtol = turn(v), 4 * np.finfo(dtype).eps
    np.testing.assert_allclose(jq.from_rotvec(v), q, rtol)
    np.testing.assert_allclose(jq.to_rotvec(q.astype(dtype)), v, rtol)
    np.testing.assert_allclose(jq.minus(q.astype(dtype), [1, 0, 0, 0]), v, rtol)
    np.testing.assert_allclose(jq.slerp([1, 0, 0, 0], q.astype(dtype), 0.5), turn(v / 2), rtol)
    np.testing.assert_allclose(jq.angle(q.astype(dtype)), np.linalg.norm(v.astype(float), axis=-1), rtol)


def test_nearby_attitudes_keep_their_relative_digits(rng):
    a = quats(rng, 50).astype(np.float32)
    b = quat_of(scipy_of(a) * scipy_of(turn(1e-6 * directions(rng, 50, 3)))).astype(np.float32)
    np.testing.assert_allclose(jq.distance(a, -b), (scipy_of(a).inv() * scipy_of(b)).magnitude(), rtol=1e-6)


def test_error_grows_no_faster_than_the_angle(dtype, rng):
    v = rotvecs(rng, np.logspace(1, 5, 50)).astype(dtype)
    error = np.abs(np.asarray(jq.from_rotvec(v)) - turn(v)).max(-1)
    assert (error <= 2 * np.finfo(dtype).eps * np.linalg.norm(v, axis=-1)).all()
    huge = np.asarray(jq.from_rotvec(rotvecs(rng, np.logspace(5, 18, 50)).astype(dtype)))
    np.testing.assert_allclose(np.linalg.norm(huge, axis=-1), 1, 8 * np.finfo(dtype).eps)


@pytest.mark.parametrize("reverse", [False, pytest.param(True, marks=pytest.mark.slow)], ids=["forward", "reverse"])
def test_squash_within_16_eps(reverse, dtype, rng):
    def formula(v, limit, at):
        size = mp.norm(v) / limit[0]
        return [(mp.tanh(size) / size if size else 1) * x for x in v]

    v = rotvecs(rng, np.r_[ANGLES, 0.99, 1.01, 1.99, 5, 30, 50, 1e6])
    errors = exact.errors_in_eps(jq.squash, formula, [dtype(v), np.ones(len(v), dtype)], reverse=reverse)
    assert errors.max() <= 16, errors.max(0)


def test_squash_bounds_a_vector_of_any_size(dtype):
    size, axis = dtype([1e-30, 1e10, 1e30, np.finfo(dtype).max]), dtype([[1, 0, -1]])
    value, pull_back = jax.vjp(jq.squash, size[:, None] * axis, np.full(4, 0.5, dtype))
    assert_close(value[1:], np.tile(0.5**1.5 * axis, (3, 1)))
    dv, dlimit = pull_back(np.tile(dtype([1, 0, 0]), (4, 1)))
    assert_close(dv, [[1, 0, 0], *np.zeros((3, 3))], atol=1e-10)
    assert_close(dlimit, [0, *[0.5**0.5] * 3])
