"""Whether a gyroscope's fitted calibration can be trusted, and the likely cause when it can't."""

from typing import NoReturn

import numpy as np

import jquat as jq
from experiments.gyro.calibration import NAMES, Calibration
from experiments.gyro.speeds import first_jump
from experiments.gyro.windows import Windows
from experiments.recordings import Recording

# Over short windows a fit may miss by the reference's noise plus a share of the turn.
ALLOWED_NOISE, ALLOWED_SHARE = np.radians(1.0), 0.03
ALLOWED_SCALE = 1.15
# A parameter less certain than this counts as not determined.
TOLERANCE = Calibration(bias=0.005, log_scale=0.01, mounting=0.02, clock_offset=0.005).to_vector()
# Noise looks a little like motion, so that averaging without limit would seem to determine anything.
MOST_INDEPENDENT_WINDOWS = 400


def rms(angles: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(angles))))


def uncertainty(hessian: np.ndarray, data: Windows, horizon: float) -> np.ndarray:
    """Return rough standard errors, given the Hessian of a loss that is 1 at the fit."""
    independent = len(np.unique(data.reference_times // horizon))
    return np.sqrt(np.diag(np.linalg.inv(hessian / 2)) / min(independent, MOST_INDEPENDENT_WINDOWS))


def undetermined(standard_errors: np.ndarray) -> list[str]:
    return [name for name, known in zip(NAMES, standard_errors <= TOLERANCE, strict=True) if not known]


def explains(data: Windows, errors: np.ndarray) -> bool:
    """Return whether `errors`, a fit's angles over short windows, are small beside the turns in them."""
    return rms(errors) <= _allowed(_turns(data))


def refuse(recording: Recording, data: Windows, errors: np.ndarray, speeds_alike: bool) -> NoReturn:
    """Exit with one line that names the likely reason why a fit does not explain the data."""
    turns, jump = _turns(data), first_jump(recording)
    if jump is not None:
        cause = f"the reference jumps faster than the gyroscope ever turns, first near {jump:.2f} s; "
        cause += "set its glitches to nan, or check that the gyroscope does not saturate"
    elif not speeds_alike:
        cause = "the two angular speeds are unalike, so the files may be of different runs, or mostly noise"
    elif np.median(errors[turns >= rms(turns)]) < _allowed(turns) / 2:
        cause = "most of the motion fits, so look for a bad reference or a saturated gyroscope "
        cause += f"just before {data.reference_times[np.argmax(errors)]:.1f} s"
    else:
        cause = "the speeds agree, so suspect a mirrored, swapped or dead gyroscope axis, a reference "
        cause += "that is scalar last or needs --world-to-body, or clocks that drift apart"
    missed, turned = np.degrees([rms(errors), rms(turns)])
    raise SystemExit(f"error: the fit misses turns of {turned:.1f}° by {missed:.1f}° (RMS): {cause}")


def check_scale(fitted: Calibration, standard_errors: np.ndarray) -> None:
    """Exit if a scale that the data determine is further from 1 than a working gyroscope's."""
    known = Calibration.from_vector(standard_errors <= TOLERANCE)
    if np.any(known.log_scale & (np.abs(fitted.log_scale) > np.log(ALLOWED_SCALE))):
        refuse_scale(np.exp(fitted.log_scale))


def refuse_scale(scale: np.ndarray) -> NoReturn:
    raise SystemExit(
        f"error: the fitted scale {scale.round(3).tolist()} is far from 1; "
        "check the gyroscope's unit and range setting, and any --sample-rate"
    )


def _turns(data: Windows) -> np.ndarray:
    return np.asarray(jq.distance(data.attitudes, data.attitudes[data.starts[0]]))[: data.rows_used]


def _allowed(turns: np.ndarray) -> float:
    return ALLOWED_NOISE + ALLOWED_SHARE * rms(turns)
