import jax.numpy as jnp
import numpy as np

from jquat.optim import Status
from jquat.optim._control import restoration
from tests.optim.control.stages.setting import bowl, posed_at, run


def test_a_failed_search_leads_to_restoration_a_second_try_or_the_end():
    def stage(inputs):
        def switched(length, **changes):
            start, posed, step = posed_at(inputs, bowl, goal=lambda x: x - 3, **changes)
            now = start._replace(values=posed.model.values, slacks=posed.slacks, steps=jnp.int32(5))
            return restoration.switch(start, now, posed, step._replace(damping=jnp.array(1.0)), jnp.array(length))

        stuck = {"jams": np.int32(11)}
        return switched(1.0), switched(0.0), switched(0.0, **stuck), switched(0.0, is_cautious=True, **stuck)

    moving, failed, _, _ = run(stage, np.zeros((3, 1)))
    assert moving.goal == 0
    assert 0 < failed.goal <= 0.01
    _, feasible, retried, stalled = run(stage, np.ones((3, 1)))
    assert feasible.goal == 0  # there is nothing to restore
    assert (retried.is_cautious, retried.status) == (True, Status.MAX_STEPS)
    assert stalled.status == Status.STALLED
