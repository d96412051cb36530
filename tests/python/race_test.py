"""The race, shrunk and with NumPy for its only peer; and how it judges invented results."""

import json
import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from race import report
from race.catalogue import find
from race.checking import Reference
from race.results import Results

QUICK = ["--racers=kiln,numpy", "--shrink=1000", "--rounds=1", "--turn=0", "--pause=0"]


def race(folder, *arguments):
    """Gives the exit status, the lines of progress and what went to the standard error."""
    path = os.pathsep.join([str(Path(__file__).parents[2] / "bench"), *sys.path])
    result = subprocess.run(
        [sys.executable, "-m", "race", *QUICK, f"--output={folder}", *arguments],
        env=os.environ | {"PYTHONPATH": path},
        capture_output=True,
        text=True,
        timeout=600,
        check=False,
    )
    progress = [line for line in result.stdout.splitlines() if line.startswith("[")]
    return result.returncode, progress, result.stderr


def test_every_section_runs(tmp_path):
    names = ["triad", "nbody", "small", "lattice_boltzmann"]
    status, progress, errors = race(tmp_path, "--sections=speed", *names)
    assert (status, len(progress), errors) == (0, len(names), "")
    status, progress, errors = race(tmp_path, "--resume", "triad", "nbody", "chain", "import")
    assert (status, len(progress), errors) == (0, 6, "")

    text = (tmp_path / "race.md").read_text()
    labels = [each.text for each in ElementTree.parse(tmp_path / "race.svg").iter()]
    assert all(f"| {name} |" in text and name in labels for name in names)
    for target in ("copy bandwidth", "second thread", "the elements", "the operations", "`import"):
        assert target in text


def test_a_run_in_slices_keeps_its_results(tmp_path):
    both = ("--sections=speed", "--resume", "--seconds=0", "gelu", "small")
    assert [race(tmp_path, *both)[0] for _ in range(2)] == [3, 0]
    assert race(tmp_path, "--sections=speed", "--merge", "--racers=kiln", "small")[0] == 0
    rows = json.loads((tmp_path / "race.json").read_text())["sections"]["speed"]
    assert {name: list(row) for name, row in rows.items()} == {
        name: ["kiln", "numpy"] for name in ("gelu", "small")
    }
    assert "different runs" in (tmp_path / "race.md").read_text()
    assert "was made with --shrink 1000" in race(tmp_path, "--merge", "--shrink=9")[2]


@pytest.mark.parametrize("name", ["gelu", "grayscale"])
def test_one_wrong_element_is_found(name):
    workload = find(name, 1000)
    reference = Reference(workload, workload.arguments())
    result = reference.native[0].copy()
    assert reference.find_fault(result) is None
    assert "not" in reference.find_fault(result.astype(np.float64))
    result.flat[-1] = np.nan if name == "gelu" else ~result.flat[-1]
    assert reference.find_fault(result).startswith("1 of the")


def test_a_loss_to_any_peer_misses_the_target():
    def row(**times):
        return {racer: {"seconds": seconds, "raced_at": 0} for racer, seconds in times.items()}

    rows = {"triad": row(kiln=2, numpy=9, jax=1), "gelu": row(kiln=1, numpy=9, torch=8)}
    mean, each = report.targets(Results(sections={"speed": rows}))
    assert mean[2:] == ["2.00", "met"]
    assert each[2:] == ["0.50 at worst (`triad`), 4.25 median", "**missed** by 1 of 2"]
