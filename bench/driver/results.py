"""The measured values, and their JSON file.

Files of FORMAT must remain readable. Its keys are fixed, so they are spelled out here rather than derived
from the field names.
"""

import json
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any

from .model import UsageError

FORMAT = "goro-bench-1"


@dataclass
class Series:
    """The values of one metric, one per round."""

    unit: str
    values: list[float]

    @property
    def is_higher_better(self) -> bool:
        return self.unit.endswith(("/s", "/CPU-s")) or self.unit in ("threads", "%", "dumps")

    @property
    def is_speed(self) -> bool:
        return self.unit == "ns" or self.unit.endswith(("/s", "/CPU-s"))

    @property
    def median(self) -> float:
        return median(self.values)

    @property
    def relative_half_range(self) -> float:
        return (max(self.values) - min(self.values)) / 2 / self.median if self.median else 0


@dataclass
class RunSet:
    """The runs of one workload on one runtime with one core count."""

    runtime: str
    core_count: int
    metrics: dict[str, Series] = field(default_factory=dict)
    histograms: dict[str, dict[int, int]] = field(default_factory=dict)  # bucket lower bound in ns: count
    failure: str = ""
    skip_reason: str = ""

    def merge(self, other: "RunSet") -> None:
        for name, series in other.metrics.items():
            self.metrics.setdefault(name, Series(series.unit, [])).values.extend(series.values)
        for name, buckets in other.histograms.items():
            totals = self.histograms.setdefault(name, {})
            for lower_bound, count in buckets.items():
                totals[lower_bound] = totals.get(lower_bound, 0) + count
        self.failure, self.skip_reason = other.failure, other.skip_reason


@dataclass
class Results:
    metadata: dict[str, str]
    workloads: dict[str, list[RunSet]] = field(default_factory=dict)

    def list_failed_workloads(self) -> list[str]:
        return [name for name, run_sets in self.workloads.items() if any(runs.failure for runs in run_sets)]


def encode_run_set(runs: RunSet) -> dict[str, Any]:
    return {
        "contender": runs.runtime,
        "cores": runs.core_count,
        "figures": {name: {"unit": s.unit, "values": s.values} for name, s in runs.metrics.items()},
        "histograms": runs.histograms,
        "failure": runs.failure,
        "skipped": runs.skip_reason,
    }


def decode_run_set(data: dict[str, Any]) -> RunSet:
    metrics = {
        name: Series(str(series["unit"]), [float(value) for value in series["values"]])
        for name, series in data["figures"].items()
        if series["values"]
    }
    histograms = {
        name: {int(lower_bound): int(count) for lower_bound, count in buckets.items()}
        for name, buckets in data["histograms"].items()
    }
    failure, skip_reason = str(data["failure"]), str(data["skipped"])
    return RunSet(str(data["contender"]), int(data["cores"]), metrics, histograms, failure, skip_reason)


def save_results(results: Results, path: Path) -> None:
    workloads = {name: list(map(encode_run_set, run_sets)) for name, run_sets in results.workloads.items()}
    data = {"format": FORMAT, "about": results.metadata, "workloads": workloads}
    temporary_path = path.with_suffix(".tmp")
    temporary_path.write_text(json.dumps(data, indent=1) + "\n")
    temporary_path.replace(path)


def load_results(path: Path) -> Results:
    try:
        data = json.loads(path.read_text())
        if data["format"] != FORMAT:
            raise UsageError(f"{path} has the format {data['format']}; expected {FORMAT}")
        return Results(
            {key: str(value) for key, value in data["about"].items()},
            {name: list(map(decode_run_set, run_sets)) for name, run_sets in data["workloads"].items()},
        )
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from error
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise UsageError(f"{path} is not a benchmark result file") from error
