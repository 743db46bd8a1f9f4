import chex
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.interpolate import BSpline, CubicSpline
from scipy.spatial.transform import Rotation, RotationSpline

import jquat as jq
from tests.support import Z, assert_close, assert_same_rotation, directions, quat_of, quats, scipy_of, turn

TIMES = np.array([0.0, 0.6, 1, 2.1, 3, 4])
SPLINES = {
    "cubic": lambda keys, t, **options: jq.cubic_spline(TIMES, keys, t, **options),
    "b": lambda keys, t, **options: jq.bspline(keys, t, spacing=4 / 3, **options),
}


class ConvergedSpline(RotationSpline):
    MAX_ITER, TOL = 1000, 1e-15


@pytest.mark.parametrize("count", [2, 3, 12])
def test_cubic_spline_is_scipys(count, dtype, rng):
    times, keys = rng.uniform(1, 2, count).cumsum(), quats(rng, count).astype(dtype)
    t = np.linspace(times[0], times[-1], 300)
    motion, spline = jq.cubic_spline(times, keys, t), ConvergedSpline(times, scipy_of(keys))
    assert_same_rotation(motion.q, quat_of(spline(t)), eps=32)
    assert_close(motion.omega, spline(t, 1), eps=64)
    assert_close(motion.alpha, spline(t, 2), eps=256)
    assert np.abs(np.diff(motion.q, axis=0)).max() < 0.2


@pytest.mark.slow
def test_cubic_spline_converges_on_100_000_wild_keys(rng):
    times, keys = np.round(2.0 ** rng.uniform(0, 12, 100_000)).cumsum(), quats(rng, 100_000)
    motion = jq.cubic_spline(times, keys, np.r_[times[1:-1], times[1:-1] - 2.0**-30])
    assert_same_rotation(motion.q[:99_998], keys[1:-1])
    assert_close(*np.split(motion.omega, 2), atol=1e-7)
    assert_close(*np.split(motion.alpha, 2), atol=1e-6)


@pytest.mark.parametrize("wobble", [0, 1e-4, 0.02])
def test_cubic_spline_converges_on_wild_turns_about_nearly_one_axis(wobble, dtype, rng):
    times, angles = np.round(2.0 ** rng.uniform(0, 12, 2000)).cumsum(), rng.uniform(-3, 3, 2000).cumsum()
    keys = turn(angles[:, None] * Z) + wobble * rng.normal(size=(2000, 4))
    motion = jq.cubic_spline(times, keys.astype(dtype), np.r_[times[1:-1], times[1:-1] - 2.0**-28])
    assert_close(*np.split(motion.alpha, 2), atol=1e-6 + 64 * np.finfo(dtype).eps)
    if not wobble:  # the equations have other roots too, which leave the axis
        slopes = np.diff(angles) / np.diff(times)
        scalar = CubicSpline(times, angles, bc_type=[(1, slopes[0]), (1, slopes[-1])])
        assert_close(motion.omega[:1998], scalar(times[1:-1], 1)[:, None] * Z, eps=64)


@pytest.mark.slow
def test_cubic_spline_in_float32_on_intervals_of_every_size(rng):
    gaps = 2.0 ** rng.integers(-10, 4, 39)
    times, t = np.r_[0, gaps.cumsum()], gaps.cumsum() - 0.375 * gaps
    path = np.sin(times[:, None] * [0.3, 0.5, 0.7]) + 1e-4 * rng.normal(size=(40, 3))
    keys, probe = turn(path).astype(np.float32), rng.normal(size=(39, 4))

    def loss(keys):
        q = jq.cubic_spline(times, keys, t).q
        return (q * probe.astype(q.dtype)).sum(), q

    (single, q), (double, exact) = (jax.jit(jax.grad(loss, has_aux=True))(keys.astype(d)) for d in (np.float32, float))
    assert_same_rotation(exact, quat_of(ConvergedSpline(times, scipy_of(keys))(t)), atol=1e-10)
    assert_close(q, exact)
    assert_close(
        single / np.linalg.norm(double, axis=-1, keepdims=True).astype(np.float32), directions_of(double), eps=256
    )


def directions_of(v):
    return v / np.linalg.norm(v, axis=-1, keepdims=True)


def test_bspline_is_the_product_of_scipys_turns(dtype, rng):
    control, t = quats(rng, 7).astype(dtype), np.linspace(5, 7, 41)
    blends = BSpline(4 + 0.5 * np.arange(-1, 10), np.tri(7), 3)(t)
    expected, rotations = scipy_of(control[0]), scipy_of(control)
    for k in range(1, 7):
        expected = expected * Rotation.from_rotvec(
            blends[:, k, None] * (rotations[k - 1].inv() * rotations[k]).as_rotvec()
        )
    q = jq.bspline(control, t, start=5, spacing=0.5).q
    assert_same_rotation(q, quat_of(expected))
    assert np.abs(np.diff(q, axis=0)).max() < 0.2


def test_bspline_of_100_000_controls():
    t = np.linspace(0, 99_997, 100_000)
    motion = jq.bspline(turn(np.arange(-1, 99_999)[:, None] * Z / 2), t)
    assert_close(motion.q, turn(t[:, None] * Z / 2), atol=1e-10)


@pytest.mark.parametrize("name", SPLINES)
def test_rates_are_the_derivatives_in_time(name, rng):
    keys, t = quats(rng, 6), np.r_[TIMES, 4 / 3, 0.3, 2.5]
    motion, slope = jax.jit(lambda t: jax.jvp(lambda t: SPLINES[name](keys, t), (t,), (jnp.ones_like(t),)))(t)
    assert_close(slope.q, jq.derivative(motion.q, motion.omega), atol=1e-13)
    assert_close(slope.omega, motion.alpha, atol=1e-12)


