"""What a backward pass recomputes, and what it keeps."""

from collections.abc import Callable
from typing import Any

import jax
from jax.ad_checkpoint import checkpoint_name

from jquat._base.vectors import Vector

_KEPT = "jquat_solution"
_POLICY = jax.checkpoint_policies.save_only_these_names(_KEPT)


def recomputed(kernel: Callable[..., Any]) -> Callable[..., Any]:
    """Recompute `kernel` from its inputs. That is cheaper than keeping each intermediate, above all in a scan."""
    return jax.checkpoint(kernel, prevent_cse=False, policy=_POLICY)


def kept(solution: Any) -> Any:
    """Keep a solver's result for the backward pass, since it is expensive to recompute."""
    if isinstance(solution, Vector):
        return Vector.of(kept(solution.array()))
    return jax.tree.map(lambda array: checkpoint_name(array, _KEPT), solution)
