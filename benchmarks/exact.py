"""The kernels' formulas in mpmath, and the measure of accuracy that the tests and the benchmark share.

A formula takes lists of `mpf`. It also takes `at`, its arguments at the base point, and chooses the short
arc there, so that its derivatives at a half turn are the one-sided ones.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any

import jax
import jax.numpy as jnp
import mpmath as mp
import numpy as np

Numbers = list[Any]
Formula = Callable[..., Numbers]
Arguments = tuple[tuple[float, ...], ...]


def mul(a: Numbers, b: Numbers) -> Numbers:
    vector = [a[0] * b[i] + b[0] * a[i] + a[j] * b[k] - a[k] * b[j] for i, j, k in [(1, 2, 3), (2, 3, 1), (3, 1, 2)]]
    return [a[0] * b[0] - mp.fdot(a[1:], b[1:]), *vector]


def conj(q: Numbers) -> Numbers:
    return [q[0], *(-x for x in q[1:])]


def unit(v: Numbers) -> Numbers:
    return [x / mp.norm(v) for x in v]


def from_rotvec(v: Numbers, at: Any = None) -> Numbers:
    return [mp.cos(mp.norm(v) / 2), *(mp.sinc(mp.norm(v) / 2) / 2 * x for x in v)]


def to_rotvec(q: Numbers, at: Sequence[Numbers]) -> Numbers:
    w, *u = q if at[0][0] >= 0 else [-x for x in q]
    return [(2 * mp.atan2(mp.norm(u), w) / mp.norm(u) if any(u) else 0) * x for x in u]


def quat2vel(q: Numbers, dt: Numbers, at: Sequence[Numbers]) -> Numbers:
    return [x / dt[0] for x in to_rotvec(q, at)]


def plus(q: Numbers, delta: Numbers, at: Any = None) -> Numbers:
    return mul(unit(q), from_rotvec(delta))


def minus(target: Numbers, origin: Numbers, at: Sequence[Numbers]) -> Numbers:
    return to_rotvec(mul(conj(origin), target), [[mp.fdot(at[0], at[1])]])


def slerp(a: Numbers, b: Numbers, t: Numbers, at: Sequence[Numbers]) -> Numbers:
    return plus(a, [t[0] * x for x in minus(b, a, at)])


def left_jacobian(v: Numbers, at: Any = None) -> Numbers:
    """Sum hat(v)ⁿ / (n + 1)!, which shares no formula with jquat's."""
    hat = _hat(v)
    odd, even = (
        mp.hyper([1], [mp.mpf(n + 1) / 2, mp.mpf(n + 2) / 2], -mp.fdot(v, v) / 4) / mp.factorial(n) for n in (2, 3)
    )
    return list(mp.eye(3) + odd * hat + even * hat * hat)


def right_jacobian(v: Numbers, at: Any = None) -> Numbers:
    return left_jacobian([-x for x in v])


def left_jacobian_inv(v: Numbers, at: Any = None) -> Numbers:
    entries = left_jacobian(v)
    return list(mp.matrix([entries[:3], entries[3:6], entries[6:]]) ** -1)


def right_jacobian_inv(v: Numbers, at: Any = None) -> Numbers:
    return left_jacobian_inv([-x for x in v])


def pose_exp(twist: Numbers, at: Any = None) -> Numbers:
    entries = left_jacobian(twist[3:])
    return [*(mp.fdot(entries[i : i + 3], twist[:3]) for i in (0, 3, 6)), *from_rotvec(twist[3:])]


def pose_log(p: Numbers, at: Sequence[Numbers]) -> Numbers:
    turn = to_rotvec(p[3:], [at[0][3:]])
    entries = left_jacobian_inv(turn)
    return [*(mp.fdot(entries[i : i + 3], p[:3]) for i in (0, 3, 6)), *turn]


def pose_left_jacobian(twist: Numbers, at: Any = None) -> Numbers:
    """Sum ad(twist)ⁿ / (n + 1)!. The powers beyond the fourth follow from ad (ad² + θ²)² = 0."""
    ad, square = mp.zeros(6), mp.fdot(twist[3:], twist[3:])
    ad[:3, :3] = ad[3:, 3:] = _hat(twist[3:])
    ad[:3, 3:] = _hat(twist[:3])
    weights, power, n = [mp.mpf(0)] * 5, [mp.mpf(1), 0, 0, 0, 0], 0
    while max(map(abs, power)) > mp.eps:
        n += 1
        weights = [weight + term for weight, term in zip(weights, power, strict=True)]
        a, b, c, d, e = (term / (n + 1) for term in power)
        power = [0, a - square**2 * e, b, c - 2 * square * e, d]
    result = mp.zeros(6)
    for weight in weights[::-1]:
        result = result * ad + weight * mp.eye(6)
    return list(result)


