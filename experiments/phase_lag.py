"""Show normalised Euler's phase lag, and how fitting a rate through it hides the lag in a wrong rate."""

import argparse
import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Literal, get_args

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array
from tqdm import tqdm

import jquat as jq
from experiments.common import coning
from experiments.common.report import argument_parser, print_table, publishing
from experiments.figures import phase_lag as figures

SpinMethod = Literal["exp", "normalized_euler"]
ConingMethod = Literal["normalized_euler", "exp", "midpoint", "rkmk4", "samples"]
Objective = Callable[[Array], tuple[Array, Array]]  # parameters to loss and gradient

AXIS = np.array([0.0, 0.0, 1.0])
SPIN_METHODS = get_args(SpinMethod)
SWEEP_TURNS = np.linspace(0.2, 2.0, 10)  # rad per step
CONING_METHODS = get_args(ConingMethod)
CONING_DTS = (1 / 8, 1 / 16, 1 / 32, 1 / 64)
CONING_STEPS = 32  # At every step size, so that each integrator is compiled once.
MAX_ITERATIONS = 500
MAX_STEPS = 1_000_000
OPTIMIZER = optax.lbfgs(linesearch=None)


class NotConvergedError(RuntimeError):
    """A fit stopped short of its minimum."""


@jax.jit
def search_direction(grad: Array, state: Any, params: Array) -> tuple[Any, Any]:
    return OPTIMIZER.update(grad, state, params)


def minimize(objective: Objective, shape: tuple[int, ...]) -> tuple[Array, list[float], float]:
    """Descend from zero until the loss stops falling.

    Return the end point, the losses, and the last gradient's length relative to the first.
    """
    params = jnp.zeros(shape)
    state = OPTIMIZER.init(params)
    loss, grad = objective(params)
    losses, first_slope = [float(loss)], math.hypot(*np.ravel(grad))
    for _ in range(MAX_ITERATIONS):
        direction, state = search_direction(grad, state, params)
        # Backtracking here compiles the integrator once; optax's own line search would compile a second copy.
        for length in 0.5 ** np.arange(30):
            trial = optax.apply_updates(params, length * direction)
            loss, trial_grad = objective(trial)
            if loss < losses[-1]:
                break
        else:
            break
        params, grad = trial, trial_grad
        losses.append(float(loss))
    return params, losses, math.hypot(*np.ravel(grad)) / (first_slope or 1)


@partial(jax.jit, static_argnames="method")
@jax.value_and_grad
def spin_loss(turn: Array, method: SpinMethod, target: Array) -> Array:
    """Predict each sample from the one before: over many turns, a whole rollout's loss has false minima.

    The unknown is the turn per step, rate × dt, so that the unit of time doesn't affect the fit.
    """
    return jnp.mean(jq.distance_sq(jq.step(target[:-1], turn, 1.0, method=method), target[1:]))


@partial(jax.jit, static_argnames="steps")
def exact_spin(rate: float, dt: float, steps: int) -> Array:
    return jq.from_axis_angle(AXIS, rate * dt * jnp.arange(steps + 1))


@partial(jax.jit, static_argnames=("steps", "method"))
def rollout(omega: Any, dt: float, steps: int, method: SpinMethod) -> Array:
    return jq.integrate(jq.identity(), jnp.broadcast_to(omega, (steps, 3)), dt, method=method)


def step_angles(path: Array) -> np.ndarray:
    """Return the angle turned to reach each sample. Their sums don't fold at π, as a distance does."""
    return np.append(0.0, jq.distance(path[1:], path[:-1]))


def raw_euler_norms(rate: float, dt: float, steps: int) -> np.ndarray:
    """Return the length of explicit Euler's quaternion at each step, for as long as it stays below 1e12."""

    def euler(q: Array, _: None) -> tuple[Array, Array]:
        return q + dt * jq.derivative(q, rate * AXIS), jq.norm(q)

    norms = np.asarray(jax.lax.scan(euler, jq.identity(), length=steps + 1)[1])
    return norms[norms < 1e12]


