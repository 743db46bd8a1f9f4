"""The one place where a public function's arguments are checked and promoted, and its kernel is compiled."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any, cast

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jquat._arguments import dtypes
from jquat._arguments.contract import Contract
from jquat._arguments.errors import Function, naming_errors
from jquat._base.broadcasting import with_rank
from jquat._base.elementwise import elementwise, packed
from jquat._base.invalid import nan_safe
from jquat._base.matrices import Matrix
from jquat._base.recomputing import recomputed
from jquat._base.vectors import Vector

# Inlined while tracing, a call costs an enclosing program nothing. Newer JAX has its own name for that.
_INLINE: Any = jax.Inline.JAX_EARLY if hasattr(jax, "Inline") else True
_READY_FOR_JIT = (jax.Array, float, str, bool)


def public(kernel: Callable[..., Any], **preparations: Callable[[Any], Any]) -> Callable[[Function], Function]:
    """Make a declaration, which is a signature and a docstring, into a function that runs `kernel`.

    The declaration's annotations say what callers pass, and are enforced. `kernel` takes the same parameters. It gets
    its arrays in one floating dtype and with equally many leading axes, and their axes of fixed size as a `Vector` or
    a `Matrix`. Every other argument is static. An argument that is named in `preparations` goes through that
    elementwise kernel first, at its own shape, so a batch that shares it does that work once.
    """

    def define(declaration: Function) -> Function:
        contract = Contract(declaration, kernel, preparations)

        @wraps(declaration)
        def checked(*args: Any, **kwargs: Any) -> Any:
            arguments = contract.bind(args, kwargs)
            arrays, dtype = contract.arrays(arguments)
            static = {name: value for name, value in arguments.items() if name not in arrays}
            for name, prepare in preparations.items():
                arrays[name] = recomputed(nan_safe(prepare))(contract.unpacked_one(name, arrays[name]))

            def formula(unpacked: dict[str, Any]) -> Any:
                return contract.call(kernel, static | unpacked)

            if contract.is_elementwise:
                results = elementwise(formula, contract.unpacked)(arrays)
            else:
                results = packed(formula(contract.unpacked(arrays)))
            return contract.as_declared(jax.tree.map(partial(_in_dtype, dtype), results))

        # A kernel that takes a callback compiles itself, with `traced`.
        run = checked if contract.has_callback else jax.jit(checked, static_argnames=contract.static, inline=_INLINE)

        @naming_errors
        @wraps(declaration)
        def call(*args: Any, **kwargs: Any) -> Any:
            if not contract.needs_host and all(isinstance(x, _READY_FOR_JIT) for x in (*args, *kwargs.values())):
                return run(*args, **kwargs)
            return run(**contract.from_host(contract.bind(args, kwargs)))

        return cast(Function, call)

    return define


def on_arrays(kernel: Callable[..., Vector | Matrix]) -> Callable[..., Array]:
    """Return an elementwise `kernel` of `Vector`s as a function of arrays whose shapes are known to suit it."""

    @partial(jax.jit, inline=_INLINE)
    def call(*arrays: Array) -> Array:
        promoted, dtype = dtypes.promote({f"argument {i + 1}": array for i, array in enumerate(arrays)})
        aligned = with_rank(list(promoted.values()), max(array.ndim for array in arrays))
        return _in_dtype(dtype, elementwise(kernel, *[Vector.of] * len(arrays))(*aligned))

    return call


def _in_dtype(dtype: np.dtype, array: Array) -> Array:
    return array.astype(dtype) if jnp.issubdtype(array.dtype, jnp.floating) else array
