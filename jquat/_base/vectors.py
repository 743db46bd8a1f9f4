"""Short vectors held as separate components, which is how every kernel sees its arguments.

Products are then elementwise, which vectorises on a CPU and avoids a GPU's three-digit matmul.
"""

import operator
from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from typing import Any, Generic, Self, TypeAlias, TypeVar, overload

import jax
import jax.numpy as jnp
from jax import Array

from jquat._base.packing import pack, unpack

Number: TypeAlias = Array | float  # one number per item, or a constant
Part = TypeVar("Part")
Tree = TypeVar("Tree")


class Parts(Generic[Part]):
    """What vectors and matrices share: they add to their own kind, and scale by one number per item."""

    __slots__ = ("parts",)
    __array_ufunc__ = None  # so that a NumPy number on the left leaves the product to us
    parts: tuple[Part, ...]

    def __init__(self, *parts: Part | float) -> None:
        self.parts = parts  # type: ignore[assignment]  # a constant acts as an array

    def __init_subclass__(cls) -> None:
        jax.tree_util.register_pytree_node(cls, lambda self: (self.parts, None), lambda _, parts: cls(*parts))

    def __iter__(self) -> Iterator[Part]:
        return iter(self.parts)

    def __len__(self) -> int:
        return len(self.parts)

    @overload
    def __getitem__(self, index: int) -> Part: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __getitem__(self, index: int | slice) -> Part | Self:
        return type(self)(*self.parts[index]) if isinstance(index, slice) else self.parts[index]

    def __add__(self, other: Self) -> Self:
        return self.map(operator.add, other) if type(other) is type(self) else NotImplemented

    def __sub__(self, other: Self) -> Self:
        return self.map(operator.sub, other) if type(other) is type(self) else NotImplemented

    def __neg__(self) -> Self:
        return self.map(operator.neg)

    def __mul__(self, factor: Number) -> Self:
        if isinstance(factor, Parts):
            raise TypeError("* scales by a number; for two vectors or matrices use dot, cross, outer or matmul")
        return self.map(lambda part: part * factor)

    __rmul__ = __mul__

    def __truediv__(self, divisor: Number) -> Self:
        return self * (1 / divisor)

    def map(self, function: Callable[..., Any], *others: Self) -> Self:
        """Apply `function` to each component, with the matching ones of `others`."""
        return jax.tree.map(function, self, *others)


class Vector(Parts[Array]):
    """The components of a vector or a quaternion. Each has one number per item."""

    @staticmethod
    def of(array: Array) -> "Vector":
        """Return the vector along the last axis of `array`."""
        return Vector(*unpack(array))

    def array(self) -> Array:
        return pack(self.parts)

    def stored(self) -> "Vector":
        """Return the same vector, computed once and not again in each loop that reads it. See `contributing.md`."""
        return Vector.of(self.array())


def total(terms: Iterable[Part]) -> Part:
    return reduce(operator.add, terms)


def every(conditions: Iterable[Array]) -> Array:
    return reduce(operator.and_, conditions)


def finite(v: Parts[Any]) -> Array:
    return every(jnp.isfinite(part) for part in jax.tree.leaves(v))


def largest(v: Parts[Any]) -> Array:
    """Return the largest magnitude among the components, as a scale that passes no gradient."""
    return reduce(jnp.maximum, map(jnp.abs, jax.tree.leaves(jax.lax.stop_gradient(v))))


def where(condition: Array, a: Tree, b: Tree) -> Tree:
    return jax.tree.map(lambda x, y: jnp.where(condition, x, y), a, b)


def zero_unless(condition: Array, values: Tree) -> Tree:
    return jax.tree.map(lambda x: jnp.where(condition, x, 0), values)


def dot(a: Vector, b: Vector) -> Array:
    return total(x * y for x, y in zip(a.parts, b.parts, strict=True))


def cross(a: Vector, b: Vector) -> Vector:
    (ax, ay, az), (bx, by, bz) = a.parts, b.parts
    return Vector(ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx)


def sign_of(x: Array) -> Array:
    """Return -1 below zero and 1 elsewhere, so that at either zero the stored sign stands."""
    return jnp.where(x < 0, x.dtype.type(-1), x.dtype.type(1))


def basis(size: int, axis: int = 0) -> Vector:
    """Return the unit vector along `axis`. `basis(4)` is the identity rotation."""
    return Vector(*(float(i == axis) for i in range(size)))
