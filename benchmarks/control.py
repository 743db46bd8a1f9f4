"""Race `optim.trajectory` against IPOPT and Fatrop in C, on the same problems, from the same guesses, to 1e-8."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import casadi
import jax
import numpy as np

from benchmarks import ticks
from benchmarks.control_problems import (
    CONE,
    HALF_TURN,
    INERTIA,
    KEEP_OUT,
    WHEEL,
    Problem,
    by_jquat,
    half_turns,
    keep_outs,
    rk4,
)
from benchmarks.outside import in_c
from benchmarks.outside.with_casadi import conj, product
from benchmarks.timing import compile_time, seconds

Outcome = tuple[bool, int, float, float]  # whether it converged, its iterations, its cost and its seconds


def by_casadi(problem: Problem, solver: str, horizon: int) -> Callable[[np.ndarray, np.ndarray], Outcome]:
    """Return a function of the data and the guess. The states start where the guess takes them, as jquat's do."""
    first, join = np.r_[1, np.zeros(6), problem.start], casadi.vertcat
    x, torque = casadi.SX.sym("x", len(first)), casadi.SX.sym("u", 3)

    def field(y: Any) -> Any:
        turning = product(y[0], join(0, y[1] / 2))
        if problem is HALF_TURN:
            return turning, torque, 0
        return (
            turning,
            casadi.DM(np.linalg.inv(INERTIA)) @ (torque - casadi.cross(y[1], casadi.DM(INERTIA) @ y[1] + y[2])),
            -torque,
        )

    def inequality(x: Any, data: Any) -> Any:
        camera = product(product(x[:4], casadi.DM([0, 1, 0, 0])), conj(x[:4]))[1:] / casadi.sumsqr(x[:4])
        return (
            casadi.SX(0, 1)
            if problem is HALF_TURN
            else join(casadi.dot(camera, data[4:]) - CONE, x[7:] - WHEEL, -x[7:] - WHEEL)
        )

    step = casadi.Function("step", [x, torque], [join(*rk4(field, (x[:4], x[4:7], x[7:]), problem.dt(x[7:])))])
    stages = in_c.Stages(
        lambda _, x, u, data: (step(x, u), problem.dt(x[7:]) * problem.power(u), inequality(x, data)),
        lambda x, data: (0, join(product(conj(data[:4]), x[:4])[1:], x[4:7]), []),
        horizon,
        np.outer([-1, 1], np.inf + first),
        np.outer([-1, 1], [problem.limit] * 3),
        given=7 if problem.is_free else len(first),
        data=7,
    )
    solve, rollout = in_c.solver(stages, solver), step.mapaccum(horizon)
    return lambda data, guess: solve(np.c_[first, rollout(first, guess.T).full()].T, guess, data)[:4]


def _timed(compiled: Any) -> Callable[..., Outcome]:
    def solve(*draw: np.ndarray) -> Outcome:
        start = time.perf_counter()
        plan = jax.block_until_ready(compiled(*draw))
        return plan.converged, plan.steps, plan.cost, time.perf_counter() - start

    return solve


def race(problem: Problem, data: np.ndarray, guesses: np.ndarray) -> list[dict[str, Any]]:
    """Solve the draws one by one, with the solvers taking turns."""
    compiled, wait = compile_time(partial(by_jquat, problem), data[0], guesses[0])
    solvers, waits = {"jquat": _timed(compiled)}, {"jquat": wait}
    for name in "IPOPT", "Fatrop":
        start = time.perf_counter()
        solvers[name], waits[name] = by_casadi(problem, name.lower(), guesses.shape[1]), time.perf_counter() - start
    runs: dict[str, list[Any]] = {name: [] for name in solvers}
    for draw in zip(data, guesses, strict=True):
        for name, solve in solvers.items():
            runs[name].append(list(map(float, solve(*draw))))
    rows = []
    for name, outcomes in runs.items():
        solved, steps, cost, took = np.transpose(outcomes)
        row = {
            "solver": name,
            f"solved of {len(data)}": int(solved.sum()),
            "steps": np.median(steps),
            "cost": np.median(cost),
        }
        rows.append(row | {"solve, ms": 1000 * np.median(took), "compile, s": waits[name]})
    return rows


def batch(dtype: Any) -> dict[str, Any]:
    """Time half turns in one `vmap` and in a loop. A GPU gets enough of them to fill it."""
    count = 64 if jax.default_backend() == "cpu" else 4096
    with jax.enable_x64(dtype is np.float64):
        data, guesses = jax.device_put([x.astype(dtype) for x in half_turns(count)])
        single = jax.jit(partial(by_jquat, HALF_TURN))
        batched, draws = jax.jit(jax.vmap(single)), list(zip(data[:64], guesses[:64], strict=True))
        steps = int(batched(data, guesses).steps.sum())
        jax.block_until_ready(single(*draws[0]))
        together = min(seconds(partial(batched, data, guesses)) for _ in range(2))
        apart = min(seconds(lambda: [single(*draw) for draw in draws]) for _ in range(2))
    row = {"dtype": np.dtype(dtype).name, "problems": count, "iterations a second": steps / together}
    return row | {"time per problem, over a loop's": together / count / (apart / len(draws))}


def tables() -> dict[str, list[dict[str, Any]]]:
    with jax.enable_x64():
        return {
            "The fastest half turn, in float64 (medians)": race(HALF_TURN, *half_turns(24)),
            "Slews with wheels and a keep-out cone, in float64 (medians)": race(KEEP_OUT, *keep_outs(100)),
            "A warm tick of the drone's MPC, in float64": ticks.race(),
            "Half turns in one vmap": [batch(np.float64), batch(np.float32)],
        }
