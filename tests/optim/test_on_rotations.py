import chex
import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest

import jquat as jq
from tests.support import ONE, X, assert_close, assert_same_rotation, scipy_of, turn

TRUTH = turn([0.5, -2.0, 1.0])
MASK = {"q": True, "scale": False}
DECAY = optax.cosine_decay_schedule(0.1, 500)


@pytest.fixture(autouse=True)
def jax_settings():
    """Optax needs JAX's standard promotion."""
    with jax.enable_x64():
        yield


def fit(optimizer, dtype=np.float32, mask=MASK, **extra_args):
    """Return the path of the parameters that turn and scale the axes."""
    optimizer, target = (
        jq.optim.on_rotations(optimizer, mask),
        1.5 * scipy_of(TRUTH).apply(np.eye(3)).astype(dtype),
    )

    def loss(params):
        return jnp.sum((params["scale"] * jq.rotate(params["q"], np.eye(3, dtype=dtype)) - target) ** 2)

    def advance(carry, _):
        params, state = carry
        updates, state = optimizer.update(jax.grad(loss)(params), state, params, **extra_args)
        params = optax.apply_updates(params, updates)
        return (params, state), params

    start = {"q": jq.identity((), dtype), "scale": jnp.ones((), dtype)}
    return jax.lax.scan(advance, (start, optimizer.init(start)), length=500)[1]


def test_adam_on_a_quaternion_beside_a_scale(dtype):
    path = fit(optax.adam(DECAY), dtype)
    assert_close(jq.norm(path["q"]), 1, eps=4)
    assert_same_rotation(path["q"][-1], TRUTH, atol=1e-5)
    assert_close(path["scale"][-1], 1.5, atol=1e-5)


@pytest.mark.parametrize(
    "optimizer",
    [
        optax.sgd(0.02, momentum=0.5),
        optax.adamw(DECAY, weight_decay=0.5, mask=lambda params: jax.tree.map(lambda leaf: leaf.ndim > 0, params)),
        optax.chain(optax.clip_by_global_norm(1.0), optax.inject_hyperparams(optax.adamw)(DECAY)),
        optax.apply_if_finite(optax.MultiSteps(optax.adamw(optax.cosine_decay_schedule(0.2, 250)), 2), 3),
        optax.flatten(optax.adamw(DECAY, weight_decay=0.5)),
    ],
    ids=["sgd", "adamw", "clipped and injected", "accumulated", "flattened"],
)
def test_served_optimisers_converge(optimizer):
    assert_same_rotation(fit(optimizer, mask=lambda params: MASK)["q"][-1], TRUTH, atol=1e-5)


@pytest.mark.parametrize(
    "make",
    [
        optax.lars,
        optax.lamb,
        optax.fromage,
        optax.adafactor,
        lambda rate: optax.lbfgs(rate, linesearch=None),
        optax.contrib.schedule_free_adamw,
        optax.contrib.dog,
        lambda rate: optax.flatten(optax.lamb(rate)),
    ],
)
def test_those_that_need_the_parameters_are_refused(make):
    with pytest.raises(ValueError, match="scales by or stores the parameters"):
        fit(make(0.1))


def test_a_line_search_is_refused():
    with pytest.raises(ValueError, match="line searches"):
        fit(optax.lbfgs(), value=1.0, grad=None, value_fn=sum)


def test_other_leaves_move_as_before_and_rotations_feel_no_decay(rng):
    params = {"joints": [turn(rng.normal(size=(2, 3))), TRUTH], "weights": rng.normal(size=4)}
    gradients = {"joints": [np.zeros((2, 4)), 3 * TRUTH], "weights": rng.normal(size=4)}
    plain = optax.chain(optax.add_decayed_weights(0.3), optax.sgd(0.1))
    wrapped = jq.optim.on_rotations(plain, {"joints": True, "weights": False})
    updates, _ = wrapped.update(gradients, wrapped.init(params), params)
    assert_close(updates["weights"], plain.update(gradients, plain.init(params), params)[0]["weights"], eps=0)
    chex.assert_trees_all_close(updates["joints"], [np.zeros((2, 4)), np.zeros(4)], atol=1e-15)


