"""Which reference attitudes a gyroscope's integral is compared with, and where each comparison starts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from experiments.recordings import Recording

# A pause of the gyroscope is a gap, not to be integrated across, if it is longer than both of these.
GAP_SECONDS, GAP_STEPS = 0.02, 3.5
MINIMUM_ROWS = 20
PADDED_TO = 2**14  # Compiling takes longer than a short fit, so logs of similar length share their shapes.


class Windows(NamedTuple):
    """A recording whose reference attitude i is to be predicted from attitude `starts[h, i]`.

    Only the first `rows_used` reference rows count. The rest are padding that starts from itself and
    so has no error. The gyroscope is padded too, beyond the last row that counts.
    """

    imu_times: np.ndarray
    gyro: np.ndarray
    reference_times: np.ndarray
    attitudes: np.ndarray
    starts: np.ndarray
    rows_used: int
    clock_offset: float  # by which the rows were matched with the gyroscope's stretches


def stretches(imu_times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the first and the last index of each run of samples that has no gap."""
    steps = np.diff(imu_times)
    gaps = np.flatnonzero(steps > max(GAP_SECONDS, GAP_STEPS * np.median(steps)))
    return np.append(0, gaps + 1), np.append(gaps, len(steps))


def stretch_of(imu_times: np.ndarray, stamps: np.ndarray) -> np.ndarray:
    """Return the index of the stretch that holds each stamp, or -1 if none does."""
    first, last = stretches(imu_times)
    stretch = np.searchsorted(imu_times[first], stamps, side="right") - 1
    return np.where(stamps <= imu_times[last][stretch], stretch, -1)


def windows(recording: Recording, clock_offset: float, horizons: Sequence[float]) -> Windows:
    """Start each prediction up to a horizon earlier, in seconds, but never before a gap of the gyroscope."""
    imu_times, gyro, reference_times, attitudes = recording
    stretch = stretch_of(imu_times, reference_times - clock_offset)
    rows = np.flatnonzero((stretch >= 0) & (np.linalg.norm(attitudes, axis=1) > 0))  # False for NaN too.
    if len(rows) < MINIMUM_ROWS:
        raise SystemExit(
            f"error: only {len(rows)} valid reference attitudes fall where the gyroscope has samples, "
            f"and the fit needs {MINIMUM_ROWS}; check both files' time stamps"
        )

    times = reference_times[rows]
    reach = np.maximum(horizons, 1.5 * np.median(np.diff(times)))  # A slow reference still gets one step.
    starts = np.tile(np.arange(_padded_length(reference_times)), (len(reach), 1))
    starts[:, : len(rows)] = np.maximum(
        np.searchsorted(times, times - reach[:, None]), np.searchsorted(stretch[rows], stretch[rows])
    )
    padded = np.pad(rows, (0, starts.shape[1] - len(rows)), mode="edge")
    extra = np.arange(1, _padded_length(imu_times) - len(imu_times) + 1)
    imu_times = np.append(imu_times, imu_times[-1] + extra * np.median(np.diff(imu_times)))
    gyro = np.pad(gyro, ((0, len(extra)), (0, 0)), mode="edge")
    return Windows(imu_times, gyro, reference_times[padded], attitudes[padded], starts, len(rows), float(clock_offset))


def _padded_length(series: np.ndarray) -> int:
    return -(-len(series) // PADDED_TO) * PADDED_TO
