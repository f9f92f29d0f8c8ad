#!/usr/bin/python3
"""Runs the scripts of tests/apps, each of which runs a real program under goro and checks its result."""

import sys

import options
from runner import Runner, Test

SCRIPT_DIRECTORY = options.TESTS_DIRECTORY / "apps"

# goro does not activate in a Go binary, so GORO_STRICT does not apply.
NOT_STRICT = {"go-cgo"}


def main() -> int:
    config = options.parse_arguments(__doc__, modes="default,1,2,8", jobs=1)
    names = config.select_tests(path.stem for path in SCRIPT_DIRECTORY.glob("*.sh") if path.stem != "common")
    tests = [
        Test(
            name,
            [f"./{name}.sh"],
            SCRIPT_DIRECTORY,
            timeout=90,
            preload_variable="LIB",
            strict=name not in NOT_STRICT,
        )
        for name in names
    ]
    return Runner("apps", config).run(tests)


if __name__ == "__main__":
    sys.exit(main())
