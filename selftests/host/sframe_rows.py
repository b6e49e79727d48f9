# SPDX-License-Identifier: GPL-2.0
"""Reads SFrame v3, and readelf's view of .eh_frame, into one form.

A range is (start, end, row), in file offsets. A row is "outermost", "signal",
or the caller's (SP, return address, FP), as in ("r7+16", "*(cfa-8)", "same").
"""

import bisect
import collections
import re
import struct
import subprocess
from pathlib import Path

X86_NAMES = "rax rdx rcx rbx rsi rdi rbp rsp".split()
Machine = collections.namedtuple("Machine", "sp fp ra names")
X86 = Machine(7, 6, "*(cfa-8)", ("rsp", "rbp"))
ARM64 = Machine(31, 29, "r30+0", ("sp", "x29"))
# Its tables number the registers as x86-64 does.
I386 = Machine(7, 6, "*(cfa-4)", ("esp", "ebp"))
I386_NUMBERS = [0, 2, 1, 3, 7, 6, 4, 5]
RBX_ROWS, SWITCH_ROWS = 1 << 40, 2 << 40


def value(base, offset, load=False):
    return f"*({base}{offset:+})" if load else f"{base}{offset:+}"


def row_at(ranges, offset):
    index = bisect.bisect(ranges, offset, key=lambda item: item[0]) - 1
    if index >= 0 and offset < ranges[index][1]:
        return ranges[index][2]
    return None


class Table:
    def __init__(self):
        self.rows, self.signed, self.kinds = [], [], collections.Counter()
        self.rbx = []  # ranges, with where the caller's rbx is

    def at(self, offset):
        return row_at(self.rows, offset)


def default_row(machine, on_sp, words):
    cfa = value(f"r{machine.sp if on_sp else machine.fp}", words[0])
    saved = [value("cfa", word, True) for word in words[1:]]
    ra = saved.pop(0) if saved and machine is ARM64 else machine.ra
    fp, = saved or ["same"]
    return cfa, ra, fp


def flexible_row(machine, width, words):
    row = []
    for default in None, machine.ra, "same":
        control = words.pop(0) % 256**width if words else 0
        base = f"r{control >> 3}" if control & 1 else "cfa"
        row.append(value(base, words.pop(0), control & 2) if control else
                   default)
    assert not words
    return tuple(row)


def decode(data):
    """Asserts that the table is well formed."""
    (magic, version, flags, abi, fixed_fp, fixed_ra, extra, fdes, total_rows,
     row_bytes, fde_at, rows_at) = struct.unpack_from("<HBBBbbB5I", data)
    assert (magic, version, flags, fixed_fp, extra) == (0xdee2, 3, 1, 0, 0)
    assert len(data) == 28 + rows_at + row_bytes
    machine = {(3, -8): X86, (3, -4): I386, (2, 0): ARM64}[abi, fixed_ra]
    table, reached = Table(), 0
    for index in range(fdes):
        start, size, at = struct.unpack_from("<qII", data,
                                             28 + fde_at + 16 * index)
        at += 28 + rows_at
        count, info, flexible, repeat = struct.unpack_from("<HBBB", data, at)
        assert start >= reached and size and count
        at, reached, rows = at + 5, start + size, []
        total_rows -= count
        table.kinds["mask" if info & 16 else
                    "flexible" if flexible else "default"] += 1
        for _ in range(count):
            head = struct.Struct("<" + "BHI"[info & 15] + "B")
            offset, bits = head.unpack_from(data, at)
            body = struct.Struct(f"<{bits >> 1 & 15}{'bhi'[bits >> 5 & 3]}")
            words = list(body.unpack_from(data, at + head.size))
            at += head.size + body.size
            rows.append((offset, bits & 128, (
                "signal" if info & 128 else "outermost" if not words else
                flexible_row(machine, 1 << (bits >> 5 & 3), words) if flexible
                else default_row(machine, bits & 1, words))))
        period = repeat if info & 16 else size
        ends = [offset for offset, _, _ in rows[1:]] + [period]
        assert rows[0][0] == 0
        for base in range(start, reached, period):
            for (offset, signed, row), end in zip(rows, ends):
                assert offset < end
                span = base + offset, min(base + end, reached)
                table.rows.append((*span, row))
                table.signed += [span] if signed else []
    assert total_rows == 0
    table.switches = [start - SWITCH_ROWS for start, _, _ in table.rows
                      if start >= SWITCH_ROWS]
    del table.rows[len(table.rows) - len(table.switches):]
    table.rbx = [(start - RBX_ROWS, end - RBX_ROWS, row[2])
                 for start, end, row in table.rows if start >= RBX_ROWS]
    del table.rows[len(table.rows) - len(table.rbx):]
    return table


