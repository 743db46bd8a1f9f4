import numpy as np
import pytest

import jquat as jq
from tests.support import assert_close, central_difference, directions, scipy_of, turn


def test_hat_and_vee(rng):
    v, x = directions(rng, 2, 3)
    assert_close(jq.hat(v) @ x, np.cross(v, x))
    assert_close(jq.vee(jq.hat(v) + np.outer(x, x)), v)


@pytest.mark.parametrize("angle", [0, 1, 5])
def test_jacobians_carry_a_nudge_to_either_side(angle, rng):
    v = angle * directions(rng, 3)
    back = scipy_of(turn(v)).inv()
    left = central_difference(lambda v: (scipy_of(turn(v)) * back).as_rotvec(), v)
    right = central_difference(lambda v: (back * scipy_of(turn(v))).as_rotvec(), v)
    assert_close(jq.left_jacobian(v), left, atol=1e-9)
    assert_close(jq.right_jacobian(v), right, atol=1e-9)
    assert_close(jq.left_jacobian_inv(v) @ left, np.eye(3), atol=1e-9)
    assert_close(jq.right_jacobian_inv(v) @ right, np.eye(3), atol=1e-9)
