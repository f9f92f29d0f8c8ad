"""GORO_STATS, GORO_TRACE and GORO_DEBUG=schedtrace."""

import os
import signal
from collections import Counter

from support import BUILD, GORO, LIBRARY, TARGET, Argument, CliTestCase
from trace_support import TraceTestCase

HANDOFF = (BUILD / "bench/handoff", "call=flock", "ms=200")


class StatsFile(CliTestCase):
    def get_live_count(self, name: str = "s") -> int:
        return int(self.load_json(name)["goroutines"]["live"])

    def test_plain_preload_with_pid(self) -> None:
        process = self.start_program(TARGET, "idle", 3, LD_PRELOAD=LIBRARY, GORO_STATS="s%%.%p")
        self.assert_clean_exit(process)
        self.assertEqual(self.list_files(), {f"s%.{process.pid}"})
        stats = self.load_json(f"s%.{process.pid}")
        self.assertEqual((stats["state"], stats["goroutines"]["live"]), ("ended", 4))
        self.assertLessEqual({"count", "p50_ns", "p99_ns"}, stats["handoffs"].keys())

    def test_kernel_thread_mode(self) -> None:
        self.get_output(GORO, "run", "--stats=s", TARGET, "shared-vm", "vfork")
        self.assertEqual(self.load_json("s")["kernel_thread_mode"], {"reason": "none", "entered_ns": 0})
        self.get_output(GORO, "run", "--stats=t", TARGET, "shared-vm")
        stats = self.load_json("t")
        self.assertEqual(stats["kernel_thread_mode"]["reason"], "shared_vm_child")
        self.assertIn(stats["kernel_thread_mode"]["entered_ns"], range(1, stats["uptime_ns"]))
        self.assertRegex(
            self.run_command(GORO, "run", "--stats", TARGET, "shared-vm").stderr,
            r"mode +kernel threads since \d+ ms after activation: shared_vm_child",
        )

    def test_on_stderr_even_if_that_is_closed(self) -> None:
        self.assertRegex(self.run_command(GORO, "run", "--stats", TARGET, "sandbox").stderr, r"Gs +2 live")
        self.assert_one_message(
            self.run_command(GORO, "run", "--stats", TARGET, "idle", 0), 0, "no goroutines"
        )

    def test_stream_receives_one_report(self) -> None:
        self.get_output("sh", "-c", '"$0" run --stats=/dev/stdout "$1" idle 1 >out', GORO, TARGET)
        self.assertRegex((self.directory / "out").read_text(), r'\Aready\n\{\n[^\0]*"ended"')

    def test_works_after_chdir_chroot_setuid_and_close_range(self) -> None:
        self.get_output(TARGET, "sandbox", LD_PRELOAD=LIBRARY, GORO_STATS="s", GORO_TRACE="t")
        self.assertEqual(self.get_live_count(), 2)
        self.assertIn("X", {event["ph"] for event in self.load_json("t")["traceEvents"]})

    def test_no_threads(self) -> None:
        (self.directory / "s").write_text("stale " * 1000)
        self.get_output(GORO, "run", "--stats=s", "--trace=t", "true")
        self.assertEqual((self.load_json("s")["state"], self.get_live_count()), ("dormant", 1))
        self.assertIn("traceEvents", self.load_json("t"))

    def test_wrappers_do_not_overwrite(self) -> None:
        self.get_output(GORO, "run", "--stats=s", "sh", "-c", 'cd /; "$0" idle 2; env true; true', TARGET)
        self.assertEqual((self.list_files(), self.get_live_count()), ({"s"}, 3))

    def test_children_get_their_own_file(self) -> None:
        fork_and_exec: tuple[list[Argument], ...] = ([], [TARGET, "idle", 2])
        for exec_arguments in fork_and_exec:
            child = self.get_output(GORO, "run", "--stats=s", TARGET, "fork", *exec_arguments).split()[-1]
            self.assertEqual((self.get_live_count(), self.get_live_count(f"s.{child}")), (2, 3))

    def test_exec(self) -> None:
        self.get_output(GORO, "run", "--stats=s", TARGET, "exec", "true")
        self.assertEqual(self.get_live_count(), 2)
        self.get_output(GORO, "run", "--stats=s", TARGET, "exec", TARGET, "idle", 4)
        self.assertEqual((self.list_files(), self.get_live_count()), ({"s"}, 5))

    def test_fatal_signals(self) -> None:
        for number, state in ((signal.SIGTERM, "ended"), (signal.SIGKILL, "running")):
            process = self.start_target("idle", 1, GORO_STATS="s")
            process.send_signal(number)
            self.assertEqual((process.wait(), self.load_json("s")["state"]), (-number, state))
        status = self.run_command(GORO, "run", "--stats=s", TARGET, "crash").returncode
        self.assertEqual((status, self.load_json("s")["state"]), (-signal.SIGABRT, "ended"))

    def test_unwritable(self) -> None:
        os.mkfifo(self.directory / "unread")
        for variable in ("GORO_STATS", "GORO_TRACE"):
            for name in ("missing/file", ".", "/dev/full", "unread", "x" * 300):
                with self.subTest(variable=variable, name=name[:20]):
                    result = self.run_command(
                        GORO, "run", TARGET, "idle", 2, GORO_STRICT=1, **{variable: name}
                    )
                    self.assert_one_message(result, 0, f"cannot write {variable}")
                    self.assertEqual(result.stdout, "ready\n")

    def test_seccomp_filter_that_forbids_writing_it(self) -> None:
        for threads_before in (0, 1):
            result = self.run_command(GORO, "run", "--stats=s", TARGET, "seccomp", threads_before)
            self.assert_one_message(result, 0, "seccomp filter forbids")

    def test_trapping_sites(self) -> None:
        self.get_output(GORO, "run", "--stats=s", TARGET, "jit")
        (site,) = self.load_json("s")["traps"]["sites"]
        self.assertEqual((site["object"], site["count"]), ("", 100))


