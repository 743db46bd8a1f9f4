"""The annotations of public functions. `boundary.public` reads them, and enforces what they say."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeAlias


@dataclass(frozen=True)
class Shape:
    """The trailing axes of an array argument. A named axis has one size throughout a call."""

    axes: tuple[int | str, ...]
    # "broadcast": with the other arguments' leading axes. "own": left as they are. "none": refused.
    leading: Literal["broadcast", "own", "none"] = "broadcast"
    stretches: bool = False  # the one axis may be absent, or of size 1
    outranks: bool = False  # needs more axes than the arguments before it
    # Time: stamps whose first "sets" the call's origin, stamps that it "reads" from, or a duration.
    clock: Literal["sets", "reads", "spans", None] = None
    hint: str = ""

    @property
    def rank(self) -> int:
        """How many axes have a fixed size."""
        return sum(isinstance(axis, int) for axis in self.axes)

    def __str__(self) -> str:
        axes = [*(["..."] if self.leading != "none" else []), *map(str, self.axes)]
        return f"({', '.join(axes)}{',' if axes == [*self.axes[:1]] else ''})"


# Callers pass arrays, numbers or nested lists, and get arrays. A function's body gets and returns a
# `Vector` in place of the axes of fixed size.
Scalar: TypeAlias = Annotated[Any, Shape(())]
Vec3: TypeAlias = Annotated[Any, Shape((3,))]
Quat: TypeAlias = Annotated[Any, Shape((4,))]
Vec6: TypeAlias = Annotated[Any, Shape((6,))]
Mat3: TypeAlias = Annotated[Any, Shape((3, 3))]

Rates: TypeAlias = Annotated[Any, Shape(("T", 3), outranks=True)]
StepSizes: TypeAlias = Annotated[Any, Shape(("T",), stretches=True)]
Keys: TypeAlias = Annotated[Any, Shape(("N", 4))]
Vectors: TypeAlias = Annotated[Any, Shape(("N", 3))]
PairWeights: TypeAlias = Annotated[Any, Shape(("N",), stretches=True)]
PerAxis: TypeAlias = Annotated[Any, Shape((3,), stretches=True)]

# For functions with an `axis`, which added leading axes would shift.
Samples: TypeAlias = Annotated[Any, Shape((4,), leading="own")]
PerSample: TypeAlias = Annotated[Any, Shape((), leading="own")]

# A body gets these as `stamps.Stamps`.
SampleTimes: TypeAlias = Annotated[Any, Shape(("T",), clock="sets")]
Times: TypeAlias = Annotated[Any, Shape(("N",), leading="none", clock="sets")]
StartTime: TypeAlias = Annotated[Any, Shape((), leading="none", clock="sets")]
Spacing: TypeAlias = Annotated[Any, Shape((), leading="none", clock="spans")]
QueryTimes: TypeAlias = Annotated[Any, Shape((), leading="own", clock="reads")]

Frame: TypeAlias = Literal["body", "world"]
Outside: TypeAlias = Literal["nan", "hold", "extrapolate"]
