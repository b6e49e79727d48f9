# SPDX-License-Identifier: GPL-2.0
"""The slowest flows, backlogs, and rules for roles."""

import re
from collections import Counter

from harness import (MS, TRACING, Report, near, one_cpu, read, record,
                     record_workload, run, set_for_test, test, write)
from test_conditions import report_text

PATH = ["timer", "ticker", "listener"]


@test
def one_stall_among_ten_thousand():
    one_cpu()
    calm = record_workload("stall", 500, 0)[0].top_flow("end " + ">".join(PATH))
    report, own = record_workload("stall", 10000, 50000)
    flow = report.top_flow("end " + ">".join(PATH))
    near(flow["p50_ns"], calm["p50_ns"], "the median", 0.125)

    worst = report["worst"][0]
    hop = worst["hops"][2]
    assert (worst["path"], hop["tid"], hop["cpu"], hop["culprit"]) == (
        PATH, own["tid"], 0, "staller"), worst
    near(worst["total_ns"], own["longest_ns"], "the flow", 0.01)
    near(hop["culprit_ns"], 50 * MS, "the stall", 0.01)
    assert flow["tail"]["count"] == 100
    near(sum(row["ns"] for row in flow["tail"]["hops"][2]["culprits"]
             if row["culprit"] == "staller"), 50 * MS, "in the tail", 0.01)

    assert re.search(r"listener spent 50\.\d ms \(100%\) queued behind staller",
                     run("schedflow", "report", "--worst").stdout)
    assert re.search(rf"\A(#.*\n)+\nend {' > '.join(PATH)}\n(.*\n){{3}}"
                     rf" +listener .* {own['tid']} +0 +50.* staller\n",
                     read("worst")), read("worst")


@test
def stop_above_freezes_the_trace():
    one_cpu()
    set_for_test(TRACING / "tracing_on", 1)
    set_for_test(TRACING / "trace", "", "")
    for event in "sched/sched_switch", "schedflow/schedflow_flow":
        set_for_test(TRACING / "events" / event / "enable", 1)

    done = run("schedflow", "record", "--stop-above", "40ms", "--slow", "1ms",
               "--from", "ticker", "--", "sh", "-c",
               "workload stall 100 60000; exec sleep 1000")
    assert (TRACING / "tracing_on").read_text() == "0\n"
    trigger = Report()["trigger"]
    assert trigger["path"][0] == "ticker" and trigger["total_ns"] > 60 * MS
    last_events = (TRACING / "trace").read_text().splitlines()[-2:]
    assert any(f"total_ns={trigger['total_ns']} " in line
               for line in last_events), last_events
    assert "froze the ftrace buffer" in done.stderr
    spent = re.search(r"staller spent ([\d.]+) ms", done.stderr)
    near(float(spent[1]) * MS, 60 * MS, "the stall")
    assert read("tripped") == "1\n" and "froze the trace" in read("worst")


@test
def backlog_only_under_overload():
    one_cpu()
    for period_us, is_overloaded in (2000, True), (6000, False):
        report, _ = record_workload("planted", 100, 100, period_us, 0, 0, 3000,
                                    options=["--wakeups-only"])
        flagged = [(row["kind"], row["role"], row["peer"])
                   for row in report["backlogs"]]
        assert (("busy", "decode", "source") in flagged if is_overloaded
                else not flagged), report["backlogs"]
        assert bool(report["flows"][0]["backlogs"]) == is_overloaded
        assert ("decode was still busy when source finished"
                in report_text()) == is_overloaded
        assert ("BACKLOG: decode" in read("flows")) == is_overloaded


def record_hackbench_by_role():
    """Also count the wakeups between the roles in the kernel's own trace.

    Each of hackbench's groups starts its receivers, and then its senders.
    """
    write(TRACING / "trace", "")
    report, _ = record(
        "--role", "receiver=hackbench@child=0-2/6",
        "--role", "sender=hack*@depth=1", "--",
        "sh", "-c", "hackbench -T -p -g 2 -f 3 -l 5; :")
    trace = read(TRACING / "trace")
    threads = re.findall(r"fork: comm=hackbench .* child_pid=(\d+)", trace)
    roles = dict(zip(threads, (["receiver"] * 3 + ["sender"] * 3) * 2))
    # The third flag is a dot unless an interrupt is the waker.
    wakeups = re.findall(
        r"-(\d+) +\[\d+\] ..\..* sched_waking: .* pid=(\d+)", trace)
    return report, Counter((roles.get(waker), roles.get(wakee))
                           for waker, wakee in wakeups)


@test
def rules_tell_threads_of_one_name_apart():
    set_for_test(TRACING / "tracing_on", 1)
    for event in "sched_process_fork", "sched_waking":
        set_for_test(TRACING / "events/sched" / event / "enable", 1)
    # Now and then all senders finish before any receiver has had to wait.
    for _ in range(10):
        report, traced = record_hackbench_by_role()
        for waker, wakee in ("sender", "receiver"), ("receiver", "sender"):
            # The wakeup of a task that has yet to leave its CPU makes no edge.
            missing = traced[waker, wakee] - report.wakers(wakee).get(waker, 0)
            assert 0 <= missing <= report["counters"]["woken_before_sleep"]
        if traced["sender", "receiver"]:
            break
    assert {name: report.roles[name]["traits"]["tasks"] for name in (
        "hackbench", "receiver", "sender")} == {
            "hackbench": 1, "receiver": 6, "sender": 6}
    # A sender fills no pipe, so it never waits for a receiver.
    assert "sender" in report.wakers("receiver")
    assert report.wakers("sender").get("receiver", 0) <= 6

    report, _ = record("--role", "child=sh@depth=1,grandchild=sh@depth=2", "--",
                       "sh", "-c", "(exec sh -c '( (:); (:); : ); :'); :")
    assert [report.roles[name]["traits"]["tasks"]
            for name in ("sh", "child", "grandchild")] == [2, 1, 2]
