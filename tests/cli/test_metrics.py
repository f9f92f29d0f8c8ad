"""`goro stats --threads`, the metrics formats and GORO_METRICS."""

import json
import re
import shutil
import time
from typing import Any

from support import (
    CONTROL_CHARACTER_NAME,
    GORO,
    KNOWN_USAGE,
    LIBRARY,
    TARGET,
    TIMEOUT_SECONDS,
    CliTestCase,
    Process,
)

LABEL = r'(\w+)="((?:[^"\\\x00-\x1f]|\\["\\])*)"'
LAST_FAMILY = "goro_traps_total"
MILLISECOND = 1_000_000


class MetricsTestCase(CliTestCase):
    def parse_samples(self, text: str, name: str) -> list[tuple[dict[str, str], float]]:
        """Checks the syntax of every line, and returns the labels and the value of each sample of `name`."""
        samples = []
        for line in text.splitlines():
            self.assertRegex(line, rf"\A(# .*|goro_\w+\{{{LABEL}(,{LABEL})*\}} \d+(\.\d+)?)\Z")
            if line.startswith(name + "{"):
                labels = {key: re.sub(r"\\(.)", r"\1", value) for key, value in re.findall(LABEL, line)}
                samples.append((labels, float(line.rpartition(" ")[2])))
        return samples

    def get_total(self, text: str, name: str) -> float:
        samples = self.parse_samples(text, name)
        self.assertTrue(samples, name)
        return sum(value for _, value in samples)


class Threads(CliTestCase):
    def read_stats(self, process: Process) -> Any:
        return json.loads(self.get_output(GORO, "stats", "--json", "--threads", process.pid))

    def test_cpu_time_and_switches(self) -> None:
        process = self.start_program(GORO, "run", "-p1", KNOWN_USAGE, "compute", 5000)
        threads = {thread["name"]: thread for thread in self.read_stats(process)["threads"]}
        self.assertEqual(threads.keys(), {"known_usage", "pinger", "ponger", "computer"})
        self.assertAlmostEqual(threads["computer"]["cpu_ns"], 100 * MILLISECOND, delta=25 * MILLISECOND)
        for name in ("pinger", "ponger"):
            self.assertAlmostEqual(threads[name]["switches"], 5000, delta=250)
            self.assertLess(threads[name]["cpu_ns"], 50 * MILLISECOND)
        text = self.get_output(GORO, "stats", "--threads", process.pid)
        self.assertRegex(text, r'NAME \[STATE\]\n +\d+ +[\d.]+ms +\d+ +\S+  "computer" \[')

    def test_one_of_two_spinners_is_always_queued(self) -> None:
        process = self.start_program(GORO, "run", "-p1", KNOWN_USAGE, "spin")
        self.wait_until_matches(
            r'"spinner" \[runnable, for [\d.]+\w?s\]', lambda: self.get_output(GORO, "dump", process.pid)
        )
        first = last = self.read_stats(process)
        while (elapsed_ns := last["uptime_ns"] - first["uptime_ns"]) < 500 * MILLISECOND:
            last = self.read_stats(process)
        before, after = (
            sum(thread["run_queue_delay_ns"] for thread in stats["threads"] if thread["name"] == "spinner")
            for stats in (first, last)
        )
        self.assertAlmostEqual((after - before) / elapsed_ns, 1, delta=0.3)

    def test_list_is_optional(self) -> None:
        process = self.start_target("idle", 1)
        self.assertNotIn("threads", json.loads(self.get_output(GORO, "stats", "--format=json", process.pid)))
        self.assertEqual(self.read_stats(self.start_target("idle", 0))["threads"], [])


