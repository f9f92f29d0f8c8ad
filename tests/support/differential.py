#!/usr/bin/python3
"""Compares random sequences of operations under goro with their results on native threads.

A NAME is seed-N or a range such as seed-1-100. With faults- in place of seed-, the checked library runs the
sequence while its own allocations and syscalls fail at random.
"""

import re
import sys

import options
from runner import Runner, Test

DEFAULT_NAMES = ["seed-1-8", "faults-1-8"]
SOURCE_DIRECTORY = options.TESTS_DIRECTORY / "differential"


def make_test(config: options.Options, kind: str, seed: int) -> Test:
    command = ["./check-seed", str(config.build / "tests" / "differential" / "differential"), str(seed)]
    env = {}
    if kind == "faults":
        env["FAULTS_LIB"] = str(config.build / "tests" / "unit" / "checked" / "libgoro.so")
    # A fault during activation may cause native fallback.
    is_strict = kind != "faults"
    return Test(
        f"{kind}-{seed}", command, SOURCE_DIRECTORY, 60, env, preload_variable="LIB", strict=is_strict
    )


def main() -> int:
    config = options.parse_arguments(__doc__, modes="default,1,8", jobs=options.CPU_COUNT)
    tests: list[Test] = []
    for name in config.patterns or DEFAULT_NAMES:
        match = re.fullmatch(r"(seed|faults)-(\d+)(?:-(\d+))?", name)
        if not match:
            options.exit_with_error(f"{name!r} is not seed-N, seed-FIRST-LAST or the same with faults-")
        seeds = range(int(match[2]), int(match[3] or match[2]) + 1)
        tests += (make_test(config, match[1], seed) for seed in seeds)
    return Runner("differential", config).run(tests)


if __name__ == "__main__":
    sys.exit(main())
