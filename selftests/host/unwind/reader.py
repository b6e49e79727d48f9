# SPDX-License-Identifier: GPL-2.0
"""The SFrame and ELF readers."""

import shutil
import struct
import unittest

from . import tools
from .tables import (ELF_TABLE_HEADER, FLEXIBLE, FP, REPEATS, SIGNAL, SP,
                     Function, elf, header, patched, register, row, table)
from .tools import ARM64, X86, saved, script

# What the assemblers make of "push %rbp; mov %rsp,%rbp; pop %rbp; ret" at
# 0x1000, with the address that the linker gave each table.
_ROWS = "000308 010510f0 040410f0 050508f0"
VECTORS = [(address, bytes.fromhex(text + _ROWS)) for address, text in (
    (0x2038, "e2de01010300f80001000000040000000f0000000000000011000000"
             "c8efffff06000000000000000400000000"),
    (0x2038, "e2de02010300f80001000000040000000f0000000000000014000000"
             "c8efffff06000000000000000400000000000000"),
    (0x2068, "e2de02050300f80001000000040000000f0000000000000014000000"
             "7cefffff06000000000000000400000000000000"),
    (0x2038, "e2de03050300f8000100000004000000140000000000000010000000"
             "acefffffffffffff0600000000000000 0400000000"))]
PLAIN = row(0, SP, 8)


def rows_at(data, offsets, abi=X86, kind="table"):
    """Ask twice, since the second answer can come from the memo."""
    asked = [f"row 1 {offset}" for offset in offsets for _ in range(2)]
    loaded, *rows = script(abi, [f"{kind} 1 {saved(data)}", *asked])
    assert loaded == "ok", loaded
    assert rows[::2] == rows[1::2], "the memo changed a row"
    return rows[::2]


def verdicts(files, kind="table"):
    return script(X86, [f"{kind} 1 {saved(data)}" for data in files])


def one(*rows, version=3, **options):
    return table([Function(0x1000, 16, list(rows), **options)], version)


class Format(unittest.TestCase):
    def test_vectors(self):
        for address, data in VECTORS:
            self.assertEqual(
                rows_at(elf(data, address), range(0xfff, 0x1007), kind="elf"),
                ["uncovered", "sp+8 u c-8", *["sp+16 c-16 c-8"] * 3,
                 "fp+16 c-16 c-8", "sp+8 c-16 c-8", "uncovered"])

    def test_offsets_go_through_their_own_segment(self):
        address, data = VECTORS[0]
        file = elf(data, address, [(0x1000, 0x9000, 16), (0x5000, 0x1000, 2)])
        self.assertEqual(rows_at(file, [0x1001, 0x5001, 0x5002], kind="elf"),
                         ["uncovered", "sp+16 c-16 c-8", "uncovered"])

    def test_entry_is_outermost_where_the_table_cannot_say_so(self):
        for version, entry, expected in [(1, 0x1000, "outermost"),
                                         (2, 0x1000, "outermost"),
                                         (2, 0x1001, "sp+8 u c-8"),
                                         (3, 0x1000, "sp+8 u c-8")]:
            data = table([Function(-0x1000, 16, [PLAIN])], version)
            file = patched(elf(data, 0x2000), 24, "Q", entry)
            self.assertEqual(rows_at(file, [0x1001], kind="elf"), [expected])

    def test_tolerated_oddities(self):
        data = table([
            Function(0x100, 0, [PLAIN]),
            Function(0x100, 4, [row(0, SP, 16), row(4, SP, 99)], repeat=2),
            Function(0x100, 0, []),
            Function(0x200, 64, [PLAIN, row(6, SP, 16)], REPEATS, repeat=8),
            Function(0x300, 4, [struct.pack("<HBb", 1, 3, 24)], width=1),
        ], version=2, aux=b"odd")
        self.assertEqual(
            rows_at(data, [0x103, 0x104, 0x20d, 0x20e, 0x300, 0x301]),
            ["sp+16 u c-8", "uncovered", "sp+8 u c-8", "sp+16 u c-8",
             "uncovered", "sp+24 u c-8"])

    def test_functions_without_rules(self):
        for expected, data in [
                ("outermost", one()), ("outermost", one(row(0, SP))),
                ("outermost", one(row(0, SP), version=2)),
                ("uncovered", one(version=2)),
                ("uncovered", one(kind=FLEXIBLE)),
                ("uncovered", table([])),
                ("signal", one(flags=SIGNAL)),
                ("signal", one(PLAIN, flags=SIGNAL)),
                ("sp+8 u c-8", one(PLAIN, flags=SIGNAL, version=2))]:
            self.assertEqual(rows_at(data, [0x1000]), [expected])

    def test_arm64_rows(self):
        # The control word of sp has its top bit set.
        flexible = struct.pack("<IBBb", 0, 2 << 1, register(31), 32)
        data = table([Function(0, 8, [row(0, SP, 16, -16),
                                      row(4, FP, 32, -24, -32)]),
                      Function(8, 4, [flexible], kind=FLEXIBLE)], abi=ARM64)
        self.assertEqual(rows_at(data, [0, 4, 8], ARM64),
                         ["sp+16 u c-16", "fp+32 c-32 c-24", "sp+32 u u"])

    def test_memo_keeps_only_what_fits(self):
        sizes = [4, 8, -8, (1 << 17) - 8, 1 << 17, (1 << 31) - 8]
        depths = [0, 8, -4, -(1 << 15) + 8, -(1 << 15), -(1 << 31)]
        pairs = [(size, depth) for size in sizes for depth in depths]
        # All of these offsets share one set.
        starts = [n << 10 for n in range(len(pairs) - 1)] + [1 << 32]
        data = table([Function(start, 1, [row(0, SP, *pair)])
                      for start, pair in zip(starts, pairs)])
        expected = [f"sp{size:+} c{depth:+} c-8" for size, depth in pairs]
        self.assertEqual(rows_at(data, starts), expected)
        self.assertEqual(rows_at(one(PLAIN), [0x1000, 0x1000 + (1 << 32)]),
                         ["sp+8 u c-8", "uncovered"])


