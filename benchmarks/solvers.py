"""Count the successes and the false claims of `least_squares` and `minimize`, beside SciPy's solvers.

Every unknown and the cost get a random unit, from 1e-6 to 1e6. A run has solved its problem if it reaches the lowest
cost that any solver found. A claim of convergence is false if SciPy, in float64 and in the problem's own units, can
lower the cost from there without leaving the neighbourhood.
"""

import warnings
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from scipy import optimize

import jquat as jq
from benchmarks.solver_problems import GROUPS, Family

Outcome = tuple[np.ndarray, bool]  # the state in the problem's own units, and the claim
OURS = [(solver, dtype) for solver in ("least_squares", "minimize") for dtype in ("float64", "float32")]
THEIRS = ["MINPACK", "BFGS"]
SEED = 2027  # which no test uses


def by_jquat(family: Family, solver: str, dtype: str, *problems: np.ndarray) -> list[Outcome]:
    def solve(start: Array, data: Array, units: Array, weight: Array) -> tuple[Array, Array]:
        def residual(x: Array, _: None) -> Array:
            return weight * family.residual(x / units, data)

        function = residual if solver == "least_squares" else lambda x, _: jnp.sum(residual(x, None) ** 2) / 2
        solution = getattr(jq.optim, solver)(function, start * units, family.kind(len(start)))
        return solution.x / units, solution.converged

    states, claims = jax.device_get(jax.jit(jax.vmap(solve))(*(x.astype(dtype) for x in problems)))
    return list(zip(states.astype(float), claims, strict=True))


def in_numpy(family: Family, size: int) -> tuple[Callable[..., np.ndarray], ...]:
    """Return the state, the residual and its Jacobian at `origin` moved by `delta`."""

    def moved(delta: Array, origin: Array) -> Array:
        return jq.manifold.plus(origin, delta, family.kind(size))

    def residual(delta: Array, origin: Array, data: Array) -> Array:
        return family.residual(moved(delta, origin), data)

    return tuple(
        partial(lambda f, *args: np.array(f(*args)), jax.jit(f)) for f in (moved, residual, jax.jacfwd(residual))
    )


def by_scipy(functions: Any, method: str, start: Any, data: Any, units: Any, weight: float) -> Outcome:
    moved, residual, jacobian = functions
    plain = len(start) - 4 * (len(start) - len(units))
    origin, x0 = np.r_[np.zeros(plain), start[plain:]], np.r_[start[:plain], np.zeros(len(units) - plain)] * units

    def r(x: np.ndarray) -> np.ndarray:
        return weight * residual(x / units, origin, data)

    def j(x: np.ndarray) -> np.ndarray:
        return weight * jacobian(x / units, origin, data) / units

    if not np.isfinite(r(x0)).all():
        return start, False
    if method == "MINPACK":
        found = optimize.least_squares(r, x0, j, method="lm", x_scale="jac")
    else:
        found = optimize.minimize(lambda x: ((value := r(x)) @ value / 2, value @ j(x)), x0, jac=True, method=method)
    return moved(found.x / units, origin), found.success


def costs(functions: Any, x: np.ndarray, data: np.ndarray, size: int, dtype: str) -> tuple[Any, Any, Any]:
    """Return the cost at `x`, the lowest that is found within a tenth of each number, and a margin for rounding."""
    _, residual, jacobian = functions
    zero, plain, eps = np.zeros(size), len(x) - 4 * (len(x) - size), np.finfo(dtype).eps
    r, j, sizes = residual(zero, x, data), jacobian(zero, x, data), np.r_[np.abs(x[:plain]), np.ones(size - plain)]
    if not np.isfinite(r @ r + j.sum() + x.sum()):
        return np.inf, 0, 0
    reach, unit, rounding = (
        np.where(sizes > 0, sizes, 1e-3) / 10,
        np.linalg.norm(r) or 1,
        16 * eps * np.linalg.norm(np.abs(j) @ sizes),
    )
    if r @ r < eps**2:
        return r @ r / 2, 0, eps**2
    near = optimize.least_squares(
        lambda s: residual(s * reach, x, data) / unit,
        np.full(size, 1e-3 * np.isfinite(residual(1e-3 * reach, x, data) ** 2).all()),
        lambda s: jacobian(s * reach, x, data) * reach / unit,
        (-1, 1),
        max_nfev=50,
    )
    return r @ r / 2, near.cost * unit**2, eps**0.5 * (r @ r) + rounding * (unit + rounding) + eps**2


def count(family: Family, problems: int, seed: int) -> Counter[tuple[str, str]]:
    """Return how often each solver solved a problem, and how often it falsely claimed to have converged."""
    rng = np.random.default_rng(seed)
    starts, data = (
        np.array(x, np.float32).astype(float) for x in zip(*(family.draw(rng, i) for i in range(problems)), strict=True)
    )
    size, functions = starts.shape[1] - family.rotations, in_numpy(family, starts.shape[1])
    units, weights = 10 ** rng.uniform(-6, 6, starts.shape), 10 ** rng.uniform(-3, 3, problems)
    units[:, size - 3 * family.rotations :] = 1
    outcomes = {
        f"{solver}, {dtype}": by_jquat(family, solver, dtype, starts, data, units, weights) for solver, dtype in OURS
    }
    for method in THEIRS:
        outcomes[f"{method}, float64"] = list(
            map(partial(by_scipy, functions, method), starts, data, units[:, :size], weights)
        )
    counts: Counter[tuple[str, str]] = Counter()
    for i in range(problems):
        judged = {name: costs(functions, runs[i][0], data[i], size, name[-7:]) for name, runs in outcomes.items()}
        lowest = min(cost for cost, _, _ in judged.values())
        for name, (cost, near, margin) in judged.items():
            claim = outcomes[name][i][1]
            counts[name, "solved"] += bool(claim and cost <= lowest + margin < np.inf)
            counts[name, "false claims"] += bool(claim and cost > near + margin)
    return counts


def table(problems: int = 24) -> list[dict[str, Any]]:
    rows: dict[str, dict[str, Any]] = {}
    with jax.enable_x64(), warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        for group, families in GROUPS.items():
            counts = sum((count(family, problems, SEED) for family in families.values()), Counter())
            for name in [*(f"{solver}, {dtype}" for solver, dtype in OURS), *(f"{name}, float64" for name in THEIRS)]:
                cell = f"{counts[name, 'solved']} / {counts[name, 'false claims']}"
                rows.setdefault(name, {"solver": name})[f"{group} ({problems * len(families)})"] = cell
    return list(rows.values())
