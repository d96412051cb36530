"""Pickles and copies arrays.

A pickle names `kiln._pickling.restore_array`, and every later release must be able to read it.
So that name stays, and a change to the arguments takes a new format number. Other objects are
pickled as calls of their classes, so those too keep their names in `kiln._core` and
`kiln._results`, and their constructors' arguments.
"""

import warnings
from typing import Any, SupportsIndex

from kiln import _core
from kiln._core import Array

FORMAT = 1

_FIRST_PROTOCOL_WITH_BUFFERS = 5


def restore_array(format_number: int, *arguments: Any) -> Array:
    """Format 1 has the type's name, the shape, the row-major little-endian bytes, the device's id
    and the kind of memory."""
    if format_number != FORMAT:
        raise ValueError(
            f"unpickle: the array has format {format_number}, and kiln {_core.__version__} reads "
            f"only {FORMAT}; upgrade kiln"
        )
    dtype, shape, data, device, memory = arguments
    with _core.MemoryScope(memory):
        try:
            return _core._from_bytes(data, shape, dtype, device)
        except _core.DeviceError as error:
            # Failing would strand the data, and a pool of forked workers would wait for ever.
            warnings.warn(f"unpickle: an array goes to cpu: {error}", RuntimeWarning, stacklevel=2)
            return _core._from_bytes(data, shape, dtype, "cpu")


def _elements(array: Array, protocol: int) -> Any:
    is_buffer = array.device == "cpu" and array.dtype != _core.DType("bfloat16")
    if protocol < _FIRST_PROTOCOL_WITH_BUFFERS or not is_buffer or not array.is_contiguous():
        return array.tobytes()
    import pickle

    return pickle.PickleBuffer(array)  # type: ignore[arg-type]


def reduce_array(self: Array, protocol: SupportsIndex) -> tuple[Any, ...]:
    data = _elements(self, int(protocol))
    return restore_array, (FORMAT, self.dtype.name, self.shape, data, self.device.id, self.memory)


def copy_array(self: Array, memo: object = None) -> Array:
    return self.copy()


def install() -> None:
    Array.__reduce_ex__ = reduce_array  # type: ignore[assignment]
    Array.__copy__ = Array.__deepcopy__ = copy_array  # type: ignore[attr-defined]
