"""Whole programs of the kind that users run. Each is written once, for one item, over any library's kernels."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from benchmarks.libraries import DT, Functions

MASS, MOMENTS, GRAVITY = 0.5, (2.3e-3, 2.3e-3, 4e-3), 9.81
MIXER = (0, 0.175, 0, -0.175), (-0.175, 0, 0.175, 0), (0.0245, -0.0245, 0.0245, -0.0245)


def closed_loop(kernels: Functions, steps: int, q0: Array, target: Array, bias: Array) -> Array:
    """A proportional controller with a disturbance that is fixed in the body."""

    def advance(q: Array, _: None) -> tuple[Array, None]:
        return kernels["plus"](q, DT * (kernels["minus"](target, q) + kernels["rotate"](q, bias))), None

    return jax.lax.scan(advance, q0, length=steps)[0]


def quadrotor_step(kernels: Functions, state: tuple[Array, ...], thrusts: Array) -> tuple[Array, ...]:
    """A semi-implicit Euler step. `thrusts` are small changes from hover."""
    (position, q, velocity, omega), dtype = state, thrusts.dtype
    moments, up = jnp.array(MOMENTS, dtype), jnp.array([0, 0, 1], dtype)
    lift = kernels["rotate"](q, up * (GRAVITY + thrusts.sum() / MASS))
    torque = (jnp.array(MIXER, dtype) * thrusts).sum(-1)
    velocity = velocity + DT * (lift - GRAVITY * up)
    omega = omega + DT * (torque - jnp.cross(omega, moments * omega)) / moments
    return position + DT * velocity, kernels["plus"](q, DT * omega), velocity, omega


def shooting(kernels: Functions, steps: int, q0: Array, target: Array, thrusts: Array) -> Array:
    """The cost of a quadrotor's flight, with a running cost on its attitude."""

    def advance(state: tuple[Array, ...], thrust: Array) -> tuple[tuple[Array, ...], Array]:
        state = quadrotor_step(kernels, state, thrust)
        return state, jnp.sum(kernels["minus"](state[1], target) ** 2)

    zero = jnp.zeros(3, q0.dtype)
    start: tuple[Array, ...] = zero, q0, zero, zero
    (position, *_), costs = jax.lax.scan(advance, start, thrusts, length=steps)
    return costs.mean() + 1e-3 * jnp.sum(position**2)


def chain(kernels: Functions, joints: int, turns: Array) -> Array:
    """The end of a chain of ball joints, unrolled as a kinematic tree is."""
    link = jnp.array([0, 0, 0.1], turns.dtype)
    q = kernels["from_rotvec"](turns[0])
    end = kernels["rotate"](q, link)
    for joint in range(1, joints):
        q = kernels["mul"](q, kernels["from_rotvec"](turns[joint]))
        end += kernels["rotate"](q, link)
    return end


def linearisation(kernels: Functions, _: int, q: Array, omega: Array) -> Array:
    """The 12 × 16 Jacobian of a quadrotor's step, in the error state and the thrusts."""

    def stepped(d: Array) -> tuple[Array, ...]:
        return quadrotor_step(kernels, (d[:3], kernels["plus"](q, d[3:6]), d[6:9], omega + d[9:12]), d[12:])

    def error(d: Array) -> Array:
        position, attitude, *rates = stepped(d)
        # Some peers' derivatives are wrong at zero error, so this is taken a little way off.
        return jnp.concatenate([position, kernels["minus"](attitude, q), *rates])

    return jax.jacfwd(error)(jnp.full(16, 0.05, q.dtype))


def edge_jacobian(kernels: Functions, _: int, a: Array, b: Array) -> Array:
    """The 3 × 6 Jacobian of a relative rotation, as in a pose graph."""

    def error(d: Array) -> Array:
        return kernels["minus"](kernels["plus"](a, d[:3]), kernels["plus"](b, d[3:]))

    return jax.jacfwd(error)(jnp.full(6, 0.05, a.dtype))


def kalman_filter(kernels: Functions, _: int, q0: Array, gyro: Array, noise: Array) -> Array:
    """A multiplicative filter for the attitude, from a gyroscope and the direction of gravity."""
    eye = jnp.eye(3, dtype=q0.dtype)

    def advance(belief: tuple[Array, Array], sample: tuple[Array, Array]) -> tuple[Any, None]:
        (q, P), (omega, seen) = belief, sample
        turn = kernels["from_rotvec"](DT * omega)
        q, F = kernels["mul"](q, turn), kernels["to_matrix"](turn).T
        P, expected = F @ P @ F.T + 1e-4 * eye, kernels["to_matrix"](q)[2]
        H = jnp.cross(eye, expected)
        K = jnp.linalg.solve(H @ P @ H.T + 0.1 * eye, H @ P).T
        return (kernels["plus"](q, K @ (eye[2] + 0.1 * seen - expected)), P - K @ H @ P), None

    return jax.lax.scan(advance, (q0, 0.01 * eye), (gyro, noise))[0][0]


PROGRAMS: dict[str, Callable[..., Array]] = {
    "closed loop": closed_loop,
    "shooting": shooting,
    "joint chain": chain,
    "step Jacobian": linearisation,
    "edge Jacobians": edge_jacobian,
    "Kalman filter": kalman_filter,
}
