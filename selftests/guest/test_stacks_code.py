# SPDX-License-Identifier: GPL-2.0
"""Code and stacks on which unwinders are known to go wrong."""

import collections
import functools
from pathlib import Path

from harness import FILES, note, one_cpu, test, version_sensitive
from stacks import (ARM64, LIBC, MAIN, add_swap, count, fresh_copy, note_ends,
                    record_sleeps, record_stacks)

NAP = [LIBC, "nap"]
MAX_FRAMES = 256


@functools.cache
def sleeps():
    one_cpu()
    add_swap()
    return record_sleeps(
        "chains", "deep", "too_deep", "no_return", "bad_cfi", "no_cfi", "jit",
        "swapped_nap", "in_vfork", "wild_stack", "frame_loop", "signal_loop")


@functools.cache
def samples():
    one_cpu()
    add_swap()
    fresh_copy("first.so", "plugin.so")
    return record_stacks(
        "--profile=2999", "--", "chains", "in_pow", "in_vdso", "page_faults",
        "on_altstack", "swapped_spin", "execs", lossless=False)


def check_samples(scenario, inside, chain, least=20):
    """Every sample that @inside picks is whole, and ends with @chain."""
    stacks = [stack for stack in samples().of("cpu", scenario)
              if inside(stack)]
    assert count(stacks) >= least, samples().of("cpu", scenario)
    note_ends(scenario, stacks)
    wrong = [stack for stack in stacks
             if not stack.ends_with([*chain, scenario, *MAIN])]
    assert not wrong, wrong[:5]
    return stacks


@test
def deep_recursion():
    sleeps().check_sleeps("deep", [*NAP, *["recurse"] * 200, "deep", *MAIN])
    stack, = sleeps().sleeps("too_deep")
    assert stack.end == "too deep" and len(stack.user) == MAX_FRAMES, stack
    assert set(stack.chain[len(NAP):]) == {"recurse"}, stack


@test
def call_as_the_last_instruction():
    sleeps().check_sleeps("no_return",
                          [*NAP, "nap_and_exit", "no_return", *MAIN])


@test
def wrong_cfi_is_not_complete():
    stacks = sleeps().sleeps("bad_cfi")
    assert count(stacks) == 2, stacks
    for stack in stacks:
        assert stack.chain[:3] == [*NAP, "two_epilogues"], stack
        assert stack.end in ("bad table", "unreadable"), stack


@test
def assembly_without_cfi():
    stack, = sleeps().sleeps("no_cfi")
    assert stack.chain[:3] == [*NAP, "without_cfi"], stack
    assert stack.end in ("no table", "frame pointer"), stack


@version_sensitive
@test
def generated_code_with_frame_pointers():
    stack, = sleeps().sleeps("jit")
    assert stack.end == "frame pointer", stack
    assert stack.chain[:2] + stack.chain[3:] == [*NAP, "jit", *MAIN], stack


@test
def code_in_a_memfd_takes_no_room_from_files():
    """Each write would make it another file."""
    for scenario, most in ("shared_jit", 0), ("private_jit", 64):
        report = record_stacks("--stacks=5ms", "--", "chains", scenario,
                               "in_sleep", lossless=not most)
        versions = (FILES / "snapshot").read_bytes().count(b"memfd:jit-code")
        note(f"{scenario}: {versions} files")
        assert versions <= most
        assert count(report.sleeps(scenario)) == 100
        assert all(stack.ends_with(["in_sleep", *MAIN])
                   for stack in report.sleeps("in_sleep"))


@test
def stack_in_swap():
    recursion = ["recurse"] * 40
    sleeps().check_sleeps("swapped_nap", [*NAP, "swap_and_nap", *recursion,
                                          "swapped_nap", *MAIN])
    check_samples("swapped_spin", lambda stack: "count_to" in stack.chain,
                  ["count_to", "swap_and_spin", *recursion])
    assert samples().said["swap_ins"][0] >= 20, samples().said


