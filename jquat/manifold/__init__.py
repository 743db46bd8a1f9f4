"""Calculus on whole states.

A state is any pytree of arrays. `kinds` gives each leaf's [kind][jquat.typing.Kind], so for a state `(q, omega)` it is
`("rotation", "vector")`. Tangents of rotations and poses are in the body frame.
"""

from jquat.manifold._clips import interpolate
from jquat.manifold._derivatives import grad, hessian, jacobian, value_and_grad
from jquat.manifold._states import concat, minus, plus, step, zeros

__all__ = ["concat", "zeros", "plus", "minus", "grad", "value_and_grad", "jacobian", "hessian", "step", "interpolate"]
