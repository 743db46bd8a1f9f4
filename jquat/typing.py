"""The annotations of jquat's arguments, for use in your own signatures. Results are always `jax.Array`s."""

from jquat._arguments.types import (
    ArrayLike,
    Axes,
    BatchShape,
    Duration,
    Frame,
    Inertia,
    JointTypes,
    Keys,
    Mat3,
    Mat4,
    Mat9,
    Metric,
    OdeMethod,
    Outside,
    PairWeights,
    PerAxis,
    PerSample,
    Pose,
    Positions,
    PRNGKey,
    Quat,
    QueryTimes,
    Rates,
    Samples,
    SampleTimes,
    Scalar,
    StartTime,
    StepMethod,
    StepSizes,
    Times,
    Vec3,
    Vec6,
    Vectors,
    Velocities,
)

# fmt: off
__all__ = [
    "ArrayLike", "Scalar", "Vec3", "Quat", "Vec6", "Pose", "Mat3", "Mat4",
    "Mat9", "Inertia", "PerAxis", "Rates", "StepSizes", "Keys", "Vectors", "PairWeights",
    "Positions", "Velocities", "Samples", "PerSample", "SampleTimes", "Times", "StartTime", "Duration",
    "QueryTimes", "PRNGKey", "BatchShape", "JointTypes", "Frame", "Outside", "Axes", "StepMethod",
    "OdeMethod", "Metric",
]
# fmt: on
