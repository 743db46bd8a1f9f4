"""Series along the last axis of an array, or of each component of a `Vector`."""

from typing import Any, TypeVar

import jax
import jax.numpy as jnp

from jquat._base.packing import alike
from jquat._base.vectors import Vector

Series = TypeVar("Series")


def gather(series: Vector, index: Any) -> Vector:
    """Return the items at an array of positions, in one lookup for all the components."""
    return Vector.of(series.array()[..., index, :])


def take(series: Series, index: Any) -> Series:
    return jax.tree.map(lambda part: part[..., index], series)


def earlier(series: Series, by: int = 1) -> Series:
    """Return all but the last `by` items."""
    return take(series, slice(None, -by))


def later(series: Series, by: int = 1) -> Series:
    """Return all but the first `by` items."""
    return take(series, slice(by, None))


def first(series: Series) -> Series:
    """Return the first item, as a series of one."""
    return take(series, slice(None, 1))


def last(series: Series) -> Series:
    """Return the last item, as a series of one."""
    return take(series, slice(-1, None))


def differences(series: Any) -> Any:
    return later(series) - earlier(series)


def chain(*series: Series, axis: int = -1) -> Series:
    """Return the series end to end. Their other axes broadcast."""

    def concatenate(*parts: Any) -> Any:
        zero = jnp.zeros_like(alike([part.sum(axis, keepdims=True) for part in parts])[0])
        return jnp.concatenate([part + zero for part in parts], axis)

    return jax.tree.map(concatenate, *series)
