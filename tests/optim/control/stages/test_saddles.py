import numpy as np

from jquat.optim import Status
from jquat.optim._control import saddles
from tests.optim.control.stages.setting import posed_at, run


def test_a_maximum_and_an_inflection_are_left_but_not_a_flat_minimum():
    def stage(weights):
        def cost(x, u):
            return weights[0] * u[0] ** 2 + weights[1] * u[0] ** 3 + u[0] ** 4

        now, posed, step = posed_at(np.zeros((1, 1)), cost, status=np.int32(Status.CONVERGED))
        return saddles.leave(now._replace(values=posed.model.values), posed, step)

    for weights, leaves in ([-1, 0], True), ([0, 1], True), ([0, -1], True), ([0, 0], False), ([1, 1], False):
        now = run(stage, np.array(weights, float))
        assert now.status == (Status.MAX_STEPS if leaves else Status.CONVERGED)
        assert now.values.cost < 0 if leaves else now.values.cost == 0
