"""A user's state as a solver holds it: a list of the leaves that move."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.tree_util import keystr

from jquat._arguments.dtypes import float_array, working_dtype
from jquat._arguments.errors import BadValue
from jquat._base.broadcasting import replicated
from jquat._base.iteration import varying_like
from jquat._groups.group import FIXED, Group
from jquat._groups.kinds import as_state, moving, up_to, with_fixed


class Flat:
    def __init__(self, name: str, x: Any, kinds: Any) -> None:
        self.name, (self.given, self.tree) = name, as_state(name, x, kinds)
        leaves, self.structure = jax.tree.flatten(moving(self.tree, self.given))
        self.groups, self.dtypes = tuple(jax.tree.leaves(self.tree)), [leaf.dtype for leaf in leaves]
        self.leaves = replicated([jax.lax.convert_element_type(leaf, working_dtype(leaf.dtype)) for leaf in leaves])
        if not sum(leaf.size for leaf in leaves):
            raise BadValue(f"{name} has no number that can move")

    def whole(self, leaves: Sequence[Array]) -> Any:
        return with_fixed(self.tree, self.unflatten(leaves), self.given)

    def as_given(self, leaves: Sequence[Array]) -> Any:
        return self.whole([leaf.astype(dtype) for leaf, dtype in zip(leaves, self.dtypes, strict=True)])

    def unflatten(self, leaves: Sequence[Any]) -> Any:
        return jax.tree.unflatten(self.structure, leaves)

    def leaves_of(self, name: str, x: Any, leading: tuple[int, ...]) -> list[Any]:
        """Return all the leaves of another state, having checked that it is like this one after `leading` axes."""

        def checked(path: Any, group: Group, like: Any, leaf: Any) -> Any:
            label, shape = name + keystr(path), (*leading, *np.shape(like))
            if isinstance(leaf, dict) or leaf is None:
                raise BadValue(f"{label} is a {type(leaf).__name__}, but needs an array of shape {shape}")
            array = jnp.asarray(leaf) if group == FIXED else float_array(label, leaf, like.dtype)
            if array.shape != shape:
                raise BadValue(f"{label} has shape {array.shape}, but needs {shape}")
            return array

        other = up_to(self.name, self.tree, name, x)
        return jax.tree.leaves(jax.tree.map_with_path(checked, self.tree, self.given, other))

    def varying(self, functions: Sequence[Callable[..., Any]], args: Any, unknowns: Any) -> Any:
        """In `shard_map`, make `unknowns` vary between devices as any of them, or any result of `functions`, does."""
        if not jax.sharding.get_abstract_mesh().manual_axes:
            return varying_like(unknowns, self.leaves[0])
        values = jax.tree.leaves([unknowns, *(function(*args) for function in functions)])
        floats = (x for x in values if jnp.issubdtype(x.dtype, jnp.floating))
        return varying_like(unknowns, jnp.asarray(sum(jnp.zeros_like(x.sum(), int) for x in floats)))
