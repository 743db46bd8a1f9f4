"""The rule for shapes: trailing axes are checked, and leading axes broadcast."""

from collections.abc import Mapping, Sequence
from typing import Any

import jax.numpy as jnp
from jax import Array

from jquat._arguments.errors import BadValue
from jquat._arguments.types import Shape
from jquat._base.broadcasting import with_rank
from jquat._base.vectors import Vector


def conform(specs: Mapping[str, Shape], arrays: Mapping[str, Any]) -> dict[str, Any]:
    """Check `arrays` against `specs`, and give those that broadcast the same number of leading axes."""
    sizes: dict[str, int] = {}
    for position, (name, array) in enumerate(arrays.items()):
        spec = specs[name]
        if not _fits(array.shape, spec, sizes):
            known = "".join(f" with {axis} = {sizes[axis]}" for axis in sizes if axis in spec.axes)
            raise BadValue(f"{name} has shape {array.shape}, but needs {spec}{known}{spec.hint}")
        for other in list(arrays)[:position] if spec.needs_more_axes else []:
            if len(array.shape) <= len(arrays[other].shape):
                raise BadValue(
                    f"{name} has shape {array.shape}, but needs {spec}, with more axes than "
                    f"{other}'s {arrays[other].shape}; time runs along axis -2"
                )

    leading = {
        name: array.shape[: max(len(array.shape) - len(specs[name].axes), 0)]
        for name, array in arrays.items()
        if specs[name].leading == "broadcast"
    }
    try:
        rank = len(jnp.broadcast_shapes(*leading.values()))
    except ValueError:
        got = ", ".join(f"{name} has shape {arrays[name].shape} for {specs[name]}" for name in leading)
        raise BadValue(f"the leading axes need to broadcast, but {got}") from None
    return {**arrays, **{name: with_rank(arrays[name], rank + len(specs[name].axes)) for name in leading}}


def _fits(shape: tuple[int, ...], spec: Shape, sizes: dict[str, int]) -> bool:
    if spec.may_be_scalar and shape[-1:] in [(), (1,)]:
        return True
    extra = len(shape) - len(spec.axes)
    if extra < 0 or (extra > 0 and spec.leading == "none"):
        return False
    return all(
        size == (sizes.setdefault(axis, size) if isinstance(axis, str) else axis)
        for axis, size in zip(spec.axes, shape[extra:], strict=True)
    )


def sample_axis(q: Vector, axis: int) -> int:
    """Return `axis`, which counts the axes of `q` as an array, as a negative axis of its components."""
    shape = (*q[0].shape, len(q))
    if not (isinstance(axis, int) and (-len(shape) <= axis < -1 or 0 <= axis < len(shape) - 1)):
        raise BadValue(f"axis is {axis!r}, but needs to be a leading axis of q, of shape {shape}")
    return axis % len(shape) - q[0].ndim


def per_sample(name: str, values: Array, series: Vector, axis: int) -> tuple[Array, Vector]:
    """Line up `series` with `values`, which is 1-D along `axis` or broadcasts against its components."""
    shape = series[0].shape
    lined_up = values.reshape(values.size, *[1] * (-1 - axis)) if values.ndim == 1 else values
    rank = max(lined_up.ndim, len(shape))
    lined_up, series = with_rank((lined_up, series), rank)
    sizes = zip(lined_up.shape, series[0].shape, strict=True)
    if lined_up.shape[axis] not in (1, shape[axis]) or any(1 != a != b != 1 for a, b in sizes):
        others = f" or one that broadcasts with {shape}" if len(shape) > 1 else ""
        raise BadValue(f"{name} has shape {values.shape}, but needs ({shape[axis]},){others}")
    return lined_up, series


def as_shape(shape: int | Sequence[int]) -> tuple[int, ...]:
    return tuple(shape) if isinstance(shape, Sequence) else (shape,)


def broadcasts_to(shape: tuple[int, ...], target: tuple[int, ...]) -> bool:
    return len(shape) <= len(target) and all(a in (1, b) for a, b in zip(shape[::-1], target[::-1], strict=False))


def at_least(name: str, count: int, needed: int) -> None:
    """Refuse a series that is too short."""
    if count < needed:
        raise BadValue(f"{name} has {count} samples, but needs at least {needed}")
