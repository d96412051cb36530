"""Writes the public headers as the API reference shows them, for Doxygen to read.

Internal namespaces and members go, a class takes over what it inherits from them, and the comments
on a file or on a run of declarations become documentation.
"""

import argparse
import re
import shutil
from pathlib import Path

INTERNAL = r"(?:detail|support|runtime|graph|ops)"
INTERNAL_NAMESPACE = re.compile(
    rf"^namespace ((?:\w+::)*{INTERNAL}(?:::\w+)*) \{{\n"
    r"(?:[^\n]*\n\}\n|.*?^\}  // namespace \1\n)",
    re.MULTILINE | re.DOTALL,
)
MACRO = re.compile(r"^#define (?:.*\\\n)*.*\n", re.MULTILINE)
STRUCT_MACRO = re.compile(r"(?:///.*\n)+#define KILN_STRUCT\(.*?\)")
CLASS = r"^(?:class|struct) (?:KILN_API |\[\[nodiscard\]\] )?"
INTERNAL_BASE = re.compile(rf"{CLASS}(\w+) : public {INTERNAL}::(\w+).* \{{\n", re.MULTILINE)
INTERNAL_MEMBERS = re.compile(
    r"^  /// For kiln's own use.*\n(?:  (?!///).*\n)+|^  using (?:detail|support)::.*\n",
    re.MULTILINE,
)
COMMENT = r"(?:// (?!NOLINT|clang-format).*\n|//\n)+"
HEADING = re.compile(r"// ([^.:,`]{1,40})[.:]\s*(.*)", re.DOTALL)


def public_members(name: str, headers: str) -> str:
    """Those of an internal class and of its bases, without what constructs or destroys one."""
    found = re.search(
        rf"{CLASS}{name}(?: : public (\w+).*)? \{{.*\n((?:.*\n)*?)\}};", headers, re.MULTILINE
    )
    if not found:
        raise SystemExit(f"reference: no header defines the base class {name}")
    sections = re.findall(r"^ public:\n((?:(?! \w+:).*\n)*)", found[2], re.MULTILINE)
    members = re.sub(
        rf"^  (?:~|{name}& operator=|{name}(?=\()).*;\n", "", "".join(sections), flags=re.M
    )
    return members + "\n" + (public_members(found[1], headers) if found[1] else "")


def with_inherited_members(text: str, headers: str) -> str:
    def inherit(match: re.Match[str]) -> str:
        members = re.sub(r"\bSelf\b", match[1], public_members(match[2], headers))
        return f"class {match[1]} {{\n public:\n{members} private:\n"

    return INTERNAL_BASE.sub(inherit, text)


def documentation(comment: str) -> str:
    return re.sub(r"^//", "///", comment, flags=re.MULTILINE)


def with_documentation(text: str) -> str:
    """A comment that stands alone heads a group; one above a run of macros describes each."""

    def describe(match: re.Match[str]) -> str:
        return "".join(documentation(match[1]) + call for call in match[2].splitlines(True))

    def head(match: re.Match[str]) -> str:
        titled = HEADING.fullmatch(match[1])
        title, rest = (titled[1], titled[2] and f"// {titled[2]}") if titled else ("", match[1])
        return f"\n\n/// \\name {title}\n{documentation(rest)}///@{{\n\n{match[2]}\n///@}}\n"

    text = re.sub(rf"\A{COMMENT}", lambda match: "/// \\file\n" + documentation(match[0]), text)
    text = re.sub(rf"^({COMMENT})((?:KILN_\w+\(.*\)\n)+)", describe, text, flags=re.MULTILINE)
    group = rf"\n\n({COMMENT})\n(?!namespace)((?s:.*?))(?=\n\n{COMMENT}\n|\n\}}  // namespace)"
    return re.sub(group, head, text)


def shown(text: str, headers: str) -> str:
    text = INTERNAL_NAMESPACE.sub(lambda match: "".join(MACRO.findall(match[0])), text)
    return with_documentation(INTERNAL_MEMBERS.sub("", with_inherited_members(text, headers)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="the folder in which to replace kiln/")
    output = parser.parse_args().output / "kiln"
    include = Path(__file__).resolve().parents[1] / "include/kiln"
    files = {file.relative_to(include): file.read_text() for file in include.rglob("*.hpp")}
    shutil.rmtree(output, ignore_errors=True)
    for path, text in files.items():
        if "detail" in path.parts:
            continue
        # kiln::dist has base classes of its own, with the same names.
        is_dist = "dist" in path.parts
        headers = "".join(
            text for other, text in files.items() if ("dist" in other.parts) == is_dist
        )
        if path.name == "structs.hpp":
            text += "\n" + STRUCT_MACRO.findall(headers)[0] + "\n"
        (output / path).parent.mkdir(parents=True, exist_ok=True)
        (output / path).write_text(shown(text, headers))


if __name__ == "__main__":
    main()
