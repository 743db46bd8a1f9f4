"""With `patch_mjx`, MJX's A and B at rest are those of MuJoCo's own finite differences."""

import importlib
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jax
import jax.numpy as jnp
import mujoco
import numpy as np
import pytest
from mujoco import mjx

import jquat as jq
from jquat.mju import _mjx
from tests.support import assert_close

MATH = importlib.import_module(_mjx.MODULE)
ROBOT = """<mujoco><option gravity="0 0 0" timestep="0.01"/><worldbody><site name="world"/>
  <body><joint type="free" name="free" stiffness="3"/><inertial pos="0 0 0" mass="1" diaginertia="0.2 0.3 0.4"/>
    <body pos="0.2 0 0"><joint type="ball" name="ball" stiffness="2" damping="0.1"/><site name="tip"/>
      <inertial pos="0 0 0.3" mass="0.5" diaginertia="0.02 0.03 0.04"/></body></body></worldbody>
  <actuator><position joint="ball" kp="5" gear="1 0.5 0"/><position jointinparent="ball" kp="2" gear="0 1 1"/>
    <position site="tip" refsite="world" kp="4" gear="0 0 0 1 0 1"/><motor site="tip" gear="1 0 0 0 1 0"/></actuator>
</mujoco>"""


@pytest.fixture(autouse=True)
def jax_settings():
    """MJX needs JAX's standard promotion."""
    with jax.enable_x64():
        yield


def by_differences(model, data):
    """`mjd_transitionFD` refuses RK4, so this takes the same central differences of `mj_step`."""

    def step(change):
        moved = mujoco.MjData(model)
        moved.qpos, moved.qvel, moved.ctrl = data.qpos, change[model.nv : 2 * model.nv], change[2 * model.nv :]
        mujoco.mj_integratePos(model, moved.qpos, change[: model.nv], 1)
        mujoco.mj_step(model, moved)
        return moved.qpos.copy(), moved.qvel.copy()

    columns = []
    for change in 1e-6 * np.eye(2 * model.nv + model.nu):
        (ahead, faster), (behind, slower), turn = step(change), step(-change), np.zeros(model.nv)
        mujoco.mj_differentiatePos(model, turn, 1, behind, ahead)
        columns.append(np.r_[turn, faster - slower] / 2e-6)
    return np.transpose(columns)


def by_mjx(model, data):
    """Differentiate the whole of `mjx.Data`, in which only the positions and velocities are marked to move."""
    device, start = mjx.put_model(model), mjx.make_data(model).replace(qpos=jnp.array(data.qpos))
    kinds = jax.tree.map(lambda _: "fixed", start).replace(qpos=jq.mju.qpos_kind(model.jnt_type), qvel="vector")
    step = jq.mju.patch_mjx(lambda data, ctrl: mjx.step(device, data.replace(ctrl=ctrl)))
    return np.hstack(jax.jit(jq.manifold.jacobian(step, (kinds, "vector"), kinds, (0, 1)))(start, start.ctrl))


@pytest.mark.slow
@pytest.mark.parametrize("integrator", ["Euler", "implicitfast", "RK4"])
def test_springs_servos_and_site_actuators_at_rest(integrator):
    model = mujoco.MjModel.from_xml_string(ROBOT.replace("<option", f'<option integrator="{integrator}"'))
    assert_close(by_mjx(model, mujoco.MjData(model)), by_differences(model, mujoco.MjData(model)), atol=1e-6)


@pytest.mark.slow
def test_the_humanoid_in_the_air():
    model = mujoco.MjModel.from_xml_path(str(Path(mjx.__file__).parent / "test_data/humanoid/humanoid.xml"))
    model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONTACT  # there is none, and it would be slow to compile
    data, a, b = mujoco.MjData(model), np.zeros((2 * model.nv,) * 2), np.zeros((2 * model.nv, model.nu))
    data.qpos[2] += 1
    mujoco.mjd_transitionFD(model, data, 1e-6, True, a, b, None, None)
    assert_close(by_mjx(model, data), np.c_[a, b], atol=1e-6)


