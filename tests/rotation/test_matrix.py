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


def test_derivatives_of_a_noisy_matrix_are_those_of_its_largest_row(dtype, rng):
    def by_autodiff(m):
        skew, trace = m - m.T, jnp.trace(m)
        first = jnp.array([1 + trace, skew[2, 1], skew[0, 2], skew[1, 0]])
        products = jnp.vstack([first, jnp.column_stack([first[1:], m + m.T + (1 - trace) * jnp.eye(3)])])
        row = products[jnp.argmax(jnp.diag(products))]
        return jnp.sign(row[0]) * row / jnp.linalg.norm(row)

    m = (scipy_of(quats(rng, 40)).as_matrix() + rng.uniform(-0.02, 0.02, (40, 3, 3))).astype(dtype)
    for derivative in jax.jacrev, lambda f: jax.jacfwd(jax.jacrev(f)):
        expected = jax.jit(jax.vmap(derivative(by_autodiff)))(m.astype(float))
        assert_close(jax.jit(jax.vmap(derivative(jq.from_matrix)))(m), expected)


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
