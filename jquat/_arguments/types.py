"""The annotations of public functions. Type checkers read the type, and `boundary.public` enforces the `Shape`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Protocol, TypeAlias

import jax
import numpy as np


@dataclass(frozen=True, repr=False)
class Shape:
    """The trailing axes of an array argument. A named axis has one size throughout a call."""

    axes: tuple[int | str, ...]
    # "broadcast": with the other arguments' leading axes. "own": left as they are. "none": refused.
    leading: Literal["broadcast", "own", "none"] = "broadcast"
    may_be_scalar: bool = False  # the one axis may be absent, or of size 1
    needs_more_axes: bool = False  # than each argument before it
    # The stamps whose first is the call's "origin", other "stamps" on that clock, or a "duration".
    time: Literal["origin", "stamps", "duration", None] = None
    hint: str = ""

    @property
    def rank(self) -> int:
        """How many axes have a fixed size."""
        return sum(isinstance(axis, int) for axis in self.axes)

    @property
    def is_elementwise(self) -> bool:
        return self.rank == len(self.axes) and self.leading == "broadcast"

    def __repr__(self) -> str:
        axes = [*(["..."] if self.leading != "none" else []), *map(str, self.axes)]
        return f"({', '.join(axes)}{',' if axes == [*self.axes[:1]] else ''})"


class _HasArray(Protocol):
    def __array__(self) -> Any: ...


_Item: TypeAlias = jax.Array | np.ndarray | _HasArray | float
# The depth is limited, because a string would pass for a sequence nested without end.
_Nested: TypeAlias = Sequence[_Item | Sequence[_Item | Sequence[_Item | Sequence[_Item]]]]
ArrayLike: TypeAlias = _Item | _Nested
"""An array, a number, or nested lists of them."""
_WithAxes: TypeAlias = jax.Array | np.ndarray | _HasArray | _Nested

Scalar: TypeAlias = Annotated[ArrayLike, Shape(())]
"""One number per item, `(...)`."""
Vec3: TypeAlias = Annotated[_WithAxes, Shape((3,))]
"""Vectors, `(..., 3)`."""
Quat: TypeAlias = Annotated[_WithAxes, Shape((4,))]
"""Quaternions, `(..., 4)`."""
Vec6: TypeAlias = Annotated[_WithAxes, Shape((6,))]
"""Twists and other vectors of six numbers, `(..., 6)`."""
Pose: TypeAlias = Annotated[_WithAxes, Shape((7,))]
"""Poses, `(..., 7)`: a position, then a quaternion."""
DualQuat: TypeAlias = Annotated[_WithAxes, Shape((8,))]
"""Dual quaternions, `(..., 8)`."""
Mat3: TypeAlias = Annotated[_WithAxes, Shape((3, 3))]
"""Matrices, `(..., 3, 3)`."""
Mat4: TypeAlias = Annotated[_WithAxes, Shape((4, 4))]
"""Homogeneous matrices, `(..., 4, 4)`."""
Mat9: TypeAlias = Annotated[_WithAxes, Shape((9,))]
"""Matrices row by row, `(..., 9)`."""
Inertia: TypeAlias = Annotated[_WithAxes, Shape((3, 3), hint="; for principal moments, use jnp.diag")]
"""Inertia tensors, `(..., 3, 3)`."""
PerAxis: TypeAlias = Annotated[ArrayLike, Shape((3,), may_be_scalar=True)]
"""One number for each axis, `(..., 3)`, or one for all three."""

Rates: TypeAlias = Annotated[_WithAxes, Shape(("T", 3), needs_more_axes=True)]
"""A vector for each step, `(..., T, 3)`, with more axes than the arguments before it."""
Wrenches: TypeAlias = Annotated[_WithAxes, Shape(("T", 6), needs_more_axes=True)]
"""A force and a torque for each step, `(..., T, 6)`, with more axes than the arguments before it."""
StepSizes: TypeAlias = Annotated[ArrayLike, Shape(("T",), may_be_scalar=True)]
"""The length of each step, `(..., T)`, or one for all."""
Keys: TypeAlias = Annotated[_WithAxes, Shape(("N", 4))]
"""A series of attitudes, `(..., N, 4)`."""
PoseKeys: TypeAlias = Annotated[_WithAxes, Shape(("N", 7))]
"""A series of poses, `(..., N, 7)`."""
Symmetries: TypeAlias = Annotated[_WithAxes, Shape(("G", 4), leading="none")]
"""The rotations that leave a body looking the same, `(G, 4)`."""
Vectors: TypeAlias = Annotated[_WithAxes, Shape(("N", 3))]
"""A set of vectors or points, `(..., N, 3)`."""
PairWeights: TypeAlias = Annotated[ArrayLike, Shape(("N",), may_be_scalar=True)]
"""The weight of each pair, `(..., N)`, or one for all."""
Residuals: TypeAlias = Annotated[_WithAxes, Shape(("m",))]
"""Residual vectors of any size, `(..., m)`."""
Positions: TypeAlias = Annotated[_WithAxes, Shape(("nq",))]
"""MuJoCo's `qpos`, `(..., nq)`."""
Velocities: TypeAlias = Annotated[_WithAxes, Shape(("nv",))]
"""MuJoCo's `qvel`, `(..., nv)`."""

