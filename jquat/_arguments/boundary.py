"""The one place where a public function's arguments are checked, promoted and compiled."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import jax
import numpy as np

from jquat._arguments.contract import Contract
from jquat._base.invalid import nan_safe
from jquat._base.recomputing import recomputed
from jquat._base.vectors import Vector

P = ParamSpec("P")
R = TypeVar("R")

# Inlined while tracing, a call costs an enclosing program nothing. Newer JAX has its own name for that.
_INLINE: Any = jax.Inline.JAX_EARLY if hasattr(jax, "Inline") else True
_READY_FOR_JIT = (jax.Array, float, str, bool)


def public(body: Callable[P, R]) -> Callable[P, R]:
    """Enforce the annotations of `body`, and `jit` it.

    `body` gets its arrays in one floating dtype and with equally many leading axes, and their trailing
    axes as a `Vector`. Every other argument is static, and is checked if it is a `Literal`.
    Called with a `Vector`, as from another body, the function is just `body`.
    """
    plain: Callable[..., Any] = body
    contract = Contract(body)

    @wraps(body)
    def checked(*args: Any, **kwargs: Any) -> Any:
        arguments = contract.bind(args, kwargs)
        arrays, dtype = contract.arrays(arguments)

        static = {name: value for name, value in arguments.items() if name in contract.static}
        others = {name: value for name, value in arguments.items() if name not in static and name not in arrays}

        def formula(values: dict[str, Any]) -> Any:
            return plain(**static, **values)

        def kernel(arrays: dict[str, Any]) -> Any:
            results = (nan_safe(formula) if contract.is_elementwise else formula)(others | contract.unpacked(arrays))
            return jax.tree.map(lambda value: _as_array(value, dtype), results, is_leaf=_is_vector)

        return recomputed(kernel)(arrays) if contract.is_elementwise else kernel(arrays)

    # A callback may close over tracers or changing state, which a cache keyed on it would freeze.
    run = checked if contract.has_callback else jax.jit(checked, static_argnames=contract.static, inline=_INLINE)

    @wraps(body)
    def call(*args: Any, **kwargs: Any) -> Any:
        values = (*args, *kwargs.values())
        if not contract.needs_host and all(isinstance(value, _READY_FOR_JIT) for value in values):
            return run(*args, **kwargs)
        if any(map(_is_vector, values)):
            return body(*args, **kwargs)
        return run(**contract.from_host(contract.bind(args, kwargs)))

    return call


def _is_vector(value: Any) -> bool:
    return isinstance(value, Vector)


def _as_array(value: Any, dtype: np.dtype) -> jax.Array:
    array = value.array() if _is_vector(value) else value
    return array if array.dtype == bool else array.astype(dtype)
