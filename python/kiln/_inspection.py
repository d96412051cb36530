"""The array API standard's inspection namespace."""

from kiln import _core
from kiln._core import Device, DType

_STANDARD_TYPES = (
    "bool",
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
    "float32",
    "float64",
    "complex64",
    "complex128",
)


def _has_float64(device: Device | str | None) -> bool:
    return (_core.default_device() if device is None else Device(str(device))).has_float64


class Info:
    """What kiln and its devices can do."""

    def capabilities(self) -> dict[str, int]:
        """The optional features of the standard that kiln has, and the highest rank."""
        return {
            "boolean indexing": True,
            "data-dependent shapes": True,
            "max dimensions": _core.max_rank,
        }

    def default_device(self) -> Device:
        """Where arrays go unless a device is given."""
        return _core.default_device()

    def devices(self) -> tuple[Device, ...]:
        """Every usable device, best first."""
        return tuple(_core.devices())

    def default_dtypes(self, *, device: Device | str | None = None) -> dict[str, DType]:
        """The type of each kind that a new array has unless one is given."""
        wide = _has_float64(device)
        return {
            "real floating": DType("float64" if wide else "float32"),
            "complex floating": DType("complex128" if wide else "complex64"),
            "integral": DType("int64"),
            "indexing": DType("int64"),
        }

    def dtypes(
        self, *, device: Device | str | None = None, kind: str | tuple[str, ...] | None = None
    ) -> dict[str, DType]:
        """The standard's types that the device has, by name; `kind` is as for `isdtype`."""
        lacking = () if _has_float64(device) else ("float64", "complex128")
        return {
            name: DType(name)
            for name in _STANDARD_TYPES
            if name not in lacking and (kind is None or _core.isdtype(name, kind))
        }


def __array_namespace_info__() -> Info:  # noqa: N807
    """What kiln and its devices can do."""
    return Info()
