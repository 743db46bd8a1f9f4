"""What the solvers cost: the wait for the compiler, and the time for many unknowns."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

import jquat as jq
from benchmarks.timing import race


def compile_time(function: Callable[..., Any], *args: Any) -> tuple[Any, float]:
    """Return `function` compiled, and the seconds that tracing and compiling it took with empty caches."""
    jax.clear_caches()
    start = time.perf_counter()
    return jax.jit(function).lower(*args).compile(), time.perf_counter() - start


def table() -> list[dict[str, Any]]:
    rng, t = np.random.default_rng(0), np.linspace(0, 17, 200)
    control, measured = jq.pose.identity(20), jq.pose.exp(jnp.asarray(0.1 * rng.normal(size=(200, 6))))
    noisy = jq.from_rotvec(jnp.asarray(0.2 * rng.normal(size=(1000, 3))))

    def residual(control: Array, measured: Array) -> Array:
        return jq.pose.minus(jq.pose.bspline(control, t)[0], measured)

    def loss(q: Array, noisy: Array) -> Array:
        return jq.distance_sq(q, noisy).sum() + 3 * jq.distance_sq(q[1:], q[:-1]).sum()

    works: dict[str, tuple[Any, ...]] = {
        "`manifold.jacobian` of a spline's residual": (jq.manifold.jacobian(residual, "pose"), control, measured),
        "`least_squares` of it": (lambda *a: jq.optim.least_squares(residual, a[0], "pose", a[1]), control, measured),
        "`minimize`, 3,000 unknowns": (lambda *a: jq.optim.minimize(loss, a[0], True, a[1]), jq.identity(1000), noisy),
    }
    rows = []
    for name, (function, *args) in works.items():
        compiled, seconds = compile_time(function, *args)
        if not getattr(compiled(*args), "converged", True):
            raise SystemExit(f"error: {name} did not converge")
        rows.append({"work": name, "compile, s": seconds, "run, s": race({name: partial(compiled, *args)})[name]})
    return rows
