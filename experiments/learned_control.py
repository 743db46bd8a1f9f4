"""Train a small network to stop and point a tumbling body of unknown inertia, beside a tuned PD controller.

Gradients pass through the closed-loop rollouts, which are sharded over every device that JAX sees.
"""

from argparse import Namespace
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array
from jax.experimental.multihost_utils import process_allgather
from tqdm import trange

import jquat as jq
from experiments.common.report import argument_parser, publishing
from experiments.figures import learned_control as figures

DT, HORIZON, MAX_TORQUE = 0.2, 40, 1.0  # s, steps, N m per axis
EFFORT = 0.05  # the weight of torque² beside angle² in the loss
PD_RATE = 0.1  # Adam's, for the logarithms of the gains
GOAL = 1.0  # degrees, for the median final error
Policy = Callable[[Any, Array, Array], Array]  # (parameters, rotation vector, rate) -> torque
Starts = tuple[Array, Array, Array]  # q, omega, inertia


def init_mlp(key: Array, width: int) -> list[Array]:
    keys, normal = jax.random.split(key), jax.nn.initializers.lecun_normal()
    return [normal(keys[0], (6, width)), normal(keys[1], (width, width)), jnp.zeros((width, 3))]


def mlp(weights: list[Array], error: Array, omega: Array) -> Array:
    # With no biases, a body at rest on target gets exactly no torque.
    hidden = jnp.tanh(jnp.concatenate([error, omega], axis=-1) @ weights[0])
    return jnp.tanh(hidden @ weights[1]) @ weights[2]


def pd(log_gains: Array, error: Array, omega: Array) -> Array:
    return -jnp.exp(log_gains[0]) * error - jnp.exp(log_gains[1]) * omega


def sample(key: Array, index: int, batch: int) -> Starts:
    """Return any attitudes, slow tumbles, and principal moments of 1 to 2 kg m² about any axes."""
    keys = jax.random.split(jax.random.fold_in(key, index), 3)
    q, axes = jnp.unstack(jq.random_uniform(keys[0], (batch, 2)), axis=1)
    moments, frame = jax.random.uniform(keys[1], (batch, 1, 3), minval=1, maxval=2), jq.to_matrix(axes)
    return q, 0.3 * jax.random.normal(keys[2], (batch, 3)), (frame * moments) @ frame.mT


@partial(jax.jit, static_argnums=0)
def loss(policy: Policy, params: Any, starts: Starts) -> tuple[Array, Array]:
    """Return the closed loop's mean cost, and the squared angles to the identity, `(HORIZON, batch)`."""
    q, omega, inertia = starts

    def advance(state: tuple[Array, Array], _: None) -> tuple[Any, Any]:
        q, omega = state
        torque = jnp.clip(policy(params, jq.to_rotvec(q), omega), -MAX_TORQUE, MAX_TORQUE)
        q, omega = jq.rigid_body.step(q, omega, torque, inertia, DT)
        return (q, omega), (jq.distance_sq(q, jq.identity()), jnp.sum(torque**2, axis=-1))

    _, (angle_sq, torque_sq) = jax.lax.scan(advance, (q, omega), length=HORIZON)
    return jnp.mean(angle_sq + EFFORT * torque_sq), angle_sq


def train(policy: Policy, params: Any, rate: float, batches: Callable[[int], Starts], steps: int) -> Any:
    """Return the parameters after `steps` fresh batches, and the loss of each, or exit."""
    schedule = optax.warmup_cosine_decay_schedule(0, rate, steps // 10, steps)
    optimizer = optax.chain(optax.clip_by_global_norm(1.0), optax.adam(schedule, b2=0.99))

    @jax.jit
    @jax.shard_map(in_specs=(jax.P(), jax.P(), jax.P("batch")), out_specs=jax.P())
    def descend(params: Any, state: Any, starts: Starts) -> tuple[Any, Any, Array]:
        # Each device differentiates its own copy. A shared one's gradient is summed at every time step.
        own = jax.lax.pcast(params, "batch", to="varying")
        (value, _), gradient = jax.value_and_grad(loss, argnums=1, has_aux=True)(policy, own, starts)
        value, gradient = jax.lax.pmean((value, gradient), "batch")
        updates, state = optimizer.update(gradient, state)
        return optax.apply_updates(params, updates), state, value

    state, history = optimizer.init(params), []
    for step in trange(steps, desc=policy.__name__, leave=False, disable=jax.process_index() > 0 or None):
        params, state, value = descend(params, state, batches(step))
        history.append(float(value))
        if not np.isfinite(history[-1]):
            raise SystemExit(f"error: the loss is {value} at step {step}; lower --learning-rate")
    return params, history


def run(args: Namespace) -> None:
    init_key, train_key, held_out_key = jax.random.split(jax.random.key(args.seed), 3)
    draw = jax.jit(partial(sample, batch=args.batch), out_shardings=jax.P("batch"))
    entrants = (mlp, init_mlp(init_key, args.width), args.learning_rate), (pd, jnp.zeros(2), PD_RATE)
    results: dict[str, Any] = {"devices": jax.device_count(), "processes": jax.process_count()}
    errors = {}
    for policy, params, rate in entrants:
        params, history = train(policy, params, rate, partial(draw, train_key), args.steps)
        value, angle_sq = loss(policy, params, draw(held_out_key, 0))
        errors[name := policy.__name__] = np.degrees(np.sqrt(process_allgather(angle_sq, tiled=True)))
        results[name] = figures.summary(float(value), errors[name][-1], history)
        if not (median := np.median(errors[name][-1])) < GOAL:
            raise SystemExit(f"error: {name}'s median final error is {median:.3g}°; try more --steps")
    results["pd_gains"] = np.exp(params)
    if jax.process_index() == 0:
        figures.print_summary(results)
        with publishing(args.out, results) as folder:
            figures.comparison(results, errors, DT, GOAL).savefig(folder / "learned_control.png")


def main(argv: Sequence[str] | None = None) -> None:
    parser = argument_parser("learned_control", __doc__)
    parser.add_argument("--batch", type=int, default=2048, help="rollouts per step (default: %(default)s)")
    parser.add_argument("--steps", type=int, default=200, help="per controller (default: %(default)s)")
    parser.add_argument("--width", type=int, default=16, help="of the hidden layers (default: %(default)s)")
    parser.add_argument("--learning-rate", type=float, default=0.02, help="the MLP's (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=0, help="of weights and starts (default: %(default)s)")
    parser.add_argument("--distributed", nargs=3, metavar=("HOST:PORT", "N", "ID"), help="run as one of N")
    args = parser.parse_args(argv)
    if not all(x > 0 for x in (args.batch, args.steps, args.width, args.learning_rate)):
        parser.error("--batch, --steps, --width and --learning-rate must be positive")
    if args.distributed:
        address, count, index = args.distributed
        options: Any = {"coordinator_bind_address": address, "cluster_detection_method": "deactivate"}
        jax.distributed.initialize(address, int(count), int(index), **options)
    if args.batch % jax.device_count():
        parser.error(f"--batch must be a multiple of the {jax.device_count()} devices")
    with jax.set_mesh(jax.sharding.Mesh(jax.devices(), "batch")):
        run(args)


if __name__ == "__main__":
    main()
