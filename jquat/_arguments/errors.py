"""Mistakes in arguments. A check says what is wrong, and the boundary adds the function's name."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


class BadValue(ValueError):
    """A wrong shape or option. Callers see a `ValueError`."""


class BadType(TypeError):
    """A wrong dtype or a wrong call. Callers see a `TypeError`."""


def public_name(function: Callable[..., Any]) -> str:
    """Return the name that users call `function` by, such as `jquat.pose.exp`."""
    packages = [part for part in function.__module__.split(".")[:2] if not part.startswith("_")]
    return ".".join([*packages, function.__qualname__.partition(".")[0]])


def naming_errors(function: Function) -> Function:
    """Start the message of each mistake with the name of `function`, or of the public function that made it."""
    name = public_name(function)

    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            return function(*args, **kwargs)
        except BadValue as error:
            raise ValueError(f"{name}: {error}") from None
        except BadType as error:
            raise TypeError(f"{name}: {error}") from None

    return cast(Function, call)


@contextmanager
def explaining_custom_vjp(remedy: str = 'so it needs mode="reverse"') -> Iterator[None]:
    """Name the remedy if forward mode meets a function that has only a reverse rule."""
    try:
        yield
    except TypeError as error:
        if "custom_vjp" in str(error):
            raise BadType(f"the function uses a custom_vjp, {remedy}") from error
        raise
