"""The description of a problem, its transcription to discrete time, and its guesses.

Every solver gets the same programme: steps of RK4 with the inputs held, and the rectangle rule for the running cost.
A free duration is one more state, which stays constant. A quaternion is four ordinary states.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf, pi
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from benchmarks.published.algebra import Math, Scalar, Vector, squared_norm

FREE = None  # marks a state that may end anywhere
GUESSES = 5  # for each problem
SPREAD = 0.1  # of the random guesses about the usual one, as a fraction of each variable's range

Bounds = tuple[ArrayLike, ArrayLike]


class Trajectory(NamedTuple):
    """A guess or a solution."""

    states: np.ndarray  # (horizon + 1, states)
    inputs: np.ndarray  # (horizon, inputs)
    duration: float


@dataclass(frozen=True, kw_only=True)
class Problem:
    """An optimal-control problem. Its functions take the module to compute with, and lists of scalars.

    The dynamics, the running cost and the path limits are functions of `(xp, t, x, u)`. A guess that is a function
    takes the fraction of the duration that has passed.
    """

    dynamics: Callable[[Math, Scalar, Vector, Vector], Vector]  # the rates, or the next state if `is_discrete`
    start: Sequence[float]
    duration: float  # a guess, if `min_duration` is given
    min_duration: float | None = None  # frees the duration
    horizon: int = 100
    is_discrete: bool = False

    running_cost: Callable[[Math, Scalar, Vector, Vector], Scalar] | None = None
    final_cost: Callable[[Math, Scalar, Vector], Scalar] | None = None  # of (xp, duration, x)

    goal: Sequence[float | None] | None = None  # the final state, which may be `FREE` in places
    final_equality: Callable[[Math, Vector], Vector] | None = None  # must be 0
    path_limits: Callable[[Math, Scalar, Vector, Vector], Vector] | None = None  # must be at most 0
    input_bounds: Bounds | None = None
    state_bounds: Bounds | None = None

    input_guess: Sequence[float] | Callable[[float], ArrayLike]
    state_guess: Callable[[float], ArrayLike] | None = None  # by default a line from the start to `end_guess`
    end_guess: Sequence[float] | None = None  # by default the goal, with the start's values where that is free

    @property
    def is_duration_free(self) -> bool:
        return self.min_duration is not None

    @property
    def input_size(self) -> int:
        return np.size(self._guessed_input(0.0))

    @property
    def input_box(self) -> np.ndarray:
        """The lower and upper bounds, as `(2, inputs)`."""
        return _box(self.input_bounds, self.input_size)

    @property
    def state_box(self) -> np.ndarray:
        """The lower and upper bounds, as `(2, states)`."""
        return _box(self.state_bounds, len(self.start))

    def next_state(self, xp: Math, step: Scalar, x: Vector, u: Vector, duration: Scalar) -> Vector:
        dt = duration / self.horizon
        t = step * dt
        if self.is_discrete:
            return self.dynamics(xp, t, x, u)

        def slope_after(fraction: float, slope: Vector) -> Vector:
            ahead = [value + fraction * dt * rate for value, rate in zip(x, slope, strict=True)]
            return self.dynamics(xp, t + fraction * dt, ahead, u)

        k1 = self.dynamics(xp, t, x, u)
        k2 = slope_after(0.5, k1)
        k3 = slope_after(0.5, k2)
        k4 = slope_after(1, k3)
        return [value + dt / 6 * (a + 2 * b + 2 * c + d) for value, a, b, c, d in zip(x, k1, k2, k3, k4, strict=True)]

    def step_cost(self, xp: Math, step: Scalar, x: Vector, u: Vector, duration: Scalar) -> Scalar:
        dt = duration / self.horizon
        return dt * self.running_cost(xp, step * dt, x, u) if self.running_cost else 0.0

    def step_limits(self, xp: Math, step: Scalar, x: Vector, u: Vector, duration: Scalar) -> Vector:
        return self.path_limits(xp, step * (duration / self.horizon), x, u) if self.path_limits else []

    def end_cost(self, xp: Math, x: Vector, duration: Scalar) -> Scalar:
        return self.final_cost(xp, duration, x) if self.final_cost else 0.0

    def end_errors(self, xp: Math, x: Vector) -> Vector:
        """Return everything that must be 0 at the last state."""
        errors = [value - wanted for value, wanted in zip(x, self._goal(), strict=True) if wanted is not FREE]
        return [*errors, *(self.final_equality(xp, x) if self.final_equality else [])]

    def guess(self, draw: int = 0) -> Trajectory:
        """Return the usual guess for draw 0, and a smooth random change of it for any other."""
        fractions = np.linspace(0, 1, self.horizon + 1)
        states = np.array([self.start, *map(self._guessed_state, fractions[1:])], float)
        inputs = np.array([self._guessed_input(fraction) for fraction in fractions[:-1]], float)
        if draw == 0:
            return Trajectory(states, inputs, float(self.duration))

        rng, (low, high) = np.random.default_rng(draw), self.input_box
        arch = np.sin(pi * fractions)[:, None]  # leaves both ends where they are
        states += SPREAD * np.ptp(states, axis=0) * arch * rng.normal(size=len(self.start))
        wave = np.cos(3 * fractions[:-1, None] + rng.uniform(0, 2 * pi, self.input_size))
        inputs += SPREAD * np.where(np.isfinite(high - low), (high - low) / 2, 1) * wave
        stretch = np.exp(SPREAD * rng.normal()) if self.is_duration_free else 1
        return Trajectory(states, np.clip(inputs, low, high), float(self.duration * stretch))

    def _goal(self) -> Sequence[float | None]:
        return self.goal or [FREE] * len(self.start)

    def _guessed_input(self, fraction: float) -> ArrayLike:
        return self.input_guess(fraction) if callable(self.input_guess) else self.input_guess

    def _guessed_state(self, fraction: float) -> ArrayLike:
        if self.state_guess:
            return self.state_guess(fraction)
        start = np.array(self.start, float)
        end = self.end_guess or [
            first if last is FREE else last for first, last in zip(start, self._goal(), strict=True)
        ]
        return start + fraction * (np.array(end) - start)


def _box(bounds: Bounds | None, size: int) -> np.ndarray:
    return np.array([np.broadcast_to(side, size) for side in bounds or (-inf, inf)], float)


def within(*limits: float) -> Bounds:
    """Return bounds that are symmetric about 0."""
    return [-limit for limit in limits], limits


def least_time(xp: Math, duration: Scalar, x: Vector) -> Scalar:
    """The final cost of a race."""
    return duration


def least_effort(xp: Math, t: Scalar, x: Vector, u: Vector) -> Scalar:
    """The running cost that is the sum of the inputs' squares."""
    return squared_norm(u)
