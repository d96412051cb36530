"""Shows the layer check a small project, with one more include at a time."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "scripts/check_layers.py"
PROJECT = {
    "include/kiln/array.hpp": '#include "kiln/detail/handle.hpp"',
    "include/kiln/detail/handle.hpp": "#include <utility>",
    "include/kiln/io.hpp": '#include "kiln/array.hpp"',
    "src/core/format.hpp": "#include <fmt/format.h>",
    "src/graph/graph.hpp": '#include "core/format.hpp"\n#include "kiln/detail/handle.hpp"',
    "src/io/npy.cpp": '#include "graph/graph.hpp"\n#include "kiln/io.hpp"',
    "src/runtime/backend.hpp": "",
    "src/runtime/stream.hpp": "",
    "src/backends/cpu/llvm.hpp": '#include <llvm-c/Core.h>\n#include "runtime/backend.hpp"',
    "bench/suite.hpp": "#include <kiln/io.hpp>",
    "bench/main.cpp": '#include "suite.hpp"',
}
FAULTS = [
    ("src/ir/a.cpp", '#include "graph/graph.hpp"', "only the layers before it"),
    ("src/ir/a.cpp", '#include "../graph/graph.hpp"', "only the layers before it"),
    ("src/ir/a.cpp", '#include "bench/suite.hpp"', "tests or clients"),
    ("src/graph/a.cpp", '#include "kiln/io.hpp"', "below the array classes"),
    ("src/runtime/a.cpp", '#include "backends/cpu/llvm.hpp"', "only the layers before it"),
    ("src/codegen/a.cpp", "#include <llvm-c/Core.h>", "only src/backends/cpu"),
    ("src/backends/cpu/a.cpp", '#include "runtime/stream.hpp"', "a module may use only"),
    ("src/backends/opencl/a.cpp", '#include "backends/cpu/llvm.hpp"', "a module may use only"),
    ("src/extra/a.cpp", "", "no layer"),
    ("include/kiln/a.hpp", '#include "core/format.hpp"', "nothing internal"),
    ("include/kiln/a.hpp", "#include <CL/cl.h>", "only src/backends/opencl"),
    ("include/kiln/a.hpp", "#include <fmt/format.h>", "no library but the standard one"),
    ("tools/a.cpp", '#include "core/format.hpp"', "only the public API"),
    ("examples/a.cpp", "#include <kiln/detail/handle.hpp>", "only the public API"),
    ("bench/a.cpp", "auto& d = device.internal();", "only the public API"),
]


def check(files: dict[str, str]) -> subprocess.CompletedProcess[str]:
    with tempfile.TemporaryDirectory() as root:
        for name, text in files.items():
            path = Path(root, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        command = [sys.executable, str(SCRIPT), root]
        return subprocess.run(command, capture_output=True, text=True, check=False)


class CheckLayers(unittest.TestCase):
    def test_accepts_a_project_in_order(self) -> None:
        result = check(PROJECT)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)

    def test_names_the_file_and_the_rule_of_each_fault(self) -> None:
        for name, text, rule in FAULTS:
            with self.subTest(name=name, text=text):
                result = check(PROJECT | {name: text})
                self.assertEqual(result.returncode, 1)
                self.assertRegex(result.stdout, f"^{name}:.*{rule}")


if __name__ == "__main__":
    unittest.main()
