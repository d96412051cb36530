"""What the steps found, and its rendering as Markdown."""

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from race.workload import Workload

from gpu_check.card import Card
from gpu_check.method import Measurement, agree

SIMULATED = (
    "> **SIMULATED: THIS IS NOT A GPU'S RESULT.** The driver was kiln's simulator, which runs\n"
    "> kernels on the CPU. This rehearses the check; all timings are withheld."
)
LOG_LINES = 150


@dataclass
class Step:
    name: str
    # "Absent" is a tool or peer that this machine lacks; "incomplete", a peer that stopped early.
    verdict: Literal["passed", "FAILED", "absent", "incomplete"]
    summary: str
    log: str = ""
    seconds: float = 0


@dataclass
class Findings:
    origin: str
    card: Card | None = None
    shrink: int = 1
    workloads: list[Workload] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    ours: dict[str, Measurement] = field(default_factory=dict)
    peers: dict[str, dict[str, Measurement]] = field(default_factory=dict)
    finished: bool = False

    @property
    def passed(self) -> bool:
        return self.finished and all(step.verdict != "FAILED" for step in self.steps)

    def rivals(self, workload: Workload) -> dict[str, Measurement]:
        name = workload.name
        return {peer: found[name] for peer, found in self.peers.items() if name in found}


def compare_results(findings: Findings) -> Step:
    pairs = {
        f"{workload.name} against {peer}": agree(ours, theirs, workload.inputs[0].dtype)
        for workload in findings.workloads
        if (ours := findings.ours.get(workload.name))
        for peer, theirs in findings.rivals(workload).items()
    }
    if not pairs:
        return Step("Agreement", "absent", "no results to compare")
    if wrong := [pair for pair, agreed in pairs.items() if not agreed]:
        return Step("Agreement", "FAILED", "kiln differs on " + ", ".join(wrong))
    return Step("Agreement", "passed", f"{len(pairs)} sampled results of peers match kiln's")


def table(rows: Sequence[Sequence[str]]) -> str:
    ruled = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    return "\n".join("| " + " | ".join(c.replace("|", "/") for c in row) + " |" for row in ruled)


def speedup(findings: Findings, workload: Workload) -> float | None:
    """Over the fastest peer."""
    ours, rivals = findings.ours.get(workload.name), findings.rivals(workload)
    return min(r.seconds for r in rivals.values()) / ours.seconds if ours and rivals else None


def share_of_copy(findings: Findings, workload: Workload) -> float | None:
    ours, card = findings.ours.get(workload.name), findings.card
    if not (ours and card and card.bandwidth and workload.passes):
        return None
    return workload.least_bytes / ours.seconds / card.bandwidth


def workload_table(findings: Findings, timed: bool) -> str:
    def cell(measurement: Measurement | None) -> str:
        if measurement is None:
            return ""
        return f"{measurement.seconds * 1e6:,.1f}" if timed else "ran"

    rows = [["Workload", "First input", "Kernels", "kiln", *findings.peers]]
    rows[0] += ["Fastest peer / kiln", "Of copy bandwidth"] if timed else []
    for workload in findings.workloads:
        ours, first = findings.ours.get(workload.name), workload.inputs[0]
        row = [workload.name, f"{first.dtype} {first.shape}", str(ours.kernels) if ours else ""]
        row += [cell(ours), *(cell(found.get(workload.name)) for found in findings.peers.values())]
        if timed:
            ratio, share = speedup(findings, workload), share_of_copy(findings, workload)
            row += [f"{ratio:.2f}" if ratio else "", f"{share:.0%}" if share else ""]
        rows.append(row)
    return table(rows)


def goals(findings: Findings) -> Iterator[list[str]]:
    """A goal is judged only if all that it speaks of was measured."""

    def row(goal: str, figure: str, met: bool, complete: bool) -> list[str]:
        return [goal, figure, ("met" if met else "missed") if complete else "not fully measured"]

    bound = [workload for workload in findings.workloads if workload.passes]
    shares = [(share, w.name) for w in bound if (share := share_of_copy(findings, w))]
    least, name = min(shares, default=(0, ""))
    yield row(
        "Memory-bound workloads reach 90% of copy bandwidth",
        f"the least is {least:.0%}, on {name}" if shares else "",
        least >= 0.9,
        len(shares) == len(bound),
    )

    raced = [workload for workload in findings.workloads if workload.name != "launch"]
    ratios = [ratio for workload in raced if (ratio := speedup(findings, workload))]
    mean = statistics.geometric_mean(ratios) if ratios else 0
    yield row(
        "The geometric mean is 1.1 times the fastest peer",
        f"{mean:.2f}, over {len(ratios)} workloads" if ratios else "",
        mean >= 1.1,
        len(ratios) == len(raced)
        and all(len(findings.rivals(workload)) == len(findings.peers) for workload in raced),
    )

    goal = "A warm launch costs no more than CuPy's"
    ours, cupy = findings.ours.get("launch"), findings.peers.get("CuPy", {}).get("launch")
    if ours and cupy:
        figure = f"{ours.seconds * 1e6:.2f} µs against {cupy.seconds * 1e6:.2f} µs"
        yield row(goal, figure, ours.seconds <= cupy.seconds, True)
    else:
        yield row(goal, "", False, False)


def excerpt(log: str) -> str:
    lines = [line[:400] for line in log.strip().splitlines()]
    if len(lines) > LOG_LINES:
        half = LOG_LINES // 2
        lines[half:-half] = [f"[{len(lines) - LOG_LINES} lines left out]"]
    return "\n".join(lines)


def sections(findings: Findings) -> Iterator[str]:
    card = findings.card
    timed = card is not None and not card.simulated
    verdict = "passed" if findings.passed else "FAILED" if findings.finished else "UNFINISHED"
    if card and card.simulated:
        yield f"# kiln on a SIMULATED driver: {verdict}"
        yield SIMULATED
    else:
        yield f"# kiln on {card.name if card else 'no GPU'}: {verdict}"
    yield findings.origin

    rows = [["Step", "Verdict", "Summary", *(["Seconds"] if timed else [])]]
    for step in findings.steps:
        rows.append([step.name, step.verdict, step.summary])
        rows[-1] += [f"{step.seconds:.0f}"] if timed else []
    yield table(rows)

    if findings.ours or findings.peers:
        yield "## Workloads"
        if timed and card and card.bandwidth:
            yield (
                "Microseconds per call: the median of five warm batches, each queued whole and\n"
                f"then awaited. Sizes are 1/{findings.shrink} of the full ones. A copy within the "
                f"card moves {card.bandwidth / 1e9:,.0f} GB/s,\ncounting reads and writes."
            )
        yield workload_table(findings, timed)
        if timed:
            yield table([["Goal", "Measured", "Outcome"], *goals(findings)])

    for step in findings.steps:
        if step.log.strip():
            yield f"## {step.name}\n\n```\n{excerpt(step.log)}\n```"


def render(findings: Findings) -> str:
    return "\n\n".join(sections(findings)) + "\n"
