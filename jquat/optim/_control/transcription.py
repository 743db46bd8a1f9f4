"""A control problem as a nonlinear programme in all its states and inputs, with its derivatives.

Each step's dynamics are the constraint minus(f(plus(x, δ), u + δu), x′) - δ′ = 0, in the chart at the next state x′.
Its Jacobian in δ′ is then exactly -I. Each step's rows are its equalities, its inequalities, its penalties and its
bounds. A penalty c is the constraint c ≤ b, whose excess b > 0 is added to the cost. The excess has a row of its own.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jquat._base.dense import symmetric_part
from jquat._base.iteration import varying_like
from jquat._base.packing import joined, store
from jquat._base.recomputing import not_recomputed
from jquat._base.sharing import computing_once, pruned
from jquat._base.tracing import Traced, remembered
from jquat._groups.chart import Chart
from jquat._groups.group import FIXED, VECTOR, Group
from jquat._groups.kinds import moving, with_fixed
from jquat.optim._control.model import Model, Values, split


class Path(NamedTuple):
    states: list[Array]  # the leaves that move, with time first
    inputs: Array


class Kinds(NamedTuple):
    """Marks on the rows."""

    is_equality: Array  # as bounds that meet are too
    is_bound: Array
    is_given: Array  # at the first step, moved by nothing, and with no room for a slack
    is_penalty: Array
    is_excess: Array
    partners: Array | None  # the place of each penalty's excess, and the other way round

    def other(self, rows: Array) -> Array:
        """Return each row's partner, or zero."""
        if self.partners is None:
            return jnp.zeros_like(rows)
        return jnp.where(self.is_penalty | self.is_excess, rows[self.partners], jnp.zeros_like(rows))

    def less_excess(self, rows: Array) -> Array:
        return rows - jnp.where(self.is_penalty, self.other(rows), 0)

    def cost(self, values: Values) -> Array:
        return values.cost + jnp.where(self.is_penalty, jnp.maximum(values.rows, 0), 0).sum()

    def violations(self, rows: Array) -> Array:
        is_spared = self.is_given | self.is_penalty
        return jnp.where(is_spared, 0 * rows, jnp.where(self.is_equality, jnp.abs(rows), jnp.maximum(rows, 0)))

    def violation(self, values: Values) -> Array:
        return jnp.maximum(self.violations(values.rows).max(initial=0), jnp.abs(values.defects).max())


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Transcription:
    step: Traced  # (x, u, t) -> the next x, the cost, the equalities, the inequalities and the penalties
    final: Traced  # x -> the last four
    start: list[Array]  # x0's leaves; a fixed leaf has time first instead, once `carrying` has filled it in
    bounds: tuple[Array, ...]  # none, or the lowest and the highest inputs
    groups: tuple[Group, ...] = field(metadata={"static": True})
    free: tuple[bool, ...] = field(metadata={"static": True})  # for each leaf
    is_exact: bool = field(metadata={"static": True})  # or else the Hessian is the cost's alone

    @property
    def chart(self) -> Chart:
        return Chart(list(self.groups), self.start)

    @property
    def is_free(self) -> np.ndarray:
        """Return which numbers of the first state's tangent are optimised."""
        return np.repeat(self.free, self.chart.sizes)

    def movable(self, path: Path) -> Array:
        """Return which numbers of a change of `path` are optimised."""
        horizon, m = path.inputs.shape
        steps, is_input = jnp.arange(horizon + 1)[:, None], np.arange(m + len(self.is_free))[None] < m
        return jnp.where(is_input, steps < horizon, (steps > 0) | np.pad(self.is_free, (m, 0))[None])

    def magnitudes(self, path: Path) -> Array:
        """Return the size that sets each number's rounding, laid out as a change of `path`."""
        inputs = jnp.pad(jnp.abs(path.inputs), ((0, 1), (0, 0)))
        return jnp.concatenate([inputs, jax.vmap(self.chart.magnitudes)(path.states)], 1)

    @remembered()
    def moved(self, path: Path, change: Array, margin: Array) -> tuple[Path, Values]:
        """Return the path after `change`, and its values. An input keeps `margin` of its distance from each bound."""
        m = path.inputs.shape[1]
        inputs = path.inputs + change[:-1, :m]
        if self.bounds:
            low, high = (jnp.clip(bound, -farthest(inputs.dtype), farthest(inputs.dtype)) for bound in self.bounds)
            inputs = jnp.clip(inputs, low + margin * (path.inputs - low), high - margin * (high - path.inputs))
        path = Path(jax.vmap(self.chart.plus)(path.states, change[:, m:]), inputs)
        return path, self.values(path)

    def kinds(self, path: Path) -> Kinds:
        counts, last = row_counts(self.step), row_counts(self.final)
        meeting = [self.bounds[0] == self.bounds[1]] * 2 if self.bounds else []

        def rows(kind: int | None, bounds: list[Array]) -> Array:
            steps, final = (np.repeat(np.arange(4) == kind, sizes) for sizes in (counts, last))
            return jnp.concatenate(
                [jnp.concatenate([np.tile(steps, (len(path.inputs), 1)), *bounds], 1).ravel(), final]
            )

        def first_rows(change: Array) -> Array:
            x = with_fixed(list(self.groups), self.chart.plus(moving(list(self.groups), first), change[m:]), first)
            return jnp.concatenate(self.step(x, path.inputs[0] + change[:m], jnp.zeros((), int))[2:4])

        # A derivative may vanish by chance, so a row is given only if it is the same far to both sides.
        first, m = [x[0] for x in self.whole(path.states)], path.inputs.shape[1]
        far = (1 + self.magnitudes(path)[0]) * uneven(self.movable(path)[0], path.inputs.dtype)
        values, slopes = jax.vmap(lambda change: jax.jvp(first_rows, [change], [far]))(jnp.stack([0 * far, far, -far]))
        is_equality, count = rows(0, meeting), sum(counts[:2])
        is_given = ((values == values[:1]) & (slopes == 0)).all(0) & (is_equality[:count] | (values[0] >= 0))
        is_given = jnp.pad(is_given, (0, len(is_equality) - count))
        is_penalty, is_excess = (rows(kind, [x & False for x in meeting]) for kind in (2, 3))
        places = jnp.arange(len(is_given))
        apart = jnp.where(places < len(places) - sum(last), counts[2], last[2])
        partners = jnp.where(is_penalty, places + apart, places - apart) if counts[2] or last[2] else None
        return Kinds(is_equality, rows(None, [~x for x in meeting]), is_given, is_penalty, is_excess, partners)

    @computing_once
    def values(self, path: Path) -> Values:
        return _values(*self._each(lambda function, _, point, __: function(point), path, None, None))

    @computing_once
    def model(self, path: Path, weight: Array, costates: Array, multipliers: Array) -> Model:
        """Return the values and derivatives, from one `vmap` over time. The Lagrangian has `weight` times the cost."""

        def expand(function: Callable[[Any], Any], chart: Chart, point: Any, weights: Any) -> Any:
            def with_slope(point: Any) -> Any:
                if self.is_exact:
                    values, slope = _slope(weight, not_recomputed(function), chart, point, weights)
                    return (*values, slope), values
                cost, values = not_recomputed(pruned(lambda point: function(point)[:1])), function(point)
                return (*values, _slope(weight, cost, chart, point, ())[1]), values

            return chart.columns(with_slope, point, has_aux=True)

        (steps, values), (final, last) = self._each(expand, path, costates, multipliers)
        before = path.inputs.shape[1], 0
        gradient = jnp.concatenate([steps[0], jnp.pad(final[0], before)[None]])
        hessian = symmetric_part(joined([steps[3], jnp.pad(final[3], before)[None]]))
        final_rows = jnp.pad(final[2], ((0, 0), before))
        return Model(_values(values, last), weight * gradient, hessian, steps[1], steps[2], final_rows)

    def slopes(self, path: Path, costates: Array, multipliers: Array) -> tuple[Array, Values]:
        """Return the Lagrangian's gradient, less the terms -δ′, and the values."""
        (steps, slopes), (final, last) = self._each(partial(_slope, 1), path, costates, multipliers)
        return jnp.concatenate([slopes, jnp.pad(last, (path.inputs.shape[1], 0))[None]]), _values(steps, final)

    def _each(self, action: Callable[..., Any], path: Path, costates: Any, multipliers: Any) -> tuple[Any, Any]:
        """Return `action(function, chart, point, weights)` at each step's (u, x), and at the last x."""
        groups, (horizon, m), states = list(self.groups), path.inputs.shape, self.whole(path.states)

        def at_step(x: Any, u: Array, t: Array, later: Any, bounds: Any, *weights: Any) -> Any:
            def function(point: Any) -> tuple[Array, Array, Array]:
                v, y = point
                reached, cost, *rows = self.step(with_fixed(groups, y, x), v, t)
                rows += [sign * (v - bound) for sign, bound in zip((-1, 1), bounds, strict=False)]
                return varying_like((cost, self.chart.minus(reached, later), _joined(rows)), u)

            point = u, varying_like(moving(groups, x), u)
            return action(function, Chart((VECTOR, groups), point), point, weights)

        def at_end(y: Any) -> tuple[Array, Array, Array]:
            cost, *rows = self.final(with_fixed(groups, y, end))
            return varying_like((cost, cost[None][:0], _joined(rows)), path.inputs)

        width = sum(row_counts(self.step)) + m * len(self.bounds)
        weights, last = (None, None) if multipliers is None else split(multipliers, (horizon, width))
        earlier, later, end = ([x[part] for x in states] for part in (slice(-1), slice(1, None), -1))
        steps = jax.vmap(at_step)(earlier, path.inputs, jnp.arange(horizon), later, self.bounds, costates, weights)
        point = varying_like(moving(groups, end), path.inputs)
        return steps, action(at_end, Chart(groups, point), point, (path.inputs[0, :0], last))

    def whole(self, states: list[Array]) -> list[Array]:
        return with_fixed(list(self.groups), self.with_start(states), self.start)

    def with_start(self, states: list[Array]) -> list[Array]:
        """Return `states` with the part of the first one that is given."""
        pairs = zip(states, self.start, self.groups, self.free, strict=True)
        return [
            x if free or group == FIXED else jnp.concatenate([first[None], x[1:]]) for x, first, group, free in pairs
        ]


