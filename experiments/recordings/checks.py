"""Do the two logs describe the same motion? A wrong unit would otherwise end in a wrong calibration."""

import numpy as np

from .cells import Floats
from .columns import RATE
from .errors import Unreadable, blaming
from .logs import Log

WINDOW = 0.05  # seconds: long enough to average the reference's noise, too short for half a turn
RATE_TOLERANCE = 2.0  # a factor: above any gyroscope's scale error, far below any change of unit
MOST_BIAS = 0.2  # rad/s: speeds this close agree, since at rest they are only bias and noise
CLOCK_TOLERANCE = 0.02  # a share: a sensor's oscillator may be this far from its nominal rate


def check_sample_rate(sample_rate: float | None, *logs: Log) -> None:
    """Refuse a sample rate that no file needs and that the stamps contradict, since it would be ignored."""
    if sample_rate and all(abs(log.step * sample_rate - 1) > CLOCK_TOLERANCE for log in logs):
        rates = " and ".join(f"{1 / log.step:.4g}" for log in logs)
        with blaming(*(log.path for log in logs)):
            raise Unreadable(
                f"the stamps give {rates} Hz, not {sample_rate:g}; leave out --sample-rate, "
                "or give - as TIME among the columns to ignore the stamps"
            )


def check_overlap(imu: Log, reference: Log) -> None:
    """Refuse logs with fewer than two attitudes during the IMU's."""
    if len(attitudes_during(imu, reference)[0]) < 2:
        first, second = (
            f"{log.times[0] + float(log.origin):.3f} to {log.times[-1] + float(log.origin):.3f} s"
            for log in (imu, reference)
        )
        with blaming(imu.path, reference.path):
            raise Unreadable(
                f"they don't overlap in time, with two attitudes or more ({first}, and {second}); "
                f"give files of one recording on one clock, or set {time_flags(imu, reference)}"
            )


def check_rates(imu: Log, reference: Log) -> None:
    """Refuse logs whose speeds of rotation differ by more than calibration could explain."""
    measured, implied = window_speeds(imu, reference)
    # Compare the middle of the brisk windows: at rest there is only bias and noise. Quantiles need no
    # pairing, so neither a clock offset nor a glitch in the reference moves them.
    rest, peak = np.quantile(measured, [0.005, 0.995])
    brisk = np.mean(measured >= rest + (peak - rest) / 4)
    gyro, truth = np.quantile([measured, implied], 1 - brisk / 2, axis=1)
    if agree(gyro, truth) or abs(gyro - truth) < MOST_BIAS:
        return
    if agree(gyro * RATE.sizes["deg/s"], truth):
        remedy = "the rates look like degrees per second, so give --gyro-unit deg/s"
    else:
        remedy = f"check --gyro-unit, {time_flags(imu, reference)}, and that the body turns"
    with blaming(imu.path, reference.path):
        raise Unreadable(f"columns {imu.labels} turn at {gyro:.3g} rad/s, the reference at {truth:.3g}; {remedy}")


def time_flags(*logs: Log) -> str:
    stamped = all(log.clock.kind == "stamps" for log in logs)
    return "--imu-time-unit and --reference-time-unit" if stamped else "--sample-rate"


def agree(a: float, b: float) -> bool:
    return a < RATE_TOLERANCE * b and b < RATE_TOLERANCE * a


def attitudes_during(imu: Log, reference: Log) -> tuple[Floats, Floats]:
    """Return the times and attitudes that were tracked while the IMU ran."""
    during = (imu.times[0] <= reference.times) & (reference.times <= imu.times[-1])
    keep = during & ~np.isnan(reference.values[:, 0])
    return reference.times[keep], reference.values[keep]


def window_speeds(imu: Log, reference: Log) -> tuple[Floats, Floats]:
    """Return the gyroscope's and the reference's mean speed over the same short windows."""
    times, q = attitudes_during(imu, reference)
    stride = int(np.clip(WINDOW / np.median(np.diff(times)), 1, len(times) - 1))
    times, q = times[::stride], q[::stride] / np.linalg.norm(q[::stride], axis=1, keepdims=True)
    implied = 2 * np.arccos(np.minimum(np.abs(np.vecdot(q[:-1], q[1:])), 1))

    increments = np.diff(imu.times)[:, None] * (imu.values[:-1] + imu.values[1:]) / 2
    turned = [np.interp(times, imu.times, np.cumulative_sum(axis, include_initial=True)) for axis in increments.T]
    measured = np.hypot.reduce(np.diff(turned), axis=0)

    spans = np.diff(times)
    whole = spans <= 2 * np.median(spans)  # a gap can hide full turns
    return (measured / spans)[whole], (implied / spans)[whole]
