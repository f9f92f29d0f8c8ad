"""The command line, `goro run` and `goro check`."""

import os
import shutil
import signal
import struct
from pathlib import Path

from support import GORO, LIBRARY, SOURCE_DIRECTORY, TARGET, CliTestCase


class Usage(CliTestCase):
    def test_help_and_version(self) -> None:
        self.assertRegex(self.get_output(GORO, "--version"), r"\Agoro \d+\.\d+\.\d+\n\Z")
        for command in ("run", "check", "compare", "dump", "stats", "top"):
            self.assertIn(f"  {command} ", self.get_output(GORO, "--help"))
            self.assertIn(f"Usage: goro {command} ", self.get_output(GORO, command, "--help"))

    def test_usage_errors(self) -> None:
        lines = [
            "",
            "invalid",
            "--invalid",
            "run",
            "run -p",
            "run -p 0 true",
            "run -p 1025 true",
            "run -x true",
        ]
        lines += ["run --trace= true", "check a b", "dump", "dump 1 2", "dump x", "dump 0", "dump -1"]
        lines += ["dump 99999999999999999999", "stats --xml 1", "top -d nan 1", "top -n 0 1", "dump \x1b[2J"]
        for line in lines:
            with self.subTest(line):
                result = self.run_command(GORO, *line.split())
                self.assert_one_message(result, 2, "")
                self.assertNotIn("\x1b", result.stderr)

    def test_stdout_write_error(self) -> None:
        self.assert_one_message(
            self.run_command("sh", "-c", '"$0" --help >/dev/full', GORO), 1, "cannot write"
        )


class Run(CliTestCase):
    def test_preserves_pid_status_and_signals(self) -> None:
        first, second = self.get_output(
            "sh", "-c", 'echo $$; exec "$0" run sh -c "echo \\$\\$"', GORO
        ).split()
        self.assertEqual(first, second)
        self.assertEqual(self.run_command(GORO, "run", "--", "sh", "-c", "exit 42").returncode, 42)
        process = self.start_target("idle", 1)
        process.terminate()
        self.assertEqual(process.wait(), -signal.SIGTERM)

    def test_missing_program(self) -> None:
        self.assert_one_message(self.run_command(GORO, "run", "no-such-program"), 127, "No such file")
        self.assert_one_message(self.run_command(GORO, "run", self.directory), 126, "Permission denied")

    def test_preserves_other_preloads(self) -> None:
        preload_list = self.get_output(
            GORO, "run", GORO, "run", "printenv", "LD_PRELOAD", LD_PRELOAD="libm.so.6"
        )
        self.assertEqual(preload_list, f"{LIBRARY}:libm.so.6\n")

    def test_finds_library_in_own_directory(self) -> None:
        install_directory = self.directory / "with a space"
        install_directory.mkdir()
        shutil.copy(GORO, install_directory)
        shutil.copy(LIBRARY, install_directory)
        self.assertIn(
            str(install_directory / "libgoro.so"),
            self.get_output(install_directory / "goro", "run", "cat", "/proc/self/maps"),
        )

    def test_no_children(self) -> None:
        script = self.directory / "script"
        script.write_text(
            "#!/usr/bin/env bash\n"
            "grep -q libgoro /proc/$$/maps && echo parent\n"
            "grep -q libgoro /proc/self/maps && echo child\n"
            'echo "$LD_PRELOAD"\n'
        )
        script.chmod(0o755)
        self.assertEqual(self.get_output(GORO, "run", script), f"parent\nchild\n{LIBRARY}\n")
        self.assertEqual(self.get_output(GORO, "run", "--no-children", script), "parent\n\n")
        output = self.get_output(script, LD_PRELOAD=f"libm.so.6 {LIBRARY}", GORO_NO_CHILDREN=1)
        self.assertEqual(output, "parent\nlibm.so.6\n")

    def test_no_children_applies_to_fork(self) -> None:
        self.get_output(GORO, "run", "--no-children", "--stats=s.%p", TARGET, "fork")
        self.assertEqual(len(self.list_files()), 1)


class Check(CliTestCase):
    def compile_program(self, *flags: str) -> Path:
        (self.directory / "empty.c").write_text("int main(void) { return 0; }")
        if self.run_command("gcc", "empty.c", *flags).returncode:
            self.skipTest(f"gcc cannot build with {flags}")
        return self.directory / "a.out"

    def assert_unsupported(self, program: Path, reason: str) -> None:
        result = self.run_command(GORO, "check", program)
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stdout, rf"no .*{reason}.*\n +what to do: ")
        self.assert_one_message(self.run_command(GORO, "run", program, GORO_STRICT=1), 125, reason)

    def test_supported_program(self) -> None:
        self.assertIn("ran as a goroutine", self.get_output(GORO, "check"))
        self.assertIn("dynamically linked", self.get_output(GORO, "check", "sh"))

    def test_missing_program(self) -> None:
        self.assert_one_message(self.run_command(GORO, "check", "no-such-program"), 1, "No such file")

    def test_invalid_setting(self) -> None:
        self.assertIn(
            "GORO_MAXPROCS has an invalid value", self.run_command(GORO, "check", GORO_MAXPROCS="many").stdout
        )

    def test_static(self) -> None:
        program = self.compile_program("-static")
        self.assert_unsupported(program, "statically linked")
        self.assert_one_message(
            self.run_command(GORO, "run", program), 0, "native threads.*statically linked"
        )
        script = self.directory / "script"
        script.write_text(f"#!{program}\n")
        script.chmod(0o755)
        self.assert_unsupported(script, "statically linked")

    def test_sanitizer(self) -> None:
        self.assert_unsupported(self.compile_program("-fsanitize=address"), "sanitizer")

    def test_go(self) -> None:
        (self.directory / "go.s").write_text('.section .go.buildinfo, "aw"\n.byte 0\n')
        self.assert_unsupported(self.compile_program("go.s"), "Go program")

    def test_other_libc(self) -> None:
        self.assert_unsupported(
            self.compile_program("-Wl,--dynamic-linker=/lib/ld-musl-x86_64.so.1"), "other than glibc"
        )

    def test_32_bit(self) -> None:
        program = self.directory / "elf32"
        program.write_bytes(b"\x7fELF\1\1\1".ljust(16, b"\0") + struct.pack("<HHI", 2, 3, 1).ljust(36, b"\0"))
        program.chmod(0o755)
        self.assert_unsupported(program, "32-bit")

    def test_setuid(self) -> None:
        if os.getuid() or os.statvfs(self.directory).f_flag & os.ST_NOSUID:
            self.skipTest("requires root and a file system without nosuid")
        program = self.compile_program()
        os.chown(program, 65534, 65534)
        program.chmod(0o4755)
        self.assert_unsupported(program, "setuid")

    def test_no_dispatch(self) -> None:
        self.get_output(
            "gcc", "-pthread", SOURCE_DIRECTORY.parent / "system/disable-feature.c", "-o", "disable-feature"
        )
        result = self.run_command("./disable-feature", "dispatch", GORO, "check")
        self.assertEqual(result.returncode, 1)
        self.assertRegex(
            result.stdout,
            r"no .*dispatch.* failed with EINVAL.*\n +what to do: .*PR_SET_SYSCALL_USER_DISPATCH",
        )
        self.assert_one_message(
            self.run_command("./disable-feature", "dispatch", GORO, "run", TARGET, "idle", 1),
            0,
            "native threads",
        )
