"""Fit a B-spline to noisy attitudes, and compare its rate and acceleration with finite differences.

With no files, the truth is a simulated motion. With --imu, it is a gyroscope that the loss never sees.
"""

from argparse import Namespace
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from tqdm import trange

import jquat as jq
from experiments import recordings
from experiments.common import coning
from experiments.common.report import argument_parser, publishing
from experiments.figures import spline_fit as figures
from experiments.gyro.agreement import check_comparable, confirmed_times
from experiments.gyro.reference_alone import check_continuous, find_glitches
from experiments.spline.clock import find_clock_offset
from experiments.spline.spacing import SHORTEST, choose_spacing

PULL = 1e-4  # towards the first guess, which holds the controls that a gap leaves free
TOLERANCE, MOST_STEPS = 1e-8, 2000  # on the gradient's largest entry, and on the way there
WORST_RESIDUAL = 5.0  # degrees RMS
REMEDY = "try a shorter --spacing, or set the reference's glitches to nan"
OPTIMIZER = optax.lbfgs(linesearch=None)  # The loss is nearly quadratic, so full steps serve.


def simulate() -> tuple[np.ndarray, np.ndarray]:
    """Return 4 s of coning at an uneven 100 Hz, with 0.2° of noise per axis, random signs and a dropout."""
    random = np.random.default_rng(0)
    times = (np.arange(400) + random.uniform(0, 0.8, 400)) / 100
    noisy = jq.plus(coning.attitude(jnp.asarray(times)), random.normal(0, np.radians(0.2), (400, 3)))
    return times, np.where(abs(times - 2.5)[:, None] < 0.15, np.nan, noisy * random.choice([-1, 1], (400, 1)))


def loss(moves: Any, guess: Any, times: Any, attitudes: Any, spacing: float) -> tuple[jax.Array, jax.Array]:
    """Return the loss, scaled to a curvature near 1 per control, and the RMS residual in degrees."""
    spline = jq.bspline(jq.plus(guess, moves), times, start=times[0], spacing=spacing)
    mean_square = jnp.mean(jq.distance_sq(spline.q, attitudes))
    return len(moves) * mean_square + PULL * jnp.sum(moves**2), jnp.degrees(jnp.sqrt(mean_square))


@jax.jit
def descend(moves: Any, state: Any, *problem: Any) -> tuple[Any, Any, jax.Array, jax.Array]:
    gradient, residual = jax.grad(loss, has_aux=True)(moves, *problem)
    updates, state = OPTIMIZER.update(gradient, state, moves)
    return optax.apply_updates(moves, updates), state, jnp.abs(gradient).max(), residual


def fit(times: np.ndarray, attitudes: np.ndarray, spacing: float) -> tuple[jax.Array, float]:
    """Return the controls of the nearest spline that starts at `times[0]`, and its residual, or exit."""
    knots = times[0] + spacing * np.arange(-1, np.ceil(np.ptp(times) / spacing) + 2)
    guess, moves = jq.interpolate(times, attitudes, knots, outside="hold"), np.zeros((len(knots), 3))
    state = jax.device_get(OPTIMIZER.init(moves))  # A fresh state's weak types would compile twice.
    for _ in trange(MOST_STEPS, desc="fitting", unit="step", leave=False, disable=None):
        moved, state, slope, residual = descend(moves, state, guess, times, attitudes, spacing)
        if slope < TOLERANCE:
            if residual > WORST_RESIDUAL:
                raise SystemExit(f"error: the spline misses the attitudes by {residual:.1f}° RMS; {REMEDY}")
            return jq.plus(guess, moves), float(residual)
        moves = moved
    raise SystemExit(f"error: no convergence in {MOST_STEPS} steps; {REMEDY}")


@jax.jit
def finite_differences(times: Any, attitudes: Any, t: Any, step: float) -> jq.Motion:
    """Return central differences over ± `step` at `t`, with slerp between the samples."""
    before, q, after = jq.interpolate(times, attitudes, jnp.r_[t - step, t, t + step]).reshape(3, -1, 4)
    back, ahead = jq.minus(before, q), jq.minus(after, q)
    return jq.Motion(q, (ahead - back) / (2 * step), (ahead + back) / step**2)


