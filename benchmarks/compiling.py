"""The wait for the compiler: seconds to trace and compile the derivatives that solvers need, and the solvers."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

import jquat as jq
from benchmarks import programs
from benchmarks.launches import loops
from benchmarks.timing import compile_time, race
from experiments import quadrotor

Workload = tuple[Callable[..., Any], tuple[Any, ...]]  # a function and its arguments
STATE, KNOTS = ("pose", "vector"), 60
INERTIA = np.array([[2, 0.1, 0], [0.1, 3, 0.2], [0, 0.2, 4]], np.float32)


def _free_step(x: Any, wrench: Array) -> Any:
    return jq.rigid_body.free_step(x[0], x[1], wrench, 1.5, INERTIA, 0.05, gravity=(0, 0, -9.81))


def _knots() -> tuple[Any, Array]:
    return (jq.pose.identity(KNOTS), jnp.ones((KNOTS, 6))), jnp.ones((KNOTS, 6))


def step_hessian() -> Workload:
    def weighted_defect(x: Any, wrench: Array, following: Any, y: Array) -> Array:
        return y @ jnp.concatenate(jq.manifold.minus(_free_step(x, wrench), following, STATE))

    x, wrench = _knots()
    hessian = jq.manifold.hessian(weighted_defect, (STATE, "vector"), (0, 1))
    return jax.vmap(hessian), (x, wrench, x, jnp.ones((KNOTS, 12)))


def step_jacobian() -> Workload:
    return jax.vmap(jq.manifold.jacobian(_free_step, (STATE, "vector"), STATE, (0, 1))), _knots()


def pose_hessian() -> Workload:
    hessian = jq.manifold.hessian(lambda p, target: jnp.sum(jq.pose.minus(p, target) ** 2), "pose")
    return jax.vmap(hessian), (jq.pose.identity(KNOTS),) * 2


def chain_hessian() -> Workload:
    return jax.hessian(lambda turns: programs.chain(vars(jq), len(turns), turns)[2]), (jnp.zeros((10, 3)),)


def spline_jacobian() -> Workload:
    def rates(control: Array, t: Array) -> Any:
        return jq.pose.bspline(control, t)[1:]

    return jq.manifold.jacobian(rates, "pose"), (jq.pose.identity(20), jnp.linspace(0, 17, 200))


def spline_fit() -> tuple[Callable[..., Array], tuple[Array, Array]]:
    """Return the residual of a spline with 20 controls and 200 samples, and its arguments."""
    t, twists = np.linspace(0, 17, 200), 0.1 * np.random.default_rng(0).normal(size=(200, 6))

    def residual(control: Array, measured: Array) -> Array:
        return jq.pose.minus(jq.pose.bspline(control, t)[0], measured)

    return residual, (jq.pose.identity(20), jq.pose.exp(twists))


def residual_jacobian() -> Workload:
    residual, args = spline_fit()
    return jq.manifold.jacobian(residual, "pose"), args


def least_squares() -> Workload:
    residual, args = spline_fit()
    return lambda control, measured: jq.optim.least_squares(residual, control, "pose", measured), args


def minimize() -> Workload:
    def loss(q: Array, noisy: Array) -> Array:
        return jq.distance_sq(q, noisy).sum() + 3 * jq.distance_sq(q[1:], q[:-1]).sum()

    noisy = jq.from_rotvec(0.2 * np.random.default_rng(0).normal(size=(1000, 3)))
    return lambda q, noisy: jq.optim.minimize(loss, q, True, noisy), (jq.identity(1000), noisy)


def quadrotor_flight(**options: Any) -> Workload:
    flight = quadrotor.random_starts(3, 0)[2], *quadrotor.goals(flip=False)
    return partial(quadrotor.optimise, most_iterations=100, **options), tuple(
        jnp.asarray(x, np.float32) for x in flight
    )


def quadrotor_by_cost() -> Workload:
    return quadrotor_flight(hessian="cost")


WORKLOADS = {
    "the Hessian of a weighted defect of `free_step`, at 60 knots": step_hessian,
    "`manifold.jacobian` of `free_step`, at 60 knots": step_jacobian,
    "`manifold.hessian` of the squared `pose.minus`, for 60 poses": pose_hessian,
    "`jax.hessian` of a chain of 10 ball joints": chain_hessian,
    "`manifold.jacobian` of `pose.bspline`'s rates, 200 times in 20 controls": spline_jacobian,
    "`manifold.jacobian` of a residual through that spline": residual_jacobian,
    "`least_squares` of that residual": least_squares,
    "`minimize`, 3,000 unknowns": minimize,
    "`trajectory` for the quadrotor, 60 steps": quadrotor_flight,
    'the same with `hessian="cost"`': quadrotor_by_cost,
}


def table() -> Iterator[dict[str, Any]]:
    for name, workload in WORKLOADS.items():
        function, args = workload()
        compiled, seconds = compile_time(function, *args)
        if not getattr(compiled(*args), "converged", True):
            raise SystemExit(f"error: {name} did not converge")
        run = race({name: partial(compiled, *args)})[name]
        yield {"work": name, "compile, s": seconds, "loops": loops(compiled.as_text()), "run, ms": 1000 * run}
