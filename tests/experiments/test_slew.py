"""The slews arrive under SciPy's integrator too, Newton's is the optimum, and a failed run writes nothing."""

import json

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.spatial.transform import Rotation

from experiments import slew


def replay(torques, target):
    """Return the miss (°) and the rate (°/s) that Euler's equations give, with no use of jquat."""

    def slope(_, state, torque):
        matrix, omega = state[:9].reshape(3, 3), state[9:]
        alpha = np.linalg.solve(slew.INERTIA, torque - np.cross(omega, slew.INERTIA @ omega))
        return np.r_[np.cross(matrix, omega).ravel(), alpha]

    state, span = np.r_[np.eye(3).ravel(), 0, 0, 0], (0, slew.DURATION / len(torques))
    for torque in torques:
        state = solve_ivp(slope, span, state, args=(torque,), rtol=1e-8, atol=1e-10).y[:, -1]
    miss = Rotation.from_quat(target, scalar_first=True).inv() * Rotation.from_matrix(state[:9].reshape(3, 3))
    return np.degrees([miss.magnitude(), np.linalg.norm(state[9:])])


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    out = tmp_path_factory.mktemp("slew")
    slew.main(["--targets", "10", "--out", str(out)])
    return out


@pytest.fixture
def results(out):
    return json.loads((out / "results.json").read_text())


def test_every_slew_arrives_at_rest_under_scipys_integrator(out, results):
    targets, torques = (np.array(results["adam"][key]) for key in ("targets", "torques"))
    assert np.sum(targets[:, 0] == 0) == 5
    ends = [replay(*pair) for pair in zip(torques, targets, strict=True)]
    np.testing.assert_array_less(np.max(ends, axis=0), [0.5, 0.1])
    assert (out / "slew.png").exists()


def test_both_signs_of_the_identity_need_no_torque(results):
    at_rest = np.abs(results["adam"]["targets"])[:, 0] == 1
    assert at_rest.sum() == 2
    assert not np.array(results["adam"]["torques"])[at_rest].any()


def test_newton_converges_fast_to_less_effort_than_adam(results):
    newton, adam = results["newton"], results["adam"]
    np.testing.assert_array_less(replay(newton["torques"], adam["targets"][0]), [0.5, 0.1])
    assert len(newton["slopes"]) < 30
    assert newton["slopes"][-1] < 1e-3 * newton["slopes"][-2]
    assert newton["effort"] < adam["effort"][0]


def test_an_unconverged_run_writes_nothing(tmp_path):
    with pytest.raises(SystemExit, match="8 slews did not arrive"):
        slew.main(["--targets", "10", "--iterations", "3", "--out", str(tmp_path)])
    assert not list(tmp_path.iterdir())


def test_newton_does_not_return_an_unconverged_answer(monkeypatch):
    def quartic(torques, _):  # Its flat minimum slows Newton's method, and it compiles at once.
        return ((torques - 1) ** 4).sum(), {}

    monkeypatch.setattr(slew, "loss", quartic)
    monkeypatch.setitem(slew.NEWTON, "maxiter", 2)
    with pytest.raises(SystemExit, match="did not converge"):
        slew.newton(slew.AWKWARD[0], 2)


@pytest.mark.parametrize("flag", ["--targets", "--steps", "--iterations"])
def test_an_unusable_size_is_refused(flag, capsys):
    with pytest.raises(SystemExit):
        slew.main([flag, "0"])
    assert f"or more {flag}" in capsys.readouterr().err
