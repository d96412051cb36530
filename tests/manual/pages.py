"""Reads the manual's pages, and finds their samples. CONTRIBUTING.md describes the markup."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

# Each kind of sample goes into one program.
KINDS = ("cpp", "opencl", "mpi", "cuda", "python")
LANGUAGES = (*KINDS, "text", "sh", "cmake")
BLOCK = re.compile(
    r"^(?P<indent> *)(?P<fence>```+|~~~+)(?P<language>.*)\n(?P<code>(?s:.*?))^ *(?P=fence)$"
    r"|^ *<!--\s*(?P<tag>\S+)[ \n]?(?P<hidden>(?s:.*?))-->",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Block:
    """What a fence or an HTML comment holds, and the word that it opens with."""

    label: str
    text: str
    line: int
    is_hidden: bool
    touches_previous: bool


@dataclass
class Sample:
    page: Path
    kind: str
    parts: list[Block]
    output: str | None = None

    @property
    def place(self) -> str:
        return f"{self.page}:{self.parts[-1].line}"


def pages(root: Path) -> list[Path]:
    return sorted([*root.glob("*.md"), *root.glob("docs/**/*.md")])


def blocks(page: Path) -> Iterator[Block]:
    text = page.read_text()
    end = 0
    for match in BLOCK.finditer(text):
        label, content = ("tag", "hidden") if match["tag"] else ("language", "code")
        yield Block(
            label=match[label].strip(),
            text=re.sub(rf"(?m)^{match['indent'] or ''}", "", match[content]),
            line=text.count("\n", 0, match.start(content)) + 1,
            is_hidden=label == "tag",
            touches_previous=end > 0 and not text[end : match.start()].strip(),
        )
        end = match.end()


def prose(page: Path) -> str:
    """The page with its blocks blanked, so that lines keep their numbers."""
    return BLOCK.sub(lambda match: "\n" * match[0].count("\n"), page.read_text())


def samples(page: Path) -> list[Sample]:
    found: list[Sample] = []
    previous: Block | None = None
    for block in blocks(page):
        before = previous if block.touches_previous else None
        previous = block
        if before and before.label == "from":
            continue
        if before and found and found[-1].parts[-1] is before:
            if block.label == "text":
                found[-1].output = block.text
                continue
            if before.is_hidden and not block.is_hidden and block.label in KINDS:
                found[-1].parts.append(block)
                continue
        if block.label in KINDS:
            found.append(Sample(page, block.label, [block]))
    return found
