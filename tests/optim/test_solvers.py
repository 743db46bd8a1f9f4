import re
from functools import partial

import chex
import diffrax
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.sharding import PartitionSpec as P
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

import jquat as jq
from tests.rules.test_sharding import sharded
from tests.support import ONE, assert_close, central_difference, directions, quat_of, quats, scipy_of, turn


def by_least_squares(residual, *args, **options):
    return jq.optim.least_squares(residual, *args, **options)


def by_minimize(residual, *args, **options):
    return jq.optim.minimize(lambda x, args: jnp.sum(residual(x, args) ** 2) / 2, *args, **options)


each_solver = pytest.mark.parametrize("solve", [by_least_squares, by_minimize])


@each_solver
def test_a_far_target_is_reached_in_a_vmap_in_any_units(solve, dtype, rng):
    start, angles = quats(rng, 40), np.r_[0, np.full(39, 3.1)]
    goal = quat_of(scipy_of(start) * Rotation.from_rotvec(angles[:, None] * directions(rng, 40, 3)))

    def residual(x, args):
        moved = jq.rotate(x["q"], np.eye(3, dtype=dtype)) + x["shift"]
        return args[1] * (moved - jq.rotate(args[0], np.eye(3, dtype=dtype)) - 5)

    def run(start, goal, unit):
        return solve(residual, {"q": start, "shift": jnp.zeros((), dtype)}, {"q": True, "shift": False}, (goal, unit))

    solution = jax.jit(jax.vmap(run))(dtype(start), dtype(goal), dtype(10 ** rng.uniform(-6, 6, 40)))
    assert solution.converged.all(), solution.steps
    assert_close(jq.distance(solution.x["q"], dtype(goal)), 0, eps=256)
    assert_close(solution.x["shift"], 5, eps=256)


@each_solver
@pytest.mark.slow
def test_noisy_data_give_scipys_optimum_and_its_derivatives(solve, dtype, rng):
    source = rng.normal(size=(6, 3))
    target = scipy_of(turn([1, 2, -1])).apply(source) + 0.3 * rng.normal(size=(6, 3))
    nudge, probe = rng.normal(size=(6, 3)), rng.normal(size=3)

    def ours(s):  # once through `args`, and once through the closure
        moved = dtype(source) + s[0] * dtype(nudge)
        solution = solve(lambda q, y: jq.rotate(q, moved) - y, dtype(ONE), True, dtype(target) + s[1] * dtype(nudge))
        return jq.to_rotvec(solution.x) @ dtype(probe) + solution.cost, solution.converged

    def theirs(s):
        rotation, misfit = Rotation.align_vectors(target + s[1] * nudge, source + s[0] * nudge)
        return rotation.as_rotvec() @ probe + misfit**2 / 2

    # A cost that is not zero places its minimum to about the root of eps.
    tolerance, zero = 8 * np.finfo(dtype).eps ** 0.5, np.zeros(2)
    (value, converged), gradient = jax.jit(jax.value_and_grad(ours, has_aux=True))(dtype(zero))
    assert converged
    assert_close(value, theirs(zero), atol=tolerance)
    assert_close(gradient, central_difference(theirs, zero), atol=tolerance)


@each_solver
@pytest.mark.slow
def test_parts_of_very_different_weight_or_size(solve, rng):
    goal = np.float32(turn([0.3, 0.5, -1]))

    def run(weight, size):
        def residual(x, _):
            return jnp.hstack([jq.minus(x[0], goal), weight * (x[1] / size - 1.234)])

        solution = solve(residual, (jq.identity(), jnp.zeros(3)), (True, False))
        return jq.distance(solution.x[0], goal), solution.x[1] / size, solution.converged, solution.steps

    with jax.enable_x64(False):
        weights, sizes = np.float32([1, 30, 300, 1e3, 1e-3, 1, 1]), np.float32([1, 1, 1, 1, 1, 1e-3, 1e3])
        angles, values, converged, steps = jax.device_get(jax.jit(jax.vmap(run))(weights, sizes))
    assert converged.all(), steps
    assert_close(angles, 0, atol=1e-3)
    assert_close(values, 1.234, atol=1e-3)


