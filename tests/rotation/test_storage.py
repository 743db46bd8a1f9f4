import numpy as np

import jquat as jq
from tests.support import assert_close, quats, scipy_of, turn


def test_order_is_scipys(rng):
    q = quats(rng, 5)
    assert_close(jq.to_xyzw(q), scipy_of(q).as_quat())
    assert_close(jq.from_xyzw(scipy_of(q).as_quat()), q)


def test_canonical_is_scipys(rng):
    q = np.concatenate([quats(rng, 20), -np.eye(4), [[0, -0.6, 0.8, 0], [0, 0, 0.6, -0.8], [0, 0, -0.6, 0.8]]])
    assert_close(jq.canonical(3 * q), 3 * scipy_of(q).as_quat(canonical=True, scalar_first=True))


def test_unflip_mends_the_jump_that_canonical_makes(dtype):
    path = turn(np.linspace(0, 4 * np.pi, 100)[:, None] * [0, 0.6, 0.8]).astype(dtype)
    assert np.abs(np.diff(jq.canonical(path), axis=0)).max() > 1
    np.testing.assert_array_equal(jq.unflip(jq.canonical(path)), path)


def test_unflip_steps_over_invalid_samples_along_any_axis(rng):
    path = turn(np.linspace(0, 9, 30)[:, None] * [1, 0, 0])
    path[[0, 7, 8]], path[15], path[20, 1] = np.nan, 0, np.inf
    signs = rng.choice([-1, 1], (30, 3, 1))
    mended = np.asarray(jq.unflip(signs * path[:, None], axis=0))
    good = np.delete(np.arange(30), [0, 7, 8, 15, 20])
    np.testing.assert_array_equal(mended[good], signs[1] * path[good, None])
    assert np.isnan(mended[[0, 7, 8]]).all()
