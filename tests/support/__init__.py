"""Inputs and comparisons that the tests share."""

from contextlib import contextmanager

import jax
import numpy as np
from scipy.spatial.transform import Rotation

ONE = np.array([1.0, 0, 0, 0])
X, Y, Z = np.eye(3)
S = np.sqrt(0.5)


def directions(rng, *shape):
    v = rng.normal(size=shape)
    return v / np.linalg.norm(v, axis=-1, keepdims=True)


def quats(rng, *batch):
    return directions(rng, *batch, 4)


def scipy_of(q):
    return Rotation.from_quat(np.array(q, float), scalar_first=True)


def quat_of(rotation):
    return rotation.as_quat(scalar_first=True)


def turn(v):
    """Exp, by SciPy."""
    return quat_of(Rotation.from_rotvec(np.array(v, float)))


def assert_close(actual, expected, eps=16, atol=None):
    """Within `eps` of the dtype of `actual`, absolutely. NaN matches nothing."""
    actual = np.asarray(actual)
    atol = eps * np.finfo(actual.dtype).eps if atol is None else atol
    np.testing.assert_allclose(actual, expected, rtol=0, atol=atol, equal_nan=False)


def assert_same_rotation(actual, expected, eps=16, atol=None):
    sign = np.where((np.asarray(actual) * np.asarray(expected)).sum(-1, keepdims=True) < 0, -1, 1)
    assert_close(actual, sign * np.asarray(expected), eps, atol)


def central_difference(function, x, h=1e-5):
    """The Jacobian of a float64 function, with an error of about 1e-10."""
    x = np.asarray(x, float)
    steps = h * np.eye(x.size).reshape(x.size, *x.shape)
    columns = [(np.asarray(function(x + step)) - np.asarray(function(x - step))) / (2 * h) for step in steps]
    return np.stack(columns, -1).reshape(*columns[0].shape, *x.shape)


def coning(t, frame="body", cone=0.7, speed=2.0, xp=np):
    """The attitude and rate of coning motion, in closed form."""
    cos, sin, one = xp.cos(speed * t), xp.sin(speed * t), xp.ones_like(t)
    q = xp.stack([np.cos(cone / 2) * one, np.sin(cone / 2) * cos, np.sin(cone / 2) * sin, 0 * one], -1)
    spin = (np.cos(cone) - 1) * (1 if frame == "body" else -1)
    return q, speed * xp.stack([-np.sin(cone) * sin, np.sin(cone) * cos, spin * one], -1)


@contextmanager
def compilations():
    """Collect the time of each compilation by XLA."""
    seconds = []

    def listen(event, duration, **_):
        if event == "/jax/core/compile/backend_compile_duration":
            seconds.append(duration)

    jax.monitoring.register_event_duration_secs_listener(listen)
    try:
        yield seconds
    finally:
        jax.monitoring.unregister_event_duration_listener(listen)
