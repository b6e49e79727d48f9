# SPDX-License-Identifier: GPL-2.0
"""A kernel built with clang's ThinLTO and kCFI."""

import re

from harness import (TRACING, lto_test, note, read, record, run, set_for_test,
                     unload)


@lto_test
def only_udp_is_lost():
    symbols = read("/proc/kallsyms")
    assert " __cfi_" in symbols
    assert " pipe_write.llvm." in symbols
    missing = re.findall(r"^(\w+) +no ", read("features"), re.M)
    assert missing == ["udp", "sched_ext"], missing


@lto_test
def every_hook_gives_known_answers():
    unload()
    said = run("schedflow", "check", "--full", "--rounds", 3, status=None)
    note(said.stdout + said.stderr)
    assert "18 agree within 5%, 0 differ, and 1 could not" in said.stdout


@lto_test
def probes_have_the_types_that_cfi_expects():
    """Only a tracepoint with several probes calls them through a pointer."""
    set_for_test(TRACING / "tracing_on", 0)
    set_for_test(TRACING / "events/enable", 1, original=0)
    for options in [], ["--decisions", "--stacks=1us", "--profile"]:
        report, _ = record("-a", *options, "--", "sh", "-c",
                           "workload tcp 100 >out; workload migrate 5 1000",
                           lossless=False)
        assert report.roles["mover"]["migrations"] >= 5


@lto_test
def a_renamed_function_has_its_own_name_in_stacks():
    report, _ = record("--stacks=0", "--", "workload", "pipes", 100,
                       lossless=False)
    names = {frame["name"] for stack in report["stacks"]
             for frame in stack["frames"] if frame["kernel"]}
    assert "pipe_write" in names, names
    assert not any(".llvm." in name for name in names), names
