"""A user's state as a solver holds it: a list of the leaves that move."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from jquat._arguments.dtypes import working_dtype
from jquat._arguments.errors import BadValue
from jquat._base.broadcasting import replicated
from jquat._base.tracing import Traced, traced
from jquat._groups.kinds import as_state, moving, with_fixed


class Flat:
    def __init__(self, name: str, x: Any, kinds: Any) -> None:
        self.given, self.tree = as_state(name, x, kinds)
        leaves, self.structure = jax.tree.flatten(moving(self.tree, self.given))
        self.groups, self.dtypes = tuple(jax.tree.leaves(self.tree)), [leaf.dtype for leaf in leaves]
        self.leaves = replicated([jax.lax.convert_element_type(leaf, working_dtype(leaf.dtype)) for leaf in leaves])
        if not sum(leaf.size for leaf in leaves):
            raise BadValue(f"{name} has no number that can move")

    def whole(self, leaves: Sequence[Array]) -> Any:
        return with_fixed(self.tree, jax.tree.unflatten(self.structure, leaves), self.given)

    def as_given(self, leaves: Sequence[Array]) -> Any:
        return self.whole([leaf.astype(dtype) for leaf, dtype in zip(leaves, self.dtypes, strict=True)])

    def traced(self, functions: Sequence[Callable[..., Any]], *args: Any) -> tuple[list[Traced], Any]:
        """Trace `functions`. In `shard_map`, the unknowns first have to vary between devices as the results do."""
        if jax.sharding.get_abstract_mesh().manual_axes:
            zero = sum(jnp.zeros_like(x.sum(), int) for f in functions for x in jax.tree.leaves(f(*args)))
            args = jax.tree.map(lambda x: jnp.where(zero == 0, x, x), args)
        return [traced(function, *args)[0] for function in functions], args