def study_spin(rate: float, dt: float, steps: int, method: SpinMethod) -> dict[str, Any]:
    """Measure a method's lag at the true rate, fit a rate through it, and replay that rate exactly."""
    target = exact_spin(rate, dt, steps)
    turn, losses, _ = minimize(partial(spin_loss, method=method, target=target), (3,))
    # Near a half turn Euler's step saturates, and only a smaller residual still pins the rate down.
    if not math.sqrt(losses[-1]) <= 1e-6 * min(abs(rate * dt), math.pi - abs(rate * dt)):
        raise NotConvergedError(f"the fit through {method} did not converge (loss {losses[-1]:.3g})")
    omega = np.asarray(turn) / dt

    # The fitted step can pass a half turn and fold, so replay a fraction of it and scale up.
    parts = 1 + int(math.hypot(*turn))
    replayed = parts * step_angles(rollout(omega, dt / parts, steps, "exp"))
    exact = step_angles(target)
    lags = np.cumsum(exact - step_angles(rollout(rate * AXIS, dt, steps, method)))
    leads = np.cumsum(replayed - exact)
    return {
        "lag": lags[-1],
        "fitted_rate": math.hypot(*omega),
        "fitted_omega": omega,
        "loss": losses[-1],
        "rollout_error": np.asarray(jq.distance(rollout(omega, dt, steps, method), target)).max(),
        "replay_lead": leads[-1],
        "curves": {"lag": lags, "loss": losses, "replay_lead": leads},
    }


def sweep_step_size(method: SpinMethod, steps: int = 15) -> dict[str, Any]:
    """Return the lag as a fraction of the angle turned, and the fitted rate's relative bias."""
    runs = [study_spin(1.0, float(turn), steps, method) for turn in SWEEP_TURNS]
    return {
        "turn_per_step": SWEEP_TURNS,
        "relative_lag": np.array([run["lag"] for run in runs]) / (steps * SWEEP_TURNS),
        "relative_bias": np.array([run["fitted_rate"] for run in runs]) - 1,
    }


@jax.jit
def harmonic_rate(weights: Array, times: Array) -> Array:
    """Return a constant plus one harmonic on each axis, a family that holds the true coning rate."""
    phase = coning.FREQUENCY * times[..., None]
    return weights[0] + weights[1] * jnp.cos(phase) + weights[2] * jnp.sin(phase)


@partial(jax.jit, static_argnames="method")
@jax.value_and_grad
def coning_loss(weights: Array, method: ConingMethod, times: Array, target: Array) -> Array:
    if method == "normalized_euler":
        path = jq.integrate(target[0], harmonic_rate(weights, times[:-1]), jnp.diff(times), method=method)
    elif method == "samples":
        path = jq.integrate_samples(target[0], harmonic_rate(weights, times), times)
    else:
        path = jq.integrate_ode(lambda t, _: harmonic_rate(weights, t), target[0], times, method=method)
    return jnp.mean(jq.distance_sq(path, target))


def study_coning(method: ConingMethod) -> dict[str, Any]:
    """Fit the coning rate at each step size. The fitted rate's error falls with the method's order."""
    period = jnp.asarray(np.arange(200) / 200)
    fitted = []
    for dt in CONING_DTS:
        times = dt * jnp.arange(CONING_STEPS + 1)
        objective = partial(coning_loss, method=method, times=times, target=coning.attitude(times))
        weights, losses, relative_slope = minimize(objective, (3, 3))
        if not relative_slope <= 1e-8:
            raise NotConvergedError(f"the coning fit through {method} did not converge (loss {losses[-1]:.3g})")
        fitted.append(harmonic_rate(weights, period))
    truth = np.asarray(coning.body_rate(period))
    errors = np.sqrt(np.mean(np.sum((np.array(fitted) - truth) ** 2, axis=-1), axis=-1))
    return {
        "dt": CONING_DTS,
        "rate_error": errors,
        "order": np.polyfit(np.log(CONING_DTS), np.log(errors), 1)[0],
        "curves": {"time": period, "true": truth, "coarsest_fit": fitted[0]},
    }


