# SPDX-License-Identifier: GPL-2.0
"""Where tables come from: files that are new, cold, gone, hidden or bad."""

import ctypes
import errno
import mmap
import os
import re
import shutil
import struct
from pathlib import Path

from harness import (MODULE, defer, note, one_cpu, read, run, set_for_test,
                     test, unload, version_sensitive, write)
from stacks import (ARM64, LIBC, MADV_PAGEOUT, MAIN, NATIVE, Elf, add_swap,
                    address_of, fresh_copy, map_file, memory_disk, mount,
                    need_filesystem, record_sleeps, record_stacks,
                    tables_command, text_stacks, trace_sleep)

REGISTER, FORGET = 1, 2
IN_SLEEP = [LIBC, "in_sleep", *MAIN]


def check_native(program):
    stack = trace_sleep(program)
    assert {path for path, _ in stack.frames} == {str(program)}, stack
    assert (Elf(program).chain(stack), stack.end) == (NATIVE, "complete"), (
        Elf(program).chain(stack), stack)


@version_sensitive
@test
def own_table_with_echo_and_cat():
    check_native(fresh_copy("native"))


def pages_in_memory(path, segment):
    with map_file(path) as mapping:
        pages = ctypes.create_string_buffer(-(-len(mapping) // mmap.PAGESIZE))
        assert not ctypes.CDLL(None).mincore(
            ctypes.c_void_p(address_of(mapping)), len(mapping), pages)
    table = pages.raw[segment.offset // mmap.PAGESIZE:
                      (segment.offset + segment.size) // mmap.PAGESIZE]
    return sum(page & 1 for page in table), len(table)


def check_cold_table(program, evict):
    _, table = Elf(program).sframe()
    # The program's own faults bring in what lies near its code and data.
    evict()
    run(program)
    present, total = pages_in_memory(program, table)
    note(f"{present} of the table's {total} pages are in memory")
    assert present < total / 2
    check_native(program)


@test
def own_table_evicted_from_the_page_cache():
    need_filesystem("ext4")
    disk = memory_disk()
    run("busybox", "mke2fs", "-b", 4096, disk)
    set_for_test(f"/sys/block/{Path(disk).name}/queue/read_ahead_kb", 0)
    mount("-t", "ext4", disk, "disk")
    program = fresh_copy("native", "disk/native")

    def evict():
        # As drop_caches, but later tests keep the host's files.
        with open(program) as file:
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)

    check_cold_table(program, evict)


@test
def own_table_in_swap():
    one_cpu()
    add_swap()
    program = fresh_copy("native")

    def evict():
        with map_file(program) as mapping:
            assert mapping.read()
            mapping.madvise(MADV_PAGEOUT)

    check_cold_table(program, evict)


@test
def registered_tables_with_cat():
    program = fresh_copy("chains")
    libc = next(line.split()[-1] for line in open("/proc/self/maps")
                if "/libc.so" in line)
    run("schedflow", "sframe", "--register", program, libc)
    stack = trace_sleep(program, "in_sleep", role="in_sleep")
    assert (Elf(program).chain(stack), stack.end) == (IN_SLEEP, "complete")

    run("schedflow", "sframe", "--forget")
    stack = trace_sleep(program, "in_sleep", role="in_sleep")
    assert stack.end in ("no table", "frame pointer"), stack


@test
def no_convert():
    report = record_stacks("--stacks=5ms", "--no-convert", "--", "sh", "-c",
                           f"{fresh_copy('chains')} in_sleep; "
                           f"{fresh_copy('native')}")
    report.check_sleeps("native", NATIVE)
    stack, = report.sleeps("in_sleep")
    assert stack.end in ("no table", "frame pointer"), stack


@test
def short_lived_programs_on_demand():
    for number in range(5):
        fresh_copy("chains", f"copy{number}")
    report = record_sleeps("sh", "-c", "for p in ./copy*; do $p in_sleep;done")
    report.check_sleeps("in_sleep", IN_SLEEP, times=5)


def through_plugin(inner, scenario="in_plugin"):
    return [LIBC, "nap", inner, "plugin_call", scenario, *MAIN]


def check_plugins(script, *inners):
    """Each run of the script's has to show the plugin that it loaded."""
    for name in "first.so", "second.so":
        fresh_copy(name)
    report = record_sleeps("sh", "-ec", script)
    stacks = report.sleeps("in_plugin")
    assert sorted((stack.chain, stack.end) for stack in stacks
                  for _ in range(stack.count)) == sorted(
        (through_plugin(inner), "complete") for inner in inners), stacks
    return report


@test
def loaded_replaced_and_deleted():
    report = check_plugins("""
        cp first.so plugin.so; chains in_plugin
        cp second.so new; mv new plugin.so; chains in_plugin
        cp second.so new; mv new plugin.so; chains deleted_plugin
        """, "first", "second")
    report.check_sleeps("deleted_plugin",
                        through_plugin("second", "deleted_plugin"))


@version_sensitive
@test
def overwritten_in_place():
    fresh_copy("first.so", "plugin.so")
    for inner in "first", "second":
        shutil.copyfile(shutil.which(f"{inner}.so"), "plugin.so")
        record_sleeps("chains", "in_plugin").check_sleeps(
            "in_plugin", through_plugin(inner))


@version_sensitive
@test
def another_plugin_at_the_same_address():
    for name in "first.so", "second.so":
        fresh_copy(name)
    report = record_stacks("--stacks=100us", "--", "chains", "plugins_in_turn")
    assert len(set(report.said["page"])) == 1, report.said
    stacks = report.of("sleep", "plugins_in_turn", through="blink")
    assert {(*stack.chain, stack.end) for stack in stacks} == {
        (LIBC, "blink", name, "plugin_call", "blink_in", f"via_{name}",
         "plugins_in_turn", *MAIN, "complete")
        for name in ("first", "second")}, stacks


@version_sensitive
@test
def overlayfs():
    need_filesystem("overlay")
    for folder in "lower", "upper", "work":
        os.mkdir(folder)
    fresh_copy("first.so", "lower/plugin.so")
    fresh_copy("native", "lower/native")
    mount("-t", "overlay", "-o", "lowerdir=lower,upperdir=upper,workdir=work",
          "overlay", "merged")
    report = check_plugins("cd merged; chains in_plugin; ./native", "first")
    report.check_sleeps("native", NATIVE)
    # After the copy-up it has the same path and inode number as before.
    check_plugins("cd merged; cp ../second.so plugin.so; chains in_plugin",
                  "second")


@test
def another_mount_namespace():
    # The recorder sees another file at the same path.
    os.mkdir("hidden")
    fresh_copy("first.so", "hidden/plugin.so")
    check_plugins("""unshare -m sh -ec '
        mount -t tmpfs none hidden; cp second.so hidden/plugin.so
        cd hidden; chains in_plugin'""", "second")


def sframe_table(start, size, row, nr_functions=1, rows_size=None):
    """Version 2, with one function of one row."""
    abi, return_address = (2, 0) if ARM64 else (3, -8)
    return (struct.pack("<HBBBbbB5I", 0xdee2, 2, 1, abi, 0, return_address, 0,
                        nr_functions, 1, rows_size or len(row), 0,
                        20 * nr_functions)
            + struct.pack("<iIIIBBH", start, size, 0, 1, 0, 0, 0) + row)


def sp_row(*words):
    return struct.pack(f"<BB{len(words)}i", 0, 0x41 | len(words) << 1, *words)


@test
def bad_tables_of_its_own():
    elf = Elf(shutil.which("native"))
    header_at, segment = elf.sframe()
    start = min(addresses.start for _, addresses in elf.functions())
    good = elf.data[segment.offset:segment.offset + segment.size]

    def table(row, **fields):
        return sframe_table(start - segment.address, 0x4000, row, **fields)

    huge = 3 << 30
    cases = {
        "magic": (b"\0\0", segment.size),
        "version": (good[:2] + b"\x63", segment.size),
        "counts": (good[:8] + b"\xff" * 20, segment.size),
        "noise": (good[:28] + b"\xa5" * (segment.size - 28), segment.size),
        "cut": (good, 40),
        "huge": (table(sp_row(16), nr_functions=100 << 20), huge),
        "in_place": (table(sp_row(0)), segment.size),
        "backwards": (table(sp_row(-16)), segment.size),
        "far": (table(sp_row(0x7ffffff0, -8)), segment.size),
    }
    for name, (contents, size) in cases.items():
        program = fresh_copy("native", name)
        with open(program, "r+b") as file:
            os.pwrite(file.fileno(), contents, segment.offset)
            os.pwrite(file.fileno(), elf.SEGMENT.pack(*segment._replace(
                size=size, memory_size=size)), header_at)
            if size == huge:
                file.truncate(segment.offset + size)
        stack = trace_sleep(program)
        note(f"{name}: {stack.end}, {len(stack.frames)} frames")
        assert elf.chain(stack._replace(frames=stack.frames[:1])) == NATIVE[:1]
        assert len(stack.frames) <= 2, stack
        assert stack.end == "bad table" or (name, stack.end) in [
            ("far", "unreadable"), ("huge", "no table")], stack


@test
def bad_registrations():
    program = fresh_copy("native")
    file, anonymous = map_file(program), mmap.mmap(-1, 4096, mmap.MAP_PRIVATE)
    good = sframe_table(0x1000, 16, sp_row(16))

    def register(contents=good, **changes):
        buffer = ctypes.create_string_buffer(contents)
        return tables_command(REGISTER, **{
            "address": address_of(file), "table": ctypes.addressof(buffer),
            "size": len(contents), **changes})

    for what, error in {
            "magic": register(b"\0" + good[1:]),
            "cut": register(good[:-1]),
            "empty": register(size=0),
            "counts": register(sframe_table(0, 16, sp_row(16), 1000)),
            "rows": register(sframe_table(0, 16, sp_row(16), 1, 1 << 31)),
            "no mapping": register(address=0),
            "kernel address": register(address=2**64 - 4096),
            "no file": register(address=address_of(anonymous)),
            "operation": tables_command(99)}.items():
        assert error == errno.EINVAL, (what, error)
    assert register(table=8) == errno.EFAULT
    assert register(size=2**63) in (errno.EINVAL, errno.ENOSPC)
    # None of them has taken the place of the file's own table.
    check_native(program)
    assert register() == 0

    write("enable", 1)
    assert tables_command(FORGET) == errno.EBUSY


@test
def own_table_where_the_registered_one_has_a_gap():
    """On one CPU, the walk comes before the worker has read that table."""
    one_cpu()
    program = fresh_copy("native")
    table = ctypes.create_string_buffer(sframe_table(0, 16, sp_row(16)))
    with map_file(program) as file:
        assert not tables_command(REGISTER, address=address_of(file),
                                  table=ctypes.addressof(table),
                                  size=len(table) - 1)
    check_native(program)


@test
def full_cache_is_counted():
    unload()
    run("insmod", MODULE, "table_cache_mb=1")
    defer(unload)
    set_for_test("options/stacks", "15ms")
    write("enable", 1)
    for number in range(12):
        run(fresh_copy("native", f"native{number}"))
    write("enable", 0)
    stacks = text_stacks("sleep", r"native\S*")
    assert sum(stack.count for stack in stacks) == 12, read("stacks")
    broken = sum(stack.count for stack in stacks if stack.end != "complete")
    refused = re.search(r"refused_tables +(\d+)", read("stats"))
    note(f"{broken} of 12 stacks are without their table")
    assert broken < 12 and broken == (int(refused[1]) if refused else 0)
