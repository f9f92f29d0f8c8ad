"""Hand-off latency histograms, on a common logarithmic axis."""

import math
from dataclasses import dataclass

from .model import RUNTIME_LABELS
from .summary import RowSummary
from .units import format_quantity

BUCKETS_PER_DECADE = 5  # as in support/samples.c
DECADES = range(2, 9)  # 100 ns to 100 ms
BIN_COUNT = (len(DECADES) - 1) * BUCKETS_PER_DECADE
BARS = " ▁▂▃▄▅▆▇█"


@dataclass(frozen=True)
class Histogram:
    title: str
    summary: RowSummary
    counts: dict[str, list[int]]  # by runtime, BIN_COUNT each


def assign_bins(buckets: dict[int, int]) -> list[int]:
    """Samples outside the axis are counted in the first or the last bin."""
    counts = [0] * BIN_COUNT
    for lower_bound, count in buckets.items():
        bin_index = round((math.log10(max(lower_bound, 1)) - DECADES[0]) * BUCKETS_PER_DECADE)
        counts[min(max(bin_index, 0), BIN_COUNT - 1)] += count
    return counts


def collect_histograms(summaries: list[RowSummary]) -> list[Histogram]:
    return [
        Histogram(
            summary.row.title.removesuffix(": p50"),
            summary,
            {
                name: assign_bins(score.runs.histograms.get("handoff", {}))
                for name, score in summary.scores.items()
            },
        )
        for summary in summaries
        if summary.row.metric == "handoff.p50" and summary.scores
    ]


def format_text(histograms: list[Histogram]) -> str:
    axis = "".join(
        f"|{format_quantity(10**decade, 'ns')}".ljust(2 * BUCKETS_PER_DECADE) for decade in DECADES
    )
    text = []
    for histogram in histograms:
        text += ["", histogram.title, " " * 10 + axis.rstrip()]
        for runtime, counts in histogram.counts.items():
            max_count = max(*counts, 1)
            bars = "".join(2 * BARS[math.ceil(count / max_count * (len(BARS) - 1))] for count in counts)
            text.append(f"  {RUNTIME_LABELS[runtime]:8}{bars}  {sum(counts):,} samples")
    return "\n".join(text[1:])
