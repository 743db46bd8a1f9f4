"""The sizes, weights and Gauss-Newton matrix of a model's residuals, all from one compiled function."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import numpy as np

from experiments.gyro.windows import Windows

Residuals = Callable[[Any, Windows], jax.Array]  # from the parameters to (horizons, M, 3)
NOISE_FLOOR = 1e-4  # rad; keeps the weights finite on exact data


def error_angles(residuals: Residuals, params: np.ndarray, data: Windows) -> np.ndarray:
    errors, _ = _slope(residuals, params, np.zeros_like(params), data)
    return np.linalg.norm(errors, axis=-1)[:, : data.rows_used]


def horizon_weights(angles: np.ndarray) -> np.ndarray:
    """Return the factors on the residuals that give the horizons equal shares of a loss of 1."""
    squares = np.sum(angles**2 + NOISE_FLOOR**2, axis=1)
    return 1 / np.sqrt(len(squares) * squares)[:, None, None]


def expansion(residuals: Residuals, params: np.ndarray, data: Windows, weights: np.ndarray, ridge: np.ndarray) -> Any:
    """Return the loss, its gradient and its Gauss-Newton Hessian, one axis at a time to spare memory."""
    jacobian = np.empty((len(params), 3 * data.starts.size))
    for row, axis in zip(jacobian, np.eye(len(params)), strict=True):
        errors, row[:] = (np.ravel(weights * np.asarray(x)) for x in _slope(residuals, params, axis, data))
    value = errors @ errors + ridge @ params**2
    return value, 2 * (jacobian @ errors + ridge * params), 2 * (jacobian @ jacobian.T + np.diag(ridge))


def precondition(
    residuals: Residuals, params: np.ndarray, data: Windows, weights: np.ndarray, ridge: np.ndarray
) -> tuple[np.ndarray, float, np.ndarray]:
    """Return a basis in which the Gauss-Newton Hessian is the identity, the loss, and its gradient in that basis.

    Without it, the parameters' effects on the loss differ by many orders of magnitude.
    """
    value, gradient, hessian = expansion(residuals, params, data, weights, ridge)
    basis = np.linalg.inv(np.linalg.cholesky(hessian)).T
    return basis, value, gradient @ basis


@partial(jax.jit, static_argnums=0)
def _slope(residuals: Residuals, params: Any, direction: Any, data: Windows) -> tuple[jax.Array, jax.Array]:
    return jax.jvp(lambda params: residuals(params, data), (params,), (direction,))
