"""Tests and measures kiln on cuda:0, and writes one report."""

import argparse
import functools
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from gpu_check.process import Deadline
from gpu_check.report import Findings, Step, compare_results, render
from gpu_check.steps import Checker
from gpu_check.workloads import FULL_SIZE_BYTES, workloads

SHRINKS = [1 << power for power in range(17)]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="gpu_check", description=__doc__)
    parser.add_argument(
        "--report",
        type=Path,
        default=Path(os.environ.get("OUT") or ".", "gpu-report.md"),
        help="by default gpu-report.md, in the folder $OUT if that is set",
    )
    parser.add_argument("--seconds", type=float, default=450, help="for all the steps together")
    parser.add_argument(
        "--shrink",
        type=int,
        choices=SHRINKS,
        metavar="POWER_OF_TWO",
        help="divides the workloads' sizes; by default, enough to fit the card",
    )
    return parser.parse_args()


def check(checker: Checker, arguments: argparse.Namespace) -> None:
    findings, end = checker.findings, Deadline.after(arguments.seconds)

    def take(step: Callable[[Deadline], Step], share: float) -> None:
        start = time.monotonic()
        outcome = step(Deadline.after(end.left() * share))
        outcome.seconds = time.monotonic() - start
        findings.steps.append(outcome)
        print(f"{outcome.name}: {outcome.verdict}: {outcome.summary}", file=sys.stderr, flush=True)
        # So that a check which is killed still leaves what it had found.
        arguments.report.write_text(render(findings), encoding="utf-8")

    take(checker.inspect_card, 0.1)
    if (card := findings.card) is None:
        return
    fitting = (shrink for shrink in SHRINKS if card.memory_bytes * shrink >= FULL_SIZE_BYTES)
    findings.shrink = arguments.shrink or (SHRINKS[-1] if card.simulated else next(fitting))
    findings.workloads = workloads(findings.shrink)

    # Each step may use its weight's share of the time left, so what one saves goes to the rest.
    peers = {"CuPy": 4, "jax.jit": 5, "torch.compile": 11}
    if card.simulated:
        peers = {"NumPy": 1, **peers}
    plan: list[tuple[Callable[[Deadline], Step], int]] = [
        (checker.self_test, 3),
        (checker.device_suite, 14),
        (checker.sanitize, 5),
        (checker.race_kiln, 6),
        *((functools.partial(checker.race_peer, peer), weight) for peer, weight in peers.items()),
        (lambda _: compare_results(findings), 0),
    ]
    for index, (step, weight) in enumerate(plan):
        take(step, weight / max(1, sum(later for _, later in plan[index:])))


def main() -> int:
    arguments = parse_arguments()
    bundle = Path(__file__).resolve().parents[1]
    try:
        findings = Findings(origin=(bundle / "origin.txt").read_text().strip())
        arguments.report.parent.mkdir(parents=True, exist_ok=True)
        arguments.report.write_text(render(findings), encoding="utf-8")
    except OSError as error:
        sys.exit(f"gpu_check: {error}; run it from a bundle, with a report that can be written")
    with tempfile.TemporaryDirectory() as scratch:
        check(Checker(bundle, Path(scratch), findings), arguments)
    findings.finished = True
    report = render(findings)
    arguments.report.write_text(report, encoding="utf-8")
    print(f"\n{report}\nThe report is in {arguments.report}")
    return 0 if findings.passed else 1


if __name__ == "__main__":
    sys.exit(main())
