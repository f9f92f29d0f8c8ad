"""Runs in gdb, after goro.py. Compares the names that goro.py uses with the library's debug information."""

import ast
import sys
from pathlib import Path

import gdb

# The members that goro.py reads, by the path from the debug table to their structure.
MEMBERS = {
    "": "threads g_table m_table entry_return_pc resume_return_pc outermost_pc slot_bytes slab_slots "
    "lock_reasons permit_parked form_interrupted",
    "threads": "main default_name",
    "threads.main": "g tid extra is_alive",
    "threads.main.extra": "name has_name",
    "threads.main.g": "slot context m locked_m permit is_next",
    "threads.main.g.context": "frame form control",
    "threads.main.g.context.frame": "arg rsp rax",
    "threads.main.g.context.control": "fs",
    "g_table": "slab_count slabs",
    "g_table.slabs": "slots resident",
    "m_table": "all",
    "m_table.all": "next tid clear_tid service_function stacks stack_top g dedicated",
    "m_table.all.dedicated": "lock_reasons",
}

# `info goroutines` derives these from the LOCK_* constants.
LOCK_REASON_NAMES = (
    "affinity, priority, memory policy, no new privs, namespaces, own files, seccomp, credentials, "
    "other state, children, shared mutex, observed, io uring, requested, kernel mode, trying"
)

script = sys.modules["__main__"]


def get_member_types(structure: gdb.Type) -> dict[str | None, gdb.Type]:
    """Dereferences pointers and arrays, and includes the members of anonymous structures and unions."""
    while structure.strip_typedefs().code in (gdb.TYPE_CODE_PTR, gdb.TYPE_CODE_ARRAY):
        structure = structure.strip_typedefs().target()
    members: dict[str | None, gdb.Type] = {}
    for field in structure.fields():
        assert field.type is not None
        members |= {field.name: field.type} if field.name else get_member_types(field.type)
    return members


def assert_member_exists(path: str) -> None:
    structure = script.get_debug_table().type
    for name in filter(None, path.split(".")):
        members = get_member_types(structure)
        assert name in members, f"{path}: the library has no member {name}"
        structure = members[name]


def list_string_subscripts() -> set[str]:
    return {
        node.slice.value
        for node in ast.walk(ast.parse(Path("libgoro.so-gdb.py").read_text()))
        if isinstance(node, ast.Subscript)
        and isinstance(node.ctx, ast.Load)
        and isinstance(node.slice, ast.Constant)
        and isinstance(node.slice.value, str)
    }


def check_names() -> None:
    listed = {name for names in MEMBERS.values() for name in names.split()}
    used = list_string_subscripts()
    assert listed == used, f"only in MEMBERS: {listed - used}; only in goro.py: {used - listed}"
    paths = [f"{path}.{name}" for path, names in MEMBERS.items() for name in names.split()]
    paths += [f"threads.main.g.context.frame.{name}" for name in script.OTHER_REGISTERS]
    for path in paths:
        assert_member_exists(path)
    reason_names = ", ".join(script.get_lock_reason_names(-1))
    assert reason_names == LOCK_REASON_NAMES, f"unexpected lock reasons: {reason_names}"
    print(f"all {len(paths)} members exist")


check_names()
