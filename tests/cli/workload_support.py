"""Helpers for the tests that record workload.c."""

import subprocess
from typing import NamedTuple

from support import BUILD, GORO, Argument, CliTestCase, Process, build_argv, build_environment

WORKLOAD = BUILD / "tests/cli/workload"
MARKUP_NAME = b'<a>&;"\\\x1b[J\n\xff\xef\xbf\xbf'


class Counters(NamedTuple):
    progress: float
    sigprof_count: float
    cpu_seconds: float


class WorkloadTestCase(CliTestCase):
    def start_workload(self, *arguments: Argument, **settings: Argument) -> Process:
        return self.start_program(GORO, "run", WORKLOAD, *arguments, **settings)

    def read_counters(self, process: Process) -> Counters:
        assert process.stdin and process.stdout
        process.stdin.write("\n")
        process.stdin.flush()
        return Counters(*map(float, process.stdout.readline().split()))

    def wait_for_increase(self, process: Process, counter: str, amount: float) -> None:
        goal = getattr(self.read_counters(process), counter) + amount
        self.wait_until_matches("True", lambda: str(getattr(self.read_counters(process), counter) >= goal))

    def start_command(self, *arguments: Argument) -> Process:
        command = subprocess.Popen(
            build_argv((GORO, *arguments)),
            env=build_environment({}),
            cwd=self.directory,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )
        self.addCleanup(command.__exit__, None, None, None)
        self.addCleanup(command.kill)
        return command

    def get_buffer_kilobytes(self, pid: int) -> int:
        """Returns the resident size of the process's mapping of the recording buffer."""
        with open(f"/proc/{pid}/smaps", encoding="utf-8") as smaps:
            _, _, rest = smaps.read().partition("memfd:recording")
        return int(rest.split("Rss:")[1].split()[0]) if rest else 0

    def wait_until_recording(self, pid: int) -> None:
        self.wait_until_matches("^[1-9]", lambda: str(self.get_buffer_kilobytes(pid)))

    def start_recording(self, process: Process, *arguments: Argument) -> Process:
        self.wait_until_matches("^0", lambda: str(self.get_buffer_kilobytes(process.pid)))
        command = self.start_command(*arguments, process.pid)
        self.wait_until_recording(process.pid)
        return command

    def finish_recording(self, command: Process) -> str:
        """Returns the command's stdout."""
        command.terminate()
        stdout, stderr = command.communicate()
        self.assertEqual((command.returncode, stderr), (0, ""))
        return stdout
