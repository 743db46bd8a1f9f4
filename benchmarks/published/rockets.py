"""Ascents, transfers between orbits, and landings."""

from math import cos, inf, pi, sin

from benchmarks.published.algebra import (
    DEGREE,
    IDENTITY,
    ZERO,
    Math,
    Scalar,
    Vector,
    angular_acceleration,
    quaternion_rate,
    rotate,
    squared_norm,
    z_axis,
)
from benchmarks.published.problem import FREE, Problem, least_time


def most_mass(xp: Math, duration: Scalar, x: Vector) -> Scalar:
    """The final cost of a lander whose last state is its mass."""
    return -x[-1]


def goddard() -> Problem:
    """Send a rocket as high as possible through the air. It has a singular arc. COPS 3.0."""

    def dynamics(xp: Math, t: Scalar, x: Vector, u: Vector) -> Vector:
        (radius, speed, mass), (thrust,) = x, u
        drag = 310 * speed**2 * xp.exp(-500 * (radius - 1))
        return [speed, (thrust - drag) / mass - 1 / radius**2, -2 * thrust]

    return Problem(
        dynamics=dynamics,
        start=[1, 0, 1],
        duration=1,
        min_duration=0,
        final_cost=lambda xp, duration, x: -x[0],
        goal=[FREE, FREE, 0.6],
        input_bounds=(0, 3.5),
        state_bounds=([1, 0, 0.6], [inf, inf, 1]),
        input_guess=[1.75],
        state_guess=lambda fraction: [1, fraction * (1 - fraction), 1 - 0.4 * fraction],
    )


def steering() -> Problem:
    """Aim a constant thrust so as to reach a height and a level speed in least time. COPS 3.0."""

    def dynamics(xp: Math, t: Scalar, x: Vector, u: Vector) -> Vector:
        (_, _, vx, vy), (angle,) = x, u
        return [vx, vy, 100 * xp.cos(angle), 100 * xp.sin(angle)]

    return Problem(
        dynamics=dynamics,
        start=[0] * 4,
        duration=1,
        min_duration=0,
        final_cost=least_time,
        goal=[FREE, 5, 45, 0],
        input_bounds=(-pi / 2, pi / 2),
        input_guess=[0],
    )


def orbit_raising() -> Problem:
    """Reach the largest circular orbit in a given time. Bryson and Ho, Applied Optimal Control."""

    def dynamics(xp: Math, t: Scalar, x: Vector, u: Vector) -> Vector:
        (radius, radial, tangential), (angle,) = x, u
        push = 0.1405 / (1 - 0.0749 * t)
        return [
            radial,
            tangential**2 / radius - 1 / radius**2 + push * xp.sin(angle),
            push * xp.cos(angle) - radial * tangential / radius,
        ]

    def circular(xp: Math, x: Vector) -> Vector:
        radius, _radial, tangential = x
        return [radius * tangential**2 - 1]

    return Problem(
        dynamics=dynamics,
        start=[1, 0, 1],
        duration=3.32,
        final_cost=lambda xp, duration, x: -x[0],
        goal=[FREE, 0, FREE],
        final_equality=circular,
        input_guess=[0],
    )


def low_thrust() -> Problem:
    """Spiral outwards for several turns, to the orbit of most energy. After Herman and Conway 1996."""
    push = 0.01

    def dynamics(xp: Math, t: Scalar, x: Vector, u: Vector) -> Vector:
        (radius, _longitude, radial, tangential), (angle,) = x, u
        return [
            radial,
            tangential / radius,
            tangential**2 / radius - 1 / radius**2 + push * xp.sin(angle),
            push * xp.cos(angle) - radial * tangential / radius,
        ]

    def binding_energy(xp: Math, duration: Scalar, x: Vector) -> Scalar:
        radius, _longitude, *velocity = x
        return 1 / radius - squared_norm(velocity) / 2

    return Problem(
        dynamics=dynamics,
        start=[1.1, 0, 0, 1.1**-0.5],
        duration=50,
        horizon=200,
        final_cost=binding_energy,
        input_bounds=(-pi, pi),
        state_bounds=([0.5, -inf, -inf, -inf], inf),
        input_guess=[0],
    )


