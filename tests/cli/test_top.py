"""`goro top` on a terminal, which tmux provides."""

import re
import shlex
import shutil
from functools import partial

from support import CONTROL_CHARACTER_NAME, GORO, KNOWN_USAGE, Argument, CliTestCase, Process


class Screen(CliTestCase):
    def setUp(self) -> None:
        super().setUp()
        if not shutil.which("tmux"):
            self.skipTest("requires tmux")

    def run_tmux(self, *arguments: Argument) -> str:
        return self.get_output(
            "tmux",
            "-u",
            "-f",
            "/dev/null",
            "-S",
            "tmux.socket",
            *arguments,
            LC_ALL="C.UTF-8",
            SHELL="/bin/sh",
        )

    def start_top(self, process: Process, options: str = "-d 100ms") -> None:
        top = f"{shlex.quote(str(GORO))} top {options} {process.pid}"
        script = (
            f'trap : INT; modes=$(stty -g); {top}; echo "status $?"; '
            '[ "$modes" = "$(stty -g)" ] && echo restored; read x'
        )
        self.run_tmux("new-session", "-d", "-x", 120, "-y", 30, script)
        self.addCleanup(self.run_tmux, "kill-server")

    def wait_for_screen(self, pattern: str) -> str:
        return self.wait_until_matches(pattern, partial(self.run_tmux, "capture-pane", "-p"))

    def test_rates_wait_reasons_and_quit(self) -> None:
        process = self.start_target("mixed", CONTROL_CHARACTER_NAME)
        self.start_top(process)
        screen = self.wait_for_screen(
            r"(?s)WAIT\n *\d+ +[1-9][\d.]+ +\d+ +[\d.]+ +\S+ spinner +running\n.*q quit"
        )
        self.assertRegex(screen, rf"\Atarget\[{process.pid}\], up .*2 Ps.*\n5 Gs: .*1 locked\n")
        self.assertRegex(screen, r" target +clock_nanosleep, for \S+, 59\.\dmin left")
        self.assertRegex(screen, r" target +read fd 0 \(pipe:")
        self.assertIn(r"a\"\\\x1b[2J", screen)
        self.run_tmux("send-keys", "v")
        self.wait_for_screen(r"locked Gs\n.*: priority \(setpriority\)")
        self.run_tmux("send-keys", "q")
        self.wait_for_screen(r"\Astatus 0\nrestored\n")
        self.assert_clean_exit(process)

    def test_names_the_holder_of_a_mutex(self) -> None:
        self.start_top(self.start_target("deadlock"))
        self.wait_for_screen(r"mutex \(first_lock\) held by \d+")

    def test_sort_keys(self) -> None:
        self.start_top(self.start_program(GORO, "run", "-p1", KNOWN_USAGE, "compute", 100))
        self.wait_for_screen(
            r"CPU%v(.*\n)+ *\d+ +0\.0 +0 +0\.0 +\S+ computer"
        )  # it has computed only in the past
        for key, pattern in (
            ("t", r"TIMEv.*\n.*computer"),
            ("n", r"NAME +\^.*\n.*computer.*\n.*known_usage.*\n.*pinger.*\n.*ponger"),
            ("r", r"NAME +v.*\n.*ponger.*\n.*pinger.*\n.*known_usage.*\n.*computer"),
            ("i", r"TID\^.*\n.*known_usage"),
        ):
            self.run_tmux("send-keys", key)
            self.wait_for_screen(pattern)

    def test_resize_and_scroll(self) -> None:
        process = self.start_target("idle", 40)
        self.start_top(process, "-d 1h")
        self.wait_for_screen(r"WAIT\n( *\d+ .*\n){25}q quit")
        self.run_tmux("send-keys", "i")
        self.run_tmux("resize-window", "-x", 60, "-y", 12)
        screen = self.wait_for_screen(
            rf"\Atarget.*\n.*\n.*\n.*TID\^.*DELAY% NAME +WAIT\n *{process.pid} .*read fd 0.*\n"
            r"( *\d+ .*futex.*\n){6}q quit.* i\n\Z"
        )
        second_tid = re.findall(r"(?m)^ *(\d+) .*futex", screen)[0]
        self.run_tmux("send-keys", "Down")
        self.wait_for_screen(rf"WAIT\n *{second_tid} ")
        self.run_tmux("resize-window", "-x", 10, "-y", 2)
        self.wait_for_screen(r"\Atarget.*\nq quit")
        self.run_tmux("resize-window", "-x", 80, "-y", 50)
        self.wait_for_screen(r"WAIT\n( *\d+ .*\n){41}\n")

    def test_interrupt_restores_the_terminal(self) -> None:
        process = self.start_target("idle", 1)
        self.start_top(process)
        self.wait_for_screen("q quit")
        self.run_tmux("send-keys", "C-c")
        self.wait_for_screen(r"\A\s*status \d+\nrestored\n")
        self.assert_clean_exit(process)

    def test_exits_with_the_process(self) -> None:
        process = self.start_target("idle", 1)
        self.start_top(process)
        self.wait_for_screen("q quit")
        self.assert_clean_exit(process)
        self.wait_for_screen(r"has ended.*\nstatus 0\nrestored\n")

    def test_count_leaves_the_last_update_visible(self) -> None:
        self.start_top(self.start_target("idle", 1), "-n1 -d.01")
        self.wait_for_screen(r"(?s)Gs +2 live.*status 0\nrestored\n")
