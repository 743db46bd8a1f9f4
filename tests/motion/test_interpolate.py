import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.spatial.transform import Slerp

import jquat as jq
from tests.support import Z, assert_close, assert_same_rotation, quat_of, quats, scipy_of, turn

TIMES = np.array([0.0, 1, 3, 4])
KEYS = turn(np.array([0, 0.5, 1, 2])[:, None] * Z)


def yaw(t, keys=KEYS, times=TIMES, **options):
    return jq.to_rotvec(jq.interpolate(times, keys, t, **options))[..., 2]


def test_agrees_with_scipy_and_never_jumps(dtype, rng):
    times, keys = rng.uniform(0.5, 1, 12).cumsum(), quats(rng, 12)
    t = np.linspace(times[0], times[-1], 500)
    path = jq.interpolate(times, keys.astype(dtype), t)
    assert_same_rotation(path, quat_of(Slerp(times, scipy_of(keys))(t)))
    assert np.abs(np.diff(path, axis=0)).max() < 0.1


def test_slope_on_a_key_is_a_neighbours():
    assert_close(jax.vmap(jax.grad(yaw))(TIMES), [0.5, 0.25, 1, 1])
    assert_close(jax.grad(lambda times: yaw(2.0, times=times))(TIMES), [0, -0.125, -0.125, 0])


@pytest.mark.parametrize(
    ("outside", "values", "slopes"),
    [("nan", np.nan, np.nan), ("hold", [0, 2], 0), ("extrapolate", [-0.5, 3], [0.5, 1])],
)
def test_outside(outside, values, slopes):
    t = np.array([-1.0, 5])
    np.testing.assert_allclose(yaw(t, outside=outside), values, atol=1e-14)
    assert np.isnan(yaw(np.nan, outside=outside))
    distance = jax.vmap(jax.grad(lambda t: jq.minus(jq.interpolate(TIMES, KEYS, t, outside=outside), KEYS[0])[2]))
    np.testing.assert_allclose(distance(t), slopes, rtol=0, atol=16 * np.finfo(float).eps)


def test_end_points_allow_rounding_and_no_more(dtype):
    eps = np.finfo(dtype).eps
    assert_close(yaw(dtype([-eps, 4 + 8 * eps]), KEYS.astype(dtype)), [0, 2])
    assert np.isnan(yaw(dtype([-1000 * eps, 4 + 1000 * eps]), KEYS.astype(dtype))).all()


def test_coarse_queries_do_not_slip_past_an_end():
    times = 36_000 + TIMES / 200
    assert np.isnan(yaw(np.float32(35_999.985), times=times))
    assert_close(yaw(np.float32(35_999.985), times=times, outside="hold"), 0)


def test_a_nan_key_spoils_two_intervals_and_no_gradient():
    angles = np.array([0, 2, np.nan, 4, 6, 8]) / 2
    keys = np.c_[np.cos(angles / 2), np.zeros((6, 2)), np.sin(angles / 2)] * [[1], [-1], [1], [1], [-1], [1]]
    path = jq.interpolate(np.arange(6), keys, np.arange(5) + 0.5)
    assert np.isnan(path).all(-1).tolist() == [False, True, True, False, False]
    assert_close(path[np.array([0, 3, 4])], turn(np.array([0.5, 2.5, 3.5])[:, None] * Z))

    def loss(offset):
        return jnp.nansum(jq.distance(jq.interpolate(np.arange(6), keys, np.arange(4.0) + offset), keys[0]))

    assert_close(jax.grad(loss)(0.5), 2)


@pytest.mark.parametrize("times", [[1, 1, 1, 1], [0, 3, 1, 4], [4, 3, 1, 0], [0, np.nan, 3, 4]])
def test_times_that_go_back_or_never_advance_give_nan(times):
    assert np.isnan(yaw(np.array([0.5, 3.5]), times=times, outside="hold")).all()


def test_unix_stamps_in_float32_mode():
    ticks, t = np.array([0, 1, 3, 4]), np.array([0, 0.5, 2, 4])
    with jax.enable_x64(False):
        assert_close(yaw(1.7e9 + t / 128, times=1.7e9 + ticks / 128), [0, 0.25, 0.75, 2])
        assert_close(yaw(10**18 + np.int64(t * 10), times=10**18 + ticks * 10), [0, 0.25, 0.75, 2])
        on_device = jnp.int32(1_700_000_000 + t * 10)
        assert_close(yaw(on_device, times=1_700_000_000 + ticks * 10), [0, 0.25, 0.75, 2])
        assert_close(yaw(jnp.array(t + 1000), times=1000.0 + ticks), [0, 0.25, 0.75, 2])
        assert np.isnan(jax.jit(lambda t: yaw(t, times=1.7e9 + ticks / 100))(1.7e9 + t / 100)).all()
        assert np.isnan(jax.jit(lambda times: yaw(1.7e9, times=times))(1.7e9 + ticks / 100))


def test_a_long_log_keeps_its_resolution_in_float32_mode():
    times = np.r_[0, 1e5 + np.arange(3) / 1024]  # closer than float32 can tell apart
    with jax.enable_x64(False):
        assert_close(yaw(times[1:3] + 1 / 2048, times=times), [0.75, 1.5])


@pytest.mark.parametrize("origin", [0, 1.7e9])
def test_max_gap_blanks_the_inside_of_long_intervals(origin):
    times, t = origin + np.array([0.1, 0.2, 0.3, 0.7]), origin + np.array([0.15, 0.25, 0.3, 0.31, 0.69, 0.7, 0.8])
    for x64 in False, True:
        with jax.enable_x64(x64):
            gaps = np.isnan(yaw(t, KEYS.copy(), times, max_gap=0.1, outside="hold"))
        assert gaps.tolist() == [0, 0, 0, 1, 1, 0, 0]


@pytest.mark.parametrize("invalid", [np.nan, 0])
@pytest.mark.parametrize("kind", ["rotation", "pose"])
def test_a_key_is_returned_at_its_own_time_whatever_its_neighbour(kind, invalid, rng):
    keys = np.c_[np.array([[1.0], [2], [3], [1e8], [1]]) * np.ones(3), jq.unflip(quats(rng, 5))].astype("f4")
    keys, module = (keys[:, 3:], jq) if kind == "rotation" else (keys, jq.pose)
    keys[2] *= invalid
    for found in (
        module.interpolate(np.arange(5), keys, [1, 4, 1.5]),
        jq.manifold.interpolate(np.arange(5), keys, [1, 4, 1.5], kind),
    ):
        assert_close(np.abs(found[:2]), np.abs(keys[[1, 4]]))
        assert np.isnan(found[2]).all()
    assert_close(np.abs(module.interpolate([0, 1], keys[2::2], 1)), np.abs(keys[4]))
