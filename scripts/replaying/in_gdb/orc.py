# SPDX-License-Identifier: GPL-2.0
"""Unwind by the ORC tables in the guest's memory, which gdb does not know."""

import bisect
import struct
from typing import Any, NamedTuple

from . import gdb, player, runqueue

_ENTRY = struct.Struct("<hhBB")
_OFFSET = struct.Struct("<i")
# These two have kept their numbers from kernel to kernel.
_FROM_BP, _THROUGH_SP = 4, 9


class _Table(NamedTuple):
    addresses: int
    entries: int
    length: int


class _Entry(NamedTuple):
    sp_offset: int
    bp_offset: int
    sp_base: int
    bp_base: int
    kind: int


class _FrameId(NamedTuple):
    sp: Any
    pc: Any


def _read(layout: struct.Struct, address: int) -> tuple[Any, ...]:
    return layout.unpack(gdb.selected_inferior().read_memory(address,
                                                             layout.size))


def _word(address: int) -> int:
    return int(_read(struct.Struct("<Q"), address)[0])


def _value(number: int) -> Any:
    return gdb.Value(number).cast(gdb.lookup_type("unsigned long"))


def _tables() -> list[_Table]:
    """Return the kernel's table, and then schedflow's."""
    start = player.address_of("__start_orc_unwind_ip")
    tables = [_Table(
        start, player.address_of("__start_orc_unwind"),
        (player.address_of("__stop_orc_unwind_ip") - start) // _OFFSET.size)]
    head = runqueue.pointer("list_head", player.address_of("modules"))
    for module in runqueue.members(head.dereference(), "module", "list"):
        if module["name"].string() == "schedflow":
            tables.append(_Table(*(int(module["arch"][field]) for field in (
                "orc_unwind_ip", "orc_unwind", "num_orcs"))))
    return tables


def _look_up(table: _Table, pc: int) -> _Entry | None:
    def address(index: int) -> int:
        place = table.addresses + index * _OFFSET.size
        return place + int(_read(_OFFSET, place)[0])

    following = bisect.bisect_right(range(table.length), pc, key=address)
    if following in (0, table.length):
        return None
    sp_offset, bp_offset, bases, flags = _read(
        _ENTRY, table.entries + (following - 1) * _ENTRY.size)
    return _Entry(sp_offset, bp_offset, bases & 15, bases >> 4, flags & 7)


class _Unwinder:
    name = "orc"
    enabled = True

    def __init__(self) -> None:
        kernel, *module = _tables()
        # DWARF restores all registers, which a caller's variables need.
        has_dwarf = gdb.lookup_global_symbol("schedule")
        self._tables = module if has_dwarf else [kernel, *module]
        self._known: dict[int, _Entry | None] = {}
        # Any function's start shows how this kernel numbers "sp" and "call".
        plain = _look_up(kernel, player.address_of("schedule"))
        assert plain
        self._from_sp, self._call = plain.sp_base, plain.kind
        self._registers = self._call + 1

    def _entry(self, pc: int) -> _Entry | None:
        if pc not in self._known:
            self._known[pc] = next(filter(None, (
                _look_up(table, pc) for table in self._tables)), None)
        return self._known[pc]

    def _caller(self, entry: _Entry, sp: int,
                bp: int) -> tuple[int, dict[str, int]] | None:
        """Return the top of the frame, and the registers of the one above."""
        if entry.sp_base == _THROUGH_SP:
            top = _word(sp) + entry.sp_offset
        elif entry.sp_base in (self._from_sp, _FROM_BP):
            top = (bp if entry.sp_base == _FROM_BP else sp) + entry.sp_offset
        else:
            return None
        if entry.kind == self._registers:
            saved = runqueue.pointer("pt_regs", top)
            return top, {f"r{name}": int(saved[name])
                         for name in ("ip", "sp", "bp")}
        if entry.kind != self._call:
            return None
        if entry.bp_base:
            bp = _word((bp if entry.bp_base == _FROM_BP else top)
                       + entry.bp_offset)
        return top, {"rip": _word(top - 8), "rsp": top, "rbp": bp}

    def __call__(self, frame: Any) -> Any:
        pc, sp, bp = (int(frame.read_register(name)) % (1 << 64)
                      for name in ("rip", "rsp", "rbp"))
        # A return address can lie just past the end of its function.
        inside = pc - bool(frame.level())
        entry = self._entry(inside)
        caller = entry and self._caller(entry, sp, bp)
        if not caller:
            return None
        top, registers = caller
        # nexti and finish need an id that stays the same within a function.
        symbol = gdb.format_address(inside).partition("+")[2].rstrip(">")
        start = inside - int(symbol) if symbol.isdecimal() else inside
        unwound = frame.create_unwind_info(_FrameId(_value(top), _value(start)))
        for name, number in registers.items():
            unwound.add_saved_register(name, _value(number))
        return unwound


def install() -> None:
    """A kernel without ORC has frame pointers, and is left to gdb."""
    try:
        player.address_of("__start_orc_unwind_ip")
    except gdb.error:
        return
    gdb.current_progspace().frame_unwinders.append(_Unwinder())
    gdb.invalidate_cached_frames()
