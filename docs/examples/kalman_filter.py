"""A multiplicative Kalman filter for attitude and gyroscope bias, with its noise levels tuned by gradient."""

import jax
import jax.numpy as jnp
import optax

import jquat as jq

DT, STEPS, BIAS = 0.02, 1500, jnp.array([0.05, -0.03, 0.02])
NOISE = jnp.array([0.1, 0.02])  # of the gyroscope in rad/s, and of the direction sensors
DIRECTIONS = jnp.array([[0, 0, 1.0], [0.6, 0, -0.8]])  # gravity and the magnetic field, in the world
STATE = ("rotation", "vector")  # attitude and bias: 7 numbers, with 6 in the tangent


def predict(x, gyro):
    q, bias = x
    return jq.step(q, gyro - bias, DT), bias


def observe(x):
    return jq.rotate_inv(x[0], DIRECTIONS).ravel()


def run_filter(log_noise, gyro, seen):
    """Return the mean negative log likelihood of the measurements, and the last state."""
    gyro_variance, sensor_variance = jnp.exp(2 * log_noise)

    def advance(belief, sample):
        x, P = belief
        F = jq.manifold.jacobian(predict, STATE, STATE)(x, sample[0])
        x, P = predict(x, sample[0]), F @ P @ F.T + jnp.diag(jnp.repeat(jnp.array([gyro_variance * DT**2, 0]), 3))
        H = jq.manifold.jacobian(observe, STATE)(x)
        innovation, S = sample[1] - observe(x), H @ P @ H.T + sensor_variance * jnp.eye(6)
        K = jnp.linalg.solve(S, H @ P).T
        x = jq.manifold.plus(x, tuple(jnp.split(K @ innovation, 2)), STATE)
        surprise = innovation @ jnp.linalg.solve(S, innovation) + jnp.linalg.slogdet(S)[1]
        return (x, P - K @ S @ K.T), surprise / 2

    (x, _), surprises = jax.lax.scan(advance, ((jq.identity(), jnp.zeros(3)), 0.01 * jnp.eye(6)), (gyro, seen))
    return surprises.mean(), x


jax.config.update("jax_default_matmul_precision", "highest")  # a GPU's default has three digits
omega = jnp.sin(DT * jnp.arange(STEPS)[:, None] * jnp.array([0.7, 1.1, 1.9]))
truth, noise = jq.integrate(jq.identity(), omega, DT)[1:], jax.random.normal(jax.random.key(0), (STEPS, 9))
gyro = omega + BIAS + NOISE[0] * noise[:, :3]
seen = jax.vmap(lambda q: observe((q, BIAS)))(truth) + NOISE[1] * noise[:, 3:]

gradient = jax.jit(jax.grad(run_filter, has_aux=True))
log_noise, optimizer = jnp.log(jnp.array([0.5, 0.1])), optax.adam(optax.cosine_decay_schedule(0.3, 60), b1=0.6, b2=0.9)
state = optimizer.init(log_noise)
for _ in range(60):
    slopes, (q, bias) = gradient(log_noise, gyro, seen)
    updates, state = optimizer.update(slopes, state)
    log_noise += updates

print("noise levels:", jnp.exp(log_noise))
print("bias:", bias)
print("attitude error in degrees:", jnp.degrees(jq.distance(q, truth[-1])))
