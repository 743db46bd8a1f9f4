"""Finding out what a traced function does with some of its inputs."""

from collections.abc import Sequence

from jax.extend.core import Jaxpr, Var, jaxprs_in_params

_SCALING = {"mul", "neg", "convert_element_type"}
_MOVING = {"broadcast_in_dim", "reshape", "squeeze", "transpose", "concatenate", "slice", "split", "copy"}


def multiples(jaxpr: Jaxpr, watched: Sequence[bool]) -> list[bool] | None:
    """Return which outputs are plain multiples of the `watched` inputs.

    Return None if such a multiple is put to any use but moving it, scaling it again, or adding it to something.
    """
    known = {variable for variable, mark in zip(jaxpr.invars, watched, strict=True) if mark}

    def marks(variables: Sequence[object]) -> list[bool]:
        return [isinstance(variable, Var) and variable in known for variable in variables]

    for equation in jaxpr.eqns:
        inputs, name = marks(equation.invars), equation.primitive.name
        if not any(inputs) or name == "add":
            continue
        bodies = [multiples(body, inputs[-len(body.invars) :]) for body in jaxprs_in_params(equation.params)]
        if None in bodies or not (bodies or name in _MOVING or (name in _SCALING and sum(inputs) == 1)):
            return None
        for outputs in bodies or [[True] * len(equation.outvars)]:
            known.update(variable for variable, mark in zip(equation.outvars, outputs or [], strict=False) if mark)
    return marks(jaxpr.outvars)
