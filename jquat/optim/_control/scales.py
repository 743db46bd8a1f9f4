"""The scales that steer the iteration, so that units do not matter. They have no say in whether it has converged."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jquat._base.dense import or_one
from jquat.optim._control.model import Model, split
from jquat.optim._control.sizes import Sizes, beyond
from jquat.optim._control.transcription import Transcription, farthest

_CHANGE = 10  # the most by which a scale falls, or an idle input's rises, at once, so that the multipliers can follow
_FLOOR = 1e-3  # of a number's largest span, for a plan that vanishes
_HEADROOM = 10  # an input with bounds may grow to this many times what it uses
_CHAIN = 4  # integrations from an input to a state: torque, rate, attitude, velocity, position
_TO_REST = 3  # at each of those, arriving at rest takes this many times what just arriving does
_UNMET = 3  # a need that is this many times what the guess provides has to come from elsewhere
_DEPENDENT = 0.01  # a size that owes this much to a number would grow with it, and so does not limit it
_OFFSET = 0.1  # a state that has hardly moved may yet move by this much of its size, as a quaternion's scalar does
_IDLE = 0.3  # of the change that would cost as much as a step does


class Scales(NamedTuple):
    variables: Array  # (m + n,)
    reach: Array  # (m + n,): how far the inputs can move each
    rows: Array  # zero for one that has not yet been seen to move
    cost: Array  # of one step
    curvatures: Array  # (m + n,): the cost's own, at the guess
    largest: Array  # (m + n,): the spans, in any iterate


def measure(problem: Transcription, model: Model, sizes: Sizes, violations: Array, old: Scales, holds: Array) -> Scales:
    """Return new scales, which are at least the `old` if those `holds`. At the guess they are all zero."""
    (horizon, n), terms, is_first = model.values.defects.shape, model.absolute(), old.cost == 0
    m = len(sizes.spans) - n
    is_angle, is_free = (np.pad(marks, (m, 0)) for marks in (problem.chart.is_angle, problem.is_free))
    slopes, bends = terms.gradient.sum(0) / horizon, jnp.diagonal(terms.hessian, 0, 1, 2).sum(0) / horizon
    curvatures = jnp.where(is_first, bends, old.curvatures)  # with no multipliers yet, the Hessian is the cost's
    jacobians = jnp.concatenate([_largest(terms.rows), terms.final_rows])
    violations, width = _over_time(model, beyond(violations, sizes.row_rounding)), model.rows.shape[1]
    drift = jnp.abs(jnp.cumsum(beyond(model.values.defects, sizes.defect_rounding), 0)).max(0)

    own = jnp.maximum(sizes.spans, jnp.pad(drift, (m, 0)))
    remembered = jnp.where(is_free | (own == 0) | holds, old.variables, old.variables / _CHANGE)
    own = jnp.where(is_angle, 1, jnp.maximum(jnp.maximum(own, remembered), _FLOOR * old.largest))
    # What each number does to each other state: in one step, and if it is held until that state settles.
    coupling = terms.dynamics.mean(0)
    decay, coupling = 1 - jnp.diagonal(coupling[:, m:]), coupling * (1 - jnp.eye(n, m + n, m, own.dtype))
    held = coupling / jnp.maximum(decay, 1 / horizon)[:, None]

    # How far off the cost's least value is. A curvature may be only rounding, so the cost's own size limits that.
    targets = jnp.minimum(slopes / or_one(curvatures), 2 * jnp.abs(model.values.cost) / (horizon * or_one(slopes)))
    targets = jnp.where(curvatures > 0, targets, 0)
    effects, wants = jnp.concatenate([held, jacobians]), jnp.concatenate([drift, violations])
    anchors = jnp.concatenate([sizes.magnitudes[0, m:], _over_time(model, -jnp.minimum(model.values.rows, 0))])
    needed = _needed(
        effects, n, jnp.where(is_angle, 0, own), targets, wants, anchors, jnp.where(is_angle, 1, own + jnp.inf)
    )
    wanted = jnp.maximum(own, jnp.where(is_first, needed, 0))
    widths = ((problem.bounds[1] - problem.bounds[0]) / 2).max(0) if problem.bounds else 0 * own[:m]
    widths = jnp.where((widths > 0) & (widths < farthest(own.dtype)), widths, jnp.inf)
    roomy = jnp.where(wanted[:m] > 0, jnp.minimum(widths, _HEADROOM * wanted[:m]), widths)
    unknown = 1 / jnp.sqrt(or_one(curvatures[:m]))  # with nothing else to go by, a step costs about 1
    inputs = jnp.where(widths < jnp.inf, roomy, jnp.where(wanted[:m] > 0, wanted[:m], unknown))

    states, reach, most = own[m:], 0 * drift, jnp.where((wanted[m:] > 0) | wanted[:m].any(), wanted[m:], jnp.inf)
    for _ in range(_CHAIN):  # A state that stands still takes its scale from what drives it.
        reach = jnp.where(problem.is_free, own[m:], _most(held, jnp.concatenate([inputs, reach])))
        states = jnp.maximum(jnp.clip(reach, own[m:], most), _most(coupling, jnp.concatenate([inputs, states])))
    # One that nothing drives takes it from what it would drive.
    is_idle = sizes.is_noise | (states == 0)
    effects = _most(held[:, m:].T, jnp.where(is_idle, 0, 1 / or_one(states)))
    states = jnp.where(is_idle, jnp.where(effects > 0, _OFFSET / or_one(effects), wanted[m:]), states)
    states = jnp.maximum(states, _OFFSET * sizes.magnitudes[:, m:].max(0))
    variables = jnp.where(is_angle, 1, jnp.concatenate([inputs, or_one(states)]))
    rows = jnp.maximum(_most(jacobians, variables), violations)
    rows = jnp.concatenate([jnp.tile(rows[:width], horizon), rows[width:]])
    reach = jnp.concatenate([inputs, jnp.where(is_idle, jnp.inf, reach)])
    moves = jnp.minimum(variables, jnp.maximum(reach, jnp.maximum(sizes.spans, jnp.where(is_first, wanted, 0))))
    cost = or_one((moves * (slopes + curvatures * moves / 2)).max())

    # An input that the path hardly uses must not be damped as if it were tiny.
    price = slopes + jnp.sqrt(cost) * jnp.sqrt(jnp.maximum(curvatures, bends))
    rising = jnp.minimum(_IDLE * cost / or_one(price), jnp.where(holds, old.variables, _CHANGE * old.variables))
    idle = jnp.pad(jnp.minimum(jnp.where(price > 0, rising, old.variables)[:m], widths), (0, n))
    reach = jnp.minimum(reach, jnp.maximum(variables, old.largest))
    return Scales(jnp.maximum(variables, idle), reach, rows, cost, curvatures, old.largest)


def _needed(effects: Array, n: int, own: Array, targets: Array, wants: Array, anchors: Array, caps: Array) -> Array:
    """Return how large each number must be to mend the states and the rows, since a guess of zeros says nothing.

    Each of their `wants` passes to the number that now does most for it, and to any that is still zero. A number grows
    only until it would upset another state or row, unless that has no anchor and owes its size to the number.
    """
    provided, needed, rows = _most(effects, own), targets, len(wants) - n
    effects = jnp.where(jnp.pad(effects[:n, -n:].T > 0, ((0, rows), (len(own) - n, 0))), 0, effects)  # no cycles
    shares = effects * own[None]
    is_leading = (effects > 0) & ((shares == 0) | (shares >= provided[:, None]))
    for _ in range(_CHAIN + 1):
        amounts = jnp.maximum(wants, jnp.pad(needed[-n:], (0, rows)))
        is_unmet, amounts = (amounts > _UNMET * provided)[:, None], jnp.maximum(amounts, anchors)
        amounts = jnp.maximum(amounts, jnp.concatenate([own[-n:], provided[n:]]))[:, None]
        counts = (is_unmet | (anchors > 0)[:, None] | (shares < _DEPENDENT * amounts)) & (amounts > 0)
        most = jnp.where(counts, effects / or_one(amounts), 0).max(0)
        needed = jnp.where((is_leading & is_unmet).any(0), _TO_REST / or_one(most), 0)
        needed = jnp.minimum(jnp.maximum(needed, targets), caps)
    return needed


def _over_time(model: Model, rows: Array) -> Array:
    steps, final = split(rows, model.rows.shape[:2])
    return jnp.concatenate([steps.max(0), final])


def _largest(series: Array) -> Array:
    """Return `series.max(0)`, which a CPU would hand to a library that takes ten times as long."""
    return jax.lax.reduce(
        series, np.zeros((), series.dtype), lambda a, b: jnp.where((a > b) | jnp.isnan(a), a, b), (0,)
    )


def _most(effects: Array, amounts: Array) -> Array:
    return (effects * amounts[None]).max(1)
