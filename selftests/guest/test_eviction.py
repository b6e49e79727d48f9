# SPDX-License-Identifier: GPL-2.0
"""What matters keeps its row, whenever it began, with the default options."""

import re
import signal
import time
from pathlib import Path

from harness import (MS, TRACING, Report, finish, note, one_cpu, read, run,
                     set_for_test, spawn, start_recorder, stress_test, test,
                     version_sensitive, wait_for, write)

ITEMS = 200
PATH = "timer > source > decode > filter > sink"


def pipeline():
    run("workload", "pipeline", ITEMS, 20, 5000, 0)


def with_cat_alone(*flood):
    one_cpu()
    write("enable", 1)
    run("workload", *flood)
    pipeline()
    write("enable", 0)
    assert "WITH LOSSES" in read("flows").splitlines()[0]
    missed = r".*?(?:up to (\d+) more.*)?$"
    flow = re.search(rf"^end {PATH}\n +(\d+) samples{missed}", read("flows"),
                     re.M)
    role = re.search(rf"^decode +(\d+) {missed}", read("roles"), re.M)
    for found in flow, role:
        count, missed = int(found[1]), int(found[2] or 0)
        note(f"{count} of {ITEMS}, and up to {missed} in (other)")
        # The first item is born of a fork, and can take another path.
        assert count + missed >= ITEMS - 1 and missed <= ITEMS / 4, found[0]


@version_sensitive
@test
def after_3000_short_lived_names():
    with_cat_alone("names", 3000)


@test
def after_1500_random_requests():
    with_cat_alone("mesh", 1500)


@test
def a_window_after_the_flood_loses_nothing():
    one_cpu()
    recorder = start_recorder("-a", "--interval", "200ms")
    run("workload", "names", 3000)
    pipeline()
    time.sleep(0.5)
    began = time.monotonic_ns()
    time.sleep(0.5)
    pipeline()
    whole = finish(recorder, lossless=False)
    assert whole["counters"]["sweeps"]
    whole.check_sums()
    window = Report(lossless=False,
                    flags=["--since", f"{began - whole['start_ns']}ns"])
    flow, = (flow for flow in window["flows"]
             if " > ".join(flow["path"]) == PATH)
    note(f"{flow['count']} flows, and up to {flow['most_in_other']} more")
    assert 0.97 * ITEMS <= flow["count"] <= ITEMS and not flow["most_in_other"]
    # An item that the recorder holds up can meet the next, which wakes nobody.
    assert window.wakers("decode")["source"] >= 0.97 * ITEMS
    messages, = (row["count"] for row in window["channels"]
                 if (row["sender"], row["receiver"]) == ("source", "decode"))
    assert messages >= flow["count"]


@test
def sweeps_keep_out_of_the_way():
    one_cpu()
    # SCHED_IDLE counts only within a group, and against a slice as on 8 CPUs.
    for path, value in [("/proc/sys/kernel/sched_autogroup_enabled", 0),
                        ("/sys/kernel/debug/sched/base_slice_ns", 3 * MS)]:
        if Path(path).exists():
            set_for_test(path, value)
    recorder = start_recorder("-a", "--interval", "100s")
    run("sh", "-c", "workload sleeper 3500 0 0 & workload mesh 7000; wait")
    report = finish(recorder, lossless=False)
    behind_ns = report.culprits("sleeper").get("schedflow_sweep", 0)
    swept_ns = report.roles["schedflow_sweep"]["run_ns"]
    note(f"{behind_ns:,} ns behind {swept_ns:,} ns of sweeps")
    assert swept_ns > 10 * MS and behind_ns < swept_ns / 10


@stress_test
def sweeps_beside_a_workload_keep_every_sum():
    sleeper = spawn("sleep", 1000)
    wait_for(lambda: read(f"/proc/{sleeper.pid}/comm") == "sleep\n", "sleep")
    recorder = start_recorder("-a", "--decisions", "--memory", "8M",
                              "--max-tasks", 512, "--interval", "300ms")
    # This gives it a row, which it keeps for being alive.
    sleeper.send_signal(signal.SIGSTOP)
    wait_for(lambda: "stopped" in read(f"/proc/{sleeper.pid}/status"), "it")
    run("sh", "-c", "workload names 1500 & workload mesh 200 &"
        "workload pipes 2000; wait")
    report = finish(recorder, lossless=False)
    note(f"{report['counters']['sweeps']} sweeps")
    assert report["counters"]["sweeps"]
    report.check_sums()
    assert report.life("sleep") == report["elapsed_ns"]
    assert (sum(role["waking_ns"] + role["queue_ns"]
                for role in report.roles.values())
            == sum(edge["waking_ns"] + edge["queue_ns"]
                   for edge in report["edges"]))


@test
def a_busy_task_gets_a_name_while_no_sweep_can_run():
    one_cpu()
    set_for_test("options/max_tasks", 512)
    set_for_test("options/memory", "8M")
    set_for_test("options/long_wait", 0)
    set_for_test("options/culprit_min", 0)
    set_for_test(TRACING / "events/schedflow/schedflow_wait/enable", 1, 0)
    write(TRACING / "trace", "")
    write("enable", 1)
    run("chrt", "-f", 1, "sh", "-c", "workload names 6000; workload pipes 500")
    write("enable", 0)
    assert re.search(r"^lost +other_names +[1-9]", read("stats"), re.M)
    assert read(TRACING / "trace").count(" role=pong ") > 500
