"""The command-line interface."""

import argparse
import os
import signal
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from . import catalog, charts, compare, floors, machine, prerequisites, report, table
from .measure import measure_workload
from .model import GO, GORO, RUNTIME_LABELS, UsageError, Workload
from .plan import Plan
from .progress import Progress
from .results import Results, load_results, save_results
from .selection import select_workloads
from .summary import summarize_results

USAGE = """bench/run [OPTIONS] [WORKLOAD ...]
       bench/run [OPTIONS] handoff
       bench/run compare BEFORE.json AFTER.json [--check]
       bench/run report RESULTS.json [--output DIR] [--check]"""
DESCRIPTION = """Runs workloads natively, under goro and in Go, and writes a table, JSON and SVG charts.
`report` regenerates the table and the charts from the JSON."""
EPILOG = """GO names the Go compiler (default: go). Files for disk I/O go in TMPDIR (default: /var/tmp).
Exit status: 1 if a workload failed or, with --check, missed a floor; 2 for invalid usage."""


def parse_positive_integer(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"expected a positive integer, got '{text}'")
    return int(text)


def parse_arguments(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "bench/run", USAGE, DESCRIPTION, EPILOG, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add_argument = parser.add_argument
    add_argument(
        "operands", nargs="*", metavar="WORKLOAD", help="a name, a group or a pattern such as 'file-*'"
    )
    add_argument("--list", action="store_true", help="list the workloads and their programs")
    add_argument("--quick", action="store_true", help="one short round of the main workloads")
    add_argument(
        "--check",
        action="store_true",
        help="print the floors and fail if one is missed; with compare, fail if `switch` lost over 10%%",
    )
    add_argument("--rounds", type=parse_positive_integer, metavar="N", help="run exactly this many rounds")
    add_argument("--cores", type=parse_positive_integer, metavar="N", help="cores to use (default: 2)")
    add_argument(
        "--timeout",
        type=parse_positive_integer,
        default=120,
        metavar="S",
        help="seconds allowed per run (default: 120)",
    )
    add_argument(
        "--without", action="append", default=[], choices=RUNTIME_LABELS, help="exclude a runtime; repeatable"
    )
    add_argument(
        "--build-dir",
        type=Path,
        default=catalog.BENCH_DIRECTORY.parent / "build",
        metavar="DIR",
        help="(default: build)",
    )
    add_argument(
        "--library",
        type=Path,
        metavar="FILE",
        help="the libgoro.so to measure (default: the build directory's)",
    )
    add_argument("--output", type=Path, metavar="DIR", help="(default: bench-results in the build directory)")
    return parser.parse_intermixed_args(arguments)


def format_workload_list(workloads: Sequence[Workload]) -> str:
    rows = [["workload", "group", "program", "description"]]
    for workload in workloads:
        arguments = [f"{name}={value}" for name, value in workload.environment.items()]
        arguments += [workload.program, *(f"{name}={value}" for name, value in workload.options.items())]
        rows.append([workload.name, workload.group, " ".join(arguments), workload.rows[0].title])
    return table.format_text(rows)


def select_cpus(core_count: int | None) -> tuple[int, ...]:
    allowed_cpus = sorted(os.sched_getaffinity(0))
    if core_count and core_count > len(allowed_cpus):
        raise UsageError(f"--cores {core_count}: only {len(allowed_cpus)} are available")
    return tuple(allowed_cpus[: core_count or 2])


def create_plan(options: argparse.Namespace, workloads: Sequence[Workload]) -> tuple[Plan, Results]:
    program_directory = options.build_dir.resolve() / "bench"
    library = (options.library or options.build_dir / "libgoro.so").resolve()
    cpus = select_cpus(options.cores)
    runtimes = {name for workload in workloads for name in workload.runtimes} - set(options.without)
    metadata = machine.describe_machine()

    prerequisites.check_programs(program_directory, workloads)
    if GORO in runtimes:
        prerequisites.check_library(library)
        origin = "from --library, with the workloads" if options.library else "with the sources"
        metadata["goro"] = f"{library.name}, {origin} at {prerequisites.get_source_revision()}"
    if GO in runtimes:
        if go := prerequisites.find_go():
            metadata["go"] = prerequisites.build_go_workloads(go, program_directory)
        else:
            print("bench/run: skipping Go: no go on PATH, and GO is unset", file=sys.stderr)
            runtimes.remove(GO)
    if not runtimes:
        raise UsageError("--without excludes every runtime")

    metadata["run"] = f"{'quick pass' if options.quick else 'full length'}, on {len(cpus)} of the CPUs"
    metadata["date"] = time.strftime("%Y-%m-%d %H:%M %Z")
    plan = Plan(
        program_directory, library, frozenset(runtimes), cpus, options.quick, options.rounds, options.timeout
    )
    return plan, Results(metadata)


def write_report(results: Results, output_directory: Path, stem: str, should_check: bool) -> int:
    """Prints the report and writes its files. Returns the exit status."""
    summaries = summarize_results(results)
    print(report.render_report(summaries, results))
    files = {f"{stem}.md": report.render_report(summaries, results, is_markdown=True)}
    files |= charts.draw_charts(summaries, results)
    checks = floors.check_floors(summaries, results) if should_check else []
    if should_check:
        floor_table = files[f"{stem}-floors.txt"] = floors.render_checks(checks)
        print(floor_table)
    for name, text in files.items():
        (output_directory / name).write_text(text, encoding="utf-8")
    print(f"Wrote {', '.join(files)} to {output_directory}")
    has_missed_floor = any(check.is_met is False for _, _, check in checks)
    return int(has_missed_floor or bool(results.list_failed_workloads()))


def compare_files(before_path: Path, after_path: Path, should_check: bool) -> int:
    """Returns the exit status."""
    before, after = load_results(before_path), load_results(after_path)
    print(compare.render_comparison(before, after), end="")
    if should_check and (regressions := compare.list_switch_regressions(before, after)):
        print(
            f"MISSED: below {compare.MIN_SWITCH_SPEED_RATIO}x of the earlier speed: {', '.join(regressions)}"
        )
        return 1
    return 0


def run_suite(options: argparse.Namespace, workloads: Sequence[Workload]) -> int:
    plan, results = create_plan(options, workloads)
    output_directory = options.output or options.build_dir / "bench-results"
    output_directory.mkdir(parents=True, exist_ok=True)
    path = output_directory / ("handoff.json" if options.operands == ["handoff"] else "results.json")
    progress = Progress(len(workloads))
    is_interrupted = False
    try:
        for workload in workloads:
            progress.start_workload(workload.name)
            run_sets = results.workloads[workload.name] = plan.create_run_sets(workload)
            measure_workload(plan, workload, run_sets, progress.show_detail)
            save_results(results, path)
    except KeyboardInterrupt:
        is_interrupted = True
        results.metadata["run"] += ", interrupted"
        save_results(results, path)
    progress.replace_line("")
    status = write_report(results, output_directory, path.stem, options.check)
    print(f"The values of every run are in {path}")
    return 130 if is_interrupted else status


def run_subcommand(options: argparse.Namespace) -> int:
    match options.operands:
        case ["compare", before, after]:
            return compare_files(Path(before), Path(after), options.check)
        case ["report", file]:
            results, output_directory = load_results(Path(file)), options.output or Path(file).parent
            output_directory.mkdir(parents=True, exist_ok=True)
            return write_report(results, output_directory, Path(file).stem, options.check)
        case ["compare", *_]:
            raise UsageError("compare takes two result files")
        case ["report", *_]:
            raise UsageError("report takes one result file")
    workloads = select_workloads(options.operands, options.quick)
    if options.list:
        print(format_workload_list(workloads))
        return 0
    return run_suite(options, workloads)


def main(arguments: Sequence[str]) -> int:
    # A workload runs in its own session, so the driver must terminate it before exiting.
    for signal_number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(signal_number, signal.default_int_handler)
    try:
        return run_subcommand(parse_arguments(arguments))
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (UsageError, OSError) as error:
        print(f"bench/run: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
