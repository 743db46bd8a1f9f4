"""Fifty optimal-control problems from the literature, in their own units and with their usual naive guesses.

Each problem names its source, with "after" where it is adapted. The equations and constants were not checked against
those papers, so don't compare a cost with a published one: the reference is IPOPT on the same programme.

The problems come in two sets, which are counted separately. `PROBLEMS` holds both.
"""

from collections.abc import Callable

from benchmarks.published import aircraft, processes, robots, rockets, rotorcraft, satellites, textbook, vehicles
from benchmarks.published.problem import Problem


def _by_name(*makers: Callable[[], Problem]) -> dict[str, Problem]:
    return {make.__name__: make() for make in makers}


FIRST = _by_name(
    rockets.goddard,
    rockets.steering,
    robots.robot_arm,
    textbook.hanging_chain,
    rotorcraft.ducted_fan,
    vehicles.electric_car,
    textbook.robbins,
    aircraft.shuttle,
    aircraft.climb,
    robots.free_flyer,
    textbook.rayleigh_mixed,
    processes.tumour,
    rockets.moon_lander,
    textbook.bryson_denham,
    rockets.orbit_raising,
    vehicles.zermelo,
    textbook.fuller,
    robots.cartpole,
    robots.acrobot,
    vehicles.parking,
    rockets.powered_descent,
    rotorcraft.quad_fastest,
    rotorcraft.crazyflie,
    satellites.two_torques,
    satellites.gyroscopes,
    vehicles.truck,
)
SECOND = _by_name(
    aircraft.hang_glider,
    processes.catalyst_mixing,
    textbook.brachistochrone,
    textbook.van_der_pol,
    textbook.double_oscillator,
    processes.dielectrophoresis,
    processes.fishing,
    textbook.hypersensitive,
    robots.container_crane,
    processes.batch_reactor,
    processes.stirred_tank,
    textbook.double_integrator,
    vehicles.dubins_car,
    processes.bioreactor,
    aircraft.shuttle_heating,
    rockets.low_thrust,
    satellites.fastest_slew,
    satellites.keep_out,
    rockets.mars_landing,
    rotorcraft.quad_obstacles,
    rotorcraft.quad_flip,
    aircraft.perching,
    robots.two_link_arm,
    vehicles.race_car,
)
PROBLEMS = FIRST | SECOND
