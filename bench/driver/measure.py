"""Runs a workload on each runtime, in interleaved rounds."""

import signal
import time
from collections.abc import Callable

from .model import CPU_PER_RUN, RUNTIME_LABELS, Workload
from .parse import parse_program_output, parse_script_output
from .plan import Plan
from .process import CommandResult, run_command
from .results import RunSet, Series

SKIP_STATUS = 77


def describe_failure(result: CommandResult) -> str:
    if result.status is None:
        cause = "timed out"
    elif result.status < 0:
        cause = f"killed by signal {-result.status} ({signal.strsignal(-result.status)})"
    else:
        cause = f"exit status {result.status}"
    return "\n".join([cause, *result.stderr.strip().splitlines()[:6]])


def parse_metrics(workload: Workload, result: CommandResult, run: RunSet) -> None:
    if workload.is_script:
        # The script reports the CPU time, because that of its process tree includes clients and set-up.
        parse_script_output(result.stdout, run)
    else:
        parse_program_output(result.stdout, run)
        run.metrics[CPU_PER_RUN] = Series("ns", [result.cpu_ns])


def run_once(plan: Plan, workload: Workload, runs: RunSet) -> RunSet:
    result = run_command(plan.build_command(workload, runs))
    run = RunSet(runs.runtime, runs.core_count)
    if result.status == SKIP_STATUS:
        run.skip_reason = result.stdout.rpartition("SKIP:")[2].strip() or "no reason given"
    elif result.status != 0:
        run.failure = describe_failure(result)
    else:
        try:
            parse_metrics(workload, result, run)
        except ValueError:
            run.failure = f"malformed output: {result.stdout[-200:]!r}"
        else:
            required_metrics = [row.metric for row in workload.rows if not row.is_optional]
            if missing_metrics := [metric for metric in required_metrics if metric not in run.metrics]:
                run.failure = f"the output lacks the metric {', '.join(missing_metrics)}"
    return run


def measure_workload(
    plan: Plan, workload: Workload, run_sets: list[RunSet], show_progress: Callable[[str], None]
) -> None:
    """Updates `run_sets` after every run, so that an interrupt loses no completed run."""
    round_count = plan.get_round_count(workload)
    start_s = time.monotonic()
    for round_index in range(round_count):
        # The order rotates, so that no runtime always runs first.
        for offset in range(len(run_sets)):
            runs = run_sets[(round_index + offset) % len(run_sets)]
            if not runs.failure and not runs.skip_reason:
                label = f"{RUNTIME_LABELS[runs.runtime]} [{runs.core_count}]"
                show_progress(f"round {round_index + 1}/{round_count}, {label}")
                runs.merge(run_once(plan, workload, runs))
        next_round_end_s = (time.monotonic() - start_s) / (round_index + 1) * (round_index + 2)
        if plan.round_count is None and next_round_end_s > workload.time_limit_s:
            break
