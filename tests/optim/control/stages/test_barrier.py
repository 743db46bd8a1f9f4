import jax.numpy as jnp
import numpy as np

from jquat.optim._control import barrier
from tests.optim.control.stages.setting import bowl, posed_at, run


def test_it_falls_only_once_the_subproblem_is_solved():
    def stage(inputs):
        now, posed, step = posed_at(inputs, bowl, limit=lambda x, u: u - 50, barrier=1e-3)
        return barrier.lower(now._replace(is_stale=jnp.array(False)), posed, step, jnp.array(0.5))

    far, solved = (run(stage, np.full((3, 1), u)) for u in (-3.0, 1.0))
    assert (far.barrier, far.is_stale) == (1e-3, False)
    assert (solved.barrier, solved.is_stale) == (1e-3**1.5, True)
