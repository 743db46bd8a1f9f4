"""Resample and mirror a clip of `qpos`, and compute a tracking task's observations and rewards for a batch."""

import jax
import jax.numpy as jnp
import numpy as np

import jquat as jq

QPOS = jq.mju.qpos_kind([0, 1, 1])  # a free root, and a ball joint in each hip
LEFT = jnp.array([0.0, 1, 0])

# A clip at 30 Hz that walks along a circle to the left, leaning into the turn.
times = np.arange(121) / 30
yaw, swing, zero = 0.5 * times, 0.6 * np.sin(2 * np.pi * times), 0 * times
root = jq.from_euler(np.c_[yaw, zero + 0.1, zero - 0.2], "zyx", intrinsic=True)
hips = [jq.from_axis_angle(LEFT, sign * swing) for sign in (1, -1)]
clip = jnp.hstack([np.c_[2 * np.sin(yaw), 2 - 2 * np.cos(yaw), zero + 0.9], root, *hips])


def mirrored(qpos):
    """Reflect the position and each attitude, and swap the legs."""
    root, left, right = (jq.mirror(qpos[..., i : i + 4], LEFT) for i in (3, 7, 11))
    return jnp.concatenate([qpos[..., :3] * jnp.array([1, -1, 1]), root, right, left], -1)


@jax.jit
@jax.vmap
def observe_and_reward(qpos, t, is_mirrored):
    goal = jq.manifold.interpolate(times, clip, t, QPOS, outside="hold")
    goal = jnp.where(is_mirrored, mirrored(goal), goal)
    facing = jq.heading(qpos[3:7])  # in its frame, a policy sees the same whichever way the robot faces
    gravity, ahead = jq.rotate_inv(qpos[3:7], [0, 0, -1]), jq.rotate_inv(facing, goal[:3] - qpos[:3])
    observation = jnp.concatenate([gravity, ahead, jq.to_6d(jq.relative(goal[3:7], facing))])
    error = jq.manifold.minus(goal, qpos, QPOS)
    return observation, jnp.exp(-10 * error[:3] @ error[:3]) + jnp.exp(-2 * error[3:] @ error[3:])


t = jax.random.uniform(jax.random.key(0), (4096,), maxval=4)
tracking = jq.manifold.interpolate(times, clip, t, QPOS)
robots = jq.manifold.plus(tracking, 0.05 * jax.random.normal(jax.random.key(1), (4096, 12)), QPOS)
observations, rewards = observe_and_reward(robots, t, jnp.zeros(4096, bool))
_, mirrored_rewards = observe_and_reward(mirrored(robots), t, jnp.ones(4096, bool))

print("the observations' shape:", *observations.shape)
print("mean reward, of at most 2:", rewards.mean())
print("its largest change in the mirror:", jnp.abs(mirrored_rewards - rewards).max())
pair = jq.manifold.interpolate(times, jnp.stack([clip, mirrored(clip)], 1), 1.01, QPOS)
print("yaw at 1.01 s, plain and mirrored:", jq.to_rotvec(jq.heading(pair[:, 3:7]))[:, 2])
