"""The smooth problem that one step works on.

Each inequality c ≤ 0 becomes c + s = 0, with a slack s > 0 that the barrier -μ log s keeps positive. All rows but the
bounds are soft: a step may leave a residual in proportion to the change in the row's multiplier. So a linearisation
that cannot be met still gives a step, and the solution is the same. In restoration there is no cost, the dynamics are
soft too, and a residual is in proportion to the multiplier itself. That minimises the residuals' squares.
"""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from jquat._base.dense import or_one
from jquat._base.iteration import when
from jquat.optim._control import scales, sizes
from jquat.optim._control.iterate import Iterate
from jquat.optim._control.model import Model, Values
from jquat.optim._control.scales import Scales
from jquat.optim._control.sizes import Sizes, beyond
from jquat.optim._control.transcription import Kinds, Transcription, farthest

FIRST_BARRIER = 0.1  # as in IPOPT
_FIRST_SLACK = 0.01  # of the row's scale
_LEAST_MULTIPLIER = 1e-4  # of μ / s
_SOFTNESS = 0.03  # times the barrier. At 1, a free duration collapses before the goal can hold it
_LEAST_SOFTNESS = {4: 1e-4, 8: 1e-8}  # by the dtype's bytes. A stiffer row would round away the cost's curvature
_SHARPEST = 1e8  # times the cost's curvature
_LEAST_REACH = 1e-3, 1e-6  # of the scale of an equality or an inequality that the inputs cannot move at first order
_FAR = 0.1  # with a row violated by this much of its scale, no scale falls
_GIVE = 100  # times the barrier, so that the dynamics harden as restoration goes on


class Subproblem(NamedTuple):
    problem: Transcription
    kinds: Kinds
    model: Model
    slopes: Array  # the sizes of the terms in the cost's gradient, with the penalties'
    sizes: Sizes
    scales: Scales
    is_off: Array  # rows that nothing moves, and that hold or are given
    is_restoring: Array
    weights: Array  # of the rows, so that a limit at every step counts about as much as a final one
    softness: Array
    give: Array  # the softness of the dynamics
    cost: Array  # the scale of one step's share of the objective
    mu: Array
    slacks: Array
    multipliers: Array

    @property
    def has_slack(self) -> Array:
        return ~self.kinds.is_equality & ~self.is_off

    @property
    def whole_cost(self) -> Array:
        return len(self.model.dynamics) * self.cost

    def residuals(self, values: Values, slacks: Array) -> tuple[Array, Array]:
        """Return the defects and the rows' residuals, where they are beyond rounding."""
        rows = values.rows + self.kinds.less_excess(jnp.where(self.has_slack, slacks, 0))
        rows = jnp.where(self.kinds.is_bound | self.kinds.is_excess | self.is_off, 0, rows)
        return beyond(values.defects, self.sizes.defect_rounding), beyond(rows, self.sizes.row_rounding)

    def fitted(self, values: Values, slacks: Array) -> Array:
        """Return `slacks`, raised to the room that each row has. A bound's is that room, but may be under an ulp."""
        room, rounding = -values.rows, self.sizes.row_rounding
        is_wrong = (slacks < room - rounding) | (self.kinds.is_bound & (slacks > room + rounding))
        return jnp.where(self.has_slack, jnp.where(is_wrong & (room > 0), room, slacks), 0)

    def errors(self, values: Values, slacks: Array) -> tuple[Array, Array]:
        """Return each state's defects, summed over time, and each row's residual, as fractions of their scales."""
        defects, rows = self.residuals(values, slacks)
        return jnp.abs(defects).sum(0) / self.scales.variables[-len(self.give) :], jnp.abs(rows) / self.scales.rows

    def worst(self, values: Values, slacks: Array | None = None) -> Array:
        """Return the largest of those errors. By default the slacks are the best."""
        return jnp.concatenate(self.errors(values, jnp.maximum(-values.rows, 0) if slacks is None else slacks)).max()

    def objective(self, values: Values, slacks: Array) -> Array:
        defects, rows = self.residuals(values, slacks)
        squares = jnp.sum(defects * (defects / or_one(self.give)[None])) + jnp.sum(
            rows * (rows / or_one(self.softness))
        )
        return jnp.where(self.is_restoring, squares / 2, values.cost + jnp.where(self.kinds.is_excess, slacks, 0).sum())

    def longest(self, positives: Array, changes: Array, margin: Array | float) -> Array:
        """Return the longest fraction of `changes` that leaves a `margin` of each slack, or of its multiplier."""
        fall = jnp.where(self.has_slack, -changes / or_one(positives), 0).max(initial=0)
        return 1 / jnp.maximum(fall / (1 - margin), 1)


