import json

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from experiments import fastest_slew
from tests.support import ONE, scipy_of, turn
from tests.test_rigid_body import slope


@pytest.mark.parametrize(("flags", "tolerance"), [([], 5e-4), (["--float32"], 1e-3)])
def test_both_published_optima_are_found_and_can_be_flown(flags, tolerance, tmp_path):
    fastest_slew.main(["--out", str(tmp_path), "--guesses", "8", *flags])
    assert (tmp_path / "fastest_slew.png").stat().st_size > 10_000
    results = json.loads((tmp_path / "results.json").read_text())
    for name, optimum, straight in ("sphere", 3.2431, 3.5449), ("satellite", 28.6304, 34.311):
        result, slew, state = results[name], fastest_slew.SLEWS[name], np.r_[ONE, 0, 0, 0]
        assert result["seconds"] == pytest.approx(optimum, rel=tolerance)
        assert result["straight_seconds"] == pytest.approx(straight, rel=1e-4)
        assert np.abs(result["torques"]).max() <= slew.limit
        for torque in result["torques"]:
            state = solve_ivp(slope, (0, result["seconds"] / 100), state, args=(torque, np.diag(slew.moments))).y[:, -1]
        assert (scipy_of(state[:4]).inv() * scipy_of(turn(slew.turn))).magnitude() < 1e-4
        assert np.abs(state[4:]).max() < 1e-4


def test_an_unusable_size_is_refused(capsys):
    with pytest.raises(SystemExit):
        fastest_slew.main(["--guesses", "0"])
    assert "--guesses must be" in capsys.readouterr().err
