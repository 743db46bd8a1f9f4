"""A recording of a hand-held body with a known calibration.

Attitudes and rates are closed forms, so no integrator has a hand in the data it is judged on.
"""

from collections.abc import Sequence

import numpy as np

import jquat as jq
from experiments.gyro.calibration import Calibration
from experiments.recordings import Recording

TRUTH = Calibration(
    bias=np.array([0.08, -0.03, 0.02]),
    log_scale=np.log([1.02, 0.985, 1.01]),
    mounting=np.array([0.05, -0.03, 0.1]),
    clock_offset=0.012,
)
IMU_RATE, REFERENCE_RATE = 200.0, 120.0  # Hz
GYRO_NOISE, REFERENCE_NOISE = 0.003, 0.0005  # per sample and axis, in rad/s and rad


def simulate(
    truth: Calibration = TRUTH, duration: float = 40.0, sway: Sequence[float] = (1, 1, 1), seed: int = 0
) -> Recording:
    """Return a noisy recording whose reference has its own clock, sign flips and a run of NaN rows.

    `sway` scales the motion in roll, pitch and yaw.
    """
    random = np.random.default_rng(seed)
    frequencies = 2 * np.pi * random.uniform([0.02, 0.1, 0.4, 1.0], [0.1, 0.4, 1.0, 2.0], (3, 4))
    phases = random.uniform(0, 2 * np.pi, (3, 4))
    amplitudes = np.outer(sway, [1.5, 0.8, 0.4, 0.1])

    def euler_angles_and_rates(times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        phase = frequencies * times[:, None, None] + phases
        return (amplitudes * np.sin(phase)).sum(-1).T, (amplitudes * frequencies * np.cos(phase)).sum(-1).T

    imu_times = np.arange(round(duration * IMU_RATE)) / IMU_RATE
    omega = _body_rate(*euler_angles_and_rates(imu_times + truth.clock_offset))
    sensed = np.asarray(jq.rotate_inv(jq.from_rotvec(truth.mounting), omega))
    gyro = sensed / np.exp(truth.log_scale) + truth.bias + random.normal(0, GYRO_NOISE, omega.shape)

    reference_times = (np.arange(round(duration * REFERENCE_RATE)) + 0.3) / REFERENCE_RATE
    attitudes = _attitude(euler_angles_and_rates(reference_times)[0])
    attitudes += random.normal(0, REFERENCE_NOISE / 2, attitudes.shape)  # Quaternions hold half angles.
    attitudes *= np.sign(attitudes[:, :1]) / np.linalg.norm(attitudes, axis=1, keepdims=True)
    attitudes[np.abs(reference_times - duration / 3) < 0.4] = np.nan
    return Recording(imu_times, gyro, reference_times, attitudes)


def _attitude(angles: np.ndarray) -> np.ndarray:
    """Return the quaternions of Rz(yaw) Ry(pitch) Rx(roll)."""
    (cr, cp, cy), (sr, sp, sy) = np.cos(angles / 2), np.sin(angles / 2)
    w, x = cr * cp * cy + sr * sp * sy, sr * cp * cy - cr * sp * sy
    y, z = cr * sp * cy + sr * cp * sy, cr * cp * sy - sr * sp * cy
    return np.stack([w, x, y, z], axis=-1)


def _body_rate(angles: np.ndarray, rates: np.ndarray) -> np.ndarray:
    (cr, cp, _), (sr, sp, _), (roll, pitch, yaw) = np.cos(angles), np.sin(angles), rates
    return np.stack([roll - sp * yaw, cr * pitch + sr * cp * yaw, cr * cp * yaw - sr * pitch], axis=-1)
