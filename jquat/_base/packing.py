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
from jax.interpreters import ad, batching, mlir

from jquat._base import cpu_loops
from jquat._base.broadcasting import broadcast_together


def unpack(array: Array) -> Sequence[Array]:
    """Return the components along the last axis."""
    return _unpack.bind(array)


def pack(components: Sequence[Any]) -> Array:
    """Return the components, which broadcast, along a new last axis."""
    return _pack.bind(*broadcast_together(components))[0]


def _slices(array: Array) -> list[Array]:
    return [jax.lax.index_in_dim(array, i, array.ndim - 1, keepdims=False) for i in range(array.shape[-1])]


def _linear_primitive(
    name: str, plain: Callable[..., Any], on_cpu: Callable[..., Any], transpose: Callable[..., Any], own_axes: int
) -> Primitive:
    """`own_axes` is how many of an operand's last axes are not batch axes."""
    primitive = Primitive(name)
    primitive.multiple_results = True
    primitive.def_impl(plain)
    primitive.def_abstract_eval(lambda *types: jax.make_jaxpr(plain)(*types).out_avals)
    mlir.register_lowering(primitive, mlir.lower_fun(plain, multiple_results=True))
    mlir.register_lowering(primitive, mlir.lower_fun(on_cpu, multiple_results=True), platform="cpu")
    ad.deflinear2(primitive, lambda cotangents, *_: transpose(*map(ad.instantiate_zeros, cotangents)))

    def batched(values: Sequence[Array], axes: Sequence[int | None]) -> tuple[Any, list[int]]:
        pairs = list(zip(values, axes, strict=True))
        shape, axis = next((list(x.shape), i) for x, i in pairs if i is not None)
        length = shape.pop(axis)
        others = shape[: len(shape) - own_axes]
        to = len(others) if cpu_loops.fits_inside(others, length) else 0
        moved = [jnp.expand_dims(x, to) if i is None else jnp.moveaxis(x, i, to) for x, i in pairs]
        results = primitive.bind(*broadcast_together(moved))
        return results, [to] * len(results)

    batching.primitive_batchers[primitive] = batched
    return primitive


def _unpacking(name: str, differentiated: bool) -> Primitive:
    read = partial(cpu_loops.before_reading, differentiated=differentiated)
    primitive = _linear_primitive(name, _slices, lambda x: _slices(read(x)), lambda *parts: [pack(parts)], 1)
    ad.primitive_jvps[primitive] = lambda primals, tangents: (_unpack_primal.bind(*primals), unpack(*tangents))
    return primitive


_unpack, _unpack_primal = _unpacking("jquat_unpack", False), _unpacking("jquat_unpack_primal", True)
_pack = _linear_primitive("jquat_pack", lambda *components: [jnp.stack(components, -1)], cpu_loops.write, unpack, 0)
