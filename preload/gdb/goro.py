"""gdb commands for a program under goro, in which gdb's own thread list has only the Ms.

The script never writes to the inferior, so it also works on core files. To show a goroutine, it makes an M's
innermost frame unwind into the syscall entry, whose unwind rules restore the goroutine's saved registers.
"""

from __future__ import annotations

import contextlib
import functools
import itertools
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, cast

import gdb
import gdb.unwinder

PAGE_BYTES = 4096
SCHEDULER_STACK_BYTES = 64 << 10
ARGUMENT_REGISTERS = ("rdi", "rsi", "rdx", "r10", "r8", "r9")
OTHER_REGISTERS = ("rax", "rbx", "rcx", "rbp", "r11", "r12", "r13", "r14", "r15")


@functools.cache
def find_debug_table() -> gdb.Value | None:
    """Returns the table of debug_table.c, or None if the library is not loaded."""
    for objfile in gdb.objfiles():
        if "libgoro" in (objfile.filename or "") and (
            symbol := objfile.lookup_global_symbol("goro_debug_table")
        ):
            return symbol.value()
    return None


def get_debug_table() -> gdb.Value:
    table = find_debug_table()
    if table is None:
        raise gdb.GdbError("libgoro.so is not loaded, or has been stripped of its debug information.")
    return table


def iterate_ms() -> Iterator[gdb.Value]:
    m = get_debug_table()["m_table"]["all"]
    while m:
        yield m
        m = m["next"]


def find_gdb_thread(m: gdb.Value) -> gdb.InferiorThread | None:
    tid = int(m["tid"])
    return next((thread for thread in gdb.selected_inferior().threads() if thread.ptid[1] == tid), None)


def find_host_thread() -> gdb.InferiorThread:
    """Returns a service M's thread. Another M may be in main, past which gdb does not unwind."""
    services = (find_gdb_thread(m) for m in iterate_ms() if m["service_function"] and m["clear_tid"])
    return next(filter(None, services), gdb.selected_thread())


def is_on_scheduler_stack(m: gdb.Value, sp: int) -> bool:
    return bool(m["clear_tid"]) and 0 <= int(m["stack_top"]) - sp <= SCHEDULER_STACK_BYTES


def read_register(frame: gdb.Frame | gdb.PendingFrame, name: str) -> int:
    return int(frame.read_register(name)) % 2**64


@contextlib.contextmanager
def preserve_selection() -> Iterator[None]:
    thread, level = gdb.selected_thread(), gdb.selected_frame().level()
    try:
        yield
    finally:
        if thread.is_valid() and thread.is_stopped():
            thread.switch()
            frame: gdb.Frame | None = gdb.newest_frame()
            while frame and frame.level() < level:
                frame = frame.older()
            (frame or gdb.newest_frame()).select()


@functools.cache
def load_syscall_names() -> dict[int, str]:
    with (
        contextlib.suppress(OSError),
        open(f"{gdb.parameter('data-directory')}/syscalls/amd64-linux.xml") as file,
    ):
        return {int(number): name for name, number in re.findall(r'name="(\w+)" number="(\d+)"', file.read())}
    return {}


@dataclass(frozen=True)
class Goroutine:
    thread: gdb.Value  # a pointer to its struct thread

    @property
    def g(self) -> gdb.Value:
        return self.thread["g"]

    @property
    def id(self) -> int:
        return int(self.g["slot"]) + 1

    @property
    def tid(self) -> int:
        return int(self.thread["tid"])

    @property
    def saved_frame(self) -> gdb.Value:
        return self.g["context"]["frame"]

    def get_name(self) -> str:
        """Returns the name in quotes, with control characters escaped."""
        extra = self.thread["extra"]
        array = extra["name"] if extra and extra["has_name"] else get_debug_table()["threads"]["default_name"]
        text = read_memory(int(array.address), array.type.sizeof).partition(b"\0")[0].decode(errors="replace")
        escaped = (c if c.isprintable() and c != "\\" else ascii(c)[1:-1] for c in text)
        return '"' + "".join(escaped).replace('"', '\\"') + '"'

    def find_kernel_thread(self) -> gdb.InferiorThread | None:
        return find_gdb_thread(self.g["m"]) if self.g["m"] else None

    def is_in_program(self) -> bool:
        """Whether its registers are in a CPU rather than in the G. Selects its kernel thread, if any."""
        thread = self.find_kernel_thread()
        if not thread:
            return False
        thread.switch()
        m, frame = self.g["m"], gdb.newest_frame()
        if int(m["stacks"]) <= read_register(frame, "rsp") < int(m["stack_top"]) - SCHEDULER_STACK_BYTES:
            # In goro's signal handler. The interrupted frame determines the result.
            while frame.type() != gdb.SIGTRAMP_FRAME and (caller := frame.older()):
                frame = caller
            frame = frame.older() or frame
            if frame.older() is None:  # the handler has saved the registers, and returns to context_resume
                return False
        return not is_on_scheduler_stack(m, read_register(frame, "rsp"))

    def describe_saved_state(self) -> str:
        if int(self.g["context"]["form"]) == int(get_debug_table()["form_interrupted"]):
            return "runnable"
        number = int(self.saved_frame["rax"])
        call = load_syscall_names().get(number, f"syscall {number}")
        if self.g["m"]:
            return f"in {call}"
        is_waiting = int(self.g["permit"]) == int(get_debug_table()["permit_parked"]) and not int(
            self.g["is_next"]
        )
        return f"waits in {call}" if is_waiting else "runnable"

    def get_lock_reasons(self) -> list[str]:
        locked_m = self.g["locked_m"]
        return get_lock_reason_names(int(locked_m["dedicated"]["lock_reasons"])) if locked_m else []


