"""Tests of the driver, with synthetic values and stub programs. No test depends on timing."""

import os
import tempfile
import unittest
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

from driver import catalog, charts, compare, floors, histogram, parse, report, units
from driver.measure import measure_workload
from driver.model import GO, GORO, NATIVE, RUNTIME_LABELS, MaxMultiple, UsageError, Workload
from driver.plan import Plan
from driver.results import FORMAT, Results, RunSet, Series, load_results, save_results
from driver.selection import select_workloads
from driver.summary import summarize_results


def find_workload(name: str) -> Workload:
    return select_workloads([name], is_quick=False)[0]


def make_runs(
    runtime: str, *values: float, core_count: int = 2, metric: str = "switch", unit: str = "ns"
) -> RunSet:
    return RunSet(runtime, core_count, {metric: Series(unit, list(values))})


def make_results(*run_sets: RunSet) -> Results:
    return Results({}, {"condvar": list(run_sets)})


class TemporaryDirectoryTestCase(unittest.TestCase):
    def setUp(self) -> None:
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.directory = Path(directory.name)


class CatalogTest(unittest.TestCase):
    def test_names_are_unique_and_sources_exist(self) -> None:
        names = [w.name for w in catalog.WORKLOADS]
        self.assertEqual(len({*names, *catalog.GROUP_TITLES}), len(names) + len(catalog.GROUP_TITLES))
        for w in catalog.WORKLOADS:
            source = (
                catalog.SCRIPT_DIRECTORY / w.program
                if w.is_script
                else catalog.BENCH_DIRECTORY / f"workloads/{w.program}.c"
            )
            self.assertTrue(source.is_file(), source)
            for floor in (floor for row in w.rows for floor in row.floors if isinstance(floor, MaxMultiple)):
                self.assertIn(floor.workload, names)

    def test_quick_reduces_groups_but_keeps_named_workloads(self) -> None:
        self.assertNotIn(find_workload("scale-million"), select_workloads(["scale"], is_quick=True))
        self.assertIn(find_workload("scale-million"), select_workloads(["scale-million"], is_quick=True))

    def test_unknown_name_is_rejected(self) -> None:
        with self.assertRaisesRegex(UsageError, "no-such-workload"):
            select_workloads(["condvar", "no-such-workload"], is_quick=False)


class ParseTest(unittest.TestCase):
    def test_program(self) -> None:
        run = RunSet(NATIVE, 1)
        parse.parse_program_output("a.p50 12 ns\na.histogram 10:3 16:1\n", run)
        self.assertEqual(
            (run.metrics, run.histograms), ({"a.p50": Series("ns", [12])}, {"a": {10: 3, 16: 1}})
        )

    def test_script_result_is_its_last_line_in_nanoseconds(self) -> None:
        run = RunSet(NATIVE, 1)
        parse.parse_script_output("requests: 9\nperf-bench: 2.5 us per round trip\n", run)
        self.assertEqual(run.metrics, {"result": Series("ns", [2500])})

    def test_script_cpu_time_and_latency(self) -> None:
        run = RunSet(NATIVE, 1)
        parse.parse_script_output("operations: 1000\np99: 30 us\ncpu: 2 ms\nredis: 5 requests/s\n", run)
        self.assertEqual(
            {name: series.median for name, series in run.metrics.items()},
            {"result": 5, "latency.p99": 30e3, "cpu_per_run": 2e6, "cpu_per_operation": 2e3},
        )

    def test_malformed_quantity_is_rejected(self) -> None:
        for text in ("", "12", "nan ns", "-1 ns", "fast ns"):
            with self.assertRaises(ValueError):
                parse.parse_quantity(text)

    def test_quantities(self) -> None:
        formatted = [units.format_quantity(ns, "ns") for ns in (0, 10, 99.99, 999.9, 20400, -3e5)]
        self.assertEqual(formatted, ["0 ns", "10 ns", "100 ns", "1 us", "20.4 us", "-300 us"])


