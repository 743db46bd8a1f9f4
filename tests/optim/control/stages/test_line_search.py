import jax.numpy as jnp
import numpy as np

from jquat.optim._control import line_search
from tests.optim.control.stages.setting import posed_at, run


def test_an_overshoot_is_shortened_and_a_point_in_the_filter_is_not_revisited():
    def stage(inputs):
        now, posed, step = posed_at(inputs, lambda x, u: jnp.sqrt(1 + u @ u))
        barred = now._replace(filter=now.filter.at[0].set(jnp.array([0, -1e3])))
        return line_search.search(now, posed, step), line_search.search(barred, posed, step)

    (moved, length), (stayed, no_length) = run(stage, np.full((2, 1), 2.0))  # Newton's step ends at -8
    assert 0 < length < 0.4
    assert (np.abs(moved.path.inputs) < 2).all()
    assert no_length == 0
    assert (stayed.path.inputs == 2).all()
    assert stayed.least_damping > 0


def test_a_correction_saves_the_whole_step_along_a_curved_constraint():
    """Maratos' example: the step raises both the cost and the violation, though it is nearly perfect."""

    def stage(inputs):
        def cost(x, u):
            return 2 * (u @ u - 1) - u.sum() / 2**0.5

        now, posed, step = posed_at(inputs, cost, goal=lambda x: (x @ x - 1)[None], multipliers=np.array([-1.5]))
        return line_search.search(now, posed, step)

    moved, length = run(stage, np.array([[np.cos(0.9), np.sin(0.9)]]))
    assert length == 1
    assert np.abs(moved.path.inputs - 0.5**0.5).max() < 1e-3
