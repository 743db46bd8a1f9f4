"""A cart-pole in MJX, whose slider has a range, so that MJX's solver runs its `while_loop`."""

import jax
import jax.numpy as jnp
import mujoco
import numpy as np
import pytest
from mujoco import mjx

import jquat as jq

MODEL = """
<mujoco>
  <option timestep="0.04"><flag contact="disable"/></option>
  <worldbody>
    <body>
      <joint name="slider" type="slide" axis="1 0 0" range="-1 1"/>
      <geom type="box" size="0.1 0.1 0.05" mass="1"/>
      <body>
        <joint axis="0 1 0"/>
        <geom type="capsule" fromto="0 0 0 0 0 -0.6" size="0.02" mass="0.2"/>
        <site pos="0 0 -0.6"/>
      </body>
    </body>
  </worldbody>
  <actuator><motor joint="slider"/></actuator>
</mujoco>
"""


@pytest.mark.slow
def test_it_swings_up_and_mujoco_agrees():
    model = mujoco.MjModel.from_xml_string(MODEL)
    on_device, top = mjx.put_model(model), np.array([0, 0, 0.6])
    blank = mjx.make_data(on_device)

    def dynamics(x, force, t):
        data = mjx.step(on_device, blank.replace(qpos=x[:2], qvel=x[2:], ctrl=force))
        return jnp.concatenate([data.qpos, data.qvel])

    def miss(x):
        return jnp.sum((mjx.kinematics(on_device, blank.replace(qpos=x[:2])).site_xpos[0] - top) ** 2)

    with jax.numpy_rank_promotion("allow"), jax.numpy_dtype_promotion("standard"):  # which MJX needs
        plan = jq.optim.trajectory(
            dynamics,
            lambda x, force, t: miss(x) + 0.01 * force @ force,
            *(np.zeros(4), np.full((50, 1), 0.1), "vector"),
            final_cost=lambda x: 100 * miss(x) + 10 * x[2:] @ x[2:],
            bounds=(-20, 20),
            hessian="cost",
        )
    assert plan.converged, jq.optim.explain(plan)
    data = mujoco.MjData(model)
    for force in np.asarray(plan.inputs):
        data.ctrl = force
        mujoco.mj_step(model, data)
    mujoco.mj_forward(model, data)
    assert np.abs(np.r_[data.qpos, data.qvel] - plan.states[-1]).max() < 1e-3
    assert np.abs(data.site_xpos[0] - top).max() < 0.05
