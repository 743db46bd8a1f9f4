import jax
import numpy as np
from scipy.linalg import expm
from scipy.spatial.transform import Rotation

import jquat as jq
from tests.support import ONE, assert_close, assert_same_rotation, directions, quat_of, quats, scipy_of


def test_mrp_is_scipys(dtype, rng):
    q, p = quats(rng, 100).astype(dtype), (2 * rng.normal(size=(100, 3))).astype(dtype)
    assert_close(jq.to_mrp(q), scipy_of(q).as_mrp())
    assert_close(jq.from_mrp(p), quat_of(Rotation.from_mrp(p)))
    assert_close(jax.jacrev(jq.from_mrp)(np.zeros(3, dtype)), 2 * np.eye(4, 3, -1))


def test_6d_is_gram_schmidt(dtype, rng):
    q = quats(rng, 100)
    first, second, _ = np.moveaxis(scipy_of(q).as_matrix(), -1, 0)
    assert_close(jq.to_6d(q.astype(dtype)), np.c_[first, second])
    back = jq.from_6d(np.c_[3 * first, 0.2 * second - 0.1 * first].astype(dtype))
    assert_close(back, q * np.sign(q[:, :1]))


def test_6d_of_parallel_columns(dtype, rng):
    first, other = directions(rng, 2, 100, 3).astype(dtype)
    assert np.isnan(jq.from_6d(np.c_[first, -3 * first])).all()
    assert_close(jq.to_6d(jq.from_6d(np.c_[first, first + 1e-4 * other]))[:, :3], first)


def test_qexp_is_the_matrix_exponential_and_qlog_undoes_it(dtype, rng):
    logs = np.c_[rng.uniform(-1, 0, 30), np.linspace(0, 3, 30)[:, None] * directions(rng, 30, 3)].astype(dtype)
    expected = [expm(np.asarray(jq.mul(log.astype(float), np.eye(4))).T)[:, 0] for log in logs]
    assert_close(jq.qexp(logs), expected)
    assert_close(jq.qlog(np.array(expected, dtype))[:25], logs[:25])
    assert_same_rotation(jq.qexp(jq.qlog(np.array(expected, dtype))), expected)


def test_qexp_and_qlog_on_the_real_axis():
    assert_close(jax.jacrev(jq.qexp)(0 * ONE), np.eye(4))
    assert_close(jax.jit(jax.jacrev(jq.qlog))(2 * ONE), np.eye(4) / 2)
    assert_close(jax.jit(jax.hessian(jq.qlog))(ONE)[0], np.diag([-1, 1, 1, 1]))
    assert_close(jq.qexp(jq.qlog(-2 * ONE)), -2 * ONE)
    assert np.isfinite(jax.jit(jax.jacrev(jq.qlog))(-ONE)).all()
