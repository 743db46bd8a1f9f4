"""What a public function's annotations ask of its arguments."""

import inspect
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal, get_args, get_origin

import jax
import numpy as np

from jquat._arguments import dtypes, shapes, stamps
from jquat._arguments.types import Shape
from jquat._base.vectors import Vector


class Contract:
    """The checks and conversions for one function, read off its signature."""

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
        self.needs_host = bool(self.clock) or any(get_origin(hint) is Sequence for hint in hints.values())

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
            readings = {
                name: dtypes.real_array(self.name, name, arguments[name])
                for name, shape in self.shapes.items()
                if shape.clock in ("sets", "reads")
            }
            stamps.require_one_clock(self.name, readings)
            origin = stamps.origin_of(readings[self.clock])
        for name, value in arguments.items():
            if name in self.static and isinstance(value, list | range | np.ndarray | np.generic | jax.Array):
                plain = np.asarray(value).tolist()
                arguments[name] = tuple(plain) if isinstance(plain, list) else plain
            elif name in self.shapes and self.shapes[name].clock:
                since = np.asarray(0) if self.shapes[name].clock == "spans" else origin
                arguments[name] = stamps.to_stamps(dtypes.real_array(self.name, name, value), since)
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
