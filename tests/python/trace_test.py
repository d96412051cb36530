"""The timeline that KILN_TRACE asks for, from programs that end in various ways."""

import json
import os
import signal
import subprocess
import sys
import textwrap
from collections import Counter

import pytest

PRELUDE = """
import os, signal, sys, threading
import numpy as np
import kiln

def work():
    x = kiln.asarray(np.ones(1000, "float32"), device="cpu")
    y = kiln.exp(x) / x
    kiln.eval(y)
    return float(y[0])
"""


def run(program, path):
    variables = {"KILN_TRACE": str(path), "KILN_CACHE_DIR": str(path.parent / "cache")}
    return subprocess.run(
        [sys.executable, "-c", PRELUDE + textwrap.dedent(program)],
        env=os.environ | variables,
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )


def trace_of(program, folder, status=0):
    result = run(program, folder / "trace.json")
    assert (result.returncode, result.stderr) == (status, "")
    return json.loads((folder / "trace.json").read_text())


def spans(events, category):
    return [event for event in events if event.get("cat") == category and event["ph"] == "X"]


def test_one_expression_from_planning_to_its_result(tmp_path):
    events = trace_of("work()", tmp_path)
    (compiling,), (launch,) = spans(events, "compile"), spans(events, "launch")
    assert compiling["name"] == launch["name"]
    name, digits = launch["name"].split(" #")
    assert name == "exp divide"
    assert any((tmp_path / "cache").rglob(f"{digits}*"))
    assert launch["args"]["device"] == "cpu"
    assert launch["args"]["stream"] > 0

    (plan,) = (each for each in spans(events, "plan") if each["name"] == "plan")
    assert plan["ts"] < compiling["ts"] < compiling["ts"] + compiling["dur"] < launch["ts"]
    copies = [(each["name"], each["args"]["bytes"]) for each in spans(events, "copy")]
    assert copies == [("upload", 4000), ("download", 4)]
    requests = [each for each in spans(events, "memory") if each["name"] == "allocate"]
    assert [each["args"]["bytes"] for each in requests] == [4000, 4000]
    used = [event["args"]["used"] for event in events if event["ph"] == "C"]
    assert (max(used), used[-1]) == (8192, 0)


def test_the_next_run_replaces_the_trace_and_loads_the_kernel(tmp_path):
    (compiling,) = spans(trace_of("work()", tmp_path), "compile")
    events = trace_of("work()", tmp_path)
    assert not spans(events, "compile")
    assert [each["name"] for each in spans(events, "load")] == [compiling["name"]]


def test_a_killed_program_loses_nothing(tmp_path):
    events = trace_of("work(); os.kill(os.getpid(), signal.SIGKILL)", tmp_path, -signal.SIGKILL)
    assert len(spans(events, "launch")) == 1


def test_threads_and_children_share_the_trace(tmp_path):
    program = """
        import warnings
        warnings.simplefilter("ignore")  # About forking beside threads.

        def repeat():
            for _ in range(200):
                work()

        work()
        threads = [threading.Thread(target=repeat) for _ in range(2)]
        for thread in threads:
            thread.start()
        if (child := os.fork()) == 0:
            repeat()
            os._exit(0)
        other = "import kiln; kiln.eval(kiln.arange(9) * 2)"
        os.spawnv(os.P_WAIT, sys.executable, [sys.executable, "-c", other])
        for thread in threads:
            thread.join()
        os.waitpid(child, 0)
    """
    events = trace_of(program, tmp_path)
    launches = Counter((each["pid"], each["tid"]) for each in spans(events, "launch"))
    assert sorted(launches.values()) == [1, 1, 200, 200, 200]
    named = [event["pid"] for event in events if event["ph"] == "M"]
    assert sorted(named) == sorted({process for process, _ in launches})
    assert len(named) == 3


def test_work_that_fails_is_marked(tmp_path):
    program = """
        try:
            kiln.eval(kiln.empty(1 << 50))
        except MemoryError:
            pass
    """
    requests = spans(trace_of(program, tmp_path), "memory")
    assert {each["args"]["failed"] for each in requests} == {True}


@pytest.mark.parametrize(
    ("name", "complaint"),
    [("absent/trace.json", "No such file or directory"), ("pipe", "is not a regular file")],
)
def test_a_path_that_cannot_be_written_is_named_once(tmp_path, name, complaint):
    os.mkfifo(tmp_path / "pipe")
    result = run(f"os.environ['KILN_CACHE_DIR'] = '{tmp_path}'; print(work())", tmp_path / name)
    assert float(result.stdout) == pytest.approx(2.7182818)
    (message,) = result.stderr.splitlines()
    assert all(part in message for part in ("KILN_TRACE", name, complaint))


def test_a_full_disk_leaves_the_trace_whole(tmp_path):
    program = """
        import resource
        work()
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
        print(sum(work() for _ in range(100)))
    """
    result = run(program, tmp_path / "trace.json")
    assert float(result.stdout) == pytest.approx(271.82818)
    assert "File too large" in result.stderr
    assert len(json.loads((tmp_path / "trace.json").read_text())) > 50
