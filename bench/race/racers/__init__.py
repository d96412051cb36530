"""The libraries in the race. Each is a module here that is imported only if it takes part."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Protocol, cast

from race.workload import Array, Arrays, Workload

# Runs a workload once, waits for it, and gives its results.
Call = Callable[[], Array | Arrays]


class CannotExpressError(Exception):
    """The workload is outside what the library is for."""


class Library(Protocol):
    def upload(self, array: Array) -> Array:
        """Copies a NumPy array."""

    def ways_to_run(self, workload: Workload, arguments: Arrays) -> dict[str, Call]:
        """Each way that may be the library's best, by name."""


@dataclass(frozen=True)
class Racer:
    title: str
    module: str
    package: str
    distribution: str

    @property
    def is_peer(self) -> bool:
        return self.package != "kiln"

    def load(self) -> Library:
        return cast(Library, import_module(self.module))


RACERS = {
    "kiln": Racer("kiln", "race.racers.with_kiln", "kiln", "kilnarray"),
    "numpy": Racer("NumPy", "race.racers.with_numpy", "numpy", "numpy"),
    "numexpr": Racer("numexpr", "race.racers.with_numexpr", "numexpr", "numexpr"),
    "jax": Racer("JAX", "race.racers.with_jax", "jax", "jax"),
    "torch": Racer("PyTorch", "race.racers.with_torch", "torch", "torch"),
    "fast-math": Racer("kiln, fast math", "race.racers.with_fast_math", "kiln", "kilnarray"),
}
PEERS = [name for name, racer in RACERS.items() if racer.is_peer]
