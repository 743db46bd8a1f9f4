"""Optax optimisers for parameters that are rotations."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jquat._api.algebra import conj, mul, norm
from jquat._api.differences import plus
from jquat._base.invalid import nan_unless
from jquat.optim._dataflow import multiples

if TYPE_CHECKING:
    import optax

_NAME = "jquat.optim.on_rotations"
_DRIFT = 1.5  # scaling the updates afterwards makes the length run away, by more than this factor
_REMEDY = "Use an optimiser such as sgd, adam or adamw, or optimise a plain vector v in plus(q, v)."
_UNSUITABLE = f"{_NAME}: this optimiser scales by or stores the parameters, but a rotation has no origin. {_REMEDY}"


def on_rotations(optimizer: "optax.GradientTransformation", mask: Any) -> "optax.GradientTransformationExtraArgs":
    """Wrap `optimizer` so that it steps the quaternions that `mask` marks by q ← plus(q, step).

    `mask` is a pytree prefix of booleans, or a function from the parameters to one. Marked leaves are `(..., 4)`
    and start near unit length. `optimizer` sees each as `(..., 3)` radians about the body's axes, so they stay
    unit and feel no weight decay. Pass `update` the gradients from `jax.grad` and the parameters, then use
    `optax.apply_updates`. An optimiser that needs a marked leaf's size or history, such as `lars`, `adafactor`
    or `lbfgs`, raises `ValueError` in `update`: a rotation has no origin to measure those from.

    Wrap the whole optimiser, learning rate included. Scaling the updates afterwards makes the length run away, and a
    length outside 2/3 to 3/2 raises `ValueError`, or under `jit` gives NaN.

    Examples:
        >>> import optax
        >>> optimizer, q = jq.optim.on_rotations(optax.sgd(0.5), True), jq.identity()
        >>> gradient = jax.grad(jq.distance_sq)(q, jq.from_rotvec([0, 0, 1]))
        >>> updates, _ = optimizer.update(gradient, optimizer.init(q), q)
        >>> jq.to_rotvec(optax.apply_updates(q, updates))
        Array([0., 0., 1.], dtype=float32)
    """
    import optax  # here, so that importing jquat stays quick

    inner = optax.with_extra_args_support(optimizer)

    def origins(params: Any) -> Any:
        """Return the parameters as `optimizer` sees them. In its own tangent space, a rotation is at zero."""
        return _on_marked(mask, params, lambda q, _: jnp.zeros_like(q[..., 1:]), params)

    def update(updates: Any, state: Any, params: Any = None, **extra_args: Any) -> tuple[Any, Any]:
        if params is None:
            raise ValueError(f"{_NAME}: params is None, but needs the parameters: update(grads, state, params)")
        if isinstance(params, optax.LookaheadParams):
            raise ValueError(_UNSUITABLE)
        _on_marked(mask, params, _require_unit, params)
        gradients = _on_marked(mask, params, lambda q, gradient: mul(conj(q), gradient)[..., 1:] / 2, updates)
        inner_update = partial(inner.update, gradients, state, **extra_args)
        if "value_fn" in extra_args:
            raise ValueError(f"{_NAME}: line searches, as in lbfgs, are not served; leave out value_fn. {_REMEDY}")
        if not _only_decays(inner_update, mask, params):
            raise ValueError(_UNSUITABLE)
        steps, state = inner_update(origins(params))
        return _on_marked(mask, params, _increment, steps), state

    return optax.GradientTransformationExtraArgs(lambda params: inner.init(origins(params)), update)


def _increment(q: Array, step: Array) -> Array:
    """Return what to add to `q` to turn it by `step`, or NaN if earlier increments were not added as they were."""
    return nan_unless(_is_near_unit(q)[..., None], plus(q, step.astype(q.dtype)) - q)


def _is_near_unit(q: Array) -> Array:
    size = norm(q)
    return ~((size < 1 / _DRIFT) | (size > _DRIFT))


def _require_unit(q: Array, _: Any) -> Array:
    near = _is_near_unit(q)
    if not isinstance(near, jax.core.Tracer) and not near.all():
        raise ValueError(
            f"{_NAME}: a marked quaternion is far from unit length. Start it at unit length, and let nothing scale "
            "the updates afterwards: put the learning rate inside, as in on_rotations(optax.chain(...), mask)."
        )
    return q


def _only_decays(update: Callable[[Any], Any], mask: Any, params: Any) -> bool:
    """Whether weight decay is all that `update` does with the marked parameters."""

    def traced(zero: Array) -> Any:
        return update(_on_marked(mask, params, lambda q, _: jnp.full((*q.shape[:-1], 3), zero, q.dtype), params))

    outputs = multiples(jax.make_jaxpr(traced)(0.0).jaxpr, [True])
    return outputs is not None and not any(outputs)


def _on_marked(mask: Any, params: Any, function: Callable[..., Any], tree: Any) -> Any:
    """Return `tree` with `function(q, leaf)` in place of each leaf that `mask` marks."""
    # A model can be callable and still be a tree of booleans.
    marks = mask(params) if callable(mask) and all(map(callable, jax.tree.leaves(mask))) else mask

    def on_leaf(path: Any, q: Any, leaf: Any) -> Any:
        if np.shape(q)[-1:] != (4,):
            raise ValueError(f"{_NAME}: params{jax.tree_util.keystr(path)} has shape {np.shape(q)}, but needs (..., 4)")
        if not jnp.issubdtype(q.dtype, jnp.floating):
            raise TypeError(f"{_NAME}: params{jax.tree_util.keystr(path)} has dtype {q.dtype}, but needs floats")
        return function(q, leaf)

    def on_branch(path: Any, marked: Any, q: Any, branch: Any) -> Any:
        if not isinstance(marked, bool | np.bool_):
            raise ValueError(f"{_NAME}: mask{jax.tree_util.keystr(path)} is {marked!r}, but needs True or False")
        return jax.tree.map_with_path(lambda rest, *pair: on_leaf(path + rest, *pair), q, branch) if marked else branch

    if marks is None:
        raise ValueError(f"{_NAME}: mask is None, but needs to mark the quaternions")
    return jax.tree.map_with_path(on_branch, marks, params, tree)
