"""Small problems that each show one difficulty, such as a limit on a state, a singular arc or chattering."""

from math import inf, pi

from benchmarks.published.algebra import DEGREE, Math, Scalar, Vector, squared_norm
from benchmarks.published.problem import FREE, Problem, least_time


def integrators(xp: Math, t: Scalar, x: Vector, u: Vector) -> Vector:
    """Each state is the integral of the next, and the last is that of the input."""
    return [*x[1:], *u]


def double_integrator() -> Problem:
    """Stop a mass at the origin in least time, with one switch of the force. After Pontryagin et al. 1962."""
    return Problem(
        dynamics=integrators,
        start=[10, 1],
        duration=5,
        min_duration=0,
        final_cost=least_time,
        goal=[0, 0],
        input_bounds=(-1, 1),
        input_guess=[0],
    )


def bryson_denham() -> Problem:
    """Reverse a mass with least effort, short of a wall. Bryson and Ho, Applied Optimal Control."""
    return Problem(
        dynamics=integrators,
        start=[0, 1],
        duration=1,
        running_cost=lambda xp, t, x, u: u[0] ** 2 / 2,
        goal=[0, -1],
        state_bounds=(-inf, [1 / 9, inf]),
        input_guess=[0],
    )


def fuller() -> Problem:
    """Keep a mass near the origin. The best force switches infinitely often. Fuller 1960, as posed in Bocop."""
    return Problem(
        dynamics=integrators,
        start=[0, 1],
        duration=3.5,
        running_cost=lambda xp, t, x, u: x[0] ** 2,
        goal=[0, 0],
        input_bounds=(-1, 1),
        input_guess=[0],
    )


def robbins() -> Problem:
    """A triple integrator that touches a floor infinitely often. Robbins 1980, as in OptimalControlProblems.jl."""
    return Problem(
        dynamics=integrators,
        start=[1, -2, 0],
        duration=10,
        running_cost=lambda xp, t, x, u: 3 * x[0] + u[0] ** 2 / 2,
        goal=[0, 0, 0],
        state_bounds=([0, -inf, -inf], inf),
        input_guess=[0.1],
        state_guess=lambda fraction: [0.1] * 3,
    )


def hanging_chain() -> Problem:
    """Find the shape of a chain of length 4 between two posts. Time is the distance across. COPS 3.0."""

    def dynamics(xp: Math, t: Scalar, x: Vector, u: Vector) -> Vector:
        (height, _energy, _length), (slope,) = x, u
        return [slope, height * xp.sqrt(1 + slope**2), xp.sqrt(1 + slope**2)]

    def potential_energy(xp: Math, duration: Scalar, x: Vector) -> Scalar:
        _height, energy, _length = x
        return energy

    def parabola(across: float) -> list[float]:
        height, slope = 8 * across * (across / 2 - 0.25) + 1, 8 * across - 2
        return [height, height * slope, slope]

    return Problem(
        dynamics=dynamics,
        start=[1, 0, 0],
        duration=1,
        final_cost=potential_energy,
        goal=[3, FREE, 4],
        input_guess=lambda across: [8 * across - 2],
        state_guess=parabola,
    )


def brachistochrone() -> Problem:
    """Slide a bead between two points in least time. The input is the wire's angle from straight down. Dymos."""

    def dynamics(xp: Math, t: Scalar, x: Vector, u: Vector) -> Vector:
        (_across, _height, speed), (angle,) = x, u
        return [speed * xp.sin(angle), -speed * xp.cos(angle), 9.80665 * xp.cos(angle)]

    return Problem(
        dynamics=dynamics,
        start=[0, 10, 0],
        duration=2,
        min_duration=0.5,
        final_cost=least_time,
        goal=[10, 5, FREE],
        input_bounds=(0.01 * DEGREE, 179.9 * DEGREE),
        input_guess=lambda fraction: [(5 + 95 * fraction) * DEGREE],
        end_guess=[10, 5, 9.9],
    )


def rayleigh_mixed() -> Problem:
    """Damp a tunnel-diode oscillator, with a limit that mixes state and input. Betts, Practical Methods."""

    def dynamics(xp: Math, t: Scalar, x: Vector, u: Vector) -> Vector:
        (current, rate), (voltage,) = x, u
        return [rate, -current + rate * (1.4 - 0.14 * rate**2) + 4 * voltage]

    return Problem(
        dynamics=dynamics,
        start=[-5, -5],
        duration=4.5,
        running_cost=lambda xp, t, x, u: x[0] ** 2 + u[0] ** 2,
        path_limits=lambda xp, t, x, u: [u[0] + x[0] / 6],
        input_guess=[0],
    )


def van_der_pol() -> Problem:
    """Damp Van der Pol's oscillator, with a limit on its velocity. Vassiliadis, Sargent and Pantelides 1994."""

    def dynamics(xp: Math, t: Scalar, x: Vector, u: Vector) -> Vector:
        (velocity, position), (force,) = x, u
        return [(1 - position**2) * velocity - position + force, velocity]

    return Problem(
        dynamics=dynamics,
        start=[0, 1],
        duration=5,
        running_cost=lambda xp, t, x, u: squared_norm(x) + squared_norm(u),
        input_bounds=(-0.3, 1),
        state_bounds=([-0.4, -inf], inf),
        input_guess=[0],
    )


def double_oscillator() -> Problem:
    """Calm a shaken mass by varying the damping of a lighter one on it. After OptimalControlProblems.jl."""

    def dynamics(xp: Math, t: Scalar, x: Vector, u: Vector) -> Vector:
        (heavy, light, heavy_rate, light_rate), (release,) = x, u
        on_heavy = -103 * heavy + 3 * light + xp.sin(t)
        on_light = 3 * (heavy - light) - 0.5 * (1 - release) * light_rate
        return [heavy_rate, light_rate, on_heavy / 100, on_light / 2]

    return Problem(
        dynamics=dynamics,
        start=[0] * 4,
        duration=2 * pi,
        running_cost=lambda xp, t, x, u: squared_norm([*x[:2], *u]) / 2,
        input_bounds=(-1, 1),
        input_guess=[0.1],
        state_guess=lambda fraction: [0.1] * 4,
    )


def hypersensitive() -> Problem:
    """A long rest between two fast transients. After Rao and Mease 2000, shortened to suit an even grid."""
    return Problem(
        dynamics=lambda xp, t, x, u: [u[0] - x[0] ** 3],
        start=[1.5],
        duration=40,
        horizon=200,
        running_cost=lambda xp, t, x, u: squared_norm([*x, *u]) / 2,
        goal=[1],
        input_guess=[0],
    )