@pytest.mark.slow
def test_values_are_unchanged(rng):
    model = mjx.put_model(mujoco.MjModel.from_xml_string(ROBOT))
    data = mjx.make_data(model)
    qpos = jq.manifold.plus(data.qpos, 2 * rng.normal(size=9), jq.mju.qpos_kind(model.jnt_type))
    data, step = data.replace(qpos=qpos, qvel=jnp.array(5 * rng.normal(size=9))), jax.jit(mjx.step)
    plain, patched = step(model, data), jq.mju.patch_mjx(step)(model, data)
    assert_close(np.r_[patched.qpos, patched.qvel], np.r_[plain.qpos, plain.qvel], atol=1e-13)


def test_the_patch_holds_in_a_jitted_function_and_nowhere_else():
    def slope():
        return jax.grad(turned)(jnp.zeros(3))[0]

    turned = jax.jit(lambda v: MATH.quat_integrate(jnp.eye(4)[0], v, 1.0)[1])
    assert [slope(), jq.mju.patch_mjx(slope)(), slope()] == [0, 0.5, 0]
    with ThreadPoolExecutor(1) as pool:
        assert jq.mju.patch_mjx(lambda: pool.submit(slope).result())() == 0
    with pytest.raises(ZeroDivisionError):
        jq.mju.patch_mjx(lambda: 1 / 0)()
    assert slope() == 0


def test_the_users_own_axis_and_angle_are_unchanged():
    axis, angle = jq.mju.patch_mjx(lambda q: MATH.quat_to_axis_angle(q))(jq.from_rotvec([0, 0.3, 0]))
    assert_close(np.r_[axis, angle], [0, 1, 0, 0.3], atol=1e-12)


@pytest.mark.parametrize("transform", [lambda f: f, jax.jit])
@pytest.mark.slow
def test_rules_that_run_after_the_call_are_patched_too(transform):
    turned = transform(lambda v: MATH.quat_integrate(jnp.eye(4)[0], v, 1.0)[1:])
    reverse, forward = jax.custom_vjp(lambda v: turned(v)), jax.custom_jvp(lambda v: turned(v))
    reverse.defvjp(lambda v: (turned(v), v), lambda v, cotangent: (cotangent @ jax.jacfwd(turned)(v),))
    forward.defjvp(lambda primals, tangents: jax.jvp(turned, primals, tangents))
    for function in reverse, forward:
        for patch, slope in (jq.mju.patch_mjx, 0.5), (lambda f: f, 0):
            step = patch(function)
            scanned = lambda v: jax.lax.scan(lambda v, _: (step(v), None), v, length=1)[0]  # noqa: B023, E731
            for f in step, scanned:
                assert_close(jax.jacrev(transform(f))(jnp.zeros(3)), slope * np.eye(3))


def test_only_a_function_is_patched():
    with pytest.raises(TypeError, match="patch_mjx: f must be a function"):
        jq.mju.patch_mjx(3)


def test_a_missing_helper_is_named():
    with pytest.raises(ValueError, match="MJX has no quat_gone"):
        _mjx.patched(min, {"quat_gone": min})


def test_mjx_uses_the_helpers_as_the_patch_assumes():
    """If this fails, check that each caller goes through the module, and uses only axis × angle."""
    files = [file for file in Path(MATH.__file__).parent.glob("*.py") if not file.stem.endswith(("_test", "math"))]
    texts = {file.stem: file.read_text() for file in files}
    calls = re.compile(r"(\S*)\b(quat_integrate|quat_sub|quat_to_axis_angle)\b")
    assert all(prefix.endswith("math.") for text in texts.values() for prefix, _ in calls.findall(text))
    users = {
        name: text.split("quat_to_axis_angle(")[1:] for name, text in texts.items() if "quat_to_axis_angle" in text
    }
    assert {name: len(uses) for name, uses in users.items()} == {"constraint": 1, "smooth": 1}
    assert {module.rpartition(".")[2] for module in _mjx.MULTIPLYING} == set(users)
    assert all("axis * angle" in uses[0][:400] for uses in users.values())
