"""Packs what `make gpu-check` runs into an archive that works wherever it is unpacked."""

import argparse
import datetime
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SIZE_LIMIT = 50 << 20
# The test programs that have tests for every device.
SUITES = (
    "algorithms",
    "backends",
    "concurrency",
    "examples",
    "fft",
    "graph",
    "indexing",
    "io",
    "ir",
    "linalg",
    "memory",
    "ops",
    "random",
    "records",
    "sampling",
    "schedule",
    "statistics",
    "trace",
)
FILES = (
    "bin/kiln",
    "bin/kiln_measure",
    "examples/kmeans",
    "examples/pipeline",
    *(f"lib/kiln/{module}.so" for module in ("cuda", "cublas", "cusolver", "cufft", "openblas")),
    *(f"bin/kiln_{suite}_tests" for suite in SUITES),
)
# Every machine has its own, which its driver needs; they must be no older than these.
SYSTEM_LIBRARY = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+))\.so")


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def libraries_of(file: Path) -> dict[str, Path]:
    found = re.findall(r"^\s*(\S+) => (/.*) \(0x", output_of("ldd", file), re.MULTILINE)
    return {name: Path(path) for name, path in found if not SYSTEM_LIBRARY.match(name)}


def origin() -> str:
    try:
        commit = output_of("git", "-C", ROOT, "describe", "--always", "--dirty").strip()
    except (OSError, subprocess.CalledProcessError):
        commit = "unknown"
    now = datetime.datetime.now(datetime.UTC)
    return f"The bundle was built from commit {commit} on {now:%Y-%m-%d at %H:%M} UTC.\n"


def fill(bundle: Path, build: Path) -> None:
    sources = {name: build / name for name in FILES}
    for name in FILES:
        sources |= {f"lib/{soname}": path for soname, path in libraries_of(build / name).items()}
    for name, source in sources.items():
        (bundle / name).parent.mkdir(parents=True, exist_ok=True)
        output_of("strip", "--strip-unneeded", "-o", bundle / name, source)
    caches = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "scripts/gpu_check", bundle / "gpu_check", ignore=caches)
    shutil.copytree(ROOT / "bench/race", bundle / "race", ignore=caches)
    (bundle / "origin.txt").write_text(origin())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build folder")
    parser.add_argument("archive", type=Path, help="the .tar.gz to write")
    arguments = parser.parse_args()
    if missing := [name for name in FILES if not (arguments.build / name).is_file()]:
        sys.exit(f"gpu_bundle: {arguments.build} lacks {', '.join(missing)}")
    with tempfile.TemporaryDirectory() as scratch:
        bundle, packed = Path(scratch, "kiln-gpu"), Path(scratch, "packed")
        fill(bundle, arguments.build)
        with tarfile.open(packed, "w:gz", compresslevel=6) as archive:
            archive.add(bundle, bundle.name)
        size = packed.stat().st_size
        if size >= SIZE_LIMIT:
            sys.exit(f"gpu_bundle: it would take {size >> 20} MiB, of {SIZE_LIMIT >> 20} allowed")
        shutil.move(packed, arguments.archive)
    print(f"{arguments.archive}: {size / 2**20:.1f} MiB")
    return 0


if __name__ == "__main__":
    sys.exit(main())
