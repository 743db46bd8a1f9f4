"""Model-predictive attitude control, whose cost weights optax learns through the solver, from an expert's flight."""

import jax
import jax.numpy as jnp
import optax

import jquat as jq

KINDS, HORIZON, STEPS, DT = ("rotation", "vector"), 10, 12, 0.2


def dynamics(x, acceleration, t):
    rate = x[1] + DT * acceleration
    return jq.step(x[0], rate, DT), rate


def fly(log_weights):
    """Return the inputs of the closed loop. Each plan, moved on by a step, is the next one's guess."""
    pointing, braking = jnp.exp(log_weights)

    def cost(x, u, t):
        return pointing * jq.distance_sq(x[0], jq.identity()) + braking * x[1] @ x[1] + u @ u

    def solve(x, guess, **options):
        return jq.optim.trajectory(dynamics, cost, x, guess, KINDS, bounds=(-1.5, 1.5), **options)

    def control(state, _):
        x, plan = state
        plan = solve(x, jq.optim.shift(plan))
        return (dynamics(x, plan.inputs[0], 0), plan), plan.inputs[0]

    start = jq.from_rotvec([1.5, -1.0, 0.5]), jnp.array([0, 0.5, 0.5])
    guess = solve(start, jnp.zeros((HORIZON, 3)), max_steps=0)
    return jax.lax.scan(control, (start, guess), length=STEPS)[1]


@jax.jit
def train(log_weights, state, expert):
    def loss(log_weights):
        inputs = fly(log_weights)
        return jnp.mean((inputs - expert) ** 2), inputs

    gradient, inputs = jax.grad(loss, has_aux=True)(log_weights)
    updates, state = optimizer.update(gradient, state)
    return optax.apply_updates(log_weights, updates), state, inputs


optimizer, log_weights = optax.adam(optax.cosine_decay_schedule(0.1, 300), b2=0.9), jnp.zeros(2)
state = optimizer.init(log_weights)
*_, expert = train(jnp.log(jnp.array([8.0, 2.0])), state, jnp.zeros((STEPS, 3)))
for _ in range(300):
    log_weights, state, _ = train(log_weights, state, expert)
print("weights learned, where the expert's are 8 and 2:", jnp.exp(log_weights))