def tracked(times: np.ndarray, t: np.ndarray, spacing: float) -> np.ndarray:
    """Return which `t` are a spacing or more from the ends, and from gaps longer than a spacing."""
    gaps = np.flatnonzero(np.diff(times) > spacing)
    firsts, lasts = times[np.r_[0, gaps + 1]], times[np.r_[gaps, -1]]
    stretch = np.searchsorted(firsts, t) - 1
    return (firsts[stretch] + spacing <= t) & (t <= lasts[stretch] - spacing)


def error(key: str, motion: jq.Motion, truth: dict[str, Any]) -> np.ndarray:
    miss = np.degrees(jq.minus(motion.q, truth[key])) if key == "q" else getattr(motion, key) - truth[key]
    return np.linalg.norm(miss, axis=-1)


def run(args: Namespace) -> None:
    recording = recordings.load(args) if args.imu else None
    if recording:
        times, attitudes = recording.reference_times, recording.attitudes
    else:
        times, attitudes = recordings.load_reference(args) if args.reference else simulate()
    t = times

    valid = np.asarray(jq.is_valid(attitudes))
    times, attitudes = times[valid], attitudes[valid]
    glitch = find_glitches(times, attitudes)
    check_continuous(times[~glitch], attitudes[~glitch])
    truth: dict[str, Any] = {}
    results: dict[str, Any] = {}
    if recording:
        cleaned = recording._replace(reference_times=times[~glitch], attitudes=attitudes[~glitch])
        found = find_clock_offset(cleaned)
        offset = found if args.clock_offset is None else args.clock_offset
        glitch &= ~np.isin(times, confirmed_times(recording, offset))  # A knock looks like a glitch without it.
        t, truth["omega"] = recording.imu_times + offset, recording.gyro
        results |= {"clock_offset": offset, "clock_offset_found": found}
    elif not args.reference:
        truth["q"] = coning.attitude(t)
        truth["omega"], truth["alpha"] = jax.jvp(coning.body_rate, (t,), (np.ones_like(t),))

    results["glitches"], times, attitudes = times[glitch].tolist(), times[~glitch], attitudes[~glitch]
    step = np.median(np.diff(times))
    spacing = choose_spacing(times, attitudes) if args.spacing is None else args.spacing
    if not spacing >= SHORTEST * step:
        raise SystemExit(f"error: too few samples per knot; give a --spacing above {SHORTEST * step:.3g} s")
    if not (scored := tracked(times, t, spacing)).any():
        raise SystemExit("error: no tracked stretch to compare; check --spacing and --clock-offset")

    control, residual = fit(times, attitudes, spacing)
    if recording:
        check_comparable(cleaned, offset, noise=np.radians(residual))
    estimates = {
        "spline": jq.bspline(control, t, start=times[0], spacing=spacing),
        "differences": finite_differences(times, attitudes, t, step),
        "wide_differences": finite_differences(times, attitudes, t, spacing / 2),
    }
    errors = {name: {key: error(key, m, truth) for key in truth} for name, m in estimates.items()}
    rms = {name: {key: np.sqrt(np.mean(e[key][scored] ** 2)) for key in e} for name, e in errors.items()}
    results |= {"spacing": spacing, "residual_deg": residual, "scored_share": scored.mean(), "rms_error": rms}
    figures.print_summary(results)
    with publishing(args.out, results) as folder:
        figures.comparison(t, scored, estimates, truth, errors, rms).savefig(folder / "spline_fit.png")


def main(argv: Sequence[str] | None = None) -> None:
    parser = argument_parser("spline_fit", __doc__)
    parser.add_argument("--spacing", type=float, help="between knots, s (default: chosen from the attitudes)")
    parser.add_argument("--clock-offset", type=float, help="added to the IMU's stamps, s (default: found)")
    recordings.add_arguments(parser)
    with jax.enable_x64():
        run(parser.parse_args(argv))


if __name__ == "__main__":
    main()
