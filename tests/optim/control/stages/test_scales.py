import numpy as np

from tests.optim.control.stages.setting import posed_at, run


def test_they_follow_the_units_even_from_a_guess_of_zeros():
    def stage(length, force, price):
        def cost(x, u):
            return price * (u[0] / force) ** 2

        return posed_at(np.zeros((5, 1)), cost, goal=lambda x: x - length, gain=length / force)[0].scales

    plain, other = run(stage, 1.0, 1.0, 1.0), run(stage, 1e6, 1e-5, 1e3)
    np.testing.assert_allclose(other.variables, plain.variables * [1e-5, 1e6])
    np.testing.assert_allclose([*other.rows, other.cost], [1e6 * plain.rows[0], 1e3 * plain.cost])
    assert 0.2 <= plain.variables[0] <= 2  # the inputs that arrive are 0.2
