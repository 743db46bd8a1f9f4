"""Bring a tumbling quadrotor back to hover from any attitude, and fly a flip, by optimal control."""

import time
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

import jquat as jq
from experiments.common.report import argument_parser, publishing
from experiments.figures import quadrotor as figures

MASS, INERTIA, GRAVITY = 0.5, np.diag([2.3e-3, 2.3e-3, 4e-3]), 9.81  # kg, kg m², m/s²
ARM, DRAG, MAX_THRUST = 0.175, 0.0245, 4.0  # m, a rotor's torque over its thrust in m, N
# From the four thrusts to the force and the torque in the body frame.
MIXER = np.array([[0] * 4, [0] * 4, [1] * 4, [0, ARM, 0, -ARM], [-ARM, 0, ARM, 0], [DRAG, -DRAG, DRAG, -DRAG]])
HOVER_THRUST = MASS * GRAVITY / 4
DT, STEPS = 0.05, 60
FLIP = np.arange(12, 21)  # the states of the flip, which spans 8 steps

STATE = jq.manifold.concat(3, "rotation", 6)  # position, attitude, velocity, body rate
HOVER = np.eye(13)[3]
# The factors on the error in each of those four, and on the thrusts.
RUNNING, FINAL, FLIPPING, EFFORT = (1, 0.5, 0.3, 0.1), (30, 30, 10, 10), (0.3, 10, 0.1, 0.5), 0.3
NEAR_METRES, NEAR_DEGREES = 0.05, 2.0


def dynamics(x: Array, thrusts: Array, _: Array) -> Array:
    moved = jq.rigid_body.free_step(x[:7], x[7:], MIXER @ thrusts, MASS, INERTIA, DT, gravity=[0, 0, -GRAVITY])
    return jnp.concatenate(moved)


def optimise(start: Array, targets: Array, factors: Array, most_iterations: int, **options: Any) -> jq.optim.Plan:
    """Return the flight from `start`. The guess is the hover thrust, along the targets."""

    def error(x: Array, t: Any) -> Array:
        return jnp.sum((factors[t] * jq.manifold.minus(x, targets[t], STATE)) ** 2) / 2

    return jq.optim.trajectory(
        dynamics,
        lambda x, thrusts, t: error(x, t) + jnp.sum((EFFORT * (thrusts - HOVER_THRUST)) ** 2) / 2,
        start,
        jnp.full((STEPS, 4), HOVER_THRUST, start.dtype),
        STATE,
        final_cost=lambda x: error(x, STEPS),
        bounds=(0, MAX_THRUST),
        states=targets,
        max_steps=most_iterations,
        **options,
    )


def random_starts(count: int, seed: int) -> np.ndarray:
    """Return states within a metre of the origin on each axis, at any attitude, tumbling at up to 5 rad/s."""
    random = np.random.default_rng(seed)
    axes = random.normal(size=(count, 3))
    omega = random.uniform(0, 5, (count, 1)) * axes / np.linalg.norm(axes, axis=1, keepdims=True)
    q = jq.random_uniform(jax.random.key(seed), count)
    starts = np.c_[random.uniform(-1, 1, (count, 3)), q, random.uniform(-1, 1, (count, 3)), omega]
    starts[:2] = HOVER, np.eye(13)[4]  # already at hover, and exactly upside down
    return starts


def goals(flip: bool) -> tuple[np.ndarray, np.ndarray]:
    """Return the target and the factors for each state."""
    targets, factors = np.tile(HOVER, (STEPS + 1, 1)), np.array([RUNNING] * STEPS + [FINAL])
    if flip:  # speed up for half of it, and slow down for the other half
        rate = np.pi / (2 * DT) * (1 - np.abs(np.linspace(-1, 1, len(FLIP))))
        angle = DT * (np.cumsum(rate) - rate / 2)
        targets[FLIP, 3:7], targets[FLIP, 10], factors[FLIP] = jq.from_axis_angle([1, 0, 0], angle), rate, FLIPPING
    return targets, factors.repeat(3, axis=1)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argument_parser("quadrotor", __doc__)
    parser.add_argument("--starts", type=int, default=100, help="how many to recover (default: %(default)s)")
    parser.add_argument("--iterations", type=int, default=100, help="the most for each (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=0, help="of the starts (default: %(default)s)")
    args = parser.parse_args(argv)
    if args.starts < 2 or args.iterations < 1 or args.seed < 0:
        parser.error("--starts must be at least 2, --iterations at least 1, and --seed at least 0")

    starts = np.r_[random_starts(args.starts, args.seed), [HOVER]]  # the flip comes last
    all_goals = jax.tree.map(lambda *each: np.array(each, np.float32), *[goals(False)] * args.starts, goals(True))
    problems = starts.astype(np.float32), *all_goals, args.iterations
    with jax.default_matmul_precision("highest"):
        solve = jax.jit(jax.vmap(optimise, (0, 0, 0, None))).lower(*problems).compile()
    began = time.perf_counter()
    solved = jax.device_get(solve(*problems))
    seconds = (time.perf_counter() - began) / solved.steps.max()

    metres = np.linalg.norm(solved.states[:, -1, :3], axis=1)
    degrees = np.degrees(jq.angle(solved.states[:, -1, 3:7]))
    arrived = (metres <= NEAR_METRES) & (degrees <= NEAR_DEGREES)
    turns = DT * np.asarray(jq.angular_velocity(solved.states[-1, FLIP, 3:7], DT))[:, 0]
    results = {
        "successes": arrived[:-1].sum(),
        "seconds_per_iteration": seconds,
        "recoveries": {
            "starts": starts[:-1],
            "thrusts": solved.inputs[:-1],
            "iterations": solved.steps[:-1],
            "converged": solved.converged[:-1],
            "miss_m": metres[:-1],
            "miss_deg": degrees[:-1],
        },
        "flip": {
            "thrusts": solved.inputs[-1],
            "iterations": solved.steps[-1],
            "turn_deg": np.degrees(turns.sum()),
            "largest_step_rad": turns.max(),
            "arrived": arrived[-1],
        },
    }
    figures.print_summary(results)
    with publishing(args.out, results) as folder:
        figures.paths(solved.states, solved.inputs[-1], FLIP, DT, MAX_THRUST).savefig(folder / "quadrotor.png")


if __name__ == "__main__":
    main()
