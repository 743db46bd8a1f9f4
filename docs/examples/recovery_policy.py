"""A Flax NNX policy learns to recover a quadrotor from any attitude, by gradients through the rollout."""

import jax
import jax.numpy as jnp
import optax
from flax import nnx

import jquat as jq

MASS, INERTIA, GRAVITY = 0.5, jnp.diag(jnp.array([2.3e-3, 2.3e-3, 4e-3])), 9.81
DT, HORIZON, UPDATES = 0.05, 50, 600


class Policy(nnx.Module):
    def __init__(self, rngs):
        # With no biases, a quadrotor at hover gets exactly the hover input. So does any, before training.
        self.hidden = nnx.Linear(12, 32, use_bias=False, rngs=rngs)
        self.output = nnx.Linear(32, 4, use_bias=False, kernel_init=nnx.initializers.zeros, rngs=rngs)

    def __call__(self, pose, velocity):
        q = pose[:, 3:]
        seen = [jq.rotate_inv(q, pose[:, :3]), jq.to_rotvec(q), jq.rotate_inv(q, velocity[:, :3]), velocity[:, 3:] / 5]
        action = jnp.tanh(self.output(jnp.tanh(self.hidden(jnp.hstack(seen) / 3))))
        thrust = MASS * GRAVITY * (1 + action[:, :1]) * jnp.array([0, 0, 1])
        return jnp.hstack([thrust, 0.1 * action[:, 1:]])


def fly(policy, key, batch):
    """Return the mean cost from random attitudes and rates, and the last poses."""

    def advance(state, _):
        pose, velocity = jq.rigid_body.free_step(*state, policy(*state), MASS, INERTIA, DT, gravity=(0, 0, -GRAVITY))
        error = jnp.sum(pose[:, :3] ** 2, -1) + jq.distance_sq(pose[:, 3:], jq.identity())
        return (pose, velocity), jnp.sqrt(0.01 + error + 0.02 * jnp.sum(velocity**2, -1))

    keys = jax.random.split(key)
    start = jq.pose.from_parts([0, 0, 0], jq.random_uniform(keys[0], batch)), jax.random.normal(keys[1], (batch, 6))
    (pose, _), costs = jax.lax.scan(advance, start, length=HORIZON)
    return costs.mean(), pose


@nnx.jit
def train(policy, optimizer, key):
    gradients, _ = nnx.grad(fly, has_aux=True)(policy, key, 64)
    optimizer.update(policy, gradients)


policy = Policy(nnx.Rngs(0))
adam = optax.chain(optax.clip_by_global_norm(1.0), optax.adam(optax.cosine_decay_schedule(0.02, UPDATES)))
optimizer = nnx.Optimizer(policy, adam, wrt=nnx.Param)
for update in range(UPDATES):
    train(policy, optimizer, jax.random.key(update))

_, poses = fly(policy, jax.random.key(UPDATES), 1000)
print("median metres from the origin after 2.5 s:", jnp.median(jnp.linalg.norm(poses[:, :3], axis=-1)))
print("median degrees from level:", jnp.degrees(jnp.median(jq.angle(poses[:, 3:]))))
