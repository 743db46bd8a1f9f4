"""Inverse kinematics of a chain of ball joints, and the derivative of the solution in the goal."""

import jax
import jax.numpy as jnp

import jquat as jq

JOINTS, LINK = 5, jnp.array([0.0, 0.0, 0.2])
STIFFNESS = 0.01  # a weak pull to the straight pose, which picks one of the many solutions


def hand(joints):
    """Return the pose at the end of the chain, from each joint's rotation `(JOINTS, 4)`."""

    def extend(pose, q):
        return jq.pose.mul(pose, jq.pose.from_parts(jq.rotate(q, LINK), q)), None

    return jax.lax.scan(extend, jq.pose.identity(), joints)[0]


def residual(joints, goal):
    return jq.pose.minus(hand(joints), goal), STIFFNESS * jq.to_rotvec(joints)


def solve(goal):
    # The start is straight, where every joint is at zero angle.
    return jq.optim.least_squares(residual, jq.identity(JOINTS), "rotation", goal)


goal = jq.pose.from_parts([0.4, 0.2, 0.5], jq.from_rotvec([0.3, 1.5, 0.2]))
solution = jax.jit(solve)(goal)
print("converged:", solution.converged)
print("largest error of the hand:", jnp.abs(jq.pose.minus(hand(solution.x), goal)).max())

# How the joints (15 angles) move with the goal (a twist). The solver's iterations are not differentiated.
joints_by_goal = jax.jit(jq.manifold.jacobian(lambda goal: solve(goal).x, "pose", "rotation"))(goal)
hand_by_joints = jax.jit(jq.manifold.jacobian(hand, "rotation", "pose"))(solution.x)
print("the hand follows the goal:", jnp.diag(hand_by_joints @ joints_by_goal))
