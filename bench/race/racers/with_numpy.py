"""NumPy, which runs each operation as it comes."""

from functools import partial

import numpy as np

from race.racers import Call
from race.workload import Array, Arrays, Workload


def upload(array: Array) -> Array:
    return array


def ways_to_run(workload: Workload, arguments: Arrays) -> dict[str, Call]:
    return {"eager": partial(workload.program, np, *arguments)}
