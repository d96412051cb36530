"""kiln, with no annotation: each call builds the graph anew, evaluates it and waits."""

from importlib import import_module

from race.racers import Call
from race.workload import Array, Arrays, Workload

kiln = import_module("kiln")


def upload(array: Array) -> Array:
    return kiln.asarray(array, device="cpu")


def ways_to_run(workload: Workload, arguments: Arrays) -> dict[str, Call]:
    program = workload.program

    def call() -> Array | Arrays:
        results = program(kiln, *arguments)
        kiln.eval(results)
        kiln.synchronize()
        return results

    return {"lazy": call}


def count_launches(call: Call) -> int:
    before: int = kiln.stats().launches
    call()
    after: int = kiln.stats().launches
    return after - before
