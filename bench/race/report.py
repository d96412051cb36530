"""Writes the results as Markdown: the targets first, then a table for each section."""

import statistics
from collections.abc import Iterable, Iterator
from itertools import product

from race.catalogue import GROUPS, NAMES, find
from race.racers import PEERS, RACERS
from race.results import Results, Row, fastest_peer, lead_of, seconds_in

Cells = list[str]
Figures = dict[str, float]


def milliseconds(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f"{seconds * 1e3:.3g}" if seconds < 0.1 else f"{seconds * 1e3:,.0f}"


def ratio(value: float | None) -> str:
    return "" if value is None else f"{value:.2f}"


def table(title: str, note: str, header: Cells, rows: Iterable[Cells], words: int = 1) -> str:
    """The first `words` columns are aligned left. Columns with nothing in them are left out."""
    body = list(rows)
    rule = ["---"] * words + ["--:"] * (len(header) - words)
    kept = [column for column in range(len(header)) if any(row[column] for row in body)]
    lines = ["| " + " | ".join(row[i] for i in kept) + " |" for row in (header, rule, *body)]
    return "\n\n".join(filter(None, [f"## {title}", note, "\n".join(lines)])) if body else ""


def leads(results: Results, names: list[str], racer: str = "kiln") -> Figures:
    rows = results.rows("speed")
    return {name: lead for name in names if (lead := lead_of(rows.get(name, {}), racer))}


def quotients(results: Results, section: str, above: str, below: str) -> Figures:
    rows = results.rows(section).items()
    return {name: row[above] / row[below] for name, row in rows if above in row and below in row}


def of_kiln(results: Results, key: str) -> Figures:
    rows = results.rows("speed").items()
    return {name: row["kiln"][key] for name, row in rows if key in row.get("kiln", {})}


def judge(measure: str, figures: Figures, sign: str, bound: float) -> Iterator[Cells]:
    """A target that every one of the figures must meet."""
    if not figures:
        return
    direction = 1 if sign == "≥" else -1
    name, worst = min(figures.items(), key=lambda item: direction * item[1])
    misses = sum(direction * value < direction * bound for value in figures.values())
    measured, verdict = ratio(worst), "**missed**" if misses else "met"
    if len(figures) > 1:
        measured += f" at worst (`{name}`), {ratio(statistics.median(figures.values()))} median"
        verdict += f" by {misses} of {len(figures)}" if misses else ""
    yield [measure, f"{sign} {bound:.2g}", measured, verdict]


def targets(results: Results) -> Iterator[Cells]:
    for group, names in GROUPS.items():
        if found := leads(results, names):
            subject = f"Lead over the fastest peer, {len(found)} {group} workloads"
            mean = statistics.geometric_mean(found.values())
            yield from judge(f"{subject}: geometric mean", {"": mean}, "≥", 1.5)
            yield from judge(f"{subject}: each", found, "≥", 0.95)
    shares = of_kiln(results, "share_of_copy")
    yield from judge("Share of copy bandwidth, where memory is the limit", shares, "≥", 0.9)
    for cache, kind, bound in (("an empty", "cold", 1 / 3), ("a warm", "warm", 0.1)):
        found = quotients(results, "first-call", kind, "jax")
        yield from judge(f"First call with {cache} cache, over JAX's compiling", found, "≤", bound)
    small = results.rows("speed").get("small", {})
    if (ours := seconds_in(small, "kiln")) and (theirs := seconds_in(small, "numpy")):
        yield from judge("`small`, over NumPy's time", {"": ours / theirs}, "≤", 1)
    yield from judge(
        "Gain from a second thread", quotients(results, "threads", "one", "two"), "≥", 1.8
    )
    for section in ("elements", "operations"):
        found = quotients(results, section, "tenfold", "once")
        yield from judge(f"Time for ten times the {section}", found, "≤", 12)
    if launches := of_kiln(results, "launches").get("lattice_boltzmann"):
        each_step = launches / find("lattice_boltzmann", 1).steps
        yield from judge("Launches in a step of `lattice_boltzmann`", {"": each_step}, "≤", 3)
    found = quotients(results, "import", "kiln", "numpy")
    yield from judge("`import kiln`, over `import numpy`", found, "≤", 1)


def speed_cells(name: str, row: Row) -> Cells:
    kiln, peer, lead = row.get("kiln", {}), fastest_peer(row), lead_of(row)
    times = [
        "failed" if "error" in row.get(racer, {}) else milliseconds(seconds_in(row, racer))
        for racer in ("kiln", *PEERS)
    ]
    is_merged = lead and peer and row[peer]["raced_at"] != kiln["raced_at"]
    return [
        name,
        *times,
        (f"**{ratio(lead)}**" if lead and lead < 1 else ratio(lead)) + (" †" if is_merged else ""),
        str(kiln.get("launches", "")),
        ratio(kiln.get("share_of_copy")),
        ratio(lead_of(row, "fast-math")),
    ]


def speed_table(results: Results, group: str) -> str:
    rows = results.rows("speed")
    body = [speed_cells(name, rows[name]) for name in GROUPS[group] if name in rows]
    note = "Milliseconds. The lead is the fastest peer's time over kiln's; losses are bold."
    if any("†" in cell for cells in body for cell in cells):
        note += " † marks a lead whose two times come from different runs."
    for name, racer in product(GROUPS[group], PEERS):
        for way in rows.get(name, {}).get(racer, {}).get("wrong_ways", ()):
            note += f" {RACERS[racer].title} gets `{name}` wrong as `{way}`, so that is not timed."
    exact, fast = (leads(results, GROUPS[group], racer).values() for racer in ("kiln", "fast-math"))
    if exact:
        means = [ratio(statistics.geometric_mean(each)) if each else "" for each in (exact, fast)]
        body.append(["Geometric mean", *[""] * (1 + len(PEERS)), means[0], "", "", means[1]])
    titles = [RACERS[racer].title for racer in ("kiln", *PEERS)]
    header = ["Workload", *titles, "Lead", "Launches", "Share of copy", "Lead with fast math"]
    return table(f"{group.capitalize()} workloads", note, header, body)


def first_call_table(results: Results) -> str:
    rows = results.rows("first-call")
    note = "Milliseconds, each in a new process, on small arrays."
    for run, title in (("cold", "kiln"), ("jax", "JAX")):
        if loading := [row[f"{run}_loading"] for row in rows.values() if run in row]:
            note += f" Loading {title}'s backend adds {milliseconds(statistics.median(loading))}."
    header = ["Workload", "kiln, empty cache", "kiln, warm cache", "JAX, compiling", "PyTorch"]
    runs = ("cold", "warm", "jax", "torch")
    body = (
        [name, *(milliseconds(rows[name].get(run)) for run in runs)]
        for name in NAMES
        if name in rows
    )
    return table("First calls", note, header, body)


def pairs_table(results: Results) -> str:
    comparisons = (
        ("threads", "One thread, two threads", "one", "two"),
        ("elements", "Ten times the elements, once", "tenfold", "once"),
        ("operations", "Ten times the operations, once", "tenfold", "once"),
        ("import", "kiln, NumPy", "kiln", "numpy"),
    )
    body = (
        [title, name, milliseconds(row[a]), milliseconds(row[b]), ratio(row[a] / row[b])]
        for section, title, a, b in comparisons
        for name, row in results.rows(section).items()
    )
    header = ["Compared", "Workload", "First, ms", "Second, ms", "Ratio"]
    return table("Threads, growth and importing", "", header, body, words=2)


def origin(results: Results) -> str:
    versions = ", ".join(f"{name} {version}" for name, version in results.versions.items())
    text = f"On {results.machine}, with {versions}."
    if results.commits:
        text += f" kiln is at {' and '.join(f'`{commit}`' for commit in results.commits)}."
    if copies := of_kiln(results, "copy_bandwidth").values():
        text += f" A copy reads and writes {statistics.median(copies) / 1e9:.0f} GB/s."
    if results.shrink != 1:
        text += f" **The sizes are shrunk {results.shrink:g} times, so no target applies.**"
    return text


def targets_table(results: Results) -> str:
    header = ["Measure", "Target", "Measured", "Verdict"]
    return table("Targets", "", header, targets(results), words=4)


def render(results: Results) -> str:
    parts = [
        "# The race",
        origin(results),
        "\n".join(f"- **Failed:** {failure}" for failure in results.failures()),
        targets_table(results),
        *(speed_table(results, group) for group in GROUPS),
        first_call_table(results),
        pairs_table(results),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"
