"""The packing primitives behave as `stack` and `unstack` do, under every transformation."""

import chex
import jax
import jax.numpy as jnp
import pytest

from jquat._base.packing import pack, unpack


def kernel(pack, unpack):
    def function(array, shared):
        x, y, _ = unpack(array)
        return pack([x * y, jnp.sin(shared), 1.0, y])

    return function


@pytest.mark.parametrize(
    "transform",
    [
        lambda f: f,
        lambda f: jax.vmap(f, (1, None), 1),
        lambda f: jax.vmap(f, (2, None)),
        lambda f: jax.jacfwd(f, (0, 1)),
        lambda f: jax.jacrev(f, (0, 1)),
        lambda f: jax.jacrev(jax.jacrev(jax.checkpoint(f))),
        lambda f: jax.jit(jax.hessian(f)),
    ],
)
def test_matches_stack(transform, rng):
    args = rng.normal(size=(3, 3, 3)), 0.3
    plain = kernel(lambda parts: jnp.stack(jnp.broadcast_arrays(*parts), -1), lambda x: jnp.unstack(x, axis=-1))
    chex.assert_trees_all_close(transform(kernel(pack, unpack))(*args), transform(plain)(*args), atol=1e-15)