def parse_arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argument_parser("phase_lag", __doc__)
    parser.add_argument("--rate", type=float, default=2.0, help="true rate in rad/s (default: %(default)s)")
    parser.add_argument("--dt", type=float, default=0.4, help="time step in s (default: %(default)s)")
    parser.add_argument("--steps", type=int, default=15, help="number of steps (default: %(default)s)")
    args = parser.parse_args(argv)
    turn = abs(args.rate * args.dt)
    if not math.isfinite(args.rate):
        raise SystemExit(f"error: --rate must be finite, got {args.rate}")
    if not 0 < args.dt < math.inf:
        raise SystemExit(f"error: --dt must be positive and finite, got {args.dt}")
    if not 1 <= args.steps <= MAX_STEPS:
        raise SystemExit(f"error: --steps must be from 1 to {MAX_STEPS}, got {args.steps}")
    if turn >= math.pi:
        raise SystemExit(
            f"error: a step of {turn:.6g} rad is half a turn or more, so the samples cannot tell the rate; "
            f"keep |--rate| × --dt below π"
        )
    if args.rate != 0 and turn < 1e-100:
        raise SystemExit("error: a step below 1e-100 rad is too small to fit; raise --rate or --dt")
    return args


def main(argv: Sequence[str] | None = None) -> None:
    args = parse_arguments(argv)
    setting = args.rate, args.dt, args.steps
    # In float32, rounding would hide the fourth-order methods' errors.
    with jax.enable_x64():
        try:
            spin = {m: study_spin(*setting, m) for m in tqdm(SPIN_METHODS, "Constant rate", leave=False)}
            sweep = {m: sweep_step_size(m) for m in tqdm(SPIN_METHODS, "Step sizes", leave=False)}
            cone = {m: study_coning(m) for m in tqdm(CONING_METHODS, "Coning", leave=False)}
        except NotConvergedError as error:
            raise SystemExit(f"error: {error}; try a smaller --dt or fewer --steps") from None
        norms = raw_euler_norms(*setting)
        spin_curves = {method: run.pop("curves") for method, run in spin.items()}
        cone_curves = {method: run.pop("curves") for method, run in cone.items()}

        print(f"A spin at {args.rate:g} rad/s, {args.steps} × {args.dt:g} s, fitted from zero:\n")
        print_table(
            ["step", "lag (rad)", "fitted rate (rad/s)", "loss (rad²)", "lead on replay (rad)"],
            [[m, r["lag"], r["fitted_rate"], r["loss"], r["replay_lead"]] for m, r in spin.items()],
            floatfmt=".7g",
        )
        print("Coning, RMS error of the fitted rate (rad/s):\n")
        print_table(
            ["integrator", *(f"dt = 1/{1 / dt:g} s" for dt in CONING_DTS), "order"],
            [[method, *run["rate_error"], run["order"]] for method, run in cone.items()],
            floatfmt=".3g",
        )

        raw = {"norm": norms[-1], "after_steps": len(norms) - 1}
        results = {"rate": args.rate, "dt": args.dt, "steps": args.steps, **spin, "raw_euler": raw}
        with publishing(args.out, results | {"step_size": sweep, "coning": cone}) as folder:
            figures.plot_spin(folder / "phase_lag.png", args.rate, args.dt, norms, spin, spin_curves)
            figures.plot_step_size(folder / "phase_lag_step_size.png", sweep)
            figures.plot_coning(folder / "phase_lag_coning.png", cone, cone_curves)
            lagging = rollout(args.rate * AXIS, args.dt, args.steps, "normalized_euler")
            lags = spin_curves["normalized_euler"]["lag"]
            figures.animate(folder / "phase_lag.gif", exact_spin(*setting), lagging, lags, args.dt)


if __name__ == "__main__":
    main()
