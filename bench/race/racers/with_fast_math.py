"""kiln where the user allows contraction and approximation. It counts towards no target."""

from race.racers import Call, with_kiln
from race.workload import Array, Arrays, Workload

upload = with_kiln.upload


def ways_to_run(workload: Workload, arguments: Arrays) -> dict[str, Call]:
    (exact,) = with_kiln.ways_to_run(workload, arguments).values()

    def call() -> Array | Arrays:
        with with_kiln.kiln.fast_math():
            return exact()

    return {"lazy": call}
