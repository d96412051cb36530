"""Runs programs within a time limit."""

import contextlib
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Deadline:
    at: float

    @staticmethod
    def after(seconds: float) -> "Deadline":
        return Deadline(time.monotonic() + seconds)

    def left(self) -> float:
        return max(0.0, self.at - time.monotonic())


@dataclass
class Run:
    status: int | None  # None if its time ran out.
    output: str

    def ending(self) -> str:
        if self.status is None:
            return "ran out of time"
        return f"died of signal {-self.status}" if self.status < 0 else f"exited {self.status}"


def run(command: Sequence[str | Path], deadline: Deadline, variables: Mapping[str, str]) -> Run:
    """At the deadline, kills the program and whatever it started, and keeps what they printed."""
    if deadline.left() == 0:
        return Run(None, "")
    with tempfile.TemporaryFile() as output:
        try:
            child = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                env={**os.environ, **variables},
                start_new_session=True,
            )
        except OSError as error:
            return Run(127, str(error))
        status = None
        try:
            # A process that is stuck in a driver may outlive even the signal, so both waits end.
            with contextlib.suppress(subprocess.TimeoutExpired):
                status = child.wait(deadline.left())
        finally:
            if status is None:
                os.killpg(child.pid, signal.SIGKILL)
                with contextlib.suppress(subprocess.TimeoutExpired):
                    child.wait(1)
        output.seek(0)
        return Run(status, output.read().decode(errors="replace"))
