"""Replaces gdb's gcore command. goro.py loads this file from its own directory."""

import os
import struct
from collections.abc import Iterator
from typing import BinaryIO

import gdb

PAGE_BYTES = 4096


def read_accessible_ranges(address: int, size: int) -> Iterator[tuple[int, bytes]]:
    try:
        yield address, bytes(gdb.selected_inferior().read_memory(address, size))
    except gdb.MemoryError:
        if size > PAGE_BYTES:
            half = size // PAGE_BYTES // 2 * PAGE_BYTES
            yield from read_accessible_ranges(address, half)
            yield from read_accessible_ranges(address + half, size - half)


def iterate_writable_segments(core: BinaryIO) -> Iterator[tuple[int, int, int]]:
    """Yields the file offset, address and size of each writable segment."""
    load, writable = 1, 2
    start, entry_bytes, count = struct.unpack("<32xQ14xHH", core.read(58))
    core.seek(start)
    headers = core.read(entry_bytes * count)
    for header_offset in range(0, len(headers), entry_bytes):
        kind, flags, offset, address, size = struct.unpack_from("<IIQQ8xQ", headers, header_offset)
        if kind == load and flags & writable:
            yield offset, address, size


class Gcore(gdb.Command):
    """Save a core file of the process, including the memory that follows guard pages.
    Usage: gcore [FILE]

    generate-core-file truncates a mapping at its first guard page, and goro maps many stacks together."""

    CHUNK_BYTES = 1 << 20

    def invoke(self, argument: str, from_tty: bool) -> None:
        self.dont_repeat()
        path = argument.strip() or f"core.{gdb.selected_inferior().pid}"
        try:
            gdb.execute(f"generate-core-file {path}", to_string=True)
        except gdb.error as error:
            raise gdb.GdbError(str(error)) from None
        with open(os.path.expanduser(path), "r+b") as core:
            for offset, address, size in list(iterate_writable_segments(core)):
                self.write_missing_memory(core, offset, address, size)
        gdb.write(f"Saved corefile {path}\n")

    def write_missing_memory(self, core: BinaryIO, offset: int, address: int, size: int) -> None:
        for chunk_offset in range(0, size, self.CHUNK_BYTES):
            for start, data in read_accessible_ranges(
                address + chunk_offset, min(size - chunk_offset, self.CHUNK_BYTES)
            ):
                file_offset = offset + start - address
                if os.pread(core.fileno(), len(data), file_offset) != data:
                    os.pwrite(core.fileno(), data, file_offset)


Gcore("gcore", gdb.COMMAND_FILES, gdb.COMPLETE_FILENAME)
