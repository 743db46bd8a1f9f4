"""Optimal control by Fatrop or IPOPT, with one stage's functions and derivatives compiled to C.

CasADi differentiates one stage symbolically, and the programme's matrices are stacked from the stages' blocks. So the
code is as short as one stage, and no solver spends time in CasADi's interpreter.
"""

import subprocess
from collections.abc import Callable, Iterable
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import casadi
import numpy as np
from casadi import DM, MX, SX, vertcat

_ORACLES = "nlp_f", "nlp_g", "nlp_grad_f", "nlp_jac_g", "nlp_hess_l"
_OPTIONS = {"tol": 1e-8, "max_iter": 256, "print_level": 0}


class Stages(NamedTuple):
    step: Callable[..., Any]  # (t, x, u, data) -> the next x, the cost, and rows that must be at most 0
    final: Callable[..., Any]  # (x, data) -> the cost, rows that must be 0, and rows that must be at most 0
    horizon: int
    state_box: Any  # the lowest and the highest, after the first state
    input_box: Any
    given: int  # how many of the first state's numbers are
    data: int = 0


class Outcome(NamedTuple):
    converged: bool
    steps: int
    cost: float
    seconds: float  # inside the solver
    states: np.ndarray
    inputs: np.ndarray


def compiled(functions: Iterable[casadi.Function]) -> dict[str, casadi.Function]:
    source, names = casadi.CodeGenerator("program.c"), []
    for function in functions:
        source.add(function)
        names.append(function.name())
    with TemporaryDirectory() as folder:
        flags = "-O3", "-march=native", "-fno-math-errno", "-fPIC", "-shared", "-lm"
        subprocess.run(["cc", source.generate(f"{folder}/"), *flags, "-o", f"{folder}/program.so"], check=True)
        return {name: casadi.external(name, f"{folder}/program.so") for name in names}


def solver(stages: Stages, name: str, **options: Any) -> Callable[..., Outcome]:
    """Return a function of the guessed states and inputs, and the data. `name` is "fatrop" or "ipopt"."""
    programme, inputs, outputs, is_equality = _programme(stages)
    settings = {name: _OPTIONS | options, "equality": is_equality, "record_time": True, "print_time": False}
    settings |= dict.fromkeys(["calc_f", "calc_g", "calc_lam_x", "calc_lam_p", "show_eval_warnings"], False)
    settings |= {"structure_detection": "auto"} if name == "fatrop" else {name: _OPTIONS | {"sb": "yes"}}

    def like(wanted: casadi.Function) -> casadi.Function:
        results = [casadi.project(outputs[key], wanted.sparsity_out(key)) for key in wanted.name_out()]
        arguments = [inputs[key] for key in wanted.name_in()]
        return casadi.Function(wanted.name(), arguments, results, wanted.name_in(), wanted.name_out())

    plain = casadi.nlpsol(name, name, programme, settings)
    solve = casadi.nlpsol(
        name, name, programme, settings | {"cache": compiled(map(like, map(plain.get_function, _ORACLES)))}
    )
    n, box = np.shape(stages.state_box)[1], np.tile(np.c_[stages.state_box, stages.input_box], stages.horizon + 1)
    box[:, : stages.given] = [[-np.inf], [np.inf]]
    width = n + np.shape(stages.input_box)[1]
    low, high = map(DM, box[:, : n - width])
    lowest, cost = DM(np.where(is_equality, 0, -np.inf)), plain.get_function("nlp_f")

    def run(states: np.ndarray, inputs: np.ndarray, data: Any = ()) -> Outcome:
        start, given = np.r_[np.c_[states[:-1], inputs].ravel(), states[-1]], np.r_[states[0, : stages.given], data]
        found = solve(x0=start, p=given, lbx=low, ubx=high, lbg=lowest, ubg=0)
        stats, plan = solve.stats(), np.append(found["x"].full(), np.zeros(width - n)).reshape(-1, width)
        outcome = stats["success"], stats["iter_count"], float(cost(found["x"], given)), stats["t_wall_total"]
        return Outcome(*outcome, plan[:, :n], plan[:-1, n:])

    return run


