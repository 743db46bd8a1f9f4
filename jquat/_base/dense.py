"""Linear algebra on whole arrays, for the solvers."""

from functools import partial

import jax.numpy as jnp
from jax import Array

from jquat._base.packing import store
from jquat._base.rules import custom_jvp
from jquat._base.vectors import total

dot = partial(jnp.matmul, precision="highest")
_SMALL = 24  # terms in a product that is written out


def or_one(x: Array) -> Array:
    return jnp.where(x > 0, x, 1)


def norm(v: Array) -> Array:
    """Return the length along the first axis, with no overflow or underflow."""
    ones = jnp.ones(len(v), v.dtype)  # XLA compiles a product faster than a sum
    size = dot(ones, jnp.abs(v))
    return size * jnp.sqrt(dot(ones, (v / or_one(size)[None]) ** 2))


def symmetric_part(matrix: Array) -> Array:
    return matrix / 2 + matrix.swapaxes(-1, -2) / 2


def small_product(a: Array, b: Array) -> Array:
    """Return a @ b. Written out, a small product fuses with its neighbours, where a library call would cost more."""
    if a.shape[-1] > _SMALL or a.shape[-1] == 0:
        return dot(a, b)
    if a.ndim == 2 and b.shape[1] == 1:
        return (a[:, :, None] * b[None]).sum(1)
    return store(total(a[..., :, k, None] * b[..., None, k, :] for k in range(a.shape[-1])))  # larger sums are slow


def apply(matrix: Array, vector: Array) -> Array:
    return small_product(matrix, vector[..., None])[..., 0]


def triangular(matrix: Array) -> Array:
    """Return the R of a QR factorisation. On a GPU, a tall matrix's SVD would hold a square of its rows."""
    return jnp.triu(jnp.linalg.qr(matrix, mode="raw")[0].T[: matrix.shape[1]])


@custom_jvp
def pseudoinverse(symmetric: Array, cutoff: Array) -> Array:
    """Return `jnp.linalg.pinv`, whose own derivative fails for a `cutoff` that is traced."""
    return jnp.linalg.pinv(symmetric, rtol=cutoff, hermitian=True)


@pseudoinverse.defjvp
def _pseudoinverse_jvp(primals: tuple[Array, Array], tangents: tuple[Array, Array]) -> tuple[Array, Array]:
    inverse = pseudoinverse(*primals)
    change = dot(inverse, tangents[0])
    turning = dot(inverse, change - dot(dot(change, primals[0]), inverse))  # of the null space
    return inverse, turning + turning.T - dot(change, inverse)
