"""Runs tests natively and under goro, compares each outcome with the native one, and counts verdicts."""

import functools
import os
import signal
import sys
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import process
from options import DEFAULT, NATIVE, Options
from process import Outcome


@dataclass(frozen=True)
class Test:
    name: str
    command: Sequence[str]
    cwd: Path
    timeout: int
    env: dict[str, str] = field(default_factory=dict)
    # A script preloads the library itself, into the program under test only, and finds it in LIB.
    preload_variable: str = "LD_PRELOAD"
    strict: bool = True
    # For an upstream suite, whose native failures count as skips: returns the names of the failed parts.
    get_failed_parts: Callable[[Outcome], set[str]] | None = None


class Runner:
    def __init__(self, suite: str, options: Options) -> None:
        self.options = options
        self.logs = options.build / "logs" / suite
        self.verdict_counts: Counter[tuple[str, str]] = Counter()
        self.lock = threading.Lock()
        self.stopping = False

    def run(self, tests: Sequence[Test]) -> int:
        self.logs.mkdir(parents=True, exist_ok=True)
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with ThreadPoolExecutor(self.options.jobs) as pool:
            try:
                list(pool.map(self.run_test, tests))
            except KeyboardInterrupt:
                self.stopping = True
                process.terminate_all()
                return 130

        verdicts = ("passed", "failed", "skipped")
        modes = self.options.modes
        for mode in modes if len(modes) > 1 else ():
            print(
                f"  {format_mode(mode):8}",
                " / ".join(f"{self.verdict_counts[mode, v]} {v}" for v in verdicts),
            )
        passed, failed, skipped = (sum(self.verdict_counts[mode, v] for mode in modes) for v in verdicts)
        print(f"{passed} passed, {failed} failed, {skipped} skipped")
        return 0 if passed and not failed else 1

    def run_test(self, test: Test) -> None:
        """Runs the modes of one test sequentially, since some use fixed names for files and queues."""
        get_native_outcome = functools.cache(lambda: self.run_in_mode(test, NATIVE))
        for mode in self.options.modes:
            for repetition in range(self.options.repeat):
                outcome = (
                    get_native_outcome()
                    if mode == NATIVE and repetition == 0
                    else self.run_in_mode(test, mode)
                )
                if self.stopping:
                    return
                verdict, reason = get_verdict(test, mode, outcome, get_native_outcome)
                self.report_verdict(test, mode, outcome, verdict, reason)

    def run_in_mode(self, test: Test, mode: str) -> Outcome:
        if self.stopping:
            return Outcome("interrupted")
        env = {test.preload_variable: "" if mode == NATIVE else str(self.options.library)}
        if mode != NATIVE and test.strict:
            env["GORO_STRICT"] = "1"
        if mode not in (NATIVE, DEFAULT):
            env["GORO_MAXPROCS"] = mode
        env |= test.env | self.options.env
        log = self.logs / f"{test.name}.{os.getpid()}.running"
        outcome = process.run_command(test.command, env, test.cwd, self.options.timeout or test.timeout, log)
        if outcome.failure:
            log.replace(self.get_log_path(test, mode))
        else:
            log.unlink()
        return outcome

    def get_log_path(self, test: Test, mode: str) -> Path:
        return self.logs / f"{test.name}.{mode}.log"

    def report_verdict(self, test: Test, mode: str, outcome: Outcome, verdict: str, reason: str) -> None:
        output_lines = outcome.output.strip().splitlines() or [""]
        title = f"{test.name} [{format_mode(mode)}]"
        if verdict == "failed":
            line = f"FAIL {title}: {reason}: {output_lines[0][:200]}".removesuffix(": ")
            if outcome.failure:
                line += f"\n     {os.path.relpath(self.get_log_path(test, mode))}"
        elif verdict == "skipped":
            line = f"SKIP {title}: {reason or output_lines[-1]}".removesuffix(": ")
        elif self.options.verbose:
            line = f"ok   {title} {outcome.seconds:.1f} s  {output_lines[-1][:100]}".rstrip()
        else:
            line = ""
        with self.lock:
            self.verdict_counts[mode, verdict] += 1
            if line:
                sys.stdout.write(line + "\n")
                sys.stdout.flush()


def format_mode(mode: str) -> str:
    return {NATIVE: "native", DEFAULT: "goro"}.get(mode, f"P={mode}")


def get_verdict(
    test: Test, mode: str, outcome: Outcome, get_native_outcome: Callable[[], Outcome]
) -> tuple[str, str]:
    """Returns the verdict and its reason. The native run is started only if the verdict depends on it."""
    if outcome.passed:
        return "passed", ""
    if outcome.skipped:
        if mode != NATIVE and get_native_outcome().passed:
            return "failed", "skips only under goro"
        return "skipped", ""
    if test.get_failed_parts is None:
        return "failed", outcome.failure

    parts = test.get_failed_parts(outcome)
    if mode != NATIVE:
        native = get_native_outcome()
        goro_failures = parts - (test.get_failed_parts(native) if native.failure else set())
        if goro_failures:
            return "failed", f"only under goro: {outcome.failure}: {', '.join(sorted(goro_failures))}"
    return "skipped", f"fails natively: {outcome.failure}: {', '.join(sorted(parts))}"
