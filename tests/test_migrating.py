"""The page for SciPy's users names all that SciPy has, and its recipes give SciPy's results.

Both sides of a recipe are read from the page. Rows that only rename a function are tested with that function.
"""

import re
from pathlib import Path

import jax.numpy as jnp
import numpy as np
import pytest
from scipy.spatial.transform import RigidTransform, Rotation, RotationSpline, Slerp

import jquat as jq
from tests.support import assert_close, assert_same_rotation, quat_of, quats, scipy_of

PAGE = (Path(__file__).parents[1] / "docs/migrating.md").read_text()
SECTION = PAGE.split("\n## SciPy\n")[1].split("\n## ")[0]
RECIPES = dict(re.findall(r"^\| `([^`]+)`[^|]*\| `([^`]+)`", SECTION, re.MULTILINE))
CLASSES = {cls.__name__: cls for cls in (Rotation, RigidTransform, Slerp, RotationSpline)}


@pytest.fixture
def evaluate(rng):
    """Return a function from the SciPy side of a row to the results of both sides."""
    shapes = {"v": (5, 3), "position": (5, 3), "source": (5, 3), "target": (5, 3), "coords": (5, 6), "d": (5, 8)}
    shared = {name: rng.normal(size=shape) for name, shape in {**shapes, "xyzw": (5, 4), "wxyz": (5, 4)}.items()}
    shared |= {"weights": rng.uniform(1, 2, 5), "yaw": 0.7, "pitch": -0.4, "atol": 2.0}
    shared["t"] = 0.375  # exact in float32, to which SciPy rounds the exponent of a transform
    # Sets with no symmetry, so that there are no ties and a missing inverse would show.
    rotations = {"q": quats(rng, 5), "a": quats(rng), "b": quats(rng, 5), "left": quats(rng, 6), "right": quats(rng, 7)}
    ours = {"jq": jq, "jnp": jnp, **shared, **rotations, "p": np.c_[rng.normal(size=(5, 3)), quats(rng, 5)]}
    ours["fit"] = jq.from_vector_pairs(shared["source"], shared["target"], shared["weights"])
    theirs = {**CLASSES, **shared, **{name: scipy_of(q) for name, q in rotations.items()}}
    theirs |= {"r": theirs["q"], "tf": RigidTransform.from_components(ours["p"][:, :3], scipy_of(ours["p"][:, 3:]))}
    return lambda call: (eval(RECIPES[call], ours), eval(call, theirs))


@pytest.mark.parametrize(
    ("cls", "instance"), [(Rotation, "r|a"), (RigidTransform, "tf"), (Slerp, "Slerp"), (RotationSpline, "spline")]
)
def test_every_public_attribute_is_named(cls, instance):
    named = re.findall(rf"`(?:{cls.__name__}|{instance})\.(\w+)", SECTION)
    assert f"`{cls.__name__}" in SECTION
    assert {name for name in dir(cls) if not name.startswith("_")} <= set(named)


def test_every_function_named_exists():
    for module, name in re.findall(r"\bjq\.(?:(pose|rigid_body)\.)?(\w+)", PAGE):
        assert hasattr(getattr(jq, module) if module else jq, name), name


@pytest.mark.parametrize(
    "call",
    [
        "Rotation.from_quat(xyzw)",
        "Rotation.from_quat(wxyz, scalar_first=True)",
        "r.as_quat(canonical=True)",
        "Rotation.from_rotvec(v, degrees=True)",
        "r.as_rotvec(degrees=True)",
        'Rotation.from_euler("z", yaw)',
        'Rotation.from_euler("ZY", [yaw, pitch])',
        "r ** t",
        "r.apply(v, inverse=True)",
        "a.approx_equal(b, atol=atol)",
        "(a.inv() * b).as_rotvec()",
        "r.shape",
        "r.single",
        "Rotation.concatenate([a, r])",
        "r.mean(weights, axis=0)",
        "r.mean()",
        "Rotation.align_vectors(target, source, weights)[1]",
        "Rotation.align_vectors(target, source, weights, return_sensitivity=True)[2]",
        "r.reduce(right=right)",
        "r.reduce(left=left)",
        "r.reduce(right=right, return_indices=True)[2]",
        "a.reduce(left, right)",
        "RigidTransform.from_rotation(r)",
        "RigidTransform.from_translation(position)",
        "tf.translation",
        "tf.rotation",
        "RigidTransform.from_exp_coords(coords)",
        "tf.as_exp_coords()",
        "RigidTransform.from_dual_quat(d)",
        "tf ** t",
        "tf.mean()",
        "tf.shape",
        "tf.single",
    ],
)
def test_recipe_agrees_with_scipy(call, evaluate):
    ours, theirs = evaluate(call)
    if isinstance(theirs, RigidTransform):
        assert_close(ours[..., :3], theirs.translation, atol=1e-12)
        ours, theirs = ours[..., 3:], theirs.rotation
    if isinstance(theirs, Rotation):
        assert_same_rotation(ours, quat_of(theirs), atol=1e-12)
    else:
        assert_close(np.asarray(ours, float), np.asarray(theirs, float), atol=1e-12)


def test_scalar_last_dual_quaternions_agree_up_to_sign(evaluate):
    assert_same_rotation(*evaluate("tf.as_dual_quat()"))


@pytest.mark.parametrize("axis", "XY")
def test_groups_about_other_axes_are_the_same_sets(axis, evaluate):
    ours, theirs = evaluate(f'Rotation.create_group("D3", axis="{axis}")')
    assert len(ours) == len(theirs)
    assert_close(np.abs(np.asarray(ours) @ quat_of(theirs).T).max(0), 1)