def row_counts(function: Traced) -> list[int]:
    """Return how many equalities, inequalities, penalties and excesses the step or the end has."""
    return [x.size for x in (*function.shapes[-3:], function.shapes[-1])]


def farthest(dtype: Any) -> float:
    """A limit beyond this counts as infinite, since the barrier squares its distance."""
    return float(jnp.finfo(dtype).max) ** 0.4


def uneven(marked: Array, dtype: Any) -> Array:
    """Return numbers of order one where `marked`, with which no symmetry of a problem lines up."""
    counts = (jnp.arange(marked.size) % 997).astype(dtype).reshape(marked.shape)
    waves = jnp.sin(2.4 * counts + 1) + 0.5
    return jnp.where(marked, waves + jnp.sign(waves), 0) / 2


def _joined(rows: list[Array]) -> Array:
    """The row of an infinite limit becomes a constant."""
    excess, limit = -jnp.maximum(jax.lax.stop_gradient(rows[2]), 0), farthest(rows[0].dtype)
    equalities, inequalities = rows[0], jnp.concatenate([*rows[1:3], excess, *rows[3:]])
    return jnp.concatenate([equalities, jnp.where(inequalities < -limit, -limit, inequalities)])


def _values(steps: Any, final: Any) -> Values:
    return Values(steps[0].sum() + final[0], store(steps[1]), joined([steps[2].ravel(), final[2]]))


def _slope(weight: Any, function: Callable[[Any], Any], chart: Chart, point: Any, weights: Any) -> tuple[Any, Array]:
    """Return a cost and its constraints, and the gradient of their weighted sum."""
    values, pull_back = jax.vjp(function, point)
    return values, chart.gradient(point, *pull_back((weight * jnp.ones_like(values[0]), *weights)))
