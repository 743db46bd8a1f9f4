"""Replacing the helpers in MJX that lose their derivative at rest. Only this file touches MJX's private module."""

import importlib
import threading
from collections.abc import Callable
from functools import cache, wraps
from typing import Any

import jax

from jquat._arguments.errors import BadType, BadValue

MODULE = "mujoco.mjx._src.math"
_INSTALLING = threading.Lock()


def patched(f: Callable[..., Any], helpers: dict[str, Callable[..., Any]]) -> Callable[..., Any]:
    if not callable(f):
        raise BadType(f"f must be a function, such as mjx.step, but is {type(f).__name__}")
    with _INSTALLING:
        is_on = _install(tuple(helpers.items()))

    @wraps(f, updated=())
    def call(*args: Any, **kwargs: Any) -> Any:
        with is_on(True):
            return f(*args, **kwargs)

    return call


@cache
def _install(helpers: tuple[tuple[str, Callable[..., Any]], ...]) -> Any:
    """Put a switch in front of each helper, and return it.

    A user context is local to its thread, and is part of `jit`'s key. So a function that was traced without the patch
    is traced again with it, and the other way round.
    """
    math, is_on = importlib.import_module(MODULE), jax.make_user_context(False)
    if missing := [name for name, _ in helpers if not hasattr(math, name)]:
        raise BadValue(f"this version of MJX has no {missing[0]} in {MODULE}, so it cannot be patched")

    def switched(theirs: Callable[..., Any], ours: Callable[..., Any]) -> Callable[..., Any]:
        return wraps(theirs)(lambda *args, **kwargs: (ours if is_on.value else theirs)(*args, **kwargs))

    for name, ours in helpers:
        setattr(math, name, switched(getattr(math, name), ours))
    return is_on
