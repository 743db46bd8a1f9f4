"""The one place where a public function's arguments are checked, promoted and compiled."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any, Literal, ParamSpec, TypeVar, get_args, get_origin

import jax
import numpy as np

from jquat._base import dtypes, shapes, stamps
from jquat._base.iteration import SOLUTION
from jquat._base.types import Shape
from jquat._base.vectors import Vector

P = ParamSpec("P")
R = TypeVar("R")

# Inlined while tracing, a call costs an enclosing program nothing. Newer JAX has its own name for that.
_INLINE: Any = jax.Inline.JAX_EARLY if hasattr(jax, "Inline") else True
_KEEP_SOLUTIONS = jax.checkpoint_policies.save_only_these_names(SOLUTION)
_READY_FOR_JIT = (jax.Array, float, str, bool)


def public(body: Callable[P, R]) -> Callable[P, R]:
    """Enforce the annotations of `body`, and `jit` it.

    `body` gets its arrays in one floating dtype and with equally many leading axes, and their trailing
    axes as a `Vector`. Every other argument is static, and is checked if it is a `Literal`.
    Called with a `Vector`, as from another body, the function is just `body`.
    """
    plain: Callable[..., Any] = body
    contract = _Contract(body)

    @wraps(body)
    def checked(*args: Any, **kwargs: Any) -> Any:
        arguments = contract.bind(args, kwargs)
        arrays, dtype = contract.arrays(arguments)

        def kernel(arrays: dict[str, Any]) -> Any:
            results = plain(**arguments | contract.unpacked(arrays))
            return jax.tree.map(lambda value: _as_array(value, dtype), results, is_leaf=_is_vector)

        # Recomputing is cheaper than keeping each intermediate, above all in a scan.
        return (
            jax.checkpoint(kernel, prevent_cse=False, policy=_KEEP_SOLUTIONS)(arrays)
            if contract.is_elementwise
            else kernel(arrays)
        )

    # A callback may close over tracers or changing state, which a cache keyed on it would freeze.
    run = checked if contract.has_callback else jax.jit(checked, static_argnames=contract.static, inline=_INLINE)

    @wraps(body)
    def call(*args: Any, **kwargs: Any) -> Any:
        values = (*args, *kwargs.values())
        if not contract.clock and all(isinstance(value, _READY_FOR_JIT) for value in values):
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


class _Contract:
    """What a function's annotations ask of its arguments."""

    def __init__(self, body: Callable[..., Any]) -> None:
        namespace = ".".join(part for part in body.__module__.split(".")[:2] if not part.startswith("_"))
        self.name = f"{namespace}.{body.__name__}"
        self.signature = inspect.signature(body)
        hints = {name: parameter.annotation for name, parameter in self.signature.parameters.items()}
        self.shapes: dict[str, Shape] = {
            name: get_args(hint)[1] for name, hint in hints.items() if get_origin(hint) is Annotated
        }
        self.choices = {name: get_args(hint) for name, hint in hints.items() if get_origin(hint) is Literal}
        self.static = [name for name, hint in hints.items() if name not in self.shapes and hint is not jax.Array]
        self.has_callback = any(get_origin(hint) is Callable for hint in hints.values())
        self.is_elementwise = all(
            shape.rank == len(shape.axes) and shape.leading == "broadcast" for shape in self.shapes.values()
        )
        self.clock = next((name for name, shape in self.shapes.items() if shape.clock == "sets"), None)

    def bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        try:
            bound = self.signature.bind(*args, **kwargs)
        except TypeError as error:
            raise TypeError(f"{self.name}: {error}") from None
        bound.apply_defaults()
        return bound.arguments

    def from_host(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """Convert what `jit` would round, wrap, unroll or fail to hash."""
        if self.clock:
            origin = stamps.origin_of(dtypes.real_array(self.name, self.clock, arguments[self.clock]))
        for name, value in arguments.items():
            if name in self.static and isinstance(value, list | range | np.ndarray | np.generic | jax.Array):
                plain = np.asarray(value).tolist()
                arguments[name] = tuple(plain) if isinstance(plain, list) else plain
            elif name in self.shapes and self.shapes[name].clock:
                arguments[name] = stamps.to_stamps(
                    dtypes.real_array(self.name, name, value),
                    np.asarray(0) if self.shapes[name].clock == "spans" else origin,
                )
            elif name in self.shapes and not self._is_omitted(name, value):
                arguments[name] = dtypes.for_jit(self.name, name, value)
        return arguments

    def arrays(self, arguments: dict[str, Any]) -> tuple[dict[str, Any], np.dtype]:
        """Check the arguments, and return the arrays among them and the dtype of the result."""
        for name, choices in self.choices.items():
            if arguments[name] not in choices:
                raise ValueError(f"{self.name}: {name} is {arguments[name]!r}, but needs one of {choices}")
        arrays = {name: arguments[name] for name in self.shapes if not self._is_omitted(name, arguments[name])}
        numbers, dtype = dtypes.promote(self.name, {k: v for k, v in arrays.items() if not self.shapes[k].clock})
        return shapes.conform(self.name, self.shapes, arrays | numbers), dtype

    def unpacked(self, arrays: dict[str, Any]) -> dict[str, Any]:
        ranks = {name: self.shapes[name].rank for name in arrays}
        return {name: Vector.of(array, ranks[name]) if ranks[name] else array for name, array in arrays.items()}

    def _is_omitted(self, name: str, value: Any) -> bool:
        return value is None and self.signature.parameters[name].default is None
