"""`goro dump`, `goro stats` and `goro top`, on live processes."""

import json
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

from support import CONTROL_CHARACTER_NAME, GORO, LIBRARY, TARGET, Argument, CliTestCase, Process

ESCAPED_NAME = r'"a\"\\\x1b[2J\x0a\xff\u009bé"'


class Dump(CliTestCase):
    def wait_for_dump(self, process: Process, pattern: str) -> str:
        return self.wait_until_matches(pattern, lambda: self.get_output(GORO, "dump", process.pid))

    def test_deadlock(self) -> None:
        process = self.start_target("deadlock")
        dump = self.wait_for_dump(process, "\ndeadlock: every goroutine waits on a lock with no timeout")
        waits = dict(re.findall(r"goroutine (\d+) .*mutex 0x\w+ \(\w+_lock\) held by (\d+), for ", dump))
        self.assertEqual(len(waits), 2)
        self.assertEqual(waits, {owner: waiter for waiter, owner in waits.items()})
        self.assertRegex(dump, rf'goroutine {process.pid} "target" \[waiting: exit of thread \d+')
        self.assertRegex(dump, r"take_both_locks at .*target\.c:\d+")

    def test_each_goroutine_state(self) -> None:
        process = self.start_target("mixed", CONTROL_CHARACTER_NAME)
        dump = self.wait_for_dump(process, r"(?s)1 running, 0 runnable.*\[running\]\n +0x\w+  spin_forever")
        self.assertRegex(
            dump, r"\[waiting: clock_nanosleep, for .*, 59\.\dmin left\]\n(    .*\n)*.*sleep_one_hour"
        )
        self.assertRegex(dump, r"wait_in_handler.*\n.*signal handler called.*\n(    .*\n)*.*raise_signal")
        self.assertRegex(dump, r"read fd 0 \(pipe:")
        self.assertRegex(dump, re.escape(ESCAPED_NAME) + r".*; locked: priority \(setpriority\)\]")
        self.assertNotIn("deadlock", dump)
        self.assert_clean_exit(process)

    def test_identical_stacks_are_grouped(self) -> None:
        process = self.start_target("idle", 5000)
        dump = self.wait_for_dump(process, "\n5000 goroutines with one stack")
        self.assertEqual(len(set(re.findall(r"\ngoroutine (\d+)", dump))), 5001)
        self.assertEqual(dump.count("block_forever"), 1)
        self.assert_clean_exit(process)

    def test_stopped_process_stays_stopped(self) -> None:
        process = self.start_target("mixed", "name")
        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)
        self.wait_for_dump(process, "sleep_one_hour")
        self.wait_until_matches(r"\AT+\Z", lambda: self.get_thread_states(process))
        process.send_signal(signal.SIGCONT)
        self.assert_clean_exit(process)

    @staticmethod
    def get_thread_states(process: Process) -> str:
        stats = Path(f"/proc/{process.pid}/task").glob("*/stat")
        return "".join(path.read_text().rpartition(") ")[2][0] for path in stats)

    def test_syscalls_are_not_interrupted(self) -> None:
        process = self.start_target("interruptible")
        for _ in range(30):
            self.assertIn("4 goroutines", self.get_output(GORO, "dump", process.pid))
        self.assert_clean_exit(process)

    def test_killed_dump_leaves_no_thread_stopped(self) -> None:
        process = self.start_target("mixed", "name")
        for delay in range(30):
            with subprocess.Popen([GORO, "dump", str(process.pid)], stdout=subprocess.DEVNULL) as dump:
                time.sleep(delay / 2000)
                dump.kill()
        self.wait_until_matches(r"\A[^tT]+\Z", lambda: self.get_thread_states(process))
        self.assert_clean_exit(process)

    def test_library_renamed_stripped_and_deleted(self) -> None:
        copy = self.directory / "other.so"
        self.get_output("strip", "-o", copy, LIBRARY)
        process = self.start_program(TARGET, "idle", 1, LD_PRELOAD=copy)
        copy.unlink()
        self.wait_for_dump(process, "block_forever")


