# SPDX-License-Identifier: GPL-2.0
"""The names that the recorder stores, against those that binutils give."""

import ctypes
import lzma
import os
import random
import re
import resource
import shutil
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

from test_command import HOG, CommandTest, name, role
from test_stacks import (CPU, FILE, at, frames, label, stack, with_names)

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parents[1]
PROGRAM = r"""
#include <stdio.h>
#include <stdlib.h>
static int hidden(int n)
{
    return printf("%d", n);
}
int exported(int n)
{
    return hidden(n) + puts("x");
}
int __exported(int) __attribute__((alias("exported")));
int main(int argc, char **argv)
{
    exit(exported(argc));
}
"""
NESTED = """
.text
outer: .skip 8
inner: .skip 8
.size inner, 8
.skip 8
.size outer, 24
unsized: .skip 8
"""
UNSIZED = """
.globl entry
entry: .skip 8
.type helper, @function
helper: .skip 8
.size helper, 8
.skip 8
"""
INLINING = """
int pay(int);
namespace shop {
inline __attribute__((always_inline)) int tax(int n)
{
    return pay(n) * 7;
}
struct Till {
    __attribute__((always_inline)) int total(int n)
    {
        for (int i = 0; i < n; i++) {
            int part = tax(i);
            n -= pay(part);
        }
        return n;
    }
};
int sell(int n)
{
    return Till().total(n) + tax(n);
}
}
"""


def run(*command, **arguments):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE,
                          text=True, **arguments).stdout


def setUpModule():
    global DRIVER, SCRATCH
    SCRATCH = tempfile.TemporaryDirectory()
    DRIVER = f"{SCRATCH.name}/driver"
    source = CHECKOUT / "userspace"
    run("gcc", "-g", "-D_GNU_SOURCE", "-fsanitize=address,undefined",
        "-fno-sanitize-recover=all", f"-I{source}",
        "-idirafter", "/usr/include/libiberty",
        f"-I{CHECKOUT}/kmod/include/uapi", "-o", DRIVER,
        HERE / "names/driver.c", *source.glob("symbols/names/*.c"),
        *source.glob("util/*.c"), source / "reader/recording/records.c",
        "-ldw", "-lelf", "-liberty", "-ljson-c", "-llzma", "-lm", "-lz")


def tearDownModule():
    SCRATCH.cleanup()


def code_labels(path, objdump="objdump"):
    """The file offset of each label in the disassembly."""
    return {label: int(offset, 16) for label, offset in re.findall(
        r"^\w+ <(.*)> \(File Offset: (\w+)\):$",
        run(objdump, "-dFC", path), re.MULTILINE)}


class NamesTest(CommandTest):
    def build(self, *flags, source=PROGRAM, suffix="c", compiler="gcc"):
        (self.folder / f"app.{suffix}").write_text(source)
        run(compiler, "-o", "app", f"app.{suffix}", *flags, cwd=self.folder)
        return self.folder / "app"

    def stacks(self, path, offsets, returns=False, meanwhile=lambda: None,
               shown_as=None, **arguments):
        """Return the report's frames for each offset in the file."""
        rows = [name(HOG, b"x"), role(HOG, 1),
                label(FILE, 1, shown_as or bytes(path))]
        for n, offset in enumerate(offsets, start=1):
            # A second frame keeps the stacks from being merged.
            rows += [frames(n, at(1, offset, returns), at(0, n)),
                     stack(CPU, HOG, n, len(offsets) + 1 - n)]
        with open(path) as file, subprocess.Popen(
                [DRIVER, str(file.fileno())], pass_fds=[file.fileno()],
                stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                stderr=subprocess.PIPE, bufsize=0, **arguments) as driver:
            driver.stdout.read(1)
            meanwhile()
            self.stored, self.said = driver.communicate(b"".join(rows))
        self.assertEqual(driver.returncode, 0, self.said)
        report = self.json(with_names(rows, [self.stored]))
        return [stack["frames"][:-1] for stack in report["stacks"]]

    def places(self, *where, **how):
        return [stack[-1] for stack in self.stacks(*where, **how)]

    def names(self, *where, **how):
        return [place["name"] for place in self.places(*where, **how)]


