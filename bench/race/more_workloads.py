"""Further workloads, written as NumPy's users write them rather than as any compiler would like."""

from race.workload import Array, Arrays, Input, M, Namespace, Workload, extent

# Integers and mixed types


def hash_buckets(xp: Namespace, keys: Array) -> Array:
    h = keys
    for _ in range(2):
        h = ((h ^ (h >> 16)) * 0x45D9F3B) & 0xFFFFFFFF
    return (h ^ (h >> 16)) % 1_000_003


def grayscale(xp: Namespace, image: Array) -> Array:
    wide = xp.astype(image, xp.int32)
    return xp.astype((77 * wide[..., 0] + 150 * wide[..., 1] + 29 * wide[..., 2]) >> 8, xp.uint8)


def alpha_blend(xp: Namespace, front: Array, back: Array) -> Array:
    """An RGBA image over an RGB one."""
    alpha = xp.astype(front[..., 3:], xp.float32) / 255.0
    mixed = alpha * front[..., :3] + (1.0 - alpha) * back
    return xp.astype(xp.clip(xp.round(mixed), 0.0, 255.0), xp.uint8)


def quantized_product(xp: Namespace, weights: Array, scales: Array, x: Array) -> Array:
    return xp.sum(xp.astype(weights, xp.float32) * x, axis=1) * scales


# Narrow and odd rows


def unit_vectors(xp: Namespace, v: Array) -> Array:
    return v / xp.sqrt(xp.sum(v * v, axis=1, keepdims=True))


def cross_product(xp: Namespace, a: Array, b: Array) -> Array:
    x = a[:, 1] * b[:, 2] - a[:, 2] * b[:, 1]
    y = a[:, 2] * b[:, 0] - a[:, 0] * b[:, 2]
    z = a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]
    return xp.stack([x, y, z], axis=1)


def cross_entropy(xp: Namespace, logits: Array, labels: Array) -> Array:
    top = xp.max(logits, axis=1, keepdims=True)
    log_sum = top + xp.log(xp.sum(xp.exp(logits - top), axis=1, keepdims=True))
    return xp.mean(log_sum - xp.take_along_axis(logits, labels[:, None], axis=1))


# Reductions


def column_statistics(xp: Namespace, table: Array) -> Arrays:
    return tuple(each(table, axis=0) for each in (xp.min, xp.max, xp.mean, xp.std))


def batch_norm(xp: Namespace, x: Array) -> Array:
    mean = xp.mean(x, axis=(0, 2, 3), keepdims=True)
    variance = xp.var(x, axis=(0, 2, 3), keepdims=True)
    return xp.maximum((x - mean) / xp.sqrt(variance + 1e-5), 0.0)


