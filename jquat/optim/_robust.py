"""Robust losses, as a factor on the residual, so that any least-squares solver minimises them."""

import jax.numpy as jnp
from jax import Array

from jquat._arguments.boundary import public
from jquat._arguments.types import Loss, Residuals, Scalar
from jquat._base.invalid import nan_safe, nan_unless
from jquat._base.series import log1p_ratio


def _robust(residual: Array, scale: Array, *, loss: Loss) -> Array:
    def factor(z: Array, scale: Array) -> Array:
        far = jnp.where(z > 1, z, 1)  # the stand-in keeps the unused branch's derivatives finite
        ratio = log1p_ratio(z) if loss == "cauchy" else jnp.where(z > 1, (2 - far**-0.5) * far**-0.5, 1)
        return nan_unless((scale > 0) & (z < jnp.inf), jnp.sqrt(ratio) + 0 * z)

    squares = nan_safe(lambda r, scale: (r / scale) ** 2)(residual, scale[..., None])
    return nan_safe(jnp.multiply)(residual, nan_safe(factor)(squares.sum(-1), scale)[..., None])


@public(_robust)
def robust(residual: Residuals, scale: Scalar, *, loss: Loss = "cauchy") -> Array:
    """Shorten `residual` so that its squared length is `scale² ρ(‖residual‖² / scale²)`. `(..., m), (...) -> (..., m)`.

    `"cauchy"` is `ρ(z) = log(1 + z)`, and `"huber"` is `z` up to 1 and `2 √z - 1` beyond. `scale` is the length of an
    ordinary residual, and is positive. Derivatives are right at zero.

    Examples:
        >>> jq.optim.robust([[0.3, 0.4], [3, 4]], 1.0, loss="huber")
        Array([[0.3, 0.4], [1.8, 2.4]], dtype=float32)
    """