def get_lock_reason_names(reasons: int) -> list[str]:
    return [
        str(field.name).removeprefix("LOCK_").lower().replace("_", " ")
        for field in get_debug_table()["lock_reasons"].type.fields()
        if field.enumval.bit_count() == 1 and field.enumval & reasons
    ]


def read_memory(address: int, size: int) -> bytes:
    return bytes(gdb.selected_inferior().read_memory(address, size))


def iterate_goroutines() -> Iterator[Goroutine]:
    table = get_debug_table()
    main = table["threads"]["main"]
    if not main:
        raise gdb.GdbError(
            "There are no goroutines: the program has created no thread, or uses native threads."
        )
    slot_bytes, slab_slots = int(table["slot_bytes"]), int(table["slab_slots"])
    alive_offset = int(main["is_alive"].address) - int(main)
    for index in range(int(table["g_table"]["slab_count"])):
        slab = table["g_table"]["slabs"][index]
        start = int(slab["slots"])
        slots = read_memory(start, slot_bytes * slab_slots) if slab["resident"] else b""
        for offset in range(0, len(slots), slot_bytes):
            if slots[offset + alive_offset]:
                yield Goroutine(gdb.Value(start + offset).cast(main.type))


@dataclass(frozen=True)
class CallerOverride:
    """Makes the frame at `pc` and `sp` unwind into `goroutine`."""

    pc: int
    sp: int
    goroutine: Goroutine


class Unwinder:
    """Unwinds from an M's stack into the goroutine that the M currently runs.

    The syscall entry's unwind rules find the G that entered, but the M may since have switched Gs.
    """

    name = "goro"
    enabled = True
    caller_override: CallerOverride | None = None

    def __call__(self, pending_frame: gdb.PendingFrame) -> gdb.UnwindInfo | None:
        table = find_debug_table()
        if table is None:
            return None
        try:
            pc, sp = read_register(pending_frame, "rip"), read_register(pending_frame, "rsp")
        except gdb.error:
            return None
        if self.caller_override and (pc, sp) == (self.caller_override.pc, self.caller_override.sp):
            return self.create_unwind_info(pending_frame, self.caller_override.goroutine.g)
        if pc not in (int(table["entry_return_pc"]), int(table["resume_return_pc"])):
            return None
        m = next((m for m in iterate_ms() if is_on_scheduler_stack(m, sp)), None)
        if m is None:
            return None
        if not m["g"] or m["g"]["m"] != m:
            return self.create_unwind_info(pending_frame, None)
        return (
            None
            if int(m["g"]) == read_register(pending_frame, "rbx")
            else self.create_unwind_info(pending_frame, m["g"].dereference())
        )

    @staticmethod
    def create_unwind_info(frame: gdb.PendingFrame, g: gdb.Value | None) -> gdb.UnwindInfo:
        """Makes the frame's caller the syscall entry as entered by `g`. If `g` is None, ends the stack."""
        registers = dict.fromkeys(ARGUMENT_REGISTERS + OTHER_REGISTERS, 0)
        if g is None:
            registers |= {
                "rip": int(get_debug_table()["outermost_pc"]),
                "rsp": read_register(frame, "rsp") + PAGE_BYTES,
            }
        else:
            saved = g["context"]["frame"]
            registers |= {name: int(saved["arg"][i]) for i, name in enumerate(ARGUMENT_REGISTERS)}
            registers |= {name: int(saved[name]) for name in OTHER_REGISTERS}
            registers |= {
                "rip": int(get_debug_table()["entry_return_pc"]),
                "rsp": int(saved["rsp"]),
                "rbx": int(g.address),
            }
        info = frame.create_unwind_info(FrameId(frame.read_register("rsp"), frame.read_register("rip")))
        for name, value in registers.items():
            info.add_saved_register(name, gdb.Value(value).cast(frame.read_register(name).type))
        return info


