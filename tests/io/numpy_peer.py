"""NumPy's side of numpy_test.cpp: writes files for kiln, and checks those that kiln gives back."""

import sys
import warnings
import zipfile
from pathlib import Path

import numpy as np
from numpy.lib import format as npy

NUMBERS = ["b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]
INNER = np.dtype([("on", "?"), ("z", ">c8")], align=True)
STRUCTS = [
    np.dtype([("a", "u1"), ("b", ">f8"), ("c", "<i2", (2, 3))]),
    np.dtype([("a", "u1"), ("inner", INNER, (2,)), ("b", "<f2")], align=True),
    np.dtype({"names": ["a", "b"], "formats": ["<i4", "?"], "offsets": [3, 11], "itemsize": 21}),
    np.dtype([(("A title", "é'\"\\\n"), "<f4"), ("none", "<i8", (0,))]),
    np.dtype([("λ😀", ">u2")]),
    np.dtype([("rows", (">i2", (2,)), (3,)), ("raw", "V3")]),
    np.dtype("V5"),
]
REFUSED = {
    "pickled Python objects": np.array([{}, None]),
    "text": np.array(["abc"]),
    "holds text": np.zeros(1, [("x", "f4"), ("name", "S3")]),
    "dates or durations": np.array(["2020-01-01"], "M8[D]"),
    "durations": np.zeros(1, "m8[s]"),
    "unsupported type": np.zeros(1, np.longdouble),
    "more than 32 axes": np.zeros((1,) * 33),
}


def columns(array):
    """The plain arrays in a structured one, by their paths."""
    if array.dtype.names is None:
        return {(): array}
    return {
        (name, *path): column
        for name in array.dtype.names
        for path, column in columns(array[name]).items()
    }


def sample(dtype, shape):
    """Random bits, so with subnormals and NaNs, and with rubbish as padding."""
    random = np.random.default_rng(1)
    array = np.frombuffer(bytearray(random.bytes(dtype.itemsize * int(np.prod(shape)))), dtype)
    for column in columns(array).values():
        if column.dtype == bool:
            column[...] = random.integers(2, size=column.shape)
    return array.reshape(shape)


def arrays():
    for dtype in [np.dtype(order + code) for code in NUMBERS for order in "<>"] + STRUCTS:
        for shape in [(), (0, 3), (2, 3, 5)]:
            yield sample(dtype, shape)
    for dtype in [np.dtype(">c8"), np.dtype("u1"), STRUCTS[0]]:
        yield np.asfortranarray(sample(dtype, (2, 3, 5)))
    yield np.asfortranarray(sample(np.dtype("u1"), (2, *[1] * 30, 3)))
    # More than kiln reads at a time, and more fields than a header of version 1.0 holds.
    yield sample(np.dtype([("wide", ">i8", (150,)), ("on", "?")], align=True), (3500,))
    yield sample(np.dtype([(f"column {i}", ">i2") for i in range(3000)]), (2,))


def write(folder):
    for name in ("given", "refused", "returned"):
        (folder / name).mkdir()
    named = {}
    for number, array in enumerate(arrays()):
        np.save(folder / f"given/{number}.npy", array)
        if array.nbytes < 10_000:
            named[f"λ/{number}"] = array
    for major in (1, 2, 3):
        with (folder / f"given/version{major}.npy").open("wb") as file:
            npy.write_array(file, sample(STRUCTS[1], (4,)), (major, 0))
    np.savez(folder / "given/stored.npz", np.arange(3), **named)
    np.savez_compressed(folder / "given/deflated.npz", zeros=np.zeros(100_000), **named)
    np.savez(folder / "given/empty.npz")
    # The directory takes the form that it has beyond 4 GiB, or 65,535 members.
    zipfile.ZIP64_LIMIT = zipfile.ZIP_FILECOUNT_LIMIT = 1
    np.savez(folder / "given/zip64.npz", np.arange(3), np.eye(2))
    assert b"PK\6\6" in (folder / "given/zip64.npz").read_bytes()
    for cause, array in REFUSED.items():
        np.save(folder / f"refused/{cause}.npy", array)


def compare(given, returned, name):
    assert (returned.shape, returned.itemsize) == (given.shape, given.itemsize), name
    found = columns(returned)
    assert list(found) == list(columns(given)), name
    for path, column in columns(given).items():
        native = column.dtype.newbyteorder("<")
        expected = column if column.dtype == native else column.byteswap().view(native)
        assert (found[path].dtype, found[path].shape) == (native, column.shape), (name, path)
        assert found[path].tobytes() == expected.tobytes(), (name, path)


def check(folder):
    paths = list((folder / "given").iterdir())
    for path in paths:
        given, returned = (
            np.load(side / path.name, max_header_size=1 << 20)
            for side in (path.parent, folder / "returned")
        )
        if path.suffix == ".npy":
            compare(given, returned, path.name)
            continue
        assert sorted(given) == sorted(returned), path.name
        for name in given:
            compare(given[name], returned[name], (path.name, name))
    print(len(paths), "files agree")


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # Of the versions that old releases of NumPy lack.
    {"write": write, "check": check}[sys.argv[1]](Path(sys.argv[2]))