def pose(problem: Transcription, kinds: Kinds, now: Iterate, model: Model) -> tuple[Iterate, Subproblem]:
    """Return `now`, with new scales if it needs them, and its subproblem."""
    (horizon, n), values, dtype, is_restoring = now.costates.shape, model.values, now.barrier.dtype, now.goal > 0
    size, violations = sizes.measure(problem, now.path, model), kinds.violations(values.rows)
    old = now.scales._replace(largest=jnp.maximum(now.scales.largest, size.spans))
    is_far = is_restoring | (now.barrier >= FIRST_BARRIER) | (violations > _FAR * old.rows).any()
    slopes = jnp.abs(model.gradient)
    if kinds.partners is not None:
        slopes += model.absolute().pulled_back(0 * now.costates, jnp.where(kinds.is_penalty, now.multipliers, 0))
    priced = model._replace(gradient=slopes)
    scale = when(now.is_stale, lambda: scales.measure(problem, priced, size, violations, old, is_far), old)
    # A redundant equality may lose its slope at the solution, as one of q - goal does. It must not grow stiff then.
    scale = scale._replace(rows=jnp.where(kinds.is_equality, jnp.maximum(scale.rows, old.rows), scale.rows))
    now = now._replace(scales=scale, filter=jnp.where(now.is_stale, jnp.inf, now.filter))
    scale = scale._replace(rows=or_one(scale.rows))

    is_still = model.absolute().along(jnp.ones_like(model.gradient)) == 0
    is_off = kinds.is_given | (is_still & ((values.rows == 0) | (values.rows <= -farthest(dtype))))
    is_off |= kinds.is_penalty & is_restoring
    is_off = jnp.where(kinds.is_excess, kinds.other(is_off), is_off)
    weights = jnp.where(jnp.arange(len(is_off)) < model.rows[..., 0].size, dtype.type(horizon**-0.5), 1)
    soft = jnp.where(is_restoring, scale.rows**2 / weights, softness(model, kinds, scale, violations, now.barrier))
    give = jnp.where(is_restoring, _GIVE * now.barrier * scale.variables[-n:] ** 2 / horizon, 0)
    rest = is_off, is_restoring, weights, jnp.where(kinds.is_bound, 0, soft), give
    posed = Subproblem(
        problem, kinds, model, slopes, size, scale, *rest, scale.cost, scale.cost, now.slacks, now.multipliers
    )
    barrier = when(now.warm_barrier > 0, lambda: jnp.maximum(now.barrier, _warm_barrier(now, posed)), now.barrier)
    return now._replace(barrier=barrier), _with_slacks(now._replace(barrier=barrier), posed)


def _warm_barrier(now: Iterate, posed: Subproblem) -> Array:
    """Return a barrier that leaves room for as much as has changed since the multipliers were found."""
    gradient = posed.model.gradient + posed.model.forces(now.costates, now.multipliers)
    slope = jnp.where(posed.problem.movable(now.path), jnp.abs(gradient) * posed.scales.variables[None], 0).max()
    return jnp.minimum(jnp.maximum(posed.worst(posed.model.values), slope / posed.whole_cost) ** 2, now.warm_barrier)


def _with_slacks(now: Iterate, posed: Subproblem) -> Subproblem:
    """Return `posed` with slacks and multipliers that are safely positive."""
    values, kinds, scale = posed.model.values, posed.kinds, posed.scales
    is_restoring, y = posed.is_restoring, now.multipliers
    first = jnp.maximum(-values.rows, jnp.clip(posed.worst(values), now.barrier, _FIRST_SLACK) * scale.rows)
    first = jnp.where(kinds.is_bound & (values.rows < 0), -values.rows, first)
    first = jnp.where(kinds.is_excess, now.barrier * scale.cost, first)
    warm = jnp.clip(
        now.barrier * scale.cost / or_one(y), values.rows, jnp.sqrt(now.barrier) * scale.rows + jnp.abs(values.rows)
    )
    first = jnp.where((y > 0) & ~kinds.is_excess, warm, first)
    slacks = posed.fitted(values, jnp.where(now.slacks > 0, now.slacks, first))
    cost = jnp.where(is_restoring, or_one(posed.objective(values, slacks)) / len(now.costates), scale.cost)
    central = now.barrier * cost / or_one(slacks)
    positive = jnp.where(y > 0, jnp.maximum(y, _LEAST_MULTIPLIER * central), central)
    if kinds.partners is not None:  # A pair's multipliers add up to 1, and only the smaller keeps its digits.
        positive = jnp.where(kinds.is_excess & (y + kinds.other(y) == 0), 1, positive)
        other = kinds.other(positive)
        paired = jnp.where(positive <= other, jnp.minimum(positive, 0.5), 1 - jnp.minimum(other, 0.5))
        positive = jnp.where(kinds.is_penalty | kinds.is_excess, paired, positive)
    multipliers = jnp.where(posed.has_slack, positive, jnp.where(posed.is_off, 0, y))
    return posed._replace(cost=cost, mu=now.barrier * cost, slacks=slacks, multipliers=multipliers)


def softness(model: Model, kinds: Kinds, scale: Scales, violations: Array, barrier: Array) -> Array:
    """Return how far each row gives way to a unit of force: a small fraction of what the inputs would."""
    terms, whole = model.absolute(), len(model.dynamics) * scale.cost
    # Where the curvature is sharp, as at the tip of a cone, a row has to be stiffer to outweigh it.
    bends = jnp.diagonal(terms.hessian, 0, 1, 2) * scale.reach[None] * (scale.reach / whole)[None]
    reach = jnp.maximum(terms.along(scale.reach[None] / jnp.sqrt(jnp.clip(bends, 1, _SHARPEST))), violations)
    least = jnp.where(kinds.is_equality, _LEAST_REACH[0] * scale.rows, _LEAST_REACH[1] * scale.rows)
    reach = jnp.clip(reach, least, scale.rows)
    fraction = jnp.maximum(_SOFTNESS * barrier, _LEAST_SOFTNESS[barrier.dtype.itemsize])
    return fraction * reach * (reach / whole)
