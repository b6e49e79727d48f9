# SPDX-License-Identifier: GPL-2.0
"""What the tests of stacks share. Their programs are in selftests/stacks/."""

import collections
import ctypes
import errno
import mmap
import os
import platform
import re
import shutil
import struct
import subprocess
from pathlib import Path

from harness import (FILES, Report, Skip, defer, note, read, run,
                     set_for_test, spawn, write)

ARM64 = platform.machine() == "aarch64"
LIBC = "(libc)"
# Below every scenario of "chains", and below every thread that it starts.
MAIN = ["middle", "outer", "main", LIBC, "_start"]
THREAD = ["thread_main", LIBC]
NATIVE = ["system_call", "nap", "middle", "outer", "main", "_start"]

PT_LOAD, PT_GNU_SFRAME = 1, 0x6474e554
SHT_SYMTAB, STT_FUNC = 2, 2
MADV_PAGEOUT = 21


class Stack:
    """One entry of stacks[] in report --json."""

    def __init__(self, entry):
        vars(self).update(entry)
        self.kernel = [frame["name"] for frame in self.frames
                       if frame["kernel"]]
        self.user = [frame for frame in self.frames
                     if not frame["kernel"] and not frame["inlined"]]
        # Stock libraries name few functions, so a run of frames counts once.
        self.chain = []
        for frame in self.user:
            file = os.path.basename(frame["file"] or "")
            stock = re.match(r"(libc|libm|ld)[.-]|\[(vdso)\]", file)
            name = f"({stock[1] or stock[2]})" if stock else frame["name"]
            if not stock or self.chain[-1:] != [name]:
                self.chain.append(name)

    def __repr__(self):
        return (f"<{self.kind} {self.role} x{self.count} ({self.end}) "
                f"{self.kernel[:12]} {self.chain[:14]}>")

    def in_kernel(self, pattern):
        return any(re.search(pattern, name or "") for name in self.kernel)

    def ends_with(self, chain):
        return self.end == "complete" and self.chain[-len(chain):] == chain

    def check(self, chain, end="complete"):
        assert (self.chain, self.end) == (chain, end), (
            f"{self} is not ({end}) {chain[:14]}")


class Stacks(Report):
    def __init__(self, said="", lossless=True):
        super().__init__(lossless=lossless)
        self.stacks = [Stack(entry) for entry in self["stacks"]]
        self.said = collections.defaultdict(list)
        for key, number in re.findall(r"^(\w+) (\d+)$", said, re.M):
            self.said[key].append(int(number))

    def of(self, kind, role, through=None):
        found = [stack for stack in self.stacks
                 if (stack.kind, stack.role) == (kind, role)
                 and (not through or through in stack.chain)]
        assert found, f"no {kind} stack of {role} in {self.stacks[:8]}"
        return found

    def sleeps(self, role):
        """Without those for pages of the host's libraries."""
        found = [stack for stack in self.of("sleep", role)
                 if not stack.in_kernel("^p9_|^handle_mm_fault")]
        assert found, self.of("sleep", role)
        return found

    def check_sleeps(self, role, chain, end="complete", times=1):
        for stack in self.sleeps(role):
            stack.check(chain, end)
        assert count(self.sleeps(role)) == times, self.sleeps(role)


def count(stacks):
    return sum(stack.count for stack in stacks)


def weight(stacks):
    return sum(stack.weight_ns for stack in stacks)


def record_stacks(*arguments, lossless=True):
    done = run("schedflow", "record", "-f", *arguments)
    return Stacks(done.stdout, lossless)


def record_sleeps(*command):
    """The threshold lets each nap through, and little else."""
    return record_stacks("--stacks=5ms", "--", *command)


def fresh_copy(program, name=None):
    """A new file, for which the module can have no table yet."""
    return Path(shutil.copy(shutil.which(program), name or program)).resolve()


def start_scenario(scenario, **options):
    """Return "chains" and its child's id, once that has printed it."""
    process = spawn("chains", scenario, stdout=subprocess.PIPE, **options)
    return process, int(process.stdout.readline())


TextStack = collections.namedtuple("TextStack", "kind role count end frames")


