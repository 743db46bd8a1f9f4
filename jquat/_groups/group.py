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
from jquat._base.matrices import Matrix
from jquat._base.vectors import cross
from jquat._rotation import matrix, storage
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
    # x -> the size that sets the rounding of each number of a tangent: 1 for an angle, and its own for a plain number.
    magnitudes: Callable[[Array], Array] = field(compare=False)
    is_matrix: bool = False  # a point has two axes of that size
    recipe: Any = field(default=None, compare=False)  # the function and arguments that make a product again

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> Any:
        """Pickle a product by its members, and any other group as a global of this module."""
        return self.recipe or next(name for name, value in globals().items() if value is self)

    @property
    def rank(self) -> int:
        """How many axes a point has."""
        return 0 if self.size is None else 1 + self.is_matrix

    def tangent_shape(self, name: str, shape: tuple[int, ...]) -> tuple[int, ...]:
        """Return the shape of the tangent of the point called `name`, if its own `shape` suits the group."""
        if self.size is None or self.tangent_size is None:
            return shape
        if shape[-self.rank :] != (self.size,) * self.rank:
            raise BadValue(
                f"{name} has shape {shape}, but needs (...{f', {self.size}' * self.rank}) for the kind {self}"
            )
        return (*shape[: -self.rank], self.tangent_size)

    def zero(self, x: Array) -> Array:
        """Return the zero tangent at `x`."""
        return jnp.zeros_like(x if self.size is None else x[..., 0] if self.is_matrix else x[..., : self.tangent_size])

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
    magnitudes=jnp.abs,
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
        magnitudes=lambda x: jnp.ones_like(x[..., :3]),
    )


ROTATION = _rotations("'rotation'", "body")
WORLD_ROTATION = _rotations("rotation about world axes", "world")


def _stored_as(read: Callable[[Array], Array], write: Callable[[Array], Array], **fields: Any) -> Group:
    """Return the rotations in another form, which `read` takes to a quaternion and `write` takes back."""
    return replace(
        ROTATION,
        normalize=lambda x: write(ROTATION.normalize(read(x))),
        plus=lambda x, delta: write(ROTATION.plus(read(x), delta)),
        minus=lambda a, b: ROTATION.minus(read(a), read(b)),
        plus_jacobian=lambda x, delta: jax.jvp(write, [read(x)], [ROTATION.plus_jacobian(read(x), delta)])[1],
        minus_jacobian=lambda x, dx: ROTATION.minus_jacobian(*jax.jvp(read, [x], [dx])),
        **fields,
    )


_from_entries = on_arrays(lambda m: matrix.from_matrix(Matrix(m[:3], m[3:6], m[6:])))
_to_matrix = on_arrays(matrix.to_matrix)
XYZW = _stored_as(on_arrays(storage.from_xyzw), on_arrays(storage.to_xyzw), name="'rotation_xyzw'")
MATRIX = _stored_as(
    lambda m: _from_entries(m.reshape(*m.shape[:-2], 9)),
    _to_matrix,
    name="'rotation_matrix'",
    size=3,
    is_matrix=True,
    magnitudes=lambda m: jnp.ones_like(m[..., 0]),
)


def _pose_magnitudes(pose: Array) -> Array:
    """The tangent is in the body frame, so each of its three lengths rounds as the largest coordinate does."""
    ones = jnp.ones_like(pose[..., :3])
    return jnp.concatenate([ones * jnp.abs(pose[..., :3]).max(-1, keepdims=True), ones], -1)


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
    magnitudes=_pose_magnitudes,
)
