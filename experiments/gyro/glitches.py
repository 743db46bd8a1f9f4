"""Find the reference attitudes that their neighbours contradict."""

import numpy as np

from experiments.gyro.windows import Windows, stretch_of, stretches
from experiments.recordings import Recording

NEIGHBOURS = 9  # rows, the judged one included; the majority outvotes a run of 4
# A row may be this many times as far from its neighbours as they are from theirs. The first rows, and
# those after a gap, get less room: a great many predictions start there, so a small error adds up.
MOST_RATIO, MOST_RATIO_AFTER_GAP = 6.0, 2.5
SMALLEST_GLITCH = np.radians(0.15)  # Rounded attitudes at rest have no scatter to compare with.


def drop_glitches(recording: Recording, data: Windows, alignment: np.ndarray) -> Recording:
    """Set to NaN each attitude of `data` whose `alignment` (M, 4) stands out from that of the rows around it.

    The gyroscope has taken the motion out of the alignment, so a fast turn is not mistaken for a glitch.
    """
    times = data.reference_times[: data.rows_used]
    stretch = stretch_of(data.imu_times, times - data.clock_offset)
    starts, ends = stretches(times)
    since_gap = np.arange(len(times)) - np.maximum(np.searchsorted(stretch, stretch), starts.repeat(ends - starts + 1))
    ratio = np.where(since_gap <= NEIGHBOURS // 2, MOST_RATIO_AFTER_GAP, MOST_RATIO)
    glitch = np.isin(recording.reference_times, times[stands_out(alignment[: len(times)], stretch, ratio)])
    return recording._replace(attitudes=np.where(glitch[:, None], np.nan, recording.attitudes))


def stands_out(alignment: np.ndarray, stretch: np.ndarray, ratio: np.ndarray | float = MOST_RATIO) -> np.ndarray:
    """Return which rows of `alignment` (M, 4) are far from their neighbours in the same `stretch` (M,)."""
    rows = np.arange(len(alignment))
    first, end = np.searchsorted(stretch, stretch), np.searchsorted(stretch, stretch, side="right")
    # The nearest rows that no gap cuts off. If they are too few, they repeat.
    count = np.minimum(end - first, NEIGHBOURS)
    around = np.clip(rows - NEIGHBOURS // 2, first, end - count) + np.arange(NEIGHBOURS)[:, None] % count

    unit = alignment / np.linalg.norm(alignment, axis=1, keepdims=True)
    angles = 2 * np.arccos(np.minimum(np.abs(np.vecdot(unit, unit[around])), 1))
    deviation = np.median(angles, axis=0)
    return deviation > np.maximum(ratio * np.median(deviation[around], axis=0), SMALLEST_GLITCH)


def dropped_times(recording: Recording, cleaned: Recording) -> np.ndarray:
    return recording.reference_times[np.isnan(cleaned.attitudes[:, 0]) & ~np.isnan(recording.attitudes[:, 0])]
