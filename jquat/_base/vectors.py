"""Short vectors held as separate components, which is how every kernel sees its arguments.

Products are then elementwise, which vectorises on a CPU and avoids a GPU's three-digit matmul.
"""

import operator
from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
from jax import Array

from jquat._base.packing import alike, pack, stack, unpack

Tree = TypeVar("Tree")


@jax.tree_util.register_pytree_node_class
class Vector:
    """Components that add, and scale by one number per item. A matrix is a vector of rows."""

    __slots__ = ("parts",)
    __array_ufunc__ = None  # so that a NumPy number on the left leaves the product to us

    def __init__(self, *parts: Any) -> None:
        self.parts = parts

    def __iter__(self) -> Iterator[Any]:
        return iter(self.parts)

    def __len__(self) -> int:
        return len(self.parts)

    def __getitem__(self, index: int | slice) -> Any:
        return Vector(*self.parts[index]) if isinstance(index, slice) else self.parts[index]

    def __add__(self, other: "Vector") -> "Vector":
        return Vector(*(a + b for a, b in zip(self, other, strict=True)))

    def __sub__(self, other: "Vector") -> "Vector":
        return Vector(*(a - b for a, b in zip(self, other, strict=True)))

    def __neg__(self) -> "Vector":
        return self.map(operator.neg)

    def __mul__(self, factor: Any) -> "Vector":
        return self.map(lambda part: part * factor)

    __rmul__ = __mul__

    def __truediv__(self, divisor: Any) -> "Vector":
        return self * (1 / divisor)

    def map(self, function: Callable[..., Any], *others: "Vector") -> "Vector":
        """Apply `function` to each component, with the matching ones of `others`."""
        return jax.tree.map(function, self, *others)

    def tree_flatten(self) -> tuple[tuple[Any, ...], None]:
        return self.parts, None

    @classmethod
    def tree_unflatten(cls, _: None, parts: Iterable[Any]) -> "Vector":
        return cls(*parts)

    @classmethod
    def of(cls, array: Array, rank: int = 1) -> "Vector":
        """Return the vector along the last axis of `array`, or for `rank` 2 the matrix along the last two."""
        if rank == 1:
            return cls(*unpack(array))
        *batch, rows, columns = array.shape
        entries = cls.of(array.reshape(*batch, rows * columns))
        return cls(*(entries[i * columns : (i + 1) * columns] for i in range(rows)))

    def stored(self) -> "Vector":
        """Return the same vector, computed once. A long formula that skips this compiles and runs slowly."""
        return Vector.of(self.array(), 2 if isinstance(self[0], Vector) else 1)

    def array(self) -> Array:
        if isinstance(self[0], Vector) and len(self) == 6:  # too many entries for one loop to vectorise
            blocks = alike(
                [Vector(*(row[j : j + 3] for row in self[i : i + 3])).array() for i in (0, 3) for j in (0, 3)]
            )
            rows = [stack(blocks[i : i + 2], -2).reshape(*blocks[0].shape[:-1], 6) for i in (0, 2)]
            return stack(rows, -3).reshape(*blocks[0].shape[:-2], 6, 6)
        flat = pack(jax.tree.leaves(self))
        return flat.reshape(*flat.shape[:-1], len(self), len(self[0])) if isinstance(self[0], Vector) else flat


def total(terms: Iterable[Any]) -> Any:
    return reduce(operator.add, terms)


def every(conditions: Iterable[Array]) -> Array:
    return reduce(operator.and_, conditions)


def finite(v: Vector) -> Array:
    return every(jnp.isfinite(part) for part in jax.tree.leaves(v))


def largest(v: Vector) -> Array:
    """Return the largest magnitude among the components, as a scale that passes no gradient."""
    return reduce(jnp.maximum, map(jnp.abs, jax.tree.leaves(jax.lax.stop_gradient(v))))


def where(condition: Array, a: Tree, b: Tree) -> Tree:
    return jax.tree.map(lambda x, y: jnp.where(condition, x, y), a, b)


def dot(a: Vector, b: Vector) -> Any:
    return total(x * y for x, y in zip(a, b, strict=True))


def cross(a: Vector, b: Vector) -> Vector:
    (ax, ay, az), (bx, by, bz) = a, b
    return Vector(ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx)


def sign_of(x: Array) -> Array:
    """Return -1 below zero and 1 elsewhere, so that at either zero the stored sign stands."""
    return jnp.where(x < 0, x.dtype.type(-1), x.dtype.type(1))


def basis(size: int, axis: int = 0) -> Vector:
    """Return the unit vector along `axis`. `basis(4)` is the identity rotation."""
    return Vector(*(float(i == axis) for i in range(size)))
