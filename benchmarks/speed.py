"""The time that each library takes over a piece of work, once they are known to agree."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from benchmarks.libraries import Library
from benchmarks.timing import race, with_vjp
from benchmarks.work import Work, draw, laid_out, program

Row = dict[str, Any]


def compare(work: Work, libraries: Mapping[str, Library], dtype: Any) -> Row:
    """Return nanoseconds per item or step by library, forward and with the VJP."""
    inputs = draw(work, dtype)
    compiling: dict[str, dict[str, Any]] = {"forward": {}, "with VJP": {}}
    with ThreadPoolExecutor() as pool:  # XLA compiles one program while the next is traced
        for name, library in libraries.items():
            if (function := program(work, library)) is None:
                continue
            args = laid_out(library, work.inputs, inputs)
            lowered = jax.jit(function).lower(*args)
            compiling["forward"][name] = pool.submit(lowered.compile), args
            if "Jacobian" not in work.name:  # which is a derivative already
                args = [jnp.ones(lowered.out_info.shape, dtype), *args]
                compiling["with VJP"][name] = pool.submit(jax.jit(with_vjp(function)).lower(*args).compile), args
    modes = {
        mode: {name: partial(job.result(), *args) for name, (job, args) in jobs.items()}
        for mode, jobs in compiling.items()
    }
    expected = np.asarray(modes["forward"]["jquat"]())
    for name, call in modes["forward"].items():
        _require_agreement(call(), laid_out(libraries[name], work.output, [expected])[0], work, name)
    timed = {mode: race(calls) for mode, calls in modes.items() if calls}
    return {mode: {name: took * 1e9 / work.size for name, took in times.items()} for mode, times in timed.items()}


def plain_copy(work: Work, library: Library) -> float:
    """Return the nanoseconds per item to move the bytes that the work reads and writes, which no kernel can beat."""
    args = draw(work, np.float32)
    numbers = sum(x.size for x in args) + jax.eval_shape(library.functions[work.name], *args).size
    return race({"copy": partial(jax.jit(jnp.negative), jnp.ones(numbers // 2))})["copy"] * 1e9 / work.size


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
