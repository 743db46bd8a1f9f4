"""Keys, flags and leaves that are marked as fixed pass through every function untouched."""

import chex
import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest

import jquat as jq
from jquat import manifold
from tests.support import ONE, X, assert_close, turn

KINDS = {"q": "rotation", "rest": "vector", "count": "fixed", "gain": "fixed"}


@pytest.fixture(params=[jax.random.key, jax.random.PRNGKey], ids=["typed", "raw"])
def state(request, dtype):
    key = jax.random.split(request.param(0))[0]
    return {"q": dtype(ONE), "rest": (key, np.array([True, False])), "count": np.int32(2**24 + 1), "gain": dtype(2)}


def assert_untouched(moved, state):
    chex.assert_trees_all_equal_dtypes(moved, state)
    for new, old in zip(*(jax.tree.leaves({**x, "q": None}) for x in (moved, state)), strict=True):
        assert (new == old).all()


def noisy(x):
    return x["gain"] * jq.to_rotvec(x["q"]) + jax.random.normal(x["rest"][0], (3,), x["q"].dtype)


def test_plus_minus_and_step(state, dtype):
    zero = manifold.zeros(state, KINDS)
    assert [leaf.shape for leaf in jax.tree.leaves(zero)] == [(0,), (0,), (3,), (0,), (0,)]
    delta = {**zero, "q": dtype(X)}
    for moved in manifold.plus(state, delta, KINDS), manifold.step(lambda t, x: delta, 0, state, 1, KINDS):
        assert_untouched(moved, state)
        chex.assert_trees_all_close(manifold.minus(moved, state, KINDS), delta, atol=1e-6)


def test_derivatives(state):
    def advance(x):
        return {**x, "q": jq.mul(x["q"], x["q"]), "rest": (jax.random.split(x["rest"][0])[0], x["rest"][1])}

    def loss(x):
        return (noisy(x) ** 2).sum()

    assert_close(jax.jit(manifold.jacobian(advance, KINDS, KINDS))(state), 2 * np.eye(3))
    assert_close(jax.jit(manifold.grad(loss, KINDS))(state)["q"], 4 * noisy(state))
    assert_close(jax.jit(manifold.hessian(loss, KINDS))(state), 8 * np.eye(3))
    slope = jax.grad(lambda gain: manifold.jacobian(noisy, KINDS)({**state, "gain": gain}).trace())(state["gain"])
    assert_close(slope, 3)


def test_on_rotations(state, dtype):
    optimizer = jq.optim.on_rotations(optax.chain(optax.add_decayed_weights(0.1), optax.sgd(dtype(0.5))), KINDS)

    @jax.jit
    def train(x):
        gradient = jax.grad(lambda x: x["gain"] * jq.distance_sq(x["q"], dtype(turn(X))) / 2, allow_int=True)(x)
        return optax.apply_updates(x, optimizer.update(gradient, optimizer.init(x), x)[0])

    with jax.numpy_dtype_promotion("standard"):
        moved = train(state)
    assert_untouched(moved, state)
    assert_close(moved["q"], turn(X))


def test_a_raw_key_keeps_its_place_in_a_stored_optimiser_state():
    params = {"q": jnp.asarray(ONE), "key": jax.random.PRNGKey(0)}
    stored = jq.optim.on_rotations(optax.adam(0.1), {"q": True, "key": False}).init(params)
    chex.assert_trees_all_equal_shapes(stored, optax.adam(0.1).init({**params, "q": jnp.zeros(3)}))
