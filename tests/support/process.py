"""Runs one program until it exits or times out, then kills the rest of its process group."""

import contextlib
import os
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

SKIP = 77

_running_pids: set[int] = set()


@dataclass(frozen=True)
class Outcome:
    failure: str  # empty if the program passed or skipped
    skipped: bool = False
    output: str = ""
    seconds: float = 0.0

    @property
    def passed(self) -> bool:
        return not self.failure and not self.skipped


def run_command(
    command: Sequence[str], env: Mapping[str, str], cwd: Path, timeout: float, log: Path
) -> Outcome:
    """Runs `command` with `env` added, and without the caller's GORO_* variables. `timeout` is in seconds."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("GORO_")}
    settings = [f"{name}={value}" for name, value in env.items()]
    # timeout(1) leads a new process group in this session, so job control and setsid() work in the program.
    wrapped = ["timeout", "--kill-after=3", str(timeout), "env", "--default-signal", *settings, *command]
    start_time = time.monotonic()
    with log.open("wb") as log_file:
        child = subprocess.Popen(
            wrapped, cwd=cwd, env=inherited, stdin=subprocess.DEVNULL, stdout=log_file, stderr=log_file
        )
    _running_pids.add(child.pid)
    # Until it is reaped, the leader keeps the process group id from being reused.
    os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
    with contextlib.suppress(ProcessLookupError):
        os.killpg(child.pid, signal.SIGKILL)
    _running_pids.discard(child.pid)
    status = child.wait()
    seconds = time.monotonic() - start_time
    output = log.read_text(errors="replace")

    if "cannot be preloaded" in output:
        failure = "not preloaded"
    elif status in (0, SKIP):
        failure = ""
    elif seconds >= timeout:
        failure = f"timed out after {timeout:g} s"
    elif status < 0:
        failure = f"signal {-status} ({signal.strsignal(-status)})"
    else:
        failure = f"exit {status}"
    return Outcome(failure, status == SKIP and not failure, output, seconds)


def terminate_all() -> None:
    """Sends SIGTERM to each timeout(1), which forwards it to its group, so scripts stop their servers."""
    for pid in list(_running_pids):
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGTERM)
