"""jquat's own derivative rules, marked so that a traced callback can tell them from anyone else's."""

from collections.abc import Callable
from functools import update_wrapper
from typing import Any

import jax

MARK = "jquat-rule:"  # no function that is written in Python has such a name


def custom_jvp(function: Callable[..., Any], nondiff_argnums: tuple[int, ...] = ()) -> Any:
    """Return `jax.custom_jvp(function)`, for a rule that the function's name and operations determine."""

    def marked(*args: Any) -> Any:
        return function(*args)

    marked.__name__ = marked.__qualname__ = f"{MARK}{function.__module__}.{function.__qualname__}"
    return update_wrapper(jax.custom_jvp(marked, nondiff_argnums), function, updated=())
