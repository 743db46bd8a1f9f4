"""Time jquat beside its peers in float32, forward and with the VJP, after checking that they agree."""

import argparse
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from tabulate import tabulate

import jquat as jq
from benchmarks.libraries import load
from benchmarks.timing import race, with_vjp

ITEMS, STEPS = 262_144, 65_536


def main() -> None:
    argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__).parse_args()
    libraries, missing = load()
    rng = np.random.default_rng(0)
    a, b = jq.normalize(rng.normal(size=(2, ITEMS, 4)))
    v, t = jnp.asarray(rng.normal(size=(ITEMS, 3))), jnp.asarray(rng.uniform(size=ITEMS))
    near_a = jq.plus(a, 0.5 * v / jnp.linalg.norm(v, axis=-1, keepdims=True) * (1 + 4 * t[:, None]))
    work = {"from_rotvec": (v,), "to_rotvec": (b,), "slerp": (a, near_a, t), "integrate": (a[0], v[:STEPS])}

    rows = []
    for name, args in work.items():
        expected = libraries["jquat"].functions[name](*args)
        forward, backward = {}, {}
        for library, (functions, scalar_last) in libraries.items():
            own = [jq.to_xyzw(x) if scalar_last and x.shape[-1] == 4 else x for x in args]
            got = jax.jit(functions[name])(*own)
            got = jq.from_xyzw(got) if scalar_last and got.shape[-1] == 4 else got
            np.testing.assert_allclose(got, expected, atol=5e-3, err_msg=f"{library} disagrees on {name}")
            forward[library] = partial(jax.jit(functions[name]), *own)
            backward[library] = partial(jax.jit(with_vjp(functions[name])), expected, *own)
        for mode, calls in ("forward", forward), ("with VJP", backward):
            times = {library: took * 1e9 / len(expected) for library, took in race(calls).items()}
            ours, *peers = times.values()
            rows.append({"ns per item": name, "mode": mode, **times, "lead": min(peers) / ours})
    print(f"JAX {jax.__version__} on {jax.devices()[0].device_kind}")
    print(tabulate(rows, "keys", floatfmt=".1f"))
    for library, reason in missing.items():
        print(f"Left out {library}, which does not import: {reason}")


if __name__ == "__main__":
    main()
