"""Selects workloads by name, glob pattern or group."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from .catalog import EXTENDED_APPLICATIONS, GROUP_TITLES, WORKLOADS
from .model import UsageError, Workload

GROUP_ALIASES = {"harm": "overhead"}


def find_names(pattern: str, is_quick: bool) -> set[str]:
    group = GROUP_ALIASES.get(pattern, pattern)
    if group in GROUP_TITLES:
        return {w.name for w in WORKLOADS if w.group == group and (w.in_quick_pass or not is_quick)}
    if pattern == "apps-extended":
        return {w.name for w in WORKLOADS if w.name in EXTENDED_APPLICATIONS}
    return {w.name for w in WORKLOADS if fnmatchcase(w.name, pattern)}


def select_workloads(patterns: Sequence[str], is_quick: bool) -> list[Workload]:
    """`is_quick` reduces groups to their quick subset; it does not affect names or glob patterns."""
    selected_names: set[str] = set()
    for pattern in patterns or GROUP_TITLES:
        names = find_names(pattern, is_quick)
        if not names:
            raise UsageError(f"no workload or group matches '{pattern}'; --list shows them")
        selected_names |= names
    return [workload for workload in WORKLOADS if workload.name in selected_names]
