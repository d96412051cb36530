"""Lloyd's k-means on the rows of a .npy file, in array expressions alone."""

import argparse
import sys
import time
from typing import NamedTuple

import kiln

# Rounding could in principle make the labels cycle.
MOST_ITERATIONS = 10_000


class Clustering(NamedTuple):
    inertia: float
    sizes: list[int]
    iterations: int


def kmeans(points: kiln.Array, k: int) -> Clustering:
    centers = points[:k]
    previous = kiln.full(points.shape[0], -1)
    for iteration in range(1, MOST_ITERATIONS + 1):
        # No array of points by clusters by features is ever stored: each fuses into its reduction.
        offsets = points[:, None] - centers
        distances = (offsets * offsets).sum(axis=2)
        labels = distances.argmin(axis=1)
        members = labels[:, None, None] == kiln.arange(k)[:, None]
        sizes = members.sum(axis=0)
        if kiln.array_equal(labels, previous):
            inertia = float(distances.min(axis=1).sum())
            return Clustering(inertia, sizes.ravel().tolist(), iteration)
        totals = kiln.where(members, points[:, None], 0).sum(axis=0)
        centers = kiln.where(sizes > 0, totals / sizes, centers)
        previous = labels
    raise RuntimeError("the labels did not settle")


def load_points(path: str) -> kiln.Array:
    file = kiln.load(path)
    if file.ndim != 2 or file.size == 0:
        raise ValueError(
            f"{path} has shape {file.shape}; it needs rows of points and columns of features"
        )
    if kiln.isdtype(file.dtype, "complex floating"):
        raise ValueError(f"{path} holds {file.dtype.name}; points must be real")
    points = file.astype(kiln.float64)
    if not kiln.isfinite(points).all():
        raise ValueError(f"{path} holds NaN or infinite values; remove those rows")
    return points


def main() -> None:
    parser = argparse.ArgumentParser(
        description="Clusters the file's rows, starting from the first K. "
        "KILN_DEVICE picks the device."
    )
    parser.add_argument("path", metavar="FILE.npy")
    parser.add_argument("k", metavar="K", type=int)
    arguments = parser.parse_args()
    points = load_points(arguments.path)
    if not 1 <= arguments.k <= len(points):
        raise ValueError(f"K is {arguments.k}; it must be from 1 to the {len(points)} points")

    start = time.perf_counter()
    result = kmeans(points, arguments.k)
    seconds = time.perf_counter() - start

    stats = kiln.stats()
    print(f"device:     {points.device.id} ({points.device.name})")
    print(f"points:     {points.shape}")
    print(f"inertia:    {result.inertia:.3f}")
    print("sizes:     ", *result.sizes)
    print(f"iterations: {result.iterations}")
    print(
        f"kernels:    {stats.compilations} compiled, {stats.cache_hits} found in the cache, "
        f"{stats.launches} launches"
    )
    print(f"time:       {seconds:.3f} s, compilation included")


if __name__ == "__main__":
    try:
        main()
    except (OSError, RuntimeError, ValueError) as error:
        sys.exit(f"kmeans: {error}")
