"""A user's function as an argument of `jit`, so that calling a solver again compiles nothing.

A cache that is keyed on the function would freeze what it closes over, and would miss each new lambda. So the function
is traced at every call. The arrays that it closes over become arguments, and the operations that it does are the key.
Another's derivative rule cannot be compared, so it compiles again, unless a `jit` has already frozen it.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache, wraps
from typing import Any, TypeVar, cast

import jax
import jax.numpy as jnp
import numpy as np
from jax.core import eval_jaxpr
from jax.extend.core import ClosedJaxpr, Jaxpr, Literal

from jquat._base.rules import MARK

Function = TypeVar("Function", bound=Callable[..., Any])
_REMEMBERED = 32  # compiled programs. A large one holds a thousand memory maps, and Linux allows 65,530


class _Program:
    """A jaxpr, which equals any other that does the same."""

    def __init__(self, jaxpr: Jaxpr, results: Any) -> None:
        self.jaxpr, self.results, self.key = jaxpr, results, (results, _key(jaxpr))
        self.hash = hash(self.key)

    def __hash__(self) -> int:
        return self.hash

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

    def is_float(x: Any) -> bool:
        return isinstance(x, float | np.floating) or (isinstance(x, np.ndarray) and x.dtype.kind == "f" and not x.ndim)

    return jax.tree.map(lambda x: jnp.asarray(x) if is_float(x) else x, args)


@jax.default_matmul_precision("highest")  # a GPU's default keeps three digits
def traced(function: Callable[..., Any], *args: Any) -> Traced:
    """Return `function` as it is now."""
    closed, shapes = jax.make_jaxpr(lambda *args: function(*args), return_shape=True)(*args)  # JAX caches by function
    if any(isinstance(constant, jax.Ref) for constant in closed.consts):
        raise TypeError("a callback uses a jax.Ref, but runs many times, in no order. Close over its value, ref[...]")
    jaxpr = closed.jaxpr.replace(constvars=[], invars=[*closed.jaxpr.constvars, *closed.jaxpr.invars])
    return Traced(list(closed.consts), _Program(jaxpr, jax.tree.structure(shapes)))


def remembered(*static: int) -> Callable[[Function], Function]:
    """Like `jit`, for a function that takes a `Traced`. JAX's own cache would keep each callback's program for good."""

    def decorate(function: Function) -> Function:
        @wraps(function)
        def call(*args: Any) -> Any:
            leaves = jax.tree.leaves(args, lambda x: isinstance(x, Traced))
            return _jitted(function, static, tuple(x.program for x in leaves if isinstance(x, Traced)))(*args)

        return cast(Function, call)

    return decorate


@lru_cache(_REMEMBERED)
def _jitted(function: Callable[..., Any], static: tuple[int, ...], _: Any) -> Any:
    return jax.jit(jax.default_matmul_precision("highest")(function), static_argnums=static)


def _key(value: Any, is_jitted: bool = False) -> Any:
    """Return something hashable that describes a jaxpr or a parameter."""
    if type(value) in (tuple, list):
        return tuple(_key(item, is_jitted) for item in value)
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
            name = params["call_jaxpr"].jaxpr.debug_info.func_name
            params = {name: params["call_jaxpr"] if name.startswith(MARK) else id(params) if is_jitted else object()}
        described = _key(list(params.items()), is_jitted or equation.primitive.name == "jit")
        key.append((equation.primitive, operands(equation.invars), described))
        numbers.update((variable, (len(key), i)) for i, variable in enumerate(equation.outvars))
    return *key, operands(jaxpr.outvars)
