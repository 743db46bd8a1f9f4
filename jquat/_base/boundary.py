"""The one place where a public function's arguments are checked, promoted and compiled."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any, Literal, ParamSpec, TypeVar, get_args, get_origin

import jax
import numpy as np

from jquat._base import dtypes, shapes, stamps
from jquat._base.types import Shape

P = ParamSpec("P")
R = TypeVar("R")

# Inlined while tracing, a call costs an enclosing program nothing. Newer JAX has its own name for that.
_INLINE: Any = jax.Inline.JAX_EARLY if hasattr(jax, "Inline") else True


def public(body: Callable[P, R]) -> Callable[P, R]:
    """Enforce the annotations of `body`, and `jit` it.

    `body` gets its arrays in one floating dtype, with checked trailing axes and equally many leading
    ones. Every other argument is static, and is checked if it is a `Literal`.
    """
    contract = _Contract(body)

    @wraps(body)
    def checked(*args: Any, **kwargs: Any) -> Any:
        arguments, dtype = contract.apply(contract.bind(args, kwargs))
        return jax.tree.map(lambda value: dtypes.as_result(value, dtype), body(**arguments))

    # A callback may close over tracers or changing state, which a cache keyed on it would freeze.
    run = (
        checked
        if contract.has_callback
        else jax.jit(checked, static_argnames=contract.static, inline=_INLINE)
    )

    @wraps(body)
    def call(*args: Any, **kwargs: Any) -> Any:
        if contract.needs_host(args, kwargs):
            return run(**contract.from_host(contract.bind(args, kwargs)))
        return run(*args, **kwargs)

    return call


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
        self.static = [
            name for name, hint in hints.items() if name not in self.shapes and hint is not jax.Array
        ]
        self.has_callback = any(get_origin(hint) is Callable for hint in hints.values())
        self.clock = next((name for name, shape in self.shapes.items() if shape.clock == "sets"), None)

    def bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        try:
            bound = self.signature.bind(*args, **kwargs)
        except TypeError as error:
            raise TypeError(f"{self.name}: {error}") from None
        bound.apply_defaults()
        return bound.arguments

    def needs_host(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
        """Whether `jit` would mishandle an argument. Most calls skip the host's work, and its cost."""
        ready = (jax.Array, float, str, bool)
        return bool(self.clock) or not all(isinstance(value, ready) for value in (*args, *kwargs.values()))

    def from_host(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """Convert what `jit` would round, wrap, unroll or fail to hash."""
        if self.clock:
            origin = stamps.origin_of(dtypes.real_array(self.name, self.clock, arguments[self.clock]))
        for name, value in arguments.items():
            if name in self.static and isinstance(value, list | np.ndarray | np.generic):
                plain = np.asarray(value).tolist()
                arguments[name] = tuple(plain) if isinstance(plain, list) else plain
            elif name in self.shapes and self.shapes[name].clock:
                arguments[name] = stamps.to_stamps(dtypes.real_array(self.name, name, value), origin)
            elif name in self.shapes and not self._is_omitted(name, value):
                arguments[name] = dtypes.for_jit(self.name, name, value)
        return arguments

    def apply(self, arguments: dict[str, Any]) -> tuple[dict[str, Any], np.dtype]:
        """Return the arguments as the body needs them, and the dtype of its result."""
        for name, choices in self.choices.items():
            if arguments[name] not in choices:
                raise ValueError(f"{self.name}: {name} is {arguments[name]!r}, but needs one of {choices}")
        arrays = {
            name: arguments[name] for name in self.shapes if not self._is_omitted(name, arguments[name])
        }
        numbers, dtype = dtypes.promote(
            self.name, {k: v for k, v in arrays.items() if not self.shapes[k].clock}
        )
        return arguments | shapes.conform(self.name, self.shapes, arrays | numbers), dtype

    def _is_omitted(self, name: str, value: Any) -> bool:
        return value is None and self.signature.parameters[name].default is None