@dataclass(frozen=True)
class FrameId:
    sp: gdb.Value
    pc: gdb.Value


class HostFrameFilter:
    """Omits the host M's frames from a goroutine's backtrace."""

    name = "goro"
    priority = 1000
    enabled = False

    def filter(self, frames: Iterator[Any]) -> Iterator[Any]:
        first = find_goroutine_frame().level()
        return itertools.dropwhile(lambda frame: frame.inferior_frame().level() < first, frames)


def find_goroutine_frame() -> gdb.Frame:
    frame = gdb.newest_frame()
    while frame.type() != gdb.SIGTRAMP_FRAME or int(frame.pc()) != int(get_debug_table()["entry_return_pc"]):
        frame = get_caller(frame)
    return get_caller(frame)


def get_caller(frame: gdb.Frame) -> gdb.Frame:
    caller = frame.older()
    if caller is None:
        raise gdb.GdbError("gdb cannot unwind into the goroutine.")
    return caller


def clear_caller_override(_event: object = None) -> None:
    if unwinder.caller_override:
        unwinder.caller_override = None
        frame_filter.enabled = False
        gdb.invalidate_cached_frames()


@contextlib.contextmanager
def select_goroutine(goroutine: Goroutine) -> Iterator[None]:
    """Selects the goroutine's innermost frame."""
    if goroutine.is_in_program():
        gdb.newest_frame().select()
        yield
        return
    find_host_thread().switch()
    host = gdb.newest_frame()
    unwinder.caller_override = CallerOverride(
        read_register(host, "rip"), read_register(host, "rsp"), goroutine
    )
    may_call = gdb.parameter("may-call-functions")
    try:
        # An inferior call would run inside goro on the host M, with another thread's TLS.
        gdb.execute("set may-call-functions off")
        gdb.invalidate_cached_frames()
        find_goroutine_frame().select()
        frame_filter.enabled = True
        yield
    finally:
        gdb.execute(f"set may-call-functions {'on' if may_call else 'off'}")
        clear_caller_override()


def describe_state(goroutine: Goroutine) -> str:
    in_program = goroutine.is_in_program()
    parts = ["running" if in_program else goroutine.describe_saved_state()]
    if thread := goroutine.find_kernel_thread():
        parts[0] += f" on thread {thread.num}"
    if reasons := goroutine.get_lock_reasons():
        parts.append(f"locked ({', '.join(reasons)})")
    return ", ".join(parts)


def describe_location(goroutine: Goroutine) -> str:
    """Describes the goroutine's innermost frame outside libc and goro."""
    with select_goroutine(goroutine):
        frame = innermost = gdb.selected_frame()
        while re.search(r"/lib(c|goro)\.so", gdb.solib_name(int(frame.pc())) or "") and (
            caller := frame.older()
        ):
            frame = caller
        frame = frame if frame.older() or frame.name() == "main" else innermost
        line = frame.find_sal()
        source = f" at {os.path.basename(line.symtab.filename)}:{line.line}" if line.symtab else ""
        return f"{frame.name() or hex(frame.pc())}{source}"


class InfoGoroutines(gdb.Command):
    """List the program's threads, which goro runs as goroutines.
    Usage: info goroutines [ID...]

    An asterisk marks the goroutine on the selected kernel thread."""

    def invoke(self, argument: str, from_tty: bool) -> None:
        goroutines = find_goroutines(argument.split() or ["all"])
        selected = gdb.selected_thread().ptid[1]
        gdb.write(f"  {'Id':<6} {'Tid':<10} {'Name':<18} {'State':<32} Frame\n")
        with preserve_selection():
            for goroutine in goroutines:
                mark = "*" if goroutine.g["m"] and int(goroutine.g["m"]["tid"]) == selected else " "
                identity = f"{mark} {goroutine.id:<6} {goroutine.tid:<10} {goroutine.get_name():<18}"
                gdb.write(f"{identity} {describe_state(goroutine):<32} {describe_location(goroutine)}\n")


