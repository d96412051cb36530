"""Gives `inspect.signature` the parameters of the compiled functions."""

import ast
import re
from inspect import Parameter, Signature
from typing import Any


def _parameters(arguments: ast.arguments, defaults: tuple[object, ...]) -> list[Parameter]:
    def parameter(argument: ast.arg, kind: Any, default: ast.expr | None = None) -> Parameter:
        value: object = Parameter.empty
        if isinstance(default, ast.Name):
            value = defaults[int(default.id.removeprefix("_"))]
        elif default is not None:
            value = ast.literal_eval(default)
        annotation = ast.unparse(argument.annotation) if argument.annotation else Parameter.empty
        return Parameter(argument.arg, kind, default=value, annotation=annotation)

    positional = [
        *((each, Parameter.POSITIONAL_ONLY) for each in arguments.posonlyargs),
        *((each, Parameter.POSITIONAL_OR_KEYWORD) for each in arguments.args),
    ]
    given = [None] * (len(positional) - len(arguments.defaults)) + list(arguments.defaults)
    found = [parameter(*each, default) for each, default in zip(positional, given, strict=True)]
    if arguments.vararg:
        found.append(parameter(arguments.vararg, Parameter.VAR_POSITIONAL))
    for each, default in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True):
        found.append(parameter(each, Parameter.KEYWORD_ONLY, default))
    if arguments.kwarg:
        found.append(parameter(arguments.kwarg, Parameter.VAR_KEYWORD))
    return found


def signature_of(function: Any) -> Signature:
    """Reads the line that nanobind has for the stubs; of several overloads, the first one's."""
    line, _, defaults = function.__nb_signature__[0]
    # Default values are numbered, as \0 or \=0.
    line = re.sub(r"\\=?(\d+)", r"_\1", line).replace("kiln._core.", "kiln.")
    [definition] = ast.parse(f"{line}: ...").body
    assert isinstance(definition, ast.FunctionDef)
    parameters = _parameters(definition.args, defaults or ())
    return Signature(
        parameters[1:] if hasattr(function, "__self__") else parameters,
        return_annotation=ast.unparse(definition.returns or ast.Constant(None)),
    )