@each_solver
@pytest.mark.slow
def test_a_tiny_number_and_a_narrower_leaf(solve):
    def residual(x, size):
        return jnp.hstack([x[0] / size - 1.234, jq.minus(x[1], [1, 0, 0, 0.5]), 0.1 * x[1][3]])

    tiny = jax.jit(jax.vmap(lambda size: solve(lambda x, _: x[None] / size - 1.234, np.float32(0), False)))
    sizes = np.float32([1e-8, 1e-6, 1e6])
    assert_close(tiny(sizes).x / sizes, 1.234)
    with jax.numpy_dtype_promotion("standard"):
        assert jax.jit(lambda: solve(residual, (0.0, np.float32(ONE)), (False, True), 1.0))().converged


@pytest.mark.slow
def test_ill_conditioned_problems_in_float32():
    def line(slope):
        t = jnp.linspace(1000, 1002, 20)
        return jq.optim.least_squares(lambda x, _: x[0] + x[1] * t - slope * (t - 1000), jnp.zeros(2), False).x[1]

    def chain_end(anchor):
        def residual(q, _):
            return jq.minus(q, jnp.vstack([jq.from_rotvec([0, 0, anchor]), q[:-1]]))

        return jq.to_rotvec(jq.optim.least_squares(residual, jq.identity(60), True).x[-1])[2]

    def stretched(angle):  # the goal is out of reach, so J is singular and the residual's curvature decides
        def residual(q, _):
            return jq.rotate(q, [1, 0, 0]).sum(0) - 3 * jnp.array([jnp.cos(angle), jnp.sin(angle), 0])

        return jq.to_rotvec(jq.optim.least_squares(residual, jq.identity(2), True).x[0])[2]

    with jax.enable_x64(False):
        for function, at in (line, 1.0), (chain_end, 1.0), (stretched, 0.2):
            assert_close(jnp.array(jax.jit(jax.value_and_grad(function))(at)), [at, 1], atol=2e-3)


@pytest.mark.slow
def test_second_derivatives_of_the_solution(rng):
    def height(v):
        return jq.to_rotvec(jq.optim.least_squares(jq.minus, ONE, True, jq.from_rotvec(v * v)).x).sum()

    assert_close(jax.jit(jax.hessian(height))(rng.uniform(size=3)), 2 * np.eye(3), atol=1e-10)


@each_solver
@pytest.mark.slow
def test_many_turns_from_the_start(solve):
    """A screw: the nut must turn by 20 rad, which one set of coordinates cannot reach."""

    def residual(x, _):
        q, height = x
        return jnp.hstack([10 * jq.minus(q, jq.from_rotvec([0, 0, height])), height - 20])

    solution = jax.jit(lambda: solve(residual, (ONE, 0.0), (True, False)))()
    assert solution.converged
    assert_close(jq.distance(solution.x[0], turn([0, 0, 20])), 0, atol=1e-10)


@each_solver
@pytest.mark.slow
def test_failures_show_and_spoil_no_other_item(solve):
    goals = np.array([turn([0, 1, 2]), np.nan * ONE])

    def turned(shared):
        solution = jax.vmap(lambda goal: solve(lambda q, _: jq.minus(q, jq.plus(goal, shared)), ONE, True))(goals)
        return jq.minus(solution.x[0], goals[0]).sum() + jnp.nansum(solution.cost), solution.converged

    gradient, converged = jax.jit(jax.grad(turned, has_aux=True))(np.zeros(3))
    assert converged.tolist() == [True, False]
    assert_close(gradient, 1, atol=1e-10)
    cut_short = solve(lambda q, _: jq.rotate(q, np.eye(3)) - scipy_of(goals[0]).as_matrix(), ONE, True, max_steps=2)
    assert (cut_short.steps, cut_short.converged) == (2, False)


@pytest.mark.slow
def test_the_gradients_memory_does_not_grow_with_the_steps():
    def temporaries(max_steps):
        gradient = jax.jit(jax.grad(lambda q: jq.optim.least_squares(jq.minus, ONE, True, q, max_steps=max_steps).x[1]))
        return gradient.lower(ONE).compile().memory_analysis().temp_size_in_bytes

    assert temporaries(10) == temporaries(10_000)


@each_solver
@pytest.mark.slow
def test_a_failure_that_reaches_the_loss_has_a_nan_gradient(solve):
    assert np.isnan(jax.grad(lambda goal: solve(jq.minus, ONE, True, goal).x[1])(0 * ONE)).all()