class PlanTest(unittest.TestCase):
    plan = Plan(Path("/programs"), Path("/libgoro.so"), frozenset(RUNTIME_LABELS), (4, 5))

    def list_core_counts(self, name: str) -> list[tuple[str, int]]:
        return [(e.runtime, e.core_count) for e in self.plan.create_run_sets(find_workload(name))]

    def test_only_baselines_run_with_two_core_counts(self) -> None:
        self.assertEqual(
            self.list_core_counts("pipe"), [(NATIVE, 1), (NATIVE, 2), (GO, 1), (GO, 2), (GORO, 2)]
        )
        self.assertEqual(self.list_core_counts("yield"), [(NATIVE, 1), (GO, 1), (GORO, 1)])

    def test_only_goro_is_preloaded_and_it_is_strict(self) -> None:
        self.assertNotIn("LD_PRELOAD", self.plan.build_environment(find_workload("pipe"), NATIVE))
        variables = self.plan.build_environment(find_workload("pipe"), GORO)
        self.assertEqual((variables["LD_PRELOAD"], variables["GORO_STRICT"]), ("/libgoro.so", "1"))
        self.assertNotIn("GORO_MAXPROCS", variables)

    def test_script_receives_library_in_lib(self) -> None:
        variables = self.plan.build_environment(find_workload("xz"), GORO)
        self.assertEqual(variables["LIB"], "/libgoro.so")
        self.assertNotIn("LD_PRELOAD", variables)

    def test_scheduling_variants_have_equal_load(self) -> None:
        self.assertEqual(self.list_core_counts("wake-many-x4"), [(NATIVE, 2), (GORO, 2)])
        self.assertEqual(self.list_core_counts("wake-many-x4-one-p"), [(NATIVE, 1), (GORO, 2)])
        self.assertEqual(self.list_core_counts("wake-many-x4-one-cpu"), [(NATIVE, 1), (GORO, 1)])
        arguments = self.plan.build_arguments(find_workload("wake-many-x4-one-cpu"), NATIVE)
        self.assertLessEqual({"cpus=2", "scale=4"}, set(arguments))

    def test_handoff_has_one_p(self) -> None:
        self.assertEqual(
            self.plan.build_environment(find_workload("handoff-futex"), GORO)["GORO_MAXPROCS"], "1"
        )
        self.assertEqual(self.plan.build_environment(find_workload("handoff-futex"), GO)["GOMAXPROCS"], "1")


class MeasureTest(TemporaryDirectoryTestCase):
    def measure_script(self, native: str, timeout_s: float = 60) -> list[RunSet]:
        """Measures the shell script `native` as the C program, and a stub that succeeds as the Go program."""
        for name, script in (("condvar", native), ("go-workloads", "echo switch 7 ns")):
            (self.directory / name).write_text(
                f"#!/bin/sh\necho {name} >>'{self.directory}/order'\n{script}\n"
            )
            (self.directory / name).chmod(0o755)
        cpus = (min(os.sched_getaffinity(0)),)
        plan = Plan(self.directory, Path(), frozenset({NATIVE, GO}), cpus, round_count=2, timeout_s=timeout_s)
        run_sets = plan.create_run_sets(find_workload("condvar"))
        measure_workload(plan, find_workload("condvar"), run_sets, lambda _: None)
        return run_sets

    def test_rounds_are_interleaved(self) -> None:
        native, _ = self.measure_script("echo switch 9 ns")
        self.assertEqual(native.metrics["switch"].values, [9, 9])
        self.assertEqual(
            (self.directory / "order").read_text().split(),
            ["condvar", "go-workloads", "go-workloads", "condvar"],
        )

    def test_failure_is_recorded_and_other_runtimes_continue(self) -> None:
        for script, expected in [
            ("echo broken >&2; exit 3", "exit status 3\nbroken"),
            ("kill -KILL $$", "signal 9"),
            ("echo hello", "malformed"),
            ("true", "lacks the metric switch"),
        ]:
            native, go = self.measure_script(script)
            self.assertIn(expected, native.failure)
            self.assertEqual(go.metrics["switch"].values, [7, 7])

    def test_timeout(self) -> None:
        self.assertEqual(self.measure_script("exec sleep 600", timeout_s=0.2)[0].failure, "timed out")

    def test_skip(self) -> None:
        native, _ = self.measure_script("echo SKIP: no disk; exit 77")
        self.assertEqual((native.skip_reason, native.failure), ("no disk", ""))


class FloorTest(unittest.TestCase):
    def check(self, workloads: dict[str, list[RunSet]]) -> list[str]:
        results = Results({}, workloads)
        checks = floors.check_floors(summarize_results(results), results)
        return [" ".join(check.format_cells()[1:]).strip() for _, _, check in checks]

    def test_baseline_is_the_better_median(self) -> None:
        run_sets = [make_runs(GO, 60, 70, 900, core_count=1), make_runs(GO, 10, 80, 80), make_runs(GORO, 100)]
        self.assertEqual(self.check({"condvar": run_sets}), ["0.7x ≥ 1.6x MISSED"])

    def test_higher_rate_is_better_and_missing_baseline_is_reported(self) -> None:
        run_sets = [
            make_runs(runtime, value, core_count=count, metric="efficiency", unit="requests/CPU-s")
            for runtime, count, value in [(GO, 1, 50), (GO, 2, 100), (GORO, 2, 300)]
        ]
        self.assertEqual(self.check({"server-1k": run_sets}), ["3x ≥ 1.2x ok", "≥ 0.9x not measured"])

    def test_multiple_of_another_workload(self) -> None:
        workloads = {
            "scale-cancel-30k": [make_runs(GORO, 100, metric="cancel")],
            "scale-cancel-300k": [make_runs(GORO, 200, metric="cancel")],
        }
        self.assertEqual(self.check(workloads), ["2x ≤ 1.25x MISSED"])

    def test_cost_limit_is_the_larger_bound(self) -> None:
        for name, native_ns, expected in [
            ("wake-many", 10e3, "200 us ≤ 60 us MISSED"),
            ("wake-many", 200e3, "200 us ≤ 300 us ok"),
            ("wake-many-one-p", 10e3, "200 us ≤ 130 us MISSED"),
        ]:
            run_sets = [
                make_runs(r, ns, metric="latency.p50") for r, ns in [(NATIVE, native_ns), (GORO, 200e3)]
            ]
            self.assertEqual(self.check({name: run_sets}), [expected])

    def test_application_is_compared_on_equal_cores(self) -> None:
        run_sets = [
            RunSet(runtime, core_count, {"result": Series("ns", [ns]), "cpu_per_run": Series("ns", [cpu_ns])})
            for runtime, core_count, ns, cpu_ns in [
                (NATIVE, 1, 1, 1),
                (NATIVE, 2, 100, 100),
                (GORO, 2, 50, 120),
            ]
        ]
        self.assertEqual(self.check({"xz": run_sets}), ["2x ≥ 0.97x ok", "1.2x ≤ 1.1x MISSED"])