class Symbols(NamesTest):
    def test_every_byte_agrees_with_addr2line(self):
        for compiler, *flags in (("gcc", "-pie"), ("gcc", "-no-pie", "-gz"),
                                 ("gcc", "-gdwarf-4"), ("clang-19",)):
            with self.subTest(compiler=compiler, flags=flags):
                app = self.build("-g", *flags, compiler=compiler)
                symbols = {word: (int(start, 16), int(size, 16))
                           for start, size, word in re.findall(
                               r"(\w+) (\w+) [tT] (hidden|exported|main)\n",
                               run("nm", "-S", app))}
                self.assertEqual(len(symbols), 3)
                bias = symbols["main"][0] - code_labels(app)["main"]
                truth = {start + n: word for word, (start, size)
                         in symbols.items() for n in range(size)}
                lines = run("addr2line", "-e", app, *map(hex, truth))
                lines = re.sub(r" \(discriminator \d+\)", "", lines)
                self.assertEqual(
                    [(p["name"], f"{p['source']}:{p['line']}") for p in
                     self.places(app, [address - bias for address in truth])],
                    list(zip(truth.values(), lines.splitlines())))

    def test_a_symbol_covers_only_its_size(self):
        app = self.build("-shared", "-nostdlib", source=NESTED, suffix="s")
        start = code_labels(app)["outer"]
        self.assertEqual(
            self.names(app, [*(start + n for n in (7, 8, 15, 16, 23, 24)),
                             1 << 40]),
            ["outer", "inner", "inner", "outer", "outer",
             f"app+{start + 24:#x}", "app+0x10000000000"])
        self.assertEqual(self.names(app, [start + 8, start + 24], returns=True),
                         ["outer", "outer"])

    def test_a_symbol_without_a_size_reaches_to_the_next(self):
        app = self.build("-shared", "-nostdlib", suffix="s", source=UNSIZED)
        start = code_labels(app)["entry"]
        offsets = [start + n for n in (7, 8, 16)]
        self.assertEqual(self.names(app, offsets),
                         ["entry", "helper", f"app+{start + 16:#x}"])
        run("strip", "--discard-all", app)
        self.assertEqual(self.names(app, offsets),
                         [f"app+{offset:#x}" for offset in offsets])

    def test_each_frame_is_stored_once(self):
        app = self.build("-shared", "-nostdlib", suffix="s",
                         source="wide: .skip 2000\n.size wide, 2000\n")
        start = code_labels(app)["wide"]
        self.assertEqual(self.names(app, [*range(start, start + 1300)] * 2),
                         ["wide"] * 2600)
        self.assertEqual(self.stored.count(b"wide"), 1300)

    def test_a_stripped_file_has_its_dynamic_symbols(self):
        app = self.build("-rdynamic")
        labels = code_labels(app)
        run("strip", app)
        self.assertEqual(self.names(app, [labels["main"], labels["hidden"]]),
                         ["main", f"app+{labels['hidden']:#x}"])

    def test_demangling(self):
        mangled = "_ZN4shop4CartIiE3addERKi"
        app = self.build("-shared", "-nostdlib", suffix="s",
                         source=f"{mangled}: nop\n.size {mangled}, 1\n")
        (readable, offset), = code_labels(app).items()
        self.assertIn("::", readable)
        self.assertEqual(self.names(app, [offset]), [readable])

    def test_both_manglings_of_rust(self):
        names = {
            "_ZN49_$LT$shop..Till$LT$T$GT$$u20$as$u20$shop..Pay$GT$3pay"
            "17h0123456789abcdefE": "<shop::Till<T> as shop::Pay>::pay",
            "_ZN4shop4sell17hfedcba9876543210E.llvm.42": "shop::sell",
            "_RINvCs1234_4shop4sellmEB2_": "shop::sell::<u32>",
            "_RNCNvCs1234_4shop4main0B3_": "shop::main::{closure#0}",
            "_Rest": "_Rest"}
        app = self.build("-shared", "-nostdlib", suffix="s", source="".join(
            f'"{word}": nop\n.size "{word}", 1\n' for word in names))
        self.assertEqual(self.names(app, code_labels(app).values()),
                         list(names.values()))

    def assert_stubs(self, app, objdump="objdump"):
        stubs = {label: offset for label, offset
                 in code_labels(app, objdump).items() if label.endswith("@plt")}
        self.assertIn("puts@plt", stubs)
        for step in 0, 4:
            offsets = [start + step for start in stubs.values()]
            self.assertEqual(self.names(app, offsets), list(stubs))

    def test_plt_stubs(self):
        for flags in ["-no-pie"], ["-fcf-protection", "-Wl,-z,ibtplt"], []:
            self.assert_stubs(self.build(*flags))

    @unittest.skipUnless(shutil.which("aarch64-linux-gnu-gcc"),
                         "needs scripts/setup arm64")
    def test_plt_stubs_of_arm64(self):
        for flags in [], ["-no-pie", "-Wl,-z,pac-plt"]:
            self.assert_stubs(
                self.build(*flags, compiler="aarch64-linux-gnu-gcc"),
                "aarch64-linux-gnu-objdump")

    def test_vdso(self):
        vdso = ctypes.CDLL("linux-vdso.so.1")
        start, = re.findall(r"^(\w+)-.*\[vdso\]$",
                            Path("/proc/self/maps").read_text(), re.MULTILINE)
        address = ctypes.cast(vdso["__vdso_getcpu"], ctypes.c_void_p).value
        self.assertEqual(
            self.names(Path(os.devnull), [address - int(start, 16)],
                       shown_as=b"[vdso]"), ["getcpu"])