def max_pool(xp: Namespace, x: Array) -> Array:
    images, height, width = x.shape
    return xp.max(xp.reshape(x, (images, height // 2, 2, width // 2, 2)), axis=(2, 4))


def strongest_peak(xp: Namespace, signals: Array) -> Arrays:
    """Where each row peaks, and by how many standard deviations."""
    height = xp.max(signals, axis=1) - xp.mean(signals, axis=1)
    return xp.argmax(signals, axis=1), height / xp.std(signals, axis=1)


def median_deviation(xp: Namespace, x: Array) -> Array:
    return xp.median(xp.abs(x - xp.median(x)))


# Stencils


def heat_3d(xp: Namespace, u: Array) -> Array:
    middle = u[1:-1, 1:-1, 1:-1]
    around = (
        u[:-2, 1:-1, 1:-1]
        + u[2:, 1:-1, 1:-1]
        + u[1:-1, :-2, 1:-1]
        + u[1:-1, 2:, 1:-1]
        + u[1:-1, 1:-1, :-2]
        + u[1:-1, 1:-1, 2:]
    )
    return middle + 0.1 * (around - 6.0 * middle)


def blurred_edges(xp: Namespace, image: Array) -> Array:
    """A separable blur, then Sobel's gradient."""
    rows = (image[:, :-2] + 2.0 * image[:, 1:-1] + image[:, 2:]) / 4.0
    blur = (rows[:-2, :] + 2.0 * rows[1:-1, :] + rows[2:, :]) / 4.0
    dx, dy = blur[:, 2:] - blur[:, :-2], blur[2:, :] - blur[:-2, :]
    gx = dx[:-2, :] + 2.0 * dx[1:-1, :] + dx[2:, :]
    gy = dy[:, :-2] + 2.0 * dy[:, 1:-1] + dy[:, 2:]
    return xp.sqrt(gx * gx + gy * gy)


# Gathers and scans


def interpolate(xp: Namespace, x: Array, table: Array) -> Array:
    position = x * (table.shape[0] - 2)
    floor = xp.floor(position)
    left = xp.astype(floor, xp.int32)
    return table[left] + (position - floor) * (table[left + 1] - table[left])


def embedding_bag(xp: Namespace, words: Array, vectors: Array) -> Array:
    return xp.mean(vectors[words], axis=1)


def arc_length(xp: Namespace, x: Array, y: Array) -> Array:
    dx, dy = x[1:] - x[:-1], y[1:] - y[:-1]
    return xp.cumulative_sum(xp.sqrt(dx * dx + dy * dy))


def asian_option(xp: Namespace, shocks: Array) -> Array:
    prices = 100.0 * xp.exp(xp.cumulative_sum(0.0001 + 0.02 * shocks, axis=1))
    return xp.mean(xp.maximum(xp.mean(prices, axis=1) - 100.0, 0.0))


# Iterative programs: each function is one step, and nothing is evaluated between steps.


def life(xp: Namespace, cells: Array) -> Array:
    shifts = [(i, j) for i in (-1, 0, 1) for j in (-1, 0, 1) if i or j]
    neighbours = sum(xp.roll(cells, shift, axis=(0, 1)) for shift in shifts)
    return xp.astype((neighbours == 3) | ((cells == 1) & (neighbours == 2)), xp.uint8)


def conjugate_gradients(xp: Namespace, x: Array, r: Array, p: Array, rr: Array) -> Arrays:
    """For the screened Poisson equation on a periodic grid."""
    around = sum(xp.roll(p, shift, axis=axis) for axis in (0, 1) for shift in (-1, 1))
    ap = 4.01 * p - around
    alpha = rr / xp.sum(p * ap)
    x, r = x + alpha * p, r - alpha * ap
    next_rr = xp.sum(r * r)
    return x, r, r + (next_rr / rr) * p, next_rr


def start_at_zero(np: Namespace, b: Array) -> Arrays:
    return np.zeros_like(b), b, b.copy(), np.asarray(np.sum(b * b))


def kmeans(xp: Namespace, centers: Array, points: Array) -> Array:
    distances = xp.sum((points[:, None, :] - centers[None, :, :]) ** 2, axis=2)
    member = xp.argmin(distances, axis=1)[:, None] == xp.arange(centers.shape[0])
    weight = xp.astype(member, points.dtype)
    totals = xp.sum(weight[:, :, None] * points[:, None, :], axis=0)
    return totals / xp.maximum(xp.sum(weight, axis=0), 1.0)[:, None]


VELOCITIES = ((0, 0), (0, 1), (1, 0), (0, -1), (-1, 0), (1, 1), (1, -1), (-1, -1), (-1, 1))
OPPOSITE = (0, 3, 4, 1, 2, 7, 8, 5, 6)


def put(array: Array, index: object, values: Array) -> Array:
    """`array[index] = values`, which JAX spells otherwise."""
    if hasattr(array, "at"):
        return array.at[index].set(values)
    array[index] = values
    return array


def lattice_boltzmann(
    xp: Namespace, f: Array, solid: Array, inflow: Array, cy: Array, cx: Array, weights: Array
) -> Array:
    """D2Q9 flow past a cylinder: collide, bounce back, stream, and set the inlet and the outlet."""
    density = xp.sum(f, axis=0)
    ux, uy = xp.sum(f * cx, axis=0) / density, xp.sum(f * cy, axis=0) / density
    cu = 3.0 * (cx * ux + cy * uy)
    equilibrium = density * weights * (1.0 + cu + 0.5 * cu * cu - 1.5 * (ux * ux + uy * uy))
    collided = f - 1.2 * (f - equilibrium)
    f = xp.stack(
        [
            xp.roll(xp.where(solid, f[OPPOSITE[i]], collided[i]), VELOCITIES[i], axis=(0, 1))
            for i in range(9)
        ]
    )
    f = put(f, (..., 0), inflow)
    return put(f, (..., -1), f[..., -2])


def start_channel(np: Namespace, noise: Array) -> Arrays:
    _, height, width = noise.shape
    cy, cx = np.asarray(VELOCITIES, noise.dtype).T.reshape(2, 9, 1, 1).copy()
    weights = np.asarray([4 / 9] + [1 / 9] * 4 + [1 / 36] * 4, noise.dtype).reshape(9, 1, 1)
    f = weights * (1 + 0.15 * cx + noise)
    y, x = np.ogrid[:height, :width]
    solid = (y - height / 2) ** 2 + (x - width / 4) ** 2 < (height / 9) ** 2
    return f, solid, f[..., 0].copy(), cy, cx, weights


def workloads(shrink: float = 1) -> list[Workload]:
    """With `shrink` times less work."""

    def rows(count: int) -> int:
        return extent(count, shrink)

    def grid(*full: int) -> tuple[int, ...]:
        return tuple(extent(each, shrink, len(full)) for each in full)

    def pixels(height: int, channels: int) -> Input:
        return Input((rows(height), 3840, channels), 0, 256, "uint8")

    f64 = "float64"
    return [
        Workload(hash_buckets, (Input((rows(8 * M),), 0, 1 << 32, "int64"),)),
        Workload(grayscale, (pixels(8640, 3),)),
        Workload(alpha_blend, (pixels(2160, 4), pixels(2160, 3))),
        Workload(
            quantized_product,
            (
                Input((rows(16384), 4096), -128, 128, "int8"),
                Input((rows(16384),), 0, 1),
                Input((4096,), -1, 1),
            ),
        ),
        Workload(unit_vectors, (Input((rows(8_000_000), 3), -1, 1),), passes=2),
        Workload(cross_product, (Input((rows(3_000_000), 3), -1, 1, f64),) * 2, passes=3),
        Workload(
            cross_entropy,
            (Input((rows(1_000_000), 17), -8, 8), Input((rows(1_000_000),), 0, 17, "int64")),
        ),
        Workload(column_statistics, (Input((rows(3_000_000), 5), 0, 100, f64),)),
        Workload(batch_norm, (Input((rows(128), 48, 55, 55), -1, 3),)),
        Workload(max_pool, (Input((rows(768), 224, 224), 0, 1),)),
        Workload(strongest_peak, (Input((rows(8000), 4001), 0, 1),)),
        Workload(median_deviation, (Input((rows(1_000_000) | 1,), 0, 1, f64),)),
        Workload(heat_3d, (Input(grid(230, 230, 230), 0, 1, f64),), passes=2),
        Workload(blurred_edges, (Input(grid(3000, 4000), 0, 1),)),
        Workload(interpolate, (Input((rows(10_000_000),), 0, 1), Input((1026,), 0, 1))),
        Workload(
            embedding_bag,
            (Input((rows(50_000), 20), 0, rows(50_000), "int64"), Input((rows(50_000), 50), -1, 1)),
        ),
        Workload(arc_length, (Input((rows(8_000_000),), 0, 1, f64),) * 2),
        Workload(asian_option, (Input((rows(40_000), 252), -1.7, 1.7),)),
        Workload(life, (Input(grid(2000, 2000), 0, 2, "uint8"),), steps=10),
        Workload(
            conjugate_gradients, (Input(grid(1000, 1000), -1, 1, f64),), 10, setup=start_at_zero
        ),
        Workload(kmeans, (Input((10, 5), 0, 1, f64), Input((rows(100_000), 5), 0, 1, f64)), 8),
        Workload(
            lattice_boltzmann, (Input((9, *grid(400, 1000)), -0.01, 0.01),), 8, setup=start_channel
        ),
    ]
