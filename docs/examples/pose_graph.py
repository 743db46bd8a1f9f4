"""A pose graph of 2,500 poses by Gauss-Newton, with jquat's Jacobian blocks and SciPy's sparse solver."""

import jax
import jax.numpy as jnp
import numpy as np
import scipy.sparse as sparse

import jquat as jq

jax.config.update("jax_enable_x64", True)
LAPS, PER_LAP, NOISE = 50, 50, 0.01
COUNT = LAPS * PER_LAP

# The path spirals up a sphere. Odometry joins neighbours, and loop closures join each lap to the next.
index = np.arange(COUNT)
angles = np.c_[0 * index, np.linspace(1.2, -1.2, COUNT), 2 * np.pi * index / PER_LAP]
attitudes = jq.from_euler(angles, "xyz", intrinsic=False)
truth = jq.pose.from_parts(jq.rotate(attitudes, [10, 0, 0]), attitudes)
edges = np.r_[np.c_[index[:-1], index[1:]], np.c_[index[:-PER_LAP], index[PER_LAP:]]]
exact = jq.pose.mul(jq.pose.inv(truth[edges[:, 0]]), truth[edges[:, 1]])
measured = jq.pose.plus(exact, np.random.default_rng(0).normal(0, NOISE, (len(edges), 6)))


def residual(a, b, measured):
    return jq.pose.minus(b, jq.pose.mul(a, measured))


@jax.jit
def linearise(poses):
    """Return each edge's residual `(E, 6)`, and its two blocks `(E, 2, 6, 6)`."""
    ends = poses[edges[:, 0]], poses[edges[:, 1]], measured
    blocks = jax.vmap(jq.manifold.jacobian(residual, ("pose", "pose"), argnums=(0, 1)))(*ends)
    return residual(*ends), jnp.stack(blocks, 1)


def position_error(poses):
    return jnp.sqrt(jnp.mean(jnp.sum((poses - truth)[:, :3] ** 2, -1)))


_, poses = jax.lax.scan(lambda pose, step: (jq.pose.mul(pose, step), pose), truth[0], measured[:COUNT])
print("RMS position error of the odometry:", position_error(poses))
for _ in range(6):
    errors, blocks = jax.device_get(linearise(poses))
    J = sparse.bsr_array((blocks.reshape(-1, 6, 6), edges.ravel(), 2 * np.arange(len(edges) + 1))).tocsc()
    J = J[:, 6:]  # the first pose stays where it is
    factors = sparse.linalg.splu((J.T @ J).tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0)
    poses = jq.pose.plus(poses, np.r_[np.zeros(6), factors.solve(-J.T @ errors.ravel())].reshape(-1, 6))

# At the optimum this is 1, give or take 0.01.
print(
    "chi-squared per degree of freedom:", jnp.sum((linearise(poses)[0] / NOISE) ** 2) / (6 * (len(edges) - COUNT + 1))
)
print("RMS position error:", position_error(poses))
