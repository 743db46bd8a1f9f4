"""Cars, a truck and a boat."""

from math import inf, pi

import numpy as np

from benchmarks.published.algebra import DEGREE, Math, Scalar, Vector, dot
from benchmarks.published.problem import FREE, Problem, least_time, within


def smooth_abs(xp: Math, x: Scalar, width: float) -> Scalar:
    """Return `abs(x)` with its corner rounded."""
    return xp.sqrt(x * x + width * width) - width


def zermelo() -> Problem:
    """Steer a boat across a shearing current in least time. Bryson and Ho, Applied Optimal Control."""

    def dynamics(xp: Math, t: Scalar, x: Vector, u: Vector) -> Vector:
        (_along, across), (heading,) = x, u
        return [xp.cos(heading) - across, xp.sin(heading)]

    return Problem(
        dynamics=dynamics,
        start=[3.66, -1.86],
        duration=5,
        min_duration=0,
        final_cost=least_time,
        goal=[0, 0],
        input_guess=[2],
    )


def dubins_car() -> Problem:
    """Reach a pose in least time, at unit speed and with a limited rate of turn. After Dubins 1957 and Bocop."""

    def dynamics(xp: Math, t: Scalar, x: Vector, u: Vector) -> Vector:
        (_, _, heading), (turn_rate,) = x, u
        return [xp.cos(heading), xp.sin(heading), turn_rate]

    return Problem(
        dynamics=dynamics,
        start=[0, 0, 0],
        duration=10,
        min_duration=0,
        final_cost=least_time,
        goal=[4, 7, -pi / 2],
        input_bounds=(-2, 2),
        input_guess=[0],
    )


def electric_car() -> Problem:
    """Drive over a hilly road on the least energy. OptimalControlProblems.jl."""

    def dynamics(xp: Math, t: Scalar, x: Vector, u: Vector) -> Vector:
        (position, speed), (current,) = x, u
        return [speed, current - 1e-3 * speed**2 - 3.1 - 0.4 * position + position**2 - 0.1 * position**3]

    def power(xp: Math, t: Scalar, x: Vector, u: Vector) -> Scalar:
        (_position, speed), (current,) = x, u
        return 1e3 * current * (speed + current)

    return Problem(
        dynamics=dynamics, start=[0, 0], duration=1, running_cost=power, goal=[10, 0], input_guess=[0], end_guess=[0, 0]
    )


def parking() -> Problem:
    """Park a car in 500 discrete steps, from random inputs. Tassa, Mansard and Todorov 2014."""
    dt, wheelbase = 0.03, 2

    def dynamics(xp: Math, t: Scalar, x: Vector, u: Vector) -> Vector:
        (east, north, heading, speed), (steer, acceleration) = x, u
        front = dt * speed  # how far each axle rolls
        rear = wheelbase + front * xp.cos(steer) - xp.sqrt(wheelbase**2 - (front * xp.sin(steer)) ** 2)
        return [
            east + rear * xp.cos(heading),
            north + rear * xp.sin(heading),
            heading + xp.asin(xp.sin(steer) * front / wheelbase),
            speed + dt * acceleration,
        ]

    def running_cost(xp: Math, t: Scalar, x: Vector, u: Vector) -> Scalar:
        (east, north, _, _), (steer, acceleration) = x, u
        distance = smooth_abs(xp, east, 0.1) + smooth_abs(xp, north, 0.1)
        return 1e-2 * steer**2 + 1e-4 * acceleration**2 + 1e-3 * distance

    def final_cost(xp: Math, duration: Scalar, x: Vector) -> Scalar:
        errors = [smooth_abs(xp, error, width) for error, width in zip(x, (0.01, 0.01, 0.01, 1), strict=True)]
        return dot((0.1, 0.1, 1, 0.3), errors)

    return Problem(
        dynamics=dynamics,
        start=[1, 1, 1.5 * pi, 0],
        duration=500,
        horizon=500,
        is_discrete=True,
        running_cost=running_cost,
        final_cost=final_cost,
        input_bounds=within(0.5, 2),
        input_guess=lambda fraction: 0.1 * np.random.default_rng(round(1e4 * fraction)).normal(size=2),
    )


def truck() -> Problem:
    """Back a trailer round a corner to a loading dock, with a limit on the hitch's angle. After MathWorks' example."""
    wheelbase, trailer = 6, 10  # the hitch is 1 m behind the truck's rear axle

    def dynamics(xp: Math, t: Scalar, x: Vector, u: Vector) -> Vector:
        _, _, heading, hitch, speed, steer = x  # the position and the heading are the trailer's
        truck_turn, sine, cosine = speed * xp.tan(steer) / wheelbase, xp.sin(hitch), xp.cos(hitch)
        rolling = speed * cosine + truck_turn * sine
        trailer_turn = (speed * sine - truck_turn * cosine) / trailer
        return [rolling * xp.cos(heading), rolling * xp.sin(heading), trailer_turn, truck_turn - trailer_turn, *u]

    return Problem(
        dynamics=dynamics,
        start=[25, 25, 0, 0, 0, 0],
        duration=40,
        min_duration=1,
        horizon=80,
        running_cost=lambda xp, t, x, u: 1 + u[0] ** 2 + 10 * u[1] ** 2,
        goal=[0, 1, pi / 2, 0, 0, 0],
        input_bounds=within(1, 0.5),
        state_bounds=([-inf, 0, -inf, -60 * DEGREE, -2, -40 * DEGREE], [inf, 35, inf, 60 * DEGREE, 2, 40 * DEGREE]),
        input_guess=[0, 0],
    )


def race_car() -> Problem:
    """Race a 1:43 model car through an S-bend, within its track and its grip. After Kloeser et al. 2020."""
    mass, slip_per_steer, curvature_per_steer = 0.043, 0.5, 15.5

    def traction(xp: Math, speed: Scalar, throttle: Scalar) -> Scalar:
        return ((0.28 - 0.05 * speed) * throttle - 0.006 * speed**2 - 0.011 * xp.tanh(5 * speed)) / mass

    def dynamics(xp: Math, t: Scalar, x: Vector, u: Vector) -> Vector:
        progress, offset, heading, speed, throttle, steer = x  # measured from the track's centre line
        curvature, slip = 3 * xp.sin(pi * progress / 2), slip_per_steer * steer
        advance = speed * xp.cos(heading + slip) / (1 - curvature * offset)
        turning = curvature_per_steer * speed * steer - curvature * advance
        return [advance, speed * xp.sin(heading + slip), turning, traction(xp, speed, throttle) * xp.cos(slip), *u]

    def grip(xp: Math, t: Scalar, x: Vector, u: Vector) -> Vector:
        *_, speed, throttle, steer = x
        forward = traction(xp, speed, throttle)
        sideways = curvature_per_steer * speed**2 * steer + forward * xp.sin(slip_per_steer * steer)
        return [sideways**2 + forward**2 - 4**2]

    return Problem(
        dynamics=dynamics,
        start=[0, 0, 0, 0.5, 0, 0],
        duration=4,
        min_duration=0.5,
        final_cost=least_time,
        goal=[4, *[FREE] * 5],
        path_limits=grip,
        input_bounds=within(10, 2),
        state_bounds=within(inf, 0.12, inf, inf, 1, 0.4),
        input_guess=[0, 0],
        end_guess=[4, 0, 0, 1.5, 0, 0],
    )