def readelf(path, *options):
    return subprocess.check_output(
        ["readelf", "-W", "--debug-dump=no-follow-links", *options, path],
        text=True)


def sections(path):
    """Maps each name to (offset, size)."""
    return {name: (int(offset, 16), int(size, 16)) for name, offset, size in
            re.findall(r"] (\.\S+) +\S+ +\w+ (\w+) (\w+)", readelf(path, "-S"))}


def to_offset(path):
    loads = [[int(field, 16) for field in line] for line in re.findall(
        r"LOAD +(\w+) (\w+) \w+ (\w+)", readelf(path, "-l"))]
    return lambda address: next(address - start + offset
                                for offset, start, size in loads
                                if start <= address < start + size)


def symbols(path):
    offset_of = to_offset(path)
    found = re.findall(r"\d: (\w+) .* NOTYPE .* \d+ (\w+)", readelf(path, "-s"))
    return {name: offset_of(int(address, 16)) for address, name in found}


def cfa_of(cell):
    name, offset = re.fullmatch(r"(\w+)([+-]\d+)", cell).groups()
    name = re.sub("^e", "r", name)
    number = (X86_NAMES.index(name) if name in X86_NAMES else
              ARM64.sp if name == "sp" else name[1:])
    return f"r{number}", int(offset)


def register(machine, number):
    return f"r{I386_NUMBERS[int(number)] if machine is I386 else number}"


def expression(machine, listing, rule):
    """The table only says "exp". A function has one for each rule here."""
    (number, offset, rest), = set(re.findall(
        rule + r" \(DW_OP_breg(\d+) \(\w+\): (-?\d+)(.*)\)", listing))
    return register(machine, number), int(offset), rest


def interpret(machine, cells, ra_column, listing):
    sp, fp, ra = (cells.get(name, "u") for name in (*machine.names, "ra"))
    sp = "u" if sp == "v+0" else sp
    # "u" is also a register without a rule.
    before, undefined, _ = listing.partition(f"undefined: r{ra_column} ")
    since = max(re.findall(r" to (\w{8,16})", before), default="")
    if ra == "u" and undefined and cells["LOC"] >= since:
        return "outermost"
    if cells["CFA"] == "exp":
        base, offset, rest = expression(machine, listing, "def_cfa_expression")
        assert rest == "; DW_OP_deref"
        cfa = value(base, offset, True)
    else:
        base, offset = cfa_of(cells["CFA"])
        cfa = value(base, offset)

    def rule(cell, column, default):
        if cell in "us":
            return default
        if cell == "exp":
            column = 5 if machine is I386 and column == machine.fp else column
            *place, _ = expression(machine, listing, rf": r{column} \(\w+\)")
            return value(*place, True)
        if cell[0] == "r":
            return value(register(machine, cell[1:]), 0)
        assert cell[0] == "c"
        return (value("cfa", int(cell[1:]), True) if sp == "u" else
                value(base, offset + int(cell[1:]), True))

    return (rule(sp, machine.sp, cfa), rule(ra, ra_column, f"r{ra_column}+0"),
            rule(fp, machine.fp, "same"))


def entries(path, style):
    text = readelf(path, f"--debug-dump={style}")
    return [entry.strip() for entry in re.split(
        r"\n(?=\w{8} \w{8,16} \w{8,16} [CF])", text)[1:]]


def table_of(entry):
    text = re.sub(r" \(\w+\)", "", entry)
    lines = [line.split() for line in text.split("\n")]
    return [dict(zip(lines[1], line)) for line in lines[2:]
            if line and re.fullmatch("[0-9a-f]{8,16}", line[0])
            and "ZERO" not in line]


def plt_ranges(machine, start, end, pushed):
    word = 4 if machine is I386 else 8
    for stub in range(start, end, 16):
        yield stub, stub + pushed, (f"r7+{word}", machine.ra, "same")
        yield stub + pushed, stub + 16, (f"r7+{2 * word}", machine.ra, "same")


