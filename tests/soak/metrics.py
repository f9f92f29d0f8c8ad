"""Samples a process's resource usage from /proc, and defines how much growth counts as a leak."""

import os
from dataclasses import dataclass
from pathlib import Path
from statistics import median


class SoakError(Exception):
    """The program under test failed a check."""


@dataclass(frozen=True)
class Metric:
    name: str
    absolute_tolerance: int
    relative_tolerance: float

    def get_limit(self, baseline: float) -> float:
        return baseline + self.absolute_tolerance + self.relative_tolerance * baseline


# Under load each metric varies with the number of requests in flight, so each has a tolerance.
METRICS = (
    Metric("memory (KiB)", 4096, 0.05),  # resident pages and page tables
    Metric("mappings", 32, 0.05),
    Metric("descriptors", 16, 0),
    Metric("kernel threads", 8, 0.25),
)
Sample = tuple[int, ...]


def read_sample(pid: int) -> Sample:
    proc_directory = Path("/proc", str(pid))
    lines = map(str.split, (proc_directory / "status").read_text().splitlines())
    status = {fields[0]: fields[1] for fields in lines if len(fields) > 1}
    if "VmRSS:" not in status:
        raise SoakError(f"{status['Name:']} has exited")
    return (
        int(status["VmRSS:"]) + int(status["VmPTE:"]),
        (proc_directory / "maps").read_bytes().count(b"\n"),
        len(os.listdir(proc_directory / "fd")),
        int(status["Threads:"]),
    )


def get_median_sample(samples: list[Sample]) -> Sample:
    return tuple(round(median(column)) for column in zip(*samples, strict=True))


def find_exceeded_metrics(before: Sample, after: Sample) -> list[str]:
    return [
        metric.name
        for metric, initial, final in zip(METRICS, before, after, strict=True)
        if final > metric.get_limit(initial)
    ]


def compare_samples(title: str, before: Sample, after: Sample) -> list[str]:
    """Prints both samples, and returns an error message for each metric that exceeds its limit."""
    for metric, initial, final in zip(METRICS, before, after, strict=True):
        limit = metric.get_limit(initial)
        print(f"  {title:8} {metric.name:15} {initial:8} -> {final:8}   limit {limit:8.0f}")
    return [f"{title}: {name} exceeds its limit" for name in find_exceeded_metrics(before, after)]
