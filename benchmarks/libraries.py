"""Each library's way to do each piece of work, on arrays in that library's own layout."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

import jquat as jq

DT = 0.01
Functions = dict[str, Callable[..., Any]]


class Library(NamedTuple):
    functions: Functions
    orders: dict[str, Sequence[int]]  # by kind of array: where in jquat's layout each of its components is
    compiles_chains_slowly: bool = False  # an unrolled chain's gradient takes it minutes


def scanned(step: Callable[[Array, Array], Array]) -> Callable[[Array, Array], Array]:
    """Return `integrate` as a peer's user writes it: the step in a scan."""

    def rollout(q0: Array, omega: Array) -> Array:
        _, later = jax.lax.scan(lambda q, w: (step(q, w * DT),) * 2, q0, jnp.moveaxis(omega, -2, 0))
        return jnp.moveaxis(jnp.concatenate([q0[None], later]), 0, -2)

    return rollout


def with_derived(functions: Functions) -> Functions:
    """Add what a peer's user builds from `plus` and `minus`, where the peer has none of its own."""
    plus, minus = functions["plus"], functions["minus"]
    return {"slerp": lambda a, b, t: plus(a, t[..., None] * minus(b, a)), "integrate": scanned(plus), **functions}


def jquat() -> Library:
    functions = {name: getattr(jq, name) for name in jq.__all__}
    functions |= {f"pose.{name}": getattr(jq.pose, name) for name in jq.pose.__all__}
    functions |= {name: partial(functions[name], axes="xyz", intrinsic=False) for name in ("from_euler", "to_euler")}
    functions["manifold.grad"] = jq.manifold.grad(lambda q, v: jq.rotate(q, v).sum(), "rotation")
    functions["pose.jlog"] = lambda p: jq.pose.right_jacobian_inv(jq.pose.log(p))
    return Library(functions | {"integrate": partial(jq.integrate, dt=DT)}, {})


def jaxlie() -> Library:
    from jaxlie import SE3, SO3
    from jaxlie.manifold import grad, rminus, rplus

    functions: Functions = {
        "mul": lambda a, b: (SO3(a) @ SO3(b)).wxyz,
        "conj": lambda q: SO3(q).inverse().wxyz,
        "normalize": lambda q: SO3(q).normalize().wxyz,
        "rotate": lambda q, v: SO3(q) @ v,
        "from_rotvec": lambda v: SO3.exp(v).wxyz,
        "to_rotvec": lambda q: SO3(q).log(),
        "plus": lambda q, v: (SO3(q) @ SO3.exp(v)).wxyz,
        "minus": lambda a, b: rminus(SO3(b), SO3(a)),
        "to_matrix": lambda q: SO3(q).as_matrix(),
        "from_matrix": lambda m: SO3.from_matrix(m).wxyz,
        "from_euler": lambda angles: SO3.from_rpy_radians(*angles.T).wxyz,
        "to_euler": lambda q: jnp.stack(SO3(q).as_rpy_radians(), -1),
        "manifold.grad": lambda q, v: grad(lambda r: (r @ v).sum())(SO3(q)),
        "pose.mul": lambda a, b: (SE3(a) @ SE3(b)).wxyz_xyz,
        "pose.inv": lambda p: SE3(p).inverse().wxyz_xyz,
        "pose.apply": lambda p, point: SE3(p) @ point,
        "pose.exp": lambda twist: SE3.exp(twist).wxyz_xyz,
        "pose.log": lambda p: SE3(p).log(),
        "pose.plus": lambda p, twist: rplus(SE3(p), twist).wxyz_xyz,
        "pose.minus": lambda a, b: rminus(SE3(b), SE3(a)),
        "pose.to_matrix": lambda p: SE3(p).as_matrix(),
        "pose.from_matrix": lambda m: SE3.from_matrix(m).wxyz_xyz,
        "pose.adjoint": lambda p: SE3(p).adjoint(),
        "pose.jlog": lambda p: SE3(p).jlog(),
        "pose.relative": lambda a, b: (SE3(b).inverse() @ SE3(a)).wxyz_xyz,
        "pose.apply_inv": lambda p, point: SE3(p).inverse() @ point,
    }
    return Library(with_derived(functions), {"pose": (3, 4, 5, 6, 0, 1, 2)}, compiles_chains_slowly=True)


