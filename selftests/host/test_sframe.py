# SPDX-License-Identifier: GPL-2.0
"""Tests of `schedflow sframe`. The truth is readelf's reading of .eh_frame.

The binary is $SCHEDFLOW. Nothing here registers a table: the guest tests do.
"""

import os
import re
import shutil
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

from sframe_rows import (Table, decode, differences, follow_stubs, readelf_rbx,
                         readelf_rows, row_at, sections, symbols, to_offset)

CHECKOUT = Path(__file__).resolve().parents[2]
LIBC = "/lib/x86_64-linux-gnu/libc.so.6"
LIBC_I386 = "/usr/lib32/libc.so.6"
LOADER = "/lib64/ld-linux-x86-64.so.2"
ARM64 = Path("/usr/aarch64-linux-gnu/lib")
ARM64_GCC = "aarch64-linux-gnu-gcc"
needs_arm64 = unittest.skipUnless(shutil.which(ARM64_GCC),
                                  "needs scripts/setup arm64")


class Case(unittest.TestCase):
    maxDiff = 2000

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.cache = self.folder / "cache/schedflow/sframe"
        self.env = {**os.environ, "XDG_CACHE_HOME": str(self.folder / "cache")}

    def run_sframe(self, *args, binary=None):
        return subprocess.run(
            [binary or os.environ["SCHEDFLOW"], "sframe", *args], env=self.env,
            capture_output=True, text=True, timeout=60)

    def show(self, *args):
        done = self.run_sframe(*args)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return done.stdout

    def dump(self, path):
        text = self.show("--dump", self.folder / "table", path)
        return text, (self.folder / "table").read_bytes()

    def refused(self, reason, *args):
        done = self.run_sframe(*args)
        self.assertEqual(done.returncode, 2, done.stderr)
        self.assertIn(reason, done.stderr)

    def write(self, name, data):
        (self.folder / name).write_bytes(data)
        return self.folder / name

    def build(self, name, source, *flags, gcc="gcc", language="c"):
        done = subprocess.run([gcc, "-O2", "-o", self.folder / name, "-x",
                               language, "-", "-x", "none", *flags],
                              input=source, text=True, capture_output=True)
        self.assertEqual(done.returncode, 0, done.stderr)
        return self.folder / name

    def assemble(self, source, gcc="gcc"):
        return self.build("cases.so", source, "-shared", "-nostdlib", gcc=gcc,
                          language="assembler")


def context_start(path):
    """The range of glibc's __start_context(), if the file has it."""
    data = Path(path).read_bytes()
    if found := re.search(rb"\x48\x89\xdc\x48\x8b\x3c\x24.*?\xf4|"
                          rb"\x1f\x20\x03\xd5\xe0\x03\x13\xaa...\xb5...\x17",
                          data, re.S):
        return range(*found.span())
    return range(0)


