import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import jquat as jq
from tests.support import (
    ONE,
    X,
    Y,
    Z,
    assert_close,
    assert_same_rotation,
    directions,
    quat_of,
    quats,
    scipy_of,
    turn,
)


def by_svd(m):
    u, _, vt = np.linalg.svd(m)
    u[..., 2] *= np.linalg.det(u @ vt)[..., None]
    return quat_of(Rotation.from_matrix(u @ vt))


def karcher(q, weights):
    center = scipy_of(q).mean(weights)
    for _ in range(300):
        center = center * Rotation.from_rotvec(np.average((center.inv() * scipy_of(q)).as_rotvec(), 0, weights))
    return quat_of(center)


@pytest.mark.parametrize("singular", [(1, 1, 1), (3, 2, 1), (3, 2, -1), (1, 1, 0), (1, 1e-4, 0), (1, 0.5, -0.4999)])
def test_nearest_rotation_is_the_svds(singular, dtype, rng):
    left, right = scipy_of(quats(rng, 2, 200)).as_matrix()
    m = (left * singular @ right).astype(dtype)
    q = jq.nearest_rotation(m)
    assert_same_rotation(q, by_svd(m.astype(float)), eps=16 * singular[0] / min(singular[1] + singular[2], singular[0]))
    assert (q[:, 0] >= 0).all()


def test_nearest_rotation_of_a_shear():
    assert_close(jq.to_rotvec(jq.nearest_rotation([[1, 1, 0], [0, 1, 0], [0, 0, 1]])), -0.4636476 * Z, atol=1e-7)
    jacobian = jax.jit(jax.jacrev(lambda m: jq.to_rotvec(jq.nearest_rotation(m))))
    assert_close(jacobian(np.eye(3))[:, 1, 0], Z / 2)
    assert not {"svd", "eigh", "custom_call", "dot_general"} & set(
        jacobian.lower(np.eye(3)).as_text().replace(".", " ").split()
    )


EXACT = turn([0.3, -1.2, 2.0])
DEGENERATE = {
    "an exact rotation": (jq.nearest_rotation, by_svd, scipy_of(EXACT).as_matrix()),
    "equal samples": (jq.mean, lambda q: quat_of(scipy_of(q).mean()), np.array([EXACT, -EXACT, EXACT])),
    "equal samples, geodesic": (
        lambda q: jq.mean(q, metric="geodesic"),
        lambda q: karcher(q, None),
        np.array([EXACT, -EXACT]),
    ),
    "spread samples, geodesic": (
        lambda q: jq.mean(q, [1, 2, 3], metric="geodesic"),
        lambda q: karcher(q, [1, 2, 3]),
        turn(np.eye(3)),
    ),
    "orthogonal vectors": (
        lambda target: jq.from_vector_pairs(np.eye(3, dtype=target.dtype), target),
        lambda target: quat_of(Rotation.align_vectors(target, np.eye(3))[0]),
        scipy_of(EXACT).as_matrix().T,
    ),
}


@pytest.mark.parametrize("name", DEGENERATE)
def test_two_derivatives_where_eigenvalues_repeat(name, dtype, rng):
    ours, theirs, x = DEGENERATE[name]
    direction, probe, h = directions(rng, x.size).reshape(x.shape), directions(rng, 4), 1e-2
    f = [probe @ (q := theirs(x + n * h * direction)) * np.sign(q[0]) for n in range(-2, 3)]
    slope = jax.grad(lambda s: probe.astype(dtype) @ ours(x.astype(dtype) + s * direction.astype(dtype)))
    first, second = jax.jit(jax.value_and_grad(slope))(dtype(0))
    assert_close(first, np.dot(f, [1, -8, 0, 8, -1]) / (12 * h), atol=2e-8 + 16 * np.finfo(dtype).eps)
    assert_close(second, np.dot(f, [-1, 16, -30, 16, -1]) / (12 * h * h), atol=2e-8 + 16 * np.finfo(dtype).eps)


