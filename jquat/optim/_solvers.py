"""Second-order solvers for whole states."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, get_args

import jax
import jax.numpy as jnp
from jax import Array
from jax.flatten_util import ravel_pytree

from jquat._arguments.contract import require_choice
from jquat._arguments.dtypes import real_array
from jquat._arguments.errors import BadValue, naming_errors
from jquat._arguments.types import Mode
from jquat._base.broadcasting import replicated
from jquat._base.tracing import Traced, remembered, scalars_as_arrays, traced
from jquat._groups.flat import Flat
from jquat.optim._descent.derivative import differentiable
from jquat.optim._descent.problem import Problem
from jquat.optim._descent.search import search
from jquat.optim._status import Status, step_limit


class Solution(NamedTuple):
    """The state `x` that a solver ended at, its `cost`, the `steps` that it took, and whether it `converged`.

    `status` says why it stopped, as a [`Status`][jquat.optim.Status].
    """

    x: Any
    cost: Array
    steps: Array
    converged: Array
    status: Array


@naming_errors
def least_squares(
    residual: Callable[[Any, Any], Any],
    x0: Any,
    kinds: Any,
    args: Any = None,
    *,
    mode: Mode = "forward",
    max_steps: int | None = 256,
) -> Solution:
    """Minimise `½ ‖residual(x, args)‖²` over the state `x`, from `x0`, by the Levenberg-Marquardt method.

    The residual is any pytree of arrays. `mode="reverse"` serves one that has only a VJP. Check `converged`, which is
    true at a local minimum: a failure raises nothing. The derivative of `x`, in `args` and in what `residual` closes
    over, is that of the exact minimum.

    Examples:
        >>> goal = jq.from_rotvec([0, 3, 0])
        >>> jq.to_rotvec(jq.optim.least_squares(jq.minus, jq.identity(), "rotation", goal).x)
        Array([0., 3., 0.], dtype=float32)
    """
    require_choice("mode", mode, get_args(Mode))

    def flat(value: Any) -> Array:
        return real_array("residual(x, args)", ravel_pytree(replicated(value))[0])

    return _solve(residual, flat, x0, kinds, args, mode, max_steps)


@naming_errors
def minimize(
    loss: Callable[[Any, Any], Any],
    x0: Any,
    kinds: Any,
    args: Any = None,
    *,
    max_steps: int | None = 256,
) -> Solution:
    """Minimise the scalar `loss(x, args)` over the state `x`, from `x0`, by L-BFGS.

    Check `converged`, which is true at a local minimum: a failure raises nothing. The derivative of `x`, in `args` and
    in what `loss` closes over, is that of the exact minimum. For a batch of problems, `vmap` it.

    Examples:
        >>> goal = jq.from_rotvec([0, 3, 0])
        >>> jq.to_rotvec(jq.optim.minimize(jq.distance_sq, jq.identity(), "rotation", goal).x)
        Array([0., 3., 0.], dtype=float32)
    """

    def scalar(value: Any) -> Array:
        if shape := real_array("loss(x, args)", value).shape:
            raise BadValue(f"loss(x, args) has shape {shape}, but needs (); for residuals, use least_squares")
        return jnp.asarray(value)

    return _solve(loss, scalar, x0, kinds, args, "reverse", max_steps)


def _solve(source: Any, checked: Any, x0: Any, kinds: Any, args: Any, mode: Mode, max_steps: int | None) -> Solution:
    state, args = Flat("x0", x0, kinds), scalars_as_arrays(args)

    def function(x: list[Array]) -> Array:
        return checked(source(state.whole(x), args))

    x = state.varying([function], [state.leaves], state.leaves)
    x, *outcome = _solved(traced(function, x), x, state.groups, mode, step_limit(max_steps))
    return Solution(state.as_given(x), *outcome)


@remembered(2, 3)
def _solved(function: Traced, x0: list[Array], groups: Any, mode: Mode, max_steps: Array) -> Any:
    posed, x0 = partial(Problem, groups=groups, mode=mode), jax.lax.stop_gradient(x0)
    end = search(posed(jax.lax.stop_gradient(function), x0), x0, max_steps)
    return *differentiable(posed, function, end), end.steps, end.status == Status.CONVERGED, end.status