class AgainstReadelf(Case):
    def compare(self, path, least_rows):
        """Returns the table, and the ranges that only it has."""
        text, data = self.dump(path)
        table, (truth, functions) = decode(data), readelf_rows(path)
        # There glibc's CFI is wrong, since nothing has called that function.
        first = context_start(path)
        truth = [(start, end, "outermost" if start in first else row)
                 for start, end, row in truth]
        wrong, added = differences(truth, table)
        if first:
            added.remove((first.start - 1, first.start, "outermost"))
        self.assertGreaterEqual(len(truth), least_rows)
        self.assertEqual(wrong[:5], [])
        size = sum(end - start for start, end, _ in truth)
        self.assertIn(f" {functions} of {functions} wholly covered", text)
        self.assertIn(f" {size} of {size} covered", text)
        return table, added

    def test_libc(self):
        table, added = self.compare(LIBC, 20000)
        self.assertEqual(added, [])
        self.assertEqual(sum(row == "outermost" for _, _, row in table.rows), 4)
        self.assertEqual(table.kinds["mask"], 1)
        self.assertLess(table.kinds["flexible"], 20)
        # A handler's return address is looked up one byte before it.
        code = bytes.fromhex("48c7c00f0000000f05")
        trampoline = Path(LIBC).read_bytes().index(code)
        for offset in range(trampoline - 1, trampoline + len(code)):
            self.assertEqual(table.at(offset), "signal")

    def test_loader_entry_is_outermost(self):
        table, added = self.compare(LOADER, 2000)
        entry, = struct.unpack_from("<Q", Path(LOADER).read_bytes(), 24)
        self.assertEqual(table.at(entry), "outermost")
        self.assertEqual([start for start, _, _ in added if start != entry], [])

    def test_loader_says_where_rbx_is(self):
        rbx = Table()
        rbx.rows = decode(self.dump(LOADER)[1]).rbx
        self.assertGreater(len(rbx.rows), 300)
        self.assertEqual(differences(readelf_rbx(LOADER), rbx), ([], []))

    def test_i386(self):
        path = self.build("narrow.so", """
            void use(void *, void *);
            int plain(int n) { use(&n, 0); return n; }
            void realigned(int n) {
                _Alignas(64) char a[64];
                use(a, __builtin_alloca(n));
            }""", "-m32", "-shared", "-fPIC", "-nostdlib")
        table, added = self.compare(path, 15)
        self.assertEqual(added, [])
        self.assertEqual(table.kinds["mask"], 1)
        self.assertTrue(table.kinds["flexible"])

    @unittest.skipUnless(os.path.exists(LIBC_I386), "needs libc6-i386")
    def test_i386_libc(self):
        truth, _ = readelf_rows(LIBC_I386)
        # The converter knows no signal frame of 32 bits.
        truth = [item for item in truth if item[2] != "signal"]
        self.assertGreater(len(truth), 20000)
        wrong, added = differences(truth, decode(self.dump(LIBC_I386)[1]))
        self.assertEqual((wrong[:5], added), ([], []))

    def test_python(self):
        _, added = self.compare("/usr/bin/python3", 50000)
        self.assertEqual(added, follow_stubs("/usr/bin/python3"))

    def test_static_program(self):
        self.compare(self.build("static", "int main() {}", "-static"), 1000)

    def test_realigned_stack(self):
        table, _ = self.compare(self.build("drap.so", """
            void use(void *, void *);
            void f(int n) {
                _Alignas(64) char a[64];
                use(a, __builtin_alloca(n));
            }""", "-shared", "-fPIC"), 5)
        self.assertTrue(any(row[0].startswith("*(r6-")
                            for _, _, row in table.rows))

    @needs_arm64
    def test_arm64_libc(self):
        path = ARM64 / "libc.so.6"
        table, added = self.compare(path, 15000)
        self.assertEqual(sum(row == "outermost" for _, _, row in table.rows), 3)
        self.assertEqual(added, follow_stubs(path))

    @needs_arm64
    def test_arm64_start_files(self):
        path = self.build("program", "int main() {}", gcc=ARM64_GCC)
        self.assertEqual(self.compare(path, 5)[1], follow_stubs(path))

    @needs_arm64
    def test_arm64_loader_entry_is_outermost(self):
        path = ARM64 / "ld-linux-aarch64.so.1"
        entry, = struct.unpack_from("<Q", path.read_bytes(), 24)
        self.assertEqual(decode(self.dump(path)[1]).at(entry + 16), "outermost")

    @needs_arm64
    def test_arm64_lazy_binder(self):
        """It pushes 208 bytes, after the PLT's 16, and pops both."""
        path = ARM64 / "ld-linux-aarch64.so.1"
        data, table = path.read_bytes(), decode(self.dump(path)[1])
        start = data.index(struct.pack("<I", 0xa9b327e8))  # stp x8, x9
        end = data.index(struct.pack("<I", 0xd61f0200), start)  # br x16
        rows = [table.at(at)[:2] for at in range(start, end + 4, 4)]
        self.assertEqual(rows, [
            ("r31+16", "*(cfa-8)"),
            *[("r31+224", "*(cfa-8)")] * ((end - start) // 4 - 2),
            ("r31+16", "*(cfa-8)"), ("r31+0", "r30+0")])

    @needs_arm64
    def test_pointer_authentication(self):
        for key, sign, check in [("", 0xd503233f, 0xd50323bf),
                                 ("+b-key", 0xd503237f, 0xd50323ff)]:
            path = self.build(
                "pac.so", "int g(void); int f(void) { return g() + 1; }",
                "-shared", "-fPIC", "-nostdlib",
                f"-mbranch-protection=pac-ret{key}", gcc=ARM64_GCC)
            table, _ = self.compare(path, 3)
            first, last = (path.read_bytes().index(struct.pack("<I", word)) + 4
                           for word in (sign, check))
            self.assertEqual((table.signed[0][0], table.signed[-1][1]),
                             (first, last))

    def test_long_function_with_wide_offsets(self):
        rows = "".join(f".skip {gap}\n.cfi_def_cfa_offset {8 * n * n}\n"
                       for n, gap in enumerate([1, 300, 70000] + [2] * 70, 2))
        self.compare(self.assemble(
            f".cfi_startproc\n{rows}ret\n.cfi_endproc\n"), 74)

    def test_without_section_headers(self):
        data = bytearray(Path(LIBC).read_bytes())
        data[40:48], data[60:64] = bytes(8), bytes(4)
        self.assertEqual(self.dump(self.write("bare", data))[1],
                         self.dump(LIBC)[1])

    def test_vdso(self):
        maps = Path("/proc/self/maps").read_text()
        start, end = (int(text, 16) for text in
                      re.search(r"(\w+)-(\w+) .*\[vdso]", maps).groups())
        with open("/proc/self/mem", "rb", buffering=0) as memory:
            copy = self.write("vdso", os.pread(memory.fileno(), end - start,
                                               start))
        self.compare(copy, 5)
        self.assertEqual(self.dump("[vdso]")[1], self.dump(copy)[1])


class Elsewhere(Case):
    """The truth is the table of the same code, built with .eh_frame."""

    SOURCE = """
        #include <unistd.h>
        int __attribute__((noipa)) unused(void) { return sleep(2) + 1; }
        int __attribute__((noipa)) inner(int n) {
            return read(0, __builtin_alloca(n), n) + 1;
        }
        int main(int n) { return inner(n) + inner(n + 1); }"""
    FLAGS = ["-g", "-ffunction-sections", "-Wl,--gc-sections,--build-id"]

    def setUp(self):
        super().setUp()
        self.env["SCHEDFLOW_DEBUG_DIR"] = str(self.folder / "debug")

    def both(self, *flags, gcc="gcc"):
        plain = self.build("plain", self.SOURCE, *self.FLAGS, *flags, gcc=gcc)
        path = self.build("program", self.SOURCE, *self.FLAGS, *flags,
                          "-fno-asynchronous-unwind-tables",
                          "-fno-unwind-tables", gcc=gcc)
        return path, self.rows(plain)

    def rows(self, path):
        """From the start of the code, which a debug file does not move."""
        text, _ = sections(path)[".text"]
        return [(start - text, end - text, row) for start, end, row
                in decode(self.dump(path)[1]).rows]

    def objcopy(self, *args):
        subprocess.run(["objcopy", *args], check=True)

    def test_debug_frame(self):
        for flags in ([], ["-gz=zlib"], ["-gz=zlib-gnu"], ["-no-pie"],
                      ["-Wl,-z,noseparate-code"]):
            with self.subTest(flags):
                path, truth = self.both(*flags)
                self.assertEqual(self.rows(path), truth)

    @needs_arm64
    def test_arm64(self):
        path, truth = self.both(gcc=ARM64_GCC)
        self.assertEqual(self.rows(path), truth)

    def test_debug_file_that_comes_later(self):
        path, truth = self.both("-gz")
        digits = re.search(r"Build ID: (\w+)", subprocess.check_output(
            ["readelf", "-n", path], text=True))[1]
        hidden = self.folder / "hidden/program.debug"
        hidden.parent.mkdir()
        self.objcopy("--only-keep-debug", path, hidden)
        self.objcopy("--strip-all", f"--add-gnu-debuglink={hidden}", path)
        for name in ("program.debug",
                     f"debug/.build-id/{digits[:2]}/{digits[2:]}.debug"):
            place = self.folder / name
            place.parent.mkdir(parents=True, exist_ok=True)
            # Another program's, with other rows.
            shutil.copy(self.build("other", self.SOURCE, "-g", "-O0",
                                   "-fno-asynchronous-unwind-tables"), place)
            self.assertLess(set(self.rows(path)), set(truth))
            shutil.copy(hidden, place)
            self.assertEqual(self.rows(path), truth)
            place.unlink()

    def test_eh_frame_comes_first(self):
        path = self.assemble("""
            .cfi_sections .eh_frame, .debug_frame
            .cfi_startproc; nop; ret; .cfi_endproc
            .skip 1000""")
        self.assertIn("1 of 1 wholly covered", self.show(path))


@unittest.skipUnless(shutil.which("go"), "needs Debian's golang-go")
class Go(Case):
    """The truth is .debug_frame, which the stripped copy lacks."""

    def check(self, *flags, **env):
        source = self.write("main.go", b"package main\nfunc main() {}\n")
        path, bare = self.folder / "whole", self.folder / "bare"
        for output, strip in (path, ""), (bare, "-s -w"):
            subprocess.run(
                ["go", "build", *flags, "-o", output,
                 f"-ldflags=-compressdwarf=false {strip}", source],
                env={**self.env, "CGO_ENABLED": "0", **env}, check=True)
        self.assertNotIn(".debug_frame", sections(bare))
        truth, table = readelf_rows(path)[0], decode(self.dump(bare)[1])
        listing = subprocess.check_output(["go", "tool", "nm", "-size", path],
                                          text=True)

        def find(name):
            at, size = re.search(rf"(\w+) +(\d+) T {name}(?:.abi0)?\n",
                                 listing).groups()
            return to_offset(path)(int(at, 16)), int(size)

        self.assertIn(find("runtime.systemstack")[0], table.switches)
        self.assertNotIn(find("runtime.main")[0], table.switches)
        handler, size = find("runtime.sigtramp")
        covered = first = 0
        for start, end, row in table.rows:
            if row == "outermost":
                first += 1
            # Go ends a stack at its signal handler, which does have a caller.
            elif not 0 <= start - handler < size:
                covered += end - start
                for offset in start, end - 1:
                    self.assertEqual(row[:2], row_at(truth, offset)[:2])
        self.assertIn(first, range(5, 8))
        self.assertGreater(covered, 0.9 * sections(path)[".text"][1])

    def test_x86(self):
        self.check()

    def test_position_independent(self):
        self.check("-buildmode=pie")

    def test_arm64(self):
        self.check(GOARCH="arm64")


class LeftOut(Case):
    PLAIN = ("r7+8", "*(cfa-8)", "same")

    def rows_around(self, directives, before=""):
        """Converts three bytes, with the directives in force at the second."""
        path = self.assemble(f"""
            f: .cfi_startproc; {before}
            nop; .cfi_remember_state; {directives}
            nop; .cfi_restore_state
            ret; .cfi_endproc
            """)
        text, data = self.dump(path)
        table, start = decode(data), symbols(path)["f"]
        return text, [table.at(start + i) for i in range(3)]

    def test_rules_that_sframe_lacks(self):
        for directives, what in [
                (".cfi_escape 0x0f, 5, 0x77, 8, 0x06, 0x23, 8", "CFA"),
                (".cfi_def_cfa 17, 8", "CFA"),
                (".cfi_def_cfa 263, 8", "CFA"),
                (".cfi_def_cfa_offset 0x100000008", "CFA"),
                # The PLT's expression, at an address where no stub can start.
                (".cfi_escape 0x0f, 11, 0x77, 8, 0x80, 0, 0x3f, 0x1a, 0x3b,"
                 "0x2a, 0x33, 0x24, 0x22", "CFA"),
                (".cfi_same_value 16", "return address"),
                (".cfi_escape 0x10, 16, 3, 0x77, 0, 0x06", "return address"),
                (".cfi_undefined 6", "frame pointer"),
                (".cfi_val_offset 6, -16", "frame pointer"),
                (".cfi_undefined 7", "stack pointer")]:
            with self.subTest(directives):
                text, rows = self.rows_around(directives)
                self.assertEqual(rows, [self.PLAIN, None, self.PLAIN])
                self.assertIn("0 of 1 wholly covered", text)
                self.assertIn("2 of 3 covered", text)
                self.assertRegex(text, f"1 byte in 1 function: .* {what}\n")

    def test_nothing_follows_a_bad_instruction(self):
        for directives in [".cfi_escape 0x3f", ".cfi_escape 0x0b, 0x0b",
                           ".cfi_escape 0x2d", ".cfi_escape 0x0f, 0x7f",
                           ".rept 1000; .cfi_escape 0x0a; .endr"]:
            with self.subTest(directives):
                text, rows = self.rows_around(directives)
                self.assertEqual(rows, [self.PLAIN, None, None])
                self.assertIn("2 bytes in 1 function: damaged", text)

    def test_signal_frame_of_another_layout(self):
        text, rows = self.rows_around("", before=".cfi_signal_frame")
        self.assertEqual(rows, [None] * 3)
        self.assertIn("3 bytes in 1 function: a signal frame", text)

    def test_unrelated_rules_do_no_harm(self):
        _, rows = self.rows_around(
            ".cfi_escape 0x2e, 16, 0x10, 3, 2, 0x30, 0x06")
        self.assertEqual(rows, [self.PLAIN] * 3)

    def test_overlap(self):
        path = self.assemble(".cfi_startproc; ret; .cfi_endproc\n" * 3)
        data = bytearray(path.read_bytes())
        cie, _ = sections(path)[".eh_frame"]
        first_fde = cie + 4 + data[cie]
        data[first_fde + 12] += 1
        text, table = self.dump(self.write("overlap", data))
        self.assertIn("3 bytes in 2 functions: entries overlap", text)
        third = sections(path)[".text"][0] + 2
        self.assertEqual(decode(table).rows, [(third, third + 1, self.PLAIN)])

    def test_own_table_is_reported(self):
        source = "int main() {}"
        self.assertRegex(self.show(self.build("a", source)), r"sframe +none")
        path = self.build("b", source, "-Wa,--gsframe")
        version = path.read_bytes()[sections(path)[".sframe"][0] + 2]
        self.assertRegex(self.show(path), rf"sframe +version {version}")