class Inlined(NamesTest):
    def test_every_instruction_agrees_with_addr2line(self):
        for compiler, *flags in (("g++", "-gdwarf-4"), ("g++", "-flto"),
                                 ("clang++-19",)):
            with self.subTest(compiler=compiler, flags=flags):
                app = self.build("-O2", "-g", "-shared", "-fPIC", *flags,
                                 source=INLINING, suffix="cc",
                                 compiler=compiler)
                code = run("objdump", "-dCF", "--disassemble=shop::sell(int)",
                           app)
                addresses = re.findall(r"^ +(\w+):\t.*\t", code, re.MULTILINE)
                truth = [re.findall(r"^(.*)\n.*:([\d?]+)", told, re.MULTILINE)
                         for told in re.split(r"(?m)^0x\w+\n", run(
                             "addr2line", "-aifCe", app, *addresses))[1:]]
                self.assertIn(3, map(len, truth))
                stacks = self.stacks(app, [int(a, 16) for a in addresses])
                for ours, theirs in zip(stacks, truth, strict=True):
                    self.assertEqual([p["inlined"] for p in ours],
                                     [True] * (len(theirs) - 1) + [False])
                    for place, (function, line) in zip(ours, theirs):
                        self.assertEqual(place["name"], function)
                        self.assertEqual(str(place["line"] or "?"), line)

    def test_the_innermost_are_dropped_beyond_the_limit(self):
        source = "void out(void);\n#define f0 out\n" + "".join(
            f"static inline __attribute__((always_inline)) void f{n + 1}(void)"
            f" {{ f{n}(); }}\n" for n in range(70)) + "void top() { f70(); }"
        app = self.build("-O2", "-g", "-shared", "-fPIC", source=source)
        stack, = self.stacks(app, [code_labels(app)["top"]])
        self.assertEqual([(place["name"], place["line"]) for place in stack], [
            *((f"f{n}", n + 2) for n in range(7, 71)), ("top", 73)])


