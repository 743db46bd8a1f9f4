"""Plan a slew that keeps a camera away from the sun, then fly it under a disturbance with the plan's gains."""

import jax
import jax.numpy as jnp
from jax.flatten_util import ravel_pytree

import jquat as jq

KINDS, STEPS, DT, LIMIT = ("rotation", "vector"), 40, 0.5, 0.1  # the attitude and the rate; s, N m
MOMENTS, GOAL = jnp.array([1.2, 1.6, 2.0]), jq.from_rotvec([0, 0, 2.0])
SUN = jq.rotate(jq.from_rotvec([0, 0, 1.0]), jnp.array([1, 0, 0.05]) / jnp.hypot(1, 0.05))  # across the short way


def dynamics(x, torque, t):
    def field(_, x):
        return x[1], (torque - jnp.cross(x[1], MOMENTS * x[1])) / MOMENTS

    return jq.manifold.step(field, 0, x, DT, KINDS, method="midpoint")


def towards_sun(q):
    return jq.rotate(q, [1, 0, 0]) @ SUN


rest = jq.identity(), jnp.zeros(3)
plan = jq.optim.trajectory(
    dynamics,
    lambda x, torque, t: torque @ torque,
    rest,
    jnp.zeros((STEPS, 3)),
    KINDS,
    final_cost=lambda x: 100 * (jq.distance_sq(x[0], GOAL) + x[1] @ x[1]),  # an equality would give harsh last gains
    bounds=(-LIMIT, LIMIT),
    inequality=lambda x, torque, t: towards_sun(x[0]) - jnp.cos(jnp.radians(25)),
)
print("converged:", plan.converged)
print("degrees from the sun, at the nearest:", jnp.degrees(jnp.arccos(towards_sun(plan.states[0]).max())))


@jax.jit
def miss(gains):
    def advance(x, t):
        error, _ = ravel_pytree(jq.manifold.minus(x, jax.tree.map(lambda leaf: leaf[t], plan.states), KINDS))
        torque = jnp.clip(plan.inputs[t] + gains[t] @ error, -LIMIT, LIMIT)
        return dynamics(x, torque + jnp.array([0.002, -0.001, 0.002]), t), None

    (q, _), _ = jax.lax.scan(advance, rest, jnp.arange(STEPS))
    return jnp.degrees(jq.distance(q, GOAL))


print("miss with the gains, in degrees:", miss(plan.gains))
print("that, over the miss without them:", miss(plan.gains) / miss(0 * plan.gains))
