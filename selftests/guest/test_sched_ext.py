# SPDX-License-Identifier: GPL-2.0
"""Queues, culprits, slices and callbacks under the kernel's own scx_simple."""

import collections
import json
import signal
import subprocess
from pathlib import Path

from harness import (MS, WAITS, defer, near, note, record, record_workload, run,
                     spawn, timed_test, wait_for)
from test_bench import SCX_STATE, bench
from test_tracefs import row

EVENTS = Path("/sys/kernel/sched_ext/root/events")


def is_enabled():
    return SCX_STATE.read_text() == "enabled\n"


def load_scheduler(*command):
    """It runs until the test ends."""
    def unload():
        loader.send_signal(signal.SIGINT)
        wait_for(lambda: SCX_STATE.read_text() == "disabled\n", "its end")

    loader = spawn(*command, stdout=subprocess.DEVNULL,
                   stderr=subprocess.DEVNULL)
    defer(unload)
    wait_for(is_enabled, "the scheduler")


def rows(report, table, key, role):
    return {one[key]: one for one in report[table] if one["role"] == role}


def shares(pairs):
    sums = collections.Counter()
    for name, ns in pairs:
        sums[name] += ns
    note(sums.most_common(6))
    return collections.Counter(
        {name: ns / sums.total() for name, ns in sums.items()})


def unexplained(report):
    found = shares((one["culprit"], one["ns"]) for one in report["culprits"])
    return found["(elsewhere)"] + found["(earlier)"]


@timed_test
def four_hogs_share_one_queue():
    load_scheduler("scx_simple")
    report, _ = record_workload("spinners", 1500, 4,
                                options=["--decisions", "--interval", "1h"])
    queues = rows(report, "queues", "queue", "hog")
    waited = sum(report.roles["hog"][f"{state}_ns"] for state in WAITS)
    near(waited, 2 * 1500 * MS, "the time of two that always wait", 0.1)
    near(queues["dsq:0"]["ns"], waited, "their time in the shared queue")
    # Now and then a thread of the kernel's waits there too.
    assert 1.9 < queues["dsq:0"]["mean_depth"] < 3.5, queues
    found = shares(report.culprits("hog").items())
    assert found["hog"] > 0.9 * (1 - found["schedflow"])

    shown = row("queues", "hog", "dsq:0")
    assert int(shown[2]) == queues["dsq:0"]["count"], shown
    assert abs(float(shown[-1]) - queues["dsq:0"]["mean_depth"]) < 0.1, shown

    slices = rows(report, "slices", "end", "hog")
    expired = slices["expired"]
    near(expired["given_ns"] / expired["count"], 20 * MS, "given", 0.02)
    near(expired["used_ns"], report.roles["hog"]["run_ns"], "used up", 0.1)
    # A slice is found to have ended at a tick, every 4 ms.
    near(expired["used_ns"] / expired["count"], 22 * MS, "a slice", 0.15)


@timed_test
def the_waits_of_hackbench_have_culprits():
    load_scheduler("scx_simple")
    report, _ = record("--", "hackbench", "-g", 2, "-l", 200)
    assert unexplained(report) < 0.01


@timed_test
def callbacks_and_events_are_the_kernels():
    def counts(name):
        return collections.Counter({
            event: int(count) for event, count in map(
                str.split, Path(name).read_text().splitlines())})

    load_scheduler("scx_simple")
    first = counts(EVENTS)
    report, _ = record("-a", "--decisions", "--", "sh", "-c", f"""
        cat {EVENTS} >before; workload spinners 300 1; workload sleeper 900 0 0
        cat {EVENTS} >after""")
    least, most = counts("after") - counts("before"), counts(EVENTS) - first
    found = report["sched_ext"]
    note(found)
    assert least and least <= collections.Counter(found["events"]) <= most
    calls = {one["name"]: one for one in found["callbacks"]}
    near(calls["simple_running"]["count"],
         sum(role["switches"] for role in report["roles"]), "turns", 0.15)
    assert 0 < calls["simple_running"]["ns"] < report["elapsed_ns"]
    assert Path("/proc/sys/kernel/bpf_stats_enabled").read_text() == "0\n"
    assert record("--", "true")[0]["sched_ext"]["callbacks"] is None


@timed_test
def compare_names_the_queue():
    result = json.loads(bench(
        ["default", "loader:scx_simple -f"], "-n", 3, "--warm-up", 0, "--json",
        "--metric", '"mean_ns": ([0-9]+)', "--better", "lower", "--",
        "workload", "pipeline", 25, 100, 20000, 4).stdout)["comparisons"][0]
    note(run("schedflow", "compare", *Path("out/default").glob("*.sf"), "--vs",
             *Path("out").glob("scx*/*.sf")).stdout.split("\nAll traced")[0])
    cause = result["causes"][0]
    assert result["verdict"] == "worse"
    assert (cause["state"], cause["culprit"], cause["before_queue"],
            cause["after_queue"]) == ("queue", "hog-*", None, "dsq:0"), cause
    assert 2 <= cause["after_depth"] <= 8, cause
