"""Euler's equation, and its steps."""

import jax.numpy as jnp
from jax import Array

from jquat._base.elementwise import elementwise
from jquat._base.invalid import nan_safe, nan_unless
from jquat._base.length import unit
from jquat._base.matrices import Matrix, matvec
from jquat._base.trajectory import trajectory
from jquat._base.vectors import Vector, cross, dot, finite
from jquat._rotation.algebra import mul, rotate
from jquat.rigid_body._inertia import centered, factored, symmetric
from jquat.rigid_body._tumbling import tumble


def step(q: Vector, omega: Vector, torque: Vector, inertia: Matrix, dt: Array) -> tuple[Vector, Vector]:
    body = factored(inertia)
    # Half of the torque acts before the free tumble, and half after.
    kick = body.solve(torque * (dt / 2)).stored()
    turn, change = tumble(omega + kick, body, dt)
    q = mul(q, turn).stored()
    q, omega = unit(q), omega + (2 * kick + change)
    return nan_unless(body.valid & finite(q) & finite(omega), (q, omega))


def rollout(q0: Vector, omega0: Vector, torques: Vector, inertia: Matrix, dt: Array) -> tuple[Array, Array]:
    stepped, tensor = elementwise(step, Vector.of, Vector.of, Vector.of, Matrix.of, jnp.asarray), inertia.array()
    start = nan_safe(unit)(q0).array(), omega0.array()
    return trajectory(lambda state, item: stepped(*state, item[0], tensor, item[1]), start, _by_time(torques, dt))


def _by_time(inputs: Vector, dt: Array) -> tuple[Array, Array]:
    """Return each step's input and length, with time as the first axis."""
    dt = jnp.broadcast_to(dt, (*dt.shape[:-1], inputs[0].shape[-1]))
    return jnp.moveaxis(inputs.array(), -2, 0), jnp.moveaxis(dt, -1, 0)


def angular_acceleration(omega: Vector, torque: Vector, inertia: Matrix) -> Vector:
    body = factored(inertia)
    net = torque + cross(matvec(centered(symmetric(inertia)), omega), omega)
    return nan_unless(body.valid & finite(net), body.solve(net))


def energy(omega: Vector, inertia: Matrix) -> Array:
    return nan_unless(factored(inertia).valid & finite(omega), dot(omega, matvec(inertia, omega)) / 2)


def momentum(q: Vector, omega: Vector, inertia: Matrix) -> Vector:
    return nan_unless(factored(inertia).valid, rotate(q, matvec(symmetric(inertia), omega)))