def readelf_rows(path):
    """Returns the sorted ranges, and the number of functions."""
    header = readelf(path, "-h")
    machine = (ARM64 if "AArch64" in header else
               I386 if "80386" in header else X86)
    offset_of, cies, ranges, functions = to_offset(path), {}, [], 0
    for entry, listing in zip(entries(path, "frames-interp"),
                              entries(path, "frames"), strict=True):
        if cie := re.match(r'(\w+) .* CIE "(\w*)" .* ra=(\d+)', entry):
            cies[cie[1]] = cie[2], int(cie[3]), table_of(entry), listing
            continue
        fde = re.search(r"cie=(\w+) pc=(\w+)\.\.(\w+)", entry)
        augmentation, ra_column, initial, prelude = cies[fde[1]]
        first, last = int(fde[2], 16), int(fde[3], 16)
        functions += first < last
        shift = offset_of(first) - first
        lines = table_of(entry) or [{**initial[0], "LOC": fde[2]}]
        starts = [min(int(line["LOC"], 16), last) + shift for line in lines]
        plt = re.search(r"DW_OP_and; DW_OP_lit(\d+); DW_OP_ge", listing)
        ends = starts[1:] + [last + shift]
        for cells, start, end in zip(lines, starts, ends):
            if "S" in augmentation:
                ranges.append((start, end, "signal"))
            elif plt and cells["CFA"] == "exp":
                ranges += plt_ranges(machine, start, end, int(plt[1]))
            elif start < end:
                ranges.append((start, end, interpret(machine, cells, ra_column,
                                                     prelude + listing)))
    return sorted(ranges, key=lambda item: item[:2]), functions


def readelf_rbx(path):
    """Ranges, with where the caller's rbx is."""
    offset_of, ranges = to_offset(path), []
    for entry in entries(path, "frames-interp"):
        if fde := re.search(r"pc=(\w+)\.\.(\w+)", entry):
            lines = table_of(entry) or [{"LOC": fde[1]}]
            edges = [*(line["LOC"] for line in lines), fde[2]]
            shift = offset_of(int(fde[1], 16)) - int(fde[1], 16)
            for line, start, end in zip(lines, edges, edges[1:]):
                cell = line.get("rbx", "u")
                if cell[0] in "uc" and start < end:
                    ranges.append((int(start, 16) + shift, int(end, 16) + shift,
                                   "same" if cell == "u" else
                                   value("cfa", int(cell[1:]), True)))
    return sorted(ranges)


def constructors(path):
    """Their addresses, and those of the destructors."""
    data, where = Path(path).read_bytes(), sections(path)
    return [address for name in where.keys() & {".init_array", ".fini_array"}
            for address, in struct.iter_unpack(
                "<Q", data[where[name][0]:sum(where[name])])]


def follow_stubs(path):
    """The ranges of code without CFI, by what objdump says that it does."""
    arm64 = "AArch64" in readelf(path, "-h")
    entry = ("r31+0", ARM64.ra, "same") if arm64 else ("r7+8", X86.ra, "same")
    effects = {"sub $0x8,%rsp": ("r7+16", X86.ra, "same"),
               "stp x29, x30, [sp, #-16]!": ("r31+16", "*(cfa-8)", "*(cfa-16)"),
               "stp x16, x30, [sp, #-16]!": ("r31+16", ARM64.ra, "same"),
               "add $0x8,%rsp": entry, "ldp x29, x30, [sp], #16": entry}
    offset_of, where, ranges = to_offset(path), sections(path), []
    for name in sorted(where.keys() & {".init", ".fini", arm64 and ".plt"},
                       key=where.get):
        listing = subprocess.check_output(
            ["aarch64-linux-gnu-objdump" if arm64 else "objdump", "-d",
             "--no-show-raw-insn", "-j", name, path], text=True)
        changes, pending = [], entry
        for address, text in re.findall(r"(?m)^ +(\w+):\t(.*)", listing):
            if text.startswith("adrp\tx16") and "br\tx17" in listing[
                    :listing.index(f" {address}:")]:
                pending = entry  # another stub begins
            if pending and (not changes or changes[-1][1] != pending):
                changes.append((offset_of(int(address, 16)), pending))
            pending = effects.get(" ".join(text.split()))
        ends = [start for start, _ in changes[1:]] + [sum(where[name])]
        ranges += [(at, end, row) for (at, row), end in zip(changes, ends)]
    described = readelf_rows(path)[0]
    ranges += [(at, at + 1, entry) for at in map(offset_of, constructors(path))
               if not row_at(described, at)]
    return sorted(ranges)


def differences(truth, table):
    """Returns the bytes that differ, and those that only the table has."""
    edges = sorted({edge for start, end, _ in truth + table.rows
                    for edge in (start, end)})
    wrong, added = [], []
    for start, end in zip(edges, edges[1:]):
        expected, found = row_at(truth, start), table.at(start)
        if found and not expected:
            added.append((start, end, found))
        elif found != expected:
            wrong.append((hex(start), expected, found))
    return wrong, added
