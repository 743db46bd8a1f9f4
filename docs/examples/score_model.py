"""A small score model learns a distribution of attitudes with three modes, and draws from it by reverse diffusion."""

import jax
import jax.numpy as jnp
import optax
from matplotlib.figure import Figure

import jquat as jq

MODES, SHARES = jq.from_rotvec([[0, 0, 0], [0, 0.7, 2.0], [0.5, -0.8, -1.8]]), jnp.array([0.5, 0.3, 0.2])
SIGMAS, WIDTH, UPDATES = jnp.geomspace(2.5, 0.02, 200), 0.1, 3000


def data(key, count):
    keys = jax.random.split(key)
    return jq.random_normal(keys[0], jax.random.choice(keys[1], MODES, (count,), p=SHARES), WIDTH)


def score(layers, q, sigma):  # the gradient of the log density at noise level sigma, in the body frame
    x = jnp.hstack([jq.to_matrix(q).reshape(-1, 9), jnp.log(sigma)[:, None], jnp.ones((len(q), 1))])
    return jax.nn.silu(jax.nn.silu(x @ layers[0]) @ layers[1]) @ layers[2] / sigma[:, None]


def train(state, key):
    (layers, moments), keys = state, jax.random.split(key, 3)
    clean, sigma = data(keys[0], 256), jax.random.choice(keys[1], SIGMAS, (256,))
    noisy = jq.random_igso3(keys[2], clean, sigma)
    target = jax.vmap(jq.manifold.grad(jq.igso3_log_prob, "rotation"))(noisy, clean, sigma)
    gradient = jax.grad(lambda layers: jnp.mean((sigma[:, None] * (score(layers, noisy, sigma) - target)) ** 2))
    updates, moments = optimizer.update(gradient(layers), moments)
    return (optax.apply_updates(layers, updates), moments), None


def denoise(q, step):
    key, sigma, variance = step
    drift = variance * score(layers, q, jnp.full(len(q), sigma))
    return jq.random_normal(key, jq.plus(q, drift), jnp.sqrt(variance)), None


layers = [jax.random.normal(jax.random.key(m + n), (m, n)) / m**0.5 for m, n in [(11, 64), (64, 64), (64, 3)]]
optimizer = optax.adam(optax.cosine_decay_schedule(0.01, UPDATES))
(layers, _), _ = jax.lax.scan(train, (layers, optimizer.init(layers)), jax.random.split(jax.random.key(0), UPDATES))

steps = jax.random.split(jax.random.key(UPDATES), len(SIGMAS) - 1), SIGMAS[:-1], -jnp.diff(SIGMAS**2)
draws, _ = jax.lax.scan(denoise, jq.uniform_grid(2000), steps)
distances = jq.distance(draws[:, None], MODES)
print("share of the draws at each mode:", jnp.mean(distances < 5 * WIDTH, axis=0))
print("their spread on each axis:", jnp.median(distances.min(axis=1)) / 1.538)  # the median length of a normal vector

figure = Figure(figsize=(9, 3), layout="constrained")
for panel, (title, q) in zip(
    figure.subplots(1, 2), {"data": data(steps[0][0], 2000), "draws": draws}.items(), strict=True
):
    yaw, pitch, roll = jnp.degrees(jq.to_euler(q, "zyx", intrinsic=True)).T
    dots = panel.scatter(yaw, pitch, 3, roll, vmin=-90, vmax=90)
    panel.set(title=title, xlabel="yaw (°)", ylabel="pitch (°)", xlim=(-180, 180), ylim=(-90, 90))
figure.colorbar(dots, label="roll (°)")
figure.savefig("score_model.png")