def find_goroutines(identifiers: list[str]) -> list[Goroutine]:
    goroutines = list(iterate_goroutines())
    if identifiers == ["all"]:
        return goroutines
    by_number = {str(goroutine.tid): goroutine for goroutine in goroutines} | {
        str(goroutine.id): goroutine for goroutine in goroutines
    }
    for identifier in identifiers:
        if identifier not in by_number:
            raise gdb.GdbError(f'No goroutine has the id or tid "{identifier}".')
    return [by_number[identifier] for identifier in identifiers]


class GoroutineCommand(gdb.Command):
    """Run a command in a goroutine's innermost frame.
    Usage: goroutine ID|TID|all COMMAND

    For example: goroutine 7 backtrace full"""

    current: Goroutine | None = None

    def invoke(self, argument: str, from_tty: bool) -> None:
        self.dont_repeat()
        selector, _, command = argument.strip().partition(" ")
        if not command:
            raise gdb.GdbError("Usage: goroutine ID|TID|all COMMAND")
        if self.current:
            raise gdb.GdbError("One goroutine command cannot run another.")
        goroutines = find_goroutines([selector])
        with preserve_selection():
            for goroutine in goroutines:
                if selector == "all":
                    identity = f"{goroutine.id} (tid {goroutine.tid} {goroutine.get_name()})"
                    gdb.write(f"\nGoroutine {identity}: {describe_state(goroutine)}\n")
                self.run_in_goroutine(goroutine, command)

    def run_in_goroutine(self, goroutine: Goroutine, command: str) -> None:
        self.current = goroutine
        try:
            with select_goroutine(goroutine):
                gdb.execute(command)
        except gdb.error as error:
            raise gdb.GdbError(str(error)) from None
        finally:
            self.current = None


class ThreadLocal(gdb.Function):
    """$goroutine_tls(VARIABLE): the goroutine's own copy of a thread-local variable.
    Usage: goroutine 7 print $goroutine_tls(errno)

    The variable must belong to the program, or to a library that was loaded with it."""

    def invoke(self, *arguments: gdb.Value) -> gdb.Value:
        goroutine = goroutine_command.current
        if len(arguments) != 1 or arguments[0].address is None or not goroutine:
            raise gdb.GdbError("Usage: goroutine ID print $goroutine_tls(VARIABLE)")
        address = arguments[0].address
        # gdb resolved the address with the thread pointer that it last recorded for this M.
        recorded_pointer = int.from_bytes(gdb.selected_thread().handle(), "little")
        thread_pointer = (
            read_register(gdb.newest_frame(), "fs_base")
            if goroutine.g["m"]
            else int(goroutine.g["context"]["control"]["fs"])
        )
        return gdb.Value(int(address) - recorded_pointer + thread_pointer).cast(address.type).dereference()


class CallGuard:
    """Stops the other Ms during `print f()`. gdb aborts if the call returns on another kernel thread."""

    def __init__(self) -> None:
        self.modes: list[object] = []  # calls nest, since gdb calls malloc for a string argument

    def __call__(self, event: object) -> None:
        table = find_debug_table()
        if type(event).__name__ == "InferiorCallPreEvent":
            if table is not None and table["threads"]["main"]:
                self.modes.append(gdb.parameter("scheduler-locking"))
                gdb.execute("set scheduler-locking on")
        elif self.modes:
            mode = self.modes.pop()
            with contextlib.suppress(gdb.error):  # the call may have ended the process
                gdb.execute(f"set scheduler-locking {mode}")


def clear_debug_table_cache(_event: object) -> None:
    find_debug_table.cache_clear()


# goro uses SIGSYS for trapped syscalls, and SIG33 for IPIs.
gdb.execute("handle SIGSYS SIG33 nostop noprint pass", to_string=True)

# gdb runs this file again whenever it loads the library.
frame_filters = cast(Any, gdb).frame_filters
if "goro" not in frame_filters:
    unwinder = Unwinder()
    gdb.unwinder.register_unwinder(None, cast(Any, unwinder))
    frame_filter = frame_filters["goro"] = HostFrameFilter()
    gdb.events.new_objfile.connect(clear_debug_table_cache)
    gdb.events.clear_objfiles.connect(clear_debug_table_cache)
    gdb.events.cont.connect(clear_caller_override)
    gdb.events.inferior_call.connect(CallGuard())
    InfoGoroutines("info goroutines", gdb.COMMAND_STATUS)
    goroutine_command = GoroutineCommand("goroutine", gdb.COMMAND_STACK, gdb.COMPLETE_COMMAND)
    ThreadLocal("goroutine_tls")
    gdb.execute(f"source {os.path.join(os.path.dirname(os.path.realpath(__file__)), 'goro_gcore.py')}")
