"""The spline fit recovers a known motion, beats finite differences, and refuses what it can't fit."""

import json
import re
from itertools import accumulate
from operator import mul
from pathlib import Path

import jax
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from experiments import gyro_fit, spline_fit
from experiments.common import coning
from experiments.gyro.calibration import Calibration
from experiments.gyro.reference_alone import find_glitches
from experiments.gyro.simulation import TRUTH, simulate
from experiments.spline.clock import find_clock_offset

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
AS_COMPILED = "--spacing", 0.166  # the simulation's, so that other tests share its compiled fit
needs_recordings = pytest.mark.skipif(not DATA.exists(), reason="the recordings are not part of the repository")


def run(out, *argv):
    spline_fit.main([*map(str, argv), "--out", str(out)])
    return json.loads((out / "results.json").read_text())


def write_reference(folder, times, attitudes):
    path = folder / "reference.csv"
    np.savetxt(path, np.c_[times, attitudes], delimiter=",", header="t,qw,qx,qy,qz", comments="")
    return path


def write_pair(folder, imu_times, gyro, times, attitudes):
    np.savetxt(folder / "imu.csv", np.c_[imu_times, gyro], delimiter=",", header="t,gx,gy,gz", comments="")
    return "--imu", folder / "imu.csv", "--reference", write_reference(folder, times, attitudes)


def with_coning_gyro(folder, times, attitudes, clock_offset=0.0):
    t = np.arange(400) / 100
    return write_pair(folder, t, coning.body_rate(t + clock_offset), times, attitudes)


def turned(attitudes, rows, degrees):
    attitudes, turn = attitudes.copy(), Rotation.from_rotvec([degrees, 0, 0], degrees=True)
    attitudes[rows] = (Rotation.from_quat(attitudes[rows], scalar_first=True) * turn).as_quat(scalar_first=True)
    return attitudes


def about_x(angles):
    return Rotation.from_rotvec(np.outer(angles, [1, 0, 0])).as_quat(scalar_first=True)


def real_files(name):
    return "--imu", DATA / name / "imu.csv", "--reference", DATA / name / "reference.csv"


def refusal(folder, *argv, main=spline_fit.main):
    with pytest.raises(SystemExit, match=r"^error: [^\n]*$") as stop:
        main([*map(str, argv), "--out", str(folder / "out")])
    assert not (folder / "out").exists()
    return stop.value.code


@pytest.fixture(scope="module")
def hand_held():
    with jax.enable_x64():
        return simulate(Calibration(bias=0.01, log_scale=0.0, mounting=np.zeros(3), clock_offset=0.0), duration=8.0)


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
    spare = 1 - 0.01 / results["spacing"]  # the share of the samples that the controls leave over
    assert results["residual_deg"] == pytest.approx(0.2 * np.sqrt(3 * spare), rel=0.1)
    assert results["glitches"] == []
    assert results["rms_error"]["spline"] == {}


def test_a_repeated_stamp_gives_the_same_fit(tmp_path, samples):
    once = run(tmp_path, "--reference", write_reference(tmp_path, *samples))
    rows = np.sort(np.r_[:400, 0, 100, 399])
    assert run(tmp_path, "--reference", write_reference(tmp_path, *(x[rows] for x in samples))) == once


def test_the_rate_is_compared_with_a_gyroscope_on_its_own_clock(tmp_path, samples):
    files = with_coning_gyro(tmp_path, *samples, clock_offset=0.05)
    assert run(tmp_path, *files, "--clock-offset", 0.05)["rms_error"]["spline"]["omega"] < 0.07


def test_a_clock_offset_is_found_and_shown(tmp_path, samples, capsys):
    results = run(tmp_path, *with_coning_gyro(tmp_path, *samples, clock_offset=-0.03))
    assert results["clock_offset"] == pytest.approx(-0.03, abs=1e-3)
    assert results["rms_error"]["spline"]["omega"] < 0.07
    assert f"found: {1e3 * results['clock_offset']:+.2f} ms" in capsys.readouterr().out


def test_a_given_clock_offset_is_used_and_the_found_one_is_shown(tmp_path, samples, capsys):
    results = run(tmp_path, *with_coning_gyro(tmp_path, *samples, clock_offset=0.01), "--clock-offset", 0)
    assert results["clock_offset"] == 0
    assert results["clock_offset_found"] == pytest.approx(0.01, abs=1e-3)
    assert results["rms_error"]["spline"]["omega"] > 0.12
    assert re.search(r"found: \+.* ms. Added .*: none", capsys.readouterr().out)


def test_a_given_clock_offset_that_is_far_off_is_refused(tmp_path, hand_held):
    files = write_pair(tmp_path, hand_held.imu_times - 0.25, *hand_held[1:])
    assert "differ by about 0.25 s; leave out --clock-offset" in refusal(tmp_path, *files, "--clock-offset", 0)


