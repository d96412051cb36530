"""The steps of the check, each of which runs programs until a deadline and judges them."""

import json
import os
import re
import shutil
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from gpu_check.card import Card
from gpu_check.method import parse_measurements
from gpu_check.peers import ABSENT
from gpu_check.process import Deadline, Run, run
from gpu_check.report import Findings, Step

DEVICE = "cuda:0"
# The suite's tests on that device, less those that also use the CPU's module, which is not bundled.
DEVICE_TESTS = "*/cuda"
NEEDS_CPU = 'there is no device "cpu"'
SANITIZED_TESTS = "Workloads.*/cuda"
# Each process holds a context of some hundred megabytes on the card.
JOBS = min(8, len(os.sched_getaffinity(0)))

Item = TypeVar("Item")


def in_parallel(function: Callable[[Item], Run], items: Iterable[Item]) -> list[Run]:
    with ThreadPoolExecutor(JOBS) as pool:
        return list(pool.map(function, items))


def without_measurements(output: str) -> str:
    return "\n".join(line for line in output.splitlines() if not line.startswith('{"workload"'))


def last_line(output: str) -> str:
    return output.strip().rpartition("\n")[2]


def judge_tests(runs: Sequence[Run]) -> tuple[Counter[str], list[str]]:
    """Counts GoogleTest's outcomes, and collects what the failures printed."""
    counts: Counter[str] = Counter()
    logs = []
    for result in runs:
        tests = result.output.split("[ RUN      ] ")[1:]
        failures = 0
        for text in tests:
            end = re.search(r"\[ +(OK|FAILED|SKIPPED) +\] .*", text)
            if end and end[1] != "FAILED":
                counts["passed" if end[1] == "OK" else "skipped"] += 1
                continue
            failures += 1
            if end and NEEDS_CPU in text and len(re.findall(r": Failure\n", text)) == 1:
                counts["need the CPU backend"] += 1
            else:
                counts["failed"] += 1
                logs.append(text[: end.end()] if end else f"{text}\n[{result.ending()}]")
        explained = result.status == (1 if failures else 0)
        if not explained:
            counts["programs ended badly"] += 1
            logs.append(f"A program {result.ending()}:\n{result.output[-1000:]}")
    return counts, logs


def find_sanitizer() -> str | None:
    toolkit = os.environ.get("CUDA_HOME", "/usr/local/cuda")
    return shutil.which("compute-sanitizer") or shutil.which(f"{toolkit}/bin/compute-sanitizer")


