# SPDX-License-Identifier: GPL-2.0
"""Code that has moved, frames that others put there, and 32-bit programs."""

import functools
import os
import shutil
import struct
from pathlib import Path

from harness import (FILES, Skip, defer, one_cpu, run, set_for_test, test,
                     version_sensitive)
from stacks import (ARM64, LIBC, MAIN, Elf, count, fresh_copy, note_ends,
                    record_sleeps, record_stacks)

NAP = [LIBC, "nap"]
TRACING = FILES.parent


@functools.cache
def sleeps():
    fresh_copy("huge.so", "plugin.so")
    return record_sleeps("chains", "moved_text", "moved_page", "moved_to_memfd",
                         "jit_over_text", "in_coroutine", "in_lazy_binding")


@version_sensitive
@test
def moved_text():
    for scenario in "moved_text", "moved_page", "moved_to_memfd":
        sleeps().check_sleeps(scenario, [*NAP, scenario, *MAIN])


@version_sensitive
@test
def other_code_in_the_place_of_text():
    stack, = sleeps().sleeps("jit_over_text")
    assert stack.end == "frame pointer", stack
    assert stack.chain[:2] + stack.chain[3:] == [*NAP, "jit_over_text", *MAIN]
    assert not any("plugin" in (frame["file"] or "") for frame in stack.user)


@version_sensitive
@test
def coroutine():
    sleeps().check_sleeps("in_coroutine", [*NAP, "coroutine_body", LIBC])


@version_sensitive
@test
def lazy_binding():
    """An ifunc's symbol names the function that chooses it."""
    sleeps().check_sleeps("in_lazy_binding", [
        *NAP, "bound_late", "(ld)", "plugin_bind", "in_lazy_binding", *MAIN])


@test
def text_on_a_huge_page():
    pool = Path("/proc/sys/vm/nr_hugepages")
    if not pool.exists():
        raise Skip("this kernel has no hugetlbfs")
    set_for_test(pool, 1)
    fresh_copy("huge.so", "plugin.so")
    record_sleeps("chains", "moved_to_huge").check_sleeps(
        "moved_to_huge", [*NAP, "huge", "plugin_call", "moved_to_huge", *MAIN])


@test
def debug_frame_on_demand():
    fresh_copy("debug_frame.so", "plugin.so")
    record_sleeps("chains", "in_plugin").check_sleeps(
        "in_plugin", [*NAP, "debug_frame", "plugin_call", "in_plugin", *MAIN])


@test
def debug_frame_in_a_container():
    """Only the program's own mount namespace has the debug file."""
    os.mkdir(".debug")
    fresh_copy("stripped.so", "plugin.so")
    stack, = record_sleeps("unshare", "-m", "sh", "-ec", f"""
        mount -t tmpfs none .debug
        cp {shutil.which("debug_frame.so")} .debug
        chains in_plugin""").sleeps("in_plugin")
    assert stack.ends_with(["plugin_call", "in_plugin", *MAIN]), stack
    assert stack.chain[:-len(MAIN) - 3] == NAP, stack


def append(path, line):
    with open(os.open(path, os.O_WRONLY | os.O_APPEND), "w") as file:
        print(line, file=file)


def probe_returns(program, *functions):
    """The first gets two probes."""
    events = TRACING / "uprobe_events"
    if not events.exists():
        raise Skip("this kernel has no uprobes")
    starts = {name: addresses.start
              for name, addresses in Elf(program).functions()}
    for number, name in enumerate([functions[0], *functions]):
        append(events, f"r:stacks/p{number} {program}:{starts[name]:#x}")
        defer(append, events, f"-:stacks/p{number}")
    set_for_test(TRACING / "events/stacks/enable", 1)


@version_sensitive
@test
def return_addresses_of_uretprobes():
    one_cpu()
    program = fresh_copy("chains")
    probe_returns(program, "probed_inner", "probed_outer")
    report = record_stacks("--stacks=5ms", "--profile=2999", "--", program,
                           "probed_nap", "probed_calls", lossless=False)
    report.check_sleeps("probed_nap", [
        *NAP, "jump_and_nap", "probed_inner", *["probed_outer"] * 3,
        "probed_nap", *MAIN])

    # Nearly all of that time goes to the probes' traps and trampolines.
    stacks = [stack for stack in report.of("cpu", "probed_calls")
              if stack.in_kernel("uprobe") or "call_probed" in stack.chain]
    ends = note_ends("probed_calls", stacks)
    assert ends["complete"] >= 20, stacks
    whole = ["count_to", "do_little", "probed_inner", "probed_outer",
             "call_probed", "probed_calls", *MAIN]
    for stack in stacks:
        # An exit removes the probes, after the program's stack has gone.
        if stack.in_kernel("^do_exit"):
            stack.check([], "exit")
        # A probe can move the stack pointer between the sample and its walk.
        elif stack.end != "kernel only":
            stack.check(whole[-max(len(stack.chain), len(MAIN) + 2):])


def write_arm_napper(path):
    """By hand, since the compiler for arm64 makes no 32-bit code.

    Returns the offsets of its frames.
    """
    base, headers = 0x10000, 84
    code = [
        0xe3a0b000,  # mov fp, #0
        0xeb000002,  # bl, to a function as gcc writes it
        0xe3a00000, 0xe3a07001, 0xef000000,  # exit(0)
        0xe92d4800, 0xe28db004,  # push {fp, lr}; add fp, sp, #4
        0xeb000000,  # bl, to one as clang writes it
        0xe8bd8800,  # pop {fp, pc}
        0xe92d4800, 0xe1a0b00d,  # push {fp, lr}; mov fp, sp
        0xe28f000c, 0xe3a01000,  # add r0, pc, #12: the time; mov r1, #0
        0xe3a070a2, 0xef000000,  # nanosleep
        0xe8bd8800,
        0, 20000000]
    size = headers + 4 * len(code)
    Path(path).write_bytes(
        b"\x7fELF\1\1\1".ljust(16, b"\0")
        + struct.pack("<HH5I6H", 2, 40, 1, base + headers, 52, 0, 0x5000000,
                      52, 32, 1, 0, 0, 0)
        + struct.pack("<8I", 1, 0, base, base, size, size, 5, 0x1000)
        + struct.pack(f"<{len(code)}I", *code))
    os.chmod(path, 0o755)
    return [headers + 4 * index for index in (15, 8, 2)]


def record_32_bits(*programs):
    try:
        run(programs[0])
    except OSError as error:
        raise Skip(f"this kernel runs no 32-bit programs: {error}")
    return record_sleeps("sh", "-ec", "; ".join(programs))


@version_sensitive
@test
def task_of_32_bits():
    if ARM64:
        offsets = write_arm_napper("narrow")
        stack, = record_32_bits("./narrow").sleeps("narrow")
        assert [frame["offset"] for frame in stack.user] == offsets, stack.user
        assert (stack.end, count([stack])) == ("frame pointer", 1), stack
        return
    report = record_32_bits(*map(shutil.which, ["narrow_fp", "narrow_cfi"]))
    chain = ["system_call", "nap", "realigned", "start", "_start"]
    report.check_sleeps("narrow_fp", chain, "frame pointer")
    report.check_sleeps("narrow_cfi", chain)
