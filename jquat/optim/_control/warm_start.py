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


def remembered(end: Iterate) -> Memory:
    """The multipliers of restoration, or of a solve that broke down, would only mislead the next."""
    is_sound = (end.goal == 0) & ((end.status == Status.CONVERGED) | (end.status == Status.MAX_STEPS))
    scales, dampings = end.scales, (jnp.minimum(x, _MOST_DAMPING) for x in (end.damping, end.least_damping))
    cost = jnp.where(is_sound, scales.cost, 0)
    most = jnp.where(end.status == Status.CONVERGED, _AFTER_MINIMUM, jnp.full_like(cost, _AFTER_CUT))
    return Memory(end.path.inputs, scales.variables, scales.curvatures, cost, end.barrier, most, *dampings)


def path_from(
    problem: Transcription, old: Path, multipliers: Constraints, memory: Memory
) -> tuple[Path, tuple[Constraints, Memory]]:
    """Return the guess, and the rest with a cost of zero if the start is cold. Only a finite path is kept."""
    groups, is_finite = list(problem.groups), _is_finite(old)
    is_warm, starts = is_finite & _is_finite((multipliers, memory)) & (memory.cost > 0), moving(groups, problem.start)
    later = [jnp.where(is_finite, x[1:], start[None]) for x, start in zip(old.states, starts, strict=True)]
    states = [jnp.concatenate([start[None], x]) for start, x in zip(starts, later, strict=True)]
    inputs = jnp.where(is_finite, old.inputs, jnp.nan_to_num(memory.inputs))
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
