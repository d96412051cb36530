"""Linear algebra: the array API standard's `linalg` extension, and `lstsq`.

Matrices are the last two axes of an array, and the others are a batch.
"""

from kiln._core import LinAlgError as LinAlgError
from kiln._core import matmul as matmul
from kiln._core import matrix_transpose as matrix_transpose
from kiln._core import tensordot as tensordot
from kiln._core import vecdot as vecdot
from kiln._core.linear import *  # noqa: F403
