"""Tests the manual: its links, and that its samples compile, run and print what it says."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import programs
import references
from pages import KINDS, Sample, pages, samples


def samples_of(root: Path, kind: str) -> list[Sample]:
    found = [sample for page in pages(root) for sample in samples(page) if sample.kind == kind]
    if not found:
        sys.exit(f"manual: no page has a sample of the kind {kind}")
    return found


def write(file: Path, text: str) -> None:
    """Leaves a file that is up to date alone, so that it is not compiled again."""
    if not file.exists() or file.read_text() != text:
        file.write_text(text)


def run(found: list[Sample], command: list[str]) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        result = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=False)
    return list(programs.faults(found, result.returncode, result.stdout))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--root", type=Path, default=Path(__file__).resolve().parents[2])
    actions = parser.add_subparsers(dest="action", required=True)
    actions.add_parser("links", help="check the links, the excerpts and the blocks' labels")
    writer = actions.add_parser("write", help="write the samples of one kind as a program")
    writer.add_argument("kind", choices=KINDS)
    writer.add_argument("file", type=Path)
    runner = actions.add_parser("run", help="run that program in an empty folder")
    runner.add_argument("kind", choices=KINDS)
    runner.add_argument("command", nargs=argparse.REMAINDER)
    options = parser.parse_args()

    if options.action == "write":
        write(options.file, programs.source(options.kind, samples_of(options.root, options.kind)))
        return 0
    if options.action == "run":
        faults = run(samples_of(options.root, options.kind), options.command)
    else:
        faults = list(references.faults(options.root, pages(options.root)))
    print("\n".join(faults) or "manual: in order")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
