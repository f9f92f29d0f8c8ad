"""Compares two result files."""

from collections.abc import Iterator

from . import table
from .model import GORO, RUNTIME_LABELS, UsageError
from .results import Results
from .summary import RowSummary, Score, summarize_results

MIN_SIGNIFICANT_RATIO = 1.03
MIN_SWITCH_SPEED_RATIO = 0.9
LEGEND = "A change is marked better or worse only if the ranges of the two sets of runs do not overlap."


def classify_change(before: Score, after: Score) -> str:
    old, new = before.series.values, after.series.values
    is_disjoint = min(len(old), len(new)) > 1 and (max(old) < min(new) or max(new) < min(old))
    low, high = sorted((before.value, after.value))
    if not is_disjoint or high < low * MIN_SIGNIFICANT_RATIO:
        return ""
    return "better" if (after.value > before.value) == after.series.is_higher_better else "WORSE"


def format_change(before: Score, after: Score) -> list[str]:
    percentage = f"{after.value / before.value - 1:+.0%}" if before.value else ""
    return [str(before), str(after), percentage, classify_change(before, after)]


def describe_missing_score(results: Results, workload: str, runtime: str) -> str:
    has_failed = any(runs.failure for runs in results.workloads[workload] if runs.runtime == runtime)
    return "FAILED" if has_failed else "not run"


def pair_rows(before: Results, after: Results) -> Iterator[tuple[RowSummary, RowSummary]]:
    old_rows = {(summary.workload.name, summary.row.metric): summary for summary in summarize_results(before)}
    for summary in summarize_results(after):
        if old_summary := old_rows.get((summary.workload.name, summary.row.metric)):
            yield old_summary, summary


def render_comparison(before: Results, after: Results) -> str:
    grid = [["workload", "metric", "runtime", "before", "after", "change", ""]]
    for old_summary, summary in pair_rows(before, after):
        name, metric = summary.workload.name, summary.row.metric
        for runtime, label in RUNTIME_LABELS.items():
            old, new = old_summary.scores.get(runtime), summary.scores.get(runtime)
            if old and new:
                grid.append([name, metric, label, *format_change(old, new)])
                old_cpu, new_cpu = old.get_cpu_score(), new.get_cpu_score()
                if summary.is_primary and old_cpu and new_cpu and old_cpu.metric == new_cpu.metric:
                    grid.append([name, new_cpu.metric, label, *format_change(old_cpu, new_cpu)])
            elif old or new:
                old_cell = str(old or describe_missing_score(before, name, runtime))
                new_cell = str(new or describe_missing_score(after, name, runtime))
                grid.append([name, metric, label, old_cell, new_cell, "", ""])
    if len(grid) == 1:
        raise UsageError("the two files have no workload in common")

    metadata_changes = [
        f"{key}: {before.metadata.get(key, 'none')} -> {after.metadata.get(key, 'none')}"
        for key in before.metadata | after.metadata
        if before.metadata.get(key) != after.metadata.get(key)
    ]
    return "\n\n".join(filter(None, ["\n".join(metadata_changes), table.format_text(grid), LEGEND])) + "\n"


def list_switch_regressions(before: Results, after: Results) -> list[str]:
    """Returns the `switch` workloads in which goro failed or fell below MIN_SWITCH_SPEED_RATIO."""
    regressions = []
    for old_summary, summary in pair_rows(before, after):
        old, new = old_summary.scores.get(GORO), summary.scores.get(GORO)
        if old and summary.workload.group == "switch":
            ratio = new.compute_ratio(old) if new else None
            if ratio is None or ratio < MIN_SWITCH_SPEED_RATIO:
                regressions.append(summary.workload.name)
    return regressions
