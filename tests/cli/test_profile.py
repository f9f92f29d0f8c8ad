"""goro profile."""

import gzip
import os
import re
import signal
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from support import GORO, TARGET, Argument, Process
from workload_support import MARKUP_NAME, WORKLOAD, WorkloadTestCase

ESCAPED_NAME = '<a>&;\\"\\\\\\x1b[J\\x0a\\xff\uffff'


def decode_varint(data: Iterator[int]) -> int | None:
    value = 0
    for index, byte in enumerate(data):
        value |= (byte & 0x7F) << (7 * index)
        if byte < 0x80:
            return value
    return None


def decode_message(message: bytes) -> dict[int, list[Any]]:
    """Returns the values of each field of a Protocol Buffers message: numbers, or bytes."""
    fields: dict[int, list[Any]] = {}
    data = iter(message)
    while key := decode_varint(data):
        number = decode_varint(data) or 0
        fields.setdefault(key >> 3, []).append(
            bytes(next(data) for _ in range(number)) if key & 7 else number
        )
    return fields


class ProfileTestCase(WorkloadTestCase):
    def record_cpu_second(self, process: Process, *options: Argument) -> str:
        """Profiles by CPU time instead of wall time, so that the number of samples is fixed."""
        command = self.start_recording(process, "profile", "-F", 250, *options)
        self.wait_for_increase(process, "cpu_seconds", 1)
        return self.finish_recording(command)

    def load_folded(self) -> Counter[tuple[str, ...]]:
        """Returns the microseconds of each stack, whose first entry is the thread's name and tid."""
        stacks: Counter[tuple[str, ...]] = Counter()
        for line in (self.directory / "p.folded").read_text(encoding="utf-8").splitlines():
            stack, microseconds = line.rsplit(" ", 1)
            stacks[tuple(stack.split(";"))] += int(microseconds)
        return stacks

    def get_percent(self, pattern: str) -> float:
        """Returns the share of the folded stacks that match `pattern`."""
        stacks = self.load_folded()
        matching = sum(time for stack, time in stacks.items() if re.search(pattern, ";".join(stack)))
        return 100 * matching / stacks.total()

    def get_function_rows(self, top_entries: str) -> list[str]:
        return [line.split("%  ")[1] for line in top_entries.split("FUNCTION\n")[1].splitlines()]


class Cpu(ProfileTestCase):
    def test_shares_of_detached_and_multiplexed_threads(self) -> None:
        """Threads that share one M share its timer, so their shares have a larger sampling error."""
        cases: list[tuple[dict[str, Argument], int]] = [({}, 5), ({"GORO_MAXPROCS": 1}, 8)]
        for settings, tolerance in cases:
            process = self.start_workload("shares", 400000, **settings)
            self.record_cpu_second(process, "-o", "p.folded")
            self.assert_clean_exit(process)
            for name, percent in (("sixty", 60), ("thirty", 30), ("ten", 10)):
                share = self.get_percent(rf"^{name}-\d+;.*;use_cpu_share;compute_{name}$")
                self.assertAlmostEqual(share, percent, delta=tolerance, msg=self.load_folded())

    def test_locked_thread_and_untrusted_name(self) -> None:
        process = self.start_workload("compute", MARKUP_NAME)
        self.wait_until_matches('"locked": namespaces', lambda: self.get_output(GORO, "stats", process.pid))
        self.record_cpu_second(process, "-o", "p.folded")
        self.assertGreater(self.get_percent(r"^locked-\d+;.*;compute_ten$"), 10)
        self.assertGreater(self.get_percent("^" + re.escape(ESCAPED_NAME.replace(";", r"\x3b"))), 10)

    def test_library_that_is_loaded_later(self) -> None:
        command = self.start_command("profile", "-o", "p.folded", "--", WORKLOAD, "dlopen")
        self.assertEqual(command.stdout and command.stdout.readline(), "ready\n")
        self.wait_for_increase(command, "cpu_seconds", 0.4)
        self.assert_clean_exit(command)
        self.assertGreater(self.get_percent(r"^loader-\d+;.*;compute_in_new_library;\w*jn"), 60)

    def test_new_timer_does_not_interrupt_a_blocked_write(self) -> None:
        process = self.start_workload("blocked-writes")
        command = self.start_recording(process, "profile", "-F1000")
        self.wait_for_increase(process, "progress", 20)
        self.finish_recording(command)
        self.assert_clean_exit(process)

    def test_own_sigprof_is_unaffected(self) -> None:
        process = self.start_workload("sigprof")
        self.assertEqual(self.get_function_rows(self.record_cpu_second(process))[0], "compute_ten")
        counters = self.read_counters(process)
        self.assertAlmostEqual(counters.sigprof_count * 0.02 / counters.cpu_seconds, 1, delta=0.25)
        self.assert_clean_exit(process)