def jax_scipy() -> Library:
    from jax.scipy.spatial.transform import Rotation

    def by_svd(m: Array) -> Array:
        u, _, vt = jnp.linalg.svd(m, full_matrices=False)
        return Rotation.from_matrix(u.at[..., 2].multiply(jnp.sign(jnp.linalg.det(m))[..., None]) @ vt).quat

    functions: Functions = {
        "mul": lambda a, b: (Rotation(a) * Rotation(b)).quat,
        "conj": lambda q: Rotation(q).inv().quat,
        "normalize": lambda q: Rotation.from_quat(q).quat,
        "rotate": lambda q, v: Rotation(q).apply(v),
        "from_rotvec": lambda v: Rotation.from_rotvec(v).quat,
        "to_rotvec": lambda q: Rotation(q).as_rotvec(),
        "to_rotvec of any length": lambda q: Rotation.from_quat(q).as_rotvec(),
        "angle": lambda q: Rotation(q).magnitude(),
        "plus": lambda q, v: (Rotation(q) * Rotation.from_rotvec(v)).quat,
        "minus": lambda a, b: (Rotation(b).inv() * Rotation(a)).as_rotvec(),
        "to_matrix": lambda q: Rotation(q).as_matrix(),
        "from_matrix": lambda m: Rotation.from_matrix(m).quat,
        "from_euler": lambda angles: Rotation.from_euler("xyz", angles).quat,
        "to_euler": lambda q: Rotation(q).as_euler("xyz"),
        "from_mrp": lambda p: Rotation.from_mrp(p).quat,
        "to_mrp": lambda q: Rotation(q).as_mrp(),
        "mean": lambda q: Rotation(q).mean().quat,
        "nearest_rotation": by_svd,
    }
    return Library(with_derived(functions), {"quat": (1, 2, 3, 0)})


def mjx() -> Library:
    from mujoco.mjx._src import math  # MJX has no public home for these

    def batched(function: Callable[..., Array]) -> Callable[..., Array]:
        return lambda *args: jax.vmap(function)(*args) if args[0].ndim > 1 else function(*args)

    functions: Functions = {
        "mul": math.quat_mul,
        "conj": math.quat_inv,
        "normalize": math.normalize,
        "rotate": lambda q, v: math.rotate(v, q),
        "from_rotvec": lambda v: math.axis_angle_to_quat(*math.normalize_with_norm(v)),
        "to_rotvec": lambda q: jnp.multiply(*math.quat_to_axis_angle(q)),
        "plus": lambda q, v: math.quat_integrate(q, v, 1.0),
        "minus": math.quat_sub,
        "to_matrix": math.quat_to_mat,
    }
    return Library(
        with_derived({name: batched(function) for name, function in functions.items()}), {}, compiles_chains_slowly=True
    )


def fastquat() -> Library:
    from fastquat import Quaternion

    wrap = Quaternion.from_array

    @partial(jnp.vectorize, signature="(3)->(4)")  # its `exp` takes one item at a time
    def exp(v: Array) -> Array:
        return Quaternion.from_scalar_vector(jnp.zeros_like(v[0]), v / 2).exp().wxyz

    def log(q: Array) -> Array:
        return 2 * wrap(jnp.where(q[..., :1] < 0, -q, q)).log().vector

    functions: Functions = {
        "mul": lambda a, b: (wrap(a) * wrap(b)).wxyz,
        "conj": lambda q: wrap(q).conj().wxyz,
        "normalize": lambda q: wrap(q).normalize().wxyz,
        "qlog": lambda q: wrap(q).log().wxyz,
        "qexp": jax.vmap(lambda q: wrap(q).exp().wxyz),
        "rotate": lambda q, v: wrap(q).rotate_vector(v),
        "from_rotvec": exp,
        "to_rotvec": log,
        "plus": lambda q, v: (wrap(q) * wrap(exp(v))).wxyz,
        "minus": lambda a, b: log((wrap(b).conj() * wrap(a)).wxyz),
        "slerp": lambda a, b, t: wrap(a).slerp(wrap(b), t).wxyz,
        "to_matrix": lambda q: wrap(q).to_rotation_matrix(),
        "from_matrix": lambda m: Quaternion.from_rotation_matrix(m).wxyz,
    }
    return Library(with_derived(functions), {}, compiles_chains_slowly=True)


def load() -> tuple[dict[str, Library], dict[str, str]]:
    """Return the libraries that import on this JAX, jquat first, and why each other one does not."""
    libraries, missing = {}, {}
    makers = {"jquat": jquat, "jaxlie": jaxlie, "jax.scipy": jax_scipy, "MJX": mjx, "fastquat": fastquat}
    for name, make in makers.items():
        try:
            libraries[name] = make()
        except ImportError as error:
            missing[name] = str(error).split(" (")[0]
    return libraries, missing
