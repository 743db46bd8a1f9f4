"""Describing states, and moving them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal, get_args

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jquat._arguments.contract import require_choice
from jquat._arguments.dtypes import for_jit, promote
from jquat._arguments.errors import BadValue, naming_errors
from jquat._arguments.shapes import broadcasts_to, conform
from jquat._arguments.types import OdeMethod, Scalar, Shape
from jquat._groups.group import VECTOR, Group
from jquat._groups.kinds import NAMED, as_state, each, matching, moving
from jquat._groups.product import product
from jquat._groups.runge_kutta import runge_kutta_step


@naming_errors
def concat(*parts: int | Literal["rotation", "rotation_xyzw", "pose"]) -> Group:
    """Return the kind of a leaf `(..., n)` that holds `parts` end to end on its last axis.

    A part is `"rotation"`, `"rotation_xyzw"`, `"pose"` or a count of plain numbers. Kinds are hashable, so they can be
    static arguments.

    Examples:
        >>> free_body = jq.manifold.concat(3, "rotation", 6)
        >>> jq.manifold.zeros(jnp.ones(13), free_body).shape
        (12,)
    """
    members: list[Group] = []
    for part in parts:
        if isinstance(part, str) and part in ("rotation", "rotation_xyzw", "pose"):
            members.append(NAMED[part])
        elif isinstance(part, int | np.integer) and not isinstance(part, bool) and part >= 0:
            members += [VECTOR] * int(part)
        else:
            raise BadValue(f"a part is {part!r}, but needs 'rotation', 'rotation_xyzw', 'pose' or a count")
    return product(tuple(members))


@naming_errors
def zeros(x: Any, kinds: Any) -> Any:
    """Return the zero tangent of `x`: a pytree like it, with `(..., 3)` for a rotation and `(..., 6)` for a pose.

    Examples:
        >>> jq.manifold.zeros((jq.identity(), 1.5), ("rotation", "vector"))
        (Array([0., 0., 0.], dtype=float32), Array(0., dtype=float32))
    """
    x, groups = as_state("x", x, kinds)
    return each("zero", groups, moving(groups, x))


@naming_errors
def plus(x: Any, delta: Any, kinds: Any) -> Any:
    """Return the state `x` moved by the tangent `delta`, leaf by leaf. Leading axes `(...)` broadcast.

    Examples:
        >>> jq.manifold.plus({"q": jq.identity(), "z": 1.0}, {"q": [0, 0, jnp.pi], "z": 2}, {"q": True, "z": False})
        {'q': Array([0., 0., 0., 1.], dtype=float32), 'z': Array(3., dtype=float32)}
    """
    x, groups = as_state("x", x, kinds)
    return each("plus", groups, x, matching("delta", delta, "x", x, groups, tangent=True))


@naming_errors
def minus(target: Any, origin: Any, kinds: Any) -> Any:
    """Return the tangent that moves `origin` to `target`, leaf by leaf. Leading axes `(...)` broadcast.

    Examples:
        >>> jq.manifold.minus(jnp.array([3, 0, 0, 0, 1]), jnp.array([1, 1, 0, 0, 0]), jq.manifold.concat(1, "rotation"))
        Array([2.    , 0.    , 0.    , 3.1416], dtype=float32)
    """
    origin, groups = as_state("origin", origin, kinds)
    target = matching("target", target, "origin", origin, groups, tangent=False)
    return each("minus", groups, target, moving(groups, origin))


@naming_errors
def step(
    field: Callable[[Array, Any], Any], t: Scalar, x: Any, dt: Scalar, kinds: Any, *, method: OdeMethod = "rkmk4"
) -> Any:
    """Return the state after one step of `dx/dt = field(t, x)`, where `field` returns a tangent.

    The method `"exp"` has order 1, `"midpoint"` 2 and `"rkmk4"` 4. The state may have leading axes `(...)`, while `t`
    and `dt` are single numbers.

    Examples:
        >>> field = lambda t, x: (x[1], [0, 0, 1])  # a constant angular acceleration
        >>> q, omega = jq.manifold.step(field, 0, (jq.identity(), jnp.zeros(3)), 1.0, ("rotation", "vector"))
        >>> jq.to_rotvec(q)
        Array([0. , 0. , 0.5], dtype=float32)
    """
    require_choice("method", method, get_args(OdeMethod))
    x, groups = as_state("x", x, kinds)
    dtype = jnp.result_type(*jax.tree.leaves(moving(groups, x)))
    times, _ = promote({"t": for_jit("t", t), "dt": for_jit("dt", dt), "x": jnp.zeros((), dtype)})
    conform(dict.fromkeys(times, Shape((), leading="none")), times)

    def checked(t: Array, x: Any) -> Any:
        rates = matching("field(t, x)", field(t, x), "x", x, groups, tangent=True)
        return jax.tree.map_with_path(_like_zero, rates, each("zero", groups, moving(groups, x)))

    return runge_kutta_step(groups, checked, times["t"], x, times["dt"], method)


def _like_zero(path: Any, rate: Array, zero: Array) -> Array:
    """Return `rate` in its leaf's dtype. It must not add batch axes to that leaf."""
    if not broadcasts_to(rate.shape, zero.shape):
        raise BadValue(f"field(t, x){jax.tree_util.keystr(path)} has shape {rate.shape}, but needs {zero.shape}")
    return rate.astype(zero.dtype)
