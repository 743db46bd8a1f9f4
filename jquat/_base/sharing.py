"""Computing a long shared formula once.

XLA's CPU backend computes a shared value again in each fused loop that reads it. In a Hessian that compounds, and can
cost hundreds of times the work, with the compile time to match.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax.core import ShapedArray, eval_jaxpr
from jax.extend import source_info_util
from jax.extend.core import Jaxpr, JaxprEqn, Literal
from jax.interpreters.partial_eval import dce_jaxpr

from jquat._base.packing import store
from jquat._base.recomputing import is_staging

_LONG = 100  # operations. A shorter formula is cheaper to repeat than to store
# Each of these is as slow as a long formula. A call with a rule stays whole, so that it keeps its derivatives.
_SLOW = {"sin", "cos", "tan", "asin", "acos", "atan", "atan2", "exp", "log", "pow", "tanh", "custom_jvp_call"}
_STORING = {"jquat_pack", "jquat_store", "remat2"}  # the last is a kernel, which has stores of its own
_SPREADING = {"broadcast_in_dim", "mul", "add", "add_any", "div"}
_CALLS = {"jit": "jaxpr", "closed_call": "call_jaxpr"}


def computing_once(function: Callable[..., Any]) -> Callable[..., Any]:
    """Return `function`, storing each value that has two readers and a long formula."""

    def run(*args: Any) -> Any:
        if not is_staging():  # outside `jit`, the function may need concrete values
            return function(*args)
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
    readers: Counter[Any] = Counter()
    for eqn in jaxpr.eqns:
        shape = getattr(eqn.outvars[0].aval, "shape", None) if eqn.primitive.name in _SPREADING else None
        for x in {x for x in eqn.invars if not isinstance(x, Literal)}:  # a broadcast reads each number many times
            readers[x] += 1 + (shape is not None and _long_axes(shape) > _long_axes(getattr(x.aval, "shape", ())))

    def read(atoms: Sequence[Any]) -> list[tuple[Any, int]]:
        return [(x.val, 0) if isinstance(x, Literal) else known[x] for x in atoms]

    for eqn in jaxpr.eqns:
        inputs, name = read(eqn.invars), eqn.primitive.name
        if (body := eqn.params.get(_CALLS.get(name, ""))) and not _has_shardings(eqn):
            constants = [(x, 0) for x in getattr(body, "consts", ())]
            results = _evaluated(getattr(body, "jaxpr", body), [*constants, *inputs])
        else:
            scope = source_info_util.current_name_stack() + eqn.source_info.name_stack
            with eqn.ctx.manager, source_info_util.user_context(eqn.source_info.traceback, name_stack=scope):
                values = eqn.primitive.bind(*(x for x, _ in inputs), **eqn.primitive.get_bind_params(eqn.params))
            length = 0 if name in _STORING else (_LONG if name in _SLOW else 0) + 1 + sum(n for _, n in inputs)
            results = [(x, length) for x in (values if eqn.primitive.multiple_results else [values])]
        for variable, (value, length) in zip(eqn.outvars, results, strict=True):
            is_float = isinstance(variable.aval, ShapedArray) and jnp.issubdtype(variable.aval.dtype, jnp.floating)
            is_long = length > _LONG and readers[variable] > 1 and is_float
            known[variable] = (store(value), 0) if is_long else (value, length)
    return read(jaxpr.outvars)


def _has_shardings(eqn: JaxprEqn) -> bool:
    shardings = *eqn.params.get("in_shardings", ()), *eqn.params.get("out_shardings", ())
    return any(isinstance(sharding, jax.sharding.Sharding) for sharding in shardings)


def _long_axes(shape: Sequence[Any]) -> int:
    return sum(length != 1 for length in shape)
