"""`goro compare`. The scripts tell the two sides apart by LD_PRELOAD."""

import json
import signal
import statistics
import subprocess
from functools import partial
from pathlib import Path
from typing import Any

from support import GORO, KNOWN_USAGE, LIBRARY, Argument, CliTestCase, build_environment

SERVER = ("sh", "-c", "sleep 0.02; echo $$ >pid; touch ready; exec sleep 60")


class Compare(CliTestCase):
    def run_comparison(self, *arguments: Argument, **settings: Argument) -> Any:
        return json.loads(self.get_output(GORO, "compare", "--json", *arguments, **settings))

    def test_faster_and_slower(self) -> None:
        text = self.get_output(
            GORO, "compare", "-n6", "sh", "-c", 'echo noise; [ "$LD_PRELOAD" ] || sleep 0.15'
        )
        self.assertRegex(
            text,
            r"\A6 runs each, all with exit status 0.*\n\n.*\nwall time .*\nCPU .*\npeak .*\ncontext ",
        )
        self.assertRegex(
            text, r"\nverdict: faster under goro, by a factor of .*\n  No process reported a thread"
        )
        result = self.run_comparison("-n6", "sh", "-c", '[ -z "$LD_PRELOAD" ] || sleep 0.15')
        self.assertEqual(result["verdict"], "slower")
        wall = result["wall_time_ns"]["goro"]
        self.assertEqual(len(wall["samples"]), 6)
        self.assertGreaterEqual(min(wall["samples"]), 150e6)
        self.assertAlmostEqual(wall["mean"], statistics.mean(wall["samples"]), delta=1)
        self.assertAlmostEqual(
            (wall["high"] - wall["mean"]) / statistics.stdev(wall["samples"]), 2.5706 / 6**0.5, places=3
        )

    def test_alternating_order_cancels_an_effect_of_position(self) -> None:
        script = 'echo "${LD_PRELOAD:+goro}." >>log; [ $(($(wc -l <log) % 2)) = 0 ] || sleep 0.1'
        result = self.run_comparison("-n4", "sh", "-c", script, LD_PRELOAD=LIBRARY)
        self.assertEqual(result["verdict"], "no measurable difference")
        order = [".", "goro."] + [".", "goro.", "goro.", "."] * 2
        self.assertEqual((self.directory / "log").read_text().split(), order)

    def test_counters_give_reasons(self) -> None:
        result = self.run_comparison("-n2", KNOWN_USAGE, "ping", 5000, GORO_MAXPROCS=1)
        self.assertEqual((result["counters"]["processes"], result["counters"]["threads_created"]), (1, 2))
        self.assertAlmostEqual(result["counters"]["switches"], 10000, delta=500)
        self.assertRegex(result["reasons"][0], r"Threads created: 2\. .* made \d+ switches in user space")
        self.assertLess(result["context_switches"]["goro"]["mean"], 2000)

    def test_peak_memory(self) -> None:
        result = self.run_comparison("-n2", "dd", "if=/dev/zero", "bs=32M", "count=1")
        self.assertAlmostEqual(result["peak_memory_bytes"]["native"]["mean"], 36 << 20, delta=4 << 20)

    def test_exit_statuses(self) -> None:
        result = self.run_command(
            GORO, "compare", "sh", "-c", '[ -z "$LD_PRELOAD" ] || { echo cause >&2; exit 3; }'
        )
        self.assert_one_message(
            result, 1, "statuses differ: .*status 0, .*under goro with exit status 3; .*: cause"
        )
        self.assertEqual(result.stdout, "")
        failed = self.run_comparison("-n2", "false")
        self.assertEqual(failed["exit_status"], 1)
        self.assertIn("Every run ended with exit status 1", failed["reasons"][0])

    def test_load_is_timed_and_runs_natively(self) -> None:
        load = 'rm ready && [ -z "$LD_PRELOAD" ] && sleep 0.05'
        for options in (
            ("--ready", "test -e ready", "--load", load),
            ("--load", "test -e ready && sleep 0.05"),
        ):
            result = self.run_comparison("-n2", *options, *SERVER)
            self.assertEqual(result["exit_status"], -signal.SIGTERM)
            self.assertTrue(50e6 <= result["wall_time_ns"]["goro"]["mean"] < 10e9)

    def test_server_and_load_failures(self) -> None:
        result = self.run_command(
            GORO, "compare", "--load", "false", "sh", "-c", "echo port in use >&2; exit 4"
        )
        self.assert_one_message(result, 1, "ended before its load.*exit status 4.*port in use")
        result = self.run_command(GORO, "compare", "--ready", "true", "--load", "exit 5", "sleep", 60)
        self.assert_one_message(result, 1, "the load failed: exit status 5")

    def test_killing_the_command_ends_its_server(self) -> None:
        def read_state(pid: str) -> str:
            try:
                return Path(f"/proc/{pid}/stat").read_text(encoding="utf-8").rpartition(") ")[2][0]
            except OSError:
                return "Z"

        pid_file = self.directory / "pid"
        for number in (signal.SIGTERM, signal.SIGKILL):
            pid_file.write_text("")
            command = [str(GORO), "compare", "--load", "exec sleep 60", *SERVER]
            with subprocess.Popen(command, cwd=self.directory, env=build_environment({})) as process:
                pid = self.wait_until_matches(r"\d+\n", pid_file.read_text).strip()
                process.send_signal(number)
            self.assertEqual(process.returncode, -number)
            self.wait_until_matches("Z", partial(read_state, pid))

    def test_invalid_requests(self) -> None:
        for line, status, pattern in (
            ("", 2, "requires a program"),
            ("-n1 true", 2, "at least 2 runs"),
            ("--ready true true", 2, "requires --load"),
            ("no-such-program", 1, "No such file"),
        ):
            self.assert_one_message(self.run_command(GORO, "compare", *line.split()), status, pattern)
        self.assert_one_message(self.run_command(GORO, "compare", "true", GORO_DISABLE=1), 1, "GORO_DISABLE")