def _programme(stages: Stages) -> tuple[Any, ...]:
    """Each step's rows are its defect and its limits, as Fatrop needs. The given state follows the first step's."""
    horizon, n, m = stages.horizon, np.shape(stages.state_box)[1], np.shape(stages.input_box)[1]
    t, x, u, data, weight = (
        SX.sym("t"),
        SX.sym("x", n),
        SX.sym("u", m),
        SX.sym("p", stages.given + stages.data),
        SX.sym("weight"),
    )
    w, p, factor = MX.sym("w", horizon * (n + m) + n), MX.sym("p", stages.given + stages.data), MX.sym("factor")
    reached, cost, limits = map(SX, stages.step(t, x, u, data[stages.given :]))
    last_cost, goals, last_limits = map(SX, stages.final(x, data[stages.given :]))
    rows, last_rows = vertcat(-reached, limits), vertcat(goals, last_limits)
    count = horizon * rows.numel()
    y = MX.sym("y", count + stages.given + last_rows.numel())
    order = np.r_[: rows.numel(), count + last_rows.numel() : y.numel(), rows.numel() : count + last_rows.numel()]
    ordered = y[np.argsort(order).tolist()]

    def expanded(point: SX, cost: SX, rows: SX, times: Any, points: MX, multipliers: MX) -> list[MX]:
        """Each result is a function of its own, so that an oracle computes only what it returns."""

        def mapped(results: list[SX], symbols: list[SX], values: list[MX]) -> Any:
            stage = casadi.Function("stage", [point, t, data, *symbols], results, {"cse": True})
            return stage.map(len(times)).call([points, DM(times).T, p, *values])

        duals = SX.sym("duals", rows.numel())
        first = [
            mapped([part], [], [])[0]
            for part in (cost, rows, casadi.gradient(cost, point), casadi.jacobian(rows, point))
        ]
        hessian, slope = casadi.hessian(weight * cost + casadi.dot(duals, rows), point)
        return [*first, *mapped([slope, hessian], [duals, weight], [multipliers, factor])]

    points, multipliers = w[:-n].reshape((n + m, horizon)), ordered[:count].reshape((rows.numel(), horizon))
    steps = expanded(vertcat(x, u), cost, rows, np.arange(horizon), points, multipliers)
    end = expanded(x, last_cost, last_rows, [horizon], w[-n:], ordered[count : count + last_rows.numel()])
    f, g, gradient, slope = (vertcat(casadi.vec(steps[i]), end[i]) for i in (0, 1, 2, 4))
    jacobian, hessian = (casadi.diagcat(*casadi.horzsplit(steps[i], n + m), end[i]) for i in (3, 5))

    defects = (np.arange(horizon)[:, None] * rows.numel() + np.arange(n)).ravel()
    later = (np.arange(1, horizon + 1)[:, None] * (n + m) + np.arange(n)).ravel()
    ones = np.r_[defects, y.numel() - stages.given : y.numel()], np.r_[later, : stages.given]
    linear = DM(casadi.Sparsity.triplet(y.numel(), w.numel(), *(places.tolist() for places in ones)), 1)
    g = (vertcat(g, -p[: stages.given]) + linear @ w)[order.tolist()]
    jacobian = (vertcat(jacobian, MX(stages.given, w.numel())) + linear)[order.tolist(), :]
    outputs = {"f": casadi.sum1(f), "g": g, "grad_f_x": gradient, "jac_g_x": jacobian}
    outputs |= {"grad_gamma_x": slope + linear.T @ ordered, "hess_gamma_x_x": hessian, "triu_hess_gamma_x_x": hessian}
    is_equality = np.r_[np.tile(np.arange(rows.numel()) < n, horizon), np.arange(last_rows.numel()) < goals.numel()]
    is_equality = np.r_[is_equality, [True] * stages.given][order].astype(bool).tolist()
    programme = {"x": w, "p": p, "f": outputs["f"], "g": g}
    return programme, {"x": w, "p": p, "lam_f": factor, "lam_g": y}, outputs, is_equality
