"""Calculus on whole states.

A state is any pytree of arrays. `kinds` says what each leaf is: `"vector"` (or `False`), `"rotation"` (or `True`),
`"rotation_xyzw"`, `"rotation_matrix"`, `"pose"`, a `concat`, or `"fixed"`. It is a pytree prefix of the state, or a
function that makes one from the state. Tangents of rotations and poses are in the body frame.
"""

from jquat.manifold._clips import interpolate
from jquat.manifold._derivatives import grad, hessian, jacobian, value_and_grad
from jquat.manifold._states import concat, minus, plus, step, zeros

__all__ = ["concat", "zeros", "plus", "minus", "grad", "value_and_grad", "jacobian", "hessian", "step", "interpolate"]
