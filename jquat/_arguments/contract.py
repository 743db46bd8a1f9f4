"""What a public function's annotations ask of its arguments, and of its kernel."""

import inspect
from collections.abc import Callable, Collection, Sequence
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import jax
import numpy as np
from jax import Array

from jquat._arguments import dtypes, shapes, stamps
from jquat._arguments.errors import BadType, BadValue, public_name
from jquat._arguments.types import BatchShape, JointTypes, PRNGKey, Shape
from jquat._base.matrices import Matrix
from jquat._base.vectors import Vector

_SEQUENCES = (BatchShape, BatchShape | None, JointTypes)


class Contract:
    """The checks and conversions for one function, read off its signature when it is imported."""

    def __init__(self, declaration: Callable[..., Any], kernel: Callable[..., Any], prepared: Collection[str]) -> None:
        self.signature, self.prepared = inspect.signature(declaration, eval_str=True), prepared
        hints = {name: parameter.annotation for name, parameter in self.signature.parameters.items()}
        self.shapes = {name: shape for name, hint in hints.items() if (shape := _shape_in(hint))}
        self.keys = [name for name, hint in hints.items() if hint == PRNGKey]
        self.static = [name for name in hints if name not in self.shapes and name not in self.keys]
        self.choices = {name: choices for name, hint in hints.items() if (choices := _choices_in(hint))}
        self.has_callback = any(get_origin(hint) is Callable for hint in hints.values())
        self.is_elementwise = all(shape.is_elementwise for shape in self.shapes.values())
        self.clock = next((name for name, shape in self.shapes.items() if shape.time == "origin"), None)
        self.needs_host = bool(self.clock) or any(hint in _SEQUENCES for hint in hints.values())

        taken = inspect.signature(kernel, eval_str=True).parameters.values()
        if len(taken) != len(hints):
            raise TypeError(f"{public_name(declaration)}: it has {len(hints)} parameters, and its kernel {len(taken)}")
        for (name, hint), parameter in zip(hints.items(), taken, strict=True):
            if name not in prepared and (problem := self._mismatch(name, hint, parameter.annotation)):
                raise TypeError(f"{public_name(declaration)}: {name} {problem}")

    def _mismatch(self, name: str, hint: Any, taken: Any) -> str | None:
        if name in self.shapes:
            given: Any = stamps.Stamps if self.shapes[name].time else (Array, Vector, Matrix)[self.shapes[name].rank]
            given = given | None if type(None) in get_args(hint) else given
            return None if taken == given else f"reaches the kernel as {given}, but the kernel takes {taken}"
        known = hint in (int, str, PRNGKey, *_SEQUENCES) or name in self.choices or get_origin(hint) is Callable
        return None if known else f"has the annotation {hint}, which the boundary does not know"

    def bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        try:
            bound = self.signature.bind(*args, **kwargs)
        except TypeError as error:
            raise BadType(error) from None
        bound.apply_defaults()
        return bound.arguments

    def from_host(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """Convert what `jit` would round, wrap, unroll or fail to hash."""
        given = {name: arguments[name] for name in self.shapes if not self._is_omitted(name, arguments[name])}
        times = {name: dtypes.real_array(name, value) for name, value in given.items() if self.shapes[name].time}
        converted = {name: dtypes.for_jit(name, value) for name, value in given.items() if name not in times}
        if self.clock:
            origin = stamps.origin_of(times[self.clock])
            readings = {name: value for name, value in times.items() if self.shapes[name].time != "duration"}
            stamps.require_one_clock(readings)
            for name, value in times.items():
                converted[name] = stamps.to_stamps(value, origin if name in readings else np.asarray(0))
        return arguments | converted | {name: _hashable(arguments[name]) for name in self.static}

    def arrays(self, arguments: dict[str, Any]) -> tuple[dict[str, Any], np.dtype]:
        """Check the arguments, and return the arrays among them and the dtype of the result."""
        for name, choices in self.choices.items():
            require_choice(name, arguments[name], choices)
        arrays = {name: arguments[name] for name in self.shapes if not self._is_omitted(name, arguments[name])}
        numbers, dtype = dtypes.promote({name: x for name, x in arrays.items() if not self.shapes[name].time})
        return shapes.conform(self.shapes, arrays | numbers) | {name: arguments[name] for name in self.keys}, dtype

    def unpacked(self, arrays: dict[str, Any]) -> dict[str, Any]:
        """Return `arrays` with their axes of fixed size as components."""
        return {name: x if name in self.prepared else self.unpacked_one(name, x) for name, x in arrays.items()}

    def unpacked_one(self, name: str, array: Any) -> Any:
        rank = self.shapes[name].rank if name in self.shapes else 0
        return (Vector.of, Matrix.of)[rank - 1](array) if rank else array

    def call(self, kernel: Callable[..., Any], arguments: dict[str, Any]) -> Any:
        """Call `kernel`, whose positional parameters may have other names."""
        bound = inspect.BoundArguments(self.signature, arguments)  # type: ignore[arg-type]
        return kernel(*bound.args, **bound.kwargs)

    def as_declared(self, results: Any) -> Any:
        """Return a kernel's plain tuple as the declared named tuple, if there is one."""
        declared = self.signature.return_annotation
        return declared(*results) if hasattr(declared, "_fields") else results

    def _is_omitted(self, name: str, value: Any) -> bool:
        return value is None and self.signature.parameters[name].default is None


def require_choice(name: str, value: Any, choices: Sequence[Any]) -> None:
    if value not in choices:
        raise BadValue(f"{name} is {value!r}, but needs one of {tuple(choices)}")


def _shape_in(hint: Any) -> Shape | None:
    """Return the shape in the annotation of an array, which may be optional."""
    if get_origin(hint) is Union and get_args(hint)[1:] == (type(None),):
        hint = get_args(hint)[0]
    return next((x for x in get_args(hint) if isinstance(x, Shape)), None) if get_origin(hint) is Annotated else None


def _choices_in(hint: Any) -> tuple[Any, ...]:
    return (True, False) if hint is bool else get_args(hint) if get_origin(hint) is Literal else ()


def _hashable(value: Any) -> Any:
    if not isinstance(value, list | range | np.ndarray | np.generic | jax.Array):
        return value
    plain = np.asarray(value).tolist()
    return tuple(plain) if isinstance(plain, list) else plain
