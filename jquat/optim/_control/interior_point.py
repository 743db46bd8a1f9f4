"""The iteration: Newton's method on the barrier problem, with damping where that is not convex, and a line search."""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jquat._base.dense import apply, dot
from jquat._base.iteration import loop_while
from jquat._base.vectors import where
from jquat.optim._control import riccati, scales
from jquat.optim._control.barrier import Rows
from jquat.optim._control.transcription import Expansion, Path, Transcription, Values

_FIRST_BARRIER = 0.3


class Iterate(NamedTuple):
    path: Path
    values: Values
    costates: Array  # the multipliers of the dynamics
    multipliers: Array
    slacks: Array
    scales: scales.Scales
    barrier: Array  # μ, as a fraction of one step's cost
    damping: Array
    least_damping: Array  # raised when a line search fails
    stiffness: Array  # of each row, in the last Newton step
    gains: Array
    steps: Array
    converged: Array
    stuck: Array


class _Limits(NamedTuple):
    """What a dtype can resolve, as fractions of the scales."""

    eps: float
    violation: float
    decrement: float
    barrier: float
    softness: float

    @staticmethod
    def of(dtype: Any) -> "_Limits":
        eps = float(jnp.finfo(dtype).eps)
        return _Limits(eps, max(1e-8, 100 * eps), max(1e-6, 3 * eps**0.5), max(1e-10, eps), max(1e-8, 1e3 * eps))


class _Step(NamedTuple):
    states: Array
    inputs: Array
    costates: Array
    slacks: Array


def solve(problem: Transcription, guess: Path, max_steps: Array) -> Iterate:
    (horizon, m), n, dtype = guess.inputs.shape, problem.chart.zero.size, guess.inputs.dtype
    zero, no, defects = jnp.zeros((), dtype), jnp.array(False), jnp.zeros((horizon, n), dtype)
    rows, gains = jnp.zeros_like(problem.kinds_of_rows(horizon)[0], dtype), jnp.zeros((horizon, m, n + 1), dtype)
    barrier, sizes = zero + (_FIRST_BARRIER if rows.size else _Limits.of(dtype).barrier), scales.blank(guess, n, rows)
    start = guess, Values(zero, defects, rows), defects, rows, rows, sizes, barrier, zero, zero, rows, gains

    def unfinished(now: Iterate) -> Array:
        return (now.steps == 0) | (~now.converged & ~now.stuck & (now.steps < max_steps))

    return loop_while(unfinished, partial(_advance, problem), Iterate(*start, jnp.int32(0), no, no), guess.inputs)


def _advance(problem: Transcription, now: Iterate) -> Iterate:
    limits, first, horizon = _Limits.of(now.barrier.dtype), now.steps == 0, len(now.costates)
    model = problem.expansion(now.path, now.costates, now.multipliers)
    size = scales.measure(problem, now.path, model, now.scales, first, now.barrier > 0.1)
    rows = _rows(problem, now, model, size, limits).restarted(model.values.rows, size.rows, first)

    stiffness, forces = rows.springs(model.values.rows)
    quadratic = model.quadratic(stiffness, forces)
    worst = size.errors(model.values.defects, rows.residuals(model.values.rows, rows.slacks)).max()
    # With no cost, any feasible plan is a minimum, and damping picks a near one.
    is_costless = ~(model.steps.gradient.any() | model.final.gradient.any() | size.curvatures.any())
    now = now._replace(least_damping=jnp.maximum(now.least_damping, 0.1 * is_costless.astype(worst.dtype)))
    damping, policy = _convex_policy(problem, now, quadratic, size, limits)
    dx, du, costates = riccati.forward(quadratic, policy)
    # Newton's decrement: the length of the step in the model's own metric.
    w = jnp.concatenate([du, dx[:-1]], 1)
    curved = jnp.sum(w * apply(quadratic.costs[:, :-1, :-1], w)) + dot(dx[-1], apply(quadratic.final[:-1, :-1], dx[-1]))
    decrement = jnp.sqrt((jnp.abs(curved) + damping * jnp.sum(w * w * size.damping[None])) / (horizon * size.cost))
    # A stationary point is a saddle if it needs damping, and a trap if it breaks a constraint. A nudge leaves either.
    is_stationary, is_convex = (
        decrement <= limits.decrement,
        is_costless | (damping <= min(100 * limits.softness, 1e-3)),
    )
    is_trapped = is_stationary & (worst > 0.01)
    uneven = jnp.sin(jnp.arange(du.size, dtype=du.dtype) % 997 * 2.4 + 1).reshape(du.shape)
    du += jnp.where(
        is_saddle := is_trapped | (is_stationary & ~is_convex), 0.03 * size.inputs[None] * (uneven + 0.5), 0
    )
    changes = model.rows_along(dx, du)
    multipliers = jnp.where(is_saddle, rows.multipliers, forces + stiffness * changes)
    step = _Step(dx, du, costates, rows.slack_steps(changes, multipliers))

    margin = jnp.clip(now.barrier, 1e-4, 0.05)
    full = rows.longest(rows.slacks, step.slacks, margin)
    if rows.slacks.size:  # Soft rows hardly hold a free number at first, and a duration could turn negative.
        full = jnp.where(now.steps < 3, jnp.minimum(full, 0.5 / jnp.abs(dx[0] / size.states).max()), full)
    length, path, values, violation = _line_search(problem, now.path, model.values, rows, size, step, full, is_saddle)
    dy = multipliers - rows.multipliers
    dy *= jnp.where(rows.has_slack & (length > 0), rows.longest(rows.multipliers, dy, margin), length)
    # Damping inflates the costates, and they would then call for more damping.
    costates = (now.costates + length * (costates - now.costates)) * jnp.where(damping > 1e-3, 0.5, 1)
    least_damping = jnp.where(now.least_damping > 1e-3, now.least_damping / 10, 0)

    gap = rows.gap() / size.cost
    is_solved = jnp.maximum(violation, jnp.maximum(decrement, gap)) <= 3 * now.barrier
    barrier = jnp.where(is_solved, jnp.minimum(0.2 * now.barrier, now.barrier**1.5), now.barrier)
    barrier = jnp.where(length > 0.9, jnp.minimum(barrier, 0.03 * jnp.maximum(decrement**2, now.barrier)), barrier)
    is_met = (
        (violation <= limits.violation) & (gap <= limits.violation) & (now.barrier <= limits.barrier) & size.is_settled
    )
    stuck = ~policy.convex | ~jnp.isfinite(violation + model.values.cost) | (damping > 1e12)
    return Iterate(
        path=path,
        values=values,
        costates=costates,
        multipliers=rows.multipliers + dy,
        slacks=rows.slacks + length * step.slacks,
        scales=size,
        barrier=jnp.where(is_trapped & (rows.slacks.size > 0), _FIRST_BARRIER, jnp.maximum(barrier, limits.barrier)),
        damping=damping,
        least_damping=jnp.where(length < 0.02 * full, jnp.maximum(10 * damping, 1e-2), least_damping),
        stiffness=stiffness,
        gains=policy.gains,
        steps=now.steps + 1,
        converged=is_met & is_stationary & is_convex & ~stuck,
        stuck=stuck,
    )