class Waits(ProfileTestCase):
    def test_block(self) -> None:
        process = self.start_workload("waits")
        rows = self.get_function_rows(self.get_output(GORO, "profile", "-tblock", "-d.4", process.pid))
        self.assertEqual(
            rows[:2], ["[mutex (planted_lock)] in contend_for_planted_lock", "[read pipe] in read_slow_pipe"]
        )
        self.assertIn("[flock /memfd:lock (deleted)] in wait_for_file_lock", rows)

    def test_mutex_is_charged_to_waiter_and_holder(self) -> None:
        process = self.start_workload("waits")
        self.get_output(GORO, "profile", "--type=mutex", "-d.4", "-o", "p.folded", process.pid)
        self.assertGreater(self.get_percent(r"^locker-.*mutex_lock.*;\[mutex \(planted_lock\)\]$"), 40)
        self.assertGreater(self.get_percent(r";hold_planted_lock;.*;\[holding mutex \(planted_lock\)\]$"), 20)
        self.assertEqual(self.get_percent("^(reader|writer|flock)"), 0)

    def test_sched(self) -> None:
        process = self.start_workload("yield", 5, GORO_MAXPROCS=1)
        top_entries = self.get_output(GORO, "profile", "--type", "sched", "-d.4", process.pid)
        self.assertEqual(self.get_function_rows(top_entries)[0], "yield_forever")
        self.assertIn('"yielder" (5 threads)', top_entries)

    def test_many_threads_are_each_charged_the_duration(self) -> None:
        process = self.start_workload("idle", 10000)
        self.wait_until_matches("10001 waiting", lambda: self.get_output(GORO, "stats", process.pid))
        self.get_output(GORO, "profile", "-tblock", "-d.2", "-o", "p.folded", process.pid)
        times = [time for stack, time in self.load_folded().items() if "sleep_forever" in stack]
        self.assertEqual((len(times), len(set(times))), (10000, 1))
        self.assertGreaterEqual(times[0], 200000)


class Formats(ProfileTestCase):
    def record_block_profile(self, *options: Argument) -> str:
        process = self.start_workload("named", MARKUP_NAME)
        return self.get_output(GORO, "profile", "-tblock", "-d.05", *options, process.pid)

    def test_top_entries(self) -> None:
        self.assertIn(f'"{ESCAPED_NAME}" (tid ', self.record_block_profile())

    def test_flame_graph(self) -> None:
        self.record_block_profile("-o", "p.svg")
        graph = ElementTree.parse(self.directory / "p.svg")
        self.assertEqual(
            {node.tag.split("}")[1] for node in graph.iter()}, {"svg", "g", "title", "rect", "text"}
        )
        widths = {box[0].text or "": float(box[1].attrib["width"]) for box in graph.iterfind("{*}g")}
        widths = {title.rsplit(" (", 1)[0]: width for title, width in widths.items()}
        for name in (ESCAPED_NAME.replace("\uffff", "\ufffd"), "sleep_forever", "[pause]"):
            self.assertAlmostEqual(widths[name] / widths["all"], 0.5, delta=0.25)

    def test_pprof_encoding(self) -> None:
        self.record_block_profile("-o", "p.pb.gz")
        root = decode_message(gzip.decompress((self.directory / "p.pb.gz").read_bytes()))
        strings = [text.decode() for text in root[6]]
        functions = {fields[1][0]: strings[fields[2][0]] for fields in map(decode_message, root[5])}
        lines = {fields[1][0]: fields[4] for fields in map(decode_message, root[4])}
        stacks = {}
        for sample in map(decode_message, root[2]):
            labels = {strings[label[1][0]]: strings[label[2][0]] for label in map(decode_message, sample[3])}
            stacks[labels["thread"]] = [
                functions[decode_message(line)[1][0]] for location in sample[1] for line in lines[location]
            ]
        self.assertEqual((strings[0], stacks[ESCAPED_NAME][0]), ("", "[pause]"))
        self.assertIn("sleep_forever", stacks[ESCAPED_NAME])

    def test_go_tool_pprof(self) -> None:
        go = os.environ.get("GO")
        if not go:
            self.skipTest("GO is not set to the path of the go command")
        # Go compiles pprof on first use, which can exceed the timeout of get_output.
        subprocess.run([go, "tool", "-n", "pprof"], stdout=subprocess.DEVNULL, check=True)
        self.record_block_profile("-o", "p.pprof")
        top = self.get_output(go, "tool", "pprof", "-top", "p.pprof")
        self.assertRegex(top, r"(?s)Type: block.*% +\[pause\]\n.*% +sleep_forever\n")
        self.assertIn(ESCAPED_NAME, self.get_output(go, "tool", "pprof", "-tags", "p.pprof"))


