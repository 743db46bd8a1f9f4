"""Pose a problem to IPOPT, to Fatrop and to jquat."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import casadi
import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import DTypeLike

import jquat as jq
from benchmarks.outside import in_c
from benchmarks.published.problem import Problem, Trajectory
from benchmarks.timing import seconds

MAX_STEPS = 256
# By default IPOPT widens every bound a little, which would make it another programme.
IPOPT_OPTIONS = {"max_iter": MAX_STEPS, "bound_relax_factor": 0, "print_level": 0, "sb": "yes"}


class Outcome(NamedTuple):
    converged: bool
    cost: float
    steps: int
    plan: Trajectory  # in float64, whatever the solver's dtype
    seconds: float = 0


Solver = Callable[[Trajectory], Outcome]


class Programme:
    """A problem as CasADi's nonlinear programme. The variables are the states, the inputs and each state's duration."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        horizon, size, symbol = problem.horizon, len(problem.start), casadi.SX.sym
        states = symbol("states", size, horizon + 1)
        inputs = symbol("inputs", problem.input_size, horizon)
        durations = symbol("durations", 1, horizon + 1)
        reached, costs, limits = _stage(problem).map(horizon)(
            np.arange(horizon)[None],
            states[:, :-1],
            inputs,
            durations[:-1] if problem.is_duration_free else problem.duration,
        )
        last = casadi.vertsplit(states[:, -1])
        end_cost = problem.end_cost(casadi, last, durations[-1])
        equalities = casadi.veccat(
            reached - states[:, 1:],
            durations[1:] - durations[:-1] if problem.is_duration_free else casadi.SX(),
            *problem.end_errors(casadi, last),
        )
        self.variables = casadi.veccat(states, inputs, durations)
        self.cost = casadi.sum2(costs) + end_cost
        self.cost_terms = casadi.veccat(costs, end_cost)
        self.rows = casadi.veccat(equalities, limits)
        self.is_equality = np.arange(self.rows.numel()) < equalities.numel()  # the other rows must be at most 0

        duration_box = [problem.duration] * 2 if problem.min_duration is None else [problem.min_duration, np.inf]
        self.low, self.high = (
            self.pack(Trajectory(np.vstack([problem.start, *[state] * horizon]), np.tile(u, (horizon, 1)), duration))
            for state, u, duration in zip(problem.state_box, problem.input_box, duration_box, strict=True)
        )

    def pack(self, plan: Trajectory) -> np.ndarray:
        return np.r_[plan.states.ravel(), plan.inputs.ravel(), np.full(len(plan.states), plan.duration)]

    def unpack(self, variables: np.ndarray) -> Trajectory:
        horizon = self.problem.horizon
        states, inputs = np.split(variables[: -(horizon + 1)], [(horizon + 1) * len(self.problem.start)])
        return Trajectory(states.reshape(horizon + 1, -1), inputs.reshape(horizon, -1), float(variables[-1]))

    def ipopt(self, **options: Any) -> Solver:
        solver = casadi.nlpsol(
            "ipopt",
            "ipopt",
            {"x": self.variables, "f": self.cost, "g": self.rows},
            {"ipopt": IPOPT_OPTIONS | options, "print_time": False, "show_eval_warnings": False},
        )
        lowest_rows = np.where(self.is_equality, 0, -np.inf)

        def solve(guess: Trajectory) -> Outcome:
            found = solver(x0=self.pack(guess), lbx=self.low, ubx=self.high, lbg=lowest_rows, ubg=0)
            stats, plan = solver.stats(), self.unpack(found["x"].full().ravel())
            return Outcome(stats["success"], float(found["f"]), stats["iter_count"], plan)

        return solve


def _stage(problem: Problem) -> Any:
    """Return CasADi's function from `(step, x, u, duration)` to the next state, the cost and the path limits."""
    step, duration = casadi.SX.sym("step"), casadi.SX.sym("duration")
    x, u = casadi.SX.sym("x", len(problem.start)), casadi.SX.sym("u", problem.input_size)
    args = casadi, step, casadi.vertsplit(x), casadi.vertsplit(u), duration
    reached, limits = casadi.vertcat(*problem.next_state(*args)), casadi.vertcat(*problem.step_limits(*args))
    return casadi.Function("stage", [step, x, u, duration], [reached, problem.step_cost(*args), limits])


