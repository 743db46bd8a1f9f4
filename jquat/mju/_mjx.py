"""Replacing the helpers in MJX that lose their derivative at rest. Only this file touches MJX's private modules."""

import importlib
import threading
from collections.abc import Callable
from functools import cache, partial, wraps
from types import ModuleType
from typing import Any

import jax
from jax.experimental.xla_metadata import set_xla_metadata

from jquat._arguments.errors import BadType, BadValue

MODULE = "mujoco.mjx._src.math"
# These read only axis × angle from `quat_to_axis_angle`. No other caller may get that product in place of the two.
MULTIPLYING = "mujoco.mjx._src.constraint", "mujoco.mjx._src.smooth"
_SWITCH = "jquat_patch_mjx"
_INSTALLING = threading.Lock()


def patched(f: Callable[..., Any], helpers: dict[str, Callable[..., Any]]) -> Callable[..., Any]:
    """The switch is XLA metadata. That is local to a thread and part of `jit`'s key, and each operation records it.

    So JAX turns it on again for a derivative rule that it runs after the call has returned.
    """
    if not callable(f):
        raise BadType(f"f must be a function, such as mjx.step, but is {type(f).__name__}")
    with _INSTALLING:
        _install(tuple(helpers.items()))

    @wraps(f, updated=())
    def call(*args: Any, **kwargs: Any) -> Any:
        with set_xla_metadata(**{_SWITCH: True}):
            return f(*args, **kwargs)

    return call


@cache
def _install(helpers: tuple[tuple[str, Callable[..., Any]], ...]) -> None:
    math, view = importlib.import_module(MODULE), ModuleType(MODULE)
    if missing := [name for name, _ in helpers if not hasattr(math, name)]:
        raise BadValue(f"this version of MJX has no {missing[0]} in {MODULE}, so it cannot be patched")

    def switched(theirs: Callable[..., Any], ours: Callable[..., Any]) -> Callable[..., Any]:
        return wraps(theirs)(lambda *args, **kwargs: (ours if _is_on() else theirs)(*args, **kwargs))

    vars(view)["__getattr__"] = partial(getattr, math)
    for name, ours in helpers:
        setattr(view if name == "quat_to_axis_angle" else math, name, switched(getattr(math, name), ours))
    for module in MULTIPLYING:
        vars(importlib.import_module(module))["math"] = view


def _is_on() -> bool:
    return _SWITCH in (jax.make_jaxpr(lambda x: jax.lax.neg(x))(0.0).eqns[0].ctx.xla_metadata or {})
