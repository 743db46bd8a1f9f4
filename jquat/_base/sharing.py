"""Computing a long shared formula once.

XLA's CPU backend computes a shared value again in each fused loop that reads it. In a Hessian that compounds, and can
cost hundreds of times the work, with the compile time to match.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax.core import eval_jaxpr
from jax.extend.core import Jaxpr, Literal
from jax.interpreters.partial_eval import dce_jaxpr

from jquat._base.cpu_loops import stored

_LONG = 100  # operations. A shorter formula is cheaper to repeat than to store
_CALLS = {"jit": "jaxpr", "closed_call": "call_jaxpr", "custom_jvp_call": "call_jaxpr", "remat2": "jaxpr"}


def computing_once(function: Callable[..., Any]) -> Callable[..., Any]:
    """Return `function`, storing each value that has two readers and a long formula. It loses custom derivatives."""

    def run(*args: Any) -> Any:
        closed, shapes = jax.make_jaxpr(lambda: function(*args), return_shape=True)()
        results = _evaluated(closed.jaxpr, [(x, 0) for x in closed.consts])
        return jax.tree.unflatten(jax.tree.structure(shapes), [value for value, _ in results])

    return run


def pruned(function: Callable[..., Any]) -> Callable[..., Any]:
    """Return `function` without the work that its results do not need, which a derivative would still trace."""

    def run(*args: Any) -> Any:
        closed, shapes = jax.make_jaxpr(lambda: function(*args), return_shape=True)()
        jaxpr, _ = dce_jaxpr(
            closed.jaxpr.replace(constvars=[], invars=closed.jaxpr.constvars), [True] * len(closed.out_avals), True
        )
        return jax.tree.unflatten(jax.tree.structure(shapes), eval_jaxpr(jaxpr, [], *closed.consts))

    return run


def _evaluated(jaxpr: Jaxpr, args: Sequence[tuple[Any, int]]) -> list[tuple[Any, int]]:
    """Each value comes with the number of operations since the last that were stored."""
    known = dict(zip([*jaxpr.constvars, *jaxpr.invars], args, strict=True))
    readers = Counter(x for eqn in jaxpr.eqns for x in {x for x in eqn.invars if not isinstance(x, Literal)})

    def read(atoms: Sequence[Any]) -> list[tuple[Any, int]]:
        return [(x.val, 0) if isinstance(x, Literal) else known[x] for x in atoms]

    for eqn in jaxpr.eqns:
        inputs = read(eqn.invars)
        if body := eqn.params.get(_CALLS.get(eqn.primitive.name, "")):
            results = _evaluated(
                getattr(body, "jaxpr", body), [*((x, 0) for x in getattr(body, "consts", ())), *inputs]
            )
        else:
            with eqn.ctx.manager:
                values = eqn.primitive.bind(*(x for x, _ in inputs), **eqn.primitive.get_bind_params(eqn.params))
            length = 0 if eqn.primitive.name == "jquat_pack" else 1 + sum(count for _, count in inputs)
            results = [(x, length) for x in (values if eqn.primitive.multiple_results else [values])]
        for variable, (value, length) in zip(eqn.outvars, results, strict=True):
            is_long = length > _LONG and readers[variable] > 1 and jnp.issubdtype(jnp.result_type(value), jnp.floating)
            known[variable] = (stored(value), 0) if is_long else (value, length)
    return read(jaxpr.outvars)
