# SPDX-License-Identifier: GPL-2.0
"""Time held back by a bandwidth limit, against what the limit allows."""

import re
from pathlib import Path

from harness import (CGROUPS, MS, TRACING, Skip, defer, load, long_test,
                     make_cgroup, near, one_cpu, race_test, read, record,
                     set_for_test, spawn, stay_on_cpu, test, unload,
                     version_sensitive, wait_for)

FTRACE_ENABLED = Path("/proc/sys/kernel/ftrace_enabled")


def limited(name, quota):
    """Return the group, and the words that run a command in it."""
    if "/" not in name:
        set_for_test(CGROUPS / "cgroup.subtree_control", "+cpu", "-cpu")
    group = make_cgroup(name)
    (group / "cpu.max").write_text(quota)
    return group, ["sh", "-c", f'echo $$ >{group}/cgroup.procs; exec "$@"', "-"]


def record_spinners(enter, ms, hogs, *options):
    return record(*options, "--", *enter, "workload", "spinners", ms, hogs)[0]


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
    report = record_spinners(enter, 2000, 1)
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
    report = record_spinners(enter, 800, 1, "--decisions")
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


@version_sensitive
@test
def as_it_exits():
    """The recorder reaps it while it still waits to run for the last time."""
    one_cpu()
    _, enter = limited("tight", "1000 50000")
    for _ in range(8):
        report, _ = record("--memory", "8M", "--max-tasks", 64, "--no-bpf",
                           "--", *enter, "workload", "mark")
        role = report.roles["workload"]
        assert role["preempt_ns"] + role["queue_ns"] < 20 * MS, role


def hog_with(*policy):
    """It takes its name last, so that only its spinning counts."""
    return record("--decisions", "-d", "2.4s", "--", "chrt", *policy, "sh",
                  "-c", "printf hog >/proc/self/comm; while :; do :; done")[0]


def check_held_back(report, share, tolerance):
    hog = report.roles["hog"]
    near(hog["throttle_ns"], share * report.life("hog"), "throttled", tolerance)
    wasted = sum(row["ns"] for row in report["wasted"] if row["role"] == "hog")
    assert hog["preempt_ns"] + wasted < 0.02 * hog["throttle_ns"], (hog, wasted)


@version_sensitive
@long_test
def a_deadline_task():
    # The tick lets it overrun, which the next period makes up for.
    check_held_back(hog_with("-d", "-T", 10 * MS, "-P", 50 * MS, 0), 0.8, 0.03)


@version_sensitive
@long_test
def a_real_time_task():
    if " sched_rt_period_timer\n" not in Path("/proc/kallsyms").read_text():
        raise Skip("this kernel does not throttle real-time tasks")
    stay_on_cpu(0)
    set_for_test("/proc/sys/kernel/sched_rt_runtime_us", 60000)
    set_for_test("/proc/sys/kernel/sched_rt_period_us", 100000)
    # The timer keeps its old period for one more turn.
    record("-d", "1.1s", "--", "chrt", "-f", 1, "sh", "-c",
           "while :; do :; done")
    check_held_back(hog_with("-f", 1), 0.4, 0.1)


@race_test
def sums_hold_on_two_cpus():
    report = record_spinners(limited("tight", "8000 20000")[1], 300, 4,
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
