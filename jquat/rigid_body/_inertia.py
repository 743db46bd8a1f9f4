"""An inertia tensor, checked and factored once.

Every entry is judged against the moments of its own row and column, so the moments may differ by any ratio.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jquat._base.matrices import (
    Matrix,
    Unpacked,
    cofactors,
    determinant,
    diagonal,
    matvec,
    outer,
    plus_identity,
    trace,
    transpose,
)
from jquat._base.reciprocals import inverse_root
from jquat._base.vectors import Vector, dot, finite, largest, where
from jquat._tangent.jacobians import vee

_ASYMMETRY = 1e-3  # of the trace: enough for a typed or rounded tensor, and not for half of one


class Factored(NamedTuple):
    """The inertia AᵀA, where A = root diag(scales). The rows of A come longest first."""

    root: Matrix
    scales: Vector  # the square roots of the diagonal, which pass no gradient
    valid: Array  # whether the tensor is symmetric and positive definite

    def inverse_root(self) -> Matrix:
        return transpose(cofactors(self.root)) / determinant(self.root)

    def solve(self, torque: Vector) -> Vector:
        """Return I⁻¹ torque."""
        inverse, shrink = self.inverse_root(), self.scales.map(jnp.reciprocal)
        return scaled(matvec(inverse, matvec(transpose(inverse), scaled(torque, shrink))), shrink)


def scaled(v: Unpacked, factors: Unpacked) -> Unpacked:
    """Return the product, component by component."""
    return v.map(jnp.multiply, factors)


def symmetric(inertia: Matrix) -> Matrix:
    return inertia / 2 + transpose(inertia) / 2


def centered(m: Matrix) -> Matrix:
    """Subtract the median of the diagonal. That leaves m v × v alone, and equal moments cancel exactly."""
    return plus_identity(m, -_median(diagonal(m)))


def split(m: Matrix) -> tuple[Array, Matrix]:
    """Return c and m - c, where c lies among the eigenvalues of a symmetric `m`, and equals any two that are equal.

    The middle eigenvalue has no derivative at a tie. So c is a mean of the three, each weighted by the squared gap
    between the other two, which is a ratio of polynomials in the entries.
    """
    gaps = centered(m)
    size = largest(gaps)
    # Near a sphere the second derivative of c is 1 / size, and would amplify rounding. A step depends on c only in
    # proportion to size², so there c is held constant.
    k = where(size > float(jnp.finfo(size.dtype).eps) ** 0.5, gaps, jax.lax.stop_gradient(gaps))
    k /= jnp.where(size > 0, size, 1)
    total, pairs = trace(k), trace(cofactors(k))
    offset = size * (total * pairs - 9 * determinant(k)) / jnp.where(size > 0, 2 * total * total - 6 * pairs, 1)
    return _median(diagonal(m)) + offset, plus_identity(gaps, -offset)


def _median(v: Vector) -> Array:
    x, y, z = jax.lax.stop_gradient(v)
    return jnp.clip(z, jnp.minimum(x, y), jnp.maximum(x, y))


def factored(inertia: Matrix) -> Factored:
    """Return Cholesky's factor of the symmetric part, with the largest pivot taken first."""
    moments = jax.lax.stop_gradient(diagonal(inertia))
    scales, skew = moments.map(jnp.sqrt), vee(inertia) / trace(inertia)
    shrink = scales.map(jnp.reciprocal)
    rest = scaled(symmetric(inertia), outer(shrink, shrink))
    valid = finite(rest) & (dot(skew, skew) <= _ASYMMETRY**2)
    rows = []
    for _ in range(3):
        pivots = diagonal(rest)
        x, y, z = scaled(pivots, moments)
        first, second = (x >= y) & (x >= z), (y > x) & (y >= z)
        pivot = jnp.where(first, pivots[0], jnp.where(second, pivots[1], pivots[2]))
        valid &= pivot > 4 * jnp.finfo(pivot.dtype).eps  # a smaller one may be all rounding
        rows.append(where(first, rest[0], where(second, rest[1], rest[2])) * inverse_root(pivot))
        # Clear the pivot's row and column, where the subtraction leaves rounding.
        left = Vector(*(kept.astype(x.dtype) for kept in (~first, ~second, first | second)))
        rest = scaled(rest - outer(rows[-1], rows[-1]), outer(left, left))
    return Factored(Matrix(*rows), scales, valid)
