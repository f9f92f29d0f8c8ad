#!/usr/bin/python3
"""Runs the scripts of tests/system and tests/scheduler, which inspect a process under goro from outside."""

import sys

import options
from runner import Runner, Test

SCRIPT_DIRECTORIES = (options.TESTS_DIRECTORY / "system", options.TESTS_DIRECTORY / "scheduler")


def main() -> int:
    config = options.parse_arguments(__doc__, modes=options.DEFAULT, jobs=1)
    scripts = [path for root in SCRIPT_DIRECTORIES for path in root.glob("*.sh") if path.stem != "common"]
    names = config.select_tests(path.stem for path in scripts)
    tests = [
        Test(path.stem, [f"./{path.name}"], path.parent, timeout=90, preload_variable="LIB")
        for path in sorted(scripts)
        if path.stem in names
    ]
    return Runner("system", config).run(tests)


if __name__ == "__main__":
    sys.exit(main())
