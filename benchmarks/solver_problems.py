"""Seeded least-squares problems. Each family is one residual, with many starts, data and units."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

import jquat as jq


class Family(NamedTuple):
    residual: Callable[[Array, Any], Array]
    draw: Callable[[np.random.Generator, int], tuple[Any, Any]]  # the start and the data of problem number i
    rotations: int = 0  # how many quaternions end the state

    def kind(self, size: int) -> Any:
        return jq.manifold.concat(size - 4 * self.rotations, *["rotation"] * self.rotations)  # type: ignore[arg-type]


def classic(residual: Callable[[Array], Any], *start: float) -> Family:
    """From the published start, 10 and 100 times it, and random multiples of its numbers."""

    def draw(rng: np.random.Generator, i: int) -> tuple[Any, Any]:
        return np.array(start) * (10.0**i if i < 3 else np.exp(rng.normal(size=len(start)))), np.zeros(0)

    return Family(lambda x, _: jnp.hstack(residual(x)), draw)


def steps(x: Array, count: int, size: float = 1) -> Array:
    return size * jnp.arange(1, count + 1, dtype=x.dtype)


def helical_valley(x: Array) -> Any:
    turns = jnp.arctan(x[1] / x[0]) / (2 * np.pi) + (x[0] < 0).astype(x.dtype) / 2
    return 10 * (x[2] - 10 * turns), 10 * (jnp.hypot(x[0], x[1]) - 1), x[2]


def bard(x: Array) -> Any:
    u, y = steps(x, 15), [14, 18, 22, 25, 29, 32, 35, 39, 37, 58, 73, 96, 134, 210, 439]
    return [jnp.array(y, x.dtype) / 100 - x[0] - u / ((16 - u) * x[1] + jnp.minimum(u, 16 - u) * x[2])]


def meyer(x: Array) -> Any:
    y = [34780, 28610, 23650, 19630, 16370, 13720, 11540, 9744, 8261, 7030, 6005, 5147, 4427, 3820, 3307, 2872]
    return [x[0] * jnp.exp(x[1] / (45 + steps(x, 16, 5) + x[2])) - jnp.array(y, x.dtype)]


def box(x: Array) -> Any:
    t = steps(x, 10, 0.1)
    return [jnp.exp(-t * x[0]) - jnp.exp(-t * x[1]) - x[2] * (jnp.exp(-t) - jnp.exp(-10 * t))]


def wood(x: Array) -> Any:
    valleys = 10 * (x[1] - x[0] ** 2), 1 - x[0], 90**0.5 * (x[3] - x[2] ** 2), 1 - x[2]
    return *valleys, 10**0.5 * (x[1] + x[3] - 2), (x[1] - x[3]) / 10**0.5


def kowalik_osborne(x: Array) -> Any:
    y = jnp.array([1957, 1947, 1735, 1600, 844, 627, 456, 342, 323, 235, 246], x.dtype) / 1e4
    u = jnp.array([4, 2, 1, 0.5, 0.25, 0.167, 0.125, 0.1, 0.0833, 0.0714, 0.0625], x.dtype)
    return [y - x[0] * (u * u + u * x[1]) / (u * u + u * x[2] + x[3])]


def brown_dennis(x: Array) -> Any:
    t = steps(x, 20, 0.2)
    return [(x[0] + t * x[1] - jnp.exp(t)) ** 2 + (x[2] + x[3] * jnp.sin(t) - jnp.cos(t)) ** 2]


def powell_singular(x: Array) -> Any:
    return x[0] + 10 * x[1], 5**0.5 * (x[2] - x[3]), (x[1] - 2 * x[2]) ** 2, 10**0.5 * (x[0] - x[3]) ** 2


def freudenstein_roth(x: Array) -> Any:
    return x[0] - 13 + ((5 - x[1]) * x[1] - 2) * x[1], x[0] - 29 + ((x[1] + 1) * x[1] - 14) * x[1]


def jennrich_sampson(x: Array) -> Any:
    i = steps(x, 10)
    return [2 + 2 * i - jnp.exp(i * x[0]) - jnp.exp(i * x[1])]


# Moré, Garbow and Hillstrom, "Testing unconstrained optimization software", ACM TOMS 7(1), 1981.
CLASSIC = {
    "Rosenbrock": classic(lambda x: (10 * (x[1] - x[0] ** 2), 1 - x[0]), -1.2, 1),
    "Freudenstein and Roth": classic(freudenstein_roth, 0.5, -2),
    "Powell badly scaled": classic(lambda x: (1e4 * x[0] * x[1] - 1, jnp.exp(-x).sum() - 1.0001), 0, 1),
    "Brown badly scaled": classic(lambda x: (x[0] - 1e6, x[1] - 2e-6, x[0] * x[1] - 2), 1, 1),
    "Beale": classic(lambda x: [y - x[0] * (1 - x[1] ** i) for i, y in enumerate((1.5, 2.25, 2.625), 1)], 1, 1),
    "Jennrich and Sampson": classic(jennrich_sampson, 0.3, 0.4),
    "helical valley": classic(helical_valley, -1, 0, 0),
    "Bard": classic(bard, 1, 1, 1),
    "Meyer": classic(meyer, 0.02, 4000, 250),
    "Box": classic(box, 0, 10, 20),
    "Powell singular": classic(powell_singular, 3, -1, 0, 1),
    "Wood": classic(wood, -3, -1, -3, -1),
    "Kowalik and Osborne": classic(kowalik_osborne, 0.25, 0.39, 0.415, 0.39),
    "Brown and Dennis": classic(brown_dennis, 25, 5, -5, -1),
}


def curve(model: Callable[[Any, Any, Any], Any], *truth: float) -> Family:
    """Noisy samples at uneven times, from a start whose numbers are each up to ten times off."""

    def draw(rng: np.random.Generator, _: int) -> tuple[Any, Any]:
        t, x = np.sort(rng.uniform(0, 5, 40)), truth * np.exp(0.2 * rng.normal(size=len(truth)))
        return x * 10 ** rng.uniform(-1, 1, len(x)), np.array([t, model(x, t, np) + 0.01 * rng.normal(size=40)])

    return Family(lambda x, data: model(x, data[0], jnp) - data[1], draw)


CURVES = {
    "exponential": curve(lambda x, t, xp: x[0] * (1 - xp.exp(-x[1] * t)) + x[2], 2, 1, 0.5),
    "two exponentials": curve(lambda x, t, xp: x[0] * xp.exp(-x[1] * t) + x[2] * xp.exp(-x[3] * t), 2, 3, 1, 0.4),
    "logistic": curve(lambda x, t, xp: x[0] / (1 + xp.exp(x[1] - x[2] * t)), 2, 3, 1.5),
    "rational": curve(lambda x, t, xp: (x[0] + x[1] * t) / (1 + t * (x[2] + x[3] * t)), 1, 4, 0.5, 1),
}


def turn(rng: np.random.Generator, *batch: int, spread: float) -> np.ndarray:
    return np.asarray(jq.from_rotvec(spread * rng.normal(size=(*batch, 3))))


def pixels(pose: Any, points: Any) -> Array:
    seen = jq.pose.apply_inv(pose, points)
    return 800 * seen[:, :2] / seen[:, 2:]


def camera(rng: np.random.Generator, _: int) -> tuple[Any, Any]:
    """In millimetres, from the identity."""
    points = rng.uniform([-1000, -1000, 4000], [1000, 1000, 6000], (20, 3))
    pose = np.r_[[300, -200, 100] + 100 * rng.normal(size=3), turn(rng, spread=0.2)]
    return np.eye(7)[3], np.c_[points, pixels(pose, points) + 0.5 * rng.normal(size=(20, 2))]


def hand_eye(rng: np.random.Generator, _: int) -> tuple[Any, Any]:
    """A X = X B, for a mounting X at any attitude, from the identity."""
    mounting = np.r_[0.1 * rng.normal(size=3), turn(rng, spread=2)]
    hand = np.c_[0.3 * rng.normal(size=(10, 3)), turn(rng, 10, spread=0.5)]
    eye = jq.pose.plus(jq.pose.relative(jq.pose.mul(hand, mounting), mounting), 1e-3 * rng.normal(size=(10, 6)))
    return np.eye(7)[3], np.array([hand, eye])


def hand_eye_residual(x: Array, data: Array) -> Array:
    return jq.pose.minus(jq.pose.mul(data[0], x), jq.pose.mul(x, data[1])).ravel()


def inertia(rng: np.random.Generator, _: int) -> tuple[Any, Any]:
    """A drone's moments, from a start that is up to a hundred times too large."""
    moments, omega, torque = np.array([[0.01, 0.02, 0.025]]), rng.normal(size=(20, 3)), 0.1 * rng.normal(size=(20, 3))
    return np.ones(3), np.array([omega, torque, (torque + np.cross(moments * omega, omega)) / moments])


def inertia_residual(x: Array, data: Array) -> Array:
    return (jq.rigid_body.angular_acceleration(data[0], data[1], jnp.diag(x)) - data[2]).ravel()


CALIBRATIONS = {
    "camera pose": Family(lambda x, data: (pixels(x, data[:, :3]) - data[:, 3:]).ravel(), camera, 1),
    "hand-eye": Family(hand_eye_residual, hand_eye, 1),
    "inertia": Family(inertia_residual, inertia),
}
GROUPS = {"Moré, Garbow and Hillstrom": CLASSIC, "curve fits": CURVES, "calibrations": CALIBRATIONS}
