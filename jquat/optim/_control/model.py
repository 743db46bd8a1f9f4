"""The problem near a path, to second order.

A change of the path is one array `(T + 1, m + n)`: each step's input and then its state's tangent. The last step has no
input, so those numbers are zero. The constraints other than the dynamics are rows, held in one flat vector.
"""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from jquat._base.dense import apply, small_product
from jquat._base.packing import joined


class Values(NamedTuple):
    cost: Array
    defects: Array  # (T, n): where the dynamics arrive, minus the next state
    rows: Array


class Model(NamedTuple):
    values: Values
    gradient: Array  # (T + 1, m + n), of the cost
    hessian: Array  # (T + 1, m + n, m + n), of the Lagrangian
    dynamics: Array  # (T, n, m + n)
    rows: Array  # (T, rows, m + n)
    final_rows: Array  # (rows, m + n)

    def absolute(self) -> "Model":
        """Return the model whose products add up the sizes of their terms."""
        return Model(self.values, *map(jnp.abs, self[1:]))

    def along(self, change: Array) -> Array:
        """Return what `change` does to each row, to first order."""
        return joined([apply(self.rows, change[:-1]).ravel(), apply(self.final_rows, change[-1])])

    def on_defects(self, change: Array) -> Array:
        return apply(self.dynamics, change[:-1]) - change[1:, -self.dynamics.shape[1] :]

    def arriving(self, sizes: Array) -> Array:
        """Return the size of each defect's terms, for an absolute model."""
        return apply(self.dynamics, sizes[:-1]) + sizes[1:, -self.dynamics.shape[1] :]

    def pulled_back(self, costates: Array, multipliers: Array) -> Array:
        """Return the gradient of costates · (where the dynamics arrive) + multipliers · rows."""
        steps, final = split(multipliers, self.rows.shape[:2])
        steps = apply(self.dynamics.mT, costates) + apply(self.rows.mT, steps)
        return joined([steps, apply(self.final_rows.mT, final)[None]])

    def forces(self, costates: Array, multipliers: Array) -> Array:
        """Return the constraints' part of the Lagrangian's gradient."""
        return self.pulled_back(costates, multipliers) - self.on_next_states(costates)

    def on_next_states(self, series: Array) -> Array:
        return jnp.pad(series, ((1, 0), (self.gradient.shape[1] - series.shape[1], 0)))

    def stiffened(self, stiffness: Array, diagonal: Array) -> Array:
        """Return the Hessian plus `diagonal`, where a change r in a row also costs ½ stiffness × r²."""
        steps, final = split(stiffness, self.rows.shape[:2])
        steps = small_product(self.rows.mT, steps[..., None] * self.rows)
        final = small_product(self.final_rows.mT, final[:, None] * self.final_rows)
        return self.hessian + joined([steps, final[None]]) + jnp.diag(diagonal)[None]


def split(rows: Array, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """Return the steps' rows, which have that `shape`, and the final ones."""
    return rows[: shape[0] * shape[1]].reshape(shape), rows[shape[0] * shape[1] :]