def test_a_step_is_in_radians_about_the_body_axes():
    optimizer = jq.optim.on_rotations(optax.sgd(0.25), True)
    updates, _ = optimizer.update(jax.grad(jq.distance_sq)(TRUTH, jq.plus(TRUTH, X)), optimizer.init(TRUTH), TRUTH)
    assert_close(jq.minus(TRUTH + updates, TRUTH), X / 2)


def test_mistakes_are_named():
    with pytest.raises(ValueError, match=r"params\['v'\] has shape \(3,\), but needs"):
        jq.optim.on_rotations(optax.sgd(1), True).init({"q": ONE, "v": X})
    with pytest.raises(ValueError, match=r"mask\['q'\] is 'yes'"):
        jq.optim.on_rotations(optax.sgd(1), {"q": "yes"}).init({"q": ONE})
    with pytest.raises(ValueError, match="params is None"):
        jq.optim.on_rotations(optax.sgd(1), True).update(ONE, ())


def test_flattening_changes_nothing():
    chex.assert_trees_all_close(fit(optax.flatten(optax.adam(0.1)), float), fit(optax.adam(0.1), float), atol=1e-9)


def scaled_afterwards(inner, after, wrap=jax.jit):
    optimizer, q = optax.chain(jq.optim.on_rotations(inner, True), after), np.float32(ONE)
    gradient = jax.jit(jax.grad(jq.distance_sq))

    @wrap
    def advance(q, state):
        updates, state = optimizer.update(gradient(q, np.float32(TRUTH)), state, q)
        return optax.apply_updates(q, updates), state

    state = optimizer.init(q)
    for _ in range(1000):
        q, state = advance(q, state)
    return q


def test_a_learning_rate_outside_fails_loudly():
    parts = optax.scale_by_adam(), optax.scale_by_learning_rate(0.05)
    assert np.isnan(scaled_afterwards(*parts)).all()
    with pytest.raises(ValueError, match="put the learning rate inside"):
        scaled_afterwards(*parts, wrap=lambda advance: advance)


@pytest.mark.parametrize("factor", [0.1, 1.5])
def test_shortening_or_stretching_the_updates_converges(factor):
    assert_same_rotation(scaled_afterwards(optax.sgd(0.2), optax.scale(factor)), TRUTH, atol=1e-5)


def test_poses_and_concatenated_leaves(dtype):
    kinds = {"p": "pose", "x": jq.manifold.concat(2, "rotation")}
    goal = jax.tree.map(dtype, {"p": np.r_[1, -2, 0.5, TRUTH], "x": np.r_[3, 1, TRUTH]})
    optimizer = jq.optim.on_rotations(optax.adam(DECAY), kinds)

    def advance(carry, _):
        params, state = carry
        errors = jax.grad(lambda x: optax.tree.norm(jq.manifold.minus(x, goal, kinds), squared=True))(params)
        updates, state = optimizer.update(errors, state, params)
        return (optax.apply_updates(params, updates), state), None

    start = jax.tree.map(dtype, {"p": np.r_[0, 0, 0, ONE], "x": np.r_[0, 0, ONE]})
    (params, state), _ = jax.lax.scan(advance, (start, optimizer.init(start)), length=500)
    chex.assert_trees_all_close(params, goal, atol=1e-5)
    chex.assert_trees_all_equal_shapes(state, optax.adam(DECAY).init({"p": np.zeros(6), "x": np.zeros(5)}))


def test_a_refusal_points_to_minimize():
    with pytest.raises(ValueError, match=r"on_rotations: .*jquat\.optim\.minimize"):
        fit(optax.lars(0.1))
