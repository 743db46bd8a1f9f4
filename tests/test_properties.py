"""Group laws and round trips, on rotations that crowd near 0, a half turn and -identity."""

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import jquat as jq
from jquat import pose
from tests.support import ONE, assert_close, assert_same_rotation

seeded = settings(
    max_examples=60,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)

vectors = st.tuples(*[st.floats(-1, 1)] * 3).map(np.array)
axes = vectors.filter(lambda v: v @ v > 1e-3).map(lambda v: v / np.linalg.norm(v))
offsets = st.one_of(
    st.just(0), st.builds(lambda sign, power: sign * 10**power, st.sampled_from([-1, 1]), st.floats(-16, -1))
)
angles = st.one_of(
    *(offsets.map(lambda x, near=near: near + x) for near in (0, np.pi, 2 * np.pi)), st.floats(0, 2 * np.pi)
)
rotations = st.builds(lambda axis, angle: np.r_[np.cos(angle / 2), np.sin(angle / 2) * axis], axes, angles)
poses = st.builds(lambda position, q: np.r_[position, q], vectors, rotations)

ROUND_TRIPS = {
    "rotvec": lambda q: jq.from_rotvec(jq.to_rotvec(q)),
    "axis and angle": lambda q: jq.from_axis_angle(*jq.to_axis_angle(q)),
    "matrix": lambda q: jq.from_matrix(jq.to_matrix(q)),
    "nearest rotation": lambda q: jq.nearest_rotation(jq.to_matrix(q)),
    "Tait-Bryan": lambda q: jq.from_euler(jq.to_euler(q, "zyx", intrinsic=True), "zyx", intrinsic=True),
    "Euler": lambda q: jq.from_euler(jq.to_euler(q, "zxz", intrinsic=False), "zxz", intrinsic=False),
    "MRP": lambda q: jq.from_mrp(jq.to_mrp(q)),
    "6D": lambda q: jq.from_6d(jq.to_6d(q)),
    "logarithm": lambda q: jq.qexp(jq.qlog(q)),
    "xyzw": lambda q: jq.from_xyzw(jq.to_xyzw(q)),
    "root": lambda q: jq.mul(jq.power(q, 0.5), jq.power(q, 0.5)),
    "swing and twist": lambda q: jq.mul(*jq.swing_twist(q, [0, 0, 1])),
    "mju": lambda q: jq.mju.mat2Quat(jq.mju.quat2Mat(q)),
}


@pytest.mark.parametrize("name", ROUND_TRIPS)
@seeded
@given(q=rotations)
def test_round_trip(name, dtype, q):
    assert_same_rotation(ROUND_TRIPS[name](dtype(q)), q)


@seeded
@given(a=rotations, b=rotations, c=rotations, v=vectors)
def test_rotations_form_a_group_that_acts_on_vectors(dtype, a, b, c, v):
    a, b, c, v = map(dtype, (a, b, c, v))
    assert_close(jq.mul(jq.mul(a, b), c), jq.mul(a, jq.mul(b, c)))
    assert_close(jq.mul(a, jq.inv(a)), ONE)
    assert_close(jq.rotate(jq.mul(a, b), v), jq.rotate(a, jq.rotate(b, v)))
    assert_same_rotation(jq.plus(a, v), jq.plus(a, jq.rotate(a, v), frame="world"))


@seeded
@given(origin=rotations, turn=rotations, other=rotations, t=st.floats(0, 1))
def test_differences_and_distances(dtype, frame, origin, turn, other, t):
    origin, turn, other = map(dtype, (origin, turn, other))
    target = jq.mul(origin, turn)
    distance = jq.distance(target, origin)
    assert_same_rotation(jq.plus(origin, jq.minus(target, origin, frame=frame), frame=frame), target)
    assert_close(distance, jq.angle(turn))
    assert_close(jq.distance(jq.slerp(origin, target, t), origin), t * distance)
    assert distance <= jq.distance(target, other) + jq.distance(other, origin) + 16 * np.finfo(dtype).eps


@seeded
@given(a=poses, b=poses, point=vectors)
def test_poses_form_a_group_with_a_logarithm(dtype, frame, a, b, point):
    a, b, point = map(dtype, (a, b, point))
    assert_close(pose.apply(pose.mul(a, b), point), pose.apply(a, pose.apply(b, point)), eps=32)
    assert_close(pose.mul(a, pose.inv(a)), pose.identity())
    back = pose.plus(b, pose.minus(a, b, frame=frame), frame=frame)
    assert_close(pose.to_matrix(back), pose.to_matrix(a), eps=32)
