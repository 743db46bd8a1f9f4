"""Find rest-to-rest slews from zero torque: a batch of targets with Adam, and one with Newton's method."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from scipy.optimize import minimize
from tqdm import tqdm, trange

import jquat as jq
from experiments.common.report import argument_parser, publishing
from experiments.figures import slew as figures

INERTIA = np.array([[1.2, 0.1, -0.2], [0.1, 1.6, 0.15], [-0.2, 0.15, 2.0]])  # kg m²
DURATION = 10.0  # s
RATE_WEIGHT, EFFORT_WEIGHT = 10.0, 0.01  # against the squared miss in radians
WORST_MISS, WORST_RATE = 0.5, 0.1  # °, °/s
# A small trust region keeps each trial's turn per step within what `rollout` accepts.
NEWTON = {"gtol": 1e-7, "maxiter": 100, "initial_trust_radius": 0.25, "max_trust_radius": 0.5}
HALF_TURNS = [[0, 1, 2, 2], [0, -1, -2, -2], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
AWKWARD = np.array([*HALF_TURNS, [1, 0, 0, 0], [-1, 0, 0, 0]], float)


def fly(torques: Any) -> tuple[jax.Array, jax.Array]:
    return jq.rigid_body.rollout(jq.identity(), jnp.zeros(3), torques, INERTIA, DURATION / torques.shape[-2])


def loss(torques: Any, target: Any) -> tuple[jax.Array, dict[str, jax.Array]]:
    q, omega = fly(torques)
    miss_sq, rate_sq = jq.distance_sq(q[-1], target), jnp.sum(omega[-1] ** 2)
    effort = DURATION * jnp.mean(jnp.sum(torques**2, axis=-1))
    value = miss_sq + RATE_WEIGHT * rate_sq + EFFORT_WEIGHT * effort
    miss, rate = jnp.degrees(jnp.sqrt(miss_sq)), jnp.degrees(jnp.sqrt(rate_sq))
    return value, {"miss_deg": miss, "rate_deg_s": rate, "effort": effort}


def adam(targets: Any, steps: int, iterations: int) -> tuple[jax.Array, dict[str, np.ndarray]]:
    """Return each target's torques, and their scores at the start and after each iteration."""
    optimizer = optax.adam(optax.cosine_decay_schedule(0.01, iterations), b1=0.95, b2=0.99)

    @jax.jit
    def descend(torques: Any, state: Any) -> tuple[Any, Any, dict[str, jax.Array]]:
        gradient, scores = jax.vmap(jax.grad(loss, has_aux=True))(torques, targets)
        updates, state = optimizer.update(gradient, state)
        slope = jnp.linalg.norm(gradient, axis=(1, 2))
        return optax.apply_updates(torques, updates), state, scores | {"slope": slope}

    moved = jnp.zeros((len(targets), steps, 3))
    state, history = optimizer.init(moved), []
    for _ in trange(iterations + 1, desc="Adam", leave=False, disable=None):
        torques = moved
        moved, state, scores = descend(torques, state)
        history.append(jax.device_get(scores))
    return torques, jax.tree.map(lambda *scores: np.stack(scores), *history)


def newton(target: Any, steps: int) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Return one target's torques and scores as `adam` does, or exit."""
    evaluate = jax.jit(jax.value_and_grad(lambda x: loss(x.reshape(steps, 3), target), has_aux=True))
    hessian = jax.jit(jax.hessian(lambda x: loss(x.reshape(steps, 3), target)[0]))
    history, progress = [], tqdm(desc="Newton", leave=False, disable=None)

    def record(x: np.ndarray) -> None:
        (_, scores), gradient = jax.device_get(evaluate(x))
        history.append(scores | {"slope": np.linalg.norm(gradient)})
        progress.update()

    with progress:
        record(start := np.zeros(3 * steps))
        found = minimize(
            lambda x: evaluate(x)[0][0],
            start,
            method="trust-exact",
            jac=lambda x: evaluate(x)[1],
            hess=hessian,
            callback=record,
            options=NEWTON,
        )
    if not history[-1]["slope"] < NEWTON["gtol"]:
        raise SystemExit(f"error: Newton's method did not converge. {found.message}")
    return found.x.reshape(steps, 3), jax.tree.map(lambda *scores: np.stack(scores), *history)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argument_parser("slew", __doc__)
    parser.add_argument("--targets", type=int, default=1024, help="slews at once (default: %(default)s)")
    parser.add_argument("--steps", type=int, default=32, help="torques per slew (default: %(default)s)")
    parser.add_argument("--iterations", type=int, default=400, help="of Adam (default: %(default)s)")
    args = parser.parse_args(argv)
    if args.targets < 1 or args.steps < 20 or args.iterations < 1:
        parser.error("give 1 or more --targets, 20 or more --steps, and 1 or more --iterations")

    targets = np.r_[AWKWARD, jq.random_uniform(jax.random.key(0), (args.targets,))][: args.targets]
    torques, batch = adam(targets, args.steps, args.iterations)
    arrived = (batch["miss_deg"][-1] < WORST_MISS) & (batch["rate_deg_s"][-1] < WORST_RATE)
    if not arrived.all():
        raise SystemExit(f"error: {np.sum(~arrived)} slews did not arrive at rest; raise --iterations")
    with jax.enable_x64():
        best, single = newton(targets[0], args.steps)
    results = {
        "adam": {"targets": targets, "torques": torques} | {key: s[-1] for key, s in batch.items()},
        "newton": {"torques": best, "slopes": single["slope"]} | {key: s[-1] for key, s in single.items()},
    }
    figures.print_summary(results)
    with publishing(args.out, results) as folder:
        figures.overview(results, batch, DURATION, WORST_MISS).savefig(folder / "slew.png")


if __name__ == "__main__":
    main()
