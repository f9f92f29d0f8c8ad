"""Draws the SVG charts of the documentation."""

from . import histogram
from .catalog import GROUP_TITLES
from .model import GORO, NATIVE, RUNTIME_LABELS
from .results import Results
from .summary import RowSummary
from .svg import MARGIN, WIDTH, Canvas
from .units import format_quantity, format_ratio

TOP = 72
BAR_LEFT, BAR_LENGTH, BAR_PITCH = 340, 280, 18
PLOT_LEFT, PLOT_WIDTH, PLOT_PITCH = 90, 570, 30


def draw_speed_bars(title: str, subtitle: str, summaries: list[RowSummary], footnote: str) -> str:
    canvas = Canvas(title, subtitle)
    y = TOP
    for summary in summaries:
        canvas.add_rectangle(MARGIN, y, WIDTH - 2 * MARGIN, 1, "rule")
        y += 8
        canvas.add_text(MARGIN, y + 12, summary.row.title)
        native = summary.scores[NATIVE]
        speeds = {runtime: score.compute_ratio(native) or 0 for runtime, score in summary.scores.items()}
        for runtime, speed in speeds.items():
            length = max(BAR_LENGTH * speed / max(*speeds.values(), 1), 1)
            label = str(summary.scores[runtime])
            if runtime != NATIVE:
                label += f" ({format_ratio(speed)})"
            canvas.add_text(BAR_LEFT - 8, y + 12, RUNTIME_LABELS[runtime], "note end")
            canvas.add_rectangle(BAR_LEFT, y + 1, length, BAR_PITCH - 4, runtime)
            canvas.add_text(BAR_LEFT + length + 6, y + 12, label, "strong" if runtime == GORO else "")
            y += BAR_PITCH
        y += 6
    return canvas.render(y, footnote)


def draw_latency_histograms(histograms: list[histogram.Histogram], footnote: str) -> str:
    canvas = Canvas(
        GROUP_TITLES["handoff"],
        "From one thread blocking in the kernel to the next one running. Left is faster.",
    )
    bin_width = PLOT_WIDTH / histogram.BIN_COUNT
    y = TOP
    for plot in histograms:
        canvas.add_text(MARGIN, y + 14, plot.title, "strong")
        y += 22
        height = PLOT_PITCH * len(plot.counts)
        for index, decade in enumerate(histogram.DECADES):
            x = PLOT_LEFT + index * histogram.BUCKETS_PER_DECADE * bin_width
            canvas.add_rectangle(x, y, 1, height + 3, "rule")
            canvas.add_text(x, y + height + 17, format_quantity(10**decade, "ns"), "note middle")
        for runtime, counts in plot.counts.items():
            y += PLOT_PITCH
            canvas.add_rectangle(PLOT_LEFT, y, PLOT_WIDTH, 1, "rule")
            canvas.add_text(PLOT_LEFT - 8, y - 6, RUNTIME_LABELS[runtime], "note end")
            median = f"p50 {plot.summary.scores[runtime]}"
            canvas.add_text(PLOT_LEFT + PLOT_WIDTH + 14, y - 6, median, "strong" if runtime == GORO else "")
            for bin_index, count in enumerate(counts):
                if count:
                    bar_height = max((PLOT_PITCH - 5) * count / max(counts), 1.5)
                    canvas.add_rectangle(
                        PLOT_LEFT + bin_index * bin_width + 1,
                        y - bar_height,
                        bin_width - 1,
                        bar_height,
                        runtime,
                    )
        y += 28
    return canvas.render(y - 6, footnote)


def draw_charts(summaries: list[RowSummary], results: Results) -> dict[str, str]:
    """Returns the SVG text by file name, for each chart that has data."""
    footnote = "; ".join(
        results.metadata[key] for key in ("machine", "system", "go") if key in results.metadata
    )
    charts = {}
    for group, subtitle in [
        ("switch", "Time per operation, and speed relative to native threads. Longer is faster."),
        ("server", "An echo server on loopback. Longer is better."),
        ("apps", "Unmodified programs, and their speed relative to native threads. Longer is faster."),
    ]:
        comparable = [
            summary
            for summary in summaries
            if summary.is_primary and NATIVE in summary.scores and len(summary.scores) > 1
        ]
        if members := [summary for summary in comparable if summary.workload.group == group]:
            charts[f"{group}.svg"] = draw_speed_bars(GROUP_TITLES[group], subtitle, members, footnote)
    if histograms := histogram.collect_histograms(summaries):
        # The chart shows the scenarios of one call; the report has all calls.
        call = histograms[0].summary.workload.options["call"]
        plots = [plot for plot in histograms if plot.summary.workload.options["call"] == call]
        charts["handoff.svg"] = draw_latency_histograms(plots, footnote)
    return charts