def pose_right_jacobian(twist: Numbers, at: Any = None) -> Numbers:
    return pose_left_jacobian([-x for x in twist])


def pose_left_jacobian_inv(twist: Numbers, at: Any = None) -> Numbers:
    entries = pose_left_jacobian(twist)
    return list(mp.matrix([entries[i : i + 6] for i in range(0, 36, 6)]) ** -1)


def pose_right_jacobian_inv(twist: Numbers, at: Any = None) -> Numbers:
    return pose_left_jacobian_inv([-x for x in twist])


def _hat(v: Numbers) -> Any:
    return mp.matrix([[0, -v[2], v[1]], [v[2], 0, -v[0]], [-v[1], v[0], 0]])


@cache  # forward and reverse mode, and every library, are held to the same
def true_derivatives(formula: Formula, point: Arguments, direction: Arguments, order: int) -> np.ndarray:
    """Return the value and the derivatives along `direction`, by central differences at 200 digits."""
    with mp.workdps(200):
        at, along = ([list(map(mp.mpf, numbers)) for numbers in arguments] for arguments in (point, direction))
        h, reach = mp.mpf(10) ** -25, range(-order, order + 1)
        moved = {
            i: [[x + i * h * d for x, d in zip(*pair, strict=True)] for pair in zip(at, along, strict=True)]
            for i in reach
        }
        samples = {i: mp.matrix(formula(*moved[i], at=at)) for i in reach}
        differences = [
            sum((-1) ** j * mp.binomial(n, j) * samples[n - 2 * j] for j in range(n + 1)) / (2 * h) ** n
            for n in range(order + 1)
        ]
        return np.array([[float(x) for x in difference] for difference in differences])


def jax_derivatives(
    function: Callable[..., Any], points: Any, directions: Any, order: int, reverse: bool
) -> np.ndarray:
    """Return `function`'s counterpart of `true_derivatives`, for a batch of points and directions."""

    def at_one(point: Any, direction: Any) -> jax.Array:
        def along(s: jax.Array) -> jax.Array:
            return function(*(x + s * d for x, d in zip(point, direction, strict=True))).ravel()

        def component(s: jax.Array, chosen: jax.Array) -> jax.Array:
            return (along(s) * chosen).sum()

        zero = jnp.zeros((), point[0].dtype)
        chosen = jnp.eye(jax.eval_shape(along, zero).size, dtype=zero.dtype)
        derivatives: list[Any] = [component]
        for _ in range(order):
            derivatives.append((jax.grad if reverse else jax.jacfwd)(derivatives[-1]))
        return jnp.stack([jax.vmap(derivative, (None, 0))(zero, chosen) for derivative in derivatives])

    return np.asarray(jax.jit(jax.vmap(at_one))(points, directions), np.float64)


def errors_in_eps(
    function: Any,
    formula: Formula,
    points: Sequence[np.ndarray],
    order: int = 3,
    reverse: bool = False,
    derivatives: Callable[..., np.ndarray] = jax_derivatives,
) -> np.ndarray:
    """Return the error of each point and order, in eps, over max(1, the largest true derivative there).

    `points` holds one array per argument, already rounded to the dtype. Three unit directions are tried.
    """
    tries, count, dtype = 3, len(points[0]), points[0].dtype
    points = [np.repeat(array, tries, axis=0) for array in points]
    rng = np.random.default_rng(0)
    raw = [rng.normal(size=array.shape) for array in points]
    length = np.sqrt(sum((array**2).reshape(count * tries, -1).sum(-1) for array in raw))
    directions = [(array.T / length).T.astype(dtype) for array in raw]

    def each(arrays: Sequence[np.ndarray]) -> Iterable[Arguments]:
        return zip(*(map(tuple, array.reshape(count * tries, -1).tolist()) for array in arrays), strict=True)

    pairs = zip(each(points), each(directions), strict=True)
    true = np.array([true_derivatives(formula, *pair, order) for pair in pairs])
    error = np.abs(derivatives(function, points, directions, order, reverse) - true)
    error, size = (x.reshape(count, tries, order + 1, -1).max((1, 3)) for x in (error, np.abs(true)))
    return error / np.maximum(1, size) / np.finfo(dtype).eps
