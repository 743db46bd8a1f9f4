"""Keeping 0 × NaN out of a gradient, for the items whose cotangent is zero.

A kernel's inputs pass through `enter` and its results through `leave`, and neither changes them. A token, which is an
array of zeros, goes from one to the other. In a backward pass it goes the other way, with the size of each item's
cotangent. Where that is zero, `enter` puts zero in place of NaN. It touches nothing else, because a valid item at zero
error has a zero cotangent too, and a Hessian that is not zero.
"""

from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
from jax import Array
from jax.interpreters import ad

from jquat._base.broadcasting import broadcast_together, with_rank
from jquat._base.primitives import linear_primitive
from jquat._base.vectors import total


def enter(inputs: Sequence[Array]) -> Sequence[Array]:
    """Return a token, and then `inputs`. They are broadcast, so that a shared one is masked item by item."""
    inputs = broadcast_together(with_rank(inputs, max(x.ndim for x in inputs)))
    return _enter.bind(jnp.zeros_like(inputs[0]), *inputs)


def leave(token: Array, results: Sequence[Array]) -> Sequence[Array]:
    """Return `results`, broadcast."""
    return _leave.bind(*broadcast_together(with_rank([token, *results], max(x.ndim for x in (token, *results)))))


def _enter_transposed(cotangents: Sequence[Any], token: Any, *_: Any) -> list[Any]:
    size, given = ad.instantiate_zeros(cotangents[0]), _nonzero(cotangents[1:])
    if not ad.is_undefined_primal(token):
        # The forward pass's own token. Through it, a loss on this gradient counts as a use of the item.
        given = _leave.bind(jnp.where(size == 0, 0, token), *given)
    masked = [jnp.where((size == 0) & jnp.isnan(x), 0, x) for x in given]
    return [size if ad.is_undefined_primal(token) else None, *_merged(cotangents[1:], masked)]


def _leave_transposed(cotangents: Sequence[Any], token: Any, *_: Any) -> list[Any]:
    sizes = [jnp.abs(x) for x in _nonzero(cotangents)]
    return [total(sizes) if sizes and ad.is_undefined_primal(token) else None, *cotangents]


def _enter_jvp(primals: Sequence[Array], tangents: Sequence[Any]) -> tuple[Any, Any]:
    results = _enter.bind(*primals)
    token, *moved = _enter.bind([*_nonzero(tangents[:1]), results[0]][0], *_nonzero(tangents[1:]))
    return results, [token, *_merged(tangents[1:], moved)]


def _leave_jvp(primals: Sequence[Array], tangents: Sequence[Any]) -> tuple[Any, Any]:
    moved = _leave.bind([*_nonzero(tangents[:1]), primals[0]][0], *_nonzero(tangents[1:]))
    return _leave.bind(*primals), _merged(tangents[1:], moved)


def _nonzero(tangents: Sequence[Any]) -> list[Array]:
    return [x for x in tangents if type(x) is not ad.Zero]


def _merged(tangents: Sequence[Any], nonzero: Sequence[Array]) -> list[Any]:
    """Return `tangents` with those that are not symbolic zeros replaced."""
    replacements = iter(nonzero)
    return [x if type(x) is ad.Zero else next(replacements) for x in tangents]


_enter = linear_primitive("jquat_enter", lambda *operands: operands, _enter_transposed)
_leave = linear_primitive("jquat_leave", lambda _, *results: results, _leave_transposed)
ad.primitive_jvps.update({_enter: _enter_jvp, _leave: _leave_jvp})
