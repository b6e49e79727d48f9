# SPDX-License-Identifier: GPL-2.0
"""Threads of one name get a role for each function that they started in."""

import re
import shutil

from harness import (kill_with_children, near, one_cpu, read, record,
                     record_workload, run, spawn, start_recorder, test,
                     version_sensitive, write)

ROLES = {"workload", "workload:dispatch", "workload:handle", "workload:log_it"}


@version_sensitive
@test
def functions_tell_threads_apart():
    one_cpu()
    report, _ = record_workload("unnamed", 100)
    assert set(report.roles) - {"schedflow"} == ROLES, list(report.roles)
    near(report.top_flow("end timer>workload:dispatch>workload:handle>"
                         "workload:log_it")["count"], 100, "flows")
    assert report.roles["workload:handle"]["traits"]["tasks"] == 3


@test
def folded_and_from_keep_them_together():
    for options in ["--group", "folded"], ["--from", "workload"]:
        report, _ = record_workload("unnamed", 20, options=options)
        assert set(report.roles) - {"schedflow"} == {"workload"}


@test
def threads_from_before_the_start_too():
    program = spawn("workload", "unnamed", 10000)
    run("sleep", 0.2)
    report, _ = record("-p", program.pid, "-d", "300ms")
    assert set(report.roles) == ROLES, list(report.roles)


@test
def tracefs_has_the_offsets():
    write("enable", 1)
    run("workload", "unnamed", 20)
    assert len(set(re.findall(r"^workload:0x\w+", read("roles"), re.M))) == 3


@test
def a_program_that_was_replaced_gives_no_names():
    shutil.copy(shutil.which("workload"), "workload")
    report, _ = record(
        "--interval", "100s", "--", "sh", "-c",
        f"./workload unnamed 20; rm workload; cp {shutil.which('chains')} "
        "workload")
    assert len([name for name in report.roles
                if name.startswith("workload:0x")]) == 3, list(report.roles)


@test
def cyclictest_has_its_own_thread_apart():
    one_cpu()
    report, _ = record("--", "cyclictest", "-q", "-p80", "-i1000", "-l200")
    name, = (name for name in report.roles if name.startswith("cyclictest:"))
    near(report.wakers(name)["timer"], 200, "its wakeups", 0.02)


@version_sensitive
@test
def a_killed_recorder_lets_go_of_the_programs():
    recorder = start_recorder("-a", "--interval", "1h")
    run("sleep", 0.3)
    run("workload", "unnamed", 5)
    kill_with_children(recorder)
    assert read("enable") == "0\n" and "workload:0x" in read("roles")
