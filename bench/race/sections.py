"""What is measured. A section has rows, and measures one at a time, giving plain data."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from race.catalogue import NAMES, find
from race.checking import Reference
from race.processes import in_fork, in_new_process
from race.racers import RACERS
from race.speed import WrongResultError, kiln_entry, race
from race.timing import Pace, seconds_of, take_turns
from race.workload import Workload

Row = dict[str, Any]

# First calls are on arrays so small that running is a negligible part.
FIRST_CALL_SHRINK = 256
# PyTorch's first call takes many seconds, and no target needs it.
TORCH_FIRST_CALLS = ("softmax",)
COMPUTE_BOUND = ["black_scholes", "haversine", "nearest_center", "nbody"]
# The smaller of two sizes has inputs of this many bytes, so that its result overflows a cache too.
BEYOND_CACHES = 128 << 20


@dataclass(frozen=True)
class Settings:
    racers: list[str]
    shrink: float
    pace: Pace
    tries: int


def speed(name: str, settings: Settings) -> Row:
    workload = find(name, settings.shrink)
    return in_fork(race, workload, settings.racers, settings.pace, settings.shrink)


def time_first_call(racer: str, workload: Workload) -> tuple[float, float]:
    """The seconds that loading the backend takes, and then the first call, or JAX's compiling."""
    arguments = workload.arguments()
    library: Any = RACERS[racer].load()
    start = time.perf_counter()
    uploaded = tuple(map(library.upload, arguments))
    if racer == "jax":
        library.load_compiler()
    loading = time.perf_counter() - start
    if racer == "jax":
        return loading, seconds_of(lambda: library.compile_step(workload, uploaded))
    (call,) = library.ways_to_run(workload, uploaded).values()
    start = time.perf_counter()
    results = call()
    seconds = time.perf_counter() - start
    if fault := Reference(workload, arguments).find_fault(results):
        raise WrongResultError(fault)
    return loading, seconds


def first_call(name: str, settings: Settings) -> Row:
    workload = find(name, max(settings.shrink, FIRST_CALL_SHRINK))
    runs = {"cold": "kiln", "warm": "kiln", "jax": "jax"}
    if name in TORCH_FIRST_CALLS:
        runs["torch"] = "torch"
    best: dict[str, float] = {}
    for _ in range(settings.tries):
        with tempfile.TemporaryDirectory() as empty:
            caches = {
                "KILN_CACHE_DIR": f"{empty}/kiln",
                "TORCHINDUCTOR_CACHE_DIR": f"{empty}/torch",
            }
            for run, racer in runs.items():
                if racer not in settings.racers:
                    continue
                found = in_new_process(time_first_call, racer, workload, **caches)
                for key, seconds in zip((f"{run}_loading", run), found, strict=True):
                    best[key] = min(seconds, best.get(key, seconds))
    return best


def time_kiln(workloads: list[Workload], pace: Pace) -> list[float]:
    entries = [kiln_entry(each) for each in workloads]
    take_turns(entries, pace)
    return [entry.best for entry in entries]


def threads(name: str, settings: Settings) -> Row:
    """A process has one number of threads, so it is processes that take turns."""
    workloads = [find(name, settings.shrink)]
    seconds: dict[str, list[float]] = {"1": [], "2": []}
    for _ in range(settings.tries):
        for count, found in seconds.items():
            found += in_fork(time_kiln, workloads, settings.pace, KILN_THREADS=count)
    return {"one": min(seconds["1"]), "two": min(seconds["2"])}


def elements(name: str, settings: Settings) -> Row:
    shrink = settings.shrink * sum(each.nbytes for each in find(name, 1).inputs) / BEYOND_CACHES
    once, tenfold = in_fork(time_kiln, [find(name, shrink), find(name, shrink / 10)], settings.pace)
    return {"once": once, "tenfold": tenfold}


def operations(name: str, settings: Settings) -> Row:
    workload = find(name, settings.shrink)
    longer = replace(workload, steps=10 * workload.steps)
    once, tenfold = in_fork(time_kiln, [workload, longer], settings.pace)
    return {"once": once, "tenfold": tenfold}


def importing(_: str, settings: Settings) -> Row:
    program = "from time import perf_counter as now; start = now(); import {}; print(now() - start)"
    # Both may keep their bytecode, as an installed package does.
    variables = {**os.environ, "PYTHONDONTWRITEBYTECODE": ""}
    seconds: dict[str, list[float]] = {"kiln": [], "numpy": []}
    for _round in range(settings.pace.rounds):
        for package, found in seconds.items():
            command = [sys.executable, "-c", program.format(package)]
            found.append(float(subprocess.check_output(command, env=variables)))
    return {package: min(found) for package, found in seconds.items()}


@dataclass(frozen=True)
class Section:
    measure: Callable[[str, Settings], Row]
    rows: list[str]
    # Whether it says anything without kiln.
    is_for_peers: bool = False


SECTIONS = {
    "speed": Section(speed, NAMES, is_for_peers=True),
    "first-call": Section(first_call, NAMES, is_for_peers=True),
    "threads": Section(threads, COMPUTE_BOUND),
    "elements": Section(elements, ["triad", "softmax", "standardize", "laplacian"]),
    "operations": Section(operations, ["chain", "life"]),
    "import": Section(importing, ["import"]),
}
