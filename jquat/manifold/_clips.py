"""Resampling a series of states."""

from contextlib import suppress
from functools import partial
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


@naming_errors
def interpolate(
    times: Times, keys: Any, t: ArrayLike, kinds: Any, *, outside: Outside = "nan", max_gap: Duration | None = None
) -> Any:
    """Return `plus(a, s * minus(b, a))` for the keys `a` and `b` around each `t`, and its fraction `s` between them.

    `times` is `(N,)`. Each leaf of `keys` has time first, as `scan` gives it, and the shape of `t` takes that axis's
    place. The stamps, `outside` and `max_gap` are as in [`jquat.interpolate`][]. A fixed leaf is never NaN: it is the
    latest key's that is not after `t`, or else the first's.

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
        if group == FIXED:
            before, share = _places.interpolate(times, t.ravel(), like, outside="hold")
            result = _picked(f"keys{keystr(path)}", series, jnp.where(share >= 1, before + 1, before))
        else:
            result = _blended(group, series, interval, fraction)
        return result.reshape((*t.shape, *np.shape(series)[1:]))

    return jax.tree.map_with_path(between, groups, keys)


@partial(jax.jit, static_argnums=0)
def _blended(group: Group, series: Array, interval: Array, fraction: Array) -> Array:
    step = group.minus(series[interval + 1], series[interval])
    shares = jnp.where(fraction >= 1, fraction - 1, fraction).astype(step.dtype)
    shares = shares.reshape(len(step), *[1] * (step.ndim - 1))
    # Each key is its own origin, so it keeps its digits, and stands beside an invalid one.
    step = jnp.where((shares == 0) & ~jnp.isfinite(step), 0, step)
    return group.plus(series[jnp.where(fraction >= 1, interval + 1, interval)], nan_safe(jnp.multiply)(step, shares))


def _picked(name: str, series: Any, index: Array) -> Any:
    """Return `series[index]`. A NumPy array stays one where it can, because JAX would cut its 64 bits to 32."""
    if isinstance(series, np.ndarray):
        with suppress(jax.errors.TracerArrayConversionError):
            return series[np.asarray(index)]
        if (
            series.dtype.kind not in "fc"
            and (series.astype(jax.dtypes.canonicalize_dtype(series.dtype)) != series).any()
        ):
            raise BadValue(f"{name} does not fit in 32 bits. Subtract its first value, or enable x64")
    return jnp.asarray(series)[index]
