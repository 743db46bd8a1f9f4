"""MuJoCo's position and velocity vectors, as a product of groups."""

from dataclasses import replace

import jax.numpy as jnp
import numpy as np
from jax import Array

from jquat._arguments.boundary import on_arrays
from jquat._arguments.errors import BadValue
from jquat._arguments.types import JointTypes
from jquat._base.invalid import nan_safe
from jquat._base.vectors import Vector
from jquat._groups.group import ROTATION, VECTOR, Group
from jquat._groups.product import product
from jquat._rotation.algebra import mul
from jquat._rotation.rotvec import from_rotvec, per_time
from jquat.mju._quaternions import normalize4, subQuat

# MuJoCo reads a zero quaternion as the identity.
_BALL = replace(
    ROTATION,
    name="ball joint",
    plus=on_arrays(lambda q, turn: mul(normalize4(q), from_rotvec(turn))),
    minus=on_arrays(subQuat),
)


def qpos_group(jnt_type: JointTypes, rotation: Group) -> Group:
    """Return the group of a model's `qpos`, with `rotation` for each quaternion."""
    members = {0: [VECTOR] * 3 + [rotation], 1: [rotation], 2: [VECTOR], 3: [VECTOR]}
    types = np.asarray(jnt_type)
    if types.ndim != 1 or not all(joint in members for joint in types.tolist()):
        raise BadValue(f"jnt_type is {jnt_type!r}, but needs a sequence of 0 (free), 1 (ball), 2 (slide) or 3 (hinge)")
    return product(tuple(member for joint in types.tolist() for member in members[joint]))


def integrate_positions(jnt_type: JointTypes, qpos: Array, qvel: Array, dt: Array) -> Array:
    group = qpos_group(jnt_type, _BALL)
    _require_size("qpos", qpos, group.size)
    _require_size("qvel", qvel, group.tangent_size)
    return group.plus(qpos, nan_safe(jnp.multiply)(qvel, dt[..., None]))


def differentiate_positions(jnt_type: JointTypes, dt: Array, qpos1: Array, qpos2: Array) -> Array:
    group = qpos_group(jnt_type, _BALL)
    _require_size("qpos1", qpos1, group.size)
    return nan_safe(per_time)(Vector(group.minus(qpos2, qpos1)), dt[..., None])[0]


def _require_size(name: str, vector: Array, size: int | None) -> None:
    if vector.shape[-1] != size:
        raise BadValue(f"{name} has shape {vector.shape}, but needs (..., {size}) for these joints")
