"""A small problem, stopped between the stages of a step."""

import jax
import jax.numpy as jnp
import numpy as np

from jquat._base.tracing import traced
from jquat._groups.group import VECTOR
from jquat.optim._control import direction, interior_point, subproblem
from jquat.optim._control.transcription import Path, Transcription


def nothing(*_):
    return jnp.zeros(0)


def posed_at(inputs, cost, limit=nothing, goal=nothing, gain=1.0, **changes):
    """Return the iterate, the subproblem and the direction, for x′ = x + gain × u from 0 and along `inputs`."""
    start, inputs = [jnp.zeros(inputs.shape[1])], jnp.asarray(inputs, float)
    path = Path([gain * jnp.pad(jnp.cumsum(inputs, 0), ((1, 0), (0, 0)))], inputs)

    def step(x, u, t):
        return [x[0] + gain * u], cost(x[0], u), nothing(), limit(x[0], u), nothing()

    functions = (
        traced(step, start, inputs[0], 0),
        traced(lambda x: [0 * x[0][0], goal(x[0]), nothing(), nothing()], start),
    )
    problem = Transcription(*functions, start, (), (VECTOR,), (False,), True)
    kinds = problem.kinds(path)
    now = interior_point.cold_start(problem, kinds, path)._replace(**jax.tree.map(jnp.asarray, changes))
    now, posed = subproblem.pose(problem, kinds, now, problem.model(path, jnp.ones(()), now.costates, now.multipliers))
    return now, posed, direction.newton(now, posed)


def bowl(x, u):
    return jnp.sum((u - np.float64(1)) ** 2)


def run(function, *args):
    return jax.device_get(jax.jit(function)(*args))
