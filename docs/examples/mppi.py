"""MPPI with 4,096 rollouts at each step flies a tumbling quadrotor to hover at the origin."""

import jax
import jax.numpy as jnp

import jquat as jq

SAMPLES, HORIZON, DT, TEMPERATURE = 4096, 20, 0.04, 1.0
BODY = {"mass": 0.5, "inertia": jnp.diag(jnp.array([2.3e-3, 2.3e-3, 4e-3])), "dt": DT, "gravity": (0, 0, -9.81)}
# An input is a thrust along the body's z axis, and three torques.
HOVER, SPREAD = jnp.array([0.5 * 9.81, 0, 0, 0]), jnp.array([1.0, 0.015, 0.015, 0.01])
LOWEST, HIGHEST = jnp.array([0, -0.3, -0.3, -0.1]), jnp.array([15, 0.3, 0.3, 0.1])


def wrench(inputs):
    return jnp.concatenate([jnp.zeros_like(inputs[..., :2]), inputs], -1)


def cost(poses, velocities):
    tilt = jq.distance_sq(poses[..., 3:], jq.identity())
    speeds = jnp.sum(jnp.array([0.3] * 3 + [0.01] * 3) * velocities**2, -1)
    return jnp.sum(3 * jnp.sum(poses[..., :3] ** 2, -1) + 2 * tilt + speeds, -1)


def control(state, key):
    """Improve the plan by a weighted mean of noisy copies, apply its first input, and shift it."""
    pose, velocity, plan = state
    plans = jnp.clip(plan + SPREAD * jax.random.normal(key, (SAMPLES, HORIZON, 4)), LOWEST, HIGHEST)
    costs = cost(*jq.rigid_body.free_rollout(pose, velocity, wrench(plans), **BODY))
    plan = jnp.sum(jax.nn.softmax(-costs / TEMPERATURE)[:, None, None] * plans, 0)
    pose, velocity = jq.rigid_body.free_step(pose, velocity, wrench(plan[0]), **BODY)
    return (pose, velocity, jnp.vstack([plan[1:], HOVER])), pose


pose = jq.pose.from_parts([1, -0.5, 0.5], jq.from_rotvec([2.0, 0.5, 0]))
velocity, plan = jnp.array([0, 0, 0, 2.0, -1, 1]), jnp.tile(HOVER, (HORIZON, 1))
_, poses = jax.lax.scan(control, (pose, velocity, plan), jax.random.split(jax.random.key(0), 125))

print("metres from the origin, over the last second:", jnp.linalg.norm(poses[-25:, :3], axis=-1).mean())
print("degrees from level, over the last second:", jnp.degrees(jq.angle(poses[-25:, 3:])).mean())
