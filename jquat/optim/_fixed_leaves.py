"""Finding the fixed leaves that are not really fixed, because the dynamics compute them from what is optimised."""

from collections.abc import Sequence

from jax.interpreters.partial_eval import dce_jaxpr

from jquat._arguments.errors import BadValue
from jquat._base.tracing import Traced


def are_fed_back(step: Traced, final: Traced, fixed: dict[int, str], count: int) -> bool:
    """Return whether the dynamics read such a leaf. Raise an error if a cost or a constraint does.

    The state has `count` leaves, and `fixed` has the name of each fixed one. The input comes after them.
    """

    def moving_source(leaves: set[int]) -> int | None:
        """Return one of the fixed `leaves` that comes from something optimised, perhaps through other leaves."""
        if not leaves:
            return None
        sources = set(leaves)
        while (more := sources | _read(step, sources & fixed.keys())) != sources:
            sources = more
        if not sources - fixed.keys() - {count + 1}:  # the last is the step's index
            return None
        return min(leaves) if len(leaves) == 1 else next(i for i in sorted(leaves) if moving_source({i}) is not None)

    if not fixed:
        return False
    judged = _read(step, range(count, count + 4)) | _read(final, range(4))
    if (leaf := moving_source(judged & fixed.keys())) is not None:
        raise BadValue(
            f"{fixed[leaf]} is fixed, but the dynamics compute it from the inputs or from leaves that move, and a cost "
            "or a constraint reads it. Give it a kind that moves, or compute it from the state where it is read"
        )
    return moving_source(_read(step, set(range(count)) - fixed.keys()) & fixed.keys()) is not None


def _read(function: Traced, results: Sequence[int] | set[int]) -> set[int]:
    """Return which leaves of its arguments `function` reads for those `results`."""
    jaxpr = function.program.jaxpr
    jaxpr = jaxpr.replace(eqns=[equation for equation in jaxpr.eqns if equation.outvars])  # without debug.print
    _, used = dce_jaxpr(jaxpr, [i in results for i in range(len(jaxpr.outvars))])
    return {i for i, is_used in enumerate(used[len(function.constants) :]) if is_used}
