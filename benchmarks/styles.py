"""Time `manifold` and the solvers on one model that is written in three styles, eagerly and under `jit`.

The styles do the same arithmetic, so a gap between them is the compiler's doing, and jquat's to close.
"""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from tabulate import tabulate

import jquat as jq
from benchmarks.control_problems import rk4
from benchmarks.timing import race

KINDS, DT = ("rotation", "vector"), 0.05
MOMENTS, ARM = (1.0, 2.0, 2.5), (0.1, 0.0, 0.3)  # of a top, with the weight's arm in its own axes
Field = Callable[[Array, Array, Array], tuple[Array, Array]]  # (q, rate, torque) -> their derivatives


def by_numbers(q: Array, rate: Array, torque: Array) -> tuple[Array, Array]:
    (w, x, y, z), (a, b, c), (i, j, k), (d, e, f) = q, rate, MOMENTS, ARM
    scale = 2 / (w * w + x * x + y * y + z * z)
    up_x, up_y, up_z = scale * (x * z - w * y), scale * (y * z + w * x), 1 - scale * (x * x + y * y)
    turning = -x * a - y * b - z * c, w * a + y * c - z * b, w * b + z * a - x * c, w * c + x * b - y * a
    return jnp.stack(turning) / 2, jnp.stack(
        [
            (torque[0] + up_y * f - up_z * e + (j - k) * b * c) / i,
            (torque[1] + up_z * d - up_x * f + (k - i) * c * a) / j,
            (torque[2] + up_x * e - up_y * d + (i - j) * a * b) / k,
        ]
    )


def on_vectors(q: Array, rate: Array, torque: Array) -> tuple[Array, Array]:
    w, v, z = q[0], q[1:], jnp.array([0.0, 0, 1])
    up = z + 2 / (q @ q) * jnp.cross(v, jnp.cross(v, z) - w * z)
    return jnp.append(-v @ rate, w * rate + jnp.cross(v, rate)) / 2, _acceleration(up, rate, torque)


def on_kernels(q: Array, rate: Array, torque: Array) -> tuple[Array, Array]:
    return jq.derivative(q, rate), _acceleration(jq.rotate_inv(q, [0, 0, 1]), rate, torque)


def _acceleration(up: Array, rate: Array, torque: Array) -> Array:
    moments = jnp.array(MOMENTS)
    return (torque + jnp.cross(up, jnp.array(ARM)) - jnp.cross(rate, moments * rate)) / moments


STYLES = {"numbers": by_numbers, "vectors": on_vectors, "kernels": on_kernels}


def functions(field: Field) -> dict[str, Callable[[Any, Array], Any]]:
    """Each takes a series of states, and one of torques."""
    manifold, optim, rest = jq.manifold, jq.optim, (jq.identity(), jnp.zeros(3))

    def step(x: Any, torque: Array, *_: Any) -> Any:
        return tuple(rk4(lambda y: field(y[0], y[1], torque), x, DT))

    def height(x: Any, torque: Array) -> Array:
        q, rate = step(x, torque)
        return q[0] + rate @ rate

    def errors(x: Any, data: Any) -> Any:
        return jax.vmap(lambda y, torque: manifold.minus(step(x, torque), y, KINDS))(*data)

    def loss(x: Any, data: Any) -> Array:
        return jnp.sum(jnp.hstack(errors(x, data)) ** 2)

    def effort(x: Any, torque: Array, _: Array) -> Array:
        return torque @ torque + x[1] @ x[1] + jq.distance_sq(x[0], rest[0])

    def on_manifold(x: Any, torque: Array) -> Any:
        return manifold.step(lambda _, y: (y[1], field(y[0], y[1], torque)[1]), 0, x, DT, KINDS)

    return {
        "plus": lambda x, u: manifold.plus(x, (u, u), KINDS),
        "minus": lambda x, _: manifold.minus(x, rest, KINDS),
        "interpolate": lambda x, u: manifold.interpolate(np.arange(len(u)), x, u[:, 0] ** 2, KINDS, outside="hold"),
        "step": jax.vmap(on_manifold),
        "grad": jax.vmap(manifold.grad(height, KINDS)),
        "jacobian": jax.vmap(manifold.jacobian(step, KINDS, KINDS)),
        "hessian": jax.vmap(manifold.hessian(height, KINDS)),
        "least_squares": lambda x, u: optim.least_squares(errors, rest, KINDS, (x, u)).x,
        "minimize": lambda x, u: optim.minimize(loss, rest, KINDS, (x, u)).x,
        "trajectory": lambda x, u: (
            optim.trajectory(step, effort, (x[0][0], x[1][0]), 0 * u, KINDS, bounds=(-1, 1)).cost
        ),
    }


def row(name: str, count: int) -> dict[str, Any]:
    """Return milliseconds for each style. The first three functions take no model."""
    turns, rates, torques = 0.3 * np.random.default_rng(0).normal(size=(3, count, 3))
    args, cells = jax.device_put(((jq.from_rotvec(turns), rates), torques)), {}
    styles = list(STYLES.values())[: 1 if name in ("plus", "minus", "interpolate") else None]
    for mode, wrap in ("eager", lambda function: function), ("jit", jax.jit):
        calls = {field.__name__: partial(wrap(functions(field)[name]), *args) for field in styles}
        expected, *others = (np.hstack(jax.tree.leaves(call())) for call in calls.values())
        if not all(np.allclose(other, expected, atol=1e-6) for other in [expected, *others]):
            raise SystemExit(f"error: the styles disagree on {name}")
        cells[mode] = " / ".join(f"{1000 * took:.3g}" for took in race(calls).values())
    jax.clear_caches()  # or the compiled solvers would all stay in memory
    return {"function": name, "size": count, **cells}


def rows(names: list[str]) -> Iterator[dict[str, Any]]:
    for name in names:
        for count in 10, 1000:
            print(*(cells := row(name, count)).values(), sep="\t", flush=True)
            yield cells


def main() -> None:
    names = list(functions(on_kernels))
    parser = argparse.ArgumentParser(prog="python -m benchmarks.styles", description=__doc__)
    parser.add_argument("--only", nargs="+", metavar="NAME", choices=names, default=names, help="any of %(choices)s")
    with jax.enable_x64():
        table = tabulate(list(rows(parser.parse_args().only)), "keys", "github")
    print(f"\nMilliseconds in float64 on JAX {jax.__version__}, for {' / '.join(STYLES)}\n\n{table}")


if __name__ == "__main__":
    main()
