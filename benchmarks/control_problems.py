"""Two optimal-control problems. A state is an attitude, a rate and a few more numbers. A step is RK4 on all."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

import jquat as jq

INERTIA = np.array([[1.2, 0.1, -0.2], [0.1, 1.6, 0.15], [-0.2, 0.15, 2.0]])  # kg m²
CONE, WHEEL = float(np.cos(np.radians(25))), 0.7  # about the sun, and the most that a wheel holds in N m s


class Problem(NamedTuple):
    dt: Callable[[Any], Any]  # of the state's last numbers
    accelerations: Callable[..., Any]  # (rate, last numbers, torque) -> the derivatives of the first two
    power: Callable[[Any], Any]  # the cost per second, of the torque
    inequality: Callable[..., Any]  # (attitude, last numbers, sun)
    start: Sequence[float]  # of the last numbers
    is_free: bool  # whether those are optimised
    limit: float  # on each torque


def _with_wheels(omega: Array, wheels: Array, torque: Array) -> tuple[Array, Array]:
    inertia, inverse = (matrix.astype(omega.dtype) for matrix in (INERTIA, np.linalg.inv(INERTIA)))
    return inverse @ (torque - jnp.cross(omega, inertia @ omega + wheels)), -torque


def _cone_and_wheels(q: Array, wheels: Array, sun: Array) -> list[Array]:
    return [jq.rotate(q, [1, 0, 0]) @ sun - CONE, wheels - WHEEL, -wheels - WHEEL]


# The fastest half turn of a sphere, in 100 steps. The last number is the duration.
HALF_TURN = Problem(
    lambda last: last[0] / 100, lambda _, last, u: (u, 0 * last), lambda _: 1, lambda *_: [], [3.5], True, 1
)
# A slew of least effort in 40 steps, whose x axis avoids the sun. The last numbers are the reaction wheels' momenta.
KEEP_OUT = Problem(lambda _: 0.5, _with_wheels, lambda u: u.T @ u, _cone_and_wheels, [0, 0, 0], False, 0.15)


def rk4(field: Callable[[Any], Any], x: Any, dt: Any) -> Any:
    """`x` is a tuple of vectors, of JAX or of CasADi."""
    stages = [field(x)]
    for fraction in 0.5, 0.5, 1:
        stages.append(field([part + fraction * dt * rate for part, rate in zip(x, stages[-1], strict=True)]))
    return tuple(part + dt / 6 * (a + 2 * (b + c) + d) for part, a, b, c, d in zip(x, *stages, strict=True))


def half_turns(count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each draw's goal and sun, and its guess: a random torque, held throughout."""
    torques = np.random.default_rng(0).uniform(-0.5, 0.5, (count, 1, 3)).repeat(100, 1)
    return np.tile(np.eye(7)[3], (count, 1)), torques


def keep_outs(count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return slews of 80° to 170° with the sun near the middle of the camera's short way, and guesses of zero."""
    rng = np.random.default_rng(0)
    around, tilt, angle = rng.uniform([0, -0.3, 1.4], [2 * np.pi, 0.3, 2.97], (count, 3)).T
    turn = angle[:, None] * np.c_[np.sin(tilt), np.cos(tilt) * np.cos(around), np.cos(tilt) * np.sin(around)]
    sun = jq.rotate(jq.from_rotvec(turn / 2 + 0.05 * rng.normal(size=(count, 3))), [1, 0, 0])
    return np.c_[jq.from_rotvec(turn), sun], np.zeros((count, 40, 3))


def by_jquat(problem: Problem, data: Array, guess: Array, units: Any = (1, 1, 1, 1, 1)) -> jq.optim.Plan:
    """`units` multiply the cost, the constraints, the rate, the state's last numbers, and the torque."""

    def dynamics(x: Any, u: Array, _: Array) -> Any:
        def field(y: Any) -> Any:
            return jq.derivative(y[0], y[1]), *problem.accelerations(y[1], y[2], u / units[4])

        q, omega, last = rk4(field, (x[0], x[1] / units[2], x[2] / units[3]), problem.dt(x[2] / units[3]))
        return q, omega * units[2], last * units[3]

    def scaled(rows: Any) -> Any:
        return jax.tree.map(lambda row: units[1] * row, rows)

    return jq.optim.trajectory(
        dynamics,
        lambda x, u, _: units[0] * problem.dt(x[2] / units[3]) * problem.power(u / units[4]),
        (jq.identity((), guess.dtype), jnp.zeros(3, guess.dtype), units[3] * jnp.array(problem.start, guess.dtype)),
        guess * units[4],
        ("rotation", "vector", "vector"),
        bounds=(-problem.limit * units[4], problem.limit * units[4]),
        inequality=lambda x, *_: scaled(problem.inequality(x[0], x[2] / units[3], data[4:])),
        final_equality=lambda x: scaled((jq.relative(x[0], data[:4])[1:], x[1] / units[2])),
        free=(False, False, problem.is_free),
    )
