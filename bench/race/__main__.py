"""Races kiln against NumPy, numexpr, jax.jit and torch.compile, and writes a report and a chart."""

import argparse
import math
import sys
import time
from collections.abc import Callable, Iterable
from importlib.util import find_spec
from pathlib import Path

from race import chart, processes, report
from race.catalogue import GROUPS
from race.racers import RACERS
from race.results import Results, Row, lead_of
from race.sections import SECTIONS, Settings
from race.timing import Pace

FAILED, UNFINISHED = 1, 3


def some_of(choices: Iterable[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        if unknown := [word for word in text.split(",") if word not in choices]:
            raise argparse.ArgumentTypeError(f"{unknown[0]!r} is not one of {', '.join(choices)}")
        return [choice for choice in choices if choice in text.split(",")]

    return parse


def at_least(least: float, kind: Callable[[str], float] = float) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not least <= (value := kind(text)) < math.inf:
            raise argparse.ArgumentTypeError(f"{text} is not a finite number of at least {least}")
        return value

    return number


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("race", description=__doc__)
    add = parser.add_argument
    rows = dict.fromkeys(row for section in SECTIONS.values() for row in section.rows)
    add("workloads", nargs="*", help=f"by default all; or {', '.join([*GROUPS, *rows])}")
    add("--racers", type=some_of(RACERS), default=list(RACERS), help=",".join(RACERS))
    add("--sections", type=some_of(SECTIONS), default=list(SECTIONS), help=",".join(SECTIONS))
    add("--shrink", type=at_least(1), default=1, help="divides the sizes, for a quick check")
    add("--rounds", type=at_least(1, int), default=5, help="the turns that each racer takes (5)")
    add("--turn", type=at_least(0), default=50, help="the least length of a turn, in ms (50)")
    add("--pause", type=at_least(0), default=30, help="the rest before a turn, in ms (30)")
    add("--tries", type=at_least(1, int), default=1, help="of first calls and threads (1)")
    add("--output", type=Path, default=Path("build/race"), help="a folder (build/race)")
    add("--seconds", type=at_least(0), default=math.inf, help="then start nothing, and exit with 3")
    earlier = parser.add_mutually_exclusive_group().add_argument
    earlier("--resume", action="store_true", help="measure only what the earlier results lack")
    earlier("--merge", action="store_true", help="keep the earlier results that are not redone")
    options = parser.parse_intermixed_args()

    options.workloads = [name for word in options.workloads for name in GROUPS.get(word, [word])]
    if unknown := [name for name in options.workloads if name not in rows]:
        parser.error(f"there is no workload {unknown[0]!r}; --help lists them")
    if missing := [name for name in options.racers if not find_spec(RACERS[name].package)]:
        parser.error(f"{RACERS[missing[0]].package} is not installed; leave it out with --racers")
    return options


def earlier_results(path: Path, options: argparse.Namespace) -> Results:
    if not ((options.resume or options.merge) and path.exists()):
        return Results(options.shrink)
    try:
        results = Results.load(path)
    except (ValueError, TypeError) as error:
        sys.exit(f"race: {path} holds no results ({error}); remove it, or choose another --output")
    if results.shrink != options.shrink:
        sys.exit(f"race: {path} was made with --shrink {results.shrink:g}; give the same")
    return results


def summarise(row: Row) -> str:
    """For the line of progress."""
    words = []
    for key, value in row.items():
        if isinstance(value, dict):
            value = value.get("seconds") or value.get("error")
        if value and not key.endswith("_loading"):
            words.append(f"{key} {value if isinstance(value, str) else report.milliseconds(value)}")
    if isinstance(kiln := row.get("kiln"), dict) and "launches" in kiln:
        words.append(f"launches {kiln['launches']}")
        words += [f"of copy {kiln['share_of_copy']:.2f}"] if "share_of_copy" in kiln else []
        words += [f"lead {lead:.2f}"] if (lead := lead_of(row)) else []
    return ", ".join(words)


def choose_jobs(options: argparse.Namespace, results: Results) -> list[tuple[str, str]]:
    return [
        (section, name)
        for section in options.sections
        if "kiln" in options.racers or SECTIONS[section].is_for_peers
        for name in SECTIONS[section].rows
        if name in options.workloads or not options.workloads
        if not (options.resume and name in results.sections.get(section, {}))
    ]


def measure(options: argparse.Namespace, results: Results, path: Path) -> bool:
    """Saves after each row. Gives whether there was time for all."""
    start = time.monotonic()
    if not (jobs := choose_jobs(options, results)):
        return True
    results.note_origin(options.racers)
    is_racing = any(section == "speed" for section, _ in jobs)
    processes.prepare(options.racers if is_racing else [], options.output / "caches")
    pace = Pace(options.rounds, options.turn / 1e3, options.pause / 1e3)
    settings = Settings(options.racers, options.shrink, pace, options.tries)
    print("Times are in milliseconds.")
    for number, (section, name) in enumerate(jobs, 1):
        print(f"[{number}/{len(jobs)}] {section} {name}: ", end="", flush=True)
        try:
            row = results.rows(section).get(name, {}) | SECTIONS[section].measure(name, settings)
        except Exception as error:
            row = {"error": f"{type(error).__name__}: {error}"}
        print(summarise(row), flush=True)
        results.sections.setdefault(section, {})[name] = row
        results.save(path)
        if time.monotonic() - start > options.seconds:
            return number == len(jobs)
    return True


def main() -> int:
    options = parse_options()
    folder: Path = options.output
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        sys.exit(f"race: cannot make the folder {folder}: {error.strerror}")
    results = earlier_results(folder / "race.json", options)
    is_finished = measure(options, results, folder / "race.json")

    (folder / "race.md").write_text(report.render(results))
    (folder / "race.svg").unlink(missing_ok=True)
    if drawing := chart.draw(results):
        (folder / "race.svg").write_text(drawing)
    if not is_finished:
        print("Time is up; go on with --resume.")
        return UNFINISHED
    print(f"\n{report.targets_table(results)}\n\nThe report is {folder / 'race.md'}.")
    for failure in results.failures():
        print(f"race: {failure}", file=sys.stderr)
    return FAILED if results.failures() else 0


if __name__ == "__main__":
    sys.exit(main())
