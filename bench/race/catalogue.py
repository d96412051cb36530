"""All the workloads, by name."""

from race import more_workloads, workloads
from race.workload import Array, Input, M, Namespace, Workload, extent

GROUPS = {
    "core": [each.name for each in workloads.workloads()],
    "more": [each.name for each in more_workloads.workloads()],
}
NAMES = [name for group in GROUPS.values() for name in group]


def chain(xp: Namespace, x: Array) -> Array:
    """Only for seeing how the time grows with the number of operations."""
    return 0.5 * x * x + 0.25


def find(name: str, shrink: float) -> Workload:
    chained = Workload(chain, (Input((extent(4 * M, shrink),), 0, 1),), steps=40)
    every = (*workloads.workloads(shrink), *more_workloads.workloads(shrink), chained)
    return next(each for each in every if each.name == name)
