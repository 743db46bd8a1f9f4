"""Race one warm tick of the manual's drone, solved to convergence, against Fatrop in C from its own shifted plan."""

from functools import partial
from typing import Any

import casadi
import jax
import numpy as np
from casadi import DM, sumsqr, vertcat

import jquat as jq
from benchmarks import flights
from benchmarks.outside import in_c
from benchmarks.outside.with_casadi import exp, log, product, rotate
from benchmarks.timing import seconds

_BARRIERS = 1e-3, 1e-5, 1e-7  # Fatrop's first; it keeps the best
_WARM = {"bound_push": 1e-6, "bound_frac": 1e-6}  # so that it starts where its plan is
_SMALL = 1e-12  # a smaller square takes the series, since these formulas have no second derivative at zero


def stages(example: Any) -> in_c.Stages:
    """The data is the tick. A fifth input is the intrusion into the obstacle, which is what the penalty charges for."""
    moments, mixer, up, dt = *(DM(np.asarray(x)) for x in (example.MOMENTS, example.MIXER, example.UP)), example.DT

    def field(x: Any, forces: Any) -> Any:
        acceleration = rotate(x[6:10], up) * casadi.sum1(forces) / example.MASS - 9.81 * up
        return vertcat(
            x[3:6], acceleration, x[10:], (mixer @ forces - casadi.cross(x[10:], moments * x[10:])) / moments
        )

    def plus(x: Any, delta: Any) -> Any:
        return vertcat(x[:6] + delta[:6], product(x[6:10], _turn(delta[6:9])), x[10:] + delta[9:])

    def wanted(tick: Any) -> Any:
        return vertcat(casadi.sin(example.RATE * dt * tick), casadi.sin(2 * example.RATE * dt * tick) / 2, 1)

    def tracking(x: Any, tick: Any) -> Any:
        slip = x[3:6] - (wanted(tick + 1) - wanted(tick - 1)) / (2 * dt)
        angle_sq = casadi.if_else(sumsqr(x[7:10]) < _SMALL, 4 * sumsqr(x[7:10]), sumsqr(log(x[6:10])))
        return 100 * sumsqr(x[:3] - wanted(tick)) + sumsqr(slip) + angle_sq + 0.05 * sumsqr(x[10:])

    def step(t: Any, x: Any, u: Any, tick: Any) -> Any:
        forces, intrusion = (
            example.THRUST * u[:4] ** 2,
            example.RADIUS**2 - sumsqr(x[:2] - np.asarray(example.OBSTACLE)),
        )
        reached = plus(x, dt * field(plus(x, dt / 2 * field(x, forces)), forces))
        return (
            reached,
            tracking(x, tick + t) + 0.1 * sumsqr(u[:4] - example.HOVER) + flights.PRICE * u[4],
            intrusion - u[4],
        )

    def final(x: Any, tick: Any) -> Any:
        return 5 * tracking(x, tick + example.HORIZON), [], []

    inputs = [[0] * 5, [flights.LIGHT[1]] * 4 + [np.inf]]
    return in_c.Stages(step, final, example.HORIZON, np.outer([-1, 1], [np.inf] * 13), inputs, given=13, data=1)


def _turn(v: Any) -> Any:
    return casadi.if_else(sumsqr(v) < _SMALL, vertcat(1 - sumsqr(v) / 8, v / 2), exp(v))


def race() -> list[dict[str, Any]]:
    """Every solver gets the states of one flight through light gusts, with the first tick's plan to start from."""
    example, (gusts, _) = flights.drone(True), flights.weather(*flights.LIGHT, 1)
    solve = jax.jit(lambda x, plan, tick: example.solve(x, jq.optim.shift(plan), tick))
    x = example.UP, np.zeros(3), jq.identity(), np.zeros(3)
    plan = solve(x, example.solve(x, np.full((example.HORIZON, 4), example.HOVER), 0, max_steps=0), 0)
    peers = {f"Fatrop, barrier {mu:g}": in_c.solver(stages(example), "fatrop", mu_init=mu, **_WARM) for mu in _BARRIERS}
    guesses = dict.fromkeys(peers, (np.hstack(plan.states), np.pad(plan.inputs, ((0, 0), (0, 1)))))
    runs: dict[str, list[Any]] = {name: [] for name in ["jquat", *peers]}
    for tick, gust in enumerate(gusts[0], 1):
        position, velocity, q, rate = (series[1] for series in plan.states)
        x = position, velocity + gust[:3], q, rate + 5 * gust[3:]
        took, plan = seconds(call := partial(solve, x, plan, tick)), call()
        runs["jquat"].append([plan.converged, plan.steps, plan.cost, took])
        for name, peer in peers.items():
            states, inputs = (np.r_[series[1:], series[-1:]] for series in guesses[name])
            found = peer(np.r_[[np.hstack(x)], states[1:]], inputs, [tick])
            guesses[name] = found.states, found.inputs
            runs[name].append(found[:4])
    return [
        {
            "solver": name,
            "solved": solved.sum(),
            "steps": np.median(steps),
            "cost": cost.mean(),
            "ms": 1000 * np.median(took),
        }
        for name, (solved, steps, cost, took) in ((name, np.array(run, float).T) for name, run in runs.items())
    ]