class AgainstReadelf(unittest.TestCase):
    def check(self, prefix, abi, version, *flags):
        path = tools.native(prefix, *flags)
        found, rows = tools.readelf_rows(prefix, path, abi)
        self.assertIn(found, [version] if version else tools.VERSIONS.values())
        self.assertGreater(len(set(rows.values())), 5)
        offsets = range(max(rows) + 64)
        for offset, got in zip(offsets, rows_at(path.read_bytes(), offsets,
                                                abi, "elf"), strict=True):
            self.assertEqual(got, rows.get(offset, "uncovered"), hex(offset))

    def test_x86(self):
        for suite, version in tools.VERSIONS.items():
            for flags in [], ["-no-pie", "-fno-omit-frame-pointer"]:
                with self.subTest(suite=suite, flags=flags):
                    self.check(tools.prefix(suite), X86, version, *flags)

    @unittest.skipUnless(shutil.which(f"{tools.CROSS}gcc"),
                         "needs scripts/setup arm64")
    def test_arm64(self):
        for flags in [], ["-no-pie", "-mbranch-protection=pac-ret"]:
            self.check(tools.CROSS, ARM64, tools.HOST_VERSION, *flags)


class BadTables(unittest.TestCase):
    def test_each_fault_is_refused(self):
        good = one(PLAIN)
        sp = register(7)
        bad = {
            "magic": patched(good, 0, "H", 0xe2de),
            "version 0": patched(one(PLAIN, version=2), 2, "B", 0),
            "version 4": patched(good, 2, "B", 4),
            "unknown flag": patched(good, 3, "B", 9),
            "relative in v1": patched(one(PLAIN, version=1), 3, "B", 5),
            "other ABI": patched(good, 4, "B", ARM64),
            "no return address": patched(good, 6, "B", 0),
            "auxiliary header": patched(good, 7, "B", 1),
            "count that wraps": patched(good, 8, "I", 1 << 28),
            "size that wraps": patched(good, 16, "I", (1 << 32) - 16),
            "functions outside": patched(good, 20, "I", (1 << 32) - 16),
            "attributes outside": patched(good, 40, "I", (1 << 32) - 1),
            "more rows than bytes": patched(good, 44, "H", 2),
            "unsorted": table([Function(8, 1, [PLAIN]),
                               Function(0, 1, [PLAIN])]),
            "width of starts": one(bytes(4) + PLAIN, width=3),
            "width of words": one(struct.pack("<IBq", 0, 0x63, 8)),
            "type": one(PLAIN, kind=2),
            "repeats every 0": one(PLAIN, flags=REPEATS),
            "beyond the repeat": one(row(8, SP, 8), flags=REPEATS, repeat=8),
            "beyond the function": one(row(17, SP, 8)),
            "rows descend": one(row(1, SP, 8), PLAIN),
            "spare word": one(row(0, SP, 8, -16, -24)),
            "outermost in v1": one(row(0, SP), version=1),
            "no offset": one(row(0, 0, sp), kind=FLEXIBLE),
            "no CFA": one(row(0, 0, 0), kind=FLEXIBLE),
            "CFA from itself": one(row(0, 0, 2, 8), kind=FLEXIBLE),
            "reserved bit": one(row(0, 0, sp | 4, 8), kind=FLEXIBLE),
            "fourth rule": one(row(0, 0, sp, 8, 0, 0, 0), kind=FLEXIBLE),
            **{f"cut at {size}": good[:size] for size in range(1, len(good))},
        }
        self.assertEqual(verdicts([good]), ["ok"])
        self.assertEqual(dict(zip(bad, verdicts(bad.values()))),
                         dict.fromkeys(bad, "EINVAL"))

    def test_shared_rows_are_limited(self):
        def sharing(nr_functions, nr_rows):
            index = struct.pack("<iIIIBBH", 0, 16, 0, nr_rows, 2, 0, 0)
            index, rows = index * nr_functions, PLAIN * nr_rows
            return (header(2, X86, nr_functions, len(index), len(rows))
                    + index + rows)

        # The second would take 10^11 steps.
        self.assertEqual(verdicts([sharing(1000, 8), sharing(10**5, 10**6)]),
                         ["ok", "EINVAL"])

    def test_size_is_limited(self):
        def of_size(size):
            return header(3, X86, 0, 0, size - 28).ljust(size, b"\0")

        self.assertEqual(verdicts([of_size(1 << 26), of_size((1 << 26) + 1)]),
                         ["ok", "EINVAL"])

    def test_scan_is_limited(self):
        data = table([Function(0, 5000, [row(n, SP, n) for n in range(5000)])])
        self.assertEqual(rows_at(data, [4095, 4096]),
                         ["sp+4095 u c-8", "out of reach"])

    def test_bad_elf_files(self):
        good = elf(one(PLAIN), 0)
        at = ELF_TABLE_HEADER
        cases = [
            ("ok", good),
            ("ok", elf(one(PLAIN), 0, [(0, 0, 1)] * 20)),
            ("ENODATA", b"#!/bin/sh".ljust(100)),
            ("ENODATA", patched(good, 4, "B", 1)),  # 32 bits
            ("ENODATA", patched(good, 18, "H", 183)),  # arm64
            ("ENODATA", patched(good, at, "I", 4)),  # a note instead
            ("ENODATA", patched(good, at + 32, "Q", 0)),  # an empty table
            ("EINVAL", patched(good, 32, "q", -56)),
            ("EINVAL", patched(good, 54, "H", 55)),
            ("EINVAL", patched(good, 56, "H", 0xffff)),
            ("EINVAL", patched(good, at + 8, "q", -1)),
            ("EINVAL", patched(good, at + 32, "Q", 30)),
            ("EINVAL", elf(one(row(17, SP, 8)), 0)),
            *(("EIO", good[:size]) for size in range(1, len(good))),
        ]
        self.assertEqual(verdicts([data for _, data in cases], "elf"),
                         [verdict for verdict, _ in cases])

    def test_lack_of_memory(self):
        load = f"elf 1 {saved(elf(one(PLAIN), 0))}"
        self.assertEqual(
            script(X86, ["fail 0", load, "fail 1", load, "fail 2", load,
                         "fail 3", load, "limit 100", load]),
            ["ENOMEM", "ENOMEM", "ENOMEM", "ok", "ENOSPC"])
