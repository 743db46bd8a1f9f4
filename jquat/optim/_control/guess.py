"""The path that the iteration starts from."""

from dataclasses import replace
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from jquat._base.vectors import where
from jquat._groups.group import FIXED
from jquat._groups.kinds import each, moving, with_fixed
from jquat.optim._control.transcription import Path, Transcription, farthest

_MARGIN = 0.01  # as in IPOPT


def first_path(problem: Transcription, inputs: Array, states: list[Array] | None) -> Path:
    """Return the guess with its inputs inside their bounds. Without `states`, they follow the inputs if they can."""
    groups, horizon = list(problem.groups), len(inputs)
    inputs = inside(problem.bounds, inputs) if problem.bounds else inputs
    if states is not None:
        return Path(each("normalize", groups, states), inputs)

    def advance(x: list[Array], step: tuple[Array, Array]) -> tuple[Any, Any]:
        reached, cost, *_ = problem.step(x, *step)
        return (reached := each("normalize", groups, reached)), (reached, cost)

    start, steps = problem.start, (inputs, jnp.arange(horizon))
    last, (later, costs) = jax.lax.scan(advance, start, steps)
    followed = _stacked(problem, [jnp.concatenate([a[None], b]) for a, b in zip(start, later, strict=True)])
    resting = [jnp.broadcast_to(x, (horizon + 1, *x.shape)) for x in moving(groups, start)]
    # An unstable or a falling system goes far from where its linearisation is of any use. It then stays at its start.
    at_rest = jax.vmap(lambda u, t: problem.step(start, u, t)[1])(*steps).sum() + problem.final(start)[0]
    sizes = jax.vmap(problem.chart.magnitudes)(followed)
    early = sizes[: horizon // 2 + 2].max(0)
    sane = (costs.sum() + problem.final(last)[0] - at_rest <= jnp.abs(at_rest)) & (
        (sizes[-1] <= 1e3 * early) | (early == 0)
    ).all()
    return Path(where(sane & jnp.isfinite(sizes.sum()), followed, resting), inputs)


def inside(bounds: tuple[Array, ...], inputs: Array) -> Array:
    """Return `inputs` a little inside their bounds. The width between those counts only if nothing nearer does."""
    (low, high), within = bounds, jnp.clip(inputs, *bounds)
    sizes, widths = jnp.abs(within).max(0, keepdims=True), high - low
    sizes = jnp.where(sizes > 0, sizes, jnp.where(widths < farthest(widths.dtype), widths, 1))
    margin = _MARGIN * jnp.minimum(widths, sizes)
    return jnp.clip(inputs, low + margin, high - margin)


def carrying(problem: Transcription, path: Path) -> Transcription:
    """Return `problem` with each fixed leaf at every step, as the dynamics hand it on along `path`."""
    groups, horizon = list(problem.groups), len(path.inputs)
    if FIXED not in groups:
        return problem

    def advance(last: list[Array], step: Any) -> tuple[Any, Any]:
        x = with_fixed(groups, step[0], last)
        return with_fixed(groups, last, problem.step(x, *step[1:])[0]), x

    last, earlier = jax.lax.scan(
        advance, problem.start, ([x[:-1] for x in path.states], path.inputs, jnp.arange(horizon))
    )
    series = [jnp.concatenate([a, b[None]]) for a, b in zip(earlier, last, strict=True)]
    return replace(problem, start=with_fixed(groups, problem.start, series))


def _stacked(problem: Transcription, states: list[Array]) -> list[Array]:
    return jax.vmap(lambda x: moving(list(problem.groups), x))(states)
