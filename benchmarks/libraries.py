"""Each library's way to do each piece of work, on arrays in that library's own layout."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

import jquat as jq

DT = 0.01


class Library(NamedTuple):
    functions: dict[str, Callable[..., Any]]
    scalar_last: bool = False


def scanned(step: Callable[[Array, Array], Array]) -> Callable[[Array, Array], Array]:
    """Return `integrate` as a peer's user writes it: the step in a scan."""

    def rollout(q0: Array, omega: Array) -> Array:
        _, later = jax.lax.scan(lambda q, w: (step(q, w),) * 2, q0, jnp.moveaxis(omega, -2, 0))
        return jnp.moveaxis(jnp.concatenate([q0[None], later]), 0, -2)

    return rollout


def jquat() -> Library:
    functions = {name: getattr(jq, name) for name in jq.__all__}
    return Library(functions | {"integrate": lambda q0, omega: jq.integrate(q0, omega, DT)})


def jaxlie() -> Library:
    from jaxlie import SO3, manifold

    return Library(
        {
            "mul": lambda a, b: (SO3(a) @ SO3(b)).wxyz,
            "rotate": lambda q, v: SO3(q) @ v,
            "from_rotvec": lambda v: SO3.exp(v).wxyz,
            "to_rotvec": lambda q: SO3(q).log(),
            "slerp": lambda a, b, t: manifold.rplus(SO3(a), t[:, None] * manifold.rminus(SO3(a), SO3(b))).wxyz,
            "integrate": scanned(lambda q, omega: (SO3(q) @ SO3.exp(omega * DT)).wxyz),
        }
    )


def jax_scipy() -> Library:
    from jax.scipy.spatial.transform import Rotation

    def slerp(a: Array, b: Array, t: Array) -> Array:
        # What `Slerp` computes, less its search for the interval.
        return (Rotation(a) * Rotation.from_rotvec(t[:, None] * (Rotation(a).inv() * Rotation(b)).as_rotvec())).quat

    return Library(
        {
            "mul": lambda a, b: (Rotation(a) * Rotation(b)).quat,
            "rotate": lambda q, v: Rotation(q).apply(v),
            "from_rotvec": lambda v: Rotation.from_rotvec(v).quat,
            "to_rotvec": lambda q: Rotation(q).as_rotvec(),
            "slerp": slerp,
            "integrate": scanned(lambda q, omega: (Rotation(q) * Rotation.from_rotvec(omega * DT)).quat),
        },
        scalar_last=True,
    )


def mjx() -> Library:
    from mujoco.mjx._src import math  # MJX has no public home for these

    def from_rotvec(v: Array) -> Array:
        return math.axis_angle_to_quat(*math.normalize_with_norm(v))

    def step(q: Array, omega: Array) -> Array:
        return math.quat_integrate(q, omega, DT)

    single = {
        "mul": math.quat_mul,
        "rotate": lambda q, v: math.rotate(v, q),
        "from_rotvec": from_rotvec,
        "to_rotvec": lambda q: jnp.multiply(*math.quat_to_axis_angle(q)),
        "slerp": lambda a, b, t: math.quat_integrate(a, math.quat_sub(b, a), t),
    }
    batched = {name: jax.vmap(function) for name, function in single.items()}
    return Library(batched | {"integrate": scanned(jnp.vectorize(step, signature="(4),(3)->(4)"))})


def fastquat() -> Library:
    from fastquat import Quaternion

    wrap = Quaternion.from_array

    @partial(jnp.vectorize, signature="(3)->(4)")  # its `exp` takes one item at a time
    def exp(v: Array) -> Array:
        return Quaternion.from_scalar_vector(jnp.zeros_like(v[0]), v / 2).exp().wxyz

    return Library(
        {
            "mul": lambda a, b: (wrap(a) * wrap(b)).wxyz,
            "rotate": lambda q, v: wrap(q).rotate_vector(v),
            "from_rotvec": exp,
            "to_rotvec": lambda q: 2 * wrap(jnp.where(q[..., :1] < 0, -q, q)).log().vector,
            "slerp": lambda a, b, t: wrap(a).slerp(wrap(b), t).wxyz,
            "integrate": scanned(lambda q, omega: (wrap(q) * wrap(exp(omega * DT))).wxyz),
        }
    )


def load() -> tuple[dict[str, Library], dict[str, str]]:
    """Return the libraries that import on this JAX, jquat first, and why each other one does not."""
    libraries, missing = {}, {}
    makers = {"jquat": jquat, "jaxlie": jaxlie, "jax.scipy": jax_scipy, "MJX": mjx, "fastquat": fastquat}
    for name, make in makers.items():
        try:
            libraries[name] = make()
        except (ImportError, AttributeError) as error:
            missing[name] = str(error)
    return libraries, missing
