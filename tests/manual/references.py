"""Checks what a page refers to: files, headings, quoted source, and the labels of its blocks."""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from pages import KINDS, LANGUAGES, blocks, prose

LINK = re.compile(r'\]\(([^)\s]+)\)|(?:src|href)="([^"]+)"')


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page: Path) -> Iterator[tuple[int, Path, str]]:
    """The line, the file and the heading of each link within the project."""
    for number, line in enumerate(prose(page).splitlines(), 1):
        for match in LINK.finditer(re.sub(r"`[^`]*`", "", line)):
            file, _, anchor = (match[1] or match[2]).partition("#")
            if "://" not in file:
                yield number, (page.parent / file if file else page).resolve(), anchor


def link_faults(page: Path) -> Iterator[str]:
    for line, file, anchor in links(page):
        if not file.exists():
            yield f"{page}:{line}: there is no {file}"
        elif anchor and anchor not in anchors(file):
            yield f"{page}:{line}: {file.name} has no heading #{anchor}"


def block_faults(root: Path, page: Path) -> Iterator[str]:
    found = list(blocks(page))
    for block in found:
        labels = (*KINDS, "from") if block.is_hidden else LANGUAGES
        if block.label not in labels:
            yield f"{page}:{block.line}: label this block with one of {', '.join(labels)}"
    for comment, excerpt in pairwise(found):
        if comment.label == "from":
            file = root / comment.text.strip()
            if not file.is_file() or excerpt.text not in file.read_text():
                yield f"{page}:{excerpt.line}: this is not in {file}"


def faults(root: Path, pages: list[Path]) -> Iterator[str]:
    readme = root / "README.md"
    listed = {file for _, file, _ in links(readme)}
    for page in pages:
        yield from link_faults(page)
        yield from block_faults(root, page)
        if page != readme and page.resolve() not in listed:
            yield f"{page}: README.md has no link to it"
