"""What NumPy's functions and operators do when they meet a kiln array.

Operators give kiln arrays. Every other function gets NumPy's view or copy of the elements.
Only NumPy calls these, so importing it here costs nothing.
"""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from kiln import _core
from kiln._core import Array

# The ufuncs through which the operators of NumPy's arrays and scalars arrive.
_OPERATORS: dict[str, Callable[..., Array]] = {
    "add": _core.add,
    "subtract": _core.subtract,
    "multiply": _core.multiply,
    "divide": _core.divide,
    "floor_divide": _core.floor_divide,
    "remainder": _core.remainder,
    "power": _core.pow,
    "matmul": lambda x1, x2: x1 @ x2 if isinstance(x1, Array) else x2.__rmatmul__(x1),
    "bitwise_and": _core.bitwise_and,
    "bitwise_or": _core.bitwise_or,
    "bitwise_xor": _core.bitwise_xor,
    "left_shift": _core.bitwise_left_shift,
    "right_shift": _core.bitwise_right_shift,
    "equal": _core.equal,
    "not_equal": _core.not_equal,
    "less": _core.less,
    "less_equal": _core.less_equal,
    "greater": _core.greater,
    "greater_equal": _core.greater_equal,
}

# The functions that ask an array for an attribute, and need no elements.
_DESCRIPTIONS = {"ndim", "shape", "size"}


def _to_numpy(argument: Any) -> Any:
    if type(argument) in (list, tuple):
        return type(argument)(_to_numpy(item) for item in argument)
    if type(argument) is dict:
        return {key: _to_numpy(item) for key, item in argument.items()}
    if not isinstance(argument, Array):
        return argument
    converted = argument.__array__()
    if argument.device != "cpu":
        converted.flags.writeable = False  # A write to the copy would be lost.
    return converted


def array_ufunc(self: Array, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
    import numpy

    ordinary = (array_ufunc, numpy.ndarray.__array_ufunc__)
    if any(getattr(type(x), "__array_ufunc__", array_ufunc) not in ordinary for x in inputs):
        return NotImplemented
    operator = _OPERATORS.get(ufunc.__name__)
    if operator is None or method != "__call__" or options:
        return getattr(ufunc, method)(*_to_numpy(inputs), **_to_numpy(options))
    return operator(*inputs)


def array_function(
    self: Array,
    function: Any,
    types: Collection[type],
    arguments: tuple[Any, ...],
    options: Mapping[str, Any],
) -> Any:
    import numpy

    if not all(issubclass(kind, Array | numpy.ndarray) for kind in types):
        return NotImplemented
    # The function itself would come back here for arrays in containers of other kinds.
    implementation = getattr(function, "_implementation", function)
    if function.__name__ in _DESCRIPTIONS:
        return implementation(*arguments, **options)
    return implementation(*_to_numpy(arguments), **_to_numpy(dict(options)))


def install() -> None:
    Array.__array_ufunc__ = array_ufunc  # type: ignore[attr-defined]
    Array.__array_function__ = array_function  # type: ignore[attr-defined]
