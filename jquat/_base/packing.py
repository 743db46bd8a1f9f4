"""The two ways between an array's short last axis and its components.

Autodiff would transpose a slice into a pad and a select into a sum, which a CPU runs slowly. So the two are linear
primitives, each the other's transpose. A CPU has lowerings of its own for them. Elsewhere packing is a plain `stack`,
which XLA cancels against the next kernel's slices.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jax.extend.core import Primitive
from jax.interpreters import ad

from jquat._base import cpu_loops
from jquat._base.broadcasting import broadcast_together
from jquat._base.primitives import linear_primitive, lower_as


def unpack(array: Array) -> Sequence[Array]:
    """Return the components along the last axis."""
    return _unpack.bind(array)


def pack(components: Sequence[Any]) -> Array:
    """Return the components, which broadcast, along a new last axis."""
    return _pack.bind(*broadcast_together(components))[0]


def store(array: Array) -> Array:
    """Return `array`, which a CPU computes once and not again in each loop that reads it."""
    return _store.bind(array)[0]


def joined(arrays: Sequence[Array], axis: int = 0) -> Array:
    """Return `concatenate(arrays, axis)` as a loop of its own. A loop that joins arrays does not vectorise."""
    return store(jnp.concatenate([store(array) for array in arrays], axis))


def _slices(array: Array) -> list[Array]:
    return [jax.lax.index_in_dim(array, i, array.ndim - 1, keepdims=False) for i in range(array.shape[-1])]


def _packing(
    name: str, plain: Callable[..., Any], on_cpu: Callable[..., Any], transpose: Callable[..., Any], own_axes: int
) -> Primitive:
    primitive = linear_primitive(name, plain, lambda parts, *_: transpose(*map(ad.instantiate_zeros, parts)), own_axes)
    lower_as(primitive, on_cpu, "cpu")
    return primitive


def _unpacking(name: str, differentiated: bool) -> Primitive:
    read = partial(cpu_loops.before_reading, differentiated=differentiated)
    primitive = _packing(name, _slices, lambda x: _slices(read(x)), lambda *parts: [pack(parts)], 1)
    ad.primitive_jvps[primitive] = lambda primals, tangents: (_unpack_primal.bind(*primals), unpack(*tangents))
    return primitive


_unpack, _unpack_primal = _unpacking("jquat_unpack", False), _unpacking("jquat_unpack_primal", True)
_pack = _packing("jquat_pack", lambda *components: [jnp.stack(components, -1)], cpu_loops.write, unpack, 0)
_store = linear_primitive("jquat_store", lambda x: [x], lambda cotangents, _: [cotangents[0]])
lower_as(_store, lambda x: [cpu_loops.stored(x)], "cpu")