def text_stacks(kind, role):
    """Parse the stacks file. Frames are the user's, as (path, offset)."""
    return [TextStack(kind, role, int(times), end,
                      [(path, int(offset, 16)) for path, offset in
                       re.findall(r"^\s+(.*)\+0x(\w+)$", frames, re.M)])
            for times, end, frames in re.findall(
                rf"^{kind} +{role} .* (\d+) +\((.*)\)\n((?:[ \t]+.*\n)*)",
                read("stacks"), re.M)]


def trace_sleep(*command, role=None):
    """With no recorder, return the stack of a command's only long sleep."""
    set_for_test("options/stacks", "15ms")
    write("enable", 1)
    run(*command)
    write("enable", 0)
    found = text_stacks("sleep", role or Path(command[0]).name)
    assert len(found) == 1 and found[0].count == 1, read("stacks")
    return found[0]


Segment = collections.namedtuple(
    "Segment", "type flags offset address physical size memory_size align")


class Elf:
    """Names offsets without the product's help."""

    SEGMENT = struct.Struct("<IIQQQQQQ")

    def __init__(self, path):
        self.data = Path(path).read_bytes()
        at, self.sections_at = struct.unpack_from("<QQ", self.data, 32)
        number, _, self.nr_sections = struct.unpack_from("<3H", self.data, 56)
        self.segments = {
            place: Segment(*self.SEGMENT.unpack_from(self.data, place))
            for place in range(at, at + number * self.SEGMENT.size,
                               self.SEGMENT.size)}

    def sframe(self):
        """Return where the table's program header is, and that header."""
        return next(item for item in self.segments.items()
                    if item[1].type == PT_GNU_SFRAME)

    def functions(self):
        sections = list(struct.iter_unpack("<IIQQQQIIQQ", self.data[
            self.sections_at:self.sections_at + 64 * self.nr_sections]))
        _, _, _, _, at, size, link, *_ = next(
            section for section in sections if section[1] == SHT_SYMTAB)
        for name, info, _, _, start, length in struct.iter_unpack(
                "<IBBHQQ", self.data[at:at + size]):
            if info & 15 == STT_FUNC:
                name += sections[link][4]
                yield (self.data[name:self.data.index(0, name)].decode(),
                       range(start, start + length))

    def name(self, offset):
        address = next(
            segment.address + offset - segment.offset
            for segment in self.segments.values() if segment.type == PT_LOAD
            and 0 <= offset - segment.offset < segment.size)
        return next((name for name, addresses in self.functions()
                     if address in addresses), None)

    def chain(self, stack):
        """As Stack.chain, for a TextStack of this program and libc."""
        names = []
        for path, offset in stack.frames:
            name = LIBC if "/libc.so" in path else self.name(offset - 1)
            if name != LIBC or names[-1:] != [LIBC]:
                names.append(name)
        return names


def address_of(mapping):
    return ctypes.addressof(ctypes.c_char.from_buffer(mapping))


def map_file(path):
    with open(path, "rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)


def tables_command(op, flags=0, address=0, table=0, size=0):
    """Return the errno of one write to the tables file, or 0."""
    command = struct.pack("4I3Q", op, flags, 0, 0, address, table, size)
    with open(FILES / "tables", "r+b", buffering=0) as tables:
        try:
            tables.write(command)
        except OSError as error:
            return error.errno or errno.EIO
    return 0


def need_module(name, sign):
    """The debug kernel has its drivers built in, and fewer of them."""
    run("modprobe", name, status=None)
    if not sign():
        raise Skip(f"this kernel has no {name}")


def need_filesystem(name):
    need_module(name, lambda: f"\t{name}\n"
                in Path("/proc/filesystems").read_text())


def mount(*arguments):
    Path(arguments[-1]).mkdir()
    run("mount", *arguments)
    defer(run, "umount", Path(arguments[-1]).resolve())


def memory_disk():
    control = Path("/sys/class/zram-control")
    need_module("zram", control.exists)
    number = (control / "hot_add").read_text().strip()
    defer((control / "hot_remove").write_text, number)
    Path(f"/sys/block/zram{number}/disksize").write_text("32M")
    return f"/dev/zram{number}"


def add_swap():
    disk = memory_disk()
    run("busybox", "mkswap", disk)
    run("busybox", "swapon", disk)
    defer(run, "busybox", "swapoff", disk)


def note_ends(what, stacks):
    ends = collections.Counter()
    for stack in stacks:
        ends[stack.end] += stack.count
    note(f"{what}: {ends['complete'] / ends.total():.2%} complete of "
         f"{ends.total()}; {dict(ends)}")
    return ends
