"""The race on one workload, once everything is compiled."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from typing import Any

import numpy as np

from race.checking import Reference
from race.racers import RACERS, Call, CannotExpressError
from race.timing import Entry, Pace, take_turns
from race.workload import Workload

COPY_BYTES = 128 << 20


class WrongResultError(Exception):
    pass


def checked_ways(racer: str, reference: Reference) -> tuple[dict[str, Call], dict[str, str]]:
    """The ways that give the right results, at least one, and what is wrong with the others."""
    library = RACERS[racer].load()
    ways = library.ways_to_run(reference.workload, tuple(map(library.upload, reference.arguments)))
    faults = {way: fault for way, call in ways.items() if (fault := reference.find_fault(call()))}
    if len(faults) == len(ways):
        raise WrongResultError("; ".join(faults.values()))
    return {way: call for way, call in ways.items() if way not in faults}, faults


def kiln_entry(workload: Workload) -> Entry:
    ways, _ = checked_ways("kiln", Reference(workload, workload.arguments()))
    (call,) = ways.values()
    return Entry(call)


def copy_entry(size: int) -> Entry:
    """`memcpy` on every core, between arrays that are already touched."""
    cores = len(os.sched_getaffinity(0))
    sources, destinations = (np.array_split(np.ones(size, np.uint8), cores) for _ in range(2))
    threads = ThreadPoolExecutor(cores)
    return Entry(lambda: list(threads.map(np.copyto, destinations, sources)))


def race(workload: Workload, racers: list[str], pace: Pace, shrink: float) -> dict[str, Any]:
    """For each racer, its best way and that way's times, or why it has none."""
    reference = Reference(workload, workload.arguments())
    found: dict[str, Any] = {}
    entries: dict[str, dict[str, Entry]] = {}
    for racer in racers:
        try:
            ways, faults = checked_ways(racer, reference)
            found[racer] = {"wrong_ways": faults} if faults else {}
            entries[racer] = {way: Entry(call, RACERS[racer].is_peer) for way, call in ways.items()}
        except CannotExpressError as error:
            found[racer] = {"absent": str(error)}
        except Exception as error:
            found[racer] = {"error": f"{type(error).__name__}: {error}".splitlines()[0]}
    del reference

    copy_bytes = round(COPY_BYTES / shrink)
    copy = [copy_entry(copy_bytes)] if workload.passes and "kiln" in entries else []
    take_turns([entry for ways in entries.values() for entry in ways.values()] + copy, pace)

    now = time.time()
    for racer, raced in entries.items():
        way, entry = min(raced.items(), key=lambda item: item[1].best)
        found[racer] |= {"seconds": entry.best, "turns": entry.turns, "way": way, "raced_at": now}
        found[racer]["ways"] = {name: each.best for name, each in raced.items()}
        if racer == "kiln":
            found[racer]["launches"] = import_module(RACERS[racer].module).count_launches(
                entry.call
            )
    if copy:
        bandwidth = 2 * copy_bytes / copy[0].best
        share = workload.least_bytes / found["kiln"]["seconds"] / bandwidth
        found["kiln"] |= {"copy_bandwidth": bandwidth, "share_of_copy": share}
    return {racer: found[racer] for racer in racers}
