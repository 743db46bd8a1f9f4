"""The time that each library takes over a piece of work, once they are known to agree."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from benchmarks.libraries import Library
from benchmarks.timing import race, with_vjp
from benchmarks.work import ITEMS, Work, draw, laid_out, program

Row = dict[str, Any]


def compare(work: Work, libraries: Mapping[str, Library], dtype: Any) -> Row:
    """Return nanoseconds per item or step by library, forward and with the VJP."""
    inputs, expected = draw(work, dtype), None
    forward: dict[str, Callable[[], Any]] = {}
    backward: dict[str, Callable[[], Any]] = {}
    for name, library in libraries.items():
        if (function := program(work, library)) is None:
            continue
        args = laid_out(library, work.inputs, inputs)
        forward[name] = partial(jax.jit(function), *args)
        result = forward[name]()
        expected = np.asarray(result) if expected is None else expected
        _require_agreement(result, laid_out(library, work.output, [expected])[0], work, name)
        if "Jacobian" not in work.name:  # which is a derivative already
            backward[name] = partial(jax.jit(with_vjp(function)), result, *args)
    modes = {"forward": forward, "with VJP": backward}
    timed = {mode: race(calls) for mode, calls in modes.items() if calls}
    return {mode: {name: took * 1e9 / work.size for name, took in times.items()} for mode, times in timed.items()}


def copy_time() -> float:
    """Return nanoseconds to read and write a float32 quaternion: the limit that memory sets."""
    return race({"copy": partial(jax.jit(jnp.negative), jnp.ones((ITEMS, 4), np.float32))})["copy"] * 1e9 / ITEMS


def lead(times: Mapping[str, float]) -> float:
    """Return the fastest peer's time over jquat's."""
    return min(took for name, took in times.items() if name != "jquat") / times["jquat"]


def _require_agreement(got: Any, expected: Any, work: Work, name: str) -> None:
    """Allow either sign of a quaternion, and one item in a thousand for a peer's weak spots."""
    got, expected = np.asarray(got), np.asarray(expected)
    if work.output != "plain":
        got, expected = (
            x[..., None] * x[..., None, :] if work.output == "quat" else np.abs(x) for x in (got, expected)
        )
    if not np.mean(np.abs(got - expected) < 1e-3) > 0.999:
        raise SystemExit(f"error: {name} disagrees with jquat on {work.label}")