class ReportTest(unittest.TestCase):
    def render(self, results: Results) -> str:
        return report.render_report(summarize_results(results), results, is_markdown=True)

    def test_only_a_loss_to_native_is_bold(self) -> None:
        for native_ns, expected in [(50, "| **0.5x** | 0.1x |"), (200, "| 2x | 0.1x |")]:
            text = self.render(
                make_results(make_runs(NATIVE, native_ns), make_runs(GO, 10), make_runs(GORO, 100))
            )
            self.assertIn(expected, text)
            self.assertNotRegex(text, "≥|MISSED|floor")

    def test_geometric_mean_excludes_counts(self) -> None:
        workloads = {
            name: [
                make_runs(r, v, metric="result", unit=unit) for r, v in [(NATIVE, native_value), (GORO, 1)]
            ]
            for name, native_value, unit in [("xz", 2, "ns"), ("pigz", 8, "ns"), ("java-idle", 500, "kernel")]
        }
        self.assertRegex(self.render(Results({}, workloads)), r"mean of 2 applications[ |]+4x")

    def test_failure_invalidates_earlier_rounds(self) -> None:
        results = make_results(make_runs(NATIVE, 3000), replace(make_runs(GORO, 1), failure="timed out"))
        self.assertNotIn(GORO, summarize_results(results)[0].scores)
        self.assertIn("FAILED: condvar, goro [2]: timed out", self.render(results))

    def test_workload_outside_the_catalog_is_shown(self) -> None:
        self.assertIn(
            "| removed: switch | 7 ns |", self.render(Results({}, {"removed": [make_runs(GORO, 7)]}))
        )


class CompareTest(unittest.TestCase):
    def test_only_disjoint_ranges_are_classified(self) -> None:
        before = make_results(make_runs(GORO, 100, 110))
        for values, expected in [((50, 55), "better"), ((200, 210), "WORSE"), ((105, 135), "+14%")]:
            text = compare.render_comparison(before, make_results(make_runs(GORO, *values)))
            self.assertEqual(text.splitlines()[2].split()[-1], expected)

    def test_switch_regression(self) -> None:
        before = make_results(make_runs(GORO, 100))
        for after_ns, expected in [(110, []), (115, ["condvar"])]:
            after = make_results(make_runs(GORO, after_ns))
            self.assertEqual(compare.list_switch_regressions(before, after), expected)


class FileTest(TemporaryDirectoryTestCase):
    def make_sample_results(self) -> Results:
        results = make_results(make_runs(NATIVE, 3000), make_runs(GORO, 100))
        results.metadata["machine"] = "R&D <1>"
        handoff = replace(make_runs(GORO, 5000, metric="handoff.p50"), histograms={"handoff": {3981: 5}})
        results.workloads["handoff-futex"] = [handoff]
        return results

    def test_json_round_trip(self) -> None:
        save_results(self.make_sample_results(), self.directory / "a.json")
        self.assertEqual(load_results(self.directory / "a.json"), self.make_sample_results())

    def test_other_files_are_rejected(self) -> None:
        for text in ("", "[]", "{}", '{"format": "other"}', f'{{"format": "{FORMAT}", "about": 1}}'):
            (self.directory / "a.json").write_text(text)
            with self.assertRaises(UsageError):
                load_results(self.directory / "a.json")

    def test_charts_are_well_formed(self) -> None:
        svg_files = charts.draw_charts(
            summarize_results(self.make_sample_results()), self.make_sample_results()
        )
        self.assertEqual(set(svg_files), {"switch.svg", "handoff.svg"})
        for svg in svg_files.values():
            ElementTree.fromstring(svg)

    def test_histogram_loses_no_sample(self) -> None:
        counts = histogram.assign_bins({10: 1, 1000: 2, 1585: 3, 10**10: 4})
        self.assertEqual((counts[0], counts[5], counts[6], counts[-1]), (1, 2, 3, 4))
