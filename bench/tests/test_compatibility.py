"""Result files of format version 1 stay readable, and its workloads, groups and rows keep their names.

The fixtures were written by the driver of commit 876e4cc, and must not be regenerated.
"""

import io
import json
import tempfile
import unittest
from contextlib import redirect_stdout
from pathlib import Path

from driver.cli import main
from driver.results import load_results, save_results
from driver.selection import select_workloads

FIXTURE_DIRECTORY = Path(__file__).parent / "fixtures"
RESULT_FILE = FIXTURE_DIRECTORY / "results-v1.json"
# Each row is a workload name, its group, a metric and a title.
ROWS = [line.split("\t") for line in (FIXTURE_DIRECTORY / "rows-v1.tsv").read_text().splitlines()]


class CompatibilityTest(unittest.TestCase):
    def setUp(self) -> None:
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.directory = Path(directory.name)
        self.stored = json.loads(RESULT_FILE.read_text())
        self.stored_rows = [row for row in ROWS if row[0] in self.stored["workloads"]]

    def run_driver(self, *arguments: str | Path) -> str:
        with redirect_stdout(io.StringIO()) as output:
            self.assertEqual(main([str(argument) for argument in arguments]), 0)
        return output.getvalue()

    def test_names_are_unchanged(self) -> None:
        for name, group, metric, title in ROWS:
            (workload,) = select_workloads([name], is_quick=False)
            self.assertIn(workload, select_workloads([group], is_quick=False))
            self.assertIn((metric, title), [(row.metric, row.title) for row in workload.rows])

    def test_round_trip_loses_nothing(self) -> None:
        save_results(load_results(RESULT_FILE), self.directory / "copy.json")
        self.assertEqual(json.loads((self.directory / "copy.json").read_text()), self.stored)

    def test_report_has_a_value_in_every_row(self) -> None:
        self.run_driver("report", RESULT_FILE, "--output", self.directory)
        lines = (self.directory / "results-v1.md").read_text().replace("&emsp;", "  ").splitlines()
        for _, _, _, title in self.stored_rows:
            values = [
                line.removeprefix(f"| {title} | ") for line in lines if line.startswith(f"| {title} | ")
            ]
            self.assertRegex("".join(values), r"^\d", title)
        self.assertTrue((self.directory / "handoff.svg").is_file())

    def test_compare_has_every_row(self) -> None:
        output = self.run_driver("compare", RESULT_FILE, RESULT_FILE, "--check")
        compared = [line.split()[:3] for line in output.splitlines()]
        for name, _, metric, _ in self.stored_rows:
            self.assertIn([name, metric, "goro"], compared)
