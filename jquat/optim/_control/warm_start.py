"""Starting from an earlier plan, with its multipliers, its scales and its small barrier."""

import jax
import jax.numpy as jnp
from jax import Array

from jquat._base.vectors import where
from jquat._groups.kinds import each, moving
from jquat.optim._control import guess
from jquat.optim._control.iterate import Iterate
from jquat.optim._control.transcription import Path, Transcription
from jquat.optim._plan import Constraints, Memory
from jquat.optim._status import Status

_MOST_DAMPING = 1e2  # more was the earlier problem's own trouble
# A small barrier saves steps. A plan that was cut short needs a larger one, to find its active rows in a single step.
_AFTER_MINIMUM, _AFTER_CUT = 1e-5, 1e-3


def remembered(first: Iterate, end: Iterate) -> Memory:
    """The multipliers of restoration would mislead the next solve, and so would the path of one that broke down."""
    is_cut = (end.status == Status.MAX_STEPS) & (end.jams == 0) & ~end.is_cautious
    is_sound = (end.status == Status.CONVERGED) | (end.status == Status.INFEASIBLE) | is_cut
    is_sound &= _is_finite(end.path)
    scales, dampings = end.scales, (jnp.minimum(x, _MOST_DAMPING) for x in (end.damping, end.least_damping))
    cost = jnp.where(is_sound & (end.goal == 0), scales.cost, 0)
    most = jnp.where(is_cut, _AFTER_CUT, jnp.full_like(cost, _AFTER_MINIMUM))
    inputs = jnp.where(is_sound, end.path.inputs, first.path.inputs)
    return Memory(
        inputs, is_sound.astype(cost.dtype), scales.variables, scales.curvatures, cost, end.barrier, most, *dampings
    )


def path_from(
    problem: Transcription, old: Path, multipliers: Constraints, memory: Memory
) -> tuple[Path, tuple[Constraints, Memory]]:
    """Return the guess, and the rest with a cost of zero if the start is cold. Only a sound path is kept."""
    groups, is_kept = list(problem.groups), _is_finite(old) & (memory.soundness > 0)
    is_warm, starts = is_kept & _is_finite((multipliers, memory)) & (memory.cost > 0), moving(groups, problem.start)
    states = [jnp.where(is_kept, x, start[None]) for x, start in zip(old.states, starts, strict=True)]
    inputs = jnp.where(is_kept, old.inputs, jnp.nan_to_num(memory.inputs))
    if problem.bounds:
        inputs = jnp.where(is_warm, jnp.clip(inputs, *problem.bounds), guess.inside(problem.bounds, inputs))
    memory = memory._replace(cost=jnp.where(is_warm, memory.cost, 0))
    return Path(each("normalize", groups, states), inputs), (multipliers, memory)


def resumed(cold: Iterate, problem: Transcription, y: Constraints, memory: Memory) -> Iterate:
    bounds = [jnp.maximum(-y.bounds, 0), jnp.maximum(y.bounds, 0)] if problem.bounds else []
    steps = jnp.concatenate([y.equality, y.inequality, y.penalty, 1 - y.penalty, *bounds], 1)
    warm = cold._replace(
        costates=y.dynamics,
        multipliers=jnp.concatenate([steps.ravel(), *y[-3:], 1 - y.final_penalty]),
        scales=cold.scales._replace(variables=memory.variables, curvatures=memory.curvatures, cost=memory.cost),
        barrier=memory.barrier,
        warm_barrier=memory.warm_barrier,
        damping=memory.damping,
        least_damping=memory.least_damping,
    )
    return where(memory.cost > 0, warm, cold)


def _is_finite(tree: object) -> Array:
    return jnp.stack([jnp.isfinite(x).all() for x in jax.tree.leaves(tree)]).all()
