# SPDX-License-Identifier: GPL-2.0
"""Time held back by cpu.max, against the kernel's own account of it."""

import re
from pathlib import Path

from harness import (CGROUPS, MS, TRACING, Skip, defer, load, make_cgroup, near,
                     one_cpu, race_test, read, record, set_for_test, spawn,
                     test, unload, version_sensitive, wait_for)

FTRACE_ENABLED = Path("/proc/sys/kernel/ftrace_enabled")


def limited(name, quota):
    """Return the group, and the words that run a command in it."""
    if "/" not in name:
        set_for_test(CGROUPS / "cgroup.subtree_control", "+cpu", "-cpu")
    group = make_cgroup(name)
    (group / "cpu.max").write_text(quota)
    return group, ["sh", "-c", f'echo $$ >{group}/cgroup.procs; exec "$@"', "-"]


def record_spinners(group, enter, ms, hogs, *options):
    """A reaped task can still be throttled, and stopping then is a loss.

    So the limit of the group is lifted before the end, for them to finish.
    """
    finish = f'"$@" && echo max >{group}/cpu.max && sleep 0.2'
    return record(*options, "--", "sh", "-c", finish, "-", *enter, "workload",
                  "spinners", ms, hogs)[0]


def throttled_ns(group):
    text = (group / "cpu.stat").read_text()
    return 1000 * int(re.search(r"throttled_usec (\d+)", text)[1])


def hooks():
    return (TRACING / "enabled_functions").read_text().count("throttle")


@version_sensitive
@test
def a_single_hog():
    one_cpu()
    group, enter = limited("tight", "10000 100000")
    report = record_spinners(group, enter, 2000, 1)
    hog = report.roles["hog"]
    near(hog["throttle_ns"], throttled_ns(group), "throttled")
    near(hog["run_ns"], 200 * MS, "run", 0.15)
    assert sum(report.culprits("hog").values()) < 0.02 * hog["throttle_ns"]


@version_sensitive
@test
def by_its_parent_and_beside_a_rival():
    one_cpu()
    parent, _ = limited("parent", "8000 100000")
    (parent / "cgroup.subtree_control").write_text("+cpu")
    _, enter = limited("parent/child", "max")
    spawn("nice", "-n", 19, "workload", "sleeper", 10**6, 0, 1)
    report = record_spinners(parent, enter, 800, 1, "--decisions")
    hog = report.roles["hog"]
    near(hog["throttle_ns"], throttled_ns(parent), "throttled", 0.15)
    # The rival ran all that time, but held nobody up.
    assert report.culprits("hog").get("spinner", 0) < 0.2 * hog["throttle_ns"]
    assert sum(pair["waited_ns"] for pair in report["preemptions"]
               if pair["victim"] == "hog") < 0.2 * hog["throttle_ns"]


@test
def until_tracing_stops():
    one_cpu()
    group, enter = limited("tight", "100000 1000000")
    spawn(*enter, "workload", "spinners", 10**6, 1)
    # The first period has a random length, and could add a fourth quota.
    wait_for(lambda: throttled_ns(group), "the first refill")
    report, _ = record("-a", "-d", "2.5s")
    hog = report.roles["hog"]
    assert hog["throttle_ns"] > 0.85 * report.life("hog"), hog


@race_test
def sums_hold_on_two_cpus():
    report = record_spinners(*limited("tight", "8000 20000"), 300, 4,
                             "--decisions")
    assert report.roles["hog"]["throttle_ns"] > report.roles["hog"]["run_ns"]


@version_sensitive
@test
def the_hooks_go_with_the_module():
    record("--", "true")
    assert hooks() == 4
    unload()
    load()
    assert hooks() == 0


@version_sensitive
@test
def unavailable_without_ftrace():
    unload()
    load()
    try:
        FTRACE_ENABLED.write_text("0")
    except OSError:
        raise Skip("this kernel's ftrace cannot be turned off") from None
    defer(record, "--", "true")
    defer(FTRACE_ENABLED.write_text, "1")
    report, _ = record("--", "true")
    assert report.roles["true"]["throttle_ns"] is None
    assert re.search(r"^throttle +no +ftrace refused", read("features"), re.M)
