"""Arms, pendulums and other machines."""

from math import inf, pi

from benchmarks.published.algebra import ZERO, Math, Scalar, Vector, squared_norm
from benchmarks.published.problem import Problem, least_effort, least_time, within


def robot_arm() -> Problem:
    """Swing an arm that slides through its pivot by a third of a turn, in least time. COPS 3.0."""
    length, azimuth = 5, 2 * pi / 3

    def dynamics(xp: Math, t: Scalar, x: Vector, u: Vector) -> Vector:
        (reach, _azimuth, polar, *velocities), (force, azimuth_torque, polar_torque) = x, u
        inertia = ((length - reach) ** 3 + reach**3) / 3
        return [*velocities, force / length, azimuth_torque / inertia / xp.sin(polar) ** 2, polar_torque / inertia]

    return Problem(
        dynamics=dynamics,
        start=[4.5, 0, pi / 4, *ZERO],
        duration=1,
        min_duration=0,
        final_cost=least_time,
        goal=[4.5, azimuth, pi / 4, *ZERO],
        input_bounds=(-1, 1),
        state_bounds=([0, -pi, 0, -inf, -inf, -inf], [length, pi, pi, inf, inf, inf]),
        input_guess=ZERO,
        state_guess=lambda fraction: [4.5, azimuth * fraction * fraction, pi / 4, 0, 2 * azimuth * fraction, 0],
    )


def two_link_arm() -> Problem:
    """Move a planar arm with a payload in least time. After Weinreb and Bryson 1985, as posed by Luus."""

    def dynamics(xp: Math, t: Scalar, x: Vector, u: Vector) -> Vector:
        (upper_rate, lower_rate, bend, _upper_angle), (shoulder, elbow) = x, u
        sine, cosine = xp.sin(bend), xp.cos(bend)
        determinant = 31 / 36 + 9 / 4 * sine * sine
        upper_swing = sine * (9 / 4 * cosine * upper_rate**2 + 2 * lower_rate**2)
        lower_swing = sine * (7 / 2 * upper_rate**2 + 9 / 4 * cosine * lower_rate**2)
        return [
            (upper_swing + 4 / 3 * (shoulder - elbow) - 3 / 2 * cosine * elbow) / determinant,
            -(lower_swing - 7 / 3 * elbow + 3 / 2 * cosine * (shoulder - elbow)) / determinant,
            lower_rate - upper_rate,
            upper_rate,
        ]

    return Problem(
        dynamics=dynamics,
        start=[0, 0, 0.5, 0],
        duration=3,
        min_duration=0.1,
        final_cost=least_time,
        goal=[0, 0, 0.5, 0.522],
        input_bounds=(-1, 1),
        input_guess=[0, 0],
    )


def cartpole() -> Problem:
    """Swing a pole up by pushing its cart, with least effort. Kelly 2017."""
    cart, bob, length = 1, 0.3, 0.5

    def dynamics(xp: Math, t: Scalar, x: Vector, u: Vector) -> Vector:
        (_position, angle, speed, rate), (force,) = x, u
        sine, cosine = xp.sin(angle), xp.cos(angle)
        push, mass = bob * length * sine * rate**2 + force, cart + bob * sine * sine
        return [
            speed,
            rate,
            (push + bob * 9.81 * cosine * sine) / mass,
            -(push * cosine + (cart + bob) * 9.81 * sine) / (length * mass),
        ]

    return Problem(
        dynamics=dynamics,
        start=[0] * 4,
        duration=2,
        running_cost=least_effort,
        goal=[1, pi, 0, 0],
        input_bounds=(-20, 20),
        state_bounds=within(2, inf, inf, inf),
        input_guess=[0],
    )


def acrobot() -> Problem:
    """Swing two unit rods upright by a torque at the elbow alone. After ALTRO's example."""
    hanging = [-pi / 2, 0, 0, 0]

    def dynamics(xp: Math, t: Scalar, x: Vector, u: Vector) -> Vector:
        (shoulder, elbow, shoulder_rate, elbow_rate), (torque,) = x, u
        sine, cosine = xp.sin(elbow), xp.cos(elbow)
        m11, m12, m22 = 5 / 3 + cosine, 1 / 3 + cosine / 2, 1 / 3  # the mass matrix
        weight = 4.905 * xp.cos(shoulder + elbow)  # the moment of the second rod's
        on_shoulder = (2 * shoulder_rate + elbow_rate) * elbow_rate * sine / 2 - 14.715 * xp.cos(shoulder) - weight
        on_elbow = torque - shoulder_rate**2 * sine / 2 - weight
        return [
            shoulder_rate,
            elbow_rate,
            (m22 * on_shoulder - m12 * on_elbow) / (m11 * m22 - m12 * m12),
            (m11 * on_elbow - m12 * on_shoulder) / (m11 * m22 - m12 * m12),
        ]

    def tracking(xp: Math, t: Scalar, x: Vector, u: Vector) -> Scalar:
        shoulder, *others = x
        return (squared_norm([shoulder - pi / 2, *others]) + 0.01 * squared_norm(u)) / 2

    return Problem(
        dynamics=dynamics,
        start=hanging,
        duration=5,
        running_cost=tracking,
        goal=[pi / 2, 0, 0, 0],
        input_bounds=(-15, 15),
        input_guess=[0.01],
        end_guess=hanging,
    )


def free_flyer() -> Problem:
    """Bring a planar robot home on the least fuel. Each of its two jets has an input each way. Betts, after Sakawa."""

    def dynamics(xp: Math, t: Scalar, x: Vector, u: Vector) -> Vector:
        (_, _, heading, *velocities), (right_ahead, right_astern, left_ahead, left_astern) = x, u
        force = right_ahead - right_astern + left_ahead - left_astern
        torque = 0.2 * (right_ahead - right_astern - left_ahead + left_astern)
        return [*velocities, force * xp.cos(heading), force * xp.sin(heading), torque]

    return Problem(
        dynamics=dynamics,
        start=[-10, -10, pi / 2, *ZERO],
        duration=12,
        running_cost=lambda xp, t, x, u: sum(u),
        goal=[0] * 6,
        path_limits=lambda xp, t, x, u: [sum(u[:2]) - 1, sum(u[2:]) - 1],
        input_bounds=(0, inf),
        input_guess=[0] * 4,
    )


def container_crane() -> Problem:
    """Hoist and carry a container with the least swing. Both speed limits are met at an end. Sakawa and Shindo 1982."""

    def dynamics(xp: Math, t: Scalar, x: Vector, u: Vector) -> Vector:
        (_trolley, rope, swing, speed, rope_rate, swing_rate), (drive, hoist) = x, u
        swinging = -(drive + 27.0756 * swing + 2 * rope_rate * swing_rate) / rope
        return [speed, rope_rate, swing_rate, drive + 17.2656 * swing, hoist, swinging]

    def sway(xp: Math, t: Scalar, x: Vector, u: Vector) -> Scalar:
        _, _, swing, _, _, swing_rate = x
        return (swing**2 + swing_rate**2) / 2

    return Problem(
        dynamics=dynamics,
        start=[0, 22, 0, 0, -1, 0],
        duration=9,
        running_cost=sway,
        goal=[10, 14, 0, 2.5, 0, 0],
        input_bounds=([-2.83374, -0.80865], [2.83374, 0.71265]),
        state_bounds=within(inf, inf, inf, 2.5, 1, inf),
        input_guess=[0, 0],
    )
