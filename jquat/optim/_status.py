"""Why a solver stopped."""

from enum import IntEnum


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
