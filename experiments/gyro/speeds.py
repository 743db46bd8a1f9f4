"""The gyroscope's angular speed beside the reference's. Speeds ignore the mounting, so they need no fit."""

import numpy as np

import jquat as jq
from experiments.recordings import Recording

SMOOTHING_SECONDS = 0.05
ALIKE = 0.7  # the least correlation between two records of one motion


def without_jitter(recording: Recording) -> Recording:
    """Average the gyroscope briefly, lest its noise pass for the changes of rate that reveal the clock."""
    width = round(SMOOTHING_SECONDS / np.median(np.diff(recording.imu_times)) / 2)
    padded = np.pad(recording.gyro, ((width, width), (0, 0)), mode="edge")
    gyro = np.lib.stride_tricks.sliding_window_view(padded, 2 * width + 1, axis=0).mean(-1)
    return recording._replace(gyro=gyro)


def align_speeds(recording: Recording) -> tuple[float, bool]:
    """Return the clock offset at which the two speeds correlate best, and whether they are alike there."""
    step = SMOOTHING_SECONDS / 5
    grid = np.arange(recording.imu_times[0], recording.imu_times[-1], step)
    gyro = np.interp(grid, recording.imu_times, np.linalg.norm(without_jitter(recording).gyro, axis=1))
    reference = np.minimum(np.interp(grid, *_reference_speed(recording)), gyro.max())  # Tames glitches.

    reference, gyro, size = reference - reference.mean(), gyro - gyro.mean(), 2 * len(grid)
    products = np.fft.irfft(np.fft.rfft(reference, size) * np.fft.rfft(gyro, size).conj())
    best = np.argmax(products)
    alike = products[best] > ALIKE * np.linalg.norm(reference) * np.linalg.norm(gyro)
    return float(step * np.fft.fftfreq(size, 1 / size)[best]), bool(alike)


def first_jump(recording: Recording) -> float | None:
    """Return when the reference first turns far faster than the gyroscope ever does, if it does."""
    times, speed = _reference_speed(recording)
    jumps = times[speed > 2 * np.linalg.norm(recording.gyro, axis=1).max() + 1]
    return float(jumps[0]) if len(jumps) else None


def _reference_speed(recording: Recording) -> tuple[np.ndarray, np.ndarray]:
    valid = np.linalg.norm(recording.attitudes, axis=1) > 0
    times, attitudes = recording.reference_times[valid], recording.attitudes[valid]
    apart = np.clip(round(SMOOTHING_SECONDS / np.median(np.diff(times))), 1, len(times) - 1)
    turns = np.asarray(jq.distance(attitudes[apart:], attitudes[:-apart]))
    return (times[apart:] + times[:-apart]) / 2, turns / (times[apart:] - times[:-apart])
