#!/usr/bin/python3
"""Runs glibc's thread tests (tst-*) and CPython's (test_*), and reports what fails only under goro.

A test that also fails natively counts as skipped. glibc's tests are built in BUILD/upstream/glibc.
"""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import options
from process import Outcome
from runner import Runner, Test

GLIBC_SCRIPT_DIRECTORY = options.TESTS_DIRECTORY / "upstream" / "glibc"
GLIBC_SOURCE = Path("/usr/src/glibc")

CPYTHON_SUITES = (
    "test_concurrent_futures",
    "test_queue",
    "test_selectors",
    "test_signal",
    "test_subprocess",
    "test_thread",
    "test_threading",
    "test_threadsignals",
)


def build_glibc(directory: Path) -> None:
    if not (directory / "src" / "unpacked").exists():
        tarball = max(GLIBC_SOURCE.glob("glibc-*.tar.xz"), default=None)
        if tarball is None:
            options.exit_with_error("glibc-source is not installed: run scripts/install-packages suites")
        subprocess.run([GLIBC_SCRIPT_DIRECTORY / "unpack", tarball, directory / "src"], check=True)
    make = ["make", "-s", "-k", f"-j{options.CPU_COUNT}", "-f", str(GLIBC_SCRIPT_DIRECTORY / "build.mk")]
    if not (directory / "tests").exists():
        print("Building glibc's tests", flush=True)
    with (directory / "build.log").open("w") as log:
        if subprocess.run(make, cwd=directory, stdout=log, stderr=log, check=False).returncode:
            options.exit_with_error(f"glibc's tests do not build: see {log.name}")


def list_glibc_tests(directory: Path) -> list[Test]:
    tests = []
    for line in (directory / "tests").read_text().splitlines():
        if line:
            name, *arguments = shlex.split(line)
            command = [f"./{name}", *arguments]
            # Each test has its own timeout, usually 20 s, multiplied by this factor for loaded machines.
            env = {"TIMEOUTFACTOR": "3"}
            tests.append(
                Test(name, command, directory, timeout=300, env=env, get_failed_parts=get_whole_test)
            )
    return tests


def get_whole_test(_: Outcome) -> set[str]:
    return {"the test"}


def make_cpython_test(name: str, directory: Path) -> Test:
    command = ["/usr/bin/python3", "-B", "-m", "test", "-v", name]
    return Test(name, command, directory, timeout=900, get_failed_parts=parse_failed_methods)


def parse_failed_methods(outcome: Outcome) -> set[str]:
    """A crash or a hang prints no final summary, and counts as an additional failure."""
    methods = set(re.findall(r"^(?:FAIL|ERROR): (\w+ \(\S+\))", outcome.output, re.MULTILINE))
    finished = re.search(r"^(?:Tests r|R)esult: ", outcome.output, re.MULTILINE)
    return methods if methods and finished else methods | {"the whole suite"}


def main() -> int:
    config = options.parse_arguments(__doc__, modes="native,default,1,2,8", jobs=options.CPU_COUNT)
    directory = config.build / "upstream"
    directory.mkdir(parents=True, exist_ok=True)
    tests = [make_cpython_test(name, directory) for name in CPYTHON_SUITES]
    if not config.patterns or not all(pattern.startswith("test_") for pattern in config.patterns):
        build_glibc(directory / "glibc")
        tests += list_glibc_tests(directory / "glibc")
    names = config.select_tests(test.name for test in tests)
    return Runner("upstream", config).run([test for test in tests if test.name in names])


if __name__ == "__main__":
    sys.exit(main())
