# SPDX-License-Identifier: GPL-2.0
"""Many threads, names and CPUs, a long run: exact totals, bounded memory."""

import os
import re
import subprocess
from pathlib import Path

from harness import (finish, many_cpus_test, note, read, record, run,
                     scale_test, set_for_test, spawn, start_recorder)

MIB = 1 << 20
THREADS, NAMES, ROUND_TRIPS = 20000, 100000, 10000
WARM_UP = 200


def check_memory(budget):
    """By the kernel's own list, in which each area has a guard page."""
    taken = sum(int(line.split()[1]) - 4096 for line in
                Path("/proc/vmallocinfo").read_text().splitlines()
                if "[schedflow]" in line and " vmalloc" in line)
    told = int(re.search(r"memory_bytes +(\d+)", read("stats"))[1])
    note(f"{taken / MIB:.1f} MiB taken, {told / MIB:.1f} told, of {budget}")
    assert taken <= budget * MIB and abs(taken - told) < told / 100
    return taken


def check_cures(report, cure):
    said = run("schedflow", "report").stdout
    note(report.losses())
    for name in report.losses():
        assert re.search(rf"{name}:[^:]*raise\s+--{cure}", said), said


def pipes(round_trips, *prefix):
    """Under SCHED_FIFO on one CPU, each round trip is one wakeup each way."""
    return [*prefix, "chrt", "-f", 1, "workload", "pipes", round_trips]


def check_pipes(report, round_trips, pairs=1):
    expected = pairs * (round_trips + WARM_UP)
    # Either may find its first byte there, and pong's exit wakes ping.
    for waker, wakee in ("ping", "pong"), ("pong", "ping"):
        assert abs(report.wakers(wakee)[waker] - expected) <= pairs, (
            report.wakers(wakee))


@scale_test
def twenty_thousand_threads():
    set_for_test("/proc/sys/kernel/threads-max", 100000)
    crowd = spawn("prlimit", "--nproc=100000", "workload", "crowd", THREADS,
                  stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert crowd.stdout.readline()

    report, _ = record("-a", "--max-tasks", 8192, "--", "true", lossless=False)
    check_memory(64)
    assert "untracked_events" in report.losses()
    check_cures(report, "max-tasks")

    report, _ = record("-a", "--", *pipes(ROUND_TRIPS, "taskset", "-c", 0))
    check_memory(140)
    check_pipes(report, ROUND_TRIPS)
    assert report.life("crowd") == (THREADS + 1) * report["elapsed_ns"]


@scale_test
def a_hundred_thousand_names():
    witness = spawn("cat", stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    recorder = start_recorder("-a")
    before = check_memory(64)
    # A role gets its row when it first runs, so this one is ahead of the flood.
    os.write(witness.stdin.fileno(), b"\n")
    assert witness.stdout.readline()
    run("workload", "names", NAMES)
    report = finish(recorder, lossless=False)
    assert check_memory(64) == before
    assert "other_roles" in report.losses()
    check_cures(report, "memory")
    report.check_sums()

    # Each name slept once, and woke echo once, wherever that was summed.
    assert report.roles["echo"]["switches"] >= NAMES
    named = [role for name, role in report.roles.items()
             if re.fullmatch(r"n[g-p]+x|\(other\)", name)]
    assert sum(role["switches"] for role in named) >= NAMES
    assert report.life("cat") == report["elapsed_ns"]
    waits = sum(role["waking_ns"] + role["queue_ns"]
                for role in report.roles.values())
    assert waits == sum(edge["waking_ns"] + edge["queue_ns"]
                        for edge in report["edges"])


@scale_test
def ten_times_as_long():
    taken = set()
    for round_trips in ROUND_TRIPS, 10 * ROUND_TRIPS:
        report, _ = record("-a", "--", *pipes(round_trips, "taskset", "-c", 0))
        check_pipes(report, round_trips)
        taken.add(check_memory(64))
    assert len(taken) == 1


@many_cpus_test
def sixty_four_cpus():
    assert os.cpu_count() == 64
    recorder = start_recorder("-a", "--interval", "1000s")
    for pair in [spawn(*pipes(200, "taskset", "-c", cpu),
                       stdout=subprocess.DEVNULL) for cpu in range(64)]:
        assert pair.wait() == 0
    report = finish(recorder)
    check_memory(64 + 2.6 * 60)
    check_pipes(report, 200, pairs=64)
    assert report.life("init") == report["elapsed_ns"]
    assert re.search(r"shared_updates +0 ", read("stats")), read("stats")