class Formats(MetricsTestCase):
    def test_values_and_escaping(self) -> None:
        process = self.start_target("mixed", CONTROL_CHARACTER_NAME)
        text = self.get_output(GORO, "stats", "--format=openmetrics", "--threads", process.pid)
        self.assertTrue(text.endswith("\n# EOF\n"))
        for name, expected in (
            ("goroutines", 5),
            ("goroutines_started_total", 4),
            ("procs", 2),
            ("running", 1),
        ):
            self.assertEqual(self.get_total(text, "goro_" + name), expected)
        labels = {"pid": str(process.pid), "program": "target", "reason": "priority"}
        self.assertEqual(self.parse_samples(text, "goro_lock_reasons"), [(labels, 1)])
        names = {labels["name"] for labels, _ in self.parse_samples(text, "goro_thread_cpu_seconds_total")}
        self.assertEqual(names, {"target", "spinner", 'a"\\' + r"\x1b[2J\x0a\xff\u009bé"})
        buckets = [count for _, count in self.parse_samples(text, "goro_run_queue_delay_seconds_bucket")]
        self.assertEqual(buckets, sorted(buckets))
        self.assertEqual(
            (len(buckets), buckets[-1]), (13, self.get_total(text, "goro_run_queue_delay_seconds_count"))
        )

    def test_promtool_accepts_every_format(self) -> None:
        if not shutil.which("promtool"):
            self.skipTest("requires promtool")
        process = self.start_target("mixed", CONTROL_CHARACTER_NAME, GORO_METRICS="file")
        for name in ("openmetrics", "prometheus"):
            text = self.get_output(GORO, "stats", "--format", name, "--threads", process.pid)
            (self.directory / name).write_text(text, encoding="utf-8")
        for name in ("openmetrics", "prometheus", "file"):
            self.assertEqual(self.get_output("sh", "-c", f"promtool check metrics <{name}"), "")


class MetricsFile(MetricsTestCase):
    def read_file(self, name: str = "m.prom") -> str:
        return (self.directory / name).read_text(encoding="utf-8")

    def test_every_version_is_complete(self) -> None:
        process = self.start_target("idle", 3, GORO_METRICS="m.prom", GORO_METRICS_INTERVAL="10ms")
        versions: set[str] = set()
        deadline = time.monotonic() + TIMEOUT_SECONDS / 3
        while len(versions) < 20:
            versions.add(text := self.read_file())
            self.assertIn(LAST_FAMILY, text.splitlines()[-1])
            self.assertLess(time.monotonic(), deadline)
        self.assertEqual(self.get_total(self.read_file(), "goro_goroutines"), 4)
        self.assertEqual(self.get_total(self.read_file(), "goro_running"), 1)
        self.assert_clean_exit(process)
        self.assertEqual(self.get_total(self.read_file(), "goro_running"), 0)
        self.assertEqual(self.list_files(), {"m.prom"})

    def test_works_after_chdir_chroot_setuid_and_close_range(self) -> None:
        self.directory.chmod(0o777)
        self.get_output(TARGET, "sandbox", LD_PRELOAD=LIBRARY, GORO_METRICS="m.prom")
        self.assertEqual(self.get_total(self.read_file(), "goro_goroutines"), 2)

    def test_other_processes_get_their_own_file(self) -> None:
        child = self.get_output(
            GORO, "run", TARGET, "fork", TARGET, "idle", 2, GORO_METRICS="m.prom"
        ).split()[-1]
        self.assertEqual(self.get_total(self.read_file(), "goro_goroutines"), 2)
        self.assertEqual(self.get_total(self.read_file(f"m.prom.{child}"), "goro_goroutines"), 3)

    def test_stream_receives_one_version(self) -> None:
        text = self.get_output(GORO, "run", TARGET, "idle", 1, GORO_METRICS="/dev/stdout")
        self.assertEqual(
            [value for _, value in self.parse_samples(text.removeprefix("ready\n"), "goro_running")], [0]
        )

    def test_unwritable(self) -> None:
        for name, error in (("missing/m.prom", "No such file"), (".", "Is a directory")):
            result = self.run_command(GORO, "run", TARGET, "idle", 1, GORO_METRICS=name)
            self.assert_one_message(result, 0, f"cannot write GORO_METRICS: .*{error}")
