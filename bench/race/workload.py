"""What a workload is: a function of any array API namespace, and the inputs that it is given."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any

Array = Any
Namespace = Any
Arrays = tuple[Array, ...]
Step = Callable[..., Array | Arrays]

M = 1 << 20


@dataclass(frozen=True)
class Input:
    """Its elements are drawn uniformly from `low` up to, but without, `high`."""

    shape: tuple[int, ...]
    low: float
    high: float
    dtype: str = "float32"

    @property
    def nbytes(self) -> int:
        bits = int("".join(filter(str.isdigit, self.dtype)))
        return math.prod(self.shape) * bits // 8

    def draw(self, seed: int) -> Array:
        generator = import_module("numpy.random").default_rng(seed)
        if "int" in self.dtype:
            return generator.integers(self.low, self.high, self.shape, self.dtype)
        values = generator.random(self.shape, self.dtype)
        values *= self.high - self.low
        values += self.low
        return values


@dataclass(frozen=True)
class Workload:
    compute: Step
    inputs: tuple[Input, ...]
    # An iterative program repeats `compute`, whose results replace its first arguments.
    steps: int = 1
    # Makes the arguments from the drawn inputs, given NumPy. It is not timed.
    setup: Callable[..., Arrays] | None = None
    # Where memory is the limit: how many arrays of the first input's size must be read or written.
    passes: int = 0

    @property
    def name(self) -> str:
        return self.compute.__name__

    @property
    def least_bytes(self) -> int:
        return self.passes * self.inputs[0].nbytes

    def arguments(self) -> Arrays:
        """NumPy arrays, the same each time."""
        drawn = tuple(each.draw(seed) for seed, each in enumerate(self.inputs))
        return self.setup(import_module("numpy"), *drawn) if self.setup else drawn

    @property
    def program(self) -> Step:
        """All the steps, as a function of a namespace and the arguments."""
        compute, steps = self.compute, self.steps
        if steps == 1:
            return compute
        return lambda xp, *arguments: iterate(partial(compute, xp), steps, *arguments)


def iterate(step: Step, count: int, *arguments: Array) -> Arrays:
    state: Arrays = ()
    for _ in range(count):
        state = as_tuple(step(*state, *arguments[len(state) :]))
    return state


def as_tuple(results: Array | Arrays) -> Arrays:
    return results if isinstance(results, tuple) else (results,)


def extent(full: int, shrink: float, axes: int = 1) -> int:
    """An extent of an array that has `shrink` times fewer elements, spread over so many axes."""
    return max(8, round(full / math.pow(shrink, 1 / axes)))
