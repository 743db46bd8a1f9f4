"""Time stamps whose differences keep their digits, however far from zero the clock reads."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jquat._arguments.dtypes import working_dtype
from jquat._base.invalid import nan_unless
from jquat._base.sequences import take


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Stamps:
    """Times since an origin, each the unevaluated sum of two floats."""

    coarse: Any
    fine: Any
    reading: Any  # the clock's own value, rounded
    eps: float = field(metadata={"static": True})  # of the dtype that the stamps came in

    @property
    def shape(self) -> tuple[int, ...]:
        return self.coarse.shape

    def __getitem__(self, index: Any) -> "Stamps":
        return take(self, index)

    def __sub__(self, other: "Stamps") -> Array:
        a, b = self.widened_for(other), other.widened_for(self)
        return (a.coarse - b.coarse) + (a.fine - b.fine)

    def widened_for(self, other: "Stamps") -> "Stamps":
        dtype = np.promote_types(self.coarse.dtype, other.coarse.dtype)
        return jax.tree.map(lambda part: part.astype(dtype), self)

    def steps(self) -> Array:
        """Return the intervals along the last axis, with NaN where time does not advance."""
        steps = self[1:] - self[:-1]
        return nan_unless((steps > 0) & (steps < jnp.inf), steps)


def origin_of(times: Any) -> Any:
    """Return the first stamp of each series on the host. Those on a device have been rounded already."""
    if isinstance(times, Array) or times.size == 0:
        return np.asarray(0)
    return _widest(times[..., :1] if times.ndim > 1 else times.flat[0])


def to_stamps(times: Any, origin: Any) -> Stamps:
    is_float = jnp.issubdtype(times.dtype, jnp.floating)
    dtype = working_dtype(jax.dtypes.canonicalize_dtype(times.dtype if is_float else np.float64))
    eps = float(jnp.finfo(times.dtype).eps) if is_float else 0.0
    if isinstance(times, Array):
        return _since(times, *_split(origin, dtype), eps)
    with np.errstate(invalid="ignore"):
        return Stamps(*_split(_widest(times) - origin, dtype), np.asarray(times, dtype), eps)


def _widest(times: Any) -> np.ndarray:
    return np.asarray(times, np.float64 if jnp.issubdtype(times.dtype, jnp.floating) else np.int64)


def _split(times: Any, dtype: np.dtype) -> tuple[Any, Any]:
    coarse = times.astype(dtype)
    return coarse, (times - coarse.astype(times.dtype)).astype(dtype)


@partial(jax.jit, static_argnames="eps")
def _since(times: Array, origin: Array, origin_fine: Array, eps: float) -> Stamps:
    reading, fine = _split(times, origin.dtype)
    fine = fine if eps == 0 else jnp.zeros_like(reading)  # only an integer has digits left over
    return Stamps(reading - origin, fine - origin_fine, reading, eps)
