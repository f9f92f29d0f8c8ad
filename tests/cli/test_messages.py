"""Explanations and hints: who wrote a message, mistyped settings, scripts and valgrind."""

import shutil

from support import GORO, TARGET, CliTestCase


class Messages(CliTestCase):
    def test_unknown_setting_names_the_process_and_the_nearest_setting(self) -> None:
        process = self.start_target("idle", 1, GORO_MAX_PROCS=1, GORO_STRICT=1)
        expected = (
            f"goro: target[{process.pid}]: GORO_MAX_PROCS is not a setting, and is ignored; "
            "did you mean GORO_MAXPROCS?\n"
        )
        self.assertEqual((process.communicate()[1], process.returncode), (expected, 0))
        self.assertRegex(
            self.get_output(GORO, "check", GORO_STAT="s"), r"note +GORO_STAT .*mean GORO_STATS\?"
        )
        self.get_output(GORO, "run", TARGET, "idle", 1, GORO_STAT="s", GORO_DISABLE=1)

    def test_program_name_stays_text(self) -> None:
        program = self.directory / "a\x1b[2J\nb"
        program.symlink_to(TARGET)
        result = self.run_command(GORO, "run", program, "idle", 1, GORO_MAXPROCS="many")
        self.assert_one_message(result, 0, r"a\?\[2J\?b\[\d+\]: GORO_MAXPROCS must be")

    def test_booleans_name_no_file(self) -> None:
        self.assertRegex(self.run_command(GORO, "run", TARGET, "idle", 1, GORO_STATS=1).stderr, r"Gs +2 live")
        self.assertRegex(self.run_command(GORO, "run", "--stats=1", TARGET, "idle", 1).stderr, r"Gs +2 live")
        result = self.run_command(GORO, "run", TARGET, "idle", 1, GORO_TRACE=1)
        self.assert_one_message(result, 0, "GORO_TRACE must be a file name")
        self.get_output(
            GORO, "run", "-p", "auto", TARGET, "idle", 1, GORO_STATS=0, GORO_TRACE="off", GORO_METRICS="no"
        )
        self.assertEqual(self.list_files(), set())

    def test_stats_option_without_equals_sign(self) -> None:
        self.assert_one_message(
            self.run_command(GORO, "run", "--stats", "out.json", "true"), 127, r"use --stats=out\.json"
        )

    def test_check_of_a_script(self) -> None:
        script = self.directory / "script"
        script.write_text("#!/bin/sh\n")
        script.chmod(0o755)
        self.assertRegex(
            self.get_output(GORO, "check", script), r"ok +/bin/sh .*\nnote .*script, so only its interpreter"
        )
        self.assertNotIn("interpreter", self.get_output(GORO, "check", "sh"))

    def test_valgrind(self) -> None:
        if not shutil.which("valgrind"):
            self.skipTest("requires valgrind")
        result = self.run_command(GORO, "run", "valgrind", "-q", "--tool=none", TARGET, "idle", 1)
        self.assert_one_message(result, 0, "native threads: the program runs under valgrind")
