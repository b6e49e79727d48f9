# SPDX-License-Identifier: GPL-2.0
"""Write an x86-64 ELF file that has symbols and nothing else."""

import struct
from collections.abc import Sequence
from typing import NamedTuple

_HEADER = struct.Struct("<16sHHIQQQIHHHHHH")
_SECTION = struct.Struct("<IIQQQQIIQQ")
_SYMBOL = struct.Struct("<IBBHQQ")
_MAGIC = b"\x7fELF\x02\x01\x01"  # 64 bits, little-endian, version 1
_ET_EXEC, _EM_X86_64 = 2, 62
_SHT_SYMTAB, _SHT_STRTAB, _SHT_NOBITS = 2, 3, 8
_SHF_ALLOC, _SHF_EXECINSTR = 2, 4
_GLOBAL_OBJECT, _GLOBAL_FUNCTION = 0x11, 0x12
_SECTION_NAMES = ("", ".text", ".data", ".symtab", ".strtab")
_TEXT, _DATA, _SYMTAB, _STRTAB = range(1, 5)
# kallsyms has no sizes, and the last function must end somewhere.
_LAST_FUNCTION_SIZE = 4096


class Symbol(NamedTuple):
    name: str
    address: int
    is_code: bool


def symbol_file(symbols: Sequence[Symbol]) -> bytes:
    strings = bytearray()

    def string(text: str) -> int:
        offset = len(strings)
        strings.extend(text.encode() + b"\0")
        return offset

    names = [string(name) for name in _SECTION_NAMES]
    table = bytes(_SYMBOL.size) + b"".join(_SYMBOL.pack(
        string(name), _GLOBAL_FUNCTION if is_code else _GLOBAL_OBJECT, 0,
        _TEXT if is_code else _DATA, address, 0)
        for name, address, is_code in symbols)
    code = [symbol.address for symbol in symbols if symbol.is_code]
    table_at = _HEADER.size + len(names) * _SECTION.size

    def section(index: int, kind: int, flags: int = 0, address: int = 0,
                offset: int = 0, size: int = 0, link: int = 0, info: int = 0,
                entry_size: int = 0) -> bytes:
        return _SECTION.pack(names[index], kind, flags, address, offset, size,
                             link, info, 1, entry_size)

    return b"".join([
        _HEADER.pack(_MAGIC, _ET_EXEC, _EM_X86_64, 1, 0, 0, _HEADER.size, 0,
                     _HEADER.size, 0, 0, _SECTION.size, len(names), _STRTAB),
        bytes(_SECTION.size),
        section(_TEXT, _SHT_NOBITS, _SHF_ALLOC | _SHF_EXECINSTR, min(code),
                size=max(code) - min(code) + _LAST_FUNCTION_SIZE),
        section(_DATA, _SHT_NOBITS, _SHF_ALLOC),
        section(_SYMTAB, _SHT_SYMTAB, offset=table_at, size=len(table),
                link=_STRTAB, info=1, entry_size=_SYMBOL.size),
        section(_STRTAB, _SHT_STRTAB, offset=table_at + len(table),
                size=len(strings)),
        table, strings])
