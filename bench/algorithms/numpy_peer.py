"""Times one NumPy operation for kiln_bench's `algorithms` table.

`numpy_peer.py` prints NumPy's version. `numpy_peer.py OPERATION REPEATS FILE...` prints the least
time, in milliseconds, that the operation takes on the arrays in those .npy files.
"""

import sys
import timeit
from collections.abc import Callable

import numpy as np

# Each is NumPy's fastest form: its default sorts are not stable, and `take` beats `x[indices]`.
OPERATIONS: dict[str, Callable[..., object]] = {
    "sort": np.sort,
    "argsort": np.argsort,
    "cumulative_sum": np.cumsum,
    "take": np.take,
    "select": lambda x, mask: x[mask],
}


def main(arguments: list[str]) -> None:
    if not arguments:
        print(np.__version__)
        return
    name, repeats, *paths = arguments
    arrays = [np.load(path) for path in paths]
    times = timeit.repeat(lambda: OPERATIONS[name](*arrays), repeat=int(repeats), number=1)
    print(1000 * min(times))


if __name__ == "__main__":
    main(sys.argv[1:])
