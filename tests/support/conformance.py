#!/usr/bin/python3
"""Runs the programs of tests/conformance natively and under goro.

FAMILY/NAME.c is the test FAMILY-NAME. `meson compile -C BUILD conformance` builds the programs.
"""

import sys
from pathlib import Path

import options
from runner import Runner, Test

SOURCE_DIRECTORY = options.TESTS_DIRECTORY / "conformance"


def make_test(name: str, program_directory: Path) -> Test:
    program = program_directory / name
    if not program.is_file():
        options.exit_with_error(
            f"{program} does not exist: list it in meson.build and build the target conformance"
        )
    plugin = program_directory / f"{name}.so"
    command = [str(program), str(plugin)] if plugin.is_file() else [str(program)]
    return Test(name, command, program_directory, timeout=10)


def main() -> int:
    config = options.parse_arguments(__doc__, modes="native,default,1,2,8", jobs=options.CPU_COUNT)
    sources = (path for path in SOURCE_DIRECTORY.glob("*/*") if path.suffix in (".c", ".cpp"))
    names = config.select_tests(f"{path.parent.name}-{path.stem}" for path in sources)
    tests = [make_test(name, config.build / "tests" / "conformance") for name in names]
    return Runner("conformance", config).run(tests)


if __name__ == "__main__":
    sys.exit(main())
