"""Runs one command on given CPUs, with a timeout."""

import os
import resource
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

TERMINATION_TIMEOUT_S = 5


@dataclass(frozen=True)
class Command:
    arguments: Sequence[str]
    environment: dict[str, str]
    cpus: Sequence[int]
    timeout_s: float


@dataclass(frozen=True)
class CommandResult:
    status: int | None  # None: timed out
    stdout: str
    stderr: str
    cpu_ns: float = 0  # includes reaped descendants


def terminate_process_group(child: subprocess.Popen[bytes]) -> None:
    # SIGTERM is sent first so that a script can stop its servers, which are in other process groups.
    for signal_number in (signal.SIGTERM, signal.SIGKILL):
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal_number)
        with suppress(subprocess.TimeoutExpired):
            child.wait(TERMINATION_TIMEOUT_S)


def get_children_cpu_ns() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (usage.ru_utime + usage.ru_stime) * 1e9


def run_command(command: Command) -> CommandResult:
    start_cpu_ns = get_children_cpu_ns()
    # Output goes to files, because an orphaned descendant would keep a pipe open.
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        try:
            child = subprocess.Popen(
                command.arguments,
                env=command.environment,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
                preexec_fn=lambda: os.sched_setaffinity(0, command.cpus),
            )
        except OSError as error:
            return CommandResult(127, "", f"{command.arguments[0]}: {error.strerror}")

        status = None
        try:
            with suppress(subprocess.TimeoutExpired):
                status = child.wait(command.timeout_s)
        finally:
            if status != 0:
                terminate_process_group(child)
        stdout.seek(0)
        stderr.seek(0)
        output, errors = (file.read().decode(errors="replace") for file in (stdout, stderr))
        return CommandResult(status, output, errors, round(get_children_cpu_ns() - start_cpu_ns))
