import jax
import numpy as np
import pytest

import jquat as jq
from tests.support import ONE, S, X, Z, assert_close, directions, quat_of, quats, scipy_of, turn


def test_slerp_and_nlerp_over_120_degrees():
    b = turn(np.radians(120) * Z)
    for blend, quarter, end_rate, middle_rate in (
        (jq.slerp, 30, 2.0944, 2.0944),
        (jq.nlerp, 27.80, 1.7321, 2.3094),
    ):
        assert_close(np.degrees(jq.angle(blend(ONE, b, [0, 0.25, 0.5, 1]))), [0, quarter, 60, 120], atol=5e-3)
        rate = jax.vmap(jax.grad(lambda t, blend=blend: jq.to_rotvec(blend(ONE, b, t))[2]))
        assert_close(rate(np.array([0, 0.5, 1])), [end_rate, middle_rate, end_rate], atol=5e-5)


@pytest.mark.parametrize("blend", [jq.slerp, jq.nlerp])
def test_signs(blend, dtype, rng):
    q = quats(rng).astype(dtype)
    assert_close(blend(q, -q, [0, 0.3, 1, 5]), [q] * 4)
    assert_close(blend(ONE, -turn(2 * Z), 0.5), turn(Z))  # the short way
    assert_close(blend(ONE, [[0, 1, 0, 0], [0, -1, 0, 0]], 0.5), [[S, S, 0, 0], [S, -S, 0, 0]])


@pytest.mark.parametrize("blend", [jq.slerp, jq.nlerp])
def test_derivative_at_equal_end_points(blend, dtype):
    jacobian = jax.jacrev(lambda v: jq.to_rotvec(blend([1, 0, 0, 0], jq.from_rotvec(v), 0.3)))
    assert_close(jacobian(np.zeros(3, dtype)), 0.3 * np.eye(3), eps=2)


@pytest.mark.parametrize(("degrees", "t"), [(3, 1), (60, 2), (60, -1), (170, 7.3)])
def test_reaches_and_passes_the_end(degrees, t, dtype):
    assert_close(
        jq.slerp([1, 0, 0, 0], turn(np.radians(degrees) * Z).astype(dtype), t),
        turn(np.radians(degrees * t) * Z),
    )


def test_far_extrapolation_in_float32(rng):
    a = quats(rng, 200).astype(np.float32)
    b = quat_of(scipy_of(a) * scipy_of(turn(1e-4 * directions(rng, 200, 3)))).astype(np.float32)
    far = jq.slerp(a, b, 1000)
    assert_close(jq.distance(far, a), 0.1, atol=1e-3)
    assert_close(np.linalg.norm(far, axis=-1), 1, eps=4)
    assert_close(jq.slerp([1, 0, 0, 0], turn(1e-4 * X).astype(np.float32), 1000), turn(0.1 * X))
