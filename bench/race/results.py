"""The measurements so far, kept in a JSON file, and what they were made on."""

import json
import os
import platform
import re
import subprocess
from dataclasses import asdict, dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any

from race.racers import PEERS, RACERS

Row = dict[str, Any]


@dataclass
class Results:
    shrink: float = 1
    machine: str = ""
    versions: dict[str, str] = field(default_factory=dict)
    commits: list[str] = field(default_factory=list)
    # By section, then by workload.
    sections: dict[str, dict[str, Row]] = field(default_factory=dict)

    @staticmethod
    def load(path: Path) -> "Results":
        return Results(**json.loads(path.read_text()))

    def save(self, path: Path) -> None:
        draft = path.with_suffix(".draft")
        draft.write_text(json.dumps(asdict(self), indent=1) + "\n")
        draft.replace(path)

    def note_origin(self, racers: list[str]) -> None:
        self.machine = describe_machine()
        self.versions["Python"] = platform.python_version()
        for racer in (RACERS[name] for name in racers if name in PEERS):
            self.versions[racer.title] = metadata.version(racer.distribution)
        if "kiln" in racers and (commit := current_commit()) not in self.commits:
            self.commits.append(commit)

    def rows(self, section: str) -> dict[str, Row]:
        """Those that did not fail as a whole."""
        return {
            name: row for name, row in self.sections.get(section, {}).items() if "error" not in row
        }

    def failures(self) -> list[str]:
        found = []
        for section, rows in self.sections.items():
            for name, row in rows.items():
                parts = {"": row} | {f", {racer}": row[racer] for racer in RACERS if racer in row}
                found += [
                    f"{section} of {name}{where}: {part['error']}"
                    for where, part in parts.items()
                    if isinstance(part, dict) and "error" in part
                ]
        return found


def seconds_in(row: Row, racer: str) -> float | None:
    """From a row of the speed section."""
    seconds: float | None = row.get(racer, {}).get("seconds")
    return seconds


def fastest_peer(row: Row) -> str | None:
    timed = [peer for peer in PEERS if seconds_in(row, peer)]
    return min(timed, key=lambda peer: row[peer]["seconds"], default=None)


def lead_of(row: Row, racer: str = "kiln") -> float | None:
    """The fastest peer's time over the racer's."""
    peer, ours = fastest_peer(row), seconds_in(row, racer)
    return float(row[peer]["seconds"]) / ours if peer and ours else None


def describe_machine() -> str:
    processor = Path("/proc/cpuinfo").read_text()
    model = re.search(r"model name\s*: (.*)", processor)
    vectors = [
        name for flag, name in (("avx512f", "AVX-512"), ("avx2", "AVX2")) if flag in processor
    ]
    name = " with ".join([model[1] if model else platform.machine(), *vectors[:1]])
    return f"{len(os.sched_getaffinity(0))} cores of {name}"


def current_commit() -> str:
    command = ["git", "-C", str(Path(__file__).parent), "describe", "--always", "--dirty"]
    try:
        return subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL).strip()
    except (OSError, subprocess.CalledProcessError):
        return "unknown"