class Lifetime(ProfileTestCase):
    def test_killing_the_command_leaves_the_target_running(self) -> None:
        process = self.start_workload("transfer")
        commands = [("profile", "-F1000", f"--type={kind}") for kind in ("cpu", "block", "mutex", "sched")]
        for index, arguments in enumerate(4 * [*commands, ("trace", "--flight-recorder", "-ot")]):
            command = self.start_command(*arguments, process.pid)
            time.sleep(index * 0.003)
            command.kill()
            self.assertEqual(command.wait(), -signal.SIGKILL)
        self.start_recording(process, "profile").kill()
        self.wait_until_matches("^0", lambda: str(self.get_buffer_kilobytes(process.pid)))
        self.assertNotIn("ClockID: -", Path(f"/proc/{process.pid}/timers").read_text(encoding="utf-8"))
        self.wait_for_increase(process, "progress", 100)
        self.assertEqual(self.list_files(), set())
        self.assert_clean_exit(process)

    def test_target_is_killed(self) -> None:
        process = self.start_workload("compute", "worker")
        command = self.start_recording(process, "profile", "-o", "p.folded")
        self.wait_for_increase(process, "cpu_seconds", 0.3)
        process.kill()
        self.assert_clean_exit(command)
        self.assertGreater(self.get_percent(";compute_forever;compute_ten$"), 80)

    def test_exit_status_is_the_programs(self) -> None:
        command = self.start_command("profile", "-o", "p.svg", "--", WORKLOAD, "idle", 1)
        children = Path(f"/proc/{command.pid}/task/{command.pid}/children")
        pid = int(self.wait_until_matches(r"\d", children.read_text))
        self.wait_until_recording(pid)
        self.wait_until_matches("^[1-9]", lambda: str(self.get_buffer_kilobytes(command.pid)))
        os.kill(pid, signal.SIGUSR1)
        self.assertEqual((command.wait(), self.list_files()), (128 + signal.SIGUSR1, {"p.svg"}))

    def test_one_recording_at_a_time(self) -> None:
        process = self.start_workload("idle", 1)
        command = self.start_recording(process, "profile")
        self.assert_one_message(self.run_command(GORO, "profile", process.pid), 1, "already recording")
        self.assertRegex(self.finish_recording(command), rf"\Acpu profile of process {process.pid}: ")

    def test_seccomp_filter(self) -> None:
        process = self.start_workload("seccomp")
        self.assert_one_message(self.run_command(GORO, "profile", process.pid), 1, "seccomp filter")
        self.assert_clean_exit(process)

    def test_errors(self) -> None:
        dormant_pid = self.start_target("idle", 0).pid
        cases: list[tuple[list[Argument], int, str]] = [
            ([], 2, "requires a process id"),
            ([TARGET], 2, "put -- before a program"),
            (["--type=heap", 1], 2, "cpu, block, mutex or sched, not 'heap'"),
            (["-d", "soon", 1], 2, "the duration must be"),
            (["-F", 0, 1], 2, "the frequency must be"),
            (["-o", "p.png", 1], 2, r"must end in \.pprof"),
            (["-o", "missing/p.svg", 1], 1, "cannot write missing/p.svg: No such file"),
            ([os.getpid()], 1, "not running under goro"),
            ([dormant_pid], 1, "has created no thread"),
            (["--", "true"], 1, "no profile: true ended"),
            (["--", "./missing"], 127, "cannot run ./missing"),
        ]
        for arguments, status, pattern in cases:
            with self.subTest(pattern):
                self.assert_one_message(self.run_command(GORO, "profile", *arguments), status, pattern)
