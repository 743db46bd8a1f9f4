import jax
import mpmath as mp
import numpy as np

import jquat as jq
from tests.support import ONE, X, Y, Z, assert_close, directions, quat_of, quats, scipy_of


def test_the_product_is_scipys(dtype, rng):
    a, b = quats(rng, 2, 100).astype(dtype)
    assert_close(jq.mul(a, b), quat_of(scipy_of(a) * scipy_of(b)))
    assert np.abs(jq.mul(a, b) - jq.mul(b, a)).max(-1).min() > 0.01


def test_laws_of_the_algebra(dtype, rng):
    a, b, c = (quats(rng, 3, 100) * rng.uniform(0.5, 1.5, (3, 100, 1))).astype(dtype)
    assert_close(jq.mul(jq.mul(a, b), c), jq.mul(a, jq.mul(b, c)))
    assert_close(jq.conj(jq.mul(a, b)), jq.mul(jq.conj(b), jq.conj(a)))
    assert_close(jq.norm(jq.mul(a, b)), np.linalg.norm(a, axis=-1) * np.linalg.norm(b, axis=-1))
    assert_close(jq.mul(a, jq.inv(a)), np.tile(ONE, (100, 1)))
    assert_close((jq.normalize(a) * jq.mul(b, jq.normalize(a))).sum(-1), b[:, 0])


def test_pure_quaternions_multiply_to_dot_and_cross(rng):
    u, v = rng.normal(size=(2, 3))
    assert_close(jq.mul(jq.pure(u), jq.pure(v)), [-u @ v, *np.cross(u, v)])
    assert_close(jq.mul(jq.pure(v), jq.pure(u)), [-u @ v, *-np.cross(u, v)])


def test_rotating_is_the_sandwich_rodrigues_and_the_matrix_exponential(dtype, rng):
    for n, v, angle in zip(directions(rng, 10, 3), directions(rng, 10, 3), rng.uniform(-4, 4, 10), strict=True):
        q = jq.from_axis_angle(n.astype(dtype), float(angle))
        rotated = jq.rotate(q, v.astype(dtype))
        assert_close(rotated, jq.mul(jq.mul(q, jq.pure(v.astype(dtype))), jq.conj(q))[1:])
        assert_close(rotated, v * np.cos(angle) + np.cross(n, v) * np.sin(angle) + n * (n @ v) * (1 - np.cos(angle)))
        assert_close(rotated, np.array(mp.expm(np.cross(np.eye(3), angle * n).tolist()).tolist(), float) @ v)
        assert_close(jq.rotate_inv(q, rotated), v)


def test_rotating_keeps_lengths_and_angles(rng):
    v = directions(rng, 5, 3)
    rotated = np.asarray(jq.rotate(quats(rng), v))
    assert_close(rotated @ rotated.T, v @ v.T)


def test_order_matters():
    about_x, about_y = jq.from_rotvec(np.pi / 2 * X), jq.from_rotvec(np.pi / 2 * Y)
    assert_close(jq.rotate(jq.mul(about_y, about_x), Z), -Y)
    assert_close(jq.rotate(jq.mul(about_x, about_y), Z), X)


def test_no_matmul_rounds_a_vector():
    v = np.tile(np.float32([1.0001, 0, 0]), (1024, 1))
    np.testing.assert_array_equal(jq.rotate([1, 0, 0, 0], v), v)
    assert "dot_general" not in jax.jit(jax.jacrev(jq.rotate)).lower(ONE, X).as_text()


def test_norm_and_validity_at_any_size():
    q = np.float32([1e-30, 1e-20, 1, 1e20, 1e37])[:, None] * np.float32([1, 2, 2, 4])
    np.testing.assert_allclose(jq.norm(q), 5 * q[:, 0], rtol=1e-6)
    assert jq.is_valid(q).tolist() == [False, False, True, False, False]
    assert jq.norm(0 * ONE) == 0
    assert_close(jax.grad(jq.norm)(0 * ONE), 0, eps=0)
