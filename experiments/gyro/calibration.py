"""The parameters of a gyroscope's calibration, and the model that uses them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np


class Calibration(NamedTuple):
    """omega = Exp(mounting) (scale * (gyro - bias)); a sample stamped t happened at t + clock_offset."""

    bias: Any  # rad/s
    log_scale: Any  # A logarithm, so that all zeros is a perfect gyroscope.
    mounting: Any  # rotation vector, from the gyroscope's axes to the body's
    clock_offset: Any  # seconds

    @classmethod
    def from_vector(cls, vector: Any) -> "Calibration":
        return cls(vector[0:3], vector[3:6], vector[6:9], vector[9])

    def to_vector(self) -> np.ndarray:
        """Return the ten numbers in the order of `NAMES`. A scalar field stands for all its axes."""
        return np.hstack([*(np.broadcast_to(field, 3) for field in self[:3]), self.clock_offset])

    def to_results(self) -> dict[str, Any]:
        return {
            "bias": self.bias,
            "scale": np.exp(self.log_scale),
            "mounting": self.mounting,
            "clock_offset": self.clock_offset,
        }


class Model(NamedTuple):
    """The functions of `gyro_fit` that the checks and the report evaluate too."""

    body_rates: Callable[..., Any]
    alignment: Callable[..., Any]
    residuals: Callable[..., Any]


NAMES = [f"{name} {axis}" for name in ("bias", "scale", "mounting") for axis in "xyz"] + ["clock_offset"]
UNITS = 3 * ["rad/s"] + 3 * [""] + 3 * ["rad"] + ["s"]
