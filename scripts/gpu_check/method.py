"""How every racer makes its inputs, is timed and shows its results; bench/measure.cpp agrees."""

import json
import math
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module

from race.workload import Array, Input

# Inputs repeat after a prime number of elements, so that they are quick to make, yet no two rows
# are alike.
PERIOD = 1_000_003
SAMPLE_SIZE = 256
LEAST_SECONDS = 0.02
REPEATS = 5


def make_input(description: Input, seed: int) -> Array:
    """A NumPy array, from SplitMix64."""
    np = import_module("numpy")
    word = np.uint64
    count = min(math.prod(description.shape), PERIOD)
    z = (np.arange(count, dtype=word) + word(seed * PERIOD + 1)) * word(0x9E3779B97F4A7C15)
    z = (z ^ (z >> word(30))) * word(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> word(27))) * word(0x94D049BB133111EB)
    uniform = ((z ^ (z >> word(31))) >> word(11)) * 2.0**-53
    values = description.low + (description.high - description.low) * uniform
    return np.resize(values.astype(description.dtype), description.shape)


def sample_of(array: Array) -> list[float]:
    """Evenly spaced elements."""
    step = math.prod(array.shape) // SAMPLE_SIZE | 1
    return [float(value) for value in array.reshape(-1)[::step].tolist()]


def seconds_per_call(call: Callable[[], Array], wait: Callable[[Array], object]) -> float:
    """The median over batches that are each queued whole; `wait` gets a batch's last result."""

    def batch(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls - 1):
            call()
        wait(call())
        return time.perf_counter() - start

    batch(2)
    calls = 1
    while batch(calls) < LEAST_SECONDS:
        calls *= 2
    return statistics.median(batch(calls) / calls for _ in range(REPEATS))


@dataclass
class Measurement:
    workload: str
    seconds: float
    samples: list[list[float]] = field(default_factory=list)  # One for each output.
    kernels: int | None = None

    def __post_init__(self) -> None:
        # Values may arrive as text, since JSON has no NaN.
        self.samples = [[float(value) for value in sample] for sample in self.samples]


def parse_measurements(output: str) -> dict[str, Measurement]:
    """From the lines of JSON among whatever else a racer printed before it ended."""
    lines = output.splitlines()
    whole = (line for line in lines if line.startswith('{"workload"') and line.endswith("}"))
    return {found.workload: found for found in (Measurement(**json.loads(line)) for line in whole)}


def agree(ours: Measurement, theirs: Measurement, dtype: str) -> bool:
    """Whether the results differ by no more than rounding explains, or by a rare near tie."""
    if not ours.samples or list(map(len, ours.samples)) != list(map(len, theirs.samples)):
        return False
    for a, b in zip(ours.samples, theirs.samples, strict=True):
        if not all(map(math.isfinite, a + b)):
            return False
        tolerance = max(map(abs, b)) * (1e-9 if dtype == "float64" else 1e-4)
        ties = len(b) // 100 if all(value.is_integer() for value in b) else 0
        if sum(abs(x - y) > tolerance for x, y in zip(a, b, strict=True)) > ties:
            return False
    return True
