"""Coning, whose rate varies: the error of the rate that is fitted through each integrator."""

from collections.abc import Callable
from typing import Any, Literal, get_args

import jax.numpy as jnp
import numpy as np
from jax import Array
from tqdm import tqdm

from experiments.common import coning
from experiments.lag.convergence import Fit, check_coning

ConingMethod = Literal["normalized_euler", "exp", "midpoint", "rkmk4", "samples"]
RateModel = Callable[[Array, Array], Array]  # from weights and times to body rates

CONING_METHODS = get_args(ConingMethod)
CONING_DTS = (1 / 8, 1 / 16, 1 / 32, 1 / 64)
CONING_STEPS = 32  # At every step size, so that each integrator is compiled once.


def study_coning(fit: Fit, rate_model: RateModel, method: ConingMethod) -> dict[str, Any]:
    """Fit the coning rate at each step size. The fitted rate's error falls with the method's order."""
    period = jnp.asarray(np.arange(200) / 200)
    fitted = []
    for dt in CONING_DTS:
        times = dt * jnp.arange(CONING_STEPS + 1)
        history = fit(method, times, coning.attitude(times))
        check_coning(history, method)
        fitted.append(rate_model(history[-1].params, period))
    truth = np.asarray(coning.body_rate(period))
    errors = np.sqrt(np.mean(np.sum((np.array(fitted) - truth) ** 2, axis=-1), axis=-1))
    return {
        "dt": CONING_DTS,
        "rate_error": errors,
        "order": np.polyfit(np.log(CONING_DTS), np.log(errors), 1)[0],
        "curves": {"time": period, "true": truth, "coarsest_fit": fitted[0]},
    }


def compare_integrators(fit: Fit, rate_model: RateModel) -> dict[str, Any]:
    return {m: study_coning(fit, rate_model, m) for m in tqdm(CONING_METHODS, "Coning", leave=False)}
