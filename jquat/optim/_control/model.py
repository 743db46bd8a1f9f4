"""The problem near a path, to second order.

A change of the path is one array `(T + 1, m + n)`: each step's input and then its state's tangent. The last step has no
input, so those numbers are zero. The constraints other than the dynamics are rows, held in one flat vector.
"""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from jquat._base.dense import apply, small_product
from jquat._base.packing import joined, store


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

    def stiffened(self, stiffness: Array, diagonal: Array, sides: int) -> tuple[Array, Array]:
        """Return the steps' Hessians and the last x's, plus `diagonal`, if a change r in a row costs ½ stiffness × r².

        Each step's last rows bound its inputs on that many `sides`, so they add only to the diagonal.
        """
        (steps, final), (horizon, n, size) = split(stiffness, self.rows.shape[:2]), self.dynamics.shape
        m = size - n
        count, eye = steps.shape[1] - sides * m, jnp.eye(size, dtype=diagonal.dtype)
        rows, last, bounds = self.rows[:, :count], self.final_rows[:, m:], steps[:, count:].reshape(horizon, sides, m)
        added = store(diagonal[None] + jnp.pad(bounds.sum(1), ((0, 0), (0, n))))[:, None] * eye[None]
        return (
            self.hessian[:-1] + small_product(rows.mT, steps[:, :count, None] * rows) + added,
            self.hessian[-1, m:, m:] + small_product(last.T, final[:, None] * last) + jnp.diag(diagonal[m:]),
        )


def split(rows: Array, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """Return the steps' rows, which have that `shape`, and the final ones."""
    return rows[: shape[0] * shape[1]].reshape(shape), rows[shape[0] * shape[1] :]
