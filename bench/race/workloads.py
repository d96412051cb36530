"""The core workloads, written once against the array API; bench/workloads.hpp has them in C++."""

import math

from race.workload import Array, Input, M, Namespace, Workload, extent


def triad(xp: Namespace, b: Array, c: Array) -> Array:
    return b + 0.4 * c


def black_scholes(xp: Namespace, spot: Array, strike: Array, years: Array) -> tuple[Array, ...]:
    rate, vol = 0.02, 0.3

    def cdf(d: Array) -> Array:  # Abramowitz and Stegun 26.2.17
        k = 1.0 / (1.0 + 0.2316419 * xp.abs(d))
        series = k * (
            0.319381530
            + k * (-0.356563782 + k * (1.781477937 + k * (-1.821255978 + k * 1.330274429)))
        )
        tail = xp.exp(-0.5 * d * d) * series / math.sqrt(2 * math.pi)
        return xp.where(d > 0, 1.0 - tail, tail)

    spread = vol * xp.sqrt(years)
    d1 = (xp.log(spot / strike) + (rate + 0.5 * vol * vol) * years) / spread
    n1, n2 = cdf(d1), cdf(d1 - spread)
    present = strike * xp.exp(-rate * years)
    return spot * n1 - present * n2, present * (1.0 - n2) - spot * (1.0 - n1)


def gelu(xp: Namespace, x: Array) -> Array:
    return 0.5 * x * (1.0 + xp.tanh(0.7978845608 * (x + 0.044715 * x * x * x)))


def haversine(xp: Namespace, lat1: Array, lon1: Array, lat2: Array, lon2: Array) -> Array:
    a, b = xp.sin((lat2 - lat1) / 2), xp.sin((lon2 - lon1) / 2)
    return 12742.0 * xp.asin(xp.sqrt(a * a + xp.cos(lat1) * xp.cos(lat2) * b * b))


def squared_error(xp: Namespace, a: Array, b: Array) -> Array:
    d = a - b
    return xp.sum(d * d)


def softmax(xp: Namespace, x: Array) -> Array:
    e = xp.exp(x - xp.max(x, axis=-1, keepdims=True))
    return e / xp.sum(e, axis=-1, keepdims=True)


def layer_norm(xp: Namespace, x: Array, gain: Array, bias: Array) -> Array:
    d = x - xp.mean(x, axis=-1, keepdims=True)
    return d / xp.sqrt(xp.mean(d * d, axis=-1, keepdims=True) + 1e-5) * gain + bias


def standardize(xp: Namespace, x: Array) -> Array:
    d = x - xp.mean(x, axis=0)
    return d / xp.sqrt(xp.mean(d * d, axis=0))


def laplacian(xp: Namespace, u: Array) -> Array:
    return u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:] - 4.0 * u[1:-1, 1:-1]


def transpose_add(xp: Namespace, a: Array, b: Array) -> Array:
    return a + b.T


def nearest_center(xp: Namespace, points: Array, centers: Array) -> Array:
    d = points[:, None, :] - centers[None, :, :]
    return xp.argmin(xp.sum(d * d, axis=2), axis=1)


def nbody(xp: Namespace, x: Array, y: Array, z: Array, mass: Array) -> tuple[Array, ...]:
    dx, dy, dz = (p[None, :] - p[:, None] for p in (x, y, z))
    r2 = dx * dx + dy * dy + dz * dz + 0.01
    w = mass[None, :] / (r2 * xp.sqrt(r2))
    return tuple(xp.sum(d * w, axis=1) for d in (dx, dy, dz))


def small(xp: Namespace, a: Array, b: Array) -> Array:
    return xp.sqrt(a * a + b * b) * 0.5


def workloads(shrink: float = 1) -> list[Workload]:
    """With `shrink` times less work."""
    line = Input((extent(64 * M, shrink),), -1, 1)
    prices = (extent(16 * M, shrink),)
    side = extent(4096, shrink, axes=2)
    square = Input((side, side), 0, 1)
    weights = Input((1024,), 0, 1)
    return [
        Workload(triad, (line, line), passes=3),
        Workload(
            black_scholes, (Input(prices, 5, 30), Input(prices, 1, 100), Input(prices, 0.25, 10))
        ),
        Workload(gelu, (Input(prices, -4, 4),)),
        Workload(haversine, (Input((extent(4 * M, shrink),), -0.7, 0.7, "float64"),) * 4),
        Workload(squared_error, (line, line), passes=2),
        Workload(softmax, (Input((extent(4096, shrink), 4096), -8, 8),)),
        Workload(
            layer_norm, (Input((extent(16384, shrink), 1024), -1, 1), weights, weights), passes=2
        ),
        # The mean, the variance and the result each read the input.
        Workload(standardize, (Input((extent(M, shrink), 20), 0, 100, "float64"),), passes=4),
        Workload(laplacian, (square,), passes=2),
        Workload(transpose_add, (square, square), passes=3),
        Workload(
            nearest_center, (Input((extent(M // 8, shrink), 16), 0, 1), Input((32, 16), 0, 1))
        ),
        Workload(nbody, (Input((side,), 0.1, 1),) * 4),
        Workload(small, (Input((1000,), 0, 1),) * 2),
    ]
