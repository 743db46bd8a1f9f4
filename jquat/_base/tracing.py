"""A user's function as an argument of `jit`, so that calling a solver again compiles nothing.

A cache that is keyed on the function would freeze what it closes over, and would miss each new lambda. So the function
is traced at every call. The arrays that it closes over become arguments, and the operations that it does are the key.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.core import eval_jaxpr
from jax.extend.core import ClosedJaxpr, Jaxpr, Literal

_PACKAGE = str(Path(__file__).parents[1])


class _Program:
    """A jaxpr, which equals any other that does the same."""

    def __init__(self, jaxpr: Jaxpr, results: Any) -> None:
        self.jaxpr, self.results = jaxpr, results
        custom: list[Any] = []
        self.key: tuple[Any, ...] = results, _key(jaxpr, custom)
        if custom:  # The user's custom derivatives are new objects in each trace, so compare what they do.
            self.backward = _backward_pass(jaxpr)  # kept, as the key holds its constants' identities
            self.key += (_key(self.backward, []),)

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Program) and self.key == other.key


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Traced:
    """A function of arguments like those that it was traced with. Its leaves are the arrays that it closes over."""

    constants: list[Any]
    program: _Program = field(metadata={"static": True})

    def __call__(self, *args: Any) -> Any:
        results = eval_jaxpr(self.program.jaxpr, [], *self.constants, *jax.tree.leaves(args))
        return jax.tree.unflatten(self.program.results, results)

    def like(self, *args: Any) -> Any:
        """Return zeros with the types of the results."""
        if jax.sharding.get_abstract_mesh().manual_axes:  # where a type also says on which devices a value varies
            return jax.tree.map(jnp.zeros_like, jax.lax.stop_gradient(self)(*args))
        return jax.tree.map(lambda x: jnp.zeros(x.shape, x.dtype), self.shapes)

    @property
    def shapes(self) -> Any:
        return jax.tree.unflatten(self.program.results, [x.aval for x in self.program.jaxpr.outvars])


def scalars_as_arrays(args: Any) -> Any:
    """Return `args` with an array for each float, which would else be a part of the program."""
    return jax.tree.map(lambda x: jnp.asarray(x) if _is_float(x) and np.ndim(x) == 0 else x, args)


def traced(function: Callable[..., Any], *args: Any) -> Traced:
    """Return `function` as it is now."""
    closed, shapes = jax.make_jaxpr(lambda *args: function(*args), return_shape=True)(*args)  # JAX caches by function
    jaxpr = closed.jaxpr.replace(constvars=[], invars=[*closed.jaxpr.constvars, *closed.jaxpr.invars])
    return Traced(list(closed.consts), _Program(jaxpr, jax.tree.structure(shapes)))


def _backward_pass(jaxpr: Jaxpr) -> Any:
    def pulled_back(*args: Any) -> Any:
        results, pull_back = jax.vjp(lambda *args: list(filter(_is_float, eval_jaxpr(jaxpr, [], *args))), *args)
        return pull_back(results)

    try:
        return jax.make_jaxpr(pulled_back)(*(variable.aval for variable in jaxpr.invars))
    except (TypeError, ValueError, NotImplementedError):  # as for a while loop; the program then equals no other
        return object()


def _is_float(x: Any) -> bool:
    return isinstance(x, float) or (hasattr(x, "dtype") and jnp.issubdtype(x.dtype, jnp.floating))


def _key(value: Any, rules: list[Any]) -> Any:
    """Return something hashable that describes a jaxpr or a parameter. Others' custom derivatives go to `rules`."""
    if type(value) in (tuple, list):
        return tuple(_key(item, rules) for item in value)
    if not isinstance(value, Jaxpr | ClosedJaxpr):
        return value
    jaxpr, constants = (value.jaxpr, value.consts) if isinstance(value, ClosedJaxpr) else (value, [])
    numbers: dict[Any, Any] = {variable: i for i, variable in enumerate([*jaxpr.constvars, *jaxpr.invars])}

    def operands(atoms: Any) -> Any:
        return tuple((x.aval, np.asarray(x.val).tobytes()) if isinstance(x, Literal) else numbers[x] for x in atoms)

    key: list[Any] = [tuple(variable.aval for variable in numbers), tuple(map(id, constants))]
    for equation in jaxpr.eqns:
        params = equation.params
        if equation.primitive.name in ("custom_jvp_call", "custom_vjp_call"):
            params = {"call_jaxpr": params["call_jaxpr"]}
            if not (params["call_jaxpr"].jaxpr.debug_info.func_filename or "").startswith(_PACKAGE):
                rules.append(equation)
        key.append((equation.primitive, operands(equation.invars), _key(list(params.items()), rules)))
        numbers.update((variable, (len(key), i)) for i, variable in enumerate(equation.outvars))
    return *key, operands(jaxpr.outvars)
