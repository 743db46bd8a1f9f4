"""The description of a Lie group, and its values for plain vectors, rotations and poses."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from jquat._arguments.boundary import on_arrays
from jquat._arguments.errors import BadValue
from jquat._arguments.types import Frame
from jquat._base.broadcasting import with_rank
from jquat._base.length import unit
from jquat._base.vectors import cross
from jquat._tangent import difference, se3


@dataclass(frozen=True, repr=False)
class Group:
    """Operations on arrays of points x and tangents δ. Groups are equal if their names are."""

    name: str
    size: int | None  # of a point's last axis; None for plain numbers of any shape
    tangent_size: int | None
    angles: tuple[bool, ...]  # which of a tangent's numbers are angles
    normalize: Callable[[Array], Array] = field(compare=False)  # plus(x, 0)
    plus: Callable[[Array, Array], Array] = field(compare=False)
    minus: Callable[[Array, Array], Array] = field(compare=False)
    # (x, δ) -> dx, the Jacobian of plus(x, δ) at δ = 0, applied to δ. x is normalised.
    plus_jacobian: Callable[[Array, Array], Array] = field(compare=False)
    # (x, dx) -> δ, the Jacobian of minus(x + dx, x) at dx = 0, applied to dx.
    minus_jacobian: Callable[[Array, Array], Array] = field(compare=False)
    bracket: Callable[[Array, Array], Array] = field(compare=False)  # the Lie bracket of two tangents
    recipe: Any = field(default=None, compare=False)  # the function and arguments that make a product again

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> Any:
        """Pickle a product by its members, and any other group as a global of this module."""
        return self.recipe or next(name for name, value in globals().items() if value is self)

    def tangent_shape(self, name: str, shape: tuple[int, ...]) -> tuple[int, ...]:
        """Return the shape of the tangent of the point called `name`, if its own `shape` suits the group."""
        if self.size is None or self.tangent_size is None:
            return shape
        if shape[-1:] != (self.size,):
            raise BadValue(f"{name} has shape {shape}, but needs (..., {self.size}) for the kind {self}")
        return (*shape[:-1], self.tangent_size)

    def zero(self, x: Array) -> Array:
        """Return the zero tangent at `x`."""
        return jnp.zeros_like(x if self.size is None else x[..., : self.tangent_size])

    def angle_mask(self, x: Array) -> Array:
        """Return the tangent at `x` that is 1 in each angle and 0 elsewhere."""
        zero = self.zero(x)
        return zero + with_rank(jnp.array(self.angles, x.dtype), x.ndim) if self.angles else zero

    def tangent_gradient(self, x: Array, gradient: Array) -> Array:
        """Return the gradient in δ of f(plus(x, δ)), from the gradient of f in the numbers of `x`."""
        return jax.vjp(partial(self.plus_jacobian, x), self.zero(x))[1](gradient.astype(x.dtype))[0]


def _broadcasting(operation: Callable[[Array, Array], Array]) -> Callable[[Array, Array], Array]:
    return lambda a, b: operation(*with_rank((a, b), max(a.ndim, b.ndim)))


_second = _broadcasting(lambda x, change: change + jnp.zeros_like(x))

VECTOR = Group(
    "'vector'",
    None,
    None,
    (),
    normalize=lambda x: x,
    plus=_broadcasting(jnp.add),
    minus=_broadcasting(jnp.subtract),
    plus_jacobian=_second,
    minus_jacobian=_second,
    bracket=_broadcasting(lambda a, b: jnp.zeros_like(a + b)),
)

# A leaf that never moves. Calculus sees an empty vector in its place: see `kinds.moving`.
FIXED = replace(VECTOR, name="'fixed'", plus=lambda x, _: x)


def _rotations(name: str, frame: Frame) -> Group:
    return Group(
        name,
        4,
        3,
        (True,) * 3,
        normalize=on_arrays(unit),
        plus=on_arrays(partial(difference.plus, frame=frame)),
        minus=on_arrays(partial(difference.minus, frame=frame)),
        plus_jacobian=on_arrays(partial(difference.derivative, frame=frame)),
        minus_jacobian=on_arrays(partial(difference.angular_rate, frame=frame)),
        bracket=on_arrays(cross if frame == "body" else lambda a, b: cross(b, a)),
    )


ROTATION = _rotations("'rotation'", "body")
WORLD_ROTATION = _rotations("rotation about world axes", "world")

POSE = Group(
    "'pose'",
    7,
    6,
    (False,) * 3 + (True,) * 3,
    normalize=on_arrays(se3.normalize),
    plus=on_arrays(se3.plus),
    minus=on_arrays(se3.minus),
    plus_jacobian=on_arrays(se3.derivative),
    minus_jacobian=on_arrays(se3.body_twist),
    bracket=on_arrays(se3.bracket),
)
