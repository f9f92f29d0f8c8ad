"""Determines the runtimes, core counts, round count and command line of each workload."""

import os
from dataclasses import dataclass
from pathlib import Path

from . import machine
from .catalog import SCRIPT_DIRECTORY
from .model import EPOLL, GO, GORO, NATIVE, CorePolicy, Workload
from .prerequisites import GO_PROGRAM
from .process import Command
from .results import RunSet

QUICK_DIVISOR = 3
EXCLUDED_VARIABLE_PREFIXES = ("GORO_", "GOMAXPROCS", "GODEBUG", "GOGC", "LD_PRELOAD", "WRAP", "OLTP")


@dataclass(frozen=True)
class Plan:
    program_directory: Path
    library: Path
    runtimes: frozenset[str]
    cpus: tuple[int, ...]
    is_quick: bool = False
    round_count: int | None = None  # None: each workload's round_count, within its time_limit_s
    timeout_s: float = 120

    def get_round_count(self, workload: Workload) -> int:
        return self.round_count or (
            max(1, workload.round_count // 5) if self.is_quick else workload.round_count
        )

    def get_core_counts(self, workload: Workload, runtime: str) -> list[int]:
        if workload.core_policy is CorePolicy.ONE or (
            workload.core_policy is CorePolicy.ONE_P and runtime == NATIVE
        ):
            return [1]
        if workload.core_policy is CorePolicy.ALL or runtime == GORO:
            return [len(self.cpus)]
        return sorted({1, len(self.cpus)})

    def create_run_sets(self, workload: Workload) -> list[RunSet]:
        return [
            RunSet(runtime, core_count)
            for runtime in workload.runtimes
            if runtime in self.runtimes
            for core_count in self.get_core_counts(workload, runtime)
        ]

    def build_arguments(self, workload: Workload, runtime: str) -> list[str]:
        if workload.is_script:
            return [str(SCRIPT_DIRECTORY / workload.program)]
        options = dict(workload.options)
        if workload.duration_ms:
            options["ms"] = workload.duration_ms // QUICK_DIVISOR if self.is_quick else workload.duration_ms
        if runtime == NATIVE and workload.group == "scale":
            # Only `waiters` tolerates EAGAIN, so the other programs need a margin.
            fraction = 1 if workload.program == "waiters" else 0.75
            options["threads"] = min(
                int(options["threads"]), int(machine.get_native_thread_limit() * fraction)
            )
        if workload.takes_cpu_count:
            options["cpus"] = len(self.cpus)
        if runtime == EPOLL:
            options["model"] = "epoll"
        if workload.program == "server":
            # A server on one core uses the first CPU, so the load generator uses the last.
            options["load_cpu"] = self.cpus[-1]
        if runtime == GO:
            program = [str(self.program_directory / GO_PROGRAM), workload.program]
        else:
            program = [str(self.program_directory / workload.program)]
        return program + [f"{name}={value}" for name, value in options.items()]

    def build_environment(self, workload: Workload, runtime: str) -> dict[str, str]:
        variables = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(EXCLUDED_VARIABLE_PREFIXES)
        }
        variables |= workload.environment
        if workload.is_script:
            variables |= {"LIB": "", "SHRINK": str(QUICK_DIVISOR if self.is_quick else 1)}
            if go_directory := os.path.dirname(variables.get("GO", "")):
                variables["PATH"] = f"{os.path.abspath(go_directory)}:{variables.get('PATH', os.defpath)}"
        if runtime == GORO:
            variables["LIB" if workload.is_script else "LD_PRELOAD"] = str(self.library)
            if workload.is_strict:
                variables["GORO_STRICT"] = "1"
        if workload.core_policy is CorePolicy.ONE_P:
            variables |= {"GORO_MAXPROCS": "1", "GOMAXPROCS": "1"}
        return variables

    def build_command(self, workload: Workload, runs: RunSet) -> Command:
        return Command(
            self.build_arguments(workload, runs.runtime),
            self.build_environment(workload, runs.runtime),
            self.cpus[: runs.core_count],
            self.timeout_s,
        )
