"""Seeds the fuzzers in a build folder, and runs them in turns for some processor time."""

import argparse
import itertools
import resource
import struct
import subprocess
import sys
import zipfile
from pathlib import Path

RUNS = 100_000
FLAGS = [f"-runs={RUNS}", "-dict=words", "-malloc_limit_mb=64", "-timeout=120"]
FLAGS += ["-verbosity=0", "-print_funcs=0"]
TYPES = [
    "'|b1'",
    "'>c8'",
    "'|V3'",
    "[('x', '<f4'), ('', '|V4'), ('on', '|b1', (2, 2))]",
    "[(('title', u'\\u03bb'), [('b', '>i2'), ('c', '|u1')], (2,)), ('d', ('<f2', (1,)), (2,))]",
]
WORDS = [
    *["[", "]", "(", ")", ",", "),", ")]", "(0,)", "(2,)", "True", "False"],
    *["3L", "2147483647", "9223372036854775807"],
    *["'|V1'", "'<f8'", "'>u4'", "'|b1'", "'|O'", "('a',", "('',", "[('s',"],
    *["\\U0001f600", "PK\x06\x06", "PK\x06\x07", "PK\x07\x08", "\x01\x00\x10\x00"],
]


def npy_file(major: int, element: str) -> bytes:
    header = f"{{'descr': {element}, 'fortran_order': {major == 2}, 'shape': (2, 1), }}"
    # Spare room lets an insertion survive without a change to the length.
    text = header.encode() + b" " * 24 + b"\n"
    length = struct.pack("<H" if major == 1 else "<I", len(text))
    return b"\x93NUMPY" + bytes([major, 0]) + length + text + bytes(range(32))


def write_seeds(folder: Path) -> None:
    for name in ("npy", "npz"):
        (folder / name).mkdir(exist_ok=True)
    for number, element in enumerate(TYPES):
        member = npy_file(number % 3 + 1, element)
        (folder / "npy" / f"seed{number}").write_bytes(member)
        method = zipfile.ZIP_DEFLATED if number % 2 else zipfile.ZIP_STORED
        with zipfile.ZipFile(folder / "npz" / f"seed{number}", "w", method) as archive:
            for name in ("a.npy", "λ.npy")[: 1 + number // 3]:
                with archive.open(name, "w", force_zip64=number > 1) as file:
                    file.write(member)
    lines = ('"' + "".join(f"\\x{byte:02x}" for byte in word.encode()) + '"\n' for word in WORDS)
    (folder / "words").write_text("".join(lines))


def seconds_used() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("seconds", type=int)
    options = parser.parse_args()
    write_seeds(options.folder)
    # A process keeps every type of struct that it reads, so fresh ones take turns.
    for name in itertools.cycle(("npy", "npz")):
        if seconds_used() >= options.seconds:
            break
        if subprocess.run([f"./fuzz_{name}", *FLAGS, name], cwd=options.folder).returncode != 0:
            print(f"fuzz: the input that failed is in {options.folder}", file=sys.stderr)
            return 1
        print(f"fuzz: {RUNS} more {name} files; {seconds_used():.0f} s so far", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
