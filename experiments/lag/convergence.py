"""A fit's iterates, and whether they converged."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np


class Iterate(NamedTuple):
    params: Any
    loss: Any
    grad: Any


Fit = Callable[..., list[Iterate]]  # from a method and the data to the optimiser's iterates


class NotConvergedError(RuntimeError):
    """A fit stopped short of its minimum."""


def check_spin(history: list[Iterate], method: str, turn: float) -> None:
    loss = float(history[-1].loss)
    # Near a half turn Euler's step saturates, and only a smaller residual still determines the rate.
    if not math.sqrt(loss) <= 1e-6 * min(abs(turn), math.pi - abs(turn)):
        raise NotConvergedError(f"the fit through {method} did not converge (loss {loss:.3g})")


def check_coning(history: list[Iterate], method: str) -> None:
    first, last = history[0], history[-1]
    if not np.linalg.norm(last.grad) <= 1e-8 * np.linalg.norm(first.grad):
        raise NotConvergedError(f"the coning fit through {method} did not converge (loss {last.loss:.3g})")


@contextmanager
def exit_if_not_converged() -> Iterator[None]:
    try:
        yield
    except NotConvergedError as error:
        raise SystemExit(f"error: {error}; try a smaller --dt or fewer --steps") from None
