"""Runs clang-tidy on every C++ source, several files of a folder at a time.

Much of its time goes into parsing library headers, so files that share a folder and flags are
checked as one unit. Files whose private names clash go into separate units.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FOLDERS = ("src", "dist", "tests", "tools", "examples", "bench", "python")
MOST_FILES_PER_UNIT = 16
COMPILER_ERROR = re.compile(r"^(.+?):\d+:\d+: error: .*\[clang-diagnostic-error\]$", re.MULTILINE)


@dataclass(frozen=True)
class Unit:
    files: tuple[Path, ...]
    flags: tuple[str, ...]


def flags_of(command: str) -> tuple[str, ...]:
    """The options of a compile command, without its compiler, input and output."""
    words = shlex.split(command)
    return tuple(words[1 : words.index("-o")])


def plan(build: Path, sources: list[Path]) -> list[Unit]:
    """Groups the sources into units, the longest first."""
    entries = json.loads((build / "compile_commands.json").read_text())
    flags = {Path(entry["file"]).resolve(): flags_of(entry["command"]) for entry in entries}
    groups: dict[tuple[Path, tuple[str, ...]], list[Path]] = defaultdict(list)
    for source in sources:
        if source not in flags:
            sys.exit(f"tidy: no target in {build} compiles {source}, so it cannot be checked")
        groups[source.parent, flags[source]].append(source)
    units = [
        Unit(tuple(files[start : start + MOST_FILES_PER_UNIT]), options)
        for (_, options), files in groups.items()
        for start in range(0, len(files), MOST_FILES_PER_UNIT)
    ]
    return sorted(units, key=lambda unit: -sum(file.stat().st_size for file in unit.files))


# Versions before 22 also run every check on those headers, and take three times as long.
def clang_tidy(unit: Unit) -> subprocess.CompletedProcess[str]:
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as joined:
        joined.writelines(f'#include "{file}"  // NOLINT\n' for file in unit.files)
        joined.flush()
        command = ["clang-tidy-22", "--quiet", f"--config-file={ROOT / '.clang-tidy'}"]
        command += [joined.name, "--", *unit.flags, "-Wno-unknown-warning-option"]
        return subprocess.run(command, capture_output=True, text=True, check=False)


def results_of(unit: Unit) -> list[subprocess.CompletedProcess[str]]:
    """Checks a unit, split until each part compiles or is a single file."""
    result = clang_tidy(unit)
    blamed = {Path(path) for path in COMPILER_ERROR.findall(result.stdout)}
    if not blamed or len(unit.files) == 1:
        return [result]
    moved = tuple(file for file in unit.files[1:] if file in blamed)
    moved = moved or unit.files[len(unit.files) // 2 :]
    kept = tuple(file for file in unit.files if file not in moved)
    return results_of(Unit(kept, unit.flags)) + results_of(Unit(moved, unit.flags))


def check(unit: Unit) -> bool:
    results = results_of(unit)
    failures = [result.stdout or result.stderr for result in results if result.returncode != 0]
    folder = unit.files[0].parent.relative_to(ROOT)
    verdict = "FAILED" if failures else "ok"
    summary = f"tidy: {folder}: {len(unit.files)} files in {len(results)} units: {verdict}"
    print("".join(failures) + summary, flush=True)
    return not failures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a folder that the lint preset has configured")
    parser.add_argument("paths", type=Path, nargs="*", help="files or folders; by default, all")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    arguments = parser.parse_intermixed_args()

    sources: set[Path] = set()
    for path in arguments.paths or [ROOT / folder for folder in FOLDERS]:
        sources.update(path.resolve().rglob("*.cpp") if path.is_dir() else [path.resolve()])
    with ThreadPoolExecutor(arguments.jobs) as pool:
        passed = list(pool.map(check, plan(arguments.build, sorted(sources))))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
