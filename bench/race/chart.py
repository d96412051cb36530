"""Draws kiln's lead over the fastest peer as SVG: a bar for each workload, on a scale of ratios."""

import math
import statistics

from race.catalogue import GROUPS
from race.racers import RACERS
from race.report import leads
from race.results import Results, fastest_peer

WIDTH, ROW = 720, 17
# The plot's edges; names stand to its left, and figures to its right.
LEFT, RIGHT, TOP = 160, 590, 56
WIN, LOSS, INK, FAINT = "#2b6cb0", "#dd6b20", "#222", "#ddd"


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{attributes}>{words}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="{height}" fill="{colour}"/>'


def draw(results: Results) -> str | None:
    """Nothing, unless kiln and a peer have raced."""
    groups = {group: found for group, names in GROUPS.items() if (found := leads(results, names))}
    if not groups:
        return None
    powers = [math.log2(lead) for found in groups.values() for lead in found.values()]
    low, high = min(-1, math.floor(min(powers))), max(1, math.ceil(max(powers)))

    def x_of(lead: float) -> float:
        return LEFT + (RIGHT - LEFT) * (math.log2(lead) - low) / (high - low)

    bold, right, middle = ' font-weight="bold"', ' text-anchor="end"', ' text-anchor="middle"'
    grid, marks = [], [text(8, 20, "How many times faster kiln is than the fastest peer", bold)]
    y = TOP
    for group, found in groups.items():
        mean = statistics.geometric_mean(found.values())
        marks += [
            text(LEFT - 8, y + 12, f"{group.capitalize()} workloads", right + bold),
            text(RIGHT + 8, y + 12, f"{mean:.2f} geom. mean", bold),
        ]
        for name, lead in sorted(found.items(), key=lambda item: -item[1]):
            y += ROW
            start, end = sorted((x_of(1), x_of(lead)))
            peer = RACERS[fastest_peer(results.rows("speed")[name]) or ""].title
            marks += [
                text(LEFT - 8, y + 12, name, right),
                box(start, y + 2, end - start, ROW - 5, WIN if lead >= 1 else LOSS),
                text(RIGHT + 8, y + 12, f"{lead:.2f} {peer}"),
            ]
        y += ROW + 8
    for power in range(low, high + 1):
        x, label = x_of(2.0**power), f"{2**power}" if power >= 0 else f"1/{2**-power}"
        grid.append(box(x - 0.5, TOP - 4, 1, y - TOP, FAINT if power else INK))
        marks.append(text(x, TOP - 10, label, middle))
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {y + 4}" width="{WIDTH}" '
        f'font-family="sans-serif" font-size="12" fill="{INK}">'
    )
    return "\n".join([opening, box(0, 0, WIDTH, y + 4, "#fff"), *grid, *marks, "</svg>\n"])
