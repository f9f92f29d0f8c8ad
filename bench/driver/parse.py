"""Parses the output of a workload. Raises ValueError if it is malformed."""

import math

from .model import CPU_PER_OPERATION, CPU_PER_RUN
from .results import RunSet, Series

NANOSECONDS_PER_UNIT = {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}


def parse_quantity(text: str) -> Series:
    """Parses "VALUE UNIT [comment]", and converts a time to nanoseconds."""
    number, unit, *_ = text.split()
    value = float(number)
    if not math.isfinite(value) or value < 0:
        raise ValueError(text)
    if unit in NANOSECONDS_PER_UNIT:
        return Series("ns", [value * NANOSECONDS_PER_UNIT[unit]])
    return Series(unit, [value])


def parse_program_output(output: str, run: RunSet) -> None:
    """support/bench.h describes the format."""
    for line in output.splitlines():
        name, text = line.split(maxsplit=1)
        if name.endswith(".histogram"):
            buckets = (bucket.split(":") for bucket in text.split())
            run.histograms[name.removesuffix(".histogram")] = {int(ns): int(count) for ns, count in buckets}
        else:
            run.metrics[name] = parse_quantity(text)


def parse_script_output(output: str, run: RunSet) -> None:
    """tests/apps/common.sh describes the format. The last line is the result: "NAME: VALUE UNIT"."""
    *other_lines, last_line = output.strip().split("\n")
    run.metrics["result"] = parse_quantity(last_line.partition(": ")[2])
    fields = {key: text for key, _, text in (line.partition(": ") for line in other_lines)}
    if "p99" in fields:
        run.metrics["latency.p99"] = parse_quantity(fields["p99"])
    if "cpu" in fields:
        cpu_time = run.metrics[CPU_PER_RUN] = parse_quantity(fields["cpu"])
        if operation_count := int(fields.get("operations", 0)):
            run.metrics[CPU_PER_OPERATION] = Series("ns", [cpu_time.median / operation_count])
