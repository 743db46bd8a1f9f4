"""How large each number is at a path, and how much of it is rounding. The path and its model alone decide that."""

from collections.abc import Callable
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from jquat._base.rounding import of_cost
from jquat.optim._control.model import Model
from jquat.optim._control.transcription import Path, Transcription, uneven

_NOISE = 100  # a state that stays within this many roundings of zero is only rounding
_PROBE = 64  # in eps: far enough to round differently, and near enough for the model to be exact


class Sizes(NamedTuple):
    magnitudes: Array  # (T + 1, m + n)
    spans: Array  # (m + n,): the largest input, and how far each state moves or is pushed
    is_noise: Array  # (n,)
    defect_rounding: Array
    row_rounding: Array
    cost_rounding: Array

    def after(self, model: Model, change: Array) -> Callable[[Array], "Sizes"]:
        """Return the sizes as a function of a step's length, with the rounding that so much of `change` adds."""
        terms, errors = model.absolute(), float(jnp.finfo(change.dtype).eps) * jnp.abs(change)
        defects, rows = terms.arriving(errors), terms.along(errors)
        return lambda length: self._replace(
            defect_rounding=self.defect_rounding + length * defects, row_rounding=self.row_rounding + length * rows
        )


def measure(problem: Transcription, path: Path, model: Model) -> Sizes:
    magnitudes, terms, m = problem.magnitudes(path), model.absolute(), path.inputs.shape[1]
    eps = float(jnp.finfo(magnitudes.dtype).eps)
    arriving = terms.arriving(magnitudes)

    # Terms that cancel exactly, as in a symmetric body's spin, leave rounding but no derivative. So that is measured.
    probe = _PROBE * eps * magnitudes * uneven(problem.movable(path), magnitudes.dtype)
    _, nearby = problem.moved(path, probe, 0 * model.values.cost)
    errors = jnp.abs(nearby.defects - model.values.defects) - 4 * _PROBE * eps * arriving
    errors = jnp.maximum(jnp.nan_to_num(errors), 0)
    hidden = (errors.sum(0) - errors.max(0)) / (len(errors) ** 0.5 * eps)  # the largest may be a jump, as at a contact

    highest, lowest = magnitudes.max(0), magnitudes[:, m:].min(0)
    spans = jnp.where(problem.chart.is_angle | problem.is_free, highest[m:], highest[m:] - lowest)
    spans = jnp.concatenate([highest[:m], jnp.maximum(spans, hidden)])
    magnitudes = magnitudes + jnp.pad(hidden, (m, 0))[None]
    rows = terms.along(magnitudes) + jnp.abs(model.values.rows)
    is_noise, cost = highest[m:] < _NOISE * eps * hidden, of_cost(eps, model.values.cost, model.gradient * magnitudes)
    return Sizes(magnitudes, spans, is_noise, eps * (arriving + 2 * hidden[None]), eps * rows, cost)


def beyond(values: Array, rounding: Array) -> Array:
    """Return `values`, with zero for those that are only rounding, which a step would chase for ever."""
    return jnp.where(jnp.abs(values) <= rounding, 0, values)