@pytest.mark.parametrize("metric", ["chordal", "geodesic"])
def test_mean_of_two_moves_half_as_far(metric):
    def halfway(v):
        return jq.to_rotvec(jq.mean(jnp.stack([ONE, jq.from_rotvec(v)]), metric=metric))

    assert_close(jax.jit(jax.jacfwd(halfway))(0 * X), np.eye(3) / 2)


def test_means_are_scipys_even_for_scattered_samples(dtype, rng):
    q, weights = quats(rng, 20, 6).astype(dtype), rng.uniform(0, 1, 20).astype(dtype)
    chordal = [quat_of(scipy_of(samples).mean(weights)) for samples in q.swapaxes(0, 1)]
    assert_same_rotation(jq.mean(q, weights, axis=0), chordal, eps=64)
    geodesic = [karcher(samples, weights) for samples in q.swapaxes(0, 1)]
    assert_same_rotation(jq.mean(q, weights, axis=0, metric="geodesic"), geodesic, eps=64)


def test_weights(rng):
    q = quats(rng, 3)
    dropout = np.concatenate([q, [np.nan * ONE]])
    assert_close(jq.mean(dropout, [1, 2, 3, 0]), jq.mean(q, [1, 2, 3]))
    assert np.isnan(jq.mean(dropout, [[1, 1, 1, 1], [1, 1, -1, 0], [0, 0, 0, 0]])).all()
    assert np.isnan(jq.mean(np.zeros((0, 4)))).all()
    assert_close(jq.mean(np.float32(q), np.float32([1, 2, 3]) * 1e-35), jq.mean(q, [1, 2, 3]))
    # A sample of weight 0 still has a derivative in its weight.
    slope = jax.jit(jax.grad(lambda w: jq.to_rotvec(jq.mean(np.array([ONE, turn(Z), np.nan * ONE]), w))[2]))
    assert_close(slope(np.array([1.0, 0, 0])), [0, np.sin(1), 0])


def test_a_matrix_too_large_to_scale_gives_nan():
    assert np.isnan(jq.nearest_rotation(np.float32(2e38 * np.eye(3)[[1, 2, 0]]))).all()


def test_ties_give_one_of_the_best():
    for m in np.diag([1.0, 1, -1]), -np.eye(3), np.outer(X, Y):
        best = np.trace(scipy_of(by_svd(m)).as_matrix().T @ m)
        assert_close(jnp.trace(jq.to_matrix(jq.nearest_rotation(m)).T @ m), best)
        assert np.isfinite(jax.jit(jax.jacrev(jq.nearest_rotation))(m)).all()
    assert_close(jq.norm(jq.mean(np.eye(4))), 1)
    assert_close(jq.rotate(jq.from_vector_pairs([X], [Y]), X), Y)


def test_vector_pairs_are_scipys(dtype, rng):
    (source, target), weights = rng.normal(size=(2, 8, 3)).astype(dtype), rng.uniform(0, 1, 8).astype(dtype)
    expected = quat_of(Rotation.align_vectors(target[1:], source[1:], weights[1:])[0])
    source[0], weights[0] = np.nan, 0
    assert_same_rotation(jq.from_vector_pairs(source, target, weights), expected)


def test_gravity_does_not_drown_the_magnetic_field(rng):
    source, truth = np.float32([[0, 0, 9.81], [2e-5, 0, -4e-5]]), quats(rng, 50).astype(np.float32)
    assert jq.distance(jq.from_vector_pairs(source, jq.rotate(truth[:, None], source)), truth).max() < 0.02


def test_an_empty_cluster_spoils_no_other(rng):
    gradient = jax.jit(jax.grad(lambda q, weights: jq.mean(q, weights)[0, 3]))
    q = quats(rng, 2)
    assert_close(gradient(q, np.array([[1.0, 1], [0, 0]])), gradient(q, np.ones((2, 2))))
