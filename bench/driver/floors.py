"""Checks goro's scores against the floors of the catalog, for --check."""

from collections.abc import Iterator
from dataclasses import dataclass

from . import table
from .catalog import MIN_EXTENDED_GEOMETRIC_MEAN
from .model import (
    GORO,
    NATIVE,
    RUNTIME_LABELS,
    ApplicationFloor,
    Floor,
    MaxCost,
    MaxMultiple,
    MaxValue,
    MinRatio,
    MinValue,
)
from .results import Results
from .summary import RowSummary, Score, compute_application_mean, find_best_scores
from .units import RATIO_UNIT, format_quantity

STATUS_LABELS = {True: "ok", False: "MISSED", None: "not measured"}


@dataclass(frozen=True)
class Check:
    subject: str
    unit: str
    value: float | None
    minimum: float | None = None
    maximum: float | None = None

    @property
    def is_met(self) -> bool | None:
        """None if the value or the baseline of its limit was not measured."""
        if self.value is not None and self.minimum is not None:
            return self.value >= self.minimum
        if self.value is not None and self.maximum is not None:
            return self.value <= self.maximum
        return None

    def format_cells(self) -> list[str]:
        value, minimum, maximum = (
            "" if number is None else prefix + format_quantity(number, self.unit)
            for prefix, number in (("", self.value), ("≥ ", self.minimum), ("≤ ", self.maximum))
        )
        return [self.subject, value, minimum or maximum, STATUS_LABELS[self.is_met]]


def check_application(floor: ApplicationFloor, goro: Score, native: Score | None) -> Iterator[Check]:
    speed_ratio = goro.compute_ratio(native) if native else None
    yield Check("over native, equal cores", RATIO_UNIT, speed_ratio, minimum=floor.min_speed_ratio)
    goro_cpu, native_cpu = goro.get_cpu_score(), native.get_cpu_score() if native else None
    cpu_ratio = native_cpu.compute_ratio(goro_cpu) if goro_cpu and native_cpu else None
    yield Check("CPU time / native", RATIO_UNIT, cpu_ratio, maximum=floor.max_cpu_ratio)


def check_floor(floor: Floor, summary: RowSummary, results: Results) -> Iterator[Check]:
    goro = summary.scores.get(GORO)
    if goro is None:
        yield Check("value", "", None)
        return
    unit = goro.series.unit
    match floor:
        case MinRatio(runtime, ratio):
            subject = f"over {RUNTIME_LABELS[runtime]}"
            yield Check(subject, RATIO_UNIT, summary.compute_goro_ratio(runtime), minimum=ratio)
        case ApplicationFloor() if goro.series.is_speed:
            run_sets = results.workloads[summary.workload.name]
            run_sets = [runs for runs in run_sets if runs.core_count == goro.runs.core_count]
            yield from check_application(floor, goro, find_best_scores(run_sets, goro.metric).get(NATIVE))
        case MaxValue(limit, limit_per_core):
            yield Check("value", unit, goro.value, maximum=limit + limit_per_core * goro.runs.core_count)
        case MinValue(limit):
            yield Check("value", unit, goro.value, minimum=limit)
        case MaxCost(bounds):
            native = summary.scores.get(NATIVE)
            maximum = max(factor * native.value + offset for factor, offset in bounds) if native else None
            yield Check(f"value (native: {native or 'none'})", unit, goro.value, maximum=maximum)
        case MaxMultiple(factor, workload, metric, runtime):
            baseline = find_best_scores(results.workloads.get(workload, []), metric).get(runtime)
            multiple = baseline.compute_ratio(goro) if baseline else None
            yield Check(f"multiple of {workload}", RATIO_UNIT, multiple, maximum=factor)


def check_floors(summaries: list[RowSummary], results: Results) -> list[tuple[str, str, Check]]:
    """Returns (workload name, metric, check) for every floor of the measured workloads."""
    checks = [
        (summary.workload.name, summary.row.metric, check)
        for summary in summaries
        for floor in summary.row.floors
        for check in check_floor(floor, summary, results)
    ]
    if mean := compute_application_mean(summaries, is_extended_only=True):
        check = Check(mean.title, RATIO_UNIT, mean.ratio, minimum=MIN_EXTENDED_GEOMETRIC_MEAN)
        checks.append(("apps-extended", "result", check))
    return checks


def render_checks(checks: list[tuple[str, str, Check]]) -> str:
    grid = [["workload", "metric", "check", "goro", "floor", ""]]
    grid += [[name, metric, *check.format_cells()] for name, metric, check in checks]
    statuses = [check.is_met for _, _, check in checks]
    totals = ", ".join(f"{statuses.count(status)} {label.lower()}" for status, label in STATUS_LABELS.items())
    return f"## Floors\n\n{table.format_text(grid)}\n\nFloors: {totals}.\n"
