"""The pieces of work that are timed, and their inputs."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

import jquat as jq
from benchmarks.libraries import DT, Library

ITEMS = 262_144


class Work(NamedTuple):
    name: str
    inputs: str  # the kinds of array, by name
    output: str = "plain"
    items: int = ITEMS
    steps: int = 0  # per item, for a rollout

    @property
    def label(self) -> str:
        return f"{self.name}, {self.items:,} × {self.steps:,}" if self.steps else self.name

    @property
    def size(self) -> int:
        return self.items * max(self.steps, 1)


HEADLINE = [
    Work("mul", "quat quat", "quat"),
    Work("rotate", "quat vector"),
    Work("from_rotvec", "vector", "quat"),
    Work("to_rotvec", "quat"),
    Work("slerp", "quat quat fraction", "quat"),
    Work("nearest_rotation", "noisy_matrix", "quat", 32_768),
    Work("integrate", "quat series", "quat", 1024, 256),
    Work("integrate", "quat series", "quat", 1, 65_536),
]
COMPOSED = [
    Work("closed loop", "quat quat vector", "quat", 1024, 64),
    Work("slew step", "quat quat series", "plain", 1024, 64),
]
OTHERS = [
    *(Work(name, "quat", "quat") for name in ("conj", "normalize", "mean")),
    *(Work(name, "quat") for name in ("qexp", "qlog", "angle", "to_matrix", "to_euler", "to_mrp")),
    *(Work(name, "vector", "quat") for name in ("from_euler", "from_mrp")),
    Work("from_matrix", "matrix", "quat"),
    Work("plus", "quat vector", "quat"),
    Work("minus", "quat quat"),
    Work("pose.mul", "pose pose", "pose"),
    Work("pose.inv", "pose", "pose"),
    Work("pose.apply", "pose vector"),
    Work("pose.exp", "twist", "pose"),
    Work("pose.plus", "pose twist", "pose"),
    Work("pose.minus", "pose pose"),
    Work("pose.from_matrix", "pose_matrix", "pose"),
    *(Work(f"pose.{name}", "pose") for name in ("log", "to_matrix", "adjoint")),
]


def draw(work: Work, dtype: Any) -> list[np.ndarray]:
    """Return the inputs in jquat's layout. Turns are up to 2.5 rad, short of where some peers fail."""
    rng, batch = np.random.default_rng(0), (work.items,) if work.items > 1 else ()

    def vector() -> np.ndarray:
        return rng.uniform(-1.44, 1.44, (*batch, 3))

    def quat() -> np.ndarray:
        v = vector()
        half = np.linalg.norm(v, axis=-1, keepdims=True) / 2
        return np.concatenate([np.cos(half), np.sin(half) * v / half / 2], -1) * rng.choice([-1, 1], (*batch, 1))

    def pose() -> np.ndarray:
        return np.concatenate([vector(), quat()], -1)

    kinds: dict[str, Callable[[], Any]] = {
        "vector": vector,
        "quat": quat,
        "pose": pose,
        "fraction": lambda: rng.uniform(size=batch),
        "twist": lambda: np.concatenate([vector(), vector()], -1),
        "series": lambda: rng.normal(size=(*batch, work.steps, 3)),
        "matrix": lambda: jq.to_matrix(quat()),
        "noisy_matrix": lambda: jq.to_matrix(quat()) + 0.1 * rng.normal(size=(*batch, 3, 3)),
        "pose_matrix": lambda: jq.pose.to_matrix(pose()),
    }
    return [np.asarray(kinds[kind](), dtype) for kind in work.inputs.split()]


def program(work: Work, library: Library) -> Callable[..., Array] | None:
    """Return the work as done with `library`, or None if it lacks the function."""
    plus, minus, rotate = (library.functions[name] for name in ("plus", "minus", "rotate"))

    def closed_loop(q0: Array, target: Array, bias: Array) -> Array:
        def advance(q: Array, _: None) -> tuple[Array, None]:
            return plus(q, DT * (minus(target, q) + rotate(q, bias))), None

        return jax.lax.scan(advance, q0, length=work.steps)[0]

    def slew_step(q0: Array, target: Array, torques: Array) -> Array:
        """One step of Adam on the torques. All use this plain body model, so that only the kernels differ."""
        moments, optimizer = jnp.array([2, 3, 4], q0.dtype), optax.adam(0.01)

        def advance(state: tuple[Array, Array], torque: Array) -> tuple[tuple[Array, Array], None]:
            q, omega = state
            omega += 0.05 * (torque - jnp.cross(omega, moments * omega)) / moments
            return (plus(q, 0.05 * omega), omega), None

        def loss(torques: Array) -> Array:
            (q, omega), _ = jax.lax.scan(advance, (q0, jnp.zeros_like(q0[:, 1:])), torques.swapaxes(0, 1))
            return jnp.sum(minus(target, q) ** 2 + omega**2)

        return optax.apply_updates(torques, optimizer.update(jax.grad(loss)(torques), optimizer.init(torques))[0])

    return {"closed loop": closed_loop, "slew step": slew_step, **library.functions}.get(work.name)


def laid_out(library: Library, kinds: str, arrays: list[np.ndarray]) -> list[Array]:
    """Return `arrays` on the device, in the layout of `library`."""
    orders = (library.orders.get(kind, slice(None)) for kind in kinds.split())
    return [
        jnp.asarray(array[..., order] if array.ndim else array) for array, order in zip(arrays, orders, strict=True)
    ]
