"""How gpu_check judges and reports, on invented measurements and programs."""

import math
import os
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from gpu_check.card import Card
from gpu_check.method import Measurement, agree, parse_measurements
from gpu_check.process import Deadline, Run, run
from gpu_check.report import Findings, Step, compare_results, render
from gpu_check.steps import Checker, judge_tests
from gpu_check.workloads import workloads


def invented(simulated: bool = False) -> Findings:
    """Copies move 1,000 GB/s and kiln 950; the peers take 3 and 1.5 times as long as kiln."""
    findings = Findings("", Card("Imaginary", 1 << 36, simulated, 1e12), 1, workloads(1))

    def racer(slowdown: float) -> dict[str, Measurement]:
        return {
            w.name: Measurement(w.name, slowdown * (w.least_bytes / 0.95e12 or 2e-6), [[0.5]], 1)
            for w in findings.workloads
        }

    findings.ours, findings.peers = racer(1), {"CuPy": racer(3), "jax.jit": racer(1.5)}
    findings.finished = True
    return findings


class Reports(unittest.TestCase):
    def test_goals_are_judged_against_the_fastest_peer_and_the_copy(self) -> None:
        findings = invented()
        report = render(findings)
        self.assertIn("# kiln on Imaginary: passed", report)
        self.assertIn("| 1.50, over 13 workloads | met |", report)
        self.assertIn("| 2.00 µs against 6.00 µs | met |", report)
        self.assertRegex(report, r"the least is 95%, on \w+ \| met")
        findings.ours["softmax"].seconds *= 1.9
        self.assertIn("the least is 50%, on softmax | missed", render(findings))

    def test_a_goal_is_not_met_by_leaving_a_peer_out(self) -> None:
        findings = invented()
        findings.peers["CuPy"] = {}
        self.assertEqual(render(findings).count("not fully measured"), 2)

    def test_the_simulator_is_named_and_gets_no_timings(self) -> None:
        report = render(invented(simulated=True))
        self.assertTrue(report.startswith("# kiln on a SIMULATED driver"))
        self.assertNotRegex(report, r"\d\.\d|%|µs|GB/s|Seconds")

    def test_a_failed_step_or_an_early_end_is_no_pass(self) -> None:
        findings = invented()
        findings.steps.append(Step("Device suite", "FAILED", ""))
        self.assertIn("Imaginary: FAILED", render(findings))
        findings.steps, findings.finished = [], False
        self.assertIn("Imaginary: UNFINISHED", render(findings))

    def test_a_wrong_result_is_named(self) -> None:
        findings = invented()
        self.assertEqual(compare_results(findings).verdict, "passed")
        findings.peers["CuPy"]["gelu"].samples = [[0.51]]
        self.assertEqual(compare_results(findings).summary, "kiln differs on gelu against CuPy")

    def test_only_rounding_and_rare_ties_are_forgiven(self) -> None:
        def same(a: list[float], b: list[float], dtype: str = "float32") -> bool:
            return agree(Measurement("", 1, [a]), Measurement("", 1, [b]), dtype)

        self.assertTrue(same([0.50001], [0.5]))
        self.assertFalse(same([0.50001], [0.5], "float64"))
        self.assertFalse(same([math.nan], [0.5]))
        self.assertFalse(same([0.5], [0.5, 0.5]))
        self.assertTrue(same([1.0] * 199 + [2.0], [1.0] * 200))
        self.assertFalse(same([1.0] * 190 + [2.0] * 10, [1.0] * 200))


class Programs(unittest.TestCase):
    def test_one_that_hangs_is_ended_and_its_measurements_are_kept(self) -> None:
        script = """printf '{"workload": "a", "seconds": 2}\\n{"workload": "b'; sleep 600"""
        result = run(["sh", "-c", script], Deadline.after(2), {})
        self.assertIsNone(result.status)
        self.assertEqual(parse_measurements(result.output), {"a": Measurement("a", 2)})

    def test_tests_are_counted_and_a_crash_is_a_failure(self) -> None:
        def test(name: str, text: str, outcome: str) -> str:
            return f"[ RUN      ] {name}\n{text}[ {outcome:>8} ] {name}\n"

        good = test("A", "", "OK")
        lacking = test("B", 'file: Failure\ndevice: there is no device "cpu"\n', "FAILED")
        counts, logs = judge_tests([Run(0, good), Run(1, good + lacking)])
        self.assertEqual((counts, logs), ({"passed": 2, "need the CPU backend": 1}, []))
        for bad, words in (
            (Run(1, test("C", "file: Failure\nwrong\n", "FAILED")), "wrong"),
            (Run(-11, good + "[ RUN      ] D\n"), "died of signal 11"),
            (Run(-6, good), "died of signal 6"),
            (Run(None, ""), "ran out of time"),
        ):
            self.assertIn(words, judge_tests([bad])[1][0])

    def test_the_sanitizers_findings_fail_the_check(self) -> None:
        for script, verdict in (
            ("exit 0", "passed"),
            ('test "$2" != racecheck || exit "$4"', "FAILED"),
            ("echo Device not supported; exit 9", "absent"),
        ):
            with tempfile.TemporaryDirectory() as name:
                folder = Path(name)
                (folder / "compute-sanitizer").write_text(f"#!/bin/sh\n{script}\n")
                (folder / "compute-sanitizer").chmod(0o700)
                with mock.patch.dict(os.environ, PATH=name):
                    step = Checker(folder, folder, invented()).sanitize(Deadline.after(60))
                self.assertEqual(step.verdict, verdict)


if __name__ == "__main__":
    unittest.main()
