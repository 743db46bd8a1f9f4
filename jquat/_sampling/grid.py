"""Evenly spread rotations."""

import numpy as np


def super_fibonacci(n: int) -> np.ndarray:
    """Return Alexa's spiral. Its phases reach millions of radians, so it is made in float64 whatever the dtype."""
    psi = np.roots([1, 0, 0, -1, -4]).real.max()  # the root of ψ⁴ = ψ + 4
    s = np.arange(n) + 0.5
    inner, outer = np.sqrt(s / max(n, 1)), np.sqrt(1 - s / max(n, 1))
    alpha, beta = 2 * np.pi * s / np.sqrt(2), 2 * np.pi * s / psi
    return np.c_[inner * np.sin(alpha), inner * np.cos(alpha), outer * np.sin(beta), outer * np.cos(beta)]
