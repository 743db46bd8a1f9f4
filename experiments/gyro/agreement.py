"""Whether the gyroscope and the reference turn alike over short windows, judged in closed form with no fit."""

from typing import NamedTuple, NoReturn

import jax
import numpy as np

import jquat as jq
from experiments.gyro import checks
from experiments.gyro.glitches import drop_glitches, dropped_times
from experiments.gyro.speeds import align_speeds
from experiments.gyro.windows import Windows, windows
from experiments.recordings import Recording
from experiments.recordings.checks import MOST_BIAS

LONGEST_WINDOW, LARGEST_TURN = 0.25, 1.5  # s and rad; turns this small subtract almost as vectors
# Uncalibrated, a gyroscope may miss by this share of the turns, plus this angle, plus the reference's noise.
ALLOWED_SHARE, ALLOWED_ANGLE = 0.25, np.radians(0.25)
CLEARLY_SMALLER = 0.5  # a ratio of two conventions' errors


class Turns(NamedTuple):
    """Rotation vectors (M, 3) over the windows of `data`."""

    data: Windows
    gyro: np.ndarray
    reference: np.ndarray
    inverse: np.ndarray  # of the reference read in the other convention
    spans: np.ndarray  # (M, 1), seconds
    rate_changes: np.ndarray  # what a second more of clock offset would do to `gyro`


def check_convention(recording: Recording, clock_offset: float = 0.0) -> None:
    """Exit if the reference's inverse matches the gyroscope, however mounted, far better than the reference."""
    lag, alike = align_speeds(recording)
    tried = [_turns(recording, offset) for offset in [clock_offset, lag][: 1 + alike]]
    given = min(_calibrated_miss(turns, turns.reference) for turns in tried)
    other = min(_calibrated_miss(turns, turns.inverse) for turns in tried)
    if other < min(CLEARLY_SMALLER * given, ALLOWED_SHARE * _size(tried[0].gyro)):
        _refuse_convention()


def check_comparable(recording: Recording, clock_offset: float, noise: float) -> None:
    """Exit unless the raw rates can stand for those of a reference that has `noise`, an RMS angle."""
    check_convention(recording, clock_offset)
    turns = _turns(recording, clock_offset)
    allowed = ALLOWED_SHARE * _size(turns.reference) + ALLOWED_ANGLE + np.sqrt(2) * noise

    def matches(turns: Turns, reference: np.ndarray) -> bool:
        return _size(_misses(turns, reference)) <= allowed

    if matches(turns, turns.reference):
        return
    if matches(turns, turns.inverse):
        _refuse_convention()
    lag, alike = align_speeds(recording)
    if alike and matches(turns := _turns(recording, lag), turns.reference):
        raise SystemExit(
            f"error: the two clocks differ by about {lag:.2f} s; leave out --clock-offset to have it found"
        )
    sensed = _sensed(turns, turns.reference)
    if matches(turns, sensed):
        mounting = _mounting(turns, turns.reference)
        raise SystemExit(
            f"error: the gyroscope's axes are turned by {np.degrees(jq.distance(mounting, jq.identity())):.0f}° from "
            "the reference's; rotate its rates by the mounting that gyro_fit finds, or leave out --imu"
        )
    if matches(turns, sensed * (ratio := _size(turns.gyro) / _size(sensed))):
        checks.refuse_scale(np.array(1 / ratio))
    checks.refuse(recording, turns.data, np.linalg.norm(_misses(turns, sensed), axis=1), alike)


def turn_error(recording: Recording, clock_offset: float, *, any_mounting: bool) -> float:
    """Return the RMS angle by which the raw gyroscope's turns miss the reference's, apart from a bias."""
    turns = _turns(recording, clock_offset)
    return _size(_misses(turns, _sensed(turns, turns.reference) if any_mounting else turns.reference))


def confirmed_times(recording: Recording, clock_offset: float) -> np.ndarray:
    """Return the times of the attitudes that the raw gyroscope covers, and does not show to be glitches."""
    data = windows(recording, clock_offset, [LONGEST_WINDOW])
    alignment = np.asarray(jq.relative(data.attitudes, _integrated(data), frame="world"))
    return np.setdiff1d(data.reference_times, dropped_times(recording, drop_glitches(recording, data, alignment)))


def _refuse_convention() -> NoReturn:
    # A scalar-last quaternion read as scalar first is the inverse in other axes, so the data can't tell which.
    raise SystemExit(
        "error: the gyroscope matches the inverse of the reference's attitudes, so they are in the other convention; "
        "give --world-to-body (leave it out if you gave it), or --reference-columns if they are scalar last"
    )


def _integrated(data: Windows) -> jax.Array:
    """Return the raw gyroscope's integral at the reference's times."""
    path = jq.integrate_samples(jq.identity(), data.gyro, data.imu_times)
    return jq.interpolate(data.imu_times, path, data.reference_times - data.clock_offset)


def _turns(recording: Recording, clock_offset: float) -> Turns:
    horizon = LARGEST_TURN / max(np.linalg.norm(recording.gyro, axis=1).max(), LARGEST_TURN / LONGEST_WINDOW)
    data = windows(recording, clock_offset, [horizon])
    stamps, starts, used = data.reference_times - clock_offset, data.starts[0], slice(data.rows_used)
    attitudes = map(np.asarray, (_integrated(data), data.attitudes, jq.inv(data.attitudes)))
    gyro, reference, inverse = (np.asarray(jq.minus(q, q[starts]))[used] for q in attitudes)
    rates = np.transpose([np.interp(stamps, data.imu_times, axis) for axis in data.gyro.T])
    return Turns(data, gyro, reference, inverse, (stamps - stamps[starts])[used, None], (rates - rates[starts])[used])


def _misses(turns: Turns, reference: np.ndarray) -> np.ndarray:
    """Return the gyroscope's turns minus the reference's, less what a believable bias explains."""
    misses = turns.gyro - reference
    return misses - turns.spans * np.clip(misses.sum(0) / turns.spans.sum(), -MOST_BIAS, MOST_BIAS)


def _mounting(turns: Turns, reference: np.ndarray) -> np.ndarray:
    return np.asarray(jq.from_vector_pairs(turns.gyro, reference))


def _sensed(turns: Turns, reference: np.ndarray) -> np.ndarray:
    """Return the reference's turns in the gyroscope's axes, at the mounting that fits best."""
    return np.asarray(jq.rotate_inv(_mounting(turns, reference), reference))


def _calibrated_miss(turns: Turns, reference: np.ndarray) -> float:
    """Return the median miss that no mounting, and no small change of bias, scale or clock, removes."""
    misses = turns.gyro - _sensed(turns, reference)
    largest = [MOST_BIAS, checks.ALLOWED_SCALE - 1, 0.02]  # rad/s, a share, and seconds
    for miss, gyro, change in zip(misses.T, turns.gyro.T, turns.rate_changes.T, strict=True):
        effects = np.c_[turns.spans, gyro, change] * largest
        miss -= effects @ np.clip(np.linalg.lstsq(effects, miss)[0], -1, 1)
    return float(np.median(np.linalg.norm(misses, axis=1)))


def _size(vectors: np.ndarray) -> float:
    return checks.rms(np.linalg.norm(vectors, axis=1))
