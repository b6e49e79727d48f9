# SPDX-License-Identifier: GPL-2.0
"""Migrations, wakeups, preemptions and wasted CPUs, with known answers."""

import collections
import json
import os
import re
from pathlib import Path

from harness import (IS_RT, MS, TRACING, Report, Skip, defer, long_test, near,
                     note, one_cpu, read, record, record_workload, run,
                     set_for_test, spawn, test, topology_test,
                     version_sensitive, write)
from test_bench import FIFO, bench, need_sched_ext
from test_conditions import SCHED, report_text, slice_file
from test_tracefs import nanoseconds, row

ONE_CPU = os.environ.get("SCHEDFLOW_BIN", ".") + "/one_cpu.bpf.o"
# The innermost of these on a move's stack tells its reason. Further out is what
# an interrupt has come upon.
SIGNS = {"realtime": "(push|pull)_rt_task|balance_rt", "wake": "try_to_wake_up",
         "active": "active_load_balance_cpu_stop",
         "affinity": "migration_cpu_stop|set_cpus_allowed",
         "periodic": "softirq", "idle": "schedule"}


def decide(*workload, options=()):
    return record_workload(*workload, options=["--decisions", *options])[0]


def moves(rows, role, *keys):
    counts = collections.Counter()
    for move in rows:
        if move["role"] == role:
            values = tuple(move[key] for key in keys)
            counts[values if len(keys) > 1 else values[0]] += move["count"]
    note(f"{role}: {dict(counts)}")
    return counts


def wakeups(report, waker, wakee):
    """Return the edge's decisions, less what is zero."""
    edge, = (edge["decisions"] for edge in report["edges"]
             if (edge["waker"], edge["wakee"]) == (waker, wakee))
    return {key: {name: count for name, count in value.items() if count}
            if isinstance(value, dict) else value
            for key, value in edge.items()}


def set_feature(name):
    """Return whether this kernel has it."""
    shown = (SCHED / "features").read_text().split()
    original = next((word for word in shown if word.removeprefix("NO_")
                     == name.removeprefix("NO_")), None)
    if original:
        defer((SCHED / "features").write_text, original)
        (SCHED / "features").write_text(name)
    return bool(original)


@topology_test
def distances():
    """Two sockets, of two cores, of two threads."""
    nodes = len(list(Path("/sys/devices/system/node").glob("node[0-9]*")))
    for cpu, distance in [(1, "smt"), (2, "cache"),
                          (4, "remote" if nodes == 2 else "node")]:
        report, _ = record_workload("tour", 5, cpu)
        assert moves(report["migrations"], "tourist", "distance", "reason") == {
            (distance, "affinity"): 10}
        assert moves(report["cpu_pairs"], "tourist", "from", "to") == {
            (0, cpu): 5, (cpu, 0): 5}
    assert report["info"]["topology"].startswith(
        f"CPUs 0-7, 4 cores, 2 sockets, {nodes} node")


@version_sensitive
@test
def placed_at_wakeup():
    report = decide("rehouse", 40, 100, 0)
    assert moves(report["migrations"], "guest", "reason") == {"wake": 20}
    assert wakeups(report, "host", "guest")["landings"] == {
        "both": 10, "waker": 10, "previous": 10, "other": 10}

    flow = report.top_flow("end timer>host>guest")
    assert (flow["count"], flow["migrated"]["count"]) == (40, 20)
    assert moves(flow["migrations"], "guest", "reason") == {"wake": 20}
    assert moves(flow["cpu_pairs"], "guest", "from", "to") == {
        (0, 1): 10, (1, 0): 10}
    assert re.search(r"\d+ migrated, with a mean of .*; \d+ did not",
                     report_text())
    assert row("migrations", "guest")[2:4] == ["wake", "20"]


@version_sensitive
@test
def delayed_dequeue_moves_a_sleeper_for_nobody():
    has_it = set_feature("DELAY_DEQUEUE")
    # There guest waits for the tick, and so has more credit to overdraw.
    work_us = 1000 if IS_RT else 300
    for delays in [True, False] if has_it else [False]:
        if not delays:
            set_feature("NO_DELAY_DEQUEUE")
        report = decide("rehouse", 120, work_us, 1)
        placed = moves(report["migrations"], "guest", "reason")
        asleep = report["counters"]["sleepers_moved"]
        delayed = wakeups(report, "host", "guest")["delayed_dequeues"]
        note(f"{asleep} moved asleep, {delayed} woken while still queued")
        assert report.roles["guest"]["migrations"] == 60
        assert (placed.total() < 60, delayed > 0) == (delays, delays)
        assert asleep >= 60 - placed.total()


def reasons_on_the_kernels_stacks():
    stacks = (TRACING / "trace").read_text().split("<stack trace>")[1:]
    return collections.Counter(
        next(reason for frame in re.findall(r"=> (.*)", stack)
             for reason, sign in SIGNS.items() if re.search(sign, frame))
        for stack in stacks)


def forget_the_cost_of_balancing():
    """One balance that spans another CPU's turn stops idle balancing for long.

    The kernel keeps the greatest cost in the domains, which hotplug rebuilds.
    """
    for online in 0, 1:
        write("/sys/devices/system/cpu/cpu1/online", online)


