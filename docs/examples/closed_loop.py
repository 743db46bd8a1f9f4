"""A Crazyflie flies a figure of eight past an obstacle, through gusts, with one step of the solver at each tick."""

import jax
import jax.numpy as jnp

import jquat as jq

KINDS, HORIZON, DT, RATE = ("vector", "vector", "rotation", "vector"), 25, 0.04, 2 * jnp.pi / 5
MASS, MOMENTS, THRUST = 0.033, jnp.array([1.395e-5, 1.395e-5, 2.173e-5]), 3.1582e-4  # kg, kg m², N per krpm²
MIXER = jnp.array([[1, -1, -1, 1], [-1, -1, 1, 1], [1, -1, 1, -1]]) * jnp.array([[0.0325], [0.0325], [0.02513]])
HOVER, UP, OBSTACLE, RADIUS = (MASS * 9.81 / 4 / THRUST) ** 0.5, jnp.array([0.0, 0, 1]), jnp.array([0.75, 0.35]), 0.25


def dynamics(x, krpm, t):  # x is the position, the velocity, the attitude and the rate
    def field(_, x):
        forces, (_, velocity, q, rate) = THRUST * krpm**2, x
        acceleration = jq.rotate(q, UP) * forces.sum() / MASS - 9.81 * UP
        return velocity, acceleration, rate, (MIXER @ forces - jnp.cross(rate, MOMENTS * rate)) / MOMENTS

    return jq.manifold.step(field, 0, x, DT, KINDS, method="midpoint")


def wanted(tick):
    return jnp.stack([jnp.sin(RATE * DT * tick), jnp.sin(2 * RATE * DT * tick) / 2, 1])


def tracking(x, tick):
    miss, slip = x[0] - wanted(tick), x[1] - (wanted(tick + 1) - wanted(tick - 1)) / (2 * DT)
    return 100 * miss @ miss + slip @ slip + jq.distance_sq(x[2], jq.identity()) + 0.05 * x[3] @ x[3]


def solve(x, guess, tick, most=18.0, price=1e4, **options):
    return jq.optim.trajectory(
        dynamics,
        lambda x, krpm, t: tracking(x, tick + t) + 0.1 * jnp.sum((krpm - HOVER) ** 2),
        *(x, guess, KINDS),
        final_cost=lambda x: 5 * tracking(x, tick + HORIZON),
        bounds=(0, most),
        penalty=lambda x, krpm, t: price * (RADIUS**2 - jnp.sum((x[0][:2] - OBSTACLE) ** 2)),  # a soft limit
        **options,
    )


def fly(gusts, max_steps, **options):
    def tick(carry, gust):
        x, plan, now = carry
        plan = solve(x, jq.optim.shift(plan), now, max_steps=jnp.where(now == 0, 100, max_steps), **options)
        position, velocity, q, rate = dynamics(x, plan.inputs[0], 0)
        return ((position, velocity + gust[:3], q, rate + 5 * gust[3:]), plan, now + 1), (x, plan)

    start = UP, jnp.zeros(3), jq.identity(), jnp.zeros(3)
    guess = solve(start, jnp.full((HORIZON, 4), HOVER), 0, max_steps=0)  # a plan to carry, with no solve
    return jax.lax.scan(tick, (start, guess, 0), gusts)[1]


if __name__ == "__main__":
    (positions, *_), _ = fly(0.02 * jax.random.normal(jax.random.key(0), (150, 6)), max_steps=1, hessian="cost")
    print("nearest to the obstacle's axis, in m:", jnp.linalg.norm(positions[:, :2] - OBSTACLE, axis=1).min())
    print("median miss, in m:", jnp.median(jnp.linalg.norm(positions - jax.vmap(wanted)(jnp.arange(150)), axis=1)))
