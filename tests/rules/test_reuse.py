"""A second call compiles nothing and freezes nothing, and what users hold can be pickled."""

import gc
import os
import pickle
import subprocess
import sys

import equinox as eqx
import jax
import jax.extend
import jax.numpy as jnp
import numpy as np
import optax
import pytest

import jquat as jq
from jquat import manifold
from tests.rules.table import CASES, MAKERS, WRAPPERS, draw, results
from tests.support import ONE, X, assert_close, compilations, turn

KIND = manifold.concat(3, "rotation", "pose")


def pulled(x, goal):
    return jq.minus(goal, x)


def optax_update(goal):
    optimizer = jq.optim.on_rotations(optax.sgd(0.1, 0.9), True)
    return optimizer.update(goal, optimizer.init(ONE), ONE)


def plan(goal):
    callbacks = lambda x, u, t: x + u, lambda x, u, t: u @ u + x @ goal
    return jq.optim.trajectory(*callbacks, goal, np.zeros((2, 4)), False, bounds=(-1, float(goal[0])))


# Each makes its callback anew, around the array `goal`.
CALLS = {
    "symmetry_group": lambda goal: jq.symmetry_group("T"),
    "uniform_grid": lambda goal: jq.uniform_grid(8),
    "mju.qpos_kind": lambda goal: manifold.minus(goal, ONE, jq.mju.qpos_kind([1])),
    "mju.patch_mjx": lambda goal: jq.mju.patch_mjx(jq.angle)(goal),
    "manifold.interpolate": lambda goal: manifold.interpolate([0, 1], jnp.stack([goal, ONE]), goal[0], True),
    "manifold.concat": lambda goal: manifold.minus(goal, ONE, manifold.concat("rotation")),
    "manifold.zeros": lambda goal: manifold.zeros(goal, True),
    "manifold.plus": lambda goal: manifold.plus((goal, 1.0), (X, 2.0), (True, False)),
    "manifold.minus": lambda goal: manifold.minus((goal, 1.0), (ONE, 2.0), (True, False)),
    "manifold.grad": lambda goal: manifold.grad(lambda q: jq.distance_sq(q, goal), True)(ONE),
    "manifold.value_and_grad": lambda goal: manifold.value_and_grad(lambda q: jq.distance_sq(q, goal), True)(ONE),
    "manifold.jacobian": lambda goal: manifold.jacobian(lambda q: pulled(q, goal), True)(ONE),
    "manifold.hessian": lambda goal: manifold.hessian(lambda q: jq.distance_sq(q, goal), True)(ONE),
    "manifold.step": lambda goal: manifold.step(lambda t, q: pulled(q, goal), 0, ONE, 0.1, True),
    "optim.on_rotations": optax_update,
    "optim.least_squares": lambda goal: jq.optim.least_squares(
        lambda q, w: w * pulled(q, goal), ONE, True, float(goal[0])
    ),
    "optim.trajectory": plan,
    "optim.shift": lambda goal: jq.optim.shift(plan(goal)),
    "optim.explain": lambda goal: jq.optim.explain(plan(goal)),
    "optim.minimize": lambda goal: jq.optim.minimize(lambda q, y: jq.distance_sq(q, y), ONE, True, goal),
    "gradient of integrate_ode": jax.grad(
        lambda goal: jq.integrate_ode(lambda t, q: pulled(q, goal), ONE, [0, 1])[1, 1]
    ),
}


def test_every_wrapper_is_called_here():
    assert set(CALLS) >= WRAPPERS


@pytest.mark.slow
@pytest.mark.parametrize("name", [*CASES, *MAKERS, *CALLS])
def test_a_second_call_compiles_nothing(name):
    def call(factor):
        if name in CASES:
            return results(name, *(factor * arg for arg in draw(name, 4)))
        return MAKERS[name]((2,)) if name in MAKERS else CALLS[name](jnp.asarray(turn(factor * X)))

    call(1.0)
    with compilations() as compiled:
        call(1.01)
    assert not compiled


def test_compilations_are_counted():
    with compilations() as compiled:
        jax.jit(lambda x: x + 1)(np.ones(3))
    assert len(compiled) == 1


@pytest.mark.parametrize("holding", [float, np.float64, np.array, jnp.array])
def test_a_callback_is_not_frozen(holding):
    def rate(t, q):
        return jq.squash(gain * jnp.asarray(X), np.inf)

    for value in 1.0, 2.0, 2.0 + 1e-12:
        gain = holding(value)
        assert_close(jq.integrate_ode(rate, ONE, [0, 1], method="exp")[1], turn(value * X))
    with compilations() as compiled:
        jq.integrate_ode(rate, ONE, [0, 1], method="exp")
    assert not compiled


