"""The rule for invalid items: they give NaN, and so does their gradient unless the loss leaves them out."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar, TypeVarTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.custom_derivatives import SymbolicZero

from jquat._base.broadcasting import broadcast_together, with_rank
from jquat._base.masking import batched_together, enter, leave
from jquat._base.rules import custom_jvp
from jquat._base.vectors import total

Tree = TypeVar("Tree")
Args = TypeVarTuple("Args")


def nan_unless(valid: Array, values: Tree) -> Tree:
    """Return `values` where `valid`. Elsewhere they and their derivatives are NaN, so use it within `nan_safe`."""
    # Infinity less itself, because a NaN constant would trip `jax_debug_nans` on valid input.
    dtype = jnp.result_type(*jax.tree.leaves(values))
    infinite = jnp.where(valid, dtype.type(0), dtype.type(jnp.inf))
    factor = infinite - infinite + 1
    return jax.tree.map(lambda value: value * factor, values)


def nan_safe(kernel: Callable[[*Args], Tree]) -> Callable[[*Args], Tree]:
    """Return an elementwise `kernel` in which an item whose cotangent is zero adds nothing to any gradient.

    Only a derivative broadcasts the inputs, so the forward pass is unchanged. `kernel` must not close over arrays.
    """

    def broadcasting(*args: Any) -> Any:
        results, restored = _floats(kernel(*args))
        return restored(batched_together(results))

    def jvp(primals: Any, tangents: Any) -> Any:
        leaves, structure = jax.tree.flatten(primals)
        moving = {i: t for i, t in enumerate(jax.tree.leaves(tangents)) if not isinstance(t, SymbolicZero)}

        def masked(moved: dict[int, Array]) -> Any:
            # The inputs that stand still enter too, since a higher derivative may move them.
            inputs, restored = _floats(jax.tree.unflatten(structure, [moved.get(i, x) for i, x in enumerate(leaves)]))
            inputs = broadcast_together(with_rank(inputs, max(x.ndim for x in inputs)))  # to mask a shared one by item
            token, *entered = enter(inputs)
            results, restored = _floats(kernel(*restored(entered)))
            # An input that is returned as it came goes round the mask, which is quicker.
            copied = {id(x): given for x, given in zip(entered, inputs, strict=True)}
            computed = iter(leave(token, [x for x in results if id(x) not in copied]))
            return restored(batched_together([copied[id(x)] if id(x) in copied else next(computed) for x in results]))

        return jax.jvp(masked, [{i: leaves[i] for i in moving}], [moving])

    safe: Any = custom_jvp(broadcasting)
    safe.defjvp(jvp, symbolic_zeros=True)
    return safe


def invalidated(valid: Array, results: Tree, *causes: Any) -> Tree:
    """Return `results` where `valid`, and NaN elsewhere. A NaN that the loss uses gives `causes` a NaN gradient.

    It ends a kernel that put stand-ins in place of invalid input, since no gradient passes through those.
    The arrays in `causes` broadcast against `valid`.
    """
    dtype = jnp.result_type(*jax.tree.leaves(results))
    link = total([jnp.zeros((), dtype), *(_as_zero(cause).astype(dtype) for cause in jax.tree.leaves(causes))])
    return _linked(valid, results, jnp.where(valid, 0, link))


def derivable_if(known: Array, function: Callable[[Any], Tree], arguments: Any) -> Tree:
    """Return `function(arguments)`, which is all one item. Its derivatives are NaN unless they are `known`."""
    floats, restored = _floats(arguments)
    results = function(restored([jnp.where(known, x, jax.lax.stop_gradient(x)) for x in floats]))
    return underivable(results, [_total(x, like=known) for x in floats], unless=known)


def underivable(values: Tree, causes: Sequence[Array], unless: Array | bool = False) -> Tree:
    """Return `values`, whose derivative is not known. A loss that uses them gives `causes` a NaN gradient."""
    dtype, known = jnp.result_type(*jax.tree.leaves(values)), jnp.asarray(unless)
    link = jnp.where(known, 0, total([jnp.zeros((), dtype), *(_as_zero(cause).astype(dtype) for cause in causes)]))
    return jax.tree.map(lambda value: _with_nan_slope(known, value, link), values)


@custom_jvp
def _nan_slope(known: Array, zero: Array) -> Array:
    return zero


# With the zero in it, the second derivative is NaN too.
_nan_slope.defjvps(None, lambda tangent, _, known, zero: tangent * nan_unless(known, 1 + zero))
_with_nan_slope = nan_safe(lambda known, value, zero: value + _nan_slope(known, zero))


def _total(x: Array, like: Array) -> Array:
    """Return the sum of `x`, in `shard_map` also over the devices between which it varies and `like` does not."""
    axes = jax.typeof(x).manual_axis_type.varying - jax.typeof(like).manual_axis_type.varying
    return jax.lax.psum(x.sum(), tuple(axes)) if axes else x.sum()


@nan_safe
def _linked(valid: Array, results: Any, link: Array) -> Any:
    # Squared, so that the second derivative is NaN too.
    return nan_unless(valid, jax.tree.map(lambda result: result + link * link, results))


@custom_jvp
def _as_zero(x: Array) -> Array:
    """Return zeros with the derivatives of `x`, which then need not be computed."""
    return batched_together([jnp.zeros_like(x), x])[0]


_as_zero.defjvps(lambda tangent, *_: tangent)


def _floats(tree: Any) -> tuple[Sequence[Array], Callable[[Any], Any]]:
    """Return the floating leaves of `tree`, and a function that puts others in their places."""
    leaves, structure = jax.tree.flatten(tree)
    places = [i for i, leaf in enumerate(leaves) if jnp.issubdtype(jnp.result_type(leaf), jnp.floating)]

    def restored(others: Any) -> Any:
        replaced = dict(zip(places, others, strict=True))
        return jax.tree.unflatten(structure, [replaced.get(i, leaf) for i, leaf in enumerate(leaves)])

    return [jnp.asarray(leaves[i]) for i in places], restored
