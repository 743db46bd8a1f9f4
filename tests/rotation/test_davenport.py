import warnings

import jax
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import jquat as jq
from tests.support import assert_close, assert_same_rotation, central_difference, quat_of, quats, scipy_of

each_order = pytest.mark.parametrize("order", ["intrinsic", "extrinsic"])
OFFSETS = [0, np.pi, np.pi / 2, -np.pi / 2, 0.3, -2.5]  # of the last axis from the first


def axes_at(offset, frame):
    return np.array([[1, 0, 0], [0, 1, 0], [np.cos(offset), 0, np.sin(offset).round(15)]]) @ frame


@each_order
def test_angles_are_scipys(order, dtype, rng):
    intrinsic = order == "intrinsic"
    for offset in OFFSETS:
        # For parallel outer axes in a turned frame, rounding picks SciPy's range.
        axes = axes_at(offset, np.eye(3) if offset in (0, np.pi) else scipy_of(quats(rng)).as_matrix())
        q = dtype(quats(rng, 100))
        expected = scipy_of(q).as_davenport(axes, order)
        angles = jq.to_davenport(q, dtype(axes * [[2], [0.5], [7]]), intrinsic=intrinsic)
        lock = np.abs(np.sin(expected[:, 1:2] + (offset if order == "extrinsic" else -offset)))
        assert_close(dtype((np.asarray(angles) - expected) * lock), 0)
        assert_same_rotation(jq.from_davenport(dtype(expected), dtype(axes), intrinsic=intrinsic), q)


@each_order
def test_gimbal_lock_is_as_for_euler_angles(order):
    intrinsic = order == "intrinsic"
    for letters, locks in ("zxz", [0, np.pi]), ("xyz", [np.pi / 2, -np.pi / 2]), ("zyx", [np.pi / 2, -np.pi / 2]):
        axes = np.eye(3)[["xyz".index(letter) for letter in letters]]
        q = jq.from_euler([[0.4, lock, -1.1] for lock in locks], letters, intrinsic=intrinsic)
        with warnings.catch_warnings(action="ignore"):
            assert_close(jq.to_davenport(q, axes, intrinsic=intrinsic), scipy_of(q).as_davenport(axes, order))
        assert_close(jq.to_davenport(q, axes, intrinsic=intrinsic), jq.to_euler(q, letters, intrinsic=intrinsic))


def test_derivatives_at_the_identity(dtype, rng):
    axes = axes_at(1.0, scipy_of(quats(rng)).as_matrix())
    there = jax.jit(jax.jacrev(lambda angles: jq.from_davenport(angles, dtype(axes), intrinsic=True)))(
        np.zeros(3, dtype)
    )
    back = jax.jit(jq.manifold.jacobian(lambda q: jq.to_davenport(q, dtype(axes), intrinsic=True), True))(
        jq.identity((), dtype)
    )
    expected = central_difference(
        lambda angles: quat_of(Rotation.from_davenport(axes, "intrinsic", angles)), np.zeros(3)
    )
    assert_close(there, expected, atol=1e-10 + 16 * np.finfo(dtype).eps)
    assert_close(back, np.linalg.inv(axes.T))


def test_a_slanted_middle_axis_gives_nan():
    axes = [[1, 0, 0], [0.01, 1, 0], [0, 0, 1]]
    assert np.isnan(jq.from_davenport([1, 2, 3], axes, intrinsic=True)).all()
    assert np.isnan(jq.to_davenport([1, 2, 3, 4], axes, intrinsic=True)).all()
