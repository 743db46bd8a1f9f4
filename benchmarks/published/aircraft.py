"""Flight on wings. The shuttle and the jet are in feet, slugs and seconds."""

from dataclasses import replace
from math import inf, pi

from benchmarks.published.algebra import DEGREE, Math, Scalar, Vector, squared_norm
from benchmarks.published.problem import FREE, Problem, least_effort, least_time, within

GRAVITY = 32.174  # ft/s²
STEEPEST = 89 * DEGREE  # the equations are singular at a right angle
THRUST_FIT = (  # in 1,000 lbf. Rows go with falling powers of the Mach number, and columns with rising ones of height
    (18.74, -31.6, 12.04, -1.785, 0.09417),
    (-78.99, 101.4, -30.28, 3.236, -0.1089),
    (100.8, -77.56, 5.441, 2.864, -0.3355),
    (-33.8, 3.347, 18.13, -5.865, 0.4757),
    (30.21, -0.668, -6.877, 1.951, -0.1512),
)


def smooth_ramp(xp: Math, x: Scalar, width: float) -> Scalar:
    """Return `max(x, 0)` with its corner rounded."""
    return (x + xp.sqrt(x * x + width * width)) / 2


def shuttle() -> Problem:
    """Glide the space shuttle from orbit to the highest latitude. Betts, Practical Methods."""
    area, sea_level_density, mass = 2690, 0.002378, 203000 / GRAVITY

    def dynamics(xp: Math, t: Scalar, x: Vector, u: Vector) -> Vector:
        (height, _longitude, latitude, speed, slope, heading), (attack, bank) = x, u
        radius, degrees = 20902900.0 + height, attack / DEGREE
        loading = 0.5 * area * sea_level_density * xp.exp(-height / 23800) * speed * speed / mass
        lift = loading * (-0.20704 + 0.029244 * degrees)
        drag = loading * (0.07854 - 0.61592e-2 * degrees + 0.621408e-3 * degrees * degrees)
        gravity, level = 0.14076539e17 / radius / radius, xp.cos(slope)
        eastward = speed / radius * level * xp.sin(heading) / xp.cos(latitude)
        return [
            speed * xp.sin(slope),
            eastward,
            speed / radius * level * xp.cos(heading),
            -drag - gravity * xp.sin(slope),
            lift / speed * xp.cos(bank) + level * (speed / radius - gravity / speed),
            lift * xp.sin(bank) / (speed * level) + eastward * xp.sin(latitude),
        ]

    return Problem(
        dynamics=dynamics,
        start=[260000, 0, 0, 25600, -DEGREE, 90 * DEGREE],
        duration=2000,
        min_duration=0,
        horizon=200,
        final_cost=lambda xp, duration, x: -x[2],
        goal=[80000, FREE, FREE, 2500, -5 * DEGREE, FREE],
        input_bounds=([-90 * DEGREE, -STEEPEST], [90 * DEGREE, DEGREE]),
        state_bounds=([0, -inf, -STEEPEST, 1, -STEEPEST, -inf], [inf, inf, STEEPEST, inf, STEEPEST, inf]),
        input_guess=[0, 0],
    )


def shuttle_heating() -> Problem:
    """The same, with the wing's heating kept to 70 BTU/ft²/s. After Betts, Practical Methods, from a banked guess."""

    def heating(xp: Math, t: Scalar, x: Vector, u: Vector) -> Vector:
        (height, _, _, speed, _, _), (attack, _) = x, u
        degrees = attack / DEGREE
        exposure = 1.0672181 - 0.19213774e-1 * degrees + 0.21286289e-3 * degrees**2 - 0.10117249e-5 * degrees**3
        density = 0.002378 * xp.exp(-height / 23800)
        return [exposure * 17700 * xp.sqrt(density) * (1e-4 * speed) ** 3.07 - 70]

    return replace(shuttle(), path_limits=heating, input_guess=[30 * DEGREE, -45 * DEGREE])


