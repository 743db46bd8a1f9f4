"""Why a solver stopped."""

from enum import IntEnum
from typing import Any

import jax.numpy as jnp
from jax import Array

from jquat._arguments.errors import BadValue


class Status(IntEnum):
    """Why a solver stopped. A result's `status` is an integer array that holds one of these.

    Attributes:
        CONVERGED: It is at a local minimum that meets the constraints.
        MAX_STEPS: It used all its steps.
        INFEASIBLE: The violation of the constraints is locally least, and is not zero.
        STALLED: No step makes progress.
        NOT_FINITE: A value or a derivative is NaN or infinite.
    """

    CONVERGED = 0
    MAX_STEPS = 1
    INFEASIBLE = 2
    STALLED = 3
    NOT_FINITE = 4


def first_of(reasons: dict[Status, Array]) -> Array:
    """Return the first status whose reason holds, or else `CONVERGED`."""
    status = jnp.int32(Status.CONVERGED)
    for other, holds in reversed(reasons.items()):
        status = jnp.where(holds, jnp.int32(other), status)
    return status


def step_limit(max_steps: Any) -> Any:
    if isinstance(max_steps, int) and max_steps < 0:
        raise BadValue(f"max_steps is {max_steps}, but needs to be at least 0")
    return 2**30 if max_steps is None else max_steps
