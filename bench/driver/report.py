"""Renders the results as a document, in plain text or Markdown."""

import textwrap

from . import histogram, table
from .catalog import GROUP_TITLES
from .model import CPU_PER_OPERATION, GO, GORO, NATIVE, RUNTIME_LABELS
from .results import Results
from .summary import UNLISTED_GROUP, RowSummary, compute_application_mean
from .units import format_ratio

LEGEND = (
    "Values are medians, ± half the range of the runs; [n] is the core count with which a runtime did best. "
    "A ratio above 1x means that goro is better. CPU time is per operation (/op) or per run (/run). "
    "**Bold** marks what is slower than native threads."
)
COLUMN_TITLES = [
    "",
    *RUNTIME_LABELS.values(),
    "over native",
    "over Go",
    *(f"{label} CPU" for label in RUNTIME_LABELS.values()),
]


def format_score(summary: RowSummary, runtime: str, results: Results) -> str:
    run_sets = [runs for runs in results.workloads[summary.workload.name] if runs.runtime == runtime]
    score = summary.scores.get(runtime)
    if score is None:
        if any(runs.failure for runs in run_sets):
            return "FAILED"
        return "skipped" if any(runs.skip_reason for runs in run_sets) else ""
    text = str(score)
    if len(score.series.values) > 1 and not score.is_maximum:
        text += f" ±{score.series.relative_half_range:.0%}"
    return f"{text} [{score.runs.core_count}]" if len(run_sets) > 1 else text


def format_native_ratio(ratio: float) -> str:
    text = format_ratio(ratio)
    return f"**{text}**" if ratio < 1 and text != format_ratio(1) else text


def format_ratio_cell(summary: RowSummary, runtime: str) -> str:
    ratio = summary.compute_goro_ratio(runtime)
    if not ratio or summary.scores[GORO].series.unit in ("threads", "%"):
        return ""
    return format_native_ratio(ratio) if runtime == NATIVE else format_ratio(ratio)


def format_cpu_time(summary: RowSummary, runtime: str) -> str:
    """The other rows of a workload come from the same runs, so only the first shows the CPU time."""
    score = summary.scores.get(runtime)
    cpu_score = score.get_cpu_score() if score and summary.is_primary else None
    if cpu_score is None:
        return ""
    return f"{cpu_score}/{'op' if cpu_score.metric == CPU_PER_OPERATION else 'run'}"


def build_grid(summaries: list[RowSummary], results: Results) -> table.Grid:
    grid = [COLUMN_TITLES]
    for summary in summaries:
        scores = [format_score(summary, runtime, results) for runtime in RUNTIME_LABELS]
        ratios = [format_ratio_cell(summary, runtime) for runtime in (NATIVE, GO)]
        cpu_times = [format_cpu_time(summary, runtime) for runtime in RUNTIME_LABELS]
        grid.append([summary.row.title, *scores, *ratios, *cpu_times])
    for is_extended_only in (False, True):
        if mean := compute_application_mean(summaries, is_extended_only):
            cells = {"": mean.title, "over native": format_native_ratio(mean.ratio)}
            grid.append([cells.get(title, "") for title in COLUMN_TITLES])
    return table.remove_empty_columns(grid)


def list_skips_and_failures(results: Results) -> list[str]:
    messages: list[str] = []
    for name, run_sets in results.workloads.items():
        messages += sorted({f"skipped: {name}: {runs.skip_reason}" for runs in run_sets if runs.skip_reason})
        for runs in run_sets:
            if runs.failure:
                details = runs.failure.replace("\n", "\n    ")
                messages.append(f"FAILED: {name}, {runs.runtime} [{runs.core_count}]: {details}")
    return messages


def render_report(summaries: list[RowSummary], results: Results, is_markdown: bool = False) -> str:
    def format_verbatim(text: str) -> str:
        return f"```\n{text}\n```" if is_markdown else text

    format_table = table.format_markdown if is_markdown else table.format_text
    metadata = "\n".join(f"{key + ':':9} {value}" for key, value in results.metadata.items())
    sections = [format_verbatim(metadata), textwrap.fill(LEGEND, 110, break_on_hyphens=False)]
    for group, title in (GROUP_TITLES | {UNLISTED_GROUP: "Workloads that are not in the catalog"}).items():
        if members := [summary for summary in summaries if summary.workload.group == group]:
            sections += [f"## {title}", format_table(build_grid(members, results))]
            if histograms := histogram.collect_histograms(members):
                sections.append(format_verbatim(histogram.format_text(histograms)))
    if messages := list_skips_and_failures(results):
        sections.append(format_verbatim("\n".join(messages)))
    return "\n\n".join(sections) + "\n"
