"""Slews from rest to rest. The state starts with the attitude and the angular velocity."""

from collections.abc import Callable
from math import cos, inf

from benchmarks.published.algebra import (
    DEGREE,
    IDENTITY,
    ZERO,
    Math,
    Scalar,
    Vector,
    angular_acceleration,
    attitude_error,
    dot,
    from_axis_angle,
    quaternion_rate,
    squared_norm,
    z_axis,
)
from benchmarks.published.problem import FREE, Problem, least_effort, least_time, within

AT_REST = (FREE, FREE, FREE, FREE, *ZERO)


def rigid_body(*inertia: float) -> Callable[[Math, Scalar, Vector, Vector], Vector]:
    """Return the dynamics of a body whose inputs are torques about its first principal axes."""

    def dynamics(xp: Math, t: Scalar, x: Vector, u: Vector) -> Vector:
        attitude, omega, torque = x[:4], x[4:], [*u, *ZERO[len(u) :]]
        return [*quaternion_rate(attitude, omega), *angular_acceleration(inertia, omega, torque)]

    return dynamics


def fastest_slew() -> Problem:
    """Roll the X-ray Timing Explorer by 150° in least time. After Fleming, Sekhavat and Ross 2010."""
    target = from_axis_angle([1, 0, 0], 150 * DEGREE)
    return Problem(
        dynamics=rigid_body(5621, 4547, 2364),
        start=[*IDENTITY, *ZERO],
        duration=30,
        min_duration=1,
        horizon=60,
        final_cost=least_time,
        goal=AT_REST,
        final_equality=lambda xp, x: attitude_error(target, x[:4]),
        input_bounds=(-50, 50),
        input_guess=ZERO,
        end_guess=[*target, *ZERO],
    )


def keep_out() -> Problem:
    """Turn with least effort, and keep a telescope on the z axis 30° from the Sun. After Kim and Mesbahi 2004."""
    target, sun = from_axis_angle([0, 1, 0], 120 * DEGREE), [0.85, 0.15, 0.255**0.5]
    return Problem(
        dynamics=rigid_body(100, 200, 300),
        start=[*IDENTITY, *ZERO],
        duration=60,
        horizon=60,
        running_cost=least_effort,
        goal=AT_REST,
        final_equality=lambda xp, x: attitude_error(target, x[:4]),
        path_limits=lambda xp, t, x, u: [dot(z_axis(x[:4]), sun) - cos(30 * DEGREE)],
        input_bounds=(-1, 1),
        input_guess=ZERO,
        end_guess=[*target, *ZERO],
    )


def two_torques() -> Problem:
    """Turn to a target that is nearly about z, with no torque about z. After Krishnan, McClamroch and Reyhanoglu."""
    target = from_axis_angle([0.2, 0.3, 1], 60 * DEGREE)
    return Problem(
        dynamics=rigid_body(100, 250, 350),
        start=[*IDENTITY, *ZERO],
        duration=120,
        horizon=60,
        running_cost=least_effort,
        goal=AT_REST,
        final_equality=lambda xp, x: attitude_error(target, x[:4]),
        input_bounds=(-1, 1),
        input_guess=[0, 0],
        end_guess=[*target, *ZERO],
    )


def gyroscopes() -> Problem:
    """Roll by four control moment gyroscopes, which meet a singularity on the way. After Wie, Bailey and Heiberg 2002.

    The last four states are the gimbals' angles, and the inputs their rates. The first gimbal must return to 0.
    """
    target, inertia = from_axis_angle([1, 0, 0], 47 * DEGREE), [21400, 20100, 5000]

    def momentum(sines: Vector, cosines: Vector) -> Vector:
        """Add up rotors of 1,000 N m s, on a pyramid whose skew angle has a cosine of 0.6."""
        (s1, s2, s3, s4), (c1, c2, c3, c4) = sines, cosines
        return [1000 * (0.6 * (s3 - s1) + c4 - c2), 1000 * (0.6 * (s4 - s2) + c1 - c3), 800 * sum(sines)]

    def dynamics(xp: Math, t: Scalar, x: Vector, u: Vector) -> Vector:
        attitude, omega, gimbals = x[:4], x[4:7], x[7:]
        sines, cosines = [xp.sin(angle) for angle in gimbals], [xp.cos(angle) for angle in gimbals]
        torque = momentum(  # minus the momentum's rate, since that is linear in the sines and cosines
            [-cosine * rate for cosine, rate in zip(cosines, u, strict=True)],
            [sine * rate for sine, rate in zip(sines, u, strict=True)],
        )
        spin_up = angular_acceleration(inertia, omega, torque, momentum(sines, cosines))
        return [*quaternion_rate(attitude, omega), *spin_up, *u]

    return Problem(
        dynamics=dynamics,
        start=[*IDENTITY, *ZERO, 0, 0, 0, 0],
        duration=12,
        min_duration=1,
        horizon=60,
        running_cost=lambda xp, t, x, u: 1 + 0.1 * squared_norm(u),
        goal=[*AT_REST, 0, FREE, FREE, FREE],
        final_equality=lambda xp, x: attitude_error(target, x[:4]),
        input_bounds=(-2, 2),
        state_bounds=within(*[inf] * 4, *[10 * DEGREE] * 3, *[inf] * 4),
        input_guess=[0] * 4,
        end_guess=[*target, *ZERO, 0, 0, 0, 0],
    )
