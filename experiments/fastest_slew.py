"""Find the fastest rest-to-rest slews of two bodies, from many guesses at once, and compare with published optima."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

import jquat as jq
from experiments.common.report import argument_parser, publishing
from experiments.figures import fastest_slew as figures


class Slew(NamedTuple):
    moments: Any  # kg m²
    limit: Any  # on each torque, N m
    turn: Any  # a rotation vector
    published: Any  # s

    def straight(self) -> Any:
        """Return the time of the bang-bang turn about the one axis."""
        return 2 * (abs(self.moments @ self.turn) / self.limit) ** 0.5


SLEWS = {
    "sphere": Slew(np.ones(3), 1.0, np.radians([0, 0, 180]), 3.2431),  # Bilimoria and Wie, 1993
    "satellite": Slew(np.array([5621.0, 4547, 2364]), 50.0, np.radians([150, 0, 0]), 28.6304),  # Betts, 2010
}
KINDS = "rotation", "vector", "vector"  # the attitude, the rate and the duration


def fastest(slew: Slew, torques: Array) -> jq.optim.Plan:
    """Return the fastest slew that the solver finds from the guess `torques`, `(T, 3)`."""

    def dynamics(x: Any, torque: Array, _: Array) -> Any:
        def field(_: Array, y: Any) -> Any:
            return y[1], (torque - jnp.cross(y[1], slew.moments * y[1])) / slew.moments

        return *jq.manifold.step(field, 0, x[:2], x[2] / len(torques), KINDS[:2]), x[2]

    return jq.optim.trajectory(
        dynamics,
        lambda x, torque, t: x[2] / len(torques),
        (jq.identity((), torques.dtype), jnp.zeros_like(torques[0]), slew.straight()),
        torques,
        KINDS,
        bounds=(-slew.limit, slew.limit),
        final_equality=lambda x: (jq.minus(x[0], jq.from_rotvec(slew.turn)), x[1]),
        final_inequality=lambda x: slew.straight() / 2 - x[2],  # time must not run backwards
        free=(False, False, True),
    )


def guesses(slew: Slew, count: int, steps: int, seed: int) -> np.ndarray:
    """Return random torques, each held for the whole slew."""
    return slew.limit * np.random.default_rng(seed).uniform(-0.5, 0.5, (count, 1, 3)).repeat(steps, 1)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argument_parser("fastest_slew", __doc__)
    parser.add_argument("--guesses", type=int, default=16, help="for each body (default: %(default)s)")
    parser.add_argument("--steps", type=int, default=100, help="torques per slew (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=0, help="of the guesses (default: %(default)s)")
    parser.add_argument("--float32", action="store_true", help="solve in single precision")
    args = parser.parse_args(argv)
    if args.guesses < 1 or args.steps < 4 or args.seed < 0:
        parser.error("--guesses must be at least 1, --steps at least 4, and --seed at least 0")

    solve, results = jax.jit(jax.vmap(fastest, (None, 0))), {}
    for name, slew in SLEWS.items():
        with jax.enable_x64(not args.float32):
            plans = jax.device_get(solve(slew, guesses(slew, args.guesses, args.steps, args.seed)))
        if not plans.converged.any():
            raise SystemExit(f"error: no guess converged for the {name}; give more --guesses or --steps")
        best = np.argmin(np.where(plans.converged, plans.cost, np.inf))
        results[name] = {
            "seconds": plans.cost[best],
            "published_seconds": slew.published,
            "straight_seconds": slew.straight(),
            "torques": plans.inputs[best],
            "attitudes": plans.states[0][best],
            "guesses": {"seconds": plans.cost, "iterations": plans.steps, "converged": plans.converged},
        }
    figures.print_summary(results)
    with publishing(args.out, results) as folder:
        figures.overview(results, {name: slew.turn for name, slew in SLEWS.items()}).savefig(
            folder / "fastest_slew.png"
        )


if __name__ == "__main__":
    main()
