"""Quadrotors and a ducted fan."""

from dataclasses import dataclass
from math import inf, pi

from benchmarks.published.algebra import (
    DEGREE,
    IDENTITY,
    ZERO,
    Math,
    Scalar,
    Vector,
    angular_acceleration,
    from_axis_angle,
    quaternion_rate,
    squared_norm,
    z_axis,
)
from benchmarks.published.problem import FREE, Problem, least_time, within

GRAVITY = 9.81
HOVERING = (*ZERO, FREE, FREE, FREE, FREE, *ZERO)  # the goal after the position; `level` fixes the attitude


@dataclass(frozen=True)
class Quadrotor:
    """Four rotors in an X. The state is the position, the velocity, the attitude and the angular velocity."""

    mass: float
    inertia: Vector
    lever: float  # from each rotor to the x and y axes
    torque_per_thrust: float

    def rates(self, x: Vector, thrusts: Vector) -> Vector:
        velocity, attitude, omega = x[3:6], x[6:10], x[10:]
        a, b, c, d = thrusts
        push = (a + b + c + d) / self.mass
        ax, ay, az = (push * part for part in z_axis(attitude))
        torque = [self.lever * (a - b - c + d), self.lever * (c + d - a - b), self.torque_per_thrust * (a - b + c - d)]
        spin_up = angular_acceleration(self.inertia, omega, torque)
        return [*velocity, ax, ay, az - GRAVITY, *quaternion_rate(attitude, omega), *spin_up]


def level(xp: Math, x: Vector) -> Vector:
    """Return the vector part of a quadrotor's attitude."""
    return x[7:10]


def quad_fastest() -> Problem:
    """Fly a racing quadrotor between two hovers in least time. After Foehn, Romero and Scaramuzza 2021."""
    craft = Quadrotor(mass=0.85, inertia=[1e-3, 1e-3, 1.7e-3], lever=0.106, torque_per_thrust=0.05)
    return Problem(
        dynamics=lambda xp, t, x, u: craft.rates(x, u),
        start=[*ZERO, *ZERO, *IDENTITY, *ZERO],
        duration=3,
        min_duration=0.1,
        horizon=60,
        final_cost=least_time,
        goal=[10, 4, 2, *HOVERING],
        final_equality=level,
        input_bounds=(0, 6.879),
        state_bounds=within(*[inf] * 10, 15, 15, 0.3),
        input_guess=[craft.mass * GRAVITY / 4] * 4,
    )


def crazyflie() -> Problem:
    """Right a tumbling Crazyflie above a floor. The inputs are rotor speeds, in rad/s. After Carlos et al. 2020."""
    craft = Quadrotor(mass=0.033, inertia=[1.395e-5, 1.395e-5, 2.173e-5], lever=0.0325, torque_per_thrust=0.02442)
    thrust_factor, height = 2.9636e-8, 1.5
    hover_speed = (craft.mass * GRAVITY / 4 / thrust_factor) ** 0.5

    def tracking(xp: Math, t: Scalar, x: Vector, u: Vector) -> Scalar:
        offset, velocity, omega = [x[0], x[1], x[2] - height], x[3:6], x[10:]
        return (
            100 * squared_norm(offset)
            + squared_norm(velocity)
            + 10 * squared_norm(level(xp, x))
            + 0.01 * squared_norm(omega)
            + 5e-6 * squared_norm([speed - hover_speed for speed in u])
        )

    return Problem(
        dynamics=lambda xp, t, x, u: craft.rates(x, [thrust_factor * speed * speed for speed in u]),
        start=[0, 0, height, 1, -0.5, 0.5, *from_axis_angle([1, 0.5, 0], 150 * DEGREE), 3, -2, 1],
        duration=2,
        running_cost=tracking,
        goal=[0, 0, height, *HOVERING],
        final_equality=level,
        input_bounds=(0, 2304),
        state_bounds=([-inf, -inf, 0.2] + [-inf] * 10, inf),
        input_guess=[hover_speed] * 4,
        end_guess=[0, 0, height, *ZERO, *IDENTITY, *ZERO],
    )


def quad_obstacles() -> Problem:
    """Fly a point mass past two pillars, from a guess that goes through them. After Malyuta et al. 2022."""
    pillars = (1, 2, 4), (2, 5, 2.25)  # the centre, and the inverse square of the radius

    def dynamics(xp: Math, t: Scalar, x: Vector, u: Vector) -> Vector:
        velocity, (ax, ay, az) = x[3:], u
        return [*velocity, ax, ay, az - GRAVITY]

    def limits(xp: Math, t: Scalar, x: Vector, u: Vector) -> Vector:
        (east, north, *_), push = x, xp.sqrt(squared_norm(u))
        tilt = 0.5 * push - u[2]  # at most 60°
        inside = [1 - factor * squared_norm([east - cx, north - cy]) for cx, cy, factor in pillars]
        return [0.6 - push, push - 23.2, tilt, *inside]

    return Problem(
        dynamics=dynamics,
        start=[0] * 6,
        duration=2.5,
        horizon=50,
        running_cost=lambda xp, t, x, u: squared_norm(u) / GRAVITY**2,
        goal=[2.5, 6, 0, *ZERO],
        path_limits=limits,
        input_guess=[0, 0, GRAVITY],
    )


def quad_flip() -> Problem:
    """Flip a planar quadrotor once on its way to another hover, in least time. After Hehn, Ritz and D'Andrea 2012."""

    def dynamics(xp: Math, t: Scalar, x: Vector, u: Vector) -> Vector:
        (_, _, vx, vz, pitch), (push, pitch_rate) = x, u
        return [vx, vz, push * xp.sin(pitch), push * xp.cos(pitch) - GRAVITY, pitch_rate]

    return Problem(
        dynamics=dynamics,
        start=[0] * 5,
        duration=1.5,
        min_duration=0.1,
        final_cost=least_time,
        goal=[2.7, 0, 0, 0, 2 * pi],
        input_bounds=([1, -10], [20, 10]),
        input_guess=[GRAVITY, 0],
    )


def ducted_fan() -> Problem:
    """Move a planar ducted fan sideways, trading time against effort. OptimalControlProblems.jl."""
    mass, weight, lever_over_inertia = 2.2, 4, 4

    def dynamics(xp: Math, t: Scalar, x: Vector, u: Vector) -> Vector:
        (_, _, pitch, *velocities), (side, axial) = x, u
        ax = (side * xp.cos(pitch) - axial * xp.sin(pitch)) / mass
        az = (side * xp.sin(pitch) + axial * xp.cos(pitch) - weight) / mass
        return [*velocities, ax, az, lever_over_inertia * side]

    return Problem(
        dynamics=dynamics,
        start=[0] * 6,
        duration=1,
        min_duration=0,
        running_cost=lambda xp, t, x, u: 2 * u[0] ** 2 + u[1] ** 2 + 1000,
        goal=[1, 0, 0, *ZERO],
        input_bounds=([-5, 0], [5, 17]),
        state_bounds=within(inf, inf, 30 * DEGREE, inf, inf, inf),
        input_guess=[0, 0],
        end_guess=[0] * 6,
    )
