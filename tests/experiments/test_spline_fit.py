"""The spline fit recovers a known motion, beats finite differences, and refuses what it can't fit."""

import argparse
import json
from pathlib import Path

import jax
import numpy as np
import pytest

import jquat as jq
from experiments import recordings, spline_fit
from experiments.common import coning

ROOM = Path(__file__).resolve().parents[3] / "shared" / "data" / "tumvi_room4"


def run(out, *argv):
    spline_fit.main([*map(str, argv), "--out", str(out)])
    return json.loads((out / "results.json").read_text())


def write_reference(folder, times, attitudes):
    path = folder / "reference.csv"
    np.savetxt(path, np.c_[times, attitudes], delimiter=",", header="t,qw,qx,qy,qz", comments="")
    return path


@pytest.fixture
def samples():
    with jax.enable_x64():
        return spline_fit.simulate()


def test_the_simulated_run_recovers_the_truth_better_than_differences(tmp_path, capsys):
    rms = run(tmp_path)["rms_error"]
    # The noise is 0.35°, the true rate 2.5 rad/s, and the true acceleration 15 rad/s².
    for key, bound in {"q": 0.16, "omega": 0.07, "alpha": 2.5}.items():
        assert rms["spline"][key] < bound
        assert rms["spline"][key] < rms["differences"][key] / 2
        assert rms["spline"][key] < rms["wide_differences"][key] / 1.5
    assert "B-spline" in capsys.readouterr().out
    assert (tmp_path / "spline_fit.png").exists()


def test_a_reference_alone_is_fitted_down_to_its_noise(tmp_path, samples):
    times, attitudes = samples
    assert np.isnan(attitudes).any()
    assert (np.vecdot(attitudes[1:], attitudes[:-1]) < 0).any()
    results = run(tmp_path, "--reference", write_reference(tmp_path, times, attitudes))
    assert results["residual_deg"] == pytest.approx(0.2 * np.sqrt(3 * 7 / 8), rel=0.1)  # a control per 8
    assert results["rms_error"]["spline"] == {}


def test_a_repeated_stamp_gives_the_same_fit(tmp_path, samples):
    once = run(tmp_path, "--reference", write_reference(tmp_path, *samples))
    rows = np.sort(np.r_[:400, 0, 100, 399])
    assert run(tmp_path, "--reference", write_reference(tmp_path, *(x[rows] for x in samples))) == once


def test_the_rate_is_compared_with_a_gyroscope_on_its_own_clock(tmp_path, samples):
    t, imu = np.arange(400) / 100, tmp_path / "imu.csv"
    np.savetxt(imu, np.c_[t, coning.body_rate(t + 0.05)], delimiter=",", header="t,gx,gy,gz", comments="")
    files = "--imu", imu, "--reference", write_reference(tmp_path, *samples)
    assert run(tmp_path, *files, "--clock-offset", 0.05)["rms_error"]["spline"]["omega"] < 0.07


def test_ends_and_gaps_are_not_scored():
    times = np.r_[0:10, 20:30]
    t = np.array([-1, 1, 2, 7, 8, 15, 21, 22, 27, 28, 40])
    assert t[spline_fit.tracked(times, t, 2)].tolist() == [2, 7, 22, 27]


def test_an_unconverged_fit_writes_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(spline_fit, "MOST_STEPS", 3)
    with pytest.raises(SystemExit, match="no convergence"):
        run(tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_fit_far_from_the_attitudes_is_refused(tmp_path, samples):
    times, attitudes = samples
    attitudes[10:200:20] = [np.cos(0.5), np.sin(0.5), 0, 0]
    with pytest.raises(SystemExit, match="misses the attitudes"):
        run(tmp_path, "--reference", write_reference(tmp_path, times, attitudes))


@pytest.mark.parametrize("spacing", [-1, 0, 0.01, "nan", 3, "inf"])
def test_an_unusable_spacing_is_refused(tmp_path, spacing):
    with pytest.raises(SystemExit, match="--spacing"):
        run(tmp_path, "--spacing", spacing)


@pytest.mark.skipif(not ROOM.exists(), reason="the recordings are not part of the repository")
def test_the_rate_of_real_motion_capture_matches_the_gyroscope():
    parser = argparse.ArgumentParser()
    recordings.add_arguments(parser)
    files = ["--imu", str(ROOM / "imu.csv"), "--reference", str(ROOM / "reference.csv")]
    t, gyro, times, attitudes = recordings.load(parser.parse_args(files))
    spacing = spline_fit.STEPS_PER_KNOT * np.median(np.diff(times))
    scored = spline_fit.tracked(times, t, spacing)
    with jax.enable_x64():
        control, _ = spline_fit.fit(times, attitudes, spacing)
        omega = np.asarray(jq.bspline(control, t, start=times[0], spacing=spacing).omega)
    assert scored.mean() > 0.95
    assert np.sqrt(np.mean(np.sum((omega - gyro)[scored] ** 2, axis=1))) < 0.07  # of 1.4 rad/s
