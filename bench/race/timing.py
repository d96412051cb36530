"""Times calls that take turns, so that a machine's drift hits them all alike."""

import gc
import math
import resource
import time
from collections.abc import Callable
from dataclasses import dataclass, field

# A sample holds enough calls to last this long.
SAMPLE_SECONDS = 0.001
# A call that lasts this long needs no warming: it empties the caches itself.
SLOW_SECONDS = 0.1
# A peer that is this many times slower than another sits out all rounds but the first two.
HOPELESS = 3
MOST_TRIES = 20
NEGLIGIBLE_KIB = 4096


@dataclass(frozen=True)
class Pace:
    rounds: int
    turn_seconds: float
    # Between turns, since idle threads spin for a while.
    pause_seconds: float


@dataclass
class Entry:
    call: Callable[[], object]
    is_peer: bool = False
    # The best sample of each turn, in seconds per call.
    turns: list[float] = field(default_factory=list)

    @property
    def best(self) -> float:
        return min(self.turns, default=math.inf)


def seconds_of(call: Callable[[], object], calls: int = 1) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        call()
    return (time.perf_counter() - start) / calls


def sample(call: Callable[[], object], calls: int = 1) -> float:
    """Tries again for as long as the calls need new memory.

    glibc reuses an aligned block only after several have been freed, and until then JAX and
    PyTorch would be timed on page faults.
    """
    for _ in range(MOST_TRIES):
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        seconds = seconds_of(call, calls)
        if resource.getrusage(resource.RUSAGE_SELF).ru_maxrss < before + NEGLIGIBLE_KIB:
            break
    return seconds


def take_turn(entry: Entry, pace: Pace) -> None:
    time.sleep(pace.pause_seconds)
    samples = [sample(entry.call)]
    if samples[0] < SLOW_SECONDS:
        end = time.perf_counter() + pace.turn_seconds
        while len(samples) < 3 or time.perf_counter() < end:
            samples.append(sample(entry.call, math.ceil(SAMPLE_SECONDS / min(samples))))
        del samples[0]  # That one warmed it.
    entry.turns.append(min(samples))


def take_turns(entries: list[Entry], pace: Pace) -> None:
    gc.disable()
    try:
        for number in range(pace.rounds):
            fastest = min((each.best for each in entries if each.is_peer), default=math.inf)
            for entry in entries:
                if number < 2 or not entry.is_peer or entry.best < HOPELESS * fastest:
                    take_turn(entry, pace)
    finally:
        gc.enable()
