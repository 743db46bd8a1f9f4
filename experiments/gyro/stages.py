"""The stages of the gyroscope's fit: each one's prediction horizons, ridge penalty and data."""

from collections.abc import Iterable, Sequence

import numpy as np
from tqdm import tqdm

from experiments.gyro.calibration import Calibration, Model
from experiments.gyro.glitches import drop_glitches
from experiments.gyro.least_squares import error_angles, horizon_weights
from experiments.gyro.windows import Windows, windows
from experiments.recordings import Recording

BRIEF, LOCAL, WHOLE = 0.1, 1.0, np.inf  # horizons, in seconds
# A weak ridge penalty keeps the parameters that the motion does not determine near zero.
RIDGE = Calibration(bias=1.0, log_scale=10.0, mounting=0.1, clock_offset=10.0).to_vector()
# With the mounting still far off, shrinking the scale to nothing would be the quickest way down.
HOLD_SCALE = Calibration(bias=0.0, log_scale=1e4, mounting=0.0, clock_offset=0.0).to_vector()
# Attitude error wraps around at π, so the horizon starts short. The last stage keeps the local errors
# in its loss, or else it would bias scale and mounting to absorb a long recording's drift.
STAGES = (
    ((BRIEF, BRIEF), RIDGE / 1000 + HOLD_SCALE),
    ((BRIEF, LOCAL), RIDGE / 100),
    ((LOCAL, LOCAL), RIDGE),
    ((LOCAL, WHOLE), RIDGE),
)


def stages() -> Iterable[tuple[Sequence[float], np.ndarray]]:
    """Return each stage's horizons and ridge weights, with a progress bar."""
    return tqdm(STAGES, desc="fitting", unit="stage", leave=False, disable=None)


def prepare_stage(
    model: Model, params: np.ndarray, recording: Recording, horizons: Sequence[float]
) -> tuple[Windows, np.ndarray]:
    """Return a stage's data, without glitches, and the weights of its horizons."""
    so_far = Calibration.from_vector(params)  # The better it is, the smaller the glitches that show.
    data = windows(without_glitches(model, recording, so_far), so_far.clock_offset, horizons)
    return data, horizon_weights(error_angles(model.residuals, params, data))


def without_glitches(model: Model, recording: Recording, calibration: Calibration) -> Recording:
    data = windows(recording, calibration.clock_offset, (LOCAL, LOCAL))
    return drop_glitches(recording, data, np.asarray(model.alignment(calibration.to_vector(), data)))
