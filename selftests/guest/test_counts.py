# SPDX-License-Identifier: GPL-2.0
"""Counts and sums against those that the kernel keeps itself."""

import os
import re
import signal
import time
from pathlib import Path

from harness import (KERNEL, finish, near, note, one_cpu, race_test,
                     record_workload, spawn, start_recorder, test,
                     version_sensitive, wait_for)


def threads(process):
    return sorted(Path(f"/proc/{process.pid}/task").iterdir())


def kernel_counts(processes):
    counts = {}
    for thread in (path for each in processes for path in threads(each)):
        text = (thread / "sched").read_text()
        role = f"{(thread / 'comm').read_text().strip()}[{thread.name}]"
        counts[role] = [int(re.search(rf"^{key} *: *(\d+)", text, re.M)[1])
                        for key in ["nr_switches", r"se\.nr_migrations"]]
    return counts


def freeze(processes):
    """Stop every thread, and return their counts once those stand still."""
    for process in processes:
        os.kill(process.pid, signal.SIGSTOP)
    wait_for(lambda: all(") T " in (thread / "stat").read_text()
                         for each in processes for thread in threads(each)),
             "the threads to stop")
    counts = None
    while counts != (counts := kernel_counts(processes)):
        time.sleep(0.1)
    return counts


@version_sensitive
@race_test
def switches_and_migrations_equal_the_kernels():
    churn = spawn("workload", "churn")
    hackbench = spawn("hackbench", "-T", "-g", 1, "-f", 4, "-l", 10**8,
                      stdout=-3)
    wait_for(lambda: len(threads(hackbench)) == 9
             and sum(name.startswith("churn[")
                     for name in kernel_counts([churn])) == 8, "threads")
    processes = [churn, hackbench]
    before = freeze(processes)

    # Threads that are told apart make thousands of paths, given the speed.
    memory = "160M" if KERNEL == "debug" else "512M"
    recorder = start_recorder("--group", "thread", "--memory", memory, "-p",
                              f"{churn.pid},{hackbench.pid}")
    for process in processes:
        os.kill(process.pid, signal.SIGCONT)
    time.sleep(0.5 if "SCHEDFLOW_VM_ICOUNT" in os.environ else 4)
    after = freeze(processes)
    report = finish(recorder)

    expected = {role: [new - old for new, old in zip(after[role], counts)]
                for role, counts in before.items()}
    assert expected == {name: [role["switches"], role["migrations"]]
                        for name, role in report.roles.items()}
    totals = [sum(column) for column in zip(*expected.values())]
    note(f"{totals[0]} switches, {totals[1]} migrations")
    assert totals[0] > 300 and totals[1] > 10
    for role in expected:
        assert report.life(role) == report["elapsed_ns"], role


@version_sensitive
@test
def times_agree_with_schedstat():
    one_cpu()
    report, kernel = record_workload("hogs", 400)
    hogs = report.roles["hog-*"]
    near(hogs["run_ns"], kernel["run_ns"], "run")
    near(hogs["delay_ns"], kernel["delay_ns"], "delay")


@version_sensitive
@test
def life_of_a_forked_task():
    report, own = record_workload("rename", 20)
    near(report.life("before") + report.life("after"), own["life_ns"], "life")


@race_test
def every_sleep_has_one_waker():
    report, _ = record_workload("futex", 3000)
    for name in ["ping", "pong"]:
        role = report.roles[name]
        sleeps = role["switches"] - role["preemptions"] - role["yields"]
        wakers = report.wakers(name)
        note(f"{name}: {sleeps} sleeps, {wakers}")
        assert sum(wakers.values()) == sleeps > 100
        assert role["histograms"]["wakeup_latency"]["count"] == sleeps
        assert set(wakers) <= {"ping", "pong", "finished"}
