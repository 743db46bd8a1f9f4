"""Resampling a series of states."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.tree_util import keystr

from jquat._arguments.dtypes import real_array
from jquat._arguments.errors import BadValue, naming_errors
from jquat._arguments.types import ArrayLike, Duration, Outside, Times
from jquat._base.invalid import nan_safe
from jquat._groups.group import FIXED, Group
from jquat._groups.kinds import as_state, moving
from jquat.manifold import _places

_times = jax.jit(nan_safe(jnp.multiply))


@naming_errors
def interpolate(
    times: Times, keys: Any, t: ArrayLike, kinds: Any, *, outside: Outside = "nan", max_gap: Duration | None = None
) -> Any:
    """Return `plus(a, s minus(b, a))` for the keys `a` and `b` around each `t`, which is the fraction `s` between them.

    `times` is `(N,)`. Each leaf of `keys` has time first, as `scan` gives it, and the shape of `t` takes that axis's
    place. A fixed leaf is the latest key's that is not after `t`. The stamps, `outside` and `max_gap` are as in
    `jquat.interpolate`.

    Examples:
        >>> clip = {"q": jq.from_rotvec([[0, 0, 0], [0, 0, 1]]), "contact": jnp.array([True, False])}
        >>> jq.manifold.interpolate([0, 2], clip, 0.5, {"q": "rotation", "contact": "fixed"})
        {'contact': Array(True, dtype=bool), 'q': Array([0.9922, 0.    , 0.    , 0.1247], dtype=float32)}
    """
    (keys, groups), t = as_state("keys", keys, kinds), real_array("t", t)
    like = jnp.zeros((), jnp.result_type(*jax.tree.leaves(moving(groups, keys)), float))
    interval, fraction = _places.interpolate(times, t.ravel(), like, outside=outside, max_gap=max_gap)
    count = len(real_array("times", times))

    def between(path: Any, group: Group, series: Array) -> Array:
        if np.shape(series)[:1] != (count,) or np.ndim(series) <= group.rank:
            raise BadValue(f"keys{keystr(path)} has shape {np.shape(series)}, but needs the {count} times first")
        series = jnp.asarray(series)
        if group == FIXED:
            result = series[jnp.where(fraction >= 1, interval + 1, interval)]
        else:
            step = group.minus(series[interval + 1], series[interval])
            shares = fraction.astype(step.dtype).reshape(len(step), *[1] * (step.ndim - 1))
            result = group.plus(series[interval], _times(step, shares))
        return result.reshape((*t.shape, *series.shape[1:]))

    return jax.tree.map_with_path(between, groups, keys)
