"""Coning: the body's z axis sweeps a cone once a second. Attitude and rate are known in closed form.

The rate's axis moves, so unlike a spin about a fixed axis this motion shows an integrator's order.
"""

import math

import jax
import jax.numpy as jnp
from jax import Array

import jquat as jq

FREQUENCY = 2 * math.pi  # rad/s
HALF_ANGLE = 0.4  # rad, between the body's z axis and the world's


@jax.jit
def attitude(times: Array) -> Array:
    """Return the attitudes `(..., 4)` at `times` `(...)`."""
    phase = FREQUENCY * times
    return jq.from_rotvec(HALF_ANGLE * jnp.stack([jnp.cos(phase), jnp.sin(phase), 0 * phase], axis=-1))


@jax.jit
def body_rate(times: Array) -> Array:
    """Return the body-frame angular velocities `(..., 3)` at `times` `(...)`."""
    phase = FREQUENCY * times
    sideways, axial = math.sin(HALF_ANGLE), jnp.full_like(phase, math.cos(HALF_ANGLE) - 1)
    return FREQUENCY * jnp.stack([-sideways * jnp.sin(phase), sideways * jnp.cos(phase), axial], axis=-1)
