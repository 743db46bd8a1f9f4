"""States: pytrees of arrays, with the `kinds` that say which group each leaf belongs to."""

from typing import Any

import jax
import numpy as np
from jax import Array
from jax.tree_util import keystr

from jquat._arguments.dtypes import float_array
from jquat._arguments.errors import BadValue
from jquat._groups.group import POSE, ROTATION, VECTOR, Group

NAMED = {"vector": VECTOR, "rotation": ROTATION, "pose": POSE}


def groups_of(name: str, x: Any, kinds: Any, kinds_name: str = "kinds") -> Any:
    """Return a tree like the state `x` that holds each leaf's `Group`, having checked the leaf's shape."""
    kinds = _resolved(kinds, x)

    def on_branch(path: Any, kind: Any, branch: Any) -> Any:
        group = _group(kinds_name + keystr(path), kind)

        def on_leaf(rest: Any, leaf: Any) -> Group:
            group.tangent_shape(name + keystr(path + rest), np.shape(leaf))
            return group

        return jax.tree.map_with_path(on_leaf, branch)

    return jax.tree.map_with_path(on_branch, kinds, _up_to(kinds_name, kinds, name, x))


def as_state(name: str, x: Any, kinds: Any) -> tuple[Any, Any]:
    """Return `x` with floating arrays for leaves, and its groups. A rotation or a pose may be a list of numbers."""
    kinds = _resolved(kinds, x)

    def on_branch(path: Any, kind: Any, branch: Any) -> Any:
        is_numbers = isinstance(branch, list | tuple) and {np.ndim(leaf) for leaf in jax.tree.leaves(branch)} == {0}
        if is_numbers and _group("kinds" + keystr(path), kind) != VECTOR:
            return float_array(name + keystr(path), branch)
        return as_arrays(name + keystr(path), branch)

    x = jax.tree.map_with_path(on_branch, kinds, _up_to("kinds", kinds, name, x))
    return x, groups_of(name, x, kinds)


def as_arrays(name: str, x: Any) -> Any:
    return jax.tree.map_with_path(lambda path, leaf: float_array(name + keystr(path), leaf), x)


def matching(name: str, other: Any, x_name: str, x: Any, groups: Any, *, tangent: bool) -> Any:
    """Return `other` as arrays, having checked that it is a point like `x`, or else a tangent of it."""

    def on_leaf(path: Any, group: Group, point: Array, leaf: Any) -> Array:
        label = name + keystr(path)
        if isinstance(leaf, dict) or leaf is None:
            raise BadValue(f"{label} is {leaf!r}, but needs an array, as {x_name}{keystr(path)} is")
        array = float_array(label, leaf, point.dtype)
        wanted = group.tangent_shape(label, point.shape) if tangent else point.shape
        sizes = list(zip(array.shape[::-1], wanted[::-1], strict=False))
        if (wanted and array.shape[-1:] != wanted[-1:]) or any(1 != a != b != 1 for a, b in sizes):
            raise BadValue(f"{label} has shape {array.shape}, but needs {wanted}, or leading axes that broadcast")
        return array

    return jax.tree.map_with_path(on_leaf, groups, x, _up_to(x_name, groups, name, other))


def each(operation: str, groups: Any, *trees: Any) -> Any:
    """Apply one of `Group`'s operations leaf by leaf."""
    return jax.tree.map(lambda group, *leaves: getattr(group, operation)(*leaves), groups, *trees)


def _resolved(kinds: Any, x: Any) -> Any:
    # A model can be callable and still be a tree of kinds.
    return kinds(x) if callable(kinds) and all(map(callable, jax.tree.leaves(kinds))) else kinds


def _group(name: str, kind: Any) -> Group:
    if isinstance(kind, bool | np.bool_):
        return ROTATION if kind else VECTOR
    if isinstance(kind, str) and kind in NAMED:
        return NAMED[kind]
    if isinstance(kind, Group):
        return kind
    raise BadValue(f"{name} is {kind!r}, but needs 'vector', 'rotation', 'pose', True, False or a manifold.concat")


def _up_to(prefix_name: str, prefix: Any, name: str, tree: Any) -> Any:
    """Return `tree` if it has the structure of `prefix`, or else name the first leaf that only one of them has."""
    try:
        jax.tree.map(lambda *_: None, prefix, tree)
    except (ValueError, TypeError) as error:
        short, long = ([path for path, _ in jax.tree.leaves_with_path(x)] for x in (prefix, tree))
        odd = [prefix_name + keystr(a) for a in short if not any(b[: len(a)] == a for b in long)]
        odd += [name + keystr(b) for b in long if not any(b[: len(a)] == a for a in short)]
        reason = f"{odd[0]} has no counterpart" if odd else str(error).splitlines()[0]
        raise BadValue(f"{prefix_name} and {name} differ in structure: {reason}") from None
    return tree
