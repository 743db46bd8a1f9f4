"""The pieces of work that are timed, and their inputs."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

import jquat as jq
from benchmarks import programs
from benchmarks.libraries import Library

ITEMS = 262_144
_BATCH, _MOST_ITEMS = 1024, 2**22  # a smaller batch is there to be small, and a larger would not fit a common GPU


class Work(NamedTuple):
    name: str
    inputs: str  # the kinds of array, by name
    output: str = "plain"
    items: int = ITEMS
    steps: int = 0  # per item, for a rollout

    @property
    def label(self) -> str:
        return (
            f"{self.name}, {self.items:,} × {self.steps:,}"
            if self.steps
            else self.name + (f", {self.items:,}" if self.name in programs.PROGRAMS else "")
        )

    @property
    def size(self) -> int:
        return self.items * max(self.steps, 1)

    def scaled(self, factor: int) -> "Work":
        return self._replace(items=min(factor * self.items, _MOST_ITEMS)) if self.items >= _BATCH else self


KERNELS = [
    Work("mul", "quat quat", "quat"),
    Work("rotate", "quat vector"),
    Work("from_rotvec", "vector", "quat"),
    Work("to_rotvec", "quat"),
    Work("slerp", "quat quat fraction", "quat"),
    Work("nearest_rotation", "noisy_matrix", "quat", 32_768),
    Work("integrate", "quat series", "quat", 1024, 256),
    Work("integrate", "quat series", "quat", 1, 65_536),
]
PROGRAMS = [
    Work("closed loop", "quat quat vector", "quat", 1024, 64),
    Work("closed loop", "quat quat vector", "quat", 1, 2000),
    *(Work("shooting", "quat quat thrusts", "plain", *size) for size in ((1024, 50), (32, 200), (1, 500))),
    Work("joint chain", "series", "plain", 1024, 24),
    Work("step Jacobian", "quat vector", "plain", 100),
    Work("edge Jacobians", "quat quat", "plain", 10_000),
    Work("Kalman filter", "quat series series", "quat", 1, 2000),
]
OTHERS = [
    *(Work(name, "quat", "quat") for name in ("conj", "normalize", "mean")),
    *(Work(name, "quat") for name in ("qexp", "qlog", "angle", "to_matrix", "to_euler", "to_mrp")),
    *(Work(name, "vector", "quat") for name in ("from_euler", "from_mrp")),
    Work("from_matrix", "matrix", "quat"),
    Work("plus", "quat vector", "quat"),
    Work("minus", "quat quat"),
    Work("manifold.grad", "quat vector"),
    Work("pose.mul", "pose pose", "pose"),
    Work("pose.inv", "pose", "pose"),
    Work("pose.apply", "pose vector"),
    Work("pose.exp", "twist", "pose"),
    Work("pose.plus", "pose twist", "pose"),
    Work("pose.minus", "pose pose"),
    Work("pose.from_matrix", "pose_matrix", "pose"),
    *(Work(f"pose.{name}", "pose") for name in ("log", "to_matrix", "adjoint", "jlog")),
    Work("pose.relative", "pose pose", "pose"),
    Work("pose.apply_inv", "pose vector"),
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
        "thrusts": lambda: 0.02 * rng.normal(size=(*batch, work.steps, 4)),
        "matrix": lambda: jq.to_matrix(quat()),
        "noisy_matrix": lambda: jq.to_matrix(quat()) + 0.1 * rng.normal(size=(*batch, 3, 3)),
        "pose_matrix": lambda: jq.pose.to_matrix(pose()),
    }
    return [np.asarray(kinds[kind](), dtype) for kind in work.inputs.split()]


def program(work: Work, library: Library) -> Callable[..., Array] | None:
    """Return the work as done with `library`, or None if it lacks the function."""
    if work.name not in programs.PROGRAMS:
        return library.functions.get(work.name)
    if work.name == "joint chain" and library.compiles_chains_slowly:
        return None
    one = partial(programs.PROGRAMS[work.name], library.functions, work.steps)
    return jax.vmap(one) if work.items > 1 else one


def laid_out(library: Library, kinds: str, arrays: list[np.ndarray]) -> list[Array]:
    """Return `arrays` on the device, in the layout of `library`."""
    orders = (library.orders.get(kind, slice(None)) for kind in kinds.split())
    return [
        jnp.asarray(array[..., order] if array.ndim else array) for array, order in zip(arrays, orders, strict=True)
    ]
