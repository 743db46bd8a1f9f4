"""Time stamps whose differences keep their digits, however far from zero the clock reads.

Without 64-bit types, `jit` rounds floats and wraps integers before jquat sees them. The signs of that are read here.
"""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jquat._arguments.dtypes import working_dtype
from jquat._arguments.errors import BadValue
from jquat._base.invalid import invalidated
from jquat._base.sequences import take

_RESOLUTION = 4  # an interval needs this many of its stamps' rounding errors
WRAPPED_SPAN = 2.0**30  # wrapping scatters stamps over 2³², so a series that has wrapped nearly always spans more


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Stamps:
    """Times since an origin, each the unevaluated sum of two floats."""

    coarse: Any
    fine: Any
    reading: Any  # the clock's own value, rounded
    eps: float = field(metadata={"static": True})  # of the dtype that the stamps came in
    may_wrap: bool = field(default=False, metadata={"static": True})  # they came as JAX's 32-bit integers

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

    def rounding(self) -> Array:
        """Return a bound on what rounding did to each stamp."""
        return self.eps * jnp.abs(self.reading)

    def resolves(self, interval: Array) -> Array:
        """Whether each stamp was rounded finely enough to be placed within `interval`."""
        return _RESOLUTION * self.rounding() <= interval

    def steps(self) -> Array:
        """Return the intervals along the last axis: NaN where time goes back, and all NaN for spoilt stamps."""
        steps = self[1:] - self[:-1]
        forward = (steps >= 0) & (steps < jnp.inf)
        return invalidated(forward & self._are_intact(jnp.where(forward, steps, 0)), steps)

    def _are_intact(self, steps: Array) -> Array | bool:
        if self.may_wrap:
            return (jnp.abs(self - self[:1]) <= WRAPPED_SPAN).all(-1, keepdims=True)
        if self.eps < np.finfo(np.float32).eps:
            return True
        # A few stamps may repeat or nearly so. Rounding has merged them if the typical interval is as short.
        ends, mean = self[1:], steps.sum(-1, keepdims=True) / max(steps.shape[-1], 1)
        votes = jnp.where(steps > 0, jnp.where(ends.resolves(steps), 1, -1), 0).sum(-1, keepdims=True)
        return (votes >= 0) & (ends.resolves(mean) | ~jnp.isfinite(ends.reading)).all(-1, keepdims=True)


def origin_of(times: Any) -> Any:
    """Return the first stamp of each series on the host. Those on a device have been rounded already."""
    if isinstance(times, Array) or times.size == 0:
        return np.asarray(0)
    return _widest(times[..., :1] if times.ndim > 1 else times.flat[0])


def may_wrap(times: Any) -> bool:
    """Whether `times` are integers that JAX may have cut down from 64 bits."""
    is_narrow = jax.dtypes.canonicalize_dtype(np.int64) == np.int32
    return is_narrow and isinstance(times, Array) and times.dtype in (np.int32, np.uint32)


def require_one_clock(readings: dict[str, Any]) -> None:
    """Refuse stamps on the host that the 32-bit integers beside them could not hold: those have wrapped."""
    for name, narrow in readings.items():
        for other, wide in readings.items() if may_wrap(narrow) else ():
            limits = np.iinfo(narrow.dtype)
            if not isinstance(wide, Array) and np.any(np.isfinite(wide) & ((wide < limits.min) | (wide > limits.max))):
                raise BadValue(
                    f"{name} has dtype {narrow.dtype}, which cannot hold the stamps in {other}; "
                    "subtract the first stamp from both before jit, vmap or jnp.asarray"
                )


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
    return Stamps(reading - origin, fine - origin_fine, reading, eps, may_wrap(times))
