"""Reads the object files of static libraries that Meson has built without LTO."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

SOURCE_ROOT = Path(__file__).resolve().parents[3]


@dataclass(frozen=True)
class ObjectFile:
    source: str  # relative to SOURCE_ROOT
    path: Path
    imports: set[str]
    functions: set[str]
    variables: set[str]


def run_tool(*command: str | Path) -> str:
    environment = {**os.environ, "LC_ALL": "C"}
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, env=environment).stdout


def read_object_file(source: Path, path: Path) -> ObjectFile:
    result = ObjectFile(str(source.relative_to(SOURCE_ROOT)), path, set(), set(), set())
    for line in run_tool("nm", "-g", "-P", path).splitlines():
        name, kind = line.split()[:2]
        (result.imports if kind in "Uvw" else result.functions if kind in "TW" else result.variables).add(
            name
        )
    return result


def read_archives(build_directory: str, archives: list[str]) -> list[ObjectFile]:
    build = Path(build_directory).resolve()
    commands = json.loads((build / "compile_commands.json").read_text())
    objects: list[ObjectFile] = []
    for archive in archives:
        object_directory = Path(f"{archive}.p").resolve()
        members = [command for command in commands if (build / command["output"]).parent == object_directory]
        if not members:
            raise SystemExit(f"{build}/compile_commands.json lists no object file of {archive}")
        objects += (read_object_file((build / m["file"]).resolve(), build / m["output"]) for m in members)
    return objects
