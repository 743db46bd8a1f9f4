import jax
import numpy as np

from jquat.optim import Status
from jquat.optim._control import convergence
from tests.optim.control.stages.setting import bowl, posed_at, run


def test_the_scales_that_steer_have_no_say():
    def stage(inputs):
        now, posed, step = posed_at(inputs, lambda x, u: bowl(x, u) + x[0] ** 2)
        now = now._replace(values=posed.model.values, costates=step.costates)

        def status(factor):
            scales = jax.tree.map(lambda x: factor * x, posed.scales)
            return convergence.test(now, posed._replace(scales=scales, cost=factor * posed.cost), step).status

        return [status(factor) for factor in (1e-12, 1.0, 1e12)]

    best = np.array([[0.5], [1.0]])
    assert run(stage, best) == [Status.CONVERGED] * 3
    assert run(stage, best + 1e-3) == [Status.MAX_STEPS] * 3