@pytest.mark.parametrize("offset", [-0.004, 0.012, 0.25, -1.5])
def test_the_clock_offset_of_an_uncalibrated_gyroscope(offset):
    with jax.enable_x64():
        found = find_clock_offset(simulate(TRUTH._replace(clock_offset=offset), duration=8.0))
    assert found == pytest.approx(offset, abs=1e-3)


def test_no_clock_offset_is_made_up_at_rest():
    with jax.enable_x64():
        assert find_clock_offset(simulate(duration=8.0, sway=(0, 0, 0))) == 0


def test_a_log_that_counts_its_samples_needs_the_sample_rate(tmp_path, samples):
    path, t = tmp_path / "log.txt", np.arange(400) / 100
    with jax.enable_x64():
        log = np.c_[2552 + np.arange(400), coning.body_rate(t), coning.attitude(t)]
    header = "// Sample rate: 100.0Hz\nCounter\tGyr_X\tGyr_Y\tGyr_Z\tQuat_w\tQuat_x\tQuat_y\tQuat_z"
    log[np.isnan(samples[1][:, 0]), 4:] = np.nan
    np.savetxt(path, log, "%.17g", "\t", header=header, comments="")
    files = "--imu", path, "--reference", path
    for main in spline_fit.main, gyro_fit.main:
        assert "give --sample-rate HZ" in refusal(tmp_path, *files, main=main)
    stamped = run(tmp_path, *write_pair(tmp_path, t, log[:, 1:4], t, log[:, 4:]), *AS_COMPILED)
    assert run(tmp_path, *files, "--sample-rate", 100, *AS_COMPILED) == stamped


def test_the_other_convention_is_refused_as_by_gyro_fit_and_read_with_the_flag(tmp_path, hand_held):
    clean = run(tmp_path, *write_pair(tmp_path, *hand_held))
    assert clean["rms_error"]["spline"]["omega"] < 0.03  # of 2 rad/s, with 0.017 of bias
    assert "leave it out" in refusal(tmp_path, *write_pair(tmp_path, *hand_held), "--world-to-body")
    files = write_pair(tmp_path, *hand_held[:3], hand_held.attitudes * [1, -1, -1, -1])
    line = refusal(tmp_path, *files)
    assert "give --world-to-body" in line
    assert line == refusal(tmp_path, *files, main=gyro_fit.main)
    assert run(tmp_path, *files, "--world-to-body") == clean


def test_the_other_convention_is_refused_where_a_mounting_or_a_clock_could_explain_it(tmp_path, samples):
    times, attitudes = samples  # Coning's inverse is the same motion, half a period later.
    assert "give --world-to-body" in refusal(tmp_path, *with_coning_gyro(tmp_path, times, attitudes * [1, -1, -1, -1]))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda r: r._replace(gyro=r.gyro * [1, 1, -1]), "mirrored"),
        (lambda r: r._replace(attitudes=np.roll(r.attitudes, -1, axis=1)), "scalar last"),
        (lambda r: r._replace(gyro=r.gyro * 1.4), "far from 1"),
        (lambda r: r._replace(gyro=r.gyro[:, [1, 0, 2]] * [1, -1, 1]), "axes are turned by 90°"),
    ],
    ids=["mirrored axis", "scalar last", "wrong range", "mounting"],
)
def test_a_gyroscope_that_is_no_truth_for_the_reference_is_refused(tmp_path, hand_held, spoil, cause):
    assert re.search(cause, refusal(tmp_path, *write_pair(tmp_path, *spoil(hand_held))))


def test_a_very_noisy_reference_is_not_taken_for_a_wrong_one(tmp_path, hand_held):
    noisy = hand_held.attitudes + np.random.default_rng(0).normal(0, np.radians(3) / 2, hand_held.attitudes.shape)
    files = write_pair(tmp_path, *hand_held[:3], noisy / np.linalg.norm(noisy, axis=1, keepdims=True))
    rms = run(tmp_path, *files)["rms_error"]
    assert rms["spline"]["omega"] < rms["differences"]["omega"] / 10


def test_one_attitude_in_400_that_is_90_degrees_off_does_not_bend_the_rate(tmp_path, samples, capsys):
    times, attitudes = samples
    clean = run(tmp_path, *with_coning_gyro(tmp_path, times, attitudes))
    spoilt = run(tmp_path, *with_coning_gyro(tmp_path, times, turned(attitudes, 100, 90)))
    assert spoilt["rms_error"]["spline"]["omega"] == pytest.approx(clean["rms_error"]["spline"]["omega"], rel=0.1)
    assert spoilt["glitches"] == [times[100]]
    assert "glitches: 1, the first at 1.0" in capsys.readouterr().out


@pytest.mark.parametrize("degrees", [10, 90, 180])
def test_glitches_are_found_wherever_they_are(samples, degrees):
    times, attitudes = (x[~np.isnan(samples[1][:, 0])] for x in samples)
    gap, last = np.argmax(np.diff(times)), len(times) - 1
    for rows in [0], [0, 1, 2, 3], [gap], [gap + 1], [last], [50, 51, 52, 53], list(range(10, 200, 20)):
        with jax.enable_x64():
            assert np.flatnonzero(find_glitches(times, turned(attitudes, rows, degrees))).tolist() == rows