@each_solver
@pytest.mark.slow
def test_units_change_neither_the_answer_nor_its_derivative(solve, dtype, rng):
    t, truth = np.sort(rng.uniform(0, 4, 30)), np.array([2, 1.3, 0.5])
    y = truth[0] * np.exp(-truth[1] * t) + truth[2] + 0.05 * rng.normal(size=30)

    def fit(y, units, weight):
        def residual(x, y):
            a, b, c = x / units
            return weight * (a * jnp.exp(-b * dtype(t)) + c - y)

        solution = solve(residual, units, False, y)
        return solution.x / units, (solution.x / units, solution.converged)

    def by_scipy(y):
        return least_squares(
            lambda x: x[0] * np.exp(-x[1] * t) + x[2] - y, truth, "cs", ftol=None, xtol=1e-15, gtol=None
        ).x

    units, weights = dtype(10.0 ** rng.choice([-6, -3, 0, 3, 6], (40, 3))), dtype(10 ** rng.uniform(-3, 3, 40))
    slopes, (x, converged) = jax.jit(jax.vmap(jax.jacrev(fit, has_aux=True), (None, 0, 0)))(dtype(y), units, weights)
    assert converged.all()
    tolerance = max(1e-6, np.finfo(dtype).eps ** 0.5)
    assert_close(x, np.tile(by_scipy(y), (40, 1)), atol=tolerance)
    assert_close(slopes, np.tile(central_difference(by_scipy, y, 1e-3), (40, 1, 1)), atol=10 * tolerance)


def test_the_derivative_of_an_intercept():
    with jax.enable_x64(False):
        t = jnp.array([0, 5e6, 1e7])
        slope = jax.grad(
            lambda y: jq.optim.least_squares(lambda x, y: x[0] + x[1] * t - y, jnp.zeros(2), False, y).x[0]
        )
        assert_close(slope(jnp.array([1.0, 2, 4])), [5 / 6, 1 / 3, -1 / 6])


@each_solver
@pytest.mark.slow
@pytest.mark.parametrize("layouts", [[("explicit", 0), ("explicit", 1), ("shard_map", 0)], [("shard_map", 1)]])
def test_sharded(solve, layouts, rng):
    """Axis 0 holds the problems, and axis 1 the samples. Where `shard_map` splits those, the residual joins them."""
    source, target = rng.normal(size=(2, 4, 6, 3))
    target, is_split = source + 0.1 * target, ("shard_map", 1) in layouts

    def fit(source, target, joined=jax.lax.psum):
        def residual(q, _):
            errors = jq.rotate(q, source) - target
            return joined(jnp.cross(source, errors).sum(0), "batch") if is_split else errors

        return solve(residual, ONE, True).x

    def value_and_grad(fit):
        return jax.jit(jax.value_and_grad(lambda *args: (fit(*args)[:, 1:] ** 2).sum(), (0, 1)))

    expected = value_and_grad(jax.vmap(partial(fit, joined=lambda x, _: x)))(source, target)
    for mode, axis in layouts:
        spec = P(*[None] * axis, "batch")
        mesh, function, placed = sharded(mode, jax.vmap(fit), (source, target), (spec, spec), P() if axis else spec)
        with jax.set_mesh(mesh):
            got = jax.device_get(value_and_grad(function)(*placed))
        chex.assert_trees_all_close(got, expected, atol=1e-6)


@pytest.mark.slow
def test_diffrax_needs_reverse_mode_and_the_error_says_so():
    def residual(omega, goal, **options):
        term = diffrax.ODETerm(lambda t, q, omega: jq.derivative(q, omega))
        solution = diffrax.diffeqsolve(term, diffrax.Tsit5(), 0.0, 1.0, 0.1, jq.identity(), omega, **options)
        return jq.minus(solution.ys[-1], goal)

    rest, truth = jnp.zeros(3), np.array([0.3, -1, 0.5])
    with jax.numpy_dtype_promotion("standard"):
        with pytest.raises(TypeError, match=r'least_squares: .*mode="reverse"'):
            jq.optim.least_squares(residual, rest, False, ONE)
        with pytest.raises(TypeError, match=r'jacobian: .*mode="reverse"'):
            jq.manifold.jacobian(residual, False)(rest, ONE)
        assert_close(jax.jit(jq.manifold.jacobian(residual, False, mode="reverse"))(rest, ONE), np.eye(3), atol=1e-12)

        def fitted(turn, mode="reverse", **options):
            return jq.optim.least_squares(partial(residual, **options), rest, False, jq.from_rotvec(turn), mode=mode).x

        assert_close(fitted(truth), truth, atol=1e-7)
        with pytest.raises(TypeError, match=r"no derivative.*DirectAdjoint"):
            jax.jacrev(fitted)(truth)
        assert_close(
            jax.jacrev(fitted)(truth, "forward", adjoint=diffrax.DirectAdjoint(), max_steps=16), np.eye(3), atol=1e-6
        )


