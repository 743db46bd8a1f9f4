"""The spacing of a spline's knots that separates a recording's motion from its noise."""

import numpy as np
from scipy.interpolate import BSpline
from scipy.linalg import solveh_banded

import jquat as jq

SHORTEST = 1.5  # median steps between samples; any shorter leaves controls that no sample holds
PER_OCTAVE, OCTAVES = 4, 6  # the spacings that are tried
# Generalised cross-validation has 1 here, which suits the attitude. Its derivatives need more smoothing.
PENALTY = 4
# White noise leaves the same scatter at any short spacing. One that grows by these factors as the spacing
# doubles is motion instead. A small scatter needs less growth: it may be the vibration in an autopilot's estimate.
GROWTH, GROWTH_IF_SMALL, SMALL_SCATTER = 2.0, 1.15, np.radians(0.1)
MOST_TURN = np.pi / 2  # from one knot to the next


def choose_spacing(times: np.ndarray, attitudes: np.ndarray) -> float:
    """Return the spacing, in seconds, that cross-validates best on valid `attitudes` (M, 4)."""
    q = np.asarray(jq.unflip(jq.normalize(attitudes)))
    shortest, *longer = SHORTEST * np.median(np.diff(times)) * 2 ** (np.arange(PER_OCTAVE * OCTAVES + 1) / PER_OCTAVE)
    spacings = [shortest]
    for spacing in longer:
        if spacing > np.ptp(times) / 10 or _largest_turn(times, q, spacing) > MOST_TURN:
            break
        spacings.append(spacing)

    scatter, spare = np.transpose([_scatter(times, q, spacing) for spacing in spacings])
    growth = GROWTH_IF_SMALL if scatter[0] < SMALL_SCATTER else GROWTH
    if len(spacings) <= PER_OCTAVE or scatter[PER_OCTAVE] > growth * scatter[0]:
        return float(shortest)
    return float(spacings[np.argmin(scatter**2 / spare**PENALTY)])


def _scatter(times: np.ndarray, q: np.ndarray, spacing: float) -> tuple[float, float]:
    """Return the noise, as an RMS angle, that a fit implies, and the share of the samples that it has to spare.

    A spline through the four components is linear, so it costs one banded solve and no compilation.
    """
    knots = times[0] + spacing * np.arange(-3, np.ptp(times) // spacing + 5)
    basis = BSpline.design_matrix(times, knots, 3)
    gram = basis.T @ basis
    bands = np.array([np.pad(gram.diagonal(k), (0, k)) for k in range(4)])
    spare = max(1 - np.sum(bands[0] > 1e-3) / len(times), 1 / len(times))
    bands[0] += 1e-10  # A gap leaves controls free.
    misses = basis @ solveh_banded(bands, basis.T @ q, lower=True) - q
    return 2 * np.sqrt(np.sum(misses**2) / (spare * len(times))), spare


def _largest_turn(times: np.ndarray, q: np.ndarray, spacing: float) -> float:
    later = np.searchsorted(times, times + spacing, side="right") - 1
    return 2 * np.arccos(min(np.abs(np.vecdot(q, q[later])).min(), 1))
