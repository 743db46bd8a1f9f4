import gc
import os

import jax
import numpy as np
import pytest

from tests.support.compiling import QUICKLY

jax.config.update("jax_num_cpu_devices", 2)  # for the tests of sharding
jax.config.update("jax_traceback_in_locations_limit", 0)  # which only a profiler reads
# JAX's caches grow to millions of objects, and collecting them over and over took much of the time.
gc.set_threshold(50_000, 20, 10**6)

# Their gradients take several seconds each, so only `make test-all` sweeps them.
COMPILE_SLOWLY = [
    *(f"rigid_body.{name}" for name in ("free_step", "rollout", "free_rollout")),
    *(f"pose.{name}" for name in ("from_point_pairs", "similarity_from_point_pairs")),
]


def pytest_addoption(parser):
    parser.addoption("--optimize", action="store_true", help="compile as users do, which takes several times as long")


def pytest_configure(config):
    options = {} if config.getoption("--optimize") else QUICKLY
    flags = [f"--{name}={str(value).lower()}" for name, value in options.items()]
    flags.append("--xla_cpu_parallel_codegen_split_count=1")  # the workers already fill the cores
    os.environ["XLA_FLAGS"] = " ".join([*flags, os.environ.get("XLA_FLAGS", "")])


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


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark the experiments and the longest sweeps, and give one worker the tests that share compiled code."""
    for item in items:
        if item.path.parent.name == "experiments" and item.path.name != "test_recordings.py":
            item.add_marker(pytest.mark.slow)
            item.add_marker(pytest.mark.optimized)
        name = getattr(item, "callspec", None) and item.callspec.params.get("name")
        if item.path.parent.name == "rules" and name in COMPILE_SLOWLY:
            item.add_marker(pytest.mark.slow)
        by_name = name and (item.path.parent.name == "rules" or item.path.name == "test_examples.py")
        item.add_marker(pytest.mark.xdist_group(name if by_name else item.path.name))
