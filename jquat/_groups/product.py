"""Groups laid end to end along the last axis, as in a free body's state or a MuJoCo model's `qpos`."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import groupby
from typing import Literal, NamedTuple

import jax.numpy as jnp
from jax import Array

from jquat._groups.group import VECTOR, Group

Side = Literal["point", "tangent"]


class _Run(NamedTuple):
    """Neighbouring members of one group. Each plain number is a member of `VECTOR`."""

    group: Group
    length: int

    def width(self, side: Side) -> int:
        return (self.group.size if side == "point" else self.group.tangent_size) or 1


@cache
def product(members: tuple[Group, ...]) -> Group:
    """Return the group whose points hold one point of each of `members`."""
    runs = [_Run(group, len(list(same))) for group, same in groupby(members)] or [_Run(VECTOR, 0)]
    names = (str(length) if group == VECTOR else ", ".join([group.name] * length) for group, length in runs)

    def by_members(operation: str, *sides: Side) -> Callable[..., Array]:
        return lambda *arrays: _apply(runs, operation, sides, arrays)

    return Group(
        f"concat({', '.join(names)})",
        sum(run.length * run.width("point") for run in runs),
        sum(run.length * run.width("tangent") for run in runs),
        tuple(is_angle for member in members for is_angle in member.angles or (False,)),
        normalize=by_members("normalize", "point"),
        plus=by_members("plus", "point", "tangent"),
        minus=by_members("minus", "point", "point"),
        plus_jacobian=by_members("plus_jacobian", "point", "tangent"),
        minus_jacobian=by_members("minus_jacobian", "point", "point"),
        bracket=by_members("bracket", "tangent", "tangent"),
        magnitudes=by_members("magnitudes", "point"),
        recipe=(product, (members,)),
    )


def _apply(runs: list[_Run], operation: str, sides: Sequence[Side], arrays: Sequence[Array]) -> Array:
    """Run `operation` once for all the members of each group, so that a long chain compiles as one joint does."""
    split = [_split(runs, side, array) for side, array in zip(sides, arrays, strict=True)]
    results = {group: _on_members(getattr(group, operation), [parts[group] for parts in split]) for group in split[0]}
    pieces = []
    for group, length in runs:
        piece, results[group] = results[group][..., :length, :], results[group][..., length:, :]
        pieces.append(piece.reshape(*piece.shape[:-2], length * piece.shape[-1]))
    return jnp.concatenate(pieces, -1)


def _on_members(operation: Callable[..., Array], arrays: list[Array]) -> Array:
    """A lone member gets no axis of its own, which XLA would take many passes to remove."""
    if arrays[0].shape[-2] == 1:
        return operation(*(array[..., 0, :] for array in arrays))[..., None, :]
    return operation(*arrays)


def _split(runs: list[_Run], side: Side, array: Array) -> dict[Group, Array]:
    """Return each group's members, `(..., count, width)`."""
    pieces: dict[Group, list[Array]] = {}
    start = 0
    for run in runs:
        stop = start + run.length * run.width(side)
        piece = array[..., start:stop].reshape(*array.shape[:-1], run.length, run.width(side))
        pieces.setdefault(run.group, []).append(piece)
        start = stop
    return {group: jnp.concatenate(members, -2) for group, members in pieces.items()}
