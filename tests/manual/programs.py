"""Joins samples into one program, which names each before it runs it, and checks what it prints."""

import json
import re
from collections.abc import Iterator
from itertools import groupby

from pages import Block, Sample

MARK = "\x1e"
DEFINITION = re.compile(r"(struct|namespace|__global__|int main)\b")
PREAMBLES = {
    "cpp": ("<kiln/kiln.hpp>", ""),
    "opencl": ("<kiln/kiln.hpp>", 'const kiln::DeviceScope on(kiln::device("opencl:0"));'),
    "mpi": (
        "<kiln/dist.hpp>",
        "if (kiln::dist::world().rank() != 0) std::cout.setstate(std::ios::badbit);",
    ),
    "cuda": ("<kiln/kiln.hpp>", ""),
}


def paragraphs(block: Block) -> Iterator[tuple[int, str]]:
    """The block's lines, cut before each unindented one that follows a blank or an include."""
    line = block.line
    for text in re.split(r"(?<=\n\n)(?=\S)", re.sub(r"(?m)^#include.*", "", block.text)):
        yield line, text
        line += text.count("\n")


def page_in_cpp(name: str, samples: list[Sample]) -> str:
    """A namespace with the page's definitions, and a function in which its samples' scopes nest."""
    definitions = statements = ""
    for sample in samples:
        statements += f"{{ std::cout << {json.dumps(MARK + sample.place)} << std::endl;\n"
        for part in sample.parts:
            for line, text in paragraphs(part):
                code = f"#line {line} {json.dumps(str(sample.page))}\n{text}\n"
                if not DEFINITION.match(text.lstrip()):
                    statements += code
                    continue
                definitions += code.replace("int main()", f"void main_{line}()")
                if "int main()" in code:
                    statements += f"main_{line}();\n"
            statements += "{\n"
    # A page that spells out the prefix must do so wherever it is needed.
    using = "" if "namespace kn = kiln;" in definitions else "using namespace kiln;\n"
    closing = "}" * sum(len(sample.parts) + 1 for sample in samples)
    return f"namespace {name} {{\n{using}{definitions}void run() {{\n{statements}{closing}}}\n}}\n"


def in_cpp(kind: str, samples: list[Sample]) -> str:
    header, start = PREAMBLES[kind]
    shown = "\n".join(part.text for sample in samples for part in sample.parts)
    includes = [f"#include {header}", "#include <iostream>", *re.findall(r"(?m)^#include.*", shown)]
    pages = [list(group) for _, group in groupby(samples, lambda sample: sample.page)]
    return (
        "\n".join(includes)
        + "\n"
        + "".join(page_in_cpp(f"page_{index}", page) for index, page in enumerate(pages))
        + f"int main() {{\n{start}\n"
        + "".join(f"page_{index}::run();\n" for index in range(len(pages)))
        + "}\n"
    )


def in_python(samples: list[Sample]) -> str:
    program = ""
    for _, page in groupby(samples, lambda sample: sample.page):
        program += "names = {}\n"
        for sample in page:
            program += f"print({MARK + sample.place!r}, flush=True)\n"
            for part in sample.parts:
                code = "\n" * (part.line - 1) + part.text
                program += f"exec(compile({code!r}, {str(sample.page)!r}, 'exec'), names)\n"
    return program


def source(kind: str, samples: list[Sample]) -> str:
    return in_python(samples) if kind == "python" else in_cpp(kind, samples)


def faults(samples: list[Sample], status: int, printed: str) -> Iterator[str]:
    outputs = dict(section.split("\n", 1) for section in printed.split(MARK)[1:])
    if status != 0:
        place = list(outputs)[-1] if outputs else "before the first sample"
        yield f"{place}: the program ended with status {status}"
        return
    for sample in samples:
        output = outputs.get(sample.place)
        if output is None:
            yield f"{sample.place}: the sample did not run"
        elif sample.output is not None:
            pattern = ".*".join(map(re.escape, sample.output.rstrip().split("…")))
            if not re.fullmatch(pattern, output.rstrip(), re.DOTALL):
                yield f"{sample.place}: the page shows\n{sample.output}but it printed\n{output}"
