import json

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from experiments import quadrotor
from tests.support import scipy_of


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    out = tmp_path_factory.mktemp("quadrotor")
    quadrotor.main(["--out", str(out)])
    assert (out / "quadrotor.png").stat().st_size > 10_000
    return json.loads((out / "results.json").read_text())


def test_at_least_99_of_100_recover_within_the_limits(results):
    recoveries = {key: np.array(value) for key, value in results["recoveries"].items()}
    arrived = (recoveries["miss_m"] <= 0.05) & (recoveries["miss_deg"] <= 2)
    assert results["successes"] == arrived.sum() >= 99
    assert recoveries["converged"].sum() >= 99
    assert np.median(recoveries["iterations"]) <= 20
    assert arrived[:2].all()
    assert scipy_of(recoveries["starts"][:2, 3:7]).magnitude().tolist() == [0, np.pi]
    np.testing.assert_allclose(recoveries["thrusts"][0], quadrotor.HOVER_THRUST, atol=1e-5)
    # An interior-point method ends just inside a bound: in float32, within 1e-5 of the input's range.
    shares = recoveries["thrusts"] / quadrotor.MAX_THRUST
    assert 0 <= shares.min() < 1e-5
    assert 0 <= 1 - shares.max() < 1e-5


def test_the_flips_thrusts_turn_the_body_once_under_scipys_integrator(results):
    def field(t, y, wrench):
        omega = y[3:]
        spin = np.linalg.solve(quadrotor.INERTIA, wrench[3:] - np.cross(omega, quadrotor.INERTIA @ omega))
        return np.r_[omega, spin]

    flip, turned = results["flip"], [np.zeros(6)]
    for thrusts in flip["thrusts"]:
        turned.append(solve_ivp(field, (0, quadrotor.DT), turned[-1], args=(quadrotor.MIXER @ thrusts,)).y[:, -1])
    rolls = np.diff(np.array(turned)[quadrotor.FLIP, 0])
    assert np.degrees(rolls.sum()) == pytest.approx(360, abs=2)
    assert len(rolls) * quadrotor.DT == 0.4
    assert rolls.max() == pytest.approx(flip["largest_step_rad"], abs=0.01)
    assert rolls.max() > 1
    assert flip["arrived"]


def test_an_unusable_size_is_refused(capsys):
    with pytest.raises(SystemExit):
        quadrotor.main(["--starts", "1"])
    assert "--starts must be" in capsys.readouterr().err
