"""A user's program. A type checker must flag each line that ends in `# wrong`, and no other."""

from typing import assert_type

import jax
import jax.numpy as jnp
import numpy as np

import jquat as jq
from jquat.typing import Quat, Vec3


def heading(q: Quat, axis: Vec3 = (1, 0, 0)) -> jax.Array:
    return jq.rotate(q, axis)


q = jq.identity()
assert_type(heading([1, 0, 0, 0]), jax.Array)
assert_type(jq.rotate(np.ones(4), [[0, 0.5, jnp.pi], [q[0], 1, 2]]), jax.Array)
assert_type(jq.slerp(q, q, np.float32(0.5)), jax.Array)
assert_type(jq.mean([q, q], None, metric="geodesic"), jax.Array)
assert_type(jq.to_axis_angle(q), tuple[jax.Array, jax.Array])
assert_type(jq.bspline(np.ones((4, 4)), 0.5).omega, jax.Array)
assert_type(jq.to_euler(q, "xyz", intrinsic=True), jax.Array)
assert_type(jq.integrate_ode(lambda t, q: [0, 0, t], q, np.arange(3)), jax.Array)
assert_type(jq.pose.exp(jnp.zeros(6)), jax.Array)
assert_type(jq.rigid_body.step(q, [0, 0, 1], q[1:], np.eye(3), 0.1)[1], jax.Array)
assert_type(jq.mju.integratePos(np.array([1]), q, [0, 0, 1], 1), jax.Array)

jq.rotate("north", q[1:])  # wrong
jq.rotate(q, None)  # wrong
jq.conj(1.0)  # wrong
print(jq.norm(q).shappe)  # wrong
jq.plus(q, q[1:], frame="local")  # wrong
jq.plus(q, q[1:], "world")  # wrong
jq.to_euler(q, "xyz")  # wrong
print(jq.bspline(np.ones((4, 4)), 0.5).velocity)  # wrong
jq.pose.apply(jq.pose.identity(), {"x": 1})  # wrong
angle: float = jq.angle(q)  # wrong
