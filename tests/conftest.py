import jax
import numpy as np
import pytest


@pytest.fixture(autouse=True)
def jax_settings():
    """The library's tests run with float64 at hand, and with JAX at its strictest."""
    with jax.enable_x64(), jax.numpy_rank_promotion("raise"), jax.numpy_dtype_promotion("strict"):
        yield


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(params=[np.float32, np.float64])
def dtype(request):
    return request.param


@pytest.fixture(params=["body", "world"])
def frame(request):
    return request.param
