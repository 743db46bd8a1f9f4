"""Fit an attitude and a drifting gyroscope bias to 10,000 samples, as a control problem whose inputs are the noises."""

import jax.numpy as jnp
import numpy as np

import jquat as jq

COUNT, DT, EVERY = 10_000, 0.01, 20  # the attitude is measured at every 20th sample of the gyroscope
GYRO_NOISE, DRIFT, ATTITUDE_NOISE = 0.01, 1e-4, 0.02  # rad/s, rad/s in a step, rad

random, times = np.random.default_rng(0), DT * np.arange(COUNT)[:, None]
rate = np.sin(times * [0.7, 1.1, 0.4] + [0, 1, 2])
bias = np.array([0.05, -0.03, 0.02]) + np.cumsum(random.normal(0, DRIFT, (COUNT, 3)), 0)
truth = jq.integrate(jq.from_rotvec([1.0, -2.0, 0.5]), rate, DT)
gyro = jnp.asarray(rate + bias + random.normal(0, GYRO_NOISE, (COUNT, 3)))
measured = jq.plus(truth[::EVERY], random.normal(0, ATTITUDE_NOISE, (COUNT // EVERY + 1, 3)))


def dynamics(x, noise, t):
    q = jq.step(x["q"], gyro[t] - x["bias"] - GYRO_NOISE * noise[:3], DT)
    return {"q": q, "bias": x["bias"] + DRIFT * noise[3:]}


def cost(x, noise, t):
    misfit = jq.distance_sq(x["q"], measured[t // EVERY]) / ATTITUDE_NOISE**2
    return noise @ noise + jnp.where(t % EVERY == 0, misfit, 0)


guess = {
    "q": jq.interpolate(np.arange(0, COUNT + 1, EVERY), measured, np.arange(COUNT + 1)),
    "bias": jnp.zeros((COUNT + 1, 3)),
}
start, kinds = {"q": measured[0], "bias": jnp.zeros(3)}, {"q": "rotation", "bias": "vector"}
plan = jq.optim.trajectory(dynamics, cost, start, jnp.zeros((COUNT, 6)), kinds, states=guess, free=True)

print("converged:", plan.converged)
print(
    "RMS attitude error in degrees, from measurements with 2:",
    jnp.degrees(jq.distance_sq(plan.states["q"], truth).mean() ** 0.5),
)
print("RMS error of the bias, in rad/s:", jnp.mean((plan.states["bias"][:-1] - bias) ** 2) ** 0.5)
