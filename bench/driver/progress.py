"""The progress line: overwritten on a terminal, and otherwise printed once per workload."""

import shutil
import sys
import time


class Progress:
    def __init__(self, workload_count: int) -> None:
        self.workload_count = workload_count
        self.started_count = 0
        self.workload_name = ""
        self.start_s = time.monotonic()
        self.is_terminal = sys.stderr.isatty()

    def format_prefix(self) -> str:
        minutes, seconds = divmod(int(time.monotonic() - self.start_s), 60)
        return f"{minutes}:{seconds:02} [{self.started_count}/{self.workload_count}] {self.workload_name}"

    def start_workload(self, workload_name: str) -> None:
        self.started_count += 1
        self.workload_name = workload_name
        if not self.is_terminal:
            print(self.format_prefix(), file=sys.stderr, flush=True)

    def show_detail(self, text: str) -> None:
        self.replace_line(f"{self.format_prefix()}: {text}"[: shutil.get_terminal_size().columns - 1])

    def replace_line(self, line: str) -> None:
        if self.is_terminal:
            print(f"\r\033[K{line}", end="", file=sys.stderr, flush=True)