class Trace(TraceTestCase):
    def test_handoffs_match_stats(self) -> None:
        self.get_output(GORO, "run", "-p1", "--stats=s", "--trace", "t", *HANDOFF)
        trace, handoffs = self.load_json("t"), self.load_json("s")["handoffs"]
        self.assert_well_formed(trace["traceEvents"])
        categories = Counter(event.get("cat") for event in trace["traceEvents"])
        self.assertEqual(trace["otherData"], {"handoffs": handoffs["count"], "dropped_events": 0})
        self.assertEqual(categories["handoff"], handoffs["count"])
        self.assertGreater(handoffs["by_syscall"]["flock"], 0)
        self.assertLessEqual({"run", "syscall", "wake", "arrow"}, categories.keys())
        self.assertTrue(0 < handoffs["p50_ns"] <= handoffs["p99_ns"])

    def test_full_trace_reports_dropped_events(self) -> None:
        result = self.run_command(GORO, "run", "-p2", "--trace=t", TARGET, "idle", 15000, GORO_TRACE_MB=1)
        trace = self.load_json("t")
        self.assert_well_formed(trace["traceEvents"])
        self.assert_one_message(result, 0, f"dropped its last {trace['otherData']['dropped_events']} events")


class Schedtrace(CliTestCase):
    def test_lines(self) -> None:
        process = self.start_target("idle", 3, GORO_DEBUG="schedtrace=5")
        assert process.stderr
        pattern = (
            r"SCHED \d+ms: gomaxprocs=2 idleprocs=\d threads=\d+ .*goroutines=4 .*runqueue=\d+ \[\d+ \d+\]\n"
        )
        self.wait_until_matches(pattern, process.stderr.readline)

    def test_invalid_value(self) -> None:
        result = self.run_command(GORO, "run", TARGET, "idle", 1, GORO_DEBUG="schedtrace=soon")
        self.assert_one_message(result, 0, "GORO_DEBUG must be")
