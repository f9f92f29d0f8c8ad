"""Finds and checks the workload programs, the library and the Go compiler."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from .catalog import BENCH_DIRECTORY
from .model import UsageError, Workload

GO_PROGRAM = "go-workloads"


def capture_output(*arguments: str, **environment: str) -> str:
    try:
        process = subprocess.run(
            arguments,
            env=os.environ | environment,
            cwd=BENCH_DIRECTORY / "go",
            capture_output=True,
            timeout=600,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise UsageError(f"cannot run {arguments[0]}: {error}") from error
    if process.returncode != 0:
        raise UsageError(f"{' '.join(arguments)} failed:\n{process.stderr.decode(errors='replace').strip()}")
    return process.stdout.decode(errors="replace").strip()


def check_programs(program_directory: Path, workloads: Sequence[Workload]) -> None:
    for workload in workloads:
        if not workload.is_script and not (program_directory / workload.program).is_file():
            raise UsageError(
                f"{program_directory / workload.program} is missing: build first, or pass --build-dir"
            )


def check_library(library: Path) -> None:
    if not library.is_file():
        raise UsageError(f"{library} is missing: build it, or pass --library or --without goro")
    # The loader only warns about a library that it cannot load, so native threads would be measured as goro.
    if str(library) not in capture_output("cat", "/proc/self/maps", LD_PRELOAD=str(library)):
        raise UsageError(
            f"{library} cannot be preloaded: it must be a library, with no ' ' or ':' in its path"
        )


def find_go() -> str | None:
    name = os.environ.get("GO") or "go"
    path = shutil.which(name)
    if not path and name != "go":
        raise UsageError(f"GO={name} is not an executable")
    return os.path.abspath(path) if path else None


def build_go_workloads(go: str, program_directory: Path) -> str:
    """Returns the version of Go."""
    capture_output(
        go, "build", "-buildvcs=false", "-o", str(program_directory / GO_PROGRAM), ".", CGO_ENABLED="0"
    )
    return capture_output(go, "env", "GOVERSION")


def get_source_revision() -> str:
    try:
        return capture_output("git", "describe", "--always", "--dirty")
    except UsageError:
        return "unknown"
