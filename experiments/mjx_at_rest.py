"""Optimise a slew in MJX from all-zero torques, with MJX as it is and with `mju.patch_mjx`.

At rest, mjx.step gives the attitude a zero derivative in the velocity, so the optimiser never starts.
"""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import mujoco
import numpy as np
import optax
from mujoco import mjx
from tqdm import trange

import jquat as jq
from experiments.common.report import argument_parser, publishing
from experiments.figures import mjx_at_rest as figures

SATELLITE = """
<mujoco>
  <option timestep="0.2" gravity="0 0 0" integrator="Euler"/>
  <worldbody>
    <body>
      <freejoint name="hull"/>
      <inertial pos="0 0 0" mass="10" diaginertia="1.2 1.6 2"/>
    </body>
  </worldbody>
  <actuator>
    <motor joint="hull" gear="0 0 0 1 0 0"/>
    <motor joint="hull" gear="0 0 0 0 1 0"/>
    <motor joint="hull" gear="0 0 0 0 0 1"/>
  </actuator>
</mujoco>
"""
AXIS = [1, 2, 2]
RATE_WEIGHT, EFFORT_WEIGHT = 10.0, 0.01  # against the squared miss in radians
WORST_MISS, WORST_RATE = 0.5, 0.1  # °, °/s

Step = Callable[[mjx.Model, mjx.Data], mjx.Data]


def loss(torques: Any, target: Any, model: mjx.Model, step: Step) -> tuple[jax.Array, dict[str, jax.Array]]:
    def advance(data: mjx.Data, torque: jax.Array) -> tuple[mjx.Data, jax.Array]:
        data = step(model, data.replace(ctrl=torque))
        return data, data.qpos[3:]

    end, q = jax.lax.scan(advance, mjx.make_data(model), torques)
    rate_sq, effort = jnp.sum(end.qvel[3:] ** 2), model.opt.timestep * jnp.sum(torques**2)
    value = jq.distance_sq(q[-1], target) + RATE_WEIGHT * rate_sq + EFFORT_WEIGHT * effort
    return value, {"miss_deg": jnp.degrees(jq.distance(q, target)), "rate_deg_s": jnp.degrees(rate_sq**0.5)}


def optimise(target: Any, model: mjx.Model, step: Step, steps: int, iterations: int) -> dict[str, Any]:
    """Return the torques, and the scores at the start and after each iteration."""
    optimizer = optax.adam(optax.cosine_decay_schedule(0.01, iterations), b1=0.95, b2=0.99)

    @jax.jit
    def descend(torques: Any, state: Any) -> tuple[Any, Any, dict[str, jax.Array]]:
        gradient, scores = jax.grad(loss, has_aux=True)(torques, target, model, step)
        updates, state = optimizer.update(gradient, state)
        return optax.apply_updates(torques, updates), state, scores | {"slope": jnp.linalg.norm(gradient)}

    moved = jnp.zeros((steps, model.nu))
    state, history = optimizer.init(moved), []
    for _ in trange(iterations + 1, desc=step.__name__, leave=False, disable=None):
        torques = moved
        moved, state, scores = descend(torques, state)
        history.append(jax.device_get(scores))
    return jax.tree.map(lambda *scores: np.stack(scores), *history) | {"torques": torques}


def main(argv: Sequence[str] | None = None) -> None:
    parser = argument_parser("mjx_at_rest", __doc__)
    parser.add_argument("--angle", type=float, default=170.0, help="of the slew, ° (default: %(default)s)")
    parser.add_argument("--steps", type=int, default=50, help="of 0.2 s each (default: %(default)s)")
    parser.add_argument("--iterations", type=int, default=300, help="of Adam (default: %(default)s)")
    args = parser.parse_args(argv)
    if not (0 < args.angle <= 180 and args.steps >= 2 and args.iterations >= 1):
        parser.error("give an --angle in (0, 180], 2 or more --steps, and 1 or more --iterations")

    model = mjx.put_model(mujoco.MjModel.from_xml_string(SATELLITE))
    target = jq.from_axis_angle(AXIS, np.radians(args.angle))
    steppers: dict[str, Step] = {"mjx": mjx.step, "jquat": jq.mju.patch_mjx(mjx.step)}
    runs = {key: optimise(target, model, step, args.steps, args.iterations) for key, step in steppers.items()}
    results = {
        key: {
            "first_slope": run["slope"][0],
            "miss_deg": run["miss_deg"][-1, -1],
            "rate_deg_s": run["rate_deg_s"][-1],
            "torques": run["torques"],
        }
        for key, run in runs.items()
    }
    miss, rate = results["jquat"]["miss_deg"], results["jquat"]["rate_deg_s"]
    if not (miss < WORST_MISS and rate < WORST_RATE):
        raise SystemExit(f"error: ended {miss:.2f}° off at {rate:.2f}°/s; raise --iterations or --steps")
    figures.print_summary(results)
    with publishing(args.out, results) as folder:
        figures.comparison(runs, float(model.opt.timestep)).savefig(folder / "mjx_at_rest.png")


if __name__ == "__main__":
    main()
