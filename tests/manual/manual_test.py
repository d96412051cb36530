"""Shows the manual's checks a small manual, with one fault at a time."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).with_name("manual.py")
README = """# Title

[Here](#title), and [the source](code.txt).

<!-- python x = 2 -->
```python
print(x + 1, "is odd")
```

```text
3 is …
```

<!-- from code.txt -->
```python
not a sample
```
"""
FAULTS = [
    ("x + 1", "x + 2", "README.md:7: the page shows"),
    ("x + 1", "y + 1", "README.md:7: the program ended with status 1"),
    ("(#title)", "(#tile)", "README.md:3: README.md has no heading #tile"),
    ("(code.txt)", "(gone.txt)", "README.md:3: there is no"),
    ("not a sample", "not in the file", "README.md:16: this is not in"),
    ("```text", "```", "README.md:11: label this block"),
    ("```text", "```c++", "README.md:11: label this block"),
    ("<!-- from", "<!-- form", "README.md:14: label this block"),
]


def check(readme: str) -> str:
    """What the first check that fails prints, or nothing."""
    with tempfile.TemporaryDirectory() as root:
        Path(root, "README.md").write_text(readme)
        Path(root, "code.txt").write_text("not a sample\n")
        program = f"{root}/samples.py"
        for action in (
            ["links"],
            ["write", "python", program],
            ["run", "python", sys.executable, program],
        ):
            command = [sys.executable, str(SCRIPT), "--root", root, *action]
            result = subprocess.run(command, capture_output=True, text=True, check=False)
            if result.returncode != 0:
                return result.stdout + result.stderr
    return ""


class Manual(unittest.TestCase):
    def test_accepts_a_manual_in_order(self) -> None:
        self.assertEqual(check(README), "")

    def test_names_the_line_of_each_fault(self) -> None:
        for right, wrong, message in FAULTS:
            with self.subTest(wrong=wrong):
                self.assertIn(message, check(README.replace(right, wrong)))


if __name__ == "__main__":
    unittest.main()
