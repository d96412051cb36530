"""The race's core workloads, at sizes for a large card."""

import math
from dataclasses import replace

from race.workload import Array, Input, Namespace, Workload
from race.workloads import (
    black_scholes,
    gelu,
    haversine,
    laplacian,
    layer_norm,
    nbody,
    nearest_center,
    small,
    softmax,
    squared_error,
    standardize,
    transpose_add,
    triad,
)


def launch(xp: Namespace, a: Array, b: Array) -> Array:
    """One kernel in every library, fusing or not."""
    return a + b


# The memory that the full sizes need, with CuPy's temporaries.
FULL_SIZE_BYTES = 20 << 30


def workloads(shrink: int) -> list[Workload]:
    """With `shrink` times less data; a power of two, up to 65,536."""
    mega = (1 << 20) // shrink
    side = math.isqrt(256 * mega)
    line, square = Input((256 * mega,), -1, 1), Input((side, side), 0, 1)
    prices = (128 * mega,)
    weights = Input((1024,), 0, 1)
    few = Input((1000,), 0, 1)
    return [
        Workload(triad, (line, line), passes=3),
        Workload(
            black_scholes, (Input(prices, 5, 30), Input(prices, 1, 100), Input(prices, 0.25, 10))
        ),
        Workload(gelu, (replace(line, low=-4, high=4),), passes=2),
        Workload(haversine, (Input((32 * mega,), -0.7, 0.7, "float64"),) * 4),
        Workload(squared_error, (line, line), passes=2),
        Workload(softmax, (Input((mega // 16, 4096), -8, 8),), passes=2),
        Workload(layer_norm, (Input((mega // 4, 1024), -1, 1), weights, weights), passes=2),
        # The mean, the variance and the result each read the input.
        Workload(standardize, (Input((8 * mega, 20), 0, 100, "float64"),), passes=4),
        Workload(laplacian, (square,), passes=2),
        Workload(transpose_add, (square, square), passes=3),
        Workload(nearest_center, (Input((2 * mega, 16), 0, 1), Input((32, 16), 0, 1))),
        Workload(nbody, (Input((side,), 0.1, 1),) * 4),
        Workload(small, (few, few)),
        Workload(launch, (few, few)),
    ]
