"""The controller learns from zero torque, its rival is tuned, and a failed training says so."""

import json

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from experiments import learned_control as control

BATCH = 64


def run(out, *argv):
    control.main(["--batch", str(BATCH), "--steps", "100", *map(str, argv), "--out", str(out)])
    return json.loads((out / "results.json").read_text())


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    out = tmp_path_factory.mktemp("learned_control")
    return out, run(out)


@pytest.fixture(scope="module")
def held_out():
    """The run's held-out starts, on one device."""
    key = jax.random.split(jax.random.key(0), 3)[2]
    return jax.jit(control.sample, static_argnums=2)(key, 0, BATCH)


def test_the_mlp_learns_to_point_about_as_well_as_pd(trained):
    out, results = trained
    assert results["mlp"]["training_loss"][0] > 4  # Uniform attitudes have a mean angle² of π²/3 + 2.
    assert results["mlp"]["final_error_deg"]["median"] < 1
    assert results["mlp"]["held_out_loss"] < 1.05 * results["pd"]["held_out_loss"]
    assert (out / "learned_control.png").exists()


def test_the_mlp_starts_with_no_torque(rng):
    weights = control.init_mlp(jax.random.key(0), 16)
    assert not control.mlp(weights, *rng.normal(size=(2, 5, 3))).any()


def test_the_sharded_loss_matches_one_device(trained, held_out):
    _, results = trained
    value, _ = control.loss(control.pd, np.log(results["pd_gains"], dtype=np.float32), held_out)
    assert (results["devices"], len(value.devices())) == (2, 1)
    assert results["pd"]["held_out_loss"] == pytest.approx(float(value), rel=1e-5)


def test_no_gains_on_a_grid_beat_the_tuned_pd_by_a_percent(trained, held_out):
    gains = np.log(np.geomspace(0.5, 16, 16), dtype=np.float32)
    losses = [control.loss(control.pd, np.array([kp, kd]), held_out)[0] for kp in gains for kd in gains]
    assert trained[1]["pd"]["held_out_loss"] < 1.01 * np.nanmin(losses)


def test_an_untrained_controller_is_an_error_and_writes_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(control, "train", lambda policy, params, *_: (params, []))
    with pytest.raises(SystemExit, match="mlp's median final error"):
        run(tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_nan_loss_stops_the_training(tmp_path, monkeypatch):
    monkeypatch.setattr(control, "loss", lambda policy, weights, _: (jnp.log(1 + weights[2]).sum(), None))
    with pytest.raises(SystemExit, match="the loss is nan at step"):
        run(tmp_path, "--learning-rate", 1)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("flag", "value"),
    [("--batch", 0), ("--batch", 63), ("--steps", 0), ("--width", -1), ("--learning-rate", "nan")],
)
def test_an_unusable_size_is_refused(tmp_path, capsys, flag, value):
    with pytest.raises(SystemExit):
        run(tmp_path, flag, value)
    assert flag in capsys.readouterr().err.split("error:")[1]
