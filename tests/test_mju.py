"""MuJoCo's C library is the judge, signs included."""

import itertools

import jax
import mujoco
import numpy as np
import pytest

import jquat as jq
from jquat import mju
from tests.support import ONE, X, Z, assert_close, central_difference, directions, quats, scipy_of, turn

JOINTS = """
<mujoco><worldbody>
  <body><joint type="slide"/><joint type="ball"/><geom size="1"/>
    <body><joint type="hinge"/><geom size="1"/></body></body>
  <body><freejoint/><geom size="1"/><body><joint type="ball"/><geom size="1"/></body></body>
  <body><joint type="hinge"/><geom size="1"/></body>
</worldbody></mujoco>"""
SIGNATURES = {  # the arguments, and the size of the result
    "mulQuat": ("qq", 4),
    "negQuat": ("q", 4),
    "mulQuatAxis": ("qv", 4),
    "rotVecQuat": ("vq", 3),
    "axisAngle2Quat": ("va", 4),
    "quat2Vel": ("qs", 3),
    "subQuat": ("qq", 3),
    "quat2Mat": ("q", 9),
    "mat2Quat": ("m", 4),
    "derivQuat": ("qv", 4),
    "quatZ2Vec": ("v", 4),
    "quatIntegrate": ("qvs", None),
    "normalize4": ("q", None),
}


def in_c(name, *args):
    size = SIGNATURES[name][1] if name in SIGNATURES else 4
    result, args = (np.zeros(size), args) if size else (args[0].copy(), args[1:])
    getattr(mujoco, f"mju_{name}")(result, *args)
    return result


def samples(kind, rng):
    q = np.r_[quats(rng, 20), 2 * rng.normal(size=(10, 4)), np.eye(4), -np.eye(4), np.zeros((1, 4))]
    matrices = scipy_of(np.r_[quats(rng, 50), np.eye(4), [[0, 1, 1, 0], [0, 0, 1, 1], [1, 1, 1, 1]]]).as_matrix()
    return {
        "q": q,
        "v": np.r_[
            directions(rng, 5, 3),
            3 * rng.normal(size=(5, 3)),
            np.eye(3),
            -np.eye(3),
            [0 * X, 1e-9 * X - Z, 1e-9 * X + Z],
        ],
        "m": np.r_[matrices.reshape(-1, 9), rng.normal(size=(20, 9)), np.zeros((1, 9))],
        "s": np.array([1, 0.01, -2.5]),
        "a": np.array([0, 1, -7, np.pi]),
    }[kind]


@pytest.mark.parametrize("name", SIGNATURES)
def test_agrees_on_unit_other_and_zero_input(name, rng):
    rows = list(itertools.product(*(samples(kind, rng) for kind in SIGNATURES[name][0])))
    ours = getattr(mju, name)(*map(np.array, zip(*rows, strict=True)))
    assert_close(ours, [in_c(name, *row) for row in rows], atol=1e-12)


@pytest.mark.parametrize("seq", ["xyz", "XYZ", "zYx", "Zxz", "yyX"])
def test_euler_letter_case(seq, rng):
    angles = rng.uniform(-7, 7, (20, 3))
    assert_close(mju.euler2Quat(angles, seq), [in_c("euler2Quat", row, seq) for row in angles], atol=1e-12)


def test_a_model_with_every_joint(rng):
    model = mujoco.MjModel.from_xml_string(JOINTS)
    qpos, qvel = rng.normal(size=(10, model.nq)), rng.normal(size=(10, model.nv))
    qpos[0], qpos[1], qvel[1] = 0, model.qpos0, 0
    moved, rates = qpos.copy(), np.zeros_like(qvel)
    for n in range(10):
        mujoco.mj_integratePos(model, moved[n], qvel[n], 0.7)
        mujoco.mj_differentiatePos(model, rates[n], 0.7, qpos[n], qpos[n - 1])
    assert_close(mju.integratePos(model.jnt_type, qpos, qvel, 0.7), moved, atol=1e-12)
    assert_close(mju.differentiatePos(model.jnt_type, 0.7, qpos, np.roll(qpos, 1, 0)), rates, atol=1e-12)

    def step_in_c(qvel):
        qpos = model.qpos0.copy()
        mujoco.mj_integratePos(model, qpos, qvel, 0.7)
        return qpos

    at_rest = jax.jacrev(lambda qvel: mju.integratePos(model.jnt_type, model.qpos0, qvel, 0.7))(qvel[1])
    assert_close(at_rest, central_difference(step_in_c, qvel[1]), atol=1e-9)


def test_joint_lists():
    assert_close(mju.integratePos([mujoco.mjtJoint.mjJNT_HINGE], [1], [2], 0.5), [2])
    assert_close(mju.integratePos(*map(jax.numpy.array, ([1], ONE, Z)), 1.0), turn(Z))
    assert mju.integratePos([], np.zeros(0), np.zeros(0), 1).shape == (0,)
    with pytest.raises(ValueError, match=r"jnt_type is \(4,\)"):
        mju.integratePos([4], ONE, Z, 1)


@pytest.mark.parametrize(
    ("name", "args", "varied"),
    [
        ("quatIntegrate", (ONE, 0 * X, 1.0), 1),
        ("subQuat", (ONE, ONE), 0),
        ("quat2Vel", (-ONE, 1.0), 0),
        ("axisAngle2Quat", (X, 0.0), 1),
        ("quatZ2Vec", (Z,), 0),
        ("rotVecQuat", (X, ONE), 1),
    ],
)
def test_derivatives_at_rest(name, args, varied):
    expected = central_difference(lambda x: in_c(name, *args[:varied], x, *args[varied + 1 :]), args[varied])
    assert_close(jax.jacrev(getattr(mju, name), varied)(*args), expected, atol=1e-9)


def test_a_tiny_rate_keeps_its_axis():
    np.testing.assert_allclose(mju.quatIntegrate(ONE, 1e-17 * Z, 1), [1, 0, 0, 5e-18], rtol=1e-15)


def test_mujocos_euler_integrator_does_not_lag():
    model = mujoco.MjModel.from_xml_string(
        '<mujoco><option timestep="0.4"/>'
        '<worldbody><body><joint type="ball"/><geom size="1"/></body></worldbody></mujoco>'
    )
    data = mujoco.MjData(model)
    data.qvel = 2 * Z
    mujoco.mj_step(model, data, 15)
    assert_close(jq.integrate(ONE, np.tile(2 * Z, (15, 1)), 0.4)[-1], data.qpos, atol=1e-12)
