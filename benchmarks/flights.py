"""Fly the manual's Crazyflie through gusts, with full solves and with one step of the solver at each tick."""

import runpy
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

TICKS, FULL = 125, 256  # one lap, and the solver's usual limit on its steps
PRICE = 1e4
LIGHT, STRONG = (0.02, 18.0), (0.08, 17.2)  # each tick's gust in m/s, and the rotors' limit in krpm. It hovers at 16


class Flights(NamedTuple):
    positions: np.ndarray  # (flights, ticks, 3)
    krpm: np.ndarray
    costs: np.ndarray  # (flights,), with the penalty
    steps: np.ndarray
    converged: np.ndarray
    seconds: float  # per tick


@cache
def drone(x64: bool) -> Any:
    with jax.enable_x64(x64):
        return SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[1] / "docs/examples/closed_loop.py")))


def weather(strength: float, limit: float, count: int) -> tuple[np.ndarray, float]:
    return strength * np.stack([np.random.default_rng(seed).normal(size=(TICKS, 6)) for seed in range(count)]), limit


def pilot(hessian: str, x64: bool) -> Callable[..., Flights]:
    """Return a function of the gusts, the rotors' limit and `max_steps`, which compiles once."""
    example = drone(x64)

    @jax.jit
    def fly(gusts: Any, most: float, max_steps: int) -> Any:
        x, plans = example.fly(gusts, max_steps, most=most, price=PRICE, hessian=hessian)
        intrusion, krpm = example.RADIUS**2 - jnp.sum((x[0][:, :2] - example.OBSTACLE) ** 2, 1), plans.inputs[:, 0]
        cost = jax.vmap(example.tracking)(x, jnp.arange(TICKS)).sum() + 0.1 * jnp.sum((krpm - example.HOVER) ** 2)
        return x[0], krpm, cost + PRICE * jnp.maximum(intrusion, 0).sum(), plans.steps, plans.converged

    def flights(gusts: np.ndarray, limit: float, max_steps: int) -> Flights:
        with jax.enable_x64(x64):
            jax.block_until_ready(fly(gusts[0], limit, max_steps))
            start = time.perf_counter()
            flown = [jax.device_get(fly(gust, limit, max_steps)) for gust in gusts]
        took = (time.perf_counter() - start) / len(gusts) / TICKS
        return Flights._make([*map(np.stack, zip(*flown, strict=True)), took])

    return flights


def table() -> tuple[list[dict[str, Any]], Flights]:
    """Return the rows, and the flights with the cheapest ticks through strong gusts."""
    rows = []
    for x64 in True, False:
        pilots = {hessian: pilot(hessian, x64) for hessian in ("exact", "cost")}
        for name, (gusts, limit) in ("light", weather(*LIGHT, 20)), ("strong", weather(*STRONG, 100)):
            runs = {(hessian, steps): pilots[hessian](gusts, limit, steps) for steps in (FULL, 1) for hessian in pilots}
            for (hessian, steps), run in runs.items():
                best = runs["exact", FULL].costs
                rows.append(
                    {
                        "dtype": "float64" if x64 else "float32",
                        "gusts": name,
                        "hessian": hessian,
                        "steps": f"{np.median(run.steps):.0f}, after {run.steps[0, 0]} cold" if steps > 1 else "1",
                        "unconverged": int((~run.converged).sum()) if steps > 1 else None,
                        "cost": run.costs.sum() / best.sum(),
                        "worst cost": (run.costs / best).max(),
                        "within 15 %": f"{(run.costs <= 1.15 * best).sum()} of {len(gusts)}",
                        "lowest, m": run.positions[..., 2].min(),
                        "saturated": (run.krpm > 0.995 * limit).any(-1).mean(),
                        "tick, ms": 1000 * run.seconds,
                    }
                )
    return rows, runs["cost", 1]
