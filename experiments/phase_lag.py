"""Show normalised Euler's phase lag, and how fitting a rate through it hides the lag in a wrong rate."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

import jquat as jq
from experiments.common.coning import FREQUENCY
from experiments.lag.arguments import parse_arguments
from experiments.lag.convergence import Iterate, exit_if_not_converged
from experiments.lag.report import report
from experiments.lag.spin import SpinMethod, study_spins, sweep_step_sizes
from experiments.lag.varying_rate import ConingMethod, compare_integrators

OPTIMIZER = optax.lbfgs()
MAX_ITERATIONS = 500


def spin_loss(turn: Array, method: SpinMethod, samples: Array) -> Array:
    """Predict each sample from the one before: over many turns, a whole rollout's loss has local minima.

    The unknown is the turn per step, rate × dt, so that the unit of time doesn't affect the fit.
    """
    predicted = jq.step(samples[:-1], turn, 1.0, method=method)
    return jnp.mean(jq.distance_sq(predicted, samples[1:]))


@jax.jit
def harmonic_rate(weights: Array, times: Array) -> Array:
    """Return a constant plus one harmonic on each axis, a family that holds the true coning rate."""
    phase = FREQUENCY * times[..., None]
    return weights[0] + weights[1] * jnp.cos(phase) + weights[2] * jnp.sin(phase)


def coning_loss(weights: Array, method: ConingMethod, times: Array, attitudes: Array) -> Array:
    if method == "normalized_euler":
        path = jq.integrate(attitudes[0], harmonic_rate(weights, times[:-1]), jnp.diff(times), method=method)
    elif method == "samples":
        path = jq.integrate_samples(attitudes[0], harmonic_rate(weights, times), times)
    else:
        path = jq.integrate_ode(lambda t, _: harmonic_rate(weights, t), attitudes[0], times, method=method)
    return jnp.mean(jq.distance_sq(path, attitudes))


@partial(jax.jit, static_argnames=("loss", "method"))
def lbfgs_step(loss: Callable[..., Array], params: Any, state: Any, method: str, *data: Array) -> Any:
    def loss_at(params: Array) -> Array:
        return loss(params, method, *data)

    value, grad = optax.value_and_grad_from_state(loss_at)(params, state=state)
    updates, state = OPTIMIZER.update(grad, state, params, value=value, grad=grad, value_fn=loss_at)
    return Iterate(params, value, grad), optax.apply_updates(params, updates), state


def fit(loss: Callable[..., Array], params: Any, method: str, *data: Array) -> list[Iterate]:
    """Run L-BFGS until the loss stops falling. The last iterate is the result."""
    state = OPTIMIZER.init(params)
    history: list[Iterate] = []
    for _ in range(MAX_ITERATIONS):
        params, state = jax.device_get((params, state))  # A fresh state's weak types would compile twice.
        iterate, params, state = lbfgs_step(loss, params, state, method, *data)
        if history and not iterate.loss < history[-1].loss:
            break
        history.append(iterate)
    return history


fit_spin = partial(fit, spin_loss, np.zeros(3))
fit_coning = partial(fit, coning_loss, np.zeros((3, 3)))


def main(argv: Sequence[str] | None = None) -> None:
    args = parse_arguments(argv, __doc__)
    # In float32, rounding would hide the fourth-order methods' errors.
    with jax.enable_x64(), exit_if_not_converged():
        spin = study_spins(fit_spin, args.rate, args.dt, args.steps)
        sweep = sweep_step_sizes(fit_spin)
        coning = compare_integrators(fit_coning, harmonic_rate)
        report(args, spin, sweep, coning)


if __name__ == "__main__":
    main()
