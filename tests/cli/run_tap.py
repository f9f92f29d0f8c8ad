"""Runs a unittest module and prints TAP, so that Meson reports each failed or skipped test as such.

usage: run_tap.py MODULE
"""

import sys
import unittest
from collections.abc import Iterator


def flatten_suite(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for test in suite:
        if isinstance(test, unittest.TestSuite):
            yield from flatten_suite(test)
        else:
            yield test


def main() -> int:
    tests = list(flatten_suite(unittest.defaultTestLoader.loadTestsFromName(sys.argv[1])))
    print(f"1..{len(tests)}")
    failure_count = 0
    for number, test in enumerate(tests, 1):
        result = unittest.TestResult()
        test.run(result)
        for failed_test, traceback in result.errors + result.failures:
            print(failed_test, traceback, sep="\n", file=sys.stderr)
        failure_count += not result.wasSuccessful()
        status = "ok" if result.wasSuccessful() else "not ok"
        directive = f" # SKIP {result.skipped[0][1]}" if result.skipped else ""
        print(f"{status} {number} {test.id()}{directive}", flush=True)
    return 0 if tests and not failure_count else 1


if __name__ == "__main__":
    sys.exit(main())
