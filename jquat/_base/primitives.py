"""Defining a linear JAX primitive whose operands share their batch axes."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from jquat._base.broadcasting import broadcast_together
from jquat._base.cpu_loops import fits_inside


def linear_primitive(
    name: str,
    plain: Callable[..., Sequence[Array]],
    transpose: Callable[..., Sequence[Any]],
    own_axes: int | None = None,
) -> Primitive:
    """Return a primitive that computes `plain`.

    If `own_axes` says how many of an operand's last axes are no batch axes, `vmap`'s axis goes where it vectorises.
    Else it stays where it is.
    """
    primitive = Primitive(name)
    primitive.multiple_results = True
    primitive.def_impl(plain)
    primitive.def_abstract_eval(lambda *types: jax.make_jaxpr(plain)(*types).out_avals)
    lower_as(primitive, plain)
    ad.deflinear2(primitive, transpose)

    def batch_axis(shape: Sequence[int], axis: int) -> int:
        if own_axes is None:
            return axis
        others = [*shape[:axis], *shape[axis + 1 :]][: len(shape) - 1 - own_axes]
        return len(others) if fits_inside(others, shape[axis]) else 0

    def batched(_: Any, values: Sequence[Array], axes: Sequence[int | None]) -> tuple[Any, list[int | None]]:
        pairs = list(zip(values, axes, strict=True))
        to = next((batch_axis(x.shape, i) for x, i in pairs if i is not None), None)
        if to is not None:
            values = broadcast_together(
                [jnp.expand_dims(x, to) if i is None else jnp.moveaxis(x, i, to) for x, i in pairs]
            )
        results = primitive.bind(*values)
        return results, [to] * len(results)

    batching.fancy_primitive_batchers[primitive] = batched
    return primitive


def lower_as(primitive: Primitive, function: Callable[..., Sequence[Array]], platform: str | None = None) -> None:
    mlir.register_lowering(primitive, mlir.lower_fun(function, multiple_results=True), platform=platform)
