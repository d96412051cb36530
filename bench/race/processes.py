"""Runs each measurement in a process of its own."""

import multiprocessing
import multiprocessing.forkserver
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, TypeVar
from unittest import mock

from race.racers import RACERS

T = TypeVar("T")

# The peers reuse freed memory and get huge pages, as kiln does from its pool, or they would be
# timed on page faults. Only the main arena keeps large blocks, and JAX allocates in other threads.
MALLOC = {"mmap_max": 0, "trim_threshold": 1 << 62, "arena_max": 1, "hugetlb": 1}
UNWANTED = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "JAX_COMPILATION_CACHE_DIR")


def prepare(racers: list[str], caches: Path) -> None:
    """Starts the process from which `in_fork` forks. It imports the peers, which takes seconds."""
    for name in UNWANTED:
        os.environ.pop(name, None)
    os.environ["KILN_DEVICE"] = "cpu"
    os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(caches.resolve() / "torch")
    # Otherwise a pool of workers is still starting while others are timed.
    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
    peers = [RACERS[name].module for name in racers if RACERS[name].is_peer]
    multiprocessing.set_forkserver_preload(["race.sections", *peers])
    tunables = ":".join(f"glibc.malloc.{name}={value}" for name, value in MALLOC.items())
    with mock.patch.dict(os.environ, GLIBC_TUNABLES=tunables):
        multiprocessing.forkserver.ensure_running()


def call_with(variables: dict[str, str], function: Callable[..., T], *arguments: Any) -> T:
    os.environ.update(variables)
    return function(*arguments)


def run(method: str, function: Callable[..., T], *arguments: Any, **variables: str) -> T:
    with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as process:
        return process.submit(call_with, variables, function, *arguments).result()


def in_fork(function: Callable[..., T], *arguments: Any, **variables: str) -> T:
    """kiln is not yet imported there, and no peer has run. Keywords add to the environment."""
    return run("forkserver", function, *arguments, **variables)


def in_new_process(function: Callable[..., T], *arguments: Any, **variables: str) -> T:
    return run("spawn", function, *arguments, **variables)
