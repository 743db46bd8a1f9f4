import jax.numpy as jnp
import numpy as np

from tests.optim.control.stages.setting import bowl, posed_at, run
from tests.support import assert_close


def test_it_is_newtons_step_for_the_barrier_problem():
    def stage(inputs):
        _, posed, step = posed_at(inputs, bowl, limit=lambda x, u: u - 5)
        return posed.mu, step

    inputs = np.array([[0.0], [2.0], [-1.0]])
    mu, step = run(stage, inputs)
    slope, curvature = 2 * (inputs - 1) + mu / (5 - inputs), 2 + mu / (5 - inputs) ** 2
    assert step.damping == 0
    assert_close(step.change[:-1, :1], -slope / curvature, atol=1e-3)  # the row is a little soft
    assert_close(step.change[1:, 1], np.cumsum(step.change[:-1, 0]), atol=1e-14)


def test_a_concave_model_is_damped_until_the_step_goes_downhill():
    step = run(lambda inputs: posed_at(inputs, lambda x, u: jnp.cos(u[0]))[2], np.full((3, 1), 0.5))
    assert step.damping > 0
    assert (step.change[:-1, 0] > 0).all()
