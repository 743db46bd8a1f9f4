import jax
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import jquat as jq
from tests.support import ONE, assert_close, assert_same_rotation, quat_of, quats, scipy_of


@pytest.mark.parametrize("name", ["T", "O", "I", "C1", "C2", "C7", "D1", "D2", "D3", "D6", "D360"])
def test_groups_are_scipys(name, dtype):
    ours, theirs = np.asarray(jq.symmetry_group(name, dtype)), quat_of(Rotation.create_group(name)).reshape(-1, 4)
    match = np.abs(ours @ theirs.T).argmax(1)
    assert sorted(match) == list(range(len(theirs)))
    assert_same_rotation(ours, theirs[match], eps=8)
    assert_close(ours[0], ONE, eps=0)


@pytest.mark.parametrize("name", ["X", "C0", "C", "o", "D-2", 3])
def test_an_unknown_group_is_named(name):
    with pytest.raises(ValueError, match="symmetry_group: name is"):
        jq.symmetry_group(name)


def test_the_nearest_is_scipys_reduction(dtype, rng):
    (q, target), group = dtype(quats(rng, 2, 100)), Rotation.create_group("I")
    reduced = (scipy_of(target).inv() * scipy_of(q)).reduce(right=group)
    assert_same_rotation(jq.nearest_equivalent(q, target, dtype(quat_of(group))), quat_of(scipy_of(target) * reduced))


def test_the_loss_is_a_bowl_at_each_equivalent_attitude(dtype, rng):
    target, group = dtype(quats(rng)), jq.symmetry_group("O", dtype)

    def loss(q):
        return jq.distance_sq(jq.nearest_equivalent(q, target, group), target)

    def expansion(q):
        return *jq.manifold.value_and_grad(loss, True)(q), jq.manifold.hessian(loss, True)(q)

    values, gradients, hessians = jax.jit(jax.vmap(expansion))(jq.mul(target, group))
    assert_close(np.c_[values, gradients], 0)
    assert_close(hessians, np.tile(2 * np.eye(3), (24, 1, 1)))