def climb() -> Problem:
    """Climb a jet to 65,600 ft in least time. After Bryson's fits for the F-4, whose corners are smoothed here."""
    area, specific_impulse = 530, 1600

    def dynamics(xp: Math, t: Scalar, x: Vector, u: Vector) -> Vector:
        (height, speed, slope, mass), (attack,) = x, u
        mach = speed / xp.sqrt(968.1**2 + 8.57 * smooth_ramp(xp, 36000 - height, 500))
        thrust = 0
        for row in THRUST_FIT:
            thrust = thrust * mach + 1000 * sum(factor * (height / 1e4) ** power for power, factor in enumerate(row))
        supersonic = smooth_ramp(xp, mach - 1.15, 0.02)
        lift_slope = 4.44 - xp.tanh((mach - 1) / 0.06) ** 2 - 0.96 / 0.63 * supersonic
        parasitic = 0.0274 + 0.0144 * xp.tanh((mach - 0.98) / 0.06) - 0.011 * supersonic
        induced = (0.69 + 0.15 * xp.tanh((mach - 0.9) / 0.06) + 0.14 * supersonic) * lift_slope * attack**2
        force = 0.5 * 0.00254 * xp.exp(-height / 27300) * speed * speed * area
        return [
            speed * xp.sin(slope),
            (thrust * xp.cos(attack) - force * (parasitic + induced)) / mass - GRAVITY * xp.sin(slope),
            ((thrust * xp.sin(attack) + force * lift_slope * attack) / mass - GRAVITY * xp.cos(slope)) / speed,
            -thrust / (GRAVITY * specific_impulse),
        ]

    return Problem(
        dynamics=dynamics,
        start=[0, 424.26, 0, 42000 / GRAVITY],
        duration=300,
        min_duration=50,
        final_cost=least_time,
        goal=[65600, 968.148, 0, FREE],
        input_bounds=within(20 * DEGREE),
        state_bounds=([0, 1, -STEEPEST, 1], [69000, 2000, STEEPEST, inf]),
        input_guess=[0],
    )


def hang_glider() -> Problem:
    """Glide as far as possible through a thermal, for a loss of 100 m. After COPS 3.0."""
    density, area, mass = 1.13, 14, 100

    def dynamics(xp: Math, t: Scalar, x: Vector, u: Vector) -> Vector:
        (distance, _height, forward, upward), (lift,) = x, u
        off_centre = (distance / 100 - 2.5) ** 2
        through_air = upward - 2.5 * (1 - off_centre) * xp.exp(-off_centre)
        loading = 0.5 * density * area * xp.sqrt(forward**2 + through_air**2) / mass
        drag = 0.034 + 0.069662 * lift**2
        return [
            forward,
            upward,
            -loading * (lift * through_air + drag * forward),
            loading * (lift * forward - drag * through_air) - 9.81,
        ]

    return Problem(
        dynamics=dynamics,
        start=[0, 1000, 13.23, -1.288],
        duration=100,
        min_duration=1,
        final_cost=lambda xp, duration, x: -x[0],
        goal=[FREE, 900, 13.23, -1.288],
        input_bounds=(0, 1.4),
        state_bounds=([0, -inf, 0, -inf], inf),
        input_guess=[0.7],
        end_guess=[1250, 900, 13.23, -1.288],
    )


def perching() -> Problem:
    """Stall a glider of two flat plates onto a perch, by its elevator. After Moore, Cory and Tedrake 2014."""
    density, wing_area, tail_area, mass, inertia = 1.292, 0.0885, 0.0147, 0.08, 0.0015
    boom, flap = 0.27, 0.022  # from the centre of mass to the hinge, and from there to the elevator's centre

    def normal_force(xp: Math, area: float, angle: Scalar, vx: Scalar, vz: Scalar) -> Scalar:
        return density * area * xp.sqrt(vx * vx + vz * vz) * (xp.sin(angle) * vx - xp.cos(angle) * vz)

    def dynamics(xp: Math, t: Scalar, x: Vector, u: Vector) -> Vector:
        (_, _, pitch, elevator, vx, vz, pitch_rate), (elevator_rate,) = x, u
        tail_pitch, tail_rate = pitch + elevator, pitch_rate + elevator_rate
        tail_vx = vx + boom * pitch_rate * xp.sin(pitch) + flap * tail_rate * xp.sin(tail_pitch)
        tail_vz = vz - boom * pitch_rate * xp.cos(pitch) - flap * tail_rate * xp.cos(tail_pitch)
        wing = normal_force(xp, wing_area, pitch, vx, vz)
        tail = normal_force(xp, tail_area, tail_pitch, tail_vx, tail_vz)
        ax = -(wing * xp.sin(pitch) + tail * xp.sin(tail_pitch)) / mass
        az = (wing * xp.cos(pitch) + tail * xp.cos(tail_pitch)) / mass - 9.81
        return [vx, vz, pitch_rate, elevator_rate, ax, az, -tail * (boom * xp.cos(elevator) + flap) / inertia]

    def soft_landing(xp: Math, duration: Scalar, x: Vector) -> Scalar:
        _, _, pitch, _, *velocities = x
        return 10 * (pitch - pi / 4) ** 2 + squared_norm(velocities)

    return Problem(
        dynamics=dynamics,
        start=[-3.5, 0.1, 0, 0, 7, 0, 0],
        duration=0.8,
        min_duration=0.3,
        horizon=60,
        running_cost=least_effort,
        final_cost=soft_landing,
        goal=[0, 0, *[FREE] * 5],
        input_bounds=(-13, 13),
        state_bounds=([-inf, -inf, -inf, -pi / 3, -inf, -inf, -inf], [inf, inf, inf, pi / 8, inf, inf, inf]),
        input_guess=[0],
    )