@pytest.mark.parametrize("name", SPLINES)
@pytest.mark.slow
def test_at_equal_keys_the_derivative_is_the_scalar_splines(name, dtype, rng):
    center, t, nudge = quats(rng).astype(dtype), np.linspace(0, 4, 9), directions(rng, 6, 3)
    ends = [(1, (nudge[1] - nudge[0]) / 0.6), (1, nudge[5] - nudge[4])]
    scalar = CubicSpline(TIMES, nudge, bc_type=ends) if name == "cubic" else BSpline(np.arange(-3, 7) * 4 / 3, nudge, 3)

    def curve(s):
        q, omega, alpha = SPLINES[name](jq.plus(center, s * nudge.astype(dtype)), t)
        return jnp.stack([jq.minus(q, center), omega, alpha])

    expected = np.array([scalar(t, order) for order in range(3)])
    slope = jax.jit(jax.grad(lambda s: (curve(s) * expected.astype(dtype)).sum()))(dtype(0))
    assert_close(slope / float((expected**2).sum()), 1)


@pytest.mark.slow
def test_cubic_spline_has_a_second_derivative_in_keys_and_times(rng):
    keys, nudge, shift = quats(rng, 6), rng.normal(size=(6, 4)), rng.normal(size=6)
    value = jax.jit(lambda s: jq.cubic_spline(TIMES + s * shift, keys + s * nudge, 1.5).omega.sum())
    first, second = jax.jit(lambda s: jax.jvp(jax.grad(value), (s,), (1.0,)))(0.0)
    before, at, after = value(-1e-4), value(0.0), value(1e-4)
    np.testing.assert_allclose([first, second], [(after - before) / 2e-4, (after - 2 * at + before) / 1e-8], rtol=1e-5)


@pytest.mark.parametrize("name", SPLINES)
@pytest.mark.slow
def test_outside(name):
    keys = turn((TIMES if name == "cubic" else np.arange(-1, 5) * 4 / 3)[:, None] * Z / 2)
    t = np.array([-1.0, 0, 4, 5])
    assert all(np.isnan(part[:, 0]).tolist() == [True, False, False, True] for part in SPLINES[name](keys, t))
    held = jq.Motion(turn(np.outer([0, 0, 2, 2], Z)), np.outer([0, 0.5, 0.5, 0], Z), np.zeros((4, 3)))
    chex.assert_trees_all_close(SPLINES[name](keys, t, outside="hold"), held, atol=1e-14)
    assert_close(SPLINES[name](keys, t, outside="extrapolate").q, turn(t[:, None] * Z / 2), atol=1e-14)


def test_a_bad_control_spoils_four_intervals(rng):
    control = quats(rng, 10)
    control[4] = np.nan
    assert np.isnan(jq.bspline(control, np.arange(7) + 0.5).q[:, 0]).tolist() == [0, 1, 1, 1, 1, 0, 0]
    assert np.isnan(jq.bspline(quats(rng, 10), -1, spacing=-1.0).q).all()


def test_unix_stamps_in_float32_mode(rng):
    keys, t = quats(rng, 6), np.array([0, 0.5, 3]) / 128
    with jax.enable_x64(False):
        from_zero = jq.bspline(keys, t, spacing=1 / 128)
        chex.assert_trees_all_equal(jq.bspline(keys, 1.7e9 + t, start=1.7e9, spacing=1 / 128), from_zero)
        assert np.isfinite(from_zero.q).all()


def test_there_and_back(dtype, rng):
    a, b = quats(rng, 2, 100).astype(dtype)
    motion = jq.cubic_spline([0, 0.1, 0.2], np.stack([a, b, a], 1), 0.1)
    assert_same_rotation(motion.q, b)
    assert_close(motion.omega, 0, eps=480)  # 16 eps of the rates on either side, which reach 30


def test_a_long_bspline_keeps_its_resolution_in_float32_mode():
    control, u = turn(np.arange(100_003)[:, None] % 2 * Z / 2), np.array([0.001, 0.01, 0.5, 0.999])
    with jax.enable_x64(False):
        rate = jq.bspline(control, (99_991 + u) * 0.01, spacing=0.01).omega[:, 2]
    assert_close(rate, 100 * u * (1 - u), eps=400)  # 16 eps of the largest


@pytest.mark.parametrize("outside", ["hold", "extrapolate"])
@pytest.mark.slow
def test_a_repeated_row_changes_nothing(outside, rng):
    keys, t = quats(rng, 6), np.linspace(-0.5, 4.5, 21)
    expected = jq.cubic_spline(TIMES, keys, t, outside=outside)
    for repeated in [0, 0], [0, 5], [2, 3], [5, 5], [1, 4]:
        rows = np.sort(np.r_[np.arange(6), repeated])
        chex.assert_trees_all_close(jq.cubic_spline(TIMES[rows], keys[rows], t, outside=outside), expected, atol=1e-12)


@pytest.mark.optimized
def test_the_sign_does_not_jump_at_keys_a_half_turn_apart(rng):
    """Rounding decides which way each interval turns, and the next key's sign has to follow that."""
    keys = [quats(rng, 500)]
    for _ in range(5):
        keys.append(np.asarray(jq.mul(keys[-1], jq.pure(directions(rng, 500, 3)))))
    t = (np.arange(1, 5)[:, None] + [-1e-4, 1e-4]).ravel()
    q = jq.cubic_spline(np.arange(6), np.stack(keys, 1).astype(np.float32), t)[0]
    assert (q[:, ::2] * q[:, 1::2]).sum(-1).min() > 0.99
