"""Threads, child processes, interruption and exit."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import programs
import pytest
from support import run_python

import kiln


@pytest.fixture
def no_preemption():
    """Another thread then runs only where this one releases the GIL."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    yield
    sys.setswitchinterval(usual)


@pytest.mark.usefixtures("no_preemption")
@pytest.mark.parametrize(
    "wait", [kiln.eval, float, memoryview, np.from_dlpack, kiln.Array.tobytes, repr]
)
def test_other_threads_run_while_one_computes(wait):
    done, may_run = [], threading.Event()
    other = threading.Thread(target=lambda: (may_run.wait(), done.append(True)))
    other.start()
    # Making an array releases the GIL too, so all of them are made first.
    results = [kiln.sum(kiln.sin(kiln.arange(i, i + 2e6))) for i in range(200)]
    may_run.set()
    while results and not done:
        wait(results.pop())
    assert done
    other.join()


def test_threads_drop_borrowed_memory_that_others_are_reading():
    latest = [kiln.from_dlpack(np.full(5000, 1.0))]

    def work(_):
        for _ in range(200):
            total = kiln.sum(latest[0] * 2)
            latest[0] = kiln.from_dlpack(np.from_dlpack(kiln.from_dlpack(np.full(5000, 1.0))))
            assert float(total) == 10000

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_multiprocessing(method, tmp_path):
    program = programs.MULTIPROCESSING.format(device="cpu", method=method)
    assert run_python(program, tmp_path) == "[2, 4, 6, 8] [1, 2, 3, 4]"


def test_a_fork_while_other_threads_trace_compute_and_drop(tmp_path):
    program = """
        import os, threading, time, warnings
        import numpy as np
        import kiln

        warnings.simplefilter("ignore")

        def work():
            x = kiln.from_dlpack(np.ones(1 << 17))
            return float(kiln.sum(kiln.map(lambda value: time.sleep(0.001) or value * 2, x)))

        def repeat():
            while True:
                work()

        for _ in range(2):
            threading.Thread(target=repeat, daemon=True).start()
        for _ in range(20):
            time.sleep(0.003)
            if os.fork() == 0:
                os._exit(0 if work() == 1 << 18 else 1)
            print(os.wait()[1], end="", flush=True)
    """
    assert run_python(program, tmp_path) == "0" * 20


def test_ctrl_c_stops_a_loop_and_leaves_its_arrays_usable(tmp_path):
    assert run_python(programs.INTERRUPT.format(device="cpu"), tmp_path) == "1"


def test_exit_is_clean_with_arrays_and_daemon_threads_alive(tmp_path):
    assert run_python(programs.EXIT.format(device="cpu"), tmp_path) == "done"


def test_importing_loads_neither_numpy_nor_a_backend(tmp_path):
    program = """
        import sys, kiln
        print("numpy" in sys.modules, "LLVM" in open("/proc/self/maps").read())
    """
    assert run_python(program, tmp_path) == "False False"
