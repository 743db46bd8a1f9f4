import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jquat as jq
from tests.support import ONE, assert_close, assert_same_rotation, directions, quats, scipy_of


def test_agrees_with_scipy_on_every_pivot(dtype, rng):
    half_turns = np.c_[np.zeros(20), directions(rng, 20, 3)]
    q = np.concatenate([quats(rng, 200), np.eye(4), half_turns, np.full((1, 4), 0.5)])
    m = scipy_of(q).as_matrix()
    assert np.abs(q).max(-1).min() >= 0.5
    assert_close(jq.to_matrix(q.astype(dtype)), m)
    assert_close(jq.to_matrix(-q.astype(dtype)), m)
    assert_same_rotation(jq.from_matrix(m.astype(dtype)), q)
    assert (jq.from_matrix(m.astype(dtype))[:, 0] >= 0).all()


def test_products_become_matrix_products(rng):
    a, b = quats(rng, 2, 20)
    assert_close(jq.to_matrix(jq.mul(a, b)), jq.to_matrix(a) @ jq.to_matrix(b))


def test_derivatives_at_a_half_turn(dtype):
    def flipped(v):
        return jq.from_matrix(jnp.diag(dtype([1, -1, -1])) @ jq.to_matrix(jq.from_rotvec(v)))

    zero = np.zeros(3, dtype)
    assert_close(flipped(zero), [0, 1, 0, 0])
    assert_close(jax.jit(jax.jacrev(flipped))(zero), np.array([[-1, 0, 0], [0, 0, 0], [0, 0, -1], [0, 1, 0]]) / 2)
    assert_close(jax.jit(jax.hessian(flipped))(zero)[1], -np.eye(3) / 4)


def test_a_half_turn_about_a_diagonal():
    v = jq.to_rotvec(jq.from_matrix([[0, 1, 0], [1, 0, 0], [0, 0, -1]]))
    assert_close(v, [2.2214415, 2.2214415, 0], atol=1e-7)


def test_a_matrix_typed_to_two_decimals_is_accepted(rng):
    q = quats(rng, 500)
    assert_same_rotation(jq.from_matrix(scipy_of(q).as_matrix().round(2)), q, atol=0.01)
    assert_close(jq.from_matrix(1.04 * np.eye(3)), ONE)


@pytest.mark.parametrize(
    "m", [np.diag([1, 1, -1]), -np.eye(3), 2 * np.eye(3), 1.06 * np.eye(3), np.eye(3) + 0.2 * np.eye(3, k=1)]
)
def test_what_is_no_rotation_gives_nan(m):
    assert np.isnan(jq.from_matrix(m)).all()
