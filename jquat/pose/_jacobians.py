"""The 6×6 matrices of SE(3).

Each is [[M, D], [0, M]], where M is the rotation's matrix and D is M's derivative along the linear part. So the
Jacobians' coupling block needs no formula of its own, and it is as accurate at zero angle as any other derivative.
"""

import jax

from jquat._base.matrices import Matrix, matmul
from jquat._base.vectors import Vector
from jquat._rotation import matrix
from jquat._tangent import jacobians


def adjoint(p: Vector) -> Matrix:
    r = matrix.to_matrix(p[3:])
    return _triangular(r, matmul(jacobians.hat(p[:3]), r))


def left_jacobian(twist: Vector) -> Matrix:
    return _triangular(*jax.jvp(jacobians.left_jacobian, (twist[3:],), (twist[:3],)))


def right_jacobian(twist: Vector) -> Matrix:
    return left_jacobian(-twist)


def left_jacobian_inv(twist: Vector) -> Matrix:
    return _triangular(*jax.jvp(jacobians.left_jacobian_inv, (twist[3:],), (twist[:3],)))


def right_jacobian_inv(twist: Vector) -> Matrix:
    return left_jacobian_inv(-twist)


def _triangular(diagonal: Matrix, coupling: Matrix) -> Matrix:
    top = (Vector(*a, *b) for a, b in zip(diagonal, coupling, strict=True))
    return Matrix(*top, *(Vector(0.0, 0.0, 0.0, *row) for row in diagonal))
