"""Optimal control: the public function, and the checks on its arguments."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, Literal, get_args

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.tree_util import keystr

from jquat._arguments.contract import require_choice
from jquat._arguments.dtypes import float_array, real_array
from jquat._arguments.errors import BadValue, naming_errors
from jquat._arguments.shapes import broadcasts_to
from jquat._arguments.types import ArrayLike
from jquat._base.broadcasting import replicated, with_rank
from jquat._base.invalid import invalidated
from jquat._base.tracing import traced
from jquat._groups.flat import Flat
from jquat._groups.group import FIXED
from jquat._groups.kinds import with_fixed
from jquat.optim._control.transcription import Transcription, row_counts
from jquat.optim._fixed_leaves import are_fed_back
from jquat.optim._plan import Constraints, Memory, Plan
from jquat.optim._planning import planned
from jquat.optim._status import step_limit

Stage = Callable[[Any, Array, Array], Any]
Final = Callable[[Any], Any]
Hessian = Literal["exact", "cost"]


@naming_errors
def trajectory(
    dynamics: Stage,
    cost: Stage,
    x0: Any,
    inputs: ArrayLike | Plan,
    kinds: Any,
    *,
    final_cost: Final | None = None,
    bounds: tuple[ArrayLike, ArrayLike] | None = None,
    equality: Stage | None = None,
    inequality: Stage | None = None,
    final_equality: Final | None = None,
    final_inequality: Final | None = None,
    states: Any = None,
    free: Any = False,
    max_steps: int = 256,
    penalty: Stage | None = None,
    final_penalty: Final | None = None,
    hessian: Hessian = "exact",
    verbose: bool = False,
) -> Plan:
    """Minimise `Σ cost(x[t], u[t], t) + final_cost(x[T])`, where `x[t + 1] = dynamics(x[t], u[t], t)`.

    This is trajectory optimisation over T steps, with m inputs at each. The guide to
    [optimal control](../optimal_control.md) shows how to pose a problem, and that to
    [model-predictive control](../mpc.md) how to fly it in closed loop. For a batch of problems, `vmap` it.

    Args:
        dynamics: `(x, u, t)` to the next state. `u` is `(m,)`, and `t` is the step's index, from 0 to T - 1.
        cost: `(x, u, t)` to that step's cost, a scalar.
        x0: The first state, which may be any pytree of arrays.
        inputs: The initial guess `(T, m)`, which also sets the horizon. Or an earlier [`Plan`][jquat.optim.Plan], as a
            warm start, usually after [`shift`][jquat.optim.shift].
        kinds: Each leaf's [kind][jquat.typing.Kind]. For a state `(q, omega)` that is `("rotation", "vector")`.
        final_cost: `x[T]` to a scalar.
        bounds: `(low, high)` for the inputs. They broadcast to `(T, m)`, and may be infinite.
        equality: `(x, u, t)` to arrays that must be 0.
        inequality: `(x, u, t)` to arrays that must be at most 0. Like `equality` and `penalty`, it never sees the last
            state, so repeat a limit as `final_inequality` if `x[T]` must keep it too. A row that nothing can move at
            t = 0 is left out there, since a measured state is often just past its limit.
        final_equality: `x[T]` to arrays that must be 0.
        final_inequality: `x[T]` to arrays that must be at most 0.
        states: An initial guess for `x[0]` to `x[T]`, with time first in each leaf. It need not obey the dynamics.
        free: Booleans, as a pytree prefix of `x0`, that mark the leaves to optimise too, such as a duration.
        max_steps: The most iterations. It may be traced. A plain 0 returns the guess as a `Plan`.
        penalty: `(x, u, t)` to arrays whose positive parts are added to the cost, which makes a limit soft.
        final_penalty: The same for `x[T]`.
        hessian: `"cost"` leaves out the curvature of the dynamics and the constraints, which makes a step cheaper.
        verbose: Whether to print a line for each iteration.

    Returns:
        The plan. Check its `converged`, which is true at a local minimum: a failure raises nothing, and
            [`explain`][jquat.optim.explain] says what went wrong. A converged plan's states, inputs and cost have
            derivatives in `x0`, `bounds` and what the callbacks close over.

    Examples:
        >>> plan = jq.optim.trajectory(
        ...     dynamics=lambda q, rate, t: jq.step(q, rate, 0.5),
        ...     cost=lambda q, rate, t: rate @ rate,
        ...     x0=jq.identity(),
        ...     inputs=jnp.zeros((4, 3)),
        ...     kinds="rotation",
        ...     final_equality=lambda q: jq.minus(q, jq.from_rotvec([0, 0, 1])),
        ... )
        >>> plan.converged, plan.inputs[0]
        (Array(True, dtype=bool), Array([0. , 0. , 0.5], dtype=float32))
    """
    require_choice("hessian", hessian, get_args(Hessian))
    state, earlier = Flat("x0", x0, kinds), None
    if isinstance(inputs, Plan):
        if states is not None:
            raise BadValue("states is given, but inputs is a Plan, which has its own")
        states, earlier, inputs = inputs.states, (inputs.multipliers, inputs.memory), inputs.inputs
    inputs = replicated(float_array("inputs", inputs, state.leaves[0].dtype))
    if inputs.ndim != 2 or not inputs.size:
        raise BadValue(f"inputs has shape {inputs.shape}, but needs (T, m), with at least one step and one input")
    dtype, groups = (
        np.result_type(*(leaf.dtype for leaf in state.leaves), np.promote_types(inputs.dtype, "f4")),
        list(state.groups),
    )

    def leaves_of(name: str, x: Any, *leading: int) -> list[Any]:
        leaves = state.leaves_of(name, x, leading)
        return with_fixed(
            groups,
            [replicated(leaf).astype(dtype) if g != FIXED else leaf for g, leaf in zip(groups, leaves, strict=True)],
            leaves,
        )

    def results(names: str, functions: Any, *args: Any) -> list[Array]:
        """Return a cost, and flat vectors of the equalities, the inequalities and the penalties."""
        (name, *others), (function, *constraints) = names.split("; "), functions
        scalar = jnp.asarray(real_array(name, 0.0 if function is None else function(*args)), dtype)
        if scalar.shape:
            raise BadValue(f"{name} has shape {scalar.shape}, but needs ()")
        values = (() if f is None else f(*args) for f in constraints)
        return [scalar, *(_flat(name, value, dtype) for name, value in zip(others, values, strict=True))]

    def step(leaves: list[Array], u: Array, t: Array) -> tuple[Any, ...]:
        args, functions = (state.unflatten(leaves), u, t), (cost, equality, inequality, penalty)
        names = "cost(x, u, t); equality(x, u, t); inequality(x, u, t); penalty(x, u, t)"
        return leaves_of("dynamics(x, u, t)", dynamics(*args)), *results(names, functions, *args)

    def final(leaves: list[Array], *_: Array) -> list[Array]:
        names = "final_cost(x); final_equality(x); final_inequality(x); final_penalty(x)"
        return results(names, (final_cost, final_equality, final_inequality, final_penalty), state.unflatten(leaves))

    start, inputs = leaves_of("x0", state.given), inputs.astype(dtype)
    limits = () if bounds is None else _limits(bounds, inputs)
    given = (
        None if states is None else leaves_of("states" if earlier is None else "inputs.states", states, len(inputs) + 1)
    )
    (start, inputs, limits, given) = state.varying(
        [step, final], (start, inputs[0], jnp.zeros((), int)), (start, inputs, limits, given)
    )
    stepped, ended = traced(step, start, inputs[0], jnp.zeros((), int)), traced(final, start)
    problem = Transcription(stepped, ended, start, limits, state.groups, _free(free, state), hessian == "exact")
    earlier = earlier and _suited(earlier, problem, inputs)
    names = [f"x0{keystr(path)}" for path, _ in jax.tree.leaves_with_path(state.tree)]
    fixed = {i: name for i, name in enumerate(names) if groups[i] == FIXED}
    steps = None if isinstance(max_steps, int | np.integer) and max_steps == 0 else step_limit(max_steps)
    is_fed_back = are_fed_back(stepped, ended, fixed, len(names))
    try:
        plan = planned(problem, inputs, given, earlier, steps, is_fed_back, bool(verbose))
    except ValueError as error:
        if "Reverse-mode differentiation does not work" not in str(error):
            raise
        if hessian == "cost":
            raise BadValue("a cost has a while_loop, which only the dynamics and the constraints may have") from error
        raise BadValue('a callback has a while_loop, as MJX\'s solver does, so it needs hessian="cost"') from error
    return plan._replace(states=state.unflatten(plan.states))


def _suited(earlier: tuple[Constraints, Memory], problem: Transcription, inputs: Array) -> Any:
    """Return a plan's multipliers and memory in this problem's dtype, having checked that they fit its rows."""
    steps, final = row_counts(problem.step)[:3], row_counts(problem.final)[:3]
    shapes = *((len(inputs), count) for count in (len(problem.is_free), inputs.shape[1], *steps)), *zip(final)
    for (name, given), shape in zip(earlier[0]._asdict().items(), shapes, strict=True):
        if np.shape(given) != shape:
            raise BadValue(f"inputs is a Plan whose {name} has shape {np.shape(given)}, but this problem's is {shape}")
    return jax.tree.map(lambda x: replicated(jnp.asarray(x)).astype(inputs.dtype), earlier)


def _flat(name: str, value: Any, dtype: Any) -> Array:
    if value is None:
        raise BadValue(f"{name} returns None, but needs arrays")
    leaves = [real_array(name, leaf) for leaf in jax.tree.leaves(value)]
    if any(leaf.dtype == bool for leaf in leaves):
        raise BadValue(f"{name} returns booleans, but needs numbers: for a ≤ b, return a - b")
    return jnp.concatenate([jnp.zeros(0, dtype), *(replicated(jnp.asarray(leaf, dtype)).ravel() for leaf in leaves)])


def _limits(bounds: Any, inputs: Array) -> tuple[Array, ...]:
    if not (hasattr(bounds, "__len__") and len(bounds) == 2):
        raise BadValue("bounds needs to be a pair (low, high)")
    given = [real_array("bounds", limit) for limit in bounds]
    for limit in given:
        if not broadcasts_to(limit.shape, inputs.shape):
            raise BadValue(f"bounds has shape {limit.shape}, but needs to broadcast to the inputs' {inputs.shape}")
    with suppress(jax.errors.TracerArrayConversionError):  # traced bounds that cross give NaN
        lows, highs = map(np.asarray, given)
        if not np.all((lows <= highs) & (lows < np.inf) & (highs > -np.inf)):
            raise BadValue("bounds are crossed or NaN, but need low ≤ high")
    low, high = (jnp.broadcast_to(with_rank(replicated(jnp.asarray(x, inputs.dtype)), 2), inputs.shape) for x in given)
    return invalidated(low <= high, (low, high))


def _free(free: Any, state: Flat) -> tuple[bool, ...]:
    try:
        marks = jax.tree.leaves(jax.tree.broadcast(free, state.tree))
    except ValueError:
        marks = [None]
    if not all(isinstance(mark, bool | np.bool_) for mark in marks):
        raise BadValue(f"free is {free!r}, but needs booleans, as a pytree prefix of x0")
    return tuple(map(bool, marks))