@test
def wild_and_looping_stacks():
    for scenario, times in [("wild_stack", 6), ("frame_loop", 1),
                            ("signal_loop", 1)]:
        stacks = sleeps().sleeps(scenario)
        note_ends(scenario, stacks)
        assert count(stacks) == times, stacks
        for stack in stacks:
            assert stack.chain[0] in ("nap_as_leaf", "nap_bare"), stack
            assert stack.end in ("unreadable", "no table", "bad table",
                                 "too deep"), stack
            assert len(stack.user) < 32, stack


@test
def vfork_parent_and_child():
    stacks = sorted(sleeps().sleeps("in_vfork"), key=lambda s: len(s.chain))
    assert [stack.count for stack in stacks] == [1, 1], stacks
    stacks[0].check([LIBC, "in_vfork", *MAIN])
    stacks[1].check([*NAP, "in_vfork", *MAIN])


@test
def samples_all_over_pow():
    # The top frame tells nothing of the walk, so it picks the samples.
    check_samples("in_pow", lambda stack: stack.chain[:1] == ["(libm)"],
                  ["(libm)"])


@version_sensitive
@test
def vdso():
    def inside(stack):
        return stack.chain[:1] == ["(vdso)"]

    if not ARM64:
        check_samples("in_vdso", inside, ["(vdso)", LIBC])
        return
    # There the vDSO has no CFI, so a walk can only guess, and has to say so.
    stacks = list(filter(inside, samples().of("cpu", "in_vdso")))
    assert count(stacks) >= 20, stacks
    note_ends("in_vdso", stacks)
    for stack in stacks:
        assert stack.end in ("frame pointer", "no table"), stack


@version_sensitive
@test
def page_fault_in_malloc():
    def inside(stack):
        # Whole stacks show which faults came before and after the loop.
        return stack.in_kernel("^handle_mm_fault") and (
            "plugin_allocate" in stack.chain or stack.end != "complete")

    stacks = check_samples("page_faults", inside, ["plugin_allocate"])
    assert count(stack for stack in stacks if stack.chain[0] == LIBC) >= 20


@version_sensitive
@test
def handler_on_its_own_stack():
    """On arm64 the return addresses are signed, too."""
    if ARM64:
        assert " paca" in Path("/proc/cpuinfo").read_text()
    check_samples("on_altstack", lambda stack: stack.chain[:1] == ["count_to"],
                  ["count_to", "on_timer", "(vdso)" if ARM64 else LIBC,
                   "interrupted_leaf"])


@version_sensitive
@test
def fork_exec_and_exit_before_the_walk():
    check_samples("execs", lambda stack: stack.in_kernel("^copy_process"),
                  [LIBC], least=3)
    ends = {"exec": 0, "exit": 0}
    for stack in samples().stacks:
        if stack.end in ends:
            ends[stack.end] += stack.count
            assert stack.kernel and not stack.user, stack
        if stack.in_kernel("^do_exit"):
            assert stack.end == "exit", stack
        # Only the new image's first instruction can be true of an exec.
        if stack.in_kernel("^load_elf_binary") and stack.user:
            assert stack.chain == ["(ld)"] and len(stack.user) == 1, stack
    note(ends)
    assert all(ends.values()), ends


@test
def stacks_that_differ_in_one_word():
    """They follow each other within a tick, so walks get replayed."""
    one_cpu()
    report = record_stacks("--stacks=0", "--stack-rate", 0, "--", "chains",
                           "twins")
    seen = collections.Counter()
    for stack in report.sleeps("twins"):
        if stack.in_kernel("nanosleep"):
            assert stack.ends_with(["count_sleeps", "twins", *MAIN]), stack
            seen[stack.chain[1]] += stack.count
    note(f"{dict(seen)} of {dict(report.said)}")
    for name in "first_twin", "second_twin":
        slept, = report.said[name]
        # The kernel also counts a sleep for a page of the program.
        assert 10 < slept - 3 <= seen[name] <= slept
