"""Differentiating a solver's result through the equation that it solves, and not through its iterations."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax

from jquat._base.recomputing import kept
from jquat._base.rules import custom_jvp

Function = Callable[..., Any]


def implicit(solver: Function, residual: Function, newton_step: Function) -> Function:
    """Return `solver`, with the derivatives of the x for which `residual(x, *args)` stays zero.

    `solver(*args)` finds x. `newton_step(x, r, *args)` is the change of x that cancels a small residual r:
    -J⁻¹ r, for the residual's Jacobian J in x. Higher derivatives differentiate it, so J must be exact at every root.
    """
    solved = custom_jvp(solver)

    @solved.defjvp
    @jax.default_matmul_precision("highest")
    def _(args: tuple[Any, ...], tangents: tuple[Any, ...]) -> tuple[Any, Any]:
        x = kept(solved(*args))
        _, change = jax.jvp(partial(residual, x), args, tangents)
        return x, newton_step(x, change, *args)

    return solved
