import jax
import mpmath as mp
import numpy as np
import pytest
from scipy.spatial.transform import RigidTransform

from benchmarks import exact
from jquat import pose
from tests.support import assert_close, directions, quats, scipy_of

SWAP = [3, 4, 5, 0, 1, 2]  # SciPy's twists are angular first


def poses(rng, *batch):
    return np.concatenate([rng.uniform(-0.5, 0.5, (*batch, 3)), quats(rng, *batch)], -1)


def transform(p):
    return RigidTransform.from_components(np.array(p[..., :3], float), scipy_of(p[..., 3:]))


def assert_is(p, expected):
    assert_close(transform(p).as_matrix().astype(p.dtype), expected.as_matrix(), eps=32)


def test_the_group_is_scipys(dtype, rng):
    (a, b), point = poses(rng, 2, 50).astype(dtype), directions(rng, 50, 3).astype(dtype)
    assert_is(pose.mul(a, b), transform(a) * transform(b))
    assert_is(pose.inv(a), transform(a).inv())
    assert_is(pose.identity((50,), dtype), RigidTransform.identity(50))
    assert_close(pose.apply(a, point), transform(a).apply(point))
    assert_close(pose.to_matrix(a), transform(a).as_matrix())
    assert_is(pose.from_matrix(transform(a).as_matrix().astype(dtype)), transform(a))
    assert_close(pose.from_parts(*pose.to_parts(a)), a)


def test_twists_are_scipys(dtype, frame, rng):
    a, b = poses(rng, 2, 50).astype(dtype)
    between = transform(b).inv() * transform(a) if frame == "body" else transform(a) * transform(b).inv()
    twist = between.as_exp_coords()[:, SWAP]
    assert_close(pose.minus(a, b, frame=frame), twist)
    assert_is(pose.plus(b, twist.astype(dtype), frame=frame), transform(a))
    assert_is(pose.exp(twist.astype(dtype)), between)
    assert_close(pose.log(a), transform(a).as_exp_coords()[:, SWAP])


def test_sclerp_and_adjoint(rng):
    a, b = poses(rng, 2)
    twist = (transform(a).inv() * transform(b)).as_exp_coords()
    assert_is(pose.sclerp(a, b, 0.3), transform(a) * RigidTransform.from_exp_coords(0.3 * twist))
    assert_is(pose.plus(a, pose.adjoint(a) @ twist[SWAP], frame="world"), transform(b))


def exact_exp(twist, at):
    entries = exact.left_jacobian(twist[3:])
    return [*(mp.fdot(entries[i : i + 3], twist[:3]) for i in (0, 3, 6)), *exact.from_rotvec(twist[3:])]


def exact_log(p, at):
    turn = exact.to_rotvec(p[3:], [at[0][3:]])
    entries = exact.left_jacobian_inv(turn)
    return [*(mp.fdot(entries[i : i + 3], p[:3]) for i in (0, 3, 6)), *turn]


@pytest.mark.parametrize("name", ["exp", "log"])
def test_derivatives_at_zero_rotation(name, dtype, rng):
    twists = np.c_[directions(rng, 5, 3), np.array([0, 1e-8, 1e-4, 1e-2, 2])[:, None] * directions(rng, 5, 3)]
    point, formula = (twists, exact_exp) if name == "exp" else (np.asarray(pose.exp(twists)), exact_log)
    assert exact.errors_in_eps(getattr(pose, name), formula, [point.astype(dtype)], 2, reverse=True).max() <= 16


def test_a_transposed_matrix_gives_nan(rng):
    assert np.isnan(pose.from_matrix(transform(poses(rng)).as_matrix().T)).all()


def test_a_dropout_adds_nothing_to_a_shared_gradient(rng):
    p, measured = poses(rng), poses(rng, 3)
    gradient = jax.jit(jax.grad(lambda p, measured: jax.numpy.nansum(pose.minus(p, measured) ** 2)))
    measured[1, 0] = measured[2, 5] = np.nan
    assert_close(gradient(p, measured), gradient(p, np.array([measured[0], p, p])))