@pytest.mark.slow
def test_a_loss_through_the_continuous_adjoint():
    def loss(rate, _):
        term, adjoint = diffrax.ODETerm(lambda t, y, rate: -rate * y), diffrax.BacksolveAdjoint()
        return (diffrax.diffeqsolve(term, diffrax.Tsit5(), 0.0, 1.0, 0.1, 1.0, rate, adjoint=adjoint).ys[0] - 0.5) ** 2

    with jax.numpy_dtype_promotion("standard"):
        assert_close(jq.optim.minimize(loss, 0.0, False).x, np.log(2), atol=1e-7)


def for_cuda(function, *args):
    return jax.jit(function).trace(*args).lower(lowering_platforms=("cuda",)).as_text()


@pytest.mark.slow
@pytest.mark.parametrize("solve", ["least_squares", "minimize", "trajectory"])
def test_every_product_keeps_its_digits_on_a_gpu(solve):
    product = jax.custom_jvp(jnp.matmul)
    product.defjvps(lambda tangent, _, a, x: tangent @ x, lambda tangent, _, a, x: a @ tangent)

    def solved(a):
        if solve == "trajectory":
            return jq.optim.trajectory(lambda x, u, t: product(a, x) + u, lambda x, u, t: u @ u + x @ x, a[0], a, False)
        return (by_minimize if solve == "minimize" else by_least_squares)(lambda x, _: product(a, x) - 1, a[0], False)

    products = re.findall(r"dot_general.*", for_cuda(jax.grad(lambda a: solved(a).cost), np.eye(2, dtype="f4")))
    assert products
    assert [line for line in products if "[HIGHEST, HIGHEST]" not in line] == []


@pytest.mark.slow
def test_a_batch_of_fits_is_linear_in_the_residuals_on_a_gpu():
    def fit(y):
        return jq.optim.least_squares(lambda x, _: x[0] * jnp.exp(x[1] * y) - x[2], y[:3], False).x.sum()

    text = for_cuda(jax.vmap(jax.value_and_grad(fit)), np.ones((4096, 900), "f4"))
    assert not re.search(r"90\dx90\d", text)
    # jaxlib takes a whole batch at once in a tall QR, and in an SVD of up to 32 rows.
    calls = re.findall(r"@cusolver_([a-z]+)\w*\(.*?: \(tensor<4096x(\d+)", text)
    assert ("geqrf", "900") in calls
    assert all(int(rows) <= 32 for name, rows in calls if name != "geqrf")


@each_solver
@pytest.mark.slow
def test_fixed_leaves_and_unused_unknowns_stay(solve):
    start = {"q": ONE, "key": jax.random.key(3), "goal": turn([0, 1, 0]), "spare": 7.0}
    kinds = {"q": True, "key": False, "goal": "fixed", "spare": False}
    solution = solve(lambda x, _: jnp.append(jq.minus(x["q"], x["goal"]), 1), start, kinds)
    assert solution.converged
    assert (solution.x["key"], solution.x["spare"]) == (start["key"], 7)
    assert_close(solution.x["q"], start["goal"], atol=1e-8)


def test_mistakes_are_named():
    with pytest.raises(ValueError, match=r"minimize: loss\(x, args\) has shape \(3,\)"):
        jq.optim.minimize(jq.minus, ONE, True, ONE)
    with pytest.raises(ValueError, match="least_squares: mode is 'back'"):
        jq.optim.least_squares(jq.minus, ONE, True, ONE, mode="back")
    for solve in jq.optim.least_squares, jq.optim.minimize:
        with pytest.raises(TypeError, match="complex128, but needs real numbers"):
            solve(lambda x, _: jax.lax.complex(x, x), 1.0, False)
    ref = jax.new_ref(jnp.ones(4))
    with pytest.raises(TypeError, match=r"jax\.Ref"):
        jq.optim.least_squares(lambda q, _: q - ref[...], ONE, True)
    with pytest.raises(ValueError, match="least_squares: x0 has no number"):
        jq.optim.least_squares(jq.minus, ONE, "fixed", ONE)
