"""Helpers that run the goro command and the target program. GORO_TEST_BUILD is the build directory."""

import json
import os
import resource
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any

SOURCE_DIRECTORY = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("GORO_TEST_BUILD", SOURCE_DIRECTORY.parent.parent / "build")).resolve()
GORO = BUILD / "goro"
LIBRARY = BUILD / "libgoro.so"
TARGET = BUILD / "tests/cli/target"
KNOWN_USAGE = BUILD / "tests/cli/known_usage"
CONTROL_CHARACTER_NAME = b'a"\\\x1b[2J\n\xff\xc2\x9b\xc3\xa9'
TIMEOUT_SECONDS = 60

Argument = str | bytes | int | Path
Result = subprocess.CompletedProcess[str]
Process = subprocess.Popen[str]

resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))


def build_argv(command: tuple[Argument, ...]) -> list[str | bytes]:
    return [argument if isinstance(argument, bytes) else str(argument) for argument in command]


def build_environment(settings: dict[str, Argument]) -> dict[str, str]:
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith(("GORO_", "LD_PRELOAD"))
    }
    return (
        inherited
        | {"LC_ALL": "C", "DEBUGINFOD_URLS": ""}
        | {name: str(value) for name, value in settings.items()}
    )


class CliTestCase(unittest.TestCase):
    def setUp(self) -> None:
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.directory = Path(directory.name)

    def run_command(self, *command: Argument, **settings: Argument) -> Result:
        return subprocess.run(
            build_argv(command),
            env=build_environment(settings),
            cwd=self.directory,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=TIMEOUT_SECONDS,
            check=False,
        )

    def get_output(self, *command: Argument, **settings: Argument) -> str:
        """Returns the stdout of a command that must exit with status 0 and an empty stderr."""
        result = self.run_command(*command, **settings)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return result.stdout

    def start_program(self, *command: Argument, **settings: Argument) -> Process:
        """Returns after the program has printed "ready" on stdout."""
        process = subprocess.Popen(
            build_argv(command),
            env=build_environment(settings),
            cwd=self.directory,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        assert process.stdout
        self.assertEqual(process.stdout.readline(), "ready\n")
        return process

    def start_target(self, *arguments: Argument, **settings: Argument) -> Process:
        return self.start_program(GORO, "run", "-p", 2, TARGET, *arguments, **settings)

    def assert_clean_exit(self, process: Process) -> None:
        """Closes stdin. The process must exit with status 0 and no further output."""
        self.assertEqual((*process.communicate(timeout=TIMEOUT_SECONDS), process.returncode), ("", "", 0))

    def assert_one_message(self, result: Result, status: int, pattern: str) -> None:
        self.assertRegex(result.stderr, rf"\Agoro: .*{pattern}.*\n\Z")
        self.assertEqual(result.returncode, status)

    def wait_until_matches(self, pattern: str, read: Callable[[], str]) -> str:
        deadline = time.monotonic() + TIMEOUT_SECONDS / 3
        while True:
            try:
                self.assertRegex(text := read(), pattern)
            except AssertionError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.02)
            else:
                return text

    def load_json(self, name: str) -> Any:
        return json.loads((self.directory / name).read_text(encoding="utf-8"))

    def list_files(self) -> set[str]:
        return {path.name for path in self.directory.iterdir()}
