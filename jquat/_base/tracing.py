"""A user's function as an argument of `jit`, so that calling a solver again compiles nothing.

A cache that is keyed on the function would freeze what it closes over, and would miss each new lambda. So the function
is traced at every call. The arrays that it closes over become arguments, and the operations that it does are the key.
"""

import weakref
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import jax
import numpy as np
from jax.core import eval_jaxpr
from jax.extend.core import ClosedJaxpr, Jaxpr, Literal


class _Program:
    """A jaxpr, which equals any other that does the same."""

    def __init__(self, jaxpr: Jaxpr, results: Any, source: Callable[..., Any]) -> None:
        self.jaxpr, self.results = jaxpr, results
        self.source = weakref.ref(source) if type(source).__weakrefoffset__ else lambda: None
        self.rules: list[Any] = []
        self.key = results, _key(jaxpr, self.rules)

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        if not (isinstance(other, _Program) and self.key == other.key):
            return False
        # A custom derivative is a new object in each trace. As `lax.scan` does, trust one function to keep its own.
        return self.rules == other.rules or (self.source() is not None and self.source() is other.source())


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Traced:
    """A function of arguments like those that it was traced with. Its leaves are the arrays that it closes over."""

    constants: list[Any]
    program: _Program = field(metadata={"static": True})

    def __call__(self, *args: Any) -> Any:
        results = eval_jaxpr(self.program.jaxpr, [], *self.constants, *jax.tree.leaves(args))
        return jax.tree.unflatten(self.program.results, results)


def traced(function: Callable[..., Any], *args: Any, source: Callable[..., Any]) -> tuple[Traced, Any]:
    """Return `function`, which wraps the user's `source`, and the shapes of its results."""
    closed, shapes = jax.make_jaxpr(lambda *args: function(*args), return_shape=True)(*args)  # JAX caches by function
    jaxpr = closed.jaxpr.replace(constvars=[], invars=[*closed.jaxpr.constvars, *closed.jaxpr.invars])
    return Traced(list(closed.consts), _Program(jaxpr, jax.tree.structure(shapes), source)), shapes


def _key(value: Any, rules: list[Any]) -> Any:
    """Return something hashable that describes a jaxpr or a parameter. Custom derivatives go to `rules`."""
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
            rules.append([rule for name, rule in params.items() if name != "call_jaxpr"])
            params = {"call_jaxpr": params["call_jaxpr"]}
        key.append((equation.primitive, operands(equation.invars), _key(list(params.items()), rules)))
        numbers.update((variable, (len(key), i)) for i, variable in enumerate(equation.outvars))
    return *key, operands(jaxpr.outvars)
