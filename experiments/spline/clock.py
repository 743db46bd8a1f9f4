"""The offset between a gyroscope's clock and a reference's, found without calibrating the gyroscope."""

from collections.abc import Callable
from functools import partial

from scipy.optimize import minimize

from experiments.gyro.agreement import turn_error
from experiments.gyro.speeds import align_speeds
from experiments.recordings import Recording

FIRST_STEP, PRECISION = 5e-3, 2e-5  # seconds: under a usual step between samples, and far under one
REACH = 0.1  # seconds; any further, and a shift of coning could pass for a mounting or for the other convention
BETTER = 0.98  # a ratio of errors; at rest or in a steady spin, any offset changes the error by less


def find_clock_offset(recording: Recording) -> float:
    """Return the seconds to add to the gyroscope's stamps, or zero if no offset makes the turns agree better."""
    as_mounted = partial(turn_error, recording, any_mounting=False)
    offset = _improved(as_mounted, 0.0, start=0.0)
    lag, alike = align_speeds(recording)
    if alike:
        offset = _improved(as_mounted, offset, start=lag)
    # A mounting of a few degrees would bias the offset. It is freed last, since in coning it can replace any offset.
    return _improved(partial(turn_error, recording, any_mounting=True), offset, start=offset)


def _improved(error: Callable[[float], float], offset: float, start: float) -> float:
    """Return the minimum of `error` near `start` if it is clearly better than `offset`, or else `offset`."""
    # Nelder-Mead needs no slope, and the error jumps a little as rows enter and leave the overlap.
    found = minimize(
        lambda x: error(x[0]),
        [start],
        method="Nelder-Mead",
        bounds=[(start - REACH, start + REACH)],
        options={"initial_simplex": [[start], [start + FIRST_STEP]], "xatol": PRECISION},
    )
    inside = abs(found.x[0] - start) < REACH - PRECISION
    return float(found.x[0]) if inside and found.fun < BETTER * error(offset) else offset