# For functions with an `axis`, which added leading axes would shift.
Samples: TypeAlias = Annotated[_WithAxes, Shape((4,), leading="own")]
"""Attitudes, `(..., 4)`, with the samples along `axis`."""
PoseSamples: TypeAlias = Annotated[_WithAxes, Shape((7,), leading="own")]
"""Poses, `(..., 7)`, with the samples along `axis`."""
PerSample: TypeAlias = Annotated[ArrayLike, Shape((), leading="own")]
"""One number per sample: 1-D along `axis`, or shaped like the samples less their last axis."""

SampleTimes: TypeAlias = Annotated[_WithAxes, Shape(("T",), time="origin")]
"""The time stamps of samples, `(..., T)`."""
Times: TypeAlias = Annotated[_WithAxes, Shape(("N",), leading="none", time="origin")]
"""Time stamps that the batch shares, `(N,)`."""
StartTime: TypeAlias = Annotated[ArrayLike, Shape((), leading="none", time="origin")]
"""One time stamp."""
Duration: TypeAlias = Annotated[ArrayLike, Shape((), leading="none", time="duration")]
"""One length of time, in the stamps' unit."""
QueryTimes: TypeAlias = Annotated[ArrayLike, Shape((), leading="own", time="stamps")]
"""The times at which to evaluate a curve, `()` or `(M,)`."""

PRNGKey: TypeAlias = Annotated[jax.Array, "random key"]
"""A key from `jax.random`."""
BatchShape: TypeAlias = int | Sequence[int]
"""The leading axes of a result."""
JointTypes: TypeAlias = Sequence[int] | np.ndarray | jax.Array
"""A MuJoCo model's `jnt_type`. It is static."""
Frame: TypeAlias = Literal["body", "world"]
"""The axes that a turn or a rate is about."""
Outside: TypeAlias = Literal["nan", "hold", "extrapolate"]
"""What a curve gives beyond its ends."""
Axes: TypeAlias = Literal["xyz", "xzy", "yxz", "yzx", "zxy", "zyx", "xyx", "xzx", "yxy", "yzy", "zxz", "zyz"]
"""The axes of Euler angles, in the order of turning."""
StepMethod: TypeAlias = Literal["exp", "normalized_euler"]
"""How a constant rate becomes a turn."""
OdeMethod: TypeAlias = Literal["exp", "midpoint", "rkmk4"]
"""A Runge-Kutta-Munthe-Kaas scheme, of order 1, 2 or 4."""
Mode: TypeAlias = Literal["forward", "reverse"]
"""How a Jacobian is taken."""
Loss: TypeAlias = Literal["cauchy", "huber"]
"""A robust loss, as SciPy names it."""
Metric: TypeAlias = Literal["chordal", "geodesic"]
"""The distance that a mean minimises."""
