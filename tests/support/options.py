"""The command line that every test runner shares."""

import argparse
import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NoReturn

TESTS_DIRECTORY = Path(__file__).resolve().parent.parent
CPU_COUNT = len(os.sched_getaffinity(0))

# A mode is one of these two, or a number of Ps.
NATIVE = "native"
DEFAULT = "default"


@dataclass(frozen=True)
class Options:
    patterns: list[str]
    build: Path
    library: Path
    modes: list[str]
    repeat: int
    env: dict[str, str]
    jobs: int
    timeout: int | None
    verbose: bool

    def is_selected(self, name: str) -> bool:
        return not self.patterns or any(fnmatchcase(name, pattern) for pattern in self.patterns)

    def select_tests(self, names: Iterable[str]) -> list[str]:
        selected = sorted(filter(self.is_selected, names))
        for pattern in self.patterns:
            if not any(fnmatchcase(name, pattern) for name in selected):
                exit_with_error(f"no test matches {pattern}")
        return selected


def exit_with_error(message: str) -> NoReturn:
    print(f"{sys.argv[0]}: {message}", file=sys.stderr)
    sys.exit(2)


def _parse_count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive integer")
    return int(text)


def _parse_modes(text: str) -> list[str]:
    modes = (mode if mode in (NATIVE, DEFAULT) else str(_parse_count(mode)) for mode in text.split(","))
    return list(dict.fromkeys(modes))


def _parse_assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not name or not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    return name, value


def parse_arguments(description: str | None, modes: str, jobs: int) -> Options:
    parser = argparse.ArgumentParser(description=description)
    add = parser.add_argument
    add("patterns", nargs="*", metavar="NAME", help="tests to run, by name or glob (default: all)")
    add("-b", "--build", type=Path, default=TESTS_DIRECTORY.parent / "build", help="the build directory")
    add("-p", "--library", type=Path, help="the library to preload (default: BUILD/libgoro.so)")
    add(
        "-P",
        "--procs",
        type=_parse_modes,
        default=modes,
        help=f"P counts, {NATIVE}, {DEFAULT} (default: {modes})",
    )
    add("-n", "--repeat", type=_parse_count, default=1, help="runs of each test with each P count")
    add("-e", "--env", type=_parse_assignment, action="append", default=[], help="NAME=VALUE for the tests")
    add("-j", "--jobs", type=_parse_count, default=jobs, help=f"concurrent tests (default: {jobs})")
    add("-t", "--timeout", type=_parse_count, help="timeout of one run, in seconds")
    add("-v", "--verbose", action="store_true", help="report passes too")
    args = parser.parse_intermixed_args()

    build = args.build.resolve()
    library = (args.library or build / "libgoro.so").resolve()
    if args.procs != [NATIVE] and not library.is_file():
        exit_with_error(f"{library} does not exist: run make, or pass -P {NATIVE}")
    return Options(
        patterns=args.patterns,
        build=build,
        library=library,
        modes=args.procs,
        repeat=args.repeat,
        env=dict(args.env),
        jobs=args.jobs,
        timeout=args.timeout,
        verbose=args.verbose,
    )
