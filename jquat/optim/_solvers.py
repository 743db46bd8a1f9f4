"""Second-order solvers for whole states."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.flatten_util import ravel_pytree

from jquat._arguments.dtypes import working_dtype
from jquat._arguments.errors import BadValue, naming_errors
from jquat._groups.kinds import as_state, moving, with_fixed
from jquat.optim._problem import Problem
from jquat.optim._sensitivity import differentiable


class Solution(NamedTuple):
    """The state `x` that a solver ended at, its `cost`, the `steps` that it took, and whether it `converged`."""

    x: Any
    cost: Array
    steps: Array
    converged: Array


@naming_errors
def least_squares(
    residual: Callable[[Any, Any], Any],
    x0: Any,
    kinds: Any,
    args: Any = None,
    *,
    solver: Any = None,
    max_steps: int | None = 256,
) -> Solution:
    """Minimise ½ ‖residual(x, args)‖² over the state `x`, from `x0`. By default it uses Levenberg-Marquardt.

    `kinds` is as in `jquat.manifold`, and the residual is any pytree of arrays `(...)`. `solver` is any optimistix
    least-squares solver or minimiser. Check `converged`: a failure raises nothing. The derivative of `x`, in `args` and
    in what `residual` closes over, is that of the exact minimum, and its memory does not grow with the steps.

    Examples:
        >>> goal = jq.from_rotvec([0, 3, 0])
        >>> jq.to_rotvec(jq.optim.least_squares(jq.minus, jq.identity(), "rotation", goal).x)
        Array([0., 3., 0.], dtype=float32)
    """
    return _solve(lambda x: ravel_pytree(residual(x, args))[0], x0, kinds, solver, max_steps, squares=True)


@naming_errors
def minimize(
    loss: Callable[[Any, Any], Any],
    x0: Any,
    kinds: Any,
    args: Any = None,
    *,
    solver: Any = None,
    max_steps: int | None = 256,
) -> Solution:
    """Minimise the scalar `loss(x, args)` over the state `x`, from `x0`. By default it uses L-BFGS.

    `solver` is any optimistix minimiser. The rest is as in `least_squares`. For a batch `(...)` of problems, `vmap` it.

    Examples:
        >>> goal = jq.from_rotvec([0, 3, 0])
        >>> jq.to_rotvec(jq.optim.minimize(jq.distance_sq, jq.identity(), "rotation", goal).x)
        Array([0., 3., 0.], dtype=float32)
    """

    def scalar(x: Any) -> Array:
        value = jnp.asarray(loss(x, args))
        if value.shape:
            raise BadValue(f"loss(x, args) has shape {value.shape}, but needs (); for residuals, use least_squares")
        return value

    return _solve(scalar, x0, kinds, solver, max_steps, squares=False)


def _solve(
    function: Callable[[Any], Array], x0: Any, kinds: Any, solver: Any, max_steps: int | None, squares: bool
) -> Solution:
    try:
        from jquat.optim import _optimistix
    except ModuleNotFoundError as error:
        message = f"jquat.optim's solvers need {error.name}: install the extra jquat[solve], or pip install optimistix"
        raise ModuleNotFoundError(message, name=error.name) from None
    given, groups = as_state("x0", x0, kinds)
    x0 = moving(groups, given)
    start = jax.lax.stop_gradient(jax.tree.map(lambda leaf: leaf.astype(working_dtype(leaf.dtype)), x0))
    # What `function` closes over becomes explicit, so that its derivative can bypass the iterations.
    converted, constants = _optimistix.closure_converted(lambda x: function(with_fixed(groups, x, given)), start)
    problem, fixed = Problem(converted, start, groups, squares), jax.lax.stop_gradient(constants)
    x, steps, converged = _optimistix.iterate(
        problem, start, fixed, solver, 2**31 - 1 if max_steps is None else max_steps
    )

    valid = jnp.isfinite(problem.cost(problem.zero, x, fixed))
    x = differentiable(problem, x, constants)
    narrowed = jax.tree.map(lambda leaf, like: leaf.astype(like.dtype), x, x0)
    return Solution(
        with_fixed(groups, narrowed, given), problem.cost(problem.zero, x, constants), steps, converged & valid
    )
