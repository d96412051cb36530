"""The benchmark's workloads give NumPy's results, at small sizes."""

from dataclasses import replace

import numpy as np
import pytest
from race import more_workloads, workloads
from race.workload import as_tuple
from support import assert_close

import kiln

SHRINK = 4096


@pytest.mark.parametrize(
    "workload",
    workloads.workloads(SHRINK) + more_workloads.workloads(SHRINK),
    ids=lambda workload: workload.name,
)
def test_workload(workload):
    program = replace(workload, steps=min(workload.steps, 3)).program
    results = as_tuple(program(kiln, *map(kiln.asarray, workload.arguments())))
    kiln.eval(results)
    for actual, expected in zip(results, as_tuple(program(np, *workload.arguments())), strict=True):
        assert_close(actual, expected, 256, scale=abs(expected).max())
