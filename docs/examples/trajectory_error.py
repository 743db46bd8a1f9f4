"""Align an estimated trajectory to ground truth on other time stamps, and report its error in position and attitude."""

import jax.numpy as jnp
import numpy as np

import jquat as jq

START = 1.7e9  # Unix time. Keep such stamps in NumPy, where they are float64.
random = np.random.default_rng(0)


def true_pose(times):
    phase = (times - START)[:, None] * [0.5, 0.7, 1.1]
    return jq.pose.from_parts([4, 3, 1] * np.sin(phase), jq.from_rotvec(np.cos(phase)))


# Motion capture at 120 Hz, which loses the body for two seconds.
truth_times = START + np.r_[0 : 20 : 1 / 120, 22 : 60 : 1 / 120]
truth = true_pose(truth_times)

# A camera's estimate at about 30 Hz: in its own frame and scale, with noise of 1 cm and 0.3° on each axis.
times = START + np.sort(random.uniform(0, 61, 1800))
noisy = jq.pose.plus(true_pose(times), random.normal(size=(1800, 6)) * np.repeat([0.01, np.radians(0.3)], 3))
position, q = jq.pose.to_parts(jq.pose.relative(noisy, jq.pose.exp([1, 2, 3, 0.5, -2, 1])))
estimate = jq.pose.from_parts(position / 2.5, q)

# The truth at the estimate's stamps is NaN inside the dropout and beyond the end. Those rows get no weight.
matched = jq.pose.interpolate(truth_times, truth, times, max_gap=0.05)
known = jq.is_valid(matched[:, 3:])
frame, scale = jq.pose.similarity_from_point_pairs(estimate[:, :3], matched[:, :3], known)
aligned = jq.pose.mul(frame, jq.pose.from_parts(scale * estimate[:, :3], estimate[:, 3:]))

position_error, attitude_error = jq.pose.to_parts(jq.pose.relative(aligned, matched))
print("rows compared:", known.sum())
print("scale:", scale)
print("RMS position error in metres:", jnp.sqrt(jnp.nanmean(jnp.sum(position_error**2, -1))))
print("RMS attitude error in degrees:", jnp.degrees(jnp.sqrt(jnp.nanmean(jq.angle(attitude_error) ** 2))))
