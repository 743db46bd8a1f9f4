"""A rigid body's step without torque: the implicit midpoint rule, for as long as that can be solved.

The body turns about w, the mean of the rates before and after. Its momentum turns back by the same rotation, so
the world momentum is kept, and as that turn is about w, so is the energy. With the turn written as the quaternion
(1, τ w / 2), the equation is I (w - ω) = (τ / 2) I w × w. Any τ keeps both, and this one makes a steady spin exact:
τ / 2 = tan(h |ω| / 2) / |ω|.

The equation is solved for y = A ω, where I = AᵀA, in which Euler's equation is dy/dt = A Aᵀ y × y / det A. A thin
body's axis is then a coordinate axis, or nearly, and its small moment is not lost in the rounding of the others.

The solver needs a step that turns and wobbles by at most 1 radian. A longer step tumbles for that long, and
spends the rest turning about the momentum, which changes neither the momentum nor the energy.
"""

import jax
import jax.numpy as jnp
from jax import Array

from jquat._base.implicit import implicit
from jquat._base.length import unit
from jquat._base.matrices import Matrix, determinant, diagonal, matmul, matvec, plus_identity, solve, trace, transpose
from jquat._base.reciprocals import inverse_root
from jquat._base.series import cos_sqrt, tan_ratio
from jquat._base.vectors import Vector, basis, cross, dot, largest, where
from jquat._rotation.algebra import mul
from jquat._tangent.jacobians import hat
from jquat.rigid_body._inertia import Factored, centered, scaled

_FAR = 64.0  # radians: surely too long a step, even by a rough measure


def tumble(omega: Vector, inertia: Factored, h: Array) -> tuple[Vector, Vector]:
    """Return the body's turn in time `h`, as a quaternion that is not unit, and the change in `omega`."""
    limits = jnp.finfo(h.dtype)
    # The tumble does not depend on the size of the inertia. The floor keeps det A in range.
    scales = (inertia.scales / largest(inertia.scales)).map(lambda x: jnp.maximum(x, float(limits.tiny) ** 0.45))
    root = Matrix(*(scaled(row, scales) for row in inertia.root))
    inverse = Matrix(*(row / x for row, x in zip(inertia.inverse_root(), scales, strict=True)))
    gain = (1 / determinant(inertia.root)) * (1 / (scales[0] * scales[1] * scales[2]))
    coupling = centered(matmul(root, transpose(root)))

    y = matvec(root, omega)
    span = _tumbling_time(omega, y, coupling, gain, h)
    half = span / 2 * tan_ratio(dot(span * omega, span * omega) / 4, 4 if h.dtype == jnp.float32 else 7)
    span, half, t = Vector(span, half, half * gain).stored()  # `half` is τ / 2
    change = matvec(inverse, implicit(_half_change, _residual, _newton_step)(y, coupling, t))

    # The rest of the step, which for a short one is nothing. A stand-in axis keeps a body at rest differentiable.
    momentum = where(span != h, matvec(transpose(root), span * y), basis(3))
    axis = unit((momentum / largest(momentum)).stored())
    # A phase this large has no digits left, and its square would overflow.
    angle = jnp.clip((h - span) / 2 * dot(omega, axis), -1e15, 1e15)
    cos, dcos = cos_sqrt(angle * angle, 1)
    spin = Vector(cos, *(-2 * dcos * angle * axis))
    return mul(spin, Vector(1.0, *(half * (omega + change)))), 2 * change


def _tumbling_time(omega: Vector, y: Vector, coupling: Matrix, gain: Array, h: Array) -> Array:
    """Return as much of `h` as turns and wobbles the body by at most 1 radian."""
    # A spin about principal axis i wobbles at the squared rate pᵢ = Pᵢ (gain yᵢ)², where Pᵢ is the product of the
    # gaps between that eigenvalue of `coupling` and the others. P is the derivative of the characteristic polynomial.
    a, b, c = coupling
    minors = cross(b, c)[0] + cross(c, a)[1] + cross(a, b)[2]
    gaps = plus_identity(3 * matmul(coupling, coupling) - 2 * trace(coupling) * coupling, minors)

    # Shorten the step roughly at first, so that no power below overflows.
    rough = largest(scaled(y, diagonal(gaps).map(lambda x: jnp.sqrt(jnp.abs(x)))))
    size = jax.lax.stop_gradient(jnp.abs(gain))
    reach = _FAR / jnp.maximum(largest(omega), size * jnp.maximum(rough, _FAR**2 * jnp.finfo(h.dtype).tiny))
    h = jnp.clip(h, -reach, reach)

    u = h * gain * y
    drift = cross(matvec(coupling, u), u)
    wobble = dot(u, matvec(gaps, u)) ** 2 + 2 * dot(drift, matvec(gaps, drift))  # Σ pᵢ², in any frame
    excess = jnp.maximum(dot(h * omega, h * omega) ** 2, wobble)
    return h * jnp.sqrt(inverse_root(jnp.where(excess > 1, excess, 1)))


def _half_change(y: Vector, coupling: Matrix, t: Array) -> Vector:
    """Return the root of `_residual`, by Chebyshev's method. A GPU launches fewer kernels if it is unrolled."""
    change = cross(t * matvec(coupling, y), y)
    for _ in range(2 if t.dtype == jnp.float32 else 3):
        jacobian = _jacobian(change, y, coupling, t)
        newton = solve(jacobian, _residual(change, y, coupling, t))
        # The equation is quadratic, so this is all that Newton's step leaves of the residual.
        change = (change - newton + solve(jacobian, cross(t * matvec(coupling, newton), newton))).stored()
    return change


def _newton_step(change: Vector, residual: Vector, y: Vector, coupling: Matrix, t: Array) -> Vector:
    return -solve(_jacobian(change, y, coupling, t), residual).stored()


def _residual(change: Vector, y: Vector, coupling: Matrix, t: Array) -> Vector:
    return change - cross(t * matvec(coupling, y + change), y + change)


def _jacobian(change: Vector, y: Vector, coupling: Matrix, t: Array) -> Matrix:
    """Return the derivative of the residual in `change`."""
    mean = t * (y + change)
    return plus_identity(transpose(Matrix(*(cross(mean, row) for row in coupling))) - hat(matvec(coupling, mean)), 1.0)
