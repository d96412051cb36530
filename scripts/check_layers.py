"""Checks that each folder includes only what the architecture allows it."""

import argparse
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Each may include itself and those before it.
LAYERS = (
    "core",
    "ir",
    "codegen",
    "runtime",
    "schedule",
    "graph",
    "trace",
    "algorithms",
    "ops",
    "io",
)
# The layers before this one know nothing of the public array classes.
FIRST_LAYER_WITH_ARRAYS = "trace"
# Loaded at run time. Beyond core, they see only the interfaces that they implement.
MODULES = ("backends", "libraries")
MODULE_INTERFACES = (
    "backends/cuda/library.hpp",
    "backends/owned.hpp",
    "codegen/source.hpp",
    "codegen/target.hpp",
    "runtime/backend.hpp",
    "runtime/fourier.hpp",
    "runtime/library.hpp",
    "runtime/linear_algebra.hpp",
)
CLIENTS = ("tools", "examples", "bench", "python", "dist")
# Their own code meets kiln's, or races it, so they may use any library.
FREE_CLIENTS = ("examples", "bench")
# The only folders that may include each dependency's headers.
DEPENDENCIES = {
    "llvm": ("src/backends/cpu",),
    "sleef": ("src/backends/cpu",),
    "CL/": ("src/backends/opencl", "src/libraries"),
    "cuda": ("src/backends/cuda", "src/libraries"),
    "mpi": ("dist", "include/kiln/dist"),
    "nvrtc": ("src/backends/cuda",),
} | dict.fromkeys(
    ("cblas", "lapack", "clblast", "cublas", "cusolver", "fftw", "vkFFT", "cufft"),
    ("src/libraries",),
)

INCLUDE = re.compile(r'\s*#\s*include\s*[<"]([^>"]+)[>"]')
INTERNAL_NAME = re.compile(r"\b(kiln|kn)::detail\b|\.(internal|handle)\(\)")


def includes(file: Path) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(file.read_text().splitlines(), 1):
        if match := INCLUDE.match(line):
            yield number, match[1]


def resolve(root: Path, file: Path, header: str) -> Path | None:
    """The project's file that an include names, relative to the root; None for a library's."""
    for folder in (file.parent, Path("include"), Path("src"), Path()):
        candidate = Path(os.path.normpath(folder / header))
        if (root / candidate).is_file():
            return candidate
    return None


def reaches_arrays(root: Path, header: Path) -> bool:
    seen = {header}
    waiting = [header]
    while waiting:
        file = waiting.pop()
        targets = {resolve(root, file, name) for _, name in includes(root / file)}
        fresh = {target for target in targets if target} - seen
        seen |= fresh
        waiting += fresh
    return Path("include/kiln/array.hpp") in seen


def library_fault(file: Path, header: str) -> str | None:
    if file.parts[0] in FREE_CLIENTS:
        return None
    for prefix, folders in DEPENDENCIES.items():
        if header.startswith(prefix):
            if any(map(file.is_relative_to, folders)):
                return None
            return f"only {' and '.join(folders)} may use that library"
    if file.parts[0] == "include" and not re.fullmatch(r"[a-z_]+", header):
        return "public headers may use no library but the standard one"
    return None


def source_fault(root: Path, file: Path, target: Path) -> str | None:
    layer = file.parts[1]
    if target.parts[0] == "include":
        knows_arrays = layer in LAYERS[LAYERS.index(FIRST_LAYER_WITH_ARRAYS) :]
        if not knows_arrays and reaches_arrays(root, target):
            return f"{layer} lies below the array classes"
        return None
    if target.parts[0] != "src":
        return "the library may not use its tests or clients"
    if layer in MODULES:
        shared = target.parts[1] == "core" or target.parent == Path("src", layer)
        interface = target.relative_to("src").as_posix() in MODULE_INTERFACES
        if shared or interface or target.parts[:3] == file.parts[:3]:
            return None
        return f"a module may use only its own files, core and {', '.join(MODULE_INTERFACES)}"
    if target.parts[1] not in LAYERS[: LAYERS.index(layer) + 1]:
        return f"{layer} may use only the layers before it"
    return None


def is_distributed(file: Path) -> bool:
    return file.with_suffix("").is_relative_to("include/kiln/dist")


def include_fault(root: Path, file: Path, header: str) -> str | None:
    target = resolve(root, file, header)
    if target is None:
        return library_fault(file, header)
    if is_distributed(target) and file.parts[0] in ("src", "include") and not is_distributed(file):
        return "the core may not depend on MPI"
    if file.parts[0] == "src":
        return source_fault(root, file, target)
    if target.parts[0] == file.parts[0]:
        return None
    if file.parts[0] == "include":
        return "public headers may include nothing internal"
    public = target.parts[0] == "include" and "detail" not in target.parts
    return None if public else "clients may use only the public API"


def faults(root: Path) -> Iterator[str]:
    for folder in ("include", "src", *CLIENTS):
        for path in sorted((root / folder).rglob("*.[ch]pp")):
            file = path.relative_to(root)
            if folder == "src" and file.parts[1] not in LAYERS + MODULES:
                yield f"{file}: it belongs to no layer"
                continue
            for number, header in includes(path):
                if fault := include_fault(root, file, header):
                    yield f"{file}:{number}: includes {header}, but {fault}"
            if folder in CLIENTS and (match := INTERNAL_NAME.search(path.read_text())):
                yield f"{file}: uses {match[0]}, but clients may use only the public API"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, nargs="?", default=Path(__file__).resolve().parents[1])
    found = list(faults(parser.parse_args().root))
    print("\n".join(found) or "layers: in order")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
