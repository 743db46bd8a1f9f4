import numpy as np
import pytest
from scipy.spatial import KDTree

import jquat as jq
from tests.support import assert_close, quats


@pytest.mark.parametrize("n", [100, 1009, 200_000])
def test_the_grid_has_no_clumps_and_no_holes(n, dtype, rng):
    grid = np.asarray(jq.uniform_grid(n, dtype), float)
    assert_close(np.linalg.norm(grid, axis=1), 1, atol=2 * np.finfo(dtype).eps)
    tree, cell = KDTree(np.r_[grid, -grid]), (np.pi**2 / n) ** (1 / 3)  # the side of a cube with each point's volume
    assert tree.query(grid, 2)[0][:, 1].min() > 0.35 * cell  # random points come a hundred times as close
    assert tree.query(quats(rng, 20_000))[0].max() < 1.1 * cell


def test_a_million_points_are_as_even_in_float32():
    assert_close(jq.uniform_grid(10**6, np.float32), jq.uniform_grid(10**6, np.float64), eps=1)


def test_sizes():
    assert [jq.uniform_grid(n).shape for n in (0, 1)] == [(0, 4), (1, 4)]
    with pytest.raises(ValueError, match=r"uniform_grid: n is 2\.5"):
        jq.uniform_grid(2.5)
