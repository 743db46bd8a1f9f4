"""Land a symmetric rocket on the Moon with the least fuel. The time of flight is free."""

import jax.numpy as jnp

import jquat as jq

KINDS = {"position": "vector", "velocity": "vector", "q": "rotation", "rate": "vector", "mass": "vector"}
MOMENTS, ENGINE = jnp.array([13600.0, 13600, 19150]), jnp.array([0, 0, -0.25])  # kg m², m
GRAVITY, EXHAUST, STEPS, UP = 1.62, 2206.0, 40, jnp.array([0.0, 0, 1])  # m/s², m/s


def dynamics(state, thrust, t):  # the thrust is in the body's frame
    def field(_, x):
        return {
            "position": x["velocity"],
            "velocity": jq.rotate(x["q"], thrust) / x["mass"] - GRAVITY * UP,
            "q": x["rate"],
            "rate": (jnp.cross(ENGINE, thrust) - jnp.cross(x["rate"], MOMENTS * x["rate"])) / MOMENTS,
            "mass": -jnp.linalg.norm(thrust) / EXHAUST,
        }

    x, duration = state
    return jq.manifold.step(field, 0, x, duration / STEPS, KINDS), duration


def limits(state, thrust, t):  # the throttle, a gimbal of 20°, a tilt of 60°, and the ground
    force, x = jnp.linalg.norm(thrust), state[0]
    gimbal = force * jnp.cos(jnp.radians(20)) - thrust[2]
    return 6000 - force, force - 22500, gimbal, 0.5 - jq.rotate(x["q"], UP)[2], -x["position"][2]


def landed(state):  # Nothing can spin it about its own axis, so any heading will do.
    x = state[0]
    return x["position"], x["velocity"] + UP, jq.rotate(x["q"], UP)[:2], x["rate"]


start = {"position": jnp.array([250.0, 150, 400]), "velocity": jnp.array([-30.0, 0, -15]), "mass": 3250.0}
start |= {"q": jq.identity(), "rate": jnp.zeros(3)}
plan = jq.optim.trajectory(
    dynamics,
    lambda state, thrust, t: jnp.linalg.norm(thrust) / EXHAUST * state[1] / STEPS,
    (start, 30.0),
    jnp.tile(8000 * UP, (STEPS, 1)),
    (KINDS, "vector"),
    inequality=limits,
    final_equality=landed,
    free=(False, True),
)
print("converged:", plan.converged)
print("seconds of flight:", plan.states[1][0])
print("fuel, in kg:", plan.cost)
print("miss, in m:", jnp.linalg.norm(plan.states[0]["position"][-1]))
