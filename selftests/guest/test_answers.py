# SPDX-License-Identifier: GPL-2.0
"""Workloads that were built to have a known answer give that answer."""

import json
import shutil
import socket

from harness import (MS, near, note, one_cpu, record, record_workload, run,
                     spawn, test, version_sensitive, wait_for)


def check_laps(flow, laps):
    # Ticks and kernel threads break into some laps. The report takes a path
    # to dominate if it has half of them.
    note(f"{flow['count']} of {laps} laps")
    assert laps / 2 < flow["count"] <= laps + 10, flow


def mean(flow):
    """With no rivals, a workload starts its clock once it has been woken."""
    return (flow["total_ns"] - (flow["by_state"]["late"] or 0)) / flow["count"]


@version_sensitive
@test
def chain():
    one_cpu()
    report, own = record_workload("pipeline", 22, 5000, 30000, 0)
    flow = report.top_flow("end timer>source>decode>filter>sink")
    # A stage can happen to wake a kernel thread, which makes another path.
    assert 21 <= flow["count"] <= 22, flow["count"]
    near(mean(flow), own["mean_ns"], "chain")
    near(flow["p50_ns"], own["mean_ns"], "its median", 0.07)
    for hop in flow["hops"][1:]:
        near(hop["run_ns"] / flow["count"], 5 * MS, hop["role"])
    assert report.wakers("decode") == {"source": 22, "timer": 1}


@test
def chain_beside_hogs():
    one_cpu()
    report, own = record_workload("pipeline", 25, 1000, 45000, 2)
    flow = report.top_flow("end timer>source>decode>filter>sink")
    near(mean(flow), own["mean_ns"], "chain")
    # Whether the stages wait for the hogs is up to the scheduler. That both
    # hogs wait whenever a stage runs is not.
    for stage in flow["path"][1:]:
        near(report.culprits("hog-*")[stage], 2 * report.roles[stage]["run_ns"],
             f"hogs behind {stage}")


@version_sensitive
@test
def loop():
    one_cpu()
    report, own = record_workload("ring", 40, 1000)
    flow = report.top_flow("loop east>south>north")
    assert 38 <= flow["count"] <= 40, flow["count"]
    near(mean(flow), own["mean_ns"], "lap")


@test
def fan_out():
    one_cpu()
    report, own = record_workload("fanout", 25, 4000)
    flow = report.top_flow("end timer>boss>worker-*")
    assert 72 <= flow["count"] <= 75, flow["count"]
    near(mean(flow), own["mean_ns"], "branch")
    near(flow["hops"][2]["delay_ns"] / flow["count"], own["mean_wait_ns"],
         "a worker's delay")


@test
def from_role():
    one_cpu()
    report, own = record_workload("queries", 40, options=["--from", "client"])
    flow = report.top_flow("loop client>server" + ">db>server" * 3)
    assert flow["count"] == 39, flow["count"]
    near(mean(flow), own["mean_ns"], "request")


@version_sensitive
@test
def preemption():
    one_cpu()
    report, _ = record_workload("preempt", 20, 3000)
    near(report.culprits("victim")["bully"], 20 * 3 * MS, "behind bully")
    waits = report.roles["victim"]["histograms"]["preempt_wait"]
    near(waits["p50_ns"], 3 * MS, "median preemption", 0.07)


@test
def longest_holder_is_blamed():
    one_cpu()
    report, _ = record_workload("behind", 10, 9000, 100)
    culprits = report.culprits("victim")
    near(culprits["first"], 10 * 9 * MS, "behind first")
    assert 1 * MS <= culprits["last"] < culprits["first"] / 20, culprits


@version_sensitive
@test
def forced_migration():
    report, own = record_workload("migrate", 20, 5000)
    mover = report.roles["mover"]
    waits = mover["histograms"]["migrated_wait"]
    assert mover["migrations"] == waits["count"] == 20, mover
    near(waits["sum_ns"], own["total_ns"], "wait after migration")
    culprits = report.culprits("mover")
    assert max(culprits, key=culprits.get) == "blocker-*", culprits


@version_sensitive
@test
def loopback_tcp():
    one_cpu()
    report, own = record_workload("tcp", 1000, options=["--wakeups-only"])
    flow = report.top_flow("loop ping>pong")
    near(mean(flow), 2 * own["ns"] / own["hops"], "round trip")
    check_laps(flow, 1200)

    # A request leaves out the client's way from a reply to its next send.
    report, own = record_workload("tcp", 1000)
    flow = report.top_flow("end ping>pong>ping")
    near(mean(flow), 2 * own["ns"] / own["hops"], "request", 0.15)
    assert flow["count"] == 1200


@test
def redis():
    # From memory, since the interrupts of 9p would start flows of their own.
    for program in ["redis-server", "redis-benchmark"]:
        shutil.copy(shutil.which(program), program)
    spawn("./redis-server", "--bind", "127.0.0.1", "--save", "",
          "--logfile", "log")

    def listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", 6379)) == 0

    wait_for(listening, "redis")
    benchmark = ["./redis-benchmark", "-q", "-t", "get", "-c", 1, "-n"]
    run(*benchmark, 10)
    report, _ = record("-a", "--wakeups-only", "--", *benchmark, 2000)
    flow = report.top_flow("loop redis-benchmark>redis-server")
    check_laps(flow, 2000)


@test
def windows_tell_two_phases_apart():
    one_cpu()
    said = run("schedflow", "record", "--interval", "1.5s", "--", "sh", "-c",
               "workload pipeline 22 2000 30000 0; sleep 1.4;"
               "workload pipeline 22 5000 30000 0").stdout
    for flag, own in zip(("--until", "--since"), said.splitlines()):
        flow = json.loads(run("schedflow", "report", "--json", flag,
                              "1.5s").stdout)["flows"][0]
        assert 21 <= flow["count"] <= 22, flow
        near(mean(flow), json.loads(own)["mean_ns"], flag)
