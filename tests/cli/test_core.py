"""`goro dump` on core files."""

import resource
import shutil
import signal
from pathlib import Path

from support import GORO, KNOWN_USAGE, LIBRARY, SOURCE_DIRECTORY, CliTestCase, Process


class CoreFiles(CliTestCase):
    def save_core(self, process: Process) -> Path:
        if not shutil.which("gdb"):
            self.skipTest("requires gdb")
        script = SOURCE_DIRECTORY.parent.parent / "preload/gdb/goro.py"
        result = self.run_command(
            "gdb", "-nx", "-batch", "-readnever", "-x", script, "-p", process.pid, "-ex", "gcore saved"
        )
        self.assertIn("Saved corefile saved", result.stdout, result.stderr)
        process.kill()
        return self.directory / "saved"

    def test_deadlock_and_truncation(self) -> None:
        process = self.start_target("deadlock")
        self.wait_until_matches("deadlock:", lambda: self.get_output(GORO, "dump", process.pid))
        core = self.save_core(process)
        dump = self.get_output(GORO, "dump", core)
        self.assertRegex(dump, rf"\Aprocess {process.pid} has 3 goroutines: .* 3 waiting\ndeadlock: ")
        self.assertRegex(
            dump, r"\(second_lock\) held by \d+\]\n(    .*\n)*.*take_both_locks at .*target\.c:\d+"
        )
        with core.open("r+b") as file:
            file.truncate(core.stat().st_size // 2)
        self.assert_one_message(self.run_command(GORO, "dump", core), 1, "is truncated")

    def test_without_goro(self) -> None:
        core = self.save_core(self.start_program("sh", "-c", "echo ready; read x"))
        self.assert_one_message(self.run_command(GORO, "dump", core), 1, "did not run under goro")

    def test_crash(self) -> None:
        pattern = Path("/proc/sys/kernel/core_pattern").read_text(encoding="utf-8")
        if "/" in pattern or not resource.getrlimit(resource.RLIMIT_CORE)[1]:
            self.skipTest("requires core files in the working directory")
        result = self.run_command(
            "sh", "-c", 'ulimit -c "$(ulimit -Hc)"; exec "$@"', "sh", GORO, "run", KNOWN_USAGE, "crash"
        )
        self.assertEqual(result.returncode, -signal.SIGSEGV)
        (core,) = self.directory.iterdir()
        dump = self.get_output(GORO, "dump", core)
        self.assertRegex(
            dump,
            r"(?s)signal 11 \(Segmentation fault\) in goroutine (\d+)\n"
            r'.*goroutine \1 "crasher" \[running\]\n +0x\w+  write_to_address',
        )
        self.assertIn("answer_pings", dump)

    def test_other_files(self) -> None:
        (self.directory / "empty").touch()
        for path in (str(LIBRARY), "empty", "."):
            self.assert_one_message(self.run_command(GORO, "dump", path), 1, "is not .* core file")
        self.assert_one_message(
            self.run_command(GORO, "dump", "missing"), 2, "neither a process id nor an existing file"
        )
