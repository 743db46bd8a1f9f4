"""The corners of the rules for arguments."""

import subprocess
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jquat as jq
from tests.support import ONE, assert_close, quats, turn


def test_integers_become_floats():
    assert_close(jq.from_rotvec([1, 0, 0]), [0.8775826, 0.4794255, 0, 0], atol=1e-7)
    with jax.enable_x64(False):  # where `jit` alone would wrap these
        assert_close(jq.rotate([1, 0, 0, 0], np.array([2**40, 0, 0])), [2**40, 0, 0])
        assert_close(jq.quat2vel(turn([1, 0, 0]), 2**40) * 2.0**40, [1, 0, 0])


@pytest.mark.parametrize("half", [jnp.float16, jnp.bfloat16])
def test_half_precision_is_computed_in_float32(half, rng):
    a, b = jnp.asarray(quats(rng, 2, 50), half)
    expected = jq.slerp(a.astype(np.float32), b.astype(np.float32), 0.3).astype(half)
    np.testing.assert_array_equal(jq.slerp(a, b, 0.3), expected, strict=True)


def test_promotion_is_jaxs():
    with jax.numpy_dtype_promotion("standard"):
        assert jq.rotate(ONE.astype(np.float32), np.ones(3)).dtype == np.float64
        assert jq.rotate(jnp.ones(4, jnp.bfloat16), jnp.ones(3, jnp.float16)).dtype == np.float32
    assert jq.rotate(ONE.astype(np.float32), np.ones(3, np.int64)).dtype == np.float32
    assert jax.jit(jq.rotate)(ONE.astype(np.float32), [1.0, 0.0, 0.0]).dtype == np.float32


def test_a_list_may_hold_tracers():
    assert jax.grad(lambda x: jq.from_rotvec([0, x, 0.0])[2])(0.0) == 0.5


def test_python_numbers_keep_their_digits():
    assert_close(jq.rotate(ONE, [0.1, 0.2, 0.3]), [0.1, 0.2, 0.3], eps=0)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (
            lambda: jq.plus(ONE, ONE[1:], frame="local"),
            ValueError,
            "plus: frame is 'local', but needs one of .*body",
        ),
        (lambda: jq.step(ONE, ONE[1:], 1, method="rk4"), ValueError, "step: method is 'rk4', but needs"),
        (lambda: jq.plus(ONE, ONE[1:], "world"), TypeError, "positional"),
        (
            lambda: jq.mul(np.ones((2, 4)), np.ones((3, 4))),
            ValueError,
            r"mul: .*broadcast.*\(2, 4\).*\(3, 4\)",
        ),
        (lambda: jq.conj(1.0), ValueError, r"conj: q has shape \(\), but needs \(..., 4\)"),
        (lambda: jq.conj([[1, 0, 0, 0], [1]]), ValueError, "conj: q is not a rectangular array"),
        (lambda: jq.conj(None), TypeError, "conj: q .* needs real numbers"),
        (lambda: jq.conj([1j, 0, 0, 0]), TypeError, "conj: q .* needs real numbers"),
        (lambda: jq.unflip(np.ones((3, 4)), axis=-1), ValueError, "unflip: axis is -1"),
        (
            lambda: jq.integrate(np.ones((5, 4)), np.ones((5, 3)), 1),
            ValueError,
            "integrate: omega .* more axes",
        ),
        (lambda: jq.integrate(ONE, np.ones((5, 3)), np.ones(4)), ValueError, "integrate: dt .* T = 5"),
        (lambda: jq.integrate_samples(ONE, np.ones((5, 3)), np.arange(4)), ValueError, "times .* = 5"),
        (lambda: jq.integrate_ode(lambda t, q: q, ONE, [0, 1]), ValueError, r"rate\(t, q\) has shape \(4,\)"),
        (
            lambda: jq.angular_velocity(np.ones((5, 4)), np.ones(5)),
            ValueError,
            r"dt has shape \(5,\), but needs \(4,\)",
        ),
        (lambda: jq.interpolate([0], [ONE], 0), ValueError, "interpolate: keys has 1 samples"),
        (lambda: jq.interpolate([0, 1], [ONE, ONE], [[0]]), ValueError, r"interpolate: t has shape \(1, 1\)"),
        (
            lambda: jq.interpolate([[0, 1]], [ONE, ONE], 0),
            ValueError,
            r"times has shape \(1, 2\), but needs \(N,\)",
        ),
    ],
)
def test_mistakes_are_named(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_importing_changes_nothing():
    program = """
import sys, jax
before = dict(jax.config.values)
import jquat
assert dict(jax.config.values) == before and not jax.live_arrays()
assert not {"optax", "mujoco", "mpmath"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_nothing_is_silently_wrong_where_other_libraries_are():
    quarter, x = np.float32([1, 0, 0, 1]), np.float32([1, 0, 0])
    assert_close(jq.rotate(3 * quarter, x), [0, 1, 0])
    for spoiled in 0 * quarter, 1e20 * quarter:
        assert np.isnan(jq.rotate(spoiled, x)).all()
    for spoiled in np.diag([1, 1, -1]), 2 * np.eye(3):
        assert np.isnan(jq.from_matrix(spoiled)).all()
    for q, v in (x, x), (quarter, quarter):
        with pytest.raises(ValueError, match="but needs"):
            jq.rotate(q, v)
