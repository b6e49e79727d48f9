# SPDX-License-Identifier: GPL-2.0
"""Writes SFrame tables and ELF files, good and bad."""

import struct
from dataclasses import dataclass

from .tools import X86

SP, FP = 1, 0
REPEATS, SIGNAL = 0x10, 0x80
FLEXIBLE = 1


def row(start, base, *words):
    """For a function with the default width of starts, four bytes."""
    width = next(n for n, bits in enumerate((7, 15, 31))
                 if all(-1 << bits <= word < 1 << bits for word in words))
    return struct.pack(f"<IB{len(words)}{'bhi'[width]}", start,
                       base | len(words) << 1 | width << 5, *words)


def register(number, load=False):
    """Return a flexible row's control word."""
    return number << 3 | load << 1 | 1


@dataclass
class Function:
    start: int
    size: int
    rows: list
    flags: int = 0
    kind: int = 0
    repeat: int = 0
    width: int = 2


def header(version, abi, nr_functions, functions_size, rows_size, aux=b""):
    return struct.pack("<HBBBbbB5I", 0xdee2, version, 1, abi, 0,
                       -8 if abi == X86 else 0, len(aux), nr_functions, 0,
                       rows_size, 0, functions_size) + aux


def table(functions, version=3, abi=X86, aux=b""):
    index, rows = b"", b""
    for f in functions:
        info = f.flags | f.width
        if version == 3:
            index += struct.pack("<qII", f.start, f.size, len(rows))
            rows += struct.pack("<HBBB", len(f.rows), info, f.kind, f.repeat)
        else:
            index += struct.pack("<iIIIB", f.start, f.size, len(rows),
                                 len(f.rows), info)
            index += struct.pack("<BH", f.repeat, 0) if version == 2 else b""
        rows += b"".join(f.rows)
    return (header(version, abi, len(functions), len(index), len(rows), aux)
            + index + rows)


def patched(data, offset, form, value):
    data = bytearray(data)
    struct.pack_into(f"<{form}", data, offset, value)
    return bytes(data)


ELF_TABLE_HEADER = 64  # where elf() puts the table's program header


def elf(sframe, address, segments=((0x1000, 0x1000, 0x1000),), abi=X86):
    """Each segment of code is (offset, address, size)."""
    count = 1 + len(segments)
    data = struct.pack("<4sBBB9xHHIQQQI6H", b"\x7fELF", 2, 1, 1, 3,
                       62 if abi == X86 else 183, 1, 0, 64, 0, 0, 64, 56,
                       count, 0, 0, 0)
    # As GNU ld does, overstate the size.
    data += struct.pack("<II6Q", 0x6474e554, 4, 64 + 56 * count, address, 0,
                        len(sframe) + 64, len(sframe) + 64, 8)
    for offset, start, size in segments:
        data += struct.pack("<II6Q", 1, 5, offset, start, 0, size, size, 8)
    return data + sframe
