"""Running an elementwise kernel on arrays."""

from collections.abc import Callable
from typing import Any

import jax

from jquat._base.invalid import nan_safe
from jquat._base.matrices import Matrix
from jquat._base.recomputing import recomputed
from jquat._base.vectors import Vector


def elementwise(kernel: Callable[..., Any], *unpackers: Callable[[Any], Any]) -> Callable[..., Any]:
    """Return `kernel` as a function from arrays to arrays, with one of `unpackers` for each argument.

    Its backward pass recomputes it, and leaves out the items whose cotangent is zero.
    """

    def run(*arrays: Any) -> Any:
        return packed(nan_safe(kernel)(*(unpack(array) for unpack, array in zip(unpackers, arrays, strict=True))))

    return recomputed(run)


def packed(results: Any) -> Any:
    """Return `results` with an array in place of each `Vector` and `Matrix`."""

    def is_unpacked(value: Any) -> bool:
        return isinstance(value, Vector | Matrix)

    return jax.tree.map(lambda value: value.array() if is_unpacked(value) else value, results, is_leaf=is_unpacked)
