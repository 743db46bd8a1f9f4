"""The rotation nearest to a matrix."""

from jquat._arguments.boundary import public
from jquat._arguments.types import Mat3, Quat
from jquat._base.invalid import nan_unless
from jquat._estimate.solver import best_rotation


@public
def nearest_rotation(m: Mat3) -> Quat:
    """Return the q that minimises ‖to_matrix(q) - m‖, with w ≥ 0. `(..., 3, 3) -> (..., 4)`.

    `m` may have either determinant, but not be zero. In a tie, such as a plain reflection, the result is
    one of the nearest and its gradient is finite.

    Examples:
        >>> jq.to_rotvec(jq.nearest_rotation([[1, 1, 0], [0, 1, 0], [0, 0, 1]]))
        Array([ 0.    ,  0.    , -0.4636], dtype=float32)
    """
    q, solvable = best_rotation(m)
    return nan_unless(solvable, q)
