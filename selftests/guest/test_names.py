# SPDX-License-Identifier: GPL-2.0
"""Names that need a live process: its perf map, and its container's files."""

import itertools
import os
import shutil
import subprocess
from pathlib import Path

from harness import (defer, names_test, run, spawn, test, version_sensitive,
                     wait_for)
from stacks import Stacks, count, note_ends, record_sleeps, record_stacks

AS_NOBODY = "setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"
WHOLE = "complete", "frame pointer"
PROGRAM = """#include <unistd.h>
static inline __attribute__((always_inline)) void inner(void) { usleep(20000); }
static __attribute__((noinline)) void hidden(void) { inner(); usleep(0); }
int main(void) { hidden(); return 0; }
"""


def jit_names(report, role):
    """Of each sleep that has anonymous code; None stands for an address."""
    return [None if frame["name"] == hex(frame["offset"]) else frame["name"]
            for stack in report.sleeps(role) for frame in stack.user
            if not frame["file"] for _ in range(stack.count)]


@test
@version_sensitive
def perf_maps_of_processes_that_have_exited():
    """The two containers have the same pids, and each a /tmp of its own."""
    report = record_sleeps("sh", "-ec", """
        chains map_of_each
        JIT_NAME=deleted chains map_deleted
        for name in first second; do
            JIT_NAME=$name unshare -mpf sh -ec '
                exec 3<$(command -v chains)
                mount -t tmpfs none /tmp; /proc/self/fd/3 map_at_exit'
        done""")
    assert sorted(jit_names(report, "map_of_each")) == ["child", "parent"]
    assert jit_names(report, "map_deleted") == ["deleted"]
    assert sorted(jit_names(report, "map_at_exit")) == ["first", "second"]


@names_test
def perf_map_of_a_later_process_with_that_pid():
    report = record_sleeps("sh", "-ec", """
        for name in first second; do
            JIT_NAME=$name setarch -R unshare -pf chains map_at_exit
        done""")
    names = jit_names(report, "map_at_exit")
    names.remove("second")
    assert names in ([None], ["first"]), names


def name_by_map(*steps):
    """Each step changes the map of nobody's JIT, and sees it recorded."""
    recorder = spawn("schedflow", "record", "-f", "--stacks=5ms", "--interval",
                     "100ms", "--", *AS_NOBODY, "chains", "map_by_others",
                     stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    path, address = recorder.stdout.readline().split()
    defer(Path(path).unlink, True)
    print(end=".", file=recorder.stdin, flush=True)
    for step in steps:
        step(Path(path), int(address, 16))
    recorder.communicate()
    assert recorder.returncode == 0
    name, = jit_names(Stacks(), "map_by_others")
    return name


def appending(text):
    def append(path, address):
        with path.open("a", newline="") as file:
            file.write(text.format(at=address, before=address - 64))
    return append


@names_test
def perf_map_that_grows():
    def is_recorded(*_):
        wait_for(lambda: b"stale" in Path("schedflow.sf").read_bytes(),
                 "the first name")

    assert name_by_map(
        appending("{at:x} 100 stale\n"), is_recorded,
        appending("\nnonsense\n0x{before:X} 0X200 new \x1b;one\r\n"
                  "{before:x} 40 beside\n{at:x} ffffffffffffffff wraps\n"
                  "{at:x} -1 negative\n{at:x} 100\n{at:x} 100 unfinis"),
    ) == "new \\x1b;one"


@names_test
def perf_maps_that_cannot_be_trusted():
    entry = appending("{at:x} 100 named\n")

    def link(path, _):
        path.symlink_to(Path(shutil.move(path, "elsewhere")).resolve())

    def far_in(path, _):
        with path.open("w") as file:
            file.seek(1 << 40)
            file.write("\n")

    def name_by_finished_map(*steps):
        def prepare(path, address):
            for step in steps:
                step(path.with_suffix(".new"), address)
            path.with_suffix(".new").rename(path)
        return name_by_map(prepare)

    assert name_by_finished_map(far_in, entry) == "named"
    for what, *steps in (
            ("another user's", entry, lambda path, _: os.chown(path, 1, 1)),
            ("unreadable", entry, lambda path, _: path.chmod(0o600)),
            ("older", entry, lambda path, _: os.utime(path, (1, 1))),
            ("a link", entry, link),
            ("a FIFO", lambda path, _: os.mkfifo(path))):
        assert name_by_finished_map(*steps) is None, what


@names_test
def debug_files_in_a_container_that_has_ended():
    Path("app.c").write_text(PROGRAM)
    digits = "ab" * 20
    run("sh", "-ec", f"""
        gcc -O2 -g -static -Wl,--build-id=0x{digits} -o by_id app.c
        objcopy --only-keep-debug by_id app.debug
        strip by_id
        objcopy --add-gnu-debuglink=app.debug by_id by_link
        mkdir root""")
    by_id = f"usr/lib/debug/.build-id/ab/{digits[2:]}.debug"
    for program, debug in (("by_id", by_id), ("by_link", "volume/app.debug"),
                           ("by_link", "usr/lib/debug/volume/app.debug"),
                           ("by_link", "volume/misplaced.debug")):
        report = record_sleeps("unshare", "-m", "sh", "-ec", f"""
            for folder in root root/volume root/usr/lib/debug; do
                mkdir -p $folder; mount -t tmpfs none $folder
            done
            install -D app.debug root/{debug}; cp {program} root/volume
            cd root; mkdir old; pivot_root . old; exec /volume/{program}""")
        stack, = report.sleeps(program)
        found = [(frame["name"], frame["line"], frame["inlined"])
                 for frame in stack.frames if frame["source"]
                 and frame["source"].endswith("app.c")]
        assert found == ([] if "misplaced" in debug else [
            ("inner", 2, True), ("hidden", 3, False), ("main", 4, False)])


@names_test
def stripped_go_program():
    Path("lines").write_text("some line of text\n" * 100000)
    report = record_stacks("--profile", "--", "sh", "-c",
                           "exec fzf --filter=slot <lines >/dev/null")
    whole = [stack for stack in report.stacks if stack.end in WHOLE
             and stack.chain[-1] == "runtime.goexit"]
    assert count(whole) > 100, report.stacks[:8]
    for stack in whole:
        # What it calls in C has lost its names.
        in_go = itertools.takewhile(lambda name: "cgo" not in name.lower(),
                                    reversed(stack.chain))
        assert not any(name.startswith("fzf+0x") for name in in_go), stack
    assert any(name.endswith("/fzf/src/algo.FuzzyMatchV2")
               for stack in whole for name in stack.chain)
    switched = [stack for stack in report.stacks
                if "runtime.systemstack" in stack.chain]
    note_ends("fzf", switched)
    assert count(switched) >= 100, switched
    assert all(stack.end in WHOLE for stack in switched), switched
