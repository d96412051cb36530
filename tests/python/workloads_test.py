"""The benchmark's workloads give NumPy's results, at small sizes."""

from dataclasses import replace

import numpy as np
import pytest
from race import more_workloads, workloads
from support import assert_close

import kiln

SHRINK = 4096


@pytest.mark.parametrize(
    "workload",
    workloads.workloads(SHRINK) + more_workloads.workloads(SHRINK),
    ids=lambda workload: workload.name,
)
def test_workload(workload):
    workload = replace(workload, steps=min(workload.steps, 3))
    results = workload.run(kiln, *map(kiln.asarray, workload.arguments()))
    kiln.eval(results)
    for actual, expected in zip(results, workload.run(np, *workload.arguments()), strict=True):
        assert_close(actual, expected, 256, scale=abs(expected).max())
