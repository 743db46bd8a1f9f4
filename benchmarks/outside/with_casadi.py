"""The closed loop and shooting in CasADi, generated as C and compiled. It runs on one core, in float64."""

from collections.abc import Callable
from typing import Any

import casadi
import numpy as np
from casadi import DM, MX, SX, cross, sumsqr, vertcat

from benchmarks.libraries import DT
from benchmarks.outside.in_c import compiled
from benchmarks.programs import GRAVITY, MASS, MIXER, MOMENTS
from benchmarks.work import Work


def product(a: Any, b: Any) -> Any:
    return vertcat(a[0] * b[0] - casadi.dot(a[1:], b[1:]), a[0] * b[1:] + b[0] * a[1:] + cross(a[1:], b[1:]))


def conj(q: Any) -> Any:
    return vertcat(q[0], -q[1:])


def rotate(q: Any, v: Any) -> Any:
    return v + 2 * cross(q[1:], q[0] * v + cross(q[1:], v))


def exp(v: Any) -> Any:
    angle = casadi.sqrt(sumsqr(v) + 1e-30)
    return vertcat(casadi.cos(angle / 2), casadi.sin(angle / 2) / angle * v)


def log(q: Any) -> Any:
    sin = casadi.sqrt(sumsqr(q[1:]) + 1e-30)
    return 2 * casadi.atan(sin / q[0]) / sin * q[1:]


def _repeated(step: casadi.Function, steps: int) -> casadi.Function:
    """By default CasADi nests the steps in tens, and its gradient repeats the forward pass at each level."""
    return step.mapaccum(steps, {"base": 500 if steps <= 500 else 50})


def _closed_loop(steps: int) -> casadi.Function:
    q, given = SX.sym("q", 4), SX.sym("given", 7)
    turned = product(q, exp(DT * (log(product(conj(q), given[:4])) + rotate(q, given[4:]))))
    step = casadi.Function("step", [q, given], [turned / casadi.norm_2(turned)])
    q0, target, bias = MX.sym("q0", 4), MX.sym("target", 4), MX.sym("bias", 3)
    return casadi.Function("one", [q0, target, bias], [_repeated(step, steps)(q0, vertcat(target, bias))[:, -1]])


def _shooting(steps: int) -> casadi.Function:
    x, u, target, moments, up = SX.sym("x", 14), SX.sym("u", 4), SX.sym("target", 4), DM(MOMENTS), DM([0, 0, 1])
    position, q, velocity, omega, cost = casadi.vertsplit(x, [0, 3, 7, 10, 13, 14])
    velocity += DT * (rotate(q, up * (GRAVITY + casadi.sum1(u) / MASS)) - GRAVITY * up)
    omega += DT * (DM(np.array(MIXER)) @ u - cross(omega, moments * omega)) / moments
    q = product(q, exp(DT * omega))
    following = vertcat(position + DT * velocity, q, velocity, omega, cost + sumsqr(log(product(conj(target), q))))
    step = casadi.Function("step", [x, target, u], [following])
    q0, goal, thrusts = MX.sym("q0", 4), MX.sym("target", 4), MX.sym("thrusts", 4, steps)
    end = _repeated(step, steps)(vertcat(DM.zeros(3), q0, DM.zeros(7)), goal, thrusts)[:, -1]
    return casadi.Function("one", [q0, goal, thrusts], [end[13] / steps + 1e-3 * sumsqr(end[:3])])


def calls(work: Work, inputs: list[np.ndarray]) -> tuple[Callable[[], Any], Callable[[], Any]]:
    """Return a call for the result, and one for the result and the gradients of its sum."""
    one = (_closed_loop if work.name == "closed loop" else _shooting)(work.steps)
    result = one(*(symbols := one.mx_in()))
    gradients = casadi.reverse([result], symbols, [[DM.ones(result.shape)]])[0]
    both = casadi.Function("both", symbols, [result, *gradients])
    return _compiled(one.map(work.items), inputs), _compiled(both.map(work.items), inputs)


def _compiled(function: casadi.Function, inputs: list[np.ndarray]) -> Callable[[], Any]:
    """Return a call that copies no arrays."""
    buffer, evaluate = compiled([function])[function.name()].buffer()
    args = [np.ravel(x).astype(float) for x in inputs]
    results = [np.zeros(function.numel_out(i)) for i in range(function.n_out())]

    for arrays, point_at in (args, buffer.set_arg), (results, buffer.set_res):
        for i, array in enumerate(arrays):
            point_at(i, array.data)

    def call(_: Any = (buffer, args)) -> list[np.ndarray]:  # the default keeps that memory alive
        evaluate()
        return results

    return call
