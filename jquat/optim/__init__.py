"""Optimisers for states with rotations and poses: a wrapper for optax, second-order solvers, and optimal control.

A state and its `kinds` are as in [`jquat.manifold`](manifold.md).
"""

from jquat.optim._explain import explain
from jquat.optim._on_rotations import on_rotations
from jquat.optim._plan import Constraints, Plan, shift
from jquat.optim._robust import robust
from jquat.optim._solvers import Solution, least_squares, minimize
from jquat.optim._status import Status
from jquat.optim._trajectory import trajectory

__all__ = [
    "on_rotations",
    "least_squares",
    "minimize",
    "robust",
    "trajectory",
    "shift",
    "explain",
    "Solution",
    "Plan",
    "Constraints",
    "Status",
]
