"""Each script in `docs/examples/` runs as written, and prints the truth."""

import runpy
from itertools import accumulate
from pathlib import Path

import jax
import numpy as np
import pytest
from mujoco import mjx  # noqa: F401  # here, because its first import prints
from scipy.linalg import expm
from scipy.spatial.transform import Rotation

EXAMPLES = Path(__file__).parents[1] / "docs/examples"


def odometry_drift():
    """The RMS position error of the pose graph's noisy steps, chained as matrices by SciPy."""
    angles = np.c_[np.linspace(1.2, -1.2, 2500), np.arange(2500) * np.pi / 25]
    truth = np.tile(np.eye(4), (2500, 1, 1))
    truth[:, :3, :3] = Rotation.from_euler("yz", angles).as_matrix()
    truth[:, :3, 3] = 10 * truth[:, :3, 0]
    noise, twists = np.random.default_rng(0).normal(0, 0.01, (2499, 6)), np.zeros((2499, 4, 4))
    twists[:, :3, :3], twists[:, :3, 3] = np.cross(np.eye(3), noise[:, None, 3:]), noise[:, :3]
    steps = np.linalg.inv(truth[:-1]) @ truth[1:] @ expm(twists)
    chained = np.array(list(accumulate(steps, np.matmul, initial=truth[0])))
    return np.sqrt(np.mean(np.sum((chained - truth)[:, :3, 3] ** 2, -1)))


# For each line that a script prints: the true value, and how far from it the result may be.
TRUTHS = {
    "kalman_filter": [([0.1, 0.02], [0.01, 0.001]), ([0.05, -0.03, 0.02], 0.008), (0, 2)],  # 3 standard errors
    "inverse_kinematics": [(1, 0), (0, 1e-3), (1, 2e-3)],
    "pose_graph": [(odometry_drift(), 1e-6), (1, 0.04), (0, 0.4)],
    "keep_out_slew": [(1, 0), (25, 0.01), (0, 0.2), (0, 0.02)],
    "rocket_landing": [(1, 0), (31.03, 0.2), (132.56, 0.3), (0, 1e-3)],  # IPOPT's, on steps of RK4
    "closed_loop": [(0.25, 0.02), (0, 0.05)],  # the obstacle's radius, and the path
    "learned_mpc": [([8, 2], [0.08, 0.02])],
    "smoother": [(1, 0), (0.3, 0.06), (1e-3, 1e-3)],  # the steady state of a smoother for a body at rest
    "mjx_lqr": [(0, 0.05), (0, 1e-3)],
    # A squared normal error of k numbers has the mean reward (1 + 2 weight σ²)^(-k / 2).
    "motion_tracking": [([4096, 12], 0), (1.05**-1.5 + 1.01**-4.5, 0.005), (0, 1e-5), ([0.505, -0.505], 1e-4)],
    "mppi": [(0, 0.05), (0, 2)],
    "recovery_policy": [(0, 0.05), (0, 2)],
    "trajectory_error": [(1800 * 58 / 61, 30), (2.5, 1e-3), (0.01 * 3**0.5, 1e-3), (0.3 * 3**0.5, 0.02)],
    "orient_a_cube": [(1, 0), (0, 0.5)],
    "score_model": [([0.5, 0.3, 0.2], 0.06), (0.1, 0.02)],
}


@pytest.fixture(autouse=True)
def jax_settings():
    """Examples run under JAX's defaults, and what one changes is put back."""
    before = {name: jax.config.values[name] for name in ("jax_enable_x64", "jax_default_matmul_precision")}
    yield
    for name, value in before.items():
        jax.config.update(name, value)


def test_every_example_is_short_tested_and_shown():
    pages = "".join(page.read_text() for page in EXAMPLES.glob("*.md"))
    for script in EXAMPLES.glob("*.py"):
        assert script.stem in TRUTHS
        assert f'--8<-- "docs/examples/{script.name}"' in pages
        assert len(script.read_text().splitlines()) <= 60, script


@pytest.mark.slow
@pytest.mark.optimized
@pytest.mark.parametrize("name", TRUTHS)
def test_example(name, capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
    for line, (truth, tolerance) in zip(capsys.readouterr().out.splitlines(), TRUTHS[name], strict=True):
        numbers = np.array(line.rpartition(":")[2].strip(" []").replace("True", "1").split(), float)
        assert (np.abs(numbers - truth) <= tolerance).all(), line
