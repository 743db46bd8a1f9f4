"""Balance a pole on a floating base in MJX by LQR. A and B are taken at rest, where plain MJX gets them wrong."""

import jax
import jax.numpy as jnp
import mujoco
import numpy as np
import scipy.linalg
from mujoco import mjx

import jquat as jq

MOTORS = "".join(f'<motor joint="base" gear="{" ".join(map(str, gear))}"/>' for gear in np.eye(6))
MODEL = f"""<mujoco><option timestep="0.01"/><worldbody>
  <body><freejoint name="base"/><inertial pos="0 0 0" mass="2" diaginertia="0.05 0.05 0.05"/>
    <body><joint type="ball" stiffness="0.2" damping="0.01"/>
      <inertial pos="0 0 0.5" mass="0.3" diaginertia="0.02 0.02 0.002"/></body>
  </body></worldbody><actuator>{MOTORS}</actuator></mujoco>"""
model = mjx.put_model(mujoco.MjModel.from_xml_string(MODEL))
rest = mjx.make_data(model)
KINDS = jq.mju.qpos_kind(model.jnt_type), "vector"


@jq.mju.patch_mjx
def dynamics(x, ctrl):
    data = mjx.step(model, rest.replace(qpos=x[0], qvel=x[1], ctrl=ctrl))
    return data.qpos, data.qvel


upright, hover = (rest.qpos, rest.qvel), jnp.array([0, 0, 2.3 * 9.81, 0, 0, 0])
linearise = jax.jit(jq.manifold.jacobian(dynamics, (KINDS, "vector"), KINDS, argnums=(0, 1)))
A, B = (np.asarray(matrix, float) for matrix in linearise(upright, hover))
value = scipy.linalg.solve_discrete_are(A, B, np.eye(18), 0.1 * np.eye(6))
gains = jnp.asarray(np.linalg.solve(0.1 * np.eye(6) + B.T @ value @ B, B.T @ value @ A))


def advance(x, _):
    return dynamics(x, hover - gains @ jnp.concatenate(jq.manifold.minus(x, upright, KINDS))), None


leaning = jq.manifold.plus(upright, ([0.2, 0, 0, 0, 0, 0.5, 0.25, -0.2, 0], jnp.zeros(9)), KINDS)
(qpos, _), _ = jax.lax.scan(advance, leaning, length=1500)
print("the pole's tilt after 15 s, in degrees:", jnp.degrees(jnp.linalg.norm(jq.tilt(jq.mul(qpos[3:7], qpos[7:])))))
print("metres from the origin:", jnp.linalg.norm(qpos[:3]))
