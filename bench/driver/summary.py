"""Reduces runs to one score per row and runtime."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import geometric_mean

from .catalog import EXTENDED_APPLICATIONS, WORKLOADS
from .model import CPU_PER_OPERATION, CPU_PER_RUN, GORO, NATIVE, Row, Workload
from .results import Results, RunSet, Series
from .units import format_quantity

UNLISTED_GROUP = "unlisted"


@dataclass(frozen=True)
class Score:
    runs: RunSet
    metric: str

    @property
    def series(self) -> Series:
        return self.runs.metrics[self.metric]

    @property
    def is_maximum(self) -> bool:
        """The worst hand-off is taken over all rounds; every other score is the median of the rounds."""
        return self.metric == "handoff.max"

    @property
    def value(self) -> float:
        return max(self.series.values) if self.is_maximum else self.series.median

    def __str__(self) -> str:
        return format_quantity(self.value, self.series.unit)

    def compute_ratio(self, baseline: "Score") -> float | None:
        """Returns a ratio that is above 1 if this score is better than `baseline`, or None if either is 0."""
        if not self.value or not baseline.value:
            return None
        return self.value / baseline.value if self.series.is_higher_better else baseline.value / self.value

    def get_cpu_score(self) -> "Score | None":
        """Returns the CPU time of the same runs."""
        metrics = (metric for metric in (CPU_PER_OPERATION, CPU_PER_RUN) if metric in self.runs.metrics)
        return next((Score(self.runs, metric) for metric in metrics), None)


@dataclass(frozen=True)
class RowSummary:
    workload: Workload
    row: Row
    scores: dict[str, Score]  # by runtime

    @property
    def is_primary(self) -> bool:
        return self.row == self.workload.rows[0]

    def compute_goro_ratio(self, runtime: str) -> float | None:
        if GORO not in self.scores or runtime not in self.scores:
            return None
        return self.scores[GORO].compute_ratio(self.scores[runtime])


def find_best_scores(run_sets: list[RunSet], metric: str) -> dict[str, Score]:
    """Returns each runtime's best score over its core counts. A runtime with any failed run has no score."""
    failed_runtimes = {runs.runtime for runs in run_sets if runs.failure}
    best_scores: dict[str, Score] = {}
    for runs in run_sets:
        if metric not in runs.metrics or runs.runtime in failed_runtimes:
            continue
        score, best = Score(runs, metric), best_scores.get(runs.runtime)
        sign = 1 if score.series.is_higher_better else -1
        if best is None or sign * score.value > sign * best.value:
            best_scores[runs.runtime] = score
    return best_scores


def list_measured_workloads(results: Results) -> list[Workload]:
    """A workload that the catalog lacks gets one row per metric, so that no stored result is hidden."""
    workloads = [workload for workload in WORKLOADS if workload.name in results.workloads]
    for name in sorted(results.workloads.keys() - {workload.name for workload in workloads}):
        metrics = dict.fromkeys(metric for runs in results.workloads[name] for metric in runs.metrics)
        workloads.append(Workload(name, UNLISTED_GROUP, "", tuple(Row(f"{name}: {m}", m) for m in metrics)))
    return workloads


def summarize_results(results: Results) -> list[RowSummary]:
    summaries = (
        RowSummary(workload, row, find_best_scores(results.workloads[workload.name], row.metric))
        for workload in list_measured_workloads(results)
        for row in workload.rows
    )
    return [summary for summary in summaries if summary.scores or not summary.row.is_optional]


@dataclass(frozen=True)
class GeometricMean:
    title: str
    ratio: float


def compute_application_mean(summaries: Iterable[RowSummary], is_extended_only: bool) -> GeometricMean | None:
    """Averages goro's speed relative to native threads. Scripts that report a count are excluded."""
    ratios = [
        ratio
        for summary in summaries
        if summary.workload.is_script and summary.is_primary
        if summary.workload.name in EXTENDED_APPLICATIONS or not is_extended_only
        if (ratio := summary.compute_goro_ratio(NATIVE)) and summary.scores[GORO].series.is_speed
    ]
    if not ratios:
        return None
    scope = f"of the {len(EXTENDED_APPLICATIONS)} extended " if is_extended_only else ""
    return GeometricMean(f"geometric mean of {len(ratios)} {scope}applications", geometric_mean(ratios))