class Stats(CliTestCase):
    def test_json(self) -> None:
        process = self.start_target("mixed", CONTROL_CHARACTER_NAME)
        text = self.get_output(GORO, "stats", "--json", process.pid)
        self.assertNotRegex(text, "[\x00-\x09\x0b-\x1f\x7f-\x9f]")
        stats = json.loads(text)
        self.assertEqual((stats["pid"], stats["state"], len(stats["ps"])), (process.pid, "running", 2))
        goroutines = stats["goroutines"]
        self.assertEqual((goroutines["live"], goroutines["created"], goroutines["locked"]), (5, 4, 1))
        self.assertEqual(sum(goroutines[state] for state in ("running", "runnable", "syscall", "waiting")), 5)
        (locked,) = stats["locked"]["goroutines"]
        self.assertEqual(locked["name"], CONTROL_CHARACTER_NAME.decode(errors="replace"))
        self.assertEqual(locked["reasons"], ["priority"])
        self.assertEqual(locked["calls"], {"priority": "setpriority"})
        self.assert_clean_exit(process)

    def test_text_and_top(self) -> None:
        process = self.start_target("mixed", CONTROL_CHARACTER_NAME)
        self.assertIn(ESCAPED_NAME + ": priority", self.get_output(GORO, "stats", process.pid))
        top = self.wait_until_matches(
            "%.* spinner", lambda: self.get_output(GORO, "top", "-n2", "-d.05", process.pid)
        )
        self.assertEqual(len(re.findall("Gs +5 live", top)), 2)
        self.assertIn("/s)", top)
        self.assertNotIn("\x1b", top)
        self.assert_clean_exit(process)

    def test_top_exits_with_the_process(self) -> None:
        process = self.start_target("idle", 1)
        with subprocess.Popen(
            [GORO, "top", "-d.01", str(process.pid)],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        ) as top:
            assert top.stdout
            top.stdout.readline()
            self.assert_clean_exit(process)
            self.assertIn("has ended", top.communicate()[1])
        self.assertEqual(top.returncode, 0)


class InvalidTargets(CliTestCase):
    COMMANDS = (("dump",), ("stats",), ("stats", "--json"), ("top", "-n1"))

    def assert_rejected(self, pid: int, reason: str, *goro: Argument) -> None:
        for command in self.COMMANDS:
            result = self.run_command(*(goro or (GORO,)), *command, pid)
            self.assert_one_message(result, 1, reason)
            self.assertEqual(result.stdout, "")

    def test_no_such_pid(self) -> None:
        self.assert_rejected(2**31 - 1, "no such process")

    def test_zombie(self) -> None:
        process = self.start_target("idle", 1)
        process.kill()
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        self.assert_rejected(process.pid, "has ended")

    def test_without_goro(self) -> None:
        process = self.start_program(TARGET, "idle", 1)
        self.assert_rejected(process.pid, "not running under goro")
        self.assert_clean_exit(process)

    def test_disabled(self) -> None:
        process = self.start_target("idle", 1, GORO_DISABLE=1)
        self.assert_rejected(process.pid, "native threads: GORO_DISABLE")

    def test_before_first_thread(self) -> None:
        process = self.start_target("idle", 0)
        for command in self.COMMANDS:
            self.assertIn("dormant", self.get_output(GORO, *command, process.pid))
        self.assert_clean_exit(process)

    def test_another_version_or_build(self) -> None:
        version = self.get_output(GORO, "--version").split()[1].encode().ljust(32, b"\0")
        original = LIBRARY.read_bytes()
        layout = re.search(re.escape(version) + b"[^\0]", original)
        assert layout
        for replacement, reason in (
            (b"99.0".ljust(33, b"\0"), "version 99.0"),
            (version + b"\1", "another build"),
        ):
            copy = self.directory / f"libgoro-{len(reason)}.so"
            copy.write_bytes(original.replace(layout.group(), replacement))
            process = self.start_program(TARGET, "idle", 1, LD_PRELOAD=copy)
            self.assert_rejected(process.pid, reason)
            self.assert_clean_exit(process)

    def test_no_permission(self) -> None:
        if os.getuid():
            self.skipTest("requires root, to run goro as a different user")
        process = self.start_target("idle", 1)
        self.directory.chmod(0o755)
        nobody = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")
        self.assert_rejected(process.pid, "no permission", *nobody, shutil.copy(GORO, self.directory))
        self.assert_clean_exit(process)
