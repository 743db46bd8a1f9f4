"""The pass that stores shared values changes what XLA compiles, and nothing else."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jquat as jq
from jquat._base.iteration import one_by_one
from jquat._base.sharing import computing_once
from tests.support import assert_close


def test_a_slow_value_with_two_readers_is_stored_on_a_cpu_alone():
    traced = jax.jit(computing_once(lambda x: ((y := jnp.sin(x)) + 1, 2 * y, jnp.cos(x)))).trace(np.ones(3))
    assert str(traced.jaxpr).count("jquat_store") == 1
    text = traced.lower(lowering_platforms=("cuda",)).as_text()
    assert "barrier" not in text
    assert "divide" not in text


def test_a_hessian_keeps_custom_rules_for_a_third_derivative():
    root = jax.custom_jvp(lambda x: jax.lax.stop_gradient(jnp.exp(x)))
    root.defjvps(lambda tangent, _, x: tangent * root(x))

    def curvature(x):
        return jq.manifold.hessian(lambda x: jnp.sum(root(x) * jnp.sin(x)), "vector")(x).trace()

    x = np.array([0.3, -1])
    for derivative in jax.grad, jax.jacfwd:
        assert_close(jax.jit(derivative(curvature))(x), 2 * np.exp(x) * (np.cos(x) - np.sin(x)))


def test_a_gradient_hands_on_any_aux_and_lets_the_function_keep_what_it_computes():
    def slope(x, gain):
        kept = {}

        def loss(x):
            kept["weight"] = 2 * gain
            return kept["weight"] * jnp.sum((y := jnp.sin(x)) * y), (y, "label")

        gradient, (y, label) = jq.manifold.grad(loss, "vector", has_aux=True)(x)
        assert label == "label"
        return gradient / kept["weight"], y

    x = np.array([0.3, -1])
    assert_close(np.stack(jax.jit(slope)(x, 3.0)), [np.sin(2 * x), np.sin(x)])
    with pytest.raises(TypeError, match="scalar"):
        jq.manifold.grad(jnp.sin, "vector")(x)


def test_references_scopes_and_shardings_survive():
    mesh = jax.make_mesh((2,), ("batch",), (jax.sharding.AxisType.Auto,), devices=jax.devices("cpu")[:2])

    @jax.named_scope("mine")
    def function(x):
        box = jax.new_ref(jnp.sin(x))
        box[0] = 2 * x[1]
        return jax.jit(jnp.cos, out_shardings=jax.NamedSharding(mesh, jax.P("batch")))(x) + box[...]

    x, passed = np.array([0.3, -1]), jax.jit(computing_once(function))
    assert_close(passed(x), np.cos(x) + np.array([-2, np.sin(-1)]))
    text = passed.lower(x).as_text(debug_info=True)
    assert "mine" in text
    assert '"batch"' in text


def test_a_batch_of_iterations_becomes_a_loop_with_the_same_results():
    def halvings(x, limit):
        return jax.lax.while_loop(lambda s: s[0] > limit, lambda s: (s[0] / 2, s[1] + 1), (x, 0))[1]

    batched = jax.vmap(jax.vmap(one_by_one(halvings), (0, None)), (None, 0))
    assert batched(np.array([1.0, 8, 64]), np.array([1.0, 4])).tolist() == [[0, 3, 6], [0, 1, 4]]
    loops = jax.jit(batched).lower(np.ones(3), np.ones(2)).as_text().count("stablehlo.while")
    assert loops == (3 if jax.default_backend() == "cpu" else 1)
