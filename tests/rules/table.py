"""Every public function, with the kinds of argument that it takes."""

from collections.abc import Callable
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np

import jquat as jq
from tests.support import quats, scipy_of, turn


class Kind(NamedTuple):
    """How to draw an argument, and which rules apply to it."""

    draw: Callable  # (rng, batch shape) -> array
    any_length: bool = False  # scaling it changes nothing
    zero_is_invalid: bool = False
    has_fixed_axis: bool = True


class Case(NamedTuple):
    call: Callable
    kinds: tuple[Kind, ...]
    unit: bool = False  # the first result is a rotation
    passes_through: bool = (
        False  # plain arithmetic: an inf may stay an inf, and NaN spoils only what it touches
    )


def normal(*shape, scale=1.0, **rules):
    return Kind(lambda rng, batch: scale * rng.normal(size=(*batch, *shape)), **rules)


def cluster(rng, batch, count=5):
    """Attitudes close enough for curves and means to be unique, with random signs."""
    signs = rng.choice([-1, 1], (*batch, count, 1))
    return signs * np.asarray(jq.mul(quats(rng, *batch, 1), turn(0.4 * rng.normal(size=(*batch, count, 3)))))


ROTATION = Kind(lambda rng, batch: quats(rng, *batch), any_length=True, zero_is_invalid=True)
ROTATIONS = Kind(cluster, any_length=True, zero_is_invalid=True)
QUATERNION = normal(4)
NONZERO = normal(4, zero_is_invalid=True)
VECTOR = normal(3)
AXIS = normal(3, any_length=True, zero_is_invalid=True)
RATES = normal(5, 3)
SCALAR = Kind(lambda rng, batch: rng.uniform(0.2, 0.8, batch), has_fixed_axis=False)
DURATION = SCALAR._replace(zero_is_invalid=True)
MATRIX = Kind(lambda rng, batch: scipy_of(quats(rng, *batch)).as_matrix(), zero_is_invalid=True)

TIMES = np.array([0.0, 0.4, 0.7, 1.3, 1.5])
QUERIES = np.array([0.0, 0.2, 0.7, 1.0, 1.4, 1.5])


def case(function, *kinds, **rules):
    return Case(function, kinds, **rules)


def steered(q0, omega):
    omega = jnp.asarray(omega)
    return jq.integrate_ode(
        lambda t, q: jq.rotate_inv(q, omega.astype(q.dtype)) * jnp.cos(t).astype(q.dtype),
        q0,
        TIMES,
        method="midpoint",
    )


CASES = {
    "pure": case(jq.pure, VECTOR, passes_through=True),
    "mul": case(jq.mul, QUATERNION, QUATERNION, passes_through=True),
    "conj": case(jq.conj, QUATERNION, passes_through=True),
    "norm": case(jq.norm, QUATERNION, passes_through=True),
    "inv": case(jq.inv, NONZERO),
    "normalize": case(jq.normalize, ROTATION, unit=True),
    "is_valid": case(jq.is_valid, ROTATION),
    "rotate": case(jq.rotate, ROTATION, VECTOR),
    "rotate_inv": case(jq.rotate_inv, ROTATION, VECTOR),
    "from_rotvec": case(jq.from_rotvec, VECTOR, unit=True),
    "to_rotvec": case(jq.to_rotvec, ROTATION),
    "quat2vel": case(jq.quat2vel, ROTATION, DURATION),
    "from_axis_angle": case(jq.from_axis_angle, AXIS, SCALAR, unit=True),
    "to_axis_angle": case(jq.to_axis_angle, ROTATION),
    "power": case(jq.power, ROTATION, SCALAR, unit=True),
    "to_matrix": case(jq.to_matrix, ROTATION),
    "from_matrix": case(jq.from_matrix, MATRIX, unit=True),
    "from_xyzw": case(jq.from_xyzw, QUATERNION, passes_through=True),
    "to_xyzw": case(jq.to_xyzw, QUATERNION, passes_through=True),
    "canonical": case(jq.canonical, QUATERNION, passes_through=True),
    "unflip": case(jq.unflip, Kind(cluster), passes_through=True),
    "relative": case(jq.relative, ROTATION, ROTATION, unit=True),
    "minus": case(jq.minus, ROTATION, ROTATION),
    "plus": case(jq.plus, ROTATION, VECTOR, unit=True),
    "angle": case(jq.angle, ROTATION),
    "distance": case(jq.distance, ROTATION, ROTATION),
    "distance_sq": case(jq.distance_sq, ROTATION, ROTATION),
    "chordal_distance_sq": case(jq.chordal_distance_sq, ROTATION, ROTATION),
    "isclose": case(lambda a, b: jq.isclose(a, b, atol=3.1), ROTATION, ROTATION),
    "derivative": case(jq.derivative, QUATERNION, VECTOR, passes_through=True),
    "step": case(jq.step, ROTATION, VECTOR, SCALAR, unit=True),
    "integrate": case(lambda q0, omega: jq.integrate(q0, omega, 0.3), ROTATION, RATES, unit=True),
    "integrate_samples": case(
        lambda q0, omega: jq.integrate_samples(q0, omega, TIMES), ROTATION, RATES, unit=True
    ),
    "integrate_ode": case(steered, ROTATION, VECTOR._replace(has_fixed_axis=False), unit=True),
    "angular_velocity": case(lambda q: jq.angular_velocity(q, 0.5), ROTATIONS),
    "slerp": case(jq.slerp, ROTATION, ROTATION, SCALAR, unit=True),
    "nlerp": case(jq.nlerp, ROTATION, ROTATION, SCALAR, unit=True),
    "interpolate": case(lambda keys: jq.interpolate(TIMES, keys, QUERIES), ROTATIONS, unit=True),
}

# These take a shape and a dtype, and no array.
MAKERS = {"identity": jq.identity}