class Files(NamesTest):
    def setUp(self):
        super().setUp()
        self.app = self.build("-g")
        self.offset = code_labels(self.app)["hidden"]
        self.unnamed = f"app+{self.offset:#x}", None

    def hidden(self, **how):
        place, = self.places(self.app, [self.offset], **how)
        return place["name"], place["line"]

    def split(self, debug):
        debug.parent.mkdir(parents=True, exist_ok=True)
        run("objcopy", "--only-keep-debug", self.app, debug)
        run("strip", self.app)

    def test_deleted(self):
        self.assertEqual(self.hidden(meanwhile=self.app.unlink), ("hidden", 5))

    def test_rewritten_in_place(self):
        def rewrite():
            self.app.write_bytes(
                self.app.read_bytes().replace(b"hidden", b"broken"))

        os.utime(self.app, (1, 1))
        self.assertEqual(self.hidden(meanwhile=rewrite), self.unnamed)

    def test_debug_link(self):
        debug = self.folder / ".debug/app.debug"
        self.split(debug)
        run("objcopy", f"--add-gnu-debuglink={debug}", self.app)
        os.mkfifo(self.folder / "app.debug")
        self.assertEqual(self.hidden(), ("hidden", 5))
        debug.write_bytes(debug.read_bytes() + b"another checksum")
        self.assertEqual(self.hidden(), self.unnamed)

    def test_build_id(self):
        digits, = re.findall(r"Build ID: (\w+)", run("readelf", "-n", self.app))
        debug = self.folder / f".build-id/{digits[:2]}/{digits[2:]}.debug"
        self.split(debug)
        environment = {**os.environ, "SCHEDFLOW_DEBUG_DIR": str(self.folder)}
        self.assertEqual(self.hidden(env=environment), ("hidden", 5))
        debug.write_bytes(
            debug.read_bytes().replace(bytes.fromhex(digits), bytes(20)))
        self.assertEqual(self.hidden(env=environment), self.unnamed)

    def test_symbols_packed_into_the_file(self):
        packed = self.folder / "symbols"
        self.split(packed)
        run("strip", "--strip-debug", packed)
        whole = lzma.compress(packed.read_bytes())
        for content, expected in ((whole, ("hidden", None)),
                                  (whole[:-20], self.unnamed),
                                  (lzma.compress(b"no ELF"), self.unnamed)):
            packed.write_bytes(content)
            run("objcopy", "--remove-section=.gnu_debugdata", self.app)
            run("objcopy", f"--add-section=.gnu_debugdata={packed}", self.app)
            self.assertEqual(self.hidden(), expected)

    def test_a_shared_part_of_dwarf_is_checked(self):
        shared, link = self.folder / "shared", self.folder / "link"
        shutil.copy(self.app, shared)
        digits, = re.findall(r"Build ID: (\w+)", run("readelf", "-n", shared))
        link.write_bytes(b"shared\0" + bytes.fromhex(digits))
        run("objcopy", f"--add-section=.gnu_debugaltlink={link}", self.app)
        self.assertEqual(self.hidden(), ("hidden", 5))
        shared.unlink()
        os.mkfifo(shared)
        self.assertEqual(self.hidden(), ("hidden", None))

    @unittest.skipIf(os.geteuid(), "needs root")
    def test_a_debug_file_is_opened_as_the_owner(self):
        debug = self.folder / "app.debug"
        self.split(debug)
        run("objcopy", f"--add-gnu-debuglink={debug}", self.app)
        self.folder.chmod(0o755)
        os.chown(self.app, 65534, 65534)
        self.assertEqual(self.hidden(), ("hidden", 5))
        debug.chmod(0o600)
        self.assertEqual(self.hidden(), self.unnamed)

    def test_a_name_that_never_demangles_is_kept_as_it_is(self):
        # Each parameter is a template of the one before, twice.
        mangled = "_Z1f1AIiiE" + "".join(
            f"S_IS{n}_S{n}_E" for n in "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")
        run("objcopy", f"--redefine-sym=hidden={mangled}", self.app)
        self.assertEqual(self.hidden(preexec_fn=lambda: resource.setrlimit(
            resource.RLIMIT_CPU, (2, 2))), (mangled, None))
        self.assertIn(b"no lines and no demangling", self.said)

    def test_damaged(self):
        generator = random.Random(1)
        good = self.app.read_bytes()
        offsets = list(code_labels(self.app).values())
        used = [n for n in range(0, len(good) - 4, 4) if any(good[n:n + 4])]
        for size in 0, 63, len(good) // 2, *[len(good)] * 30:
            bad = bytearray(good)
            for where in generator.sample(used, 25):
                struct.pack_into("=I", bad, where, generator.choice(
                    (0, 1, 4096, 0x7fffffff, 0xffffffff)))
            self.app.write_bytes(bad[:size])
            self.assertEqual(len(self.places(self.app, offsets)), len(offsets))
            self.assertEqual(self.said, b"")
