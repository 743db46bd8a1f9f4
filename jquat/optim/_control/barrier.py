"""The rows' slacks and multipliers, and what they add to a Newton step.

Each inequality c ≤ 0 becomes c + s = 0, with a slack s > 0 that the barrier -μ log s keeps positive. All rows but the
bounds are soft: a step may leave a residual in proportion to the change in the row's multiplier. So a linearisation
that cannot be met still gives a step, and the solution is the same.
"""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from jquat._base.dense import or_one


class Rows(NamedTuple):
    slacks: Array
    multipliers: Array
    softness: Array
    mu: Array
    is_equality: Array
    is_bound: Array  # whose slack is the distance to the bound, so that it has no residual
    is_off: Array  # zero, and moved by nothing

    @property
    def has_slack(self) -> Array:
        return ~self.is_equality & ~self.is_off

    def restarted(self, values: Array, sizes: Array, first: Array) -> "Rows":
        """Return the rows with slacks and multipliers that are safely positive. They start far from zero."""
        slacks = jnp.where(first, jnp.where(self.is_bound, -values, sizes), self.slacks)
        slacks = jnp.where(self.is_bound, slacks, jnp.maximum(slacks, -values))
        slacks = jnp.where(self.has_slack & (slacks > 0), slacks, sizes)
        central = self.mu / slacks
        positive = jnp.where(self.multipliers > 0, jnp.maximum(self.multipliers, 1e-4 * central), central)
        multipliers = jnp.where(self.is_off, 0, jnp.where(self.is_equality, self.multipliers, positive))
        return self._replace(slacks=slacks, multipliers=multipliers)

    def residuals(self, values: Array, slacks: Array) -> Array:
        inequalities = jnp.where(self.is_off, jnp.maximum(values, 0), values + slacks)
        return jnp.where(self.is_bound, 0, jnp.where(self.is_equality, values, inequalities))

    def springs(self, values: Array) -> tuple[Array, Array]:
        """Return each row's stiffness and force. After a change r, its multiplier is force + stiffness × r."""
        s, y = self.slacks, self.multipliers
        stiffness = jnp.where(self.is_off, 0, 1 / (self.softness + jnp.where(self.has_slack, s / y, 0)))
        return stiffness, y + stiffness * (self.residuals(values, s) + jnp.where(self.has_slack, self.mu / y - s, 0))

    def slack_steps(self, changes: Array, multipliers: Array) -> Array:
        """Return the step in each slack, from the `changes` in the rows and the new `multipliers`."""
        steps = jnp.where(self.is_bound, -changes, (self.mu - self.slacks * multipliers) / self.multipliers)
        return jnp.where(self.has_slack, steps, 0)

    def longest(self, positives: Array, steps: Array, margin: Array) -> Array:
        """Return the longest fraction of `steps` that leaves a `margin` of each slack, or of its multiplier."""
        return 1 / jnp.maximum(jnp.where(self.has_slack, -steps / positives, 0).max(initial=0) / (1 - margin), 1)

    def costs(self, values: Array, slacks: Array) -> tuple[Array, Array]:
        """Return the change in the barrier, and the augmented Lagrangian's terms in the residuals."""
        barrier = -self.mu * jnp.where(self.has_slack, jnp.log(slacks / self.slacks), 0).sum()
        residuals = self.residuals(values, slacks)
        return barrier, jnp.sum(residuals * (self.multipliers + residuals / or_one(self.softness) / 2))

    def gap(self) -> Array:
        """Return how far the slacks and the multipliers are from complementary."""
        return jnp.where(self.has_slack, jnp.abs(self.slacks * self.multipliers - self.mu), 0).max(initial=0)
