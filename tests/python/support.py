"""What the Python tests share."""

import subprocess
import sys
import textwrap

import numpy as np

import kiln

INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
FLOATS = ["float16", "float32", "float64"]
COMPLEX = ["complex64", "complex128"]
REAL = INTEGERS + FLOATS
ALL = ["bool", *REAL, *COMPLEX]


def assert_same(actual, expected):
    """A kiln array with this shape, type and values. NaN equals NaN."""
    assert isinstance(actual, kiln.Array)
    np.testing.assert_array_equal(np.asarray(actual), np.asarray(expected), strict=True)


def assert_close(actual, expected, epsilons=8, scale=0.0):
    """Within so many of the type's epsilons of each value, or of `scale` where that is larger."""
    expected = np.asarray(expected)
    if expected.dtype.kind not in "fc":
        return assert_same(actual, expected)
    assert isinstance(actual, kiln.Array)
    limits = np.finfo(expected.dtype)
    relative = epsilons * float(limits.eps)
    absolute = relative * max(float(scale), float(limits.tiny))
    return np.testing.assert_allclose(np.asarray(actual), expected, relative, absolute, strict=True)


def address(array):
    return np.asarray(array).__array_interface__["data"][0]


def run_python(program, folder):
    """What a program prints. It must end by itself, with success and without complaint."""
    script = folder / "program.py"
    script.write_text(textwrap.dedent(program))
    result = subprocess.run(
        [sys.executable, script], capture_output=True, text=True, timeout=300, check=False
    )
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout.strip()