def moon_lander() -> Problem:
    """Land softly from straight above, on the least fuel. Meditch 1964, as posed in GPOPS."""

    def dynamics(xp: Math, t: Scalar, x: Vector, u: Vector) -> Vector:
        (_height, velocity), (thrust,) = x, u
        return [velocity, thrust - 1.5]

    return Problem(
        dynamics=dynamics,
        start=[10, -2],
        duration=4,
        min_duration=0,
        running_cost=lambda xp, t, x, u: u[0],
        goal=[0, 0],
        input_bounds=(0, 3),
        state_bounds=([0, -inf], inf),
        input_guess=[1.5],
    )


def mars_landing() -> Problem:
    """Land a point mass on the least fuel, with engines that can't be shut off. After Açıkmeşe and Ploen 2007."""
    exhaust_speed = 225 * 9.807 * cos(27 * DEGREE)  # the engines are canted

    def dynamics(xp: Math, t: Scalar, x: Vector, u: Vector) -> Vector:
        velocity, mass = x[3:6], x[6]
        ax, ay, az = (force / mass for force in u)
        return [*velocity, ax, ay, az - 3.7114, -xp.sqrt(squared_norm(u)) / exhaust_speed]

    def limits(xp: Math, t: Scalar, x: Vector, u: Vector) -> Vector:
        position, thrust = x[:3], xp.sqrt(squared_norm(u))
        glide_slope = xp.sqrt(squared_norm(position)) * sin(4 * DEGREE) - position[2]
        return [4972 - thrust, thrust - 13260, glide_slope]

    return Problem(
        dynamics=dynamics,
        start=[2000, 0, 1500, 100, 0, -75, 1905],
        duration=80,
        min_duration=1,
        horizon=60,
        final_cost=most_mass,
        goal=[*ZERO, *ZERO, FREE],
        path_limits=limits,
        input_guess=[0, 0, 7000],
    )


def powered_descent() -> Problem:
    """Land a rigid body on the Moon on the least fuel, with one gimballed engine that has no effect on its roll.

    After Reynolds, Szmuk, Malyuta, Mesbahi, Açıkmeşe and Carson 2020. The input is the thrust in the body's frame.
    """
    inertia, lever, exhaust_speed = [13600, 13600, 19150], 0.25, 225 * 9.806

    def dynamics(xp: Math, t: Scalar, x: Vector, u: Vector) -> Vector:
        velocity, attitude, omega, mass = x[3:6], x[6:10], x[10:13], x[13]
        ax, ay, az = (force / mass for force in rotate(attitude, u))
        spin_up = angular_acceleration(inertia, omega, [lever * u[1], -lever * u[0], 0])
        burn = -xp.sqrt(squared_norm(u)) / exhaust_speed
        return [*velocity, ax, ay, az - 1.62, *quaternion_rate(attitude, omega), *spin_up, burn]

    def limits(xp: Math, t: Scalar, x: Vector, u: Vector) -> Vector:
        position, attitude, thrust = x[:3], x[6:10], xp.sqrt(squared_norm(u))
        gimbal = thrust * cos(20 * DEGREE) - u[2]
        glide_slope = xp.sqrt(squared_norm(position)) * cos(75 * DEGREE) - position[2]
        tilt = cos(80 * DEGREE) - z_axis(attitude)[2]
        return [6000 - thrust, thrust - 22500, gimbal, glide_slope, tilt]

    return Problem(
        dynamics=dynamics,
        start=[250, 150, 433, -30, 0, -15, *IDENTITY, *ZERO, 3250],
        duration=30,
        min_duration=1,
        horizon=50,
        final_cost=most_mass,
        goal=[0, 0, 30, 0, 0, -1, *[FREE] * 4, *ZERO, FREE],
        final_equality=lambda xp, x: x[7:10],  # upright
        path_limits=limits,
        state_bounds=([-inf] * 10 + [-0.5] * 3 + [2100], [inf] * 10 + [0.5] * 3 + [inf]),
        input_guess=[0, 0, 6000],
    )
