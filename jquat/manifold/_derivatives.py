"""Derivatives in the tangent space: those of δ ↦ f(plus(x, δ)) at δ = 0.

They need only the Jacobians of plus and minus at zero, which are linear, and evaluate no Exp or Log. That holds for the
Hessian too: it is the symmetric part of the gradient's Jacobian, whose other part comes from the Lie bracket.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, get_args

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.flatten_util import ravel_pytree

from jquat._arguments.contract import require_choice
from jquat._arguments.errors import BadValue, explaining_custom_vjp, naming_errors
from jquat._arguments.types import Mode
from jquat._base.dense import symmetric_part
from jquat._base.recomputing import not_recomputed
from jquat._base.sharing import computing_once
from jquat._groups.chart import Chart
from jquat._groups.kinds import as_state, each, moving, with_fixed


@naming_errors
def grad(
    f: Callable[..., Any], kinds: Any, argnums: int | Sequence[int] = 0, has_aux: bool = False
) -> Callable[..., Any]:
    """Like `jax.grad`, but the gradient is a tangent: `(..., 3)` for a rotation, and `(..., 6)` for a pose.

    With several `argnums`, `kinds` is a tuple of the same length, and so is the gradient.

    Examples:
        >>> jq.manifold.grad(jq.distance_sq, "rotation")(jq.identity(), jq.from_rotvec([0, 0, 0.5]))
        Array([ 0.,  0., -1.], dtype=float32)
    """

    @naming_errors
    def gradient(*args: Any, **kwargs: Any) -> Any:
        value, tangent = _Call(f, kinds, argnums, args, kwargs).value_and_grad(has_aux)
        return (tangent, value[1]) if has_aux else tangent

    return gradient


@naming_errors
def value_and_grad(
    f: Callable[..., Any], kinds: Any, argnums: int | Sequence[int] = 0, has_aux: bool = False
) -> Callable[..., tuple[Any, Any]]:
    """Like `jax.value_and_grad`, but the gradient is a tangent: `(..., 3)` for a rotation.

    Examples:
        >>> jq.manifold.value_and_grad(jq.distance_sq, "rotation")(jq.identity(), jq.from_rotvec([0, 0, 0.5]))
        (Array(0.25, dtype=float32), Array([ 0.,  0., -1.], dtype=float32))
    """

    @naming_errors
    def value_and_gradient(*args: Any, **kwargs: Any) -> tuple[Any, Any]:
        return _Call(f, kinds, argnums, args, kwargs).value_and_grad(has_aux)

    return value_and_gradient


@naming_errors
def jacobian(
    f: Callable[..., Any],
    kinds: Any,
    out_kinds: Any = "vector",
    argnums: int | Sequence[int] = 0,
    *,
    mode: Mode = "forward",
) -> Callable[..., Any]:
    """Return a function that gives the Jacobian of `δ ↦ minus(f(plus(x, δ)), f(x))` at 0, as one matrix `(m, n)`.

    `kinds` describes `x`, and `out_kinds` describes `f(x)`. Rows and columns are in the order of
    `ravel_pytree(zeros(x, kinds))`. With several `argnums`, `kinds` is a tuple of the same length, and there is a
    matrix for each. Forward mode costs about n evaluations of `f`. `mode="reverse"` costs about m, and serves a
    function that has only a VJP. For a batch of Jacobians, `vmap` it.

    Examples:
        >>> jq.manifold.jacobian(jq.rotate, "rotation")(jq.identity(), [0, 0, 1])
        Array([[ 0.,  1.,  0.],
               [-1.,  0.,  0.],
               [ 0.,  0.,  0.]], dtype=float32)
    """
    require_choice("mode", mode, get_args(Mode))

    @naming_errors
    def matrix(*args: Any, **kwargs: Any) -> Any:
        call = _Call(f, kinds, argnums, args, kwargs)
        x, chart = each("normalize", call.groups, call.x), Chart(call.groups, call.x)
        out_groups: list[Any] = []  # known once `f` is traced

        def result(x: Any) -> Any:
            y, groups = as_state("f(x)", call(x), out_kinds, "out_kinds")
            out_groups.append(groups)
            return moving(groups, y)

        def tangent(y: Any, dy: Any) -> Array:
            return ravel_pytree(each("minus_jacobian", out_groups[0], y, dy))[0]

        def column(direction: Array) -> Array:
            return tangent(*jax.jvp(result, (x,), (chart.change(x, direction),)))

        if mode == "reverse":
            y, pull_back = jax.vjp(result, x)
            to_result = jax.vjp(partial(tangent, y), jax.tree.map(jnp.zeros_like, y))[1]
            rows = Chart(out_groups[0], y).directions()
            whole = jax.vmap(lambda row: chart.gradient(x, *pull_back(*to_result(row))))(rows)
        else:
            with explaining_custom_vjp():
                whole = computing_once(jax.vmap(column, out_axes=1))(chart.directions())
        return call.unwrapped(call.split(whole, 1))

    return matrix


@naming_errors
def hessian(f: Callable[..., Any], kinds: Any, argnums: int | Sequence[int] = 0) -> Callable[..., Any]:
    """Return a function that gives the Hessian of the scalar `δ ↦ f(plus(x, δ))` at 0, as one matrix `(n, n)`.

    The matrix is symmetric, and in the order of `ravel_pytree(zeros(x, kinds))`. With several `argnums` it is a tuple
    of tuples of blocks.

    Examples:
        >>> jq.manifold.hessian(jq.distance_sq, "rotation")(jq.identity(), jq.identity())
        Array([[2., 0., 0.],
               [0., 2., 0.],
               [0., 0., 2.]], dtype=float32)
    """

    @naming_errors
    def matrix(*args: Any, **kwargs: Any) -> Any:
        call = _Call(f, kinds, argnums, args, kwargs)
        x, chart = each("normalize", call.groups, call.x), Chart(call.groups, call.x)
        gradient = jax.grad(not_recomputed(call))
        whole = symmetric_part(computing_once(chart.columns)(lambda x: chart.gradient(x, gradient(x)), x))
        return call.unwrapped([call.unwrapped(call.split(rows, 1)) for rows in call.split(whole, 0)])

    return matrix


class _Call:
    """One call of `f`, as a function of the tuple `x` of the arguments to differentiate in."""

    def __init__(
        self, f: Callable[..., Any], kinds: Any, argnums: int | Sequence[int], args: tuple[Any, ...], kwargs: Any
    ) -> None:
        self.f, self.args, self.is_single = partial(f, **kwargs), args, not isinstance(argnums, Sequence)
        numbers, kinds = (argnums, kinds) if isinstance(argnums, Sequence) else ((argnums,), (kinds,))
        if not (isinstance(kinds, tuple | list) and len(kinds) == len(numbers)):
            raise BadValue(f"kinds is {kinds!r}, but needs a tuple with an entry for each of argnums {argnums}")
        self.positions = [n % len(args) for n in numbers if -len(args) <= n < len(args)]
        if len(set(self.positions)) < len(numbers):
            raise BadValue(f"argnums is {argnums}, but needs distinct positions among {len(args)} arguments")
        names = ["x"] if self.is_single else [f"args[{n}]" for n in self.positions]
        self.given, self.groups = zip(*map(as_state, names, [args[n] for n in self.positions], kinds), strict=True)
        self.x = moving(self.groups, self.given)
        self.zeros = each("zero", self.groups, self.x)

    def __call__(self, x: tuple[Any, ...]) -> Any:
        moved = dict(zip(self.positions, with_fixed(self.groups, x, self.given), strict=True))
        return self.f(*(moved.get(n, arg) for n, arg in enumerate(self.args)))

    def value_and_grad(self, has_aux: bool) -> tuple[Any, Any]:
        x = each("normalize", self.groups, self.x)
        value, pull_back, *aux = jax.vjp(self, x, has_aux=has_aux)  # type: ignore[call-overload]
        one = jax.grad(lambda value: value)(value)  # which refuses all but a real scalar
        # `f` itself stays in the caller's trace, where it may keep what it computes.
        (gradient,) = computing_once(pull_back)(one)
        return (value, *aux) if has_aux else value, self.unwrapped(each("tangent_gradient", self.groups, x, gradient))

    def split(self, matrix: Array, axis: int) -> list[Array]:
        """Return the part of `matrix` that belongs to each argument."""
        sizes = [sum(leaf.size for leaf in jax.tree.leaves(zero)) for zero in self.zeros]
        return jnp.split(matrix, np.cumsum(sizes)[:-1], axis)

    def unwrapped(self, results: Sequence[Any]) -> Any:
        return results[0] if self.is_single else tuple(results)