@pytest.mark.parametrize("function", [lambda x: x, lambda x: jq.squash(x, 1e9), jq.to_rotvec])
def test_a_callback_keeps_its_own_custom_derivative(function):
    def angle(x, slope):
        custom = jax.custom_jvp(function)
        custom.defjvps(lambda tangent, *_: slope * tangent[:3])
        x = jnp.append(x, 1) if function is jq.to_rotvec else x
        return jq.integrate_ode(lambda t, q: custom(x), ONE, [0, 1], method="exp")[1, 1]

    first, second = (jax.grad(angle)(0.5 * X, slope)[0] for slope in (1.0, 3.0))
    assert first > 0.1
    assert_close(second, 3 * first)


@pytest.mark.parametrize("holding", [np.array, jnp.array])
def test_a_backward_rule_is_not_frozen(holding):
    def turned(x):
        identity = jax.custom_vjp(lambda x: x)
        identity.defvjp(lambda x: (x, None), lambda _, cotangent: (slope * cotangent,))
        return jq.to_rotvec(jq.integrate_ode(lambda t, q: identity(x), ONE, [0, 1], method="exp")[1])[0]

    slope = holding([1.0, 1, 1])
    assert_close(jax.grad(turned)(X)[0], 1)
    slope *= 3
    assert_close(jax.grad(turned)(X)[0], 3)


def test_a_rule_in_a_branch_that_jax_has_cached_is_not_frozen():
    identity, slope = jax.custom_vjp(lambda x: x), [1.0]
    identity.defvjp(lambda x: (x, None), lambda _, cotangent: (slope[0] * cotangent,))

    def turned(x):
        path = jq.integrate_ode(lambda t, q: jax.lax.cond(t < 9, identity, identity, x), ONE, [0, 1], method="exp")
        return jq.to_rotvec(path[1])[0]

    for slope[0] in 1.0, 3.0:
        assert_close(jax.grad(turned)(X)[0], slope[0])


def test_a_rate_with_a_rule_from_equinox():
    doubled = eqx.filter_custom_vjp(lambda x: x)
    doubled.def_fwd(lambda _, x: (x, None))
    doubled.def_bwd(lambda _, cotangent, *__: 2 * cotangent)
    slope = jax.grad(lambda x: jq.to_rotvec(jq.integrate_ode(lambda t, q: doubled(x), ONE, [0, 1], method="exp")[1])[0])
    assert_close(slope(jnp.asarray(X))[0], 2)


@pytest.mark.slow
def test_old_programs_are_let_go():
    def held(gains):
        for gain in gains:
            jq.integrate_ode(lambda t, q, gain=gain: float(gain) * q[1:], ONE, [0, 1], method="exp")
        gc.collect()
        return len(jax.extend.backend.get_backend().live_executables())

    before = held(range(2, 20))
    assert held(range(20, 30)) <= before


@pytest.mark.slow
def test_no_tracer_stays_in_a_cache(request):
    gc.freeze()  # or each of JAX's searches for a leak would go through all that earlier tests left
    request.addfinalizer(gc.unfreeze)
    with jax.checking_leaks():
        path = jax.jit(lambda goal: jq.integrate_ode(lambda t, q: goal, ONE, [0, 1], method="exp"))(X)
    assert_close(path[1], turn(X))


@pytest.mark.parametrize("kind", [KIND, manifold.concat(), jq.mju.qpos_kind([0, 3, 1])])
def test_a_kind_can_be_pickled(kind, rng):
    copy, (a, b) = pickle.loads(pickle.dumps(kind)), rng.normal(size=(2, kind.size))
    assert (copy, hash(copy)) == (kind, hash(kind))
    assert_close(manifold.minus(a, b, copy), manifold.minus(a, b, kind), eps=0)


def test_functions_and_named_tuples_can_be_pickled():
    for module in jq, jq.manifold, jq.mju, jq.optim, jq.pose, jq.rigid_body:
        for value in filter(callable, (getattr(module, name) for name in module.__all__)):
            assert pickle.loads(pickle.dumps(value)) is value


@pytest.mark.slow
def test_a_new_process_finds_a_solver_in_the_persistent_cache(tmp_path):
    script = """
import jax, jquat as jq
hits = []
jax.monitoring.register_event_listener(lambda event, **_: hits.append(event.endswith("/cache_hits")))
solve = jax.jit(lambda goal: jq.optim.least_squares(jq.minus, jq.identity(), "rotation", goal))
compiled = solve.lower(jax.ShapeDtypeStruct((4,), "float32")).compile()
print(any(hits), compiled(jax.numpy.array([0.0, 1, 0, 0])).converged)"""
    settings = {"JAX_COMPILATION_CACHE_DIR": str(tmp_path), "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0.3"}
    printed = [subprocess.check_output([sys.executable, "-c", script], env=os.environ | settings) for _ in range(2)]
    assert [text.split() for text in printed] == [[b"False", b"True"], [b"True", b"True"]]
