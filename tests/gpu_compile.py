"""Compile every public function and its gradient for an H100, with no GPU present, and count kernel launches."""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax.experimental import topologies
from tabulate import tabulate
from tqdm import tqdm

import jquat as jq
from benchmarks import launches
from benchmarks.libraries import load
from benchmarks.timing import with_vjp
from benchmarks.work import KERNELS, OTHERS, PROGRAMS, Work, draw, program
from experiments.common.report import publishing
from tests.rules import table

BATCH = 1024
Job = tuple[str, dict[str, Callable[..., Any]], list[Any], int]  # a label, a function by library, its arguments, steps
_MAKERS: dict[str, Callable[[], Any]] = {  # they take no array, so each is counted with a `mul`
    "identity": jq.identity,
    "pose.identity": lambda: jq.pose.identity()[3:],
    "random_uniform": lambda: jq.random_uniform(jax.random.key(0), (BATCH,)),
    "uniform_grid": partial(jq.uniform_grid, BATCH),
    "symmetry_group": lambda: jq.symmetry_group("O")[:, None],
}


def jobs() -> Iterator[Job]:
    libraries, _ = load()
    works = [work for work in PROGRAMS if work.items == BATCH and work.name != "joint chain"]
    raced = [work._replace(items=BATCH) for work in KERNELS + OTHERS if work.items > 1]
    for work in works + raced:
        able = {name: function for name, library in libraries.items() if (function := program(work, library))}
        yield work.label, able, draw(work, np.float32), 1
    for name in [name for name in table.CASES if name not in {work.name for work in raced}]:
        args = [np.resize(arg, (BATCH, *arg.shape[1:])) for arg in table.draw(name, 1, dtype=np.float32)]
        yield name, {"jquat": partial(_floats, name)}, args, 1

    q, torques = draw(Work("", "quat series", items=BATCH, steps=100), np.float32)
    rollout = partial(jq.rigid_body.rollout, inertia=np.diag([1, 2, 3]), dt=0.01)
    yield "rigid_body.step, per step of a rollout", {"jquat": rollout}, [q, torques[:, 0], torques], 100
    times = np.arange(1000, dtype=np.float32)
    yield "interpolate among 1,000 keys", {"jquat": jq.interpolate}, [times, q[:1000], q[:, 0]], 1
    yield from ((name, {"jquat": function}, [q], 1) for name, function in _on_states().items())
    for name, make in _MAKERS.items():
        yield name, {"jquat": partial(_turned_by, make)}, [q], 1


def _turned_by(make: Callable[[], Any], q: Any) -> Any:
    return jq.mul(q, make())


def _floats(name: str, *args: Any) -> Any:
    return [result.astype(np.float32) for result in table.results(name, *args)]


def _on_states() -> dict[str, Callable[..., Any]]:
    """The functions that take other functions, each on a batch of quaternions."""
    manifold, one = jq.manifold, [1, 0, 0, 0]
    adam = jq.optim.on_rotations(optax.adam(0.1), True)
    each: dict[str, Callable[..., Any]] = {
        "manifold.plus, minus and zeros": lambda q: manifold.minus(
            manifold.plus(q, manifold.zeros(q, True) + 1, True), q, True
        ),
        "manifold.grad, of a kind from concat": lambda q: manifold.grad(jnp.sum, manifold.concat("rotation"))(q),
        "manifold.plus, of a kind from mju.qpos_kind": lambda q: manifold.plus(q, q[1:], jq.mju.qpos_kind([1])),
        "manifold.value_and_grad": lambda q: manifold.value_and_grad(jq.distance_sq, True)(q, one),
        "manifold.jacobian": lambda q: manifold.jacobian(jq.minus, True)(q, one),
        "manifold.hessian": lambda q: manifold.hessian(jq.distance_sq, True)(q, one),
        "manifold.step": lambda q: manifold.step(lambda t, q: -jq.to_rotvec(q), 0, q, 0.1, True),
        "optim.on_rotations": lambda q: adam.update(q[::-1], adam.init(q), q)[0],
        "optim.least_squares": lambda q: jq.optim.least_squares(jq.minus, jnp.array(one), True, q).x,
        "optim.minimize": lambda q: jq.optim.minimize(jq.distance_sq, jnp.array(one), True, q).x,
        "optim.trajectory": lambda q: (
            jq.optim.trajectory(
                lambda x, u, t: jq.plus(x, u),
                lambda x, u, t: u @ u,
                q,
                jnp.zeros((20, 3)),
                True,
                final_equality=jq.to_rotvec,
                bounds=(-1, 1),
            ).inputs
        ),
    }
    return {name: jax.vmap(function) for name, function in each.items()}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tests.gpu_compile", description=__doc__)
    parser.add_argument("--only", nargs="+", metavar="TEXT", help="just the rows whose label holds one of these")
    parser.add_argument("--out", type=Path, default=Path("out/gpu_compile"), help="default: %(default)s")
    options = parser.parse_args()
    card = Path(__file__).with_name("h100.txtpb").read_text()
    (device,) = topologies.get_topology_desc(platform="cuda", target_config=card, topology="1x1x1").devices

    def count(function: Callable[..., Any], *args: Any) -> int:
        placed = jax.NamedSharding(jax.sharding.Mesh([device], "gpu"), jax.P())
        types = jax.tree.map(lambda x: jax.ShapeDtypeStruct(x.shape, x.dtype, sharding=placed), args)
        with mock.patch("jax.default_backend", return_value="gpu"):  # by which the solvers choose their loops
            return launches.count(jax.jit(function).lower(*types).compile().as_text() or "")

    rows = []
    chosen = [job for job in jobs() if not options.only or any(text in job[0] for text in options.only)]
    for label, functions, args, steps in tqdm(chosen, leave=False, disable=None):
        row = {"launches, forward / with the VJP": label}
        for library, function in functions.items():
            counts = count(function, *args), count(with_vjp(function), jax.eval_shape(function, *args), *args)
            row[library] = " / ".join(f"{round(n / steps):,}" for n in counts)
        rows.append(row)
    text = f"JAX {jax.__version__}, compiled for an H100\n\n{tabulate(rows, 'keys', 'github')}\n"
    print(text)
    with publishing(options.out, {"launches": rows}) as folder:
        (folder / "tables.md").write_text(text)


if __name__ == "__main__":
    main()