@dataclass
class Checker:
    bundle: Path
    scratch: Path
    findings: Findings

    def kiln(self, command: Sequence[str | Path], deadline: Deadline, **variables: str) -> Run:
        libraries = [str(self.bundle / "lib"), os.environ.get("LD_LIBRARY_PATH")]
        variables["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, libraries))
        variables["KILN_CACHE_DIR"] = str(self.scratch / "kernels")
        return run(
            command, deadline, {"KILN_DEVICE": DEVICE, "KILN_TEST_DEVICES": DEVICE, **variables}
        )

    def python(self, module: str, arguments: Sequence[str], deadline: Deadline) -> Run:
        folders = [str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH")]
        variables = {"PYTHONPATH": os.pathsep.join(filter(None, folders))}
        return run([sys.executable, "-u", "-m", module, *arguments], deadline, variables)

    def test_programs(self) -> list[Path]:
        return sorted((self.bundle / "bin").glob("kiln_*_tests"))

    def inspect_card(self, deadline: Deadline) -> Step:
        result = self.python("gpu_check.card", [], deadline)
        found = [line for line in result.output.splitlines() if line.startswith('{"name"')]
        if result.status != 0 or not found:
            return Step("Card", "FAILED", f"the query {result.ending()}", result.output)
        card = self.findings.card = Card(**json.loads(found[0]))
        query = ["nvidia-smi", "--query-gpu=name,driver_version,memory.used", "--format=csv"]
        log = "" if card.simulated else run(query, deadline, {}).output
        return Step("Card", "passed", f"{card.name}, {card.memory_bytes / 2**30:.1f} GiB", log)

    def self_test(self, deadline: Deadline) -> Step:
        result = self.kiln([self.bundle / "bin/kiln", "check", DEVICE], deadline)
        if result.status != 0:
            return Step("kiln check", "FAILED", result.ending(), result.output)
        return Step("kiln check", "passed", last_line(result.output), result.output)

    def device_suite(self, deadline: Deadline) -> Step:
        shards = max(1, JOBS // 2)

        def run_shard(job: tuple[Path, int]) -> Run:
            command = [str(job[0]), f"--gtest_filter={DEVICE_TESTS}", "--gtest_print_time=0"]
            return self.kiln(
                command, deadline, GTEST_TOTAL_SHARDS=str(shards), GTEST_SHARD_INDEX=str(job[1])
            )

        jobs = [(program, shard) for program in self.test_programs() for shard in range(shards)]
        counts, logs = judge_tests(in_parallel(run_shard, jobs))
        summary = ", ".join(f"{count} {outcome}" for outcome, count in counts.most_common())
        if logs or not counts["passed"]:
            return Step("Device suite", "FAILED", summary or "no test ran", "\n\n".join(logs))
        return Step("Device suite", "passed", summary)

    def sanitize(self, deadline: Deadline) -> Step:
        name, sanitizer = "compute-sanitizer", find_sanitizer()
        if sanitizer is None or (self.findings.card and self.findings.card.simulated):
            return Step(name, "absent", "it needs a real GPU" if sanitizer else "not installed")
        subjects = {
            "kiln check": [f"{self.bundle}/bin/kiln", "check", DEVICE],
            "the workloads' tests": [
                f"{self.bundle}/bin/kiln_schedule_tests",
                f"--gtest_filter={SANITIZED_TESTS}",
                "--gtest_brief=1",
            ],
        }
        commands = {
            f"{tool} on {subject}": [sanitizer, "--tool", tool, "--error-exitcode", "9", *command]
            for subject, command in subjects.items()
            for tool in ("memcheck", "racecheck", "synccheck")
        }
        runs = in_parallel(lambda command: self.kiln(command, deadline), commands.values())
        if all("Device not supported" in result.output for result in runs):
            return Step(name, "absent", "it does not support this device", runs[0].output)
        bad = {
            job: result for job, result in zip(commands, runs, strict=True) if result.status != 0
        }
        if not bad:
            return Step(name, "passed", ", ".join(commands))
        summary = "; ".join(f"{job} {result.ending()}" for job, result in bad.items())
        return Step(name, "FAILED", summary, "\n".join(result.output for result in bad.values()))

    def race_kiln(self, deadline: Deadline) -> Step:
        logs = []
        for workload in self.findings.workloads:
            inputs = [
                " ".join(map(str, (each.dtype, each.low, each.high, *each.shape)))
                for each in workload.inputs
            ]
            # One that hangs leaves time for the others.
            share = Deadline.after(deadline.left() / 2)
            result = self.kiln([self.bundle / "bin/kiln_measure", workload.name, *inputs], share)
            self.findings.ours |= parse_measurements(result.output)
            if result.status != 0 or workload.name not in self.findings.ours:
                logs.append(f"{workload.name} {result.ending()}")
                logs.append(without_measurements(result.output))
        summary = f"{len(self.findings.ours)} of {len(self.findings.workloads)} ran"
        return Step("kiln's workloads", "FAILED" if logs else "passed", summary, "\n".join(logs))

    def race_peer(self, peer: str, deadline: Deadline) -> Step:
        arguments = [peer, f"--shrink={self.findings.shrink}"]
        if self.findings.card and self.findings.card.simulated:
            arguments.append("--cpu")
        result = self.python("gpu_check.peers", arguments, deadline)
        found = self.findings.peers[peer] = parse_measurements(result.output)
        if result.status == ABSENT:
            return Step(peer, "absent", last_line(result.output))
        summary = f"{len(found)} of {len(self.findings.workloads)} ran"
        if version := re.search(r"^version .*", result.output, re.MULTILINE):
            summary += f", with {version[0]}"
        if result.status == 0:
            return Step(peer, "passed", summary)
        log = without_measurements(result.output)
        return Step(peer, "incomplete", f"{summary}; it {result.ending()}", log)
