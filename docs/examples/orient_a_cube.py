"""Orient a cube from every point of a grid: the symmetric loss always takes the short way to an equivalent attitude."""

import jax
import jax.numpy as jnp

import jquat as jq

GROUP = jq.symmetry_group("O")  # the 24 rotations that leave a cube looking the same
TARGET = jq.from_rotvec([0.3, -0.8, 0.5])
DT, STEPS, MAX_RATE = 0.05, 32, 1.0  # 1.6 s at up to 1 rad/s: enough for a turn of 63°, and not for 180°


def symmetric_loss(q):
    return jq.distance_sq(jq.nearest_equivalent(q, TARGET, GROUP), TARGET)


def plain_loss(q):
    return jq.distance_sq(q, TARGET)


def final_error(loss, q0):
    """Turn down the gradient of `loss` at a bounded rate. Return the degrees left to an equivalent attitude."""

    def advance(q, _):
        omega = jq.squash(-5 * jq.manifold.grad(loss, "rotation")(q), MAX_RATE)
        return jq.step(q, omega, DT), None

    q, _ = jax.lax.scan(advance, q0, length=STEPS)
    return jnp.degrees(jnp.sqrt(symmetric_loss(q)))


starts = jq.uniform_grid(2000)
for name, loss in {"symmetric": symmetric_loss, "plain": plain_loss}.items():
    errors = jax.jit(jax.vmap(final_error, (None, 0)), static_argnums=0)(loss, starts)
    print(f"share within 1° with the {name} loss:", jnp.mean(errors < 1))
