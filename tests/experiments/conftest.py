import pytest


@pytest.fixture(autouse=True)
def jax_settings():
    """The experiments run as users run them, under JAX's defaults."""