@version_sensitive
@long_test
def each_balancer():
    """A load can only invite a balancer, so ftrace says which ones came."""
    set_for_test(TRACING / "events/sched/sched_migrate_task/trigger",
                 'stacktrace if comm == "drifter"', "!stacktrace")
    for number, reason in enumerate(["periodic", "idle", "active", "realtime"]):
        for _ in range(12):
            set_for_test(TRACING / "trace", "", "")
            report, _ = record_workload("balance", 12, number)
            counts = moves(report["migrations"], "drifter", "reason")
            truth = reasons_on_the_kernels_stacks()
            note(f"by stack: {dict(truth)}")
            # Two moves in one wait are one migration, or none.
            assert not counts - truth, (counts, truth)
            assert counts.total() >= truth.total() * 2 / 3
            if truth[reason]:
                break
            forget_the_cost_of_balancing()
        assert counts[reason] and counts["affinity"], reason

    spawn("taskset", "-c", 1, "workload", "spinners", 10**6, 2)
    report, _ = record_workload("execs", 5)
    assert moves(report["migrations"], "workload", "reason")["exec"] >= 3


@long_test
def dispatch_by_sched_ext():
    need_sched_ext()
    bench([f"scx:{FIFO}", "default"], "-n", 1, "--warm-up", 0, "--decisions",
          "--", "sh", "-c", "workload spinners 1500 3 & sleep 0.1;"
          "workload sleeper 60 0 0; wait")
    report = Report("out/fifo/1.sf")
    counts = moves(report["migrations"], "hog", "reason")
    assert counts["sched_ext"] >= max(5, counts.total() - 3)
    edge = wakeups(report, "timer", "sleeper")
    note(edge["queued_because"])
    assert edge["queued_because"]["sched_ext"] >= max(
        10, 0.8 * edge["outcomes"]["queued"]), edge


@version_sensitive
@test
def found_idle_preempted_or_queued():
    one_cpu()
    edge = wakeups(decide("sleeper", 30, 0, 0), "timer", "sleeper")
    assert edge["landings"] == {"both": 30}
    if IS_RT:  # a fair task's timers fire in a real-time thread
        assert edge["queued_because"] == {"class": 30}, edge
    else:
        assert edge["outcomes"]["idle"] >= 28

    report = decide("preempt", 10, 2000)
    assert wakeups(report, "timer", "bully")["outcomes"]["preempted"] >= 9

    edge = wakeups(decide("behind", 10, 900, 100), "first", "victim")
    assert edge["outcomes"] == {"queued": 10}, edge
    assert edge["queued_because"] == {"class": 10}, edge
    near(edge["latency_ns"]["queued"], 10 * MS, "their latency", 0.1)
    assert row("wakeups", "first", "victim")[2:8] == [
        "10", "0%", "|", "0%", "0%", "100%"]


def need_timers_in_interrupts():
    if IS_RT:
        raise Skip("PREEMPT_RT's timer thread holds the CPU at these wakeups")


@test
def a_policy_that_never_preempts():
    need_timers_in_interrupts()
    one_cpu()
    report = decide("sleeper", 20, 0, 1, options=["--policy", "batch"])
    assert wakeups(report, "timer", "sleeper")["queued_because"]["policy"] >= 10
    assert "its policy never preempts" in report_text()


@version_sensitive
@test
def the_holders_remaining_slice():
    """The holder starts a slice as the sleeper starts its nap of 1 ms."""
    need_timers_in_interrupts()
    one_cpu()
    set_for_test(slice_file(), 40 * MS)
    set_feature("NO_WAKEUP_PREEMPTION")
    # At this weight, the same time is a third as much virtual time.
    report, _ = record("--decisions", "--", "nice", "-n", -5, "workload",
                       "sleeper", 12, 0, 1)
    edge = wakeups(report, "timer", "sleeper")
    assert edge["queued_because"]["slice"] >= 9, edge
    if slice_file().name == "base_slice_ns":
        # Less where some other wakeup has cut the slice before in two.
        assert 20 * MS < edge["mean_slice_left_ns"] < 40 * MS, edge
    else:
        assert edge["mean_slice_left_ns"] is None


@test
def times_around_a_preemption():
    one_cpu()
    set_for_test("options/decisions", 1)
    pair, = (pair for pair in decide("preempt", 30, 3000)["preemptions"]
             if (pair["victim"], pair["holder"]) == ("victim", "bully"))
    assert pair["count"] == pair["waits"] == pair["holds"] == 30, pair
    for key in "ran_ns", "waited_ns", "held_ns":
        near(pair[key], 90 * MS, key)

    write("enable", 1)
    run("workload", "preempt", 10, 3000)
    write("enable", 0)
    near(nanoseconds(row("preemptions", "victim", "bully")[4]), 3 * MS, "wait")


@long_test
def a_scheduler_that_wastes_a_cpu():
    need_sched_ext()
    done = bench(["default", f"scx:{ONE_CPU}"], "-n", 5, "--decisions",
                 "--json", "--", "workload", "spinners", 500, 2)
    comparison, = json.loads(done.stdout)["comparisons"]
    assert comparison["whole"]["wasted_share"]["outcome"] == "worse"

    fair, wasteful = (
        [waste for waste in Report(f"out/{name}/1.sf")["wasted"]
         if waste["role"] == "hog"] for name in ("default", "one_cpu"))
    assert sum(waste["ns"] for waste in fair) < 25 * MS, fair
    assert [waste["cpu"] for waste in wasteful] == [1], wasteful
    # One of the two hogs waits all the time.
    assert 400 * MS < wasteful[0]["ns"] <= Report(
        "out/one_cpu/1.sf").roles["hog"]["delay_ns"], wasteful


@test
def a_task_that_may_not_move_wastes_nothing():
    report = decide("hogs", 100)
    assert report.roles["hog-*"]["delay_ns"] > 80 * MS
    assert not [waste for waste in report["wasted"] if waste["role"] == "hog-*"]
    assert "hog" not in read("wasted")
