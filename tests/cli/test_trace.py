"""goro trace, and the thread tracks of any trace."""

import re
import signal
import time
from collections import Counter, defaultdict

from support import GORO, TARGET, Argument
from trace_support import THREAD_GROUP, Event, TraceTestCase, get_interval
from workload_support import MARKUP_NAME, WORKLOAD, WorkloadTestCase


class ThreadTracks(WorkloadTestCase, TraceTestCase):
    def load_events(self, has_dropped_events: bool = False) -> list[Event]:
        """Returns the events of the thread tracks. Each gets the key "thread", a name without the tid."""
        trace = self.load_json("t")
        self.assertEqual(trace["otherData"]["dropped_events"] > 0, has_dropped_events)
        events = trace["traceEvents"]
        self.assert_well_formed(events)
        events = [event for event in events if event["pid"] == THREAD_GROUP and "tid" in event]
        names = {event["tid"]: event["args"]["name"] for event in events if event["ph"] == "M"}
        return [event | {"thread": names[event["tid"]].rsplit(" ", 1)[0]} for event in events]

    def count_slices(self, events: list[Event]) -> dict[str, Counter[str]]:
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for event in events:
            if event["ph"] == "X":
                counts[event["thread"]][re.sub(r"fd \d+", "fd", event["name"])] += 1
        return counts

    def assert_ping_pong(self, events: list[Event]) -> None:
        slices = self.count_slices(events)
        self.assertLessEqual({"running", "runnable", "waiting: read fd"}, slices["pong"].keys())
        self.assertIn("waiting: clock_nanosleep", slices["ping"])
        self.assertIn("waiting: join", slices["joiner"])
        self.assertIn("running", slices["brief"])
        sources = {event["id"]: event["thread"] for event in events if event["ph"] == "s"}
        arrows = {(sources[event["id"]], event["thread"]) for event in events if event["ph"] == "f"}
        self.assertLessEqual({("ping", "pong"), ("joiner", "brief"), ("brief", "joiner")}, arrows)
        self.assertNotIn("idle", {source for source, _ in arrows})

    def test_running_process_twice(self) -> None:
        process = self.start_workload("ping-pong", 500)
        for _ in range(2):
            self.wait_for_increase(process, "progress", 20)
            command = self.start_recording(process, "trace", "-o", "t")
            self.wait_for_increase(process, "progress", 100)
            self.finish_recording(command)
            events = self.load_events()
            self.assert_ping_pong(events)
            self.assertEqual(self.count_slices(events)["idle"], {"waiting: pause": 1})
        self.assert_clean_exit(process)

    def test_setting(self) -> None:
        process = self.start_workload("ping-pong", 500, GORO_TRACE="t")
        self.assert_one_message(self.run_command(GORO, "trace", "-ou", process.pid), 1, "GORO_TRACE")
        self.wait_for_increase(process, "progress", 100)
        self.assert_clean_exit(process)
        self.assert_ping_pong(self.load_events())

    def test_duration_and_untrusted_name_of_thread_that_never_switches(self) -> None:
        process = self.start_workload("compute", MARKUP_NAME)
        self.wait_for_increase(process, "cpu_seconds", 0.05)
        self.get_output(GORO, "trace", "-d", "0.1", "-o", "t", process.pid)
        name = MARKUP_NAME.decode(errors="replace")
        slices = [event for event in self.load_events() if event["ph"] == "X" and event["thread"] == name]
        self.assertIn("running", {event["name"] for event in slices})
        self.assertGreaterEqual(sum(event["dur"] for event in slices), 100000)
        self.assertNotIn(b"\x1b", (self.directory / "t").read_bytes())

    def test_full_buffer_ends_the_trace(self) -> None:
        process = self.start_workload("ping-pong", 0)
        result = self.run_command(GORO, "trace", "--buffer=1", "-o", "t", process.pid)
        self.assert_one_message(result, 0, "buffer of 1 MiB was full")
        self.assertGreater(
            self.count_slices(self.load_events(has_dropped_events=True))["pong"]["running"], 1000
        )

    def test_flight_recorder_keeps_the_latest_events_of_a_killed_process(self) -> None:
        process = self.start_workload("ping-pong", 0)
        command = self.start_recording(process, "trace", "--flight-recorder", "--buffer=1", "-o", "t")
        start_time = time.monotonic_ns()
        self.wait_for_increase(process, "progress", 50000)
        self.wait_for_increase(process, "cpu_seconds", 0.2)
        recorded_ns = time.monotonic_ns() - start_time
        process.send_signal(signal.SIGKILL)
        self.assert_clean_exit(command)
        events = self.load_events()
        self.assertIn(self.count_slices(events)["pong"]["running"], range(1000, 20000))
        self.assertLess(max(get_interval(event)[1] for event in events if event["ph"] == "X"), recorded_ns)


class Errors(WorkloadTestCase):
    def test_partial_file_is_discarded(self) -> None:
        process = self.start_workload("ping-pong", 0)
        command: tuple[Argument, ...] = (
            GORO,
            "trace",
            "--flight-recorder",
            "--buffer=1",
            "-d.1",
            process.pid,
        )
        self.assert_one_message(self.run_command(*command, "-o/dev/full"), 1, "No space left on device")
        (self.directory / "t").write_text("previous")
        result = self.run_command("prlimit", "--fsize=600", *command, "-ot")
        self.assert_one_message(result, 1, "cannot write t: File too large")
        self.assertEqual((self.list_files(), (self.directory / "t").read_text()), ({"t"}, "previous"))

    def test_partial_report_is_discarded(self) -> None:
        result = self.run_command("prlimit", "--fsize=8192", GORO, "run", "--trace=t", TARGET, "idle", 500)
        self.assert_one_message(result, 0, "cannot write GORO_TRACE: .*File too large")
        self.assertEqual((self.directory / "t").read_text(), "")

    def test_usage(self) -> None:
        cases: list[tuple[list[Argument], int, str]] = [
            ([1], 2, "requires -o FILE"),
            (["-ot", WORKLOAD], 2, "a process id must be"),
            (["-ot", "--buffer=129", 1], 2, "from 1 to 128"),
            (["-o.", 1], 1, "Is a directory"),
        ]
        for arguments, status, pattern in cases:
            with self.subTest(pattern):
                self.assert_one_message(self.run_command(GORO, "trace", *arguments), status, pattern)