def _rows(problem: Transcription, now: Iterate, model: Expansion, size: scales.Scales, limits: _Limits) -> Rows:
    horizon, (is_equality, is_bound) = len(now.costates), problem.kinds_of_rows(len(now.costates))
    movable = problem.movable(horizon, size.cost.dtype)
    reach = jax.tree.map(jnp.abs, model).rows_along(movable, jnp.ones_like(now.path.inputs))
    is_off = (reach == 0) & (jnp.abs(model.values.rows) <= limits.violation * size.rows + size.row_noise)
    softness = jnp.clip(now.barrier, limits.softness, 0.1) * size.rows * (size.rows / (horizon * size.cost))
    return Rows(
        now.slacks,
        now.multipliers,
        jnp.where(is_bound, 0, softness),
        now.barrier * size.cost,
        is_equality,
        is_bound,
        is_off,
    )


def _convex_policy(
    problem: Transcription, now: Iterate, quadratic: riccati.Quadratic, size: scales.Scales, limits: _Limits
) -> tuple[Array, riccati.Policy]:
    """Return about the least damping that makes the model convex, and the policy with it."""

    def attempt(state: tuple[Array, riccati.Policy]) -> tuple[Array, riccati.Policy]:
        damping = state[0]
        policy = riccati.backward(quadratic, problem.is_free, damping * size.damping, damping * size.start_damping)
        more = jnp.where(
            damping > 0, jnp.where(now.damping > 0, 6, 100).astype(damping.dtype) * damping, now.damping / 4
        )
        return jnp.where(policy.convex, damping, jnp.maximum(more, limits.softness)), policy

    blank = riccati.Policy(
        now.gains,
        jnp.zeros_like(quadratic.costs[:, -len(quadratic.final) :, -len(quadratic.final) :]),
        quadratic.final[0],
        jnp.array(False),
    )
    start = jnp.maximum(now.least_damping, jnp.where(now.damping > 0.1, now.damping / 4, 0)), blank
    return loop_while(lambda state: ~state[1].convex & (state[0] < 1e20), attempt, start, now.costates)


def _line_search(
    problem: Transcription,
    path: Path,
    old: Values,
    rows: Rows,
    size: scales.Scales,
    step: _Step,
    full: Array,
    forced: Array,
) -> tuple[Any, ...]:
    """Return the length of step, the path and the values that it reaches, and the largest residual before or after it.

    A step is halved until it lowers the barrier problem's cost, its violation or its augmented Lagrangian.
    """
    limits = _Limits.of(full.dtype)

    def measures(values: Values, slacks: Array) -> tuple[Array, Array, Array, Array]:
        barrier, penalty = rows.costs(values.rows, slacks)
        work = step.costates * values.defects
        residuals, cost = size.errors(values.defects, rows.residuals(values.rows, slacks)), values.cost + barrier
        return cost, cost + penalty + jnp.sum(work + 0.3 * jnp.abs(work)), residuals.sum(), residuals.max()

    cost, merit, violation, worst = measures(old, rows.slacks)
    noise = 10 * limits.eps * (jnp.abs(old.cost) + size.cost * len(path.inputs))

    def attempt(state: Any) -> Any:
        length = state[0] / 2
        trial = problem.moved(path, length * step.states, length * step.inputs)
        values = problem.values(trial)
        new = measures(values, rows.slacks + length * step.slacks)
        is_closer = (new[2] < (1 - 0.01 * length) * violation) & (worst > limits.violation)
        is_lower = forced | (new[0] < cost + noise) | (new[1] < merit + noise) | is_closer
        return (
            length,
            is_lower & jnp.isfinite(new[1]) & (new[3] < jnp.maximum(1, 1.01 * worst)),
            trial,
            values,
            jnp.maximum(worst, new[3]),
        )

    start = 2 * full, jnp.array(False), path, old, worst
    length, good, *reached = loop_while(lambda state: ~state[1] & (state[0] > 1e-3 * full), attempt, start, path.inputs)
    return where(good, (length, *reached), (0.0, path, old, worst))