def by_ipopt(problem: Problem, **options: Any) -> Solver:
    """Return a function that solves the problem from a guess. The options are IPOPT's."""
    return Programme(problem).ipopt(**options)


def by_fatrop(problem: Problem) -> Callable[[Trajectory], in_c.Outcome]:
    """The state ends with the duration, if that is free."""
    size, stage, is_free = len(problem.start), _stage(problem), problem.is_duration_free

    def step(t: Any, x: Any, u: Any, _: Any) -> Any:
        reached, cost, limits = stage(t, x[:size], u, x[size] if is_free else problem.duration)
        return casadi.vertcat(reached, x[size] if is_free else []), cost, limits

    def final(x: Any, _: Any) -> Any:
        last, duration = casadi.vertsplit(x[:size]), x[size] if is_free else problem.duration
        return problem.end_cost(casadi, last, duration), casadi.vertcat(*problem.end_errors(casadi, last)), []

    box = np.c_[problem.state_box, [problem.min_duration, np.inf]] if is_free else problem.state_box
    solve = in_c.solver(in_c.Stages(step, final, problem.horizon, box, problem.input_box, size), "fatrop")

    def timed(guess: Trajectory) -> in_c.Outcome:
        states = np.pad(guess.states, ((0, 0), (0, int(is_free))), constant_values=guess.duration)
        first = solve(states, guess.inputs)
        return solve(states, guess.inputs) if first.converged else first  # like jquat, it is timed with a warm cache

    return timed


def jquat_plan(problem: Problem, guess: Trajectory, max_steps: int = MAX_STEPS) -> jq.optim.Plan:
    """Call `trajectory` in JAX's default dtype. The state is `(x,)`, or `(x, duration)` if that is free.

    The bounds on the states and on the duration become inequalities.
    """
    low, high = problem.state_box

    def state_of(x: Any, duration: Any) -> tuple[Any, ...]:
        return (x, duration) if problem.is_duration_free else (x,)

    def duration_of(state: Any) -> Any:
        return state[1] if problem.is_duration_free else problem.duration

    def at_step(function: Callable[..., Any], state: Any, u: jax.Array, step: jax.Array) -> Any:
        return function(jnp, step, list(state[0]), list(u), duration_of(state))

    def beyond_bounds(state: Any) -> list[Any]:
        too_short = [problem.min_duration - state[1]] if problem.is_duration_free else []
        return [(low - state[0])[np.isfinite(low)], (state[0] - high)[np.isfinite(high)], *too_short]

    return jq.optim.trajectory(
        lambda state, u, step: (jnp.stack(at_step(problem.next_state, state, u, step)), *state[1:]),
        partial(at_step, problem.step_cost),
        state_of(jnp.array(problem.start, float), jnp.array(guess.duration, float)),
        guess.inputs,
        "vector",
        final_cost=lambda state: problem.end_cost(jnp, list(state[0]), duration_of(state)),
        bounds=None if problem.input_bounds is None else tuple(problem.input_box),
        inequality=lambda state, u, step: (beyond_bounds(state), at_step(problem.step_limits, state, u, step)),
        final_equality=lambda state: problem.end_errors(jnp, list(state[0])),
        final_inequality=beyond_bounds,
        states=state_of(guess.states, jnp.full(problem.horizon + 1, guess.duration, float)),
        free=state_of(False, True),
        max_steps=max_steps,
    )


def by_jquat(problem: Problem, dtype: DTypeLike, max_steps: int = MAX_STEPS, is_timed: bool = False) -> Solver:
    """Return a function that solves the problem from a guess, in float32 or float64. Its first call compiles."""
    compiled = jax.jit(partial(jquat_plan, problem))

    def solve(guess: Trajectory) -> Outcome:
        with jax.enable_x64(np.dtype(dtype) == np.float64):
            found = jax.device_get((call := partial(compiled, jax.device_put(guess), max_steps))())
            took = seconds(call) if is_timed else 0
        duration = found.states[1][0] if problem.is_duration_free else problem.duration
        plan = Trajectory(found.states[0].astype(float), found.inputs.astype(float), float(duration))
        return Outcome(bool(found.converged), float(found.cost), int(found.steps), plan, took)

    return solve