def test_fast_turns_at_50_hz_lose_their_glitches_and_no_true_row():
    times = np.arange(370) / 50
    # Flicks of up to 12 rad/s that last about six rows. The log starts and ends within one.
    attitudes = about_x(0.6 * np.tanh(10 * np.sin(2 * times + 0.08)) + 0.05 * np.sin(17 * times))
    with jax.enable_x64():
        assert not find_glitches(times, attitudes).any()
        assert not find_glitches(times, attitudes[::-1]).any()
        assert np.flatnonzero(find_glitches(times, turned(attitudes, [40, 120], 10))).tolist() == [40, 120]


def test_a_knock_that_the_gyroscope_confirms_is_kept_and_a_glitch_is_not(tmp_path, samples):
    times, imu_times = samples[0], np.arange(4000) / 1000
    height, width, when = np.radians(2), 0.008, times[200]

    def knock(t):
        return height * np.exp(-(((t - when) / width) ** 2))

    attitudes = turned(about_x(np.sin(2 * times) + knock(times)), 100, 2)
    attitudes[np.isnan(samples[1][:, 0])] = np.nan
    rates = 2 * np.cos(2 * imu_times) - 2 * (imu_times - when) / width**2 * knock(imu_times)
    valid = ~np.isnan(attitudes[:, 0])
    with jax.enable_x64():
        assert find_glitches(times[valid], attitudes[valid])[200]
    files = write_pair(tmp_path, imu_times, np.outer(rates, [1, 0, 0]), times, attitudes)
    assert run(tmp_path, *files, *AS_COMPILED)["glitches"] == [times[100]]


@pytest.mark.parametrize(("rows", "degrees"), [(slice(100, 105), 90), (slice(100, 130), 20), (slice(100, 200), 180)])
def test_a_long_run_of_wrong_attitudes_is_refused(tmp_path, samples, rows, degrees):
    times, attitudes = samples
    path = write_reference(tmp_path, times, turned(attitudes, rows, degrees))
    assert "jumps, first near 1.0" in refusal(tmp_path, "--reference", path)


@pytest.mark.parametrize("vibration", ["tones", "white"])
def test_an_autopilots_own_estimate_is_fitted_no_worse_than_by_differences(tmp_path, vibration):
    random = np.random.default_rng(0)
    times = (np.arange(1000) + random.uniform(0, 0.1, 1000)) / 250

    def waves(hertz):
        return np.sin(2 * np.pi * hertz * times[:, None] + random.uniform(0, 6, 3))

    gyro = waves(np.array([0.5, 0.8, 1.1])) + random.normal(0, 0.1 if vibration == "white" else 0.005, (1000, 3))
    gyro += 0.1 * waves(np.array([19, 27, 43])) * (vibration == "tones")
    turns = Rotation.from_rotvec((gyro[1:] + gyro[:-1]) / 2 * np.diff(times)[:, None])
    estimate = Rotation.concatenate([*accumulate(turns, mul, initial=Rotation.identity())])
    attitudes = estimate.as_quat(scalar_first=True).astype(np.float32)
    rms = run(tmp_path, *write_pair(tmp_path, times, gyro, times, attitudes))["rms_error"]
    assert rms["spline"]["omega"] <= rms["differences"]["omega"]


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
    noisy = attitudes + np.random.default_rng(0).normal(0, np.radians(4) / 2, attitudes.shape)
    path = write_reference(tmp_path, times, noisy / np.linalg.norm(noisy, axis=1, keepdims=True))
    assert "misses the attitudes" in refusal(tmp_path, "--reference", path)


@pytest.mark.parametrize("spacing", [-1, 0, 0.01, "nan", 3, "inf"])
def test_an_unusable_spacing_is_refused(tmp_path, spacing):
    with pytest.raises(SystemExit, match="--spacing"):
        run(tmp_path, "--spacing", spacing)


@needs_recordings
def test_the_rate_of_real_motion_capture_matches_the_gyroscope(tmp_path):
    results = run(tmp_path, *real_files("tumvi_room4"))
    assert results["glitches"] == pytest.approx([35.8], abs=0.01)
    assert results["scored_share"] > 0.95
    assert results["rms_error"]["spline"]["omega"] < 0.07  # of 1.4 rad/s


@needs_recordings
def test_a_fast_real_log_at_50_hz_keeps_every_row_and_its_clock_offset_is_found(tmp_path):
    results = run(tmp_path, *real_files("x_imu3"))
    assert results["glitches"] == []
    assert results["clock_offset"] == pytest.approx(-0.01, abs=2e-4)  # half a step, as gyro_fit finds too
    assert results["rms_error"]["spline"]["omega"] < 0.19  # 0.60 with no offset
    _, *quaternions = np.loadtxt(DATA / "x_imu3" / "reference.csv", delimiter=",", skiprows=1).T
    with jax.enable_x64():
        assert not find_glitches(np.arange(500) / 50, np.transpose(quaternions)).any()  # without the gyroscope too
