"""N-dimensional arrays whose expressions are fused and compiled at run time.

The module is a namespace of the Python array API standard, version 2025.12.
"""

from math import e as e
from math import inf as inf
from math import nan as nan
from math import pi as pi

from kiln import _numpy, _pickling
from kiln import fft as fft
from kiln import linalg as linalg
from kiln._core import *  # noqa: F403
from kiln._core import DType
from kiln._core import __version__ as __version__
from kiln._inspection import __array_namespace_info__ as __array_namespace_info__

__array_api_version__ = "2025.12"

newaxis = None

bool = DType("bool")
int8 = DType("int8")
int16 = DType("int16")
int32 = DType("int32")
int64 = DType("int64")
uint8 = DType("uint8")
uint16 = DType("uint16")
uint32 = DType("uint32")
uint64 = DType("uint64")
float16 = DType("float16")
bfloat16 = DType("bfloat16")
float32 = DType("float32")
float64 = DType("float64")
complex64 = DType("complex64")
complex128 = DType("complex128")

_numpy.install()
_pickling.install()
