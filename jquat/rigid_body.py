"""The rotation of a rigid body under torque.

`omega` and `torque` are in the body frame. `inertia` is the full tensor `(..., 3, 3)`; one that is not
symmetric and positive definite gives NaN.
"""

from typing import Annotated, Any, TypeAlias

import jax
import jax.numpy as jnp
from jax import Array

from jquat._arguments.boundary import public
from jquat._arguments.types import Quat, Rates, Scalar, Shape, StepSizes, Vec3
from jquat._base.invalid import nan_unless
from jquat._base.length import unit
from jquat._base.matrices import times, trace
from jquat._base.packing import alike
from jquat._base.sequences import chain
from jquat._base.vectors import Vector, cross, dot, finite
from jquat._motion.inertia import centred, factored, symmetric
from jquat._motion.tumbling import tumble
from jquat._rotation.algebra import mul, rotate

__all__ = ["step", "rollout", "angular_acceleration", "energy", "momentum"]

Inertia: TypeAlias = Annotated[Any, Shape((3, 3), hint="; for principal moments, use jnp.diag")]


@public
def step(q: Quat, omega: Vec3, torque: Vec3, inertia: Inertia, dt: Scalar) -> tuple[Quat, Vec3]:
    """Return `(q, omega)` after `dt` of Euler's equation I dω/dt = torque + I ω × ω, to second order.

    `(..., 4), (..., 3), (..., 3), (..., 3, 3), (...) -> (..., 4), (..., 3)`. Without torque, the energy and
    the world momentum are kept to rounding, and a steady spin is exact, for any `dt`. The wobble of the axis
    is followed for up to 1 radian a step, and for the rest of a longer step the body turns about its momentum.

    Examples:
        >>> jq.rigid_body.step(jq.identity(), [0, 0, 0], [0, 0, 3], jnp.diag(jnp.array([1, 2, 3])), 0.2)
        (Array([1.  , 0.  , 0.  , 0.01], dtype=float32), Array([0. , 0. , 0.2], dtype=float32))
    """
    body = factored(inertia)
    # Half of the torque acts before the free tumble, and half after.
    kick = body.solve(torque * (dt / 2)).stored()
    turn, change = tumble(omega + kick, body, dt)
    q = mul(q, turn).stored()
    q, omega = unit(q), omega + (2 * kick + change)
    return nan_unless(body.valid & finite(q) & finite(omega), (q, omega))


@public
def rollout(q0: Quat, omega0: Vec3, torques: Rates, inertia: Inertia, dt: StepSizes) -> tuple[Quat, Vec3]:
    """Return `(q, omega)` at the start and after each `step`, with each torque held for its step.

    `(..., 4), (..., 3), (..., T, 3), (..., 3, 3), (..., T) -> (..., T + 1, 4), (..., T + 1, 3)`. `dt` may be a
    scalar. `torques` needs more axes than `q0` and `omega0`.

    Examples:
        >>> jq.rigid_body.rollout(jq.identity(), [0, 0, 0], [[0, 0, 1], [0, 0, -1]], jnp.eye(3), 0.5)[1][:, 2]
        Array([0. , 0.5, 0. ], dtype=float32)
    """
    tensor = inertia.array()

    def advance(state: tuple[Array, Array], inputs: tuple[Array, Array]) -> tuple[Any, Any]:
        return (step(*state, inputs[0], tensor, inputs[1]),) * 2

    dt = jnp.broadcast_to(dt, (*dt.shape[:-1], torques[0].shape[-1]))
    # The first carry needs the batch axes and the sharding of everything that it will meet.
    start = Vector(*alike([*unit(q0), *omega0, trace(inertia), (torques[0] + dt).sum(-1)]))
    first = start[:4].array(), start[4:7].array()
    _, rest = jax.lax.scan(advance, first, (jnp.moveaxis(torques.array(), -2, 0), jnp.moveaxis(dt, -1, 0)))
    q, omega = (chain(a[..., None, :], jnp.moveaxis(b, 0, -2), axis=-2) for a, b in zip(first, rest, strict=True))
    return q, omega


@public
def angular_acceleration(omega: Vec3, torque: Vec3, inertia: Inertia) -> Vec3:
    """Return dω/dt = I⁻¹ (torque + I ω × ω). `(..., 3), (..., 3), (..., 3, 3) -> (..., 3)`.

    Examples:
        >>> jq.rigid_body.angular_acceleration([1, 1, 0], [0, 0, 0], jnp.diag(jnp.array([1, 2, 4])))
        Array([ 0.  ,  0.  , -0.25], dtype=float32)
    """
    body = factored(inertia)
    net = torque + cross(times(centred(symmetric(inertia)), omega), omega)
    return nan_unless(body.valid & finite(net), body.solve(net))


@public
def energy(omega: Vec3, inertia: Inertia) -> Scalar:
    """Return the kinetic energy ω · I ω / 2. `(..., 3), (..., 3, 3) -> (...)`.

    Examples:
        >>> jq.rigid_body.energy([0, 2, 0], jnp.diag(jnp.array([1, 2, 3])))
        Array(4., dtype=float32)
    """
    return nan_unless(factored(inertia).valid & finite(omega), dot(omega, times(inertia, omega)) / 2)


@public
def momentum(q: Quat, omega: Vec3, inertia: Inertia) -> Vec3:
    """Return rotate(q, I ω), in the **world** frame. `(..., 4), (..., 3), (..., 3, 3) -> (..., 3)`.

    Examples:
        >>> jq.rigid_body.momentum([1, 0, 0, 1], [0, 2, 0], jnp.diag(jnp.array([1, 2, 3])))
        Array([-4.,  0.,  0.], dtype=float32)
    """
    return nan_unless(factored(inertia).valid, rotate(q, times(symmetric(inertia), omega)))
