import json
import math

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from PIL import Image

import jquat as jq
from experiments import phase_lag
from experiments.common import coning
from experiments.figures import phase_lag as figures
from experiments.lag import spin, varying_rate
from experiments.lag.convergence import NotConvergedError


@pytest.fixture
def x64():
    with jax.enable_x64():
        yield


@pytest.fixture(scope="module")
def default_run(tmp_path_factory):
    out = tmp_path_factory.mktemp("phase_lag")
    phase_lag.main(["--out", str(out)])
    return out


@pytest.fixture
def results(default_run):
    return json.loads((default_run / "results.json").read_text())


def test_defaults_give_the_textbook_figures(results):
    assert results["exp"]["lag"] == pytest.approx(0, abs=1e-12)
    assert results["exp"]["fitted_rate"] == pytest.approx(2, rel=1e-12)
    assert results["normalized_euler"]["lag"] == pytest.approx(0.58481, abs=5e-6)
    assert results["normalized_euler"]["fitted_rate"] == pytest.approx(2.113966, abs=5e-7)
    assert results["raw_euler"] == pytest.approx({"norm": 1.16**7.5, "after_steps": 15})


@pytest.mark.parametrize("method", spin.SPIN_METHODS)
def test_both_fits_match_the_whole_trajectory(results, method):
    assert results[method]["loss"] < 1e-24
    assert results[method]["rollout_error"] < 1e-11


def test_sweep_follows_the_closed_forms(results):
    exp, euler = results["step_size"]["exp"], results["step_size"]["normalized_euler"]
    turn = np.array(euler["turn_per_step"])
    np.testing.assert_allclose(euler["relative_lag"], 1 - 2 * np.arctan(turn / 2) / turn, rtol=1e-9)
    np.testing.assert_allclose(euler["relative_bias"], 2 * np.tan(turn / 2) / turn - 1, rtol=1e-9)
    np.testing.assert_allclose([exp["relative_lag"], exp["relative_bias"]], 0, atol=1e-12)


@pytest.mark.parametrize(
    ("method", "order"), [("normalized_euler", 1), ("exp", 1), ("midpoint", 2), ("rkmk4", 4), ("samples", 4)]
)
def test_coning_fits_show_each_order(results, method, order):
    assert results["coning"][method]["order"] == pytest.approx(order, abs=0.3)


def test_figures_are_written_and_the_animation_moves(default_run):
    pictures = {"phase_lag.png", "phase_lag_step_size.png", "phase_lag_coning.png", "phase_lag.gif"}
    assert {file.name for file in default_run.iterdir()} == pictures | {"results.json"}
    with Image.open(default_run / "phase_lag.gif") as animation:
        assert animation.n_frames > 30  # Pillow merges frames that are equal.


@pytest.mark.usefixtures("x64")
@pytest.mark.parametrize("method", spin.SPIN_METHODS)
@pytest.mark.parametrize(
    ("rate", "dt", "steps"),
    [
        pytest.param(7.0, 0.3, 2000, id="many turns"),
        pytest.param(2.0, 1e-9, 15, id="tiny step"),
        pytest.param(1e6, 1e-6, 15, id="fast"),
        pytest.param(1e-6, 1e6, 15, id="slow"),
        pytest.param(3.0, 1.0, 15, id="3 rad a step"),
        pytest.param(3.1415, 1.0, 15, id="almost a half turn"),
        pytest.param(-5.0, 0.5, 15, id="negative"),
        pytest.param(0.0, 0.4, 15, id="at rest"),
        pytest.param(2.0, 0.4, 1, id="one step"),
    ],
)
def test_other_settings_follow_the_closed_forms(rate, dt, steps, method):
    turn = abs(rate * dt)
    turned, fitted = (turn, turn) if method == "exp" else (2 * math.atan(turn / 2), 2 * math.tan(turn / 2))
    rounding = 1e-12 * steps * turn
    run = spin.study_spin(phase_lag.fit_spin, rate, dt, steps, method)
    assert run["lag"] == pytest.approx(steps * (turn - turned), rel=1e-9, abs=rounding)
    assert run["fitted_rate"] == pytest.approx(fitted / dt, rel=1e-9, abs=0)
    assert run["replay_lead"] == pytest.approx(steps * (fitted - turn), rel=1e-9, abs=rounding)
    np.testing.assert_allclose(run["fitted_omega"], np.sign(rate) * fitted / dt * spin.AXIS, rtol=1e-9)


@pytest.mark.usefixtures("x64")
def test_raw_euler_is_followed_until_just_before_its_norm_passes_1e12():
    growth = math.sqrt(1 + 3.0**2 / 4)
    expected = growth ** np.arange(math.ceil(math.log(1e12, growth)))
    np.testing.assert_allclose(spin.raw_euler_norms(3.0, 1.0, 2000), expected, rtol=1e-12)


@pytest.mark.usefixtures("x64")
def test_coning_rate_is_the_derivative_of_its_attitude():
    times = jnp.linspace(0, 1, 7)
    q, q_dot = jax.jvp(coning.attitude, (times,), (jnp.ones_like(times),))
    np.testing.assert_allclose(jq.derivative(q, coning.body_rate(times)), q_dot, atol=1e-14)


def test_a_run_at_rest_is_drawn_and_leaves_the_precision_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(varying_rate, "CONING_METHODS", ("exp",))
    monkeypatch.setattr(figures, "FRAMES", 4)
    precision = jnp.zeros(()).dtype
    phase_lag.main(["--rate", "0", "--steps", "1", "--out", str(tmp_path)])
    euler = json.loads((tmp_path / "results.json").read_text())["normalized_euler"]
    assert (euler["lag"], euler["fitted_rate"]) == (0, 0)
    assert jnp.zeros(()).dtype == precision


def test_an_unconverged_fit_is_not_reported(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(phase_lag, "MAX_ITERATIONS", 2)
    with pytest.raises(SystemExit, match=r"^error: the fit through \w+ did not converge"):
        phase_lag.main(["--out", str(tmp_path)])
    assert not capsys.readouterr().out
    assert not list(tmp_path.iterdir())


@pytest.mark.usefixtures("x64")
def test_an_unconverged_coning_fit_raises(monkeypatch):
    monkeypatch.setattr(phase_lag, "MAX_ITERATIONS", 2)
    with pytest.raises(NotConvergedError, match="coning fit through exp"):
        varying_rate.study_coning(phase_lag.fit_coning, phase_lag.harmonic_rate, "exp")


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (f"--rate {math.pi} --dt 1", "half a turn"),
        ("--rate -10", "half a turn"),
        ("--rate nan", "--rate must be finite"),
        ("--rate inf", "--rate must be finite"),
        ("--rate 1e-200", "too small"),
        ("--dt 0", "--dt must be positive"),
        ("--dt -0.1", "--dt must be positive"),
        ("--dt nan", "--dt must be positive"),
        ("--steps 0", "--steps must be from 1"),
        ("--steps 1000001", "--steps must be from 1"),
    ],
)
def test_bad_arguments_get_one_line(tmp_path, arguments, complaint):
    with pytest.raises(SystemExit, match=rf"\Aerror: .*{complaint}.*\Z"):
        phase_lag.main([*arguments.split(), "--out", str(tmp_path)])
    assert not list(tmp_path.iterdir())
