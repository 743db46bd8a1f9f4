"""What a backward pass recomputes, and what it keeps."""

from collections.abc import Callable
from typing import Any

import jax
from jax.ad_checkpoint import checkpoint_name
from jax.core import Tracer, eval_jaxpr
from jax.extend.core import ClosedJaxpr, JaxprEqn
from jax.extend.core.primitives import closed_call_p

from jquat._base.vectors import Vector

_KEPT = "jquat_solution"
_POLICY = jax.checkpoint_policies.save_only_these_names(_KEPT)


def recomputed(kernel: Callable[..., Any]) -> Callable[..., Any]:
    """Recompute `kernel` from its inputs. That is cheaper than keeping each intermediate, above all in a scan."""
    # With `jit`, many calls of one kernel are lowered once.
    return jax.checkpoint(jax.jit(kernel), prevent_cse=False, policy=_POLICY)


def is_staging() -> bool:
    return isinstance(jax.lax.neg(0.0), Tracer)


def not_recomputed(function: Callable[..., Any]) -> Callable[..., Any]:
    """Return `function` without the recomputation of the kernels that it calls outside any loop.

    XLA would merge each with its recomputation anyway, and without it a Hessian takes a third less time to trace.
    """

    def plain(equation: JaxprEqn) -> JaxprEqn:
        if equation.params.get("policy") is not _POLICY:
            return equation
        kernel = ClosedJaxpr(equation.params["jaxpr"], ())
        return equation.replace(primitive=closed_call_p, params={"call_jaxpr": kernel})

    def run(*args: Any) -> Any:
        if not is_staging():  # outside `jit`, the function may need concrete values
            return function(*args)
        closed, shapes = jax.make_jaxpr(lambda *args: function(*args), return_shape=True)(*args)
        jaxpr = closed.jaxpr.replace(eqns=list(map(plain, closed.jaxpr.eqns)))
        return jax.tree.unflatten(jax.tree.structure(shapes), eval_jaxpr(jaxpr, closed.consts, *jax.tree.leaves(args)))

    return run


def kept(solution: Any) -> Any:
    """Keep a solver's result for the backward pass, since it is expensive to recompute."""
    if isinstance(solution, Vector):
        return Vector.of(kept(solution.array()))
    return jax.tree.map(lambda array: checkpoint_name(array, _KEPT), solution)
