"""Compares a racer's results with NumPy's."""

from functools import cached_property

import numpy as np

from race.workload import Array, Arrays, Workload, as_tuple

# Relative to a result's largest magnitude.
TOLERANCES = {"float32": 1e-4, "float64": 1e-9}
# Of integers that are computed from floats, such as an argmin, the share that near ties may change.
NEAR_TIES = 1e-4
CHUNK = 1 << 16


class Reference:
    def __init__(self, workload: Workload, arguments: Arrays) -> None:
        self.workload = workload
        self.arguments = arguments
        self.native = self.compute(arguments)
        self.has_floats = any(each.dtype.kind == "f" for each in arguments)

    def compute(self, arguments: Arrays) -> Arrays:
        return tuple(map(np.asarray, as_tuple(self.workload.program(np, *arguments))))

    @cached_property
    def precise(self) -> Arrays:
        """In float64, for where NumPy's own float32 is what is off."""
        return self.compute(
            tuple(each.astype(float) if each.dtype.kind == "f" else each for each in self.arguments)
        )

    def find_fault(self, results: Array | Arrays) -> str | None:
        ours = [np.asarray(each) for each in as_tuple(results)]
        kinds = [
            [f"{each.dtype}{list(each.shape)}" for each in side] for side in (ours, self.native)
        ]
        if kinds[0] != kinds[1]:
            return f"it gives {', '.join(kinds[0])}, not {', '.join(kinds[1])}"
        for number, result in enumerate(ours):
            allowed = result.size * NEAR_TIES if self.has_floats and result.dtype.kind != "f" else 0
            if count_wrong(result, self.native[number]) <= allowed:
                continue
            if (wrong := count_wrong(result, self.precise[number])) > allowed:
                return f"{wrong} of the {result.size} elements of result {number} are wrong"
        return None


def count_wrong(result: Array, expected: Array) -> int:
    if result.dtype.kind != "f":
        return int(np.count_nonzero(result != expected))
    tolerance = TOLERANCES[result.dtype.name] * max(expected.max(), -expected.min())
    ours, theirs = result.reshape(-1), expected.reshape(-1)
    parts = (slice(start, start + CHUNK) for start in range(0, ours.size, CHUNK))
    # Counting the right ones makes NaN wrong.
    right = sum(np.count_nonzero(np.abs(ours[part] - theirs[part]) <= tolerance) for part in parts)
    return int(ours.size - right)
