# SPDX-License-Identifier: GPL-2.0
"""A flow is the request itself, by the program's own clock, under any load."""

import json
import os
import re
import statistics
import sys
from pathlib import Path

from harness import (MS, Report, Skip, defer, finish, near, note, one_cpu, read,
                     record, record_workload, run, set_for_test, spawn,
                     start_recorder, test, version_sensitive, wait_for, write)

ODDITIES = Path(__file__).with_name("oddities.py")
KINDS = "pipe pair datagram tcp udp eventfd marked unix unmarked".split()
ITEMS, WORK_US = 400, 600
# Beside its work, an item costs the machine about 50 us.
PERIODS_US = {"half": 1300, "full": 650, "twice": 325}


def queues(kind, load, writers=1, hogs=0, items=ITEMS, options=()):
    return record_workload("queues", KINDS.index(kind), items, WORK_US,
                           PERIODS_US[load], writers, hogs, options=options)


def mean(flow):
    return flow["total_ns"] / flow["count"]


def causes(flow, role):
    """Return the share of its backlog, by cause and culprit."""
    hop, = (hop for hop in flow["hops"] if hop["role"] == role)
    return {(row["cause"], row["culprit"]):
            row["ns"] / hop["by_state"]["backlog"] for row in hop["causes"]}


def check_flow(report, own, what):
    flow = report["flows"][0]
    assert flow["path"][-3:] == ["source", "stage", "sink"], flow["path"]
    near(flow["count"], own["count"], f"{what}: flows", 0.1)
    near(mean(flow), own["mean_ns"], f"{what}: mean", 0.1)
    near(flow["p99_ns"], own["p99_ns"], f"{what}: p99", 0.1)
    return flow


def under_any_load(kind):
    one_cpu()
    for load in PERIODS_US:
        check_flow(*queues(kind, load), load)
    check_flow(*queues(kind, "twice", writers=20), "20 writers")


@version_sensitive
@test
def each_kind_of_link_attaches():
    one_cpu()
    for kind in "pipe", "pair", "tcp", "udp", "eventfd", "marked":
        report, own = queues(kind, "twice", items=150)
        check_flow(report, own, kind)
        assert report["channels"][0]["kind"] == {
            "pair": "unix", "marked": "marker"}.get(kind, kind)
    assert len(report["links"]) == 6 and not report["missing_links"]
    assert not re.search(r"^(pipe|unix|tcp|udp|eventfd|marker) +no",
                         read("features"), re.M)


@test
def pipes():
    under_any_load("pipe")


@test
def unix_streams():
    under_any_load("pair")


@test
def unix_datagrams():
    under_any_load("datagram")


@test
def tcp():
    under_any_load("tcp")


@test
def udp():
    under_any_load("udp")


@test
def eventfds():
    under_any_load("eventfd")


@test
def markers():
    under_any_load("marked")


@test
def a_backlog_is_split_by_what_its_receiver_did():
    one_cpu()
    report, own = queues("pipe", "twice")
    assert causes(check_flow(report, own, "alone"), "stage")[
        "backlog_work", "stage"] > 0.8

    report, own = queues("pipe", "twice", hogs=1)
    shares = causes(check_flow(report, own, "beside a hog"), "stage")
    stage = report.roles["stage"]
    busy_ns = stage["run_ns"] + stage["preempt_ns"] + stage["queue_ns"]
    near(100 * shares["backlog_delay", "hog"],
         100 * report.culprits("stage")["hog"] / busy_ns, "% behind hog", 0.15)

    channel = report["channels"][0]
    assert (channel["sender"], channel["receiver"], channel["count"]) == (
        "source", "stage", ITEMS)
    near(channel["bytes"] / ITEMS, 1016, "bytes of a message", 0.1)
    assert channel["histogram"]["count"] == ITEMS


@test
def a_queue_without_markers_keeps_its_flag():
    one_cpu()
    report, _ = queues("unmarked", "twice")
    assert report["backlogs"] and not report["channels"]


@test
def wakeups_only_leaves_out_the_backlog():
    one_cpu()
    report, own = queues("pipe", "twice", options=["--wakeups-only"])
    assert report["channels"] is None
    assert mean(report["flows"][0]) < own["mean_ns"] / 2
    assert all(flow["by_state"]["backlog"] is None for flow in report["flows"])
    assert "leave out any backlog" in run(
        "schedflow", "report", "--section=flows").stdout


@test
def each_request_to_an_event_loop_is_one_flow():
    one_cpu()
    for kind, clients in ("tcp", 1), ("tcp", 3), ("tcp", 30), ("unix", 30):
        report, own = record_workload("serve", KINDS.index(kind), clients,
                                      300 // clients, 200, 100)
        flow = report.top_flow("end client>server>client")
        note(f"{clients} clients over {kind}")
        near(flow["count"], own["count"], "requests", 0.01)
        near(mean(flow), own["mean_ns"], "mean", 0.1)
        # A bucket's error, and the client's time before it has sent.
        near(flow["p99_ns"], own["p99_ns"], "p99", 0.0625 + 0.05)


@test
def with_cat_alone():
    one_cpu()
    write("enable", 1)
    run("workload", "queues", 0, ITEMS, WORK_US, PERIODS_US["twice"], 1, 0)
    assert re.search(rf"^source +stage +pipe +{ITEMS} +0 +[\d.]+ms +[\d.]+ms",
                     read("channels"), re.M), read("channels")
    assert re.search(r"^ +backlog_work +[\d.]+ms +stage$", read("flows"), re.M)


def oddity(*words):
    return record("--", sys.executable, ODDITIES, *words)


def need_driver(name, sign, *options):
    run("modprobe", name, *options, status=None)
    if not Path(sign).exists():
        raise Skip(f"this kernel has no {name}")


def check_late_reader(name, kind, sender="writer", count=40):
    report, own = oddity(name)
    row, = (row for row in report["channels"]
            if (row["sender"], row["receiver"], row["kind"])
            == (sender, "reader", kind))
    near(row["count"], count, f"{name}: messages", 0.03)
    near(row["wait_ns"] / row["count"], own["mean_ns"], f"{name}: wait", 0.1)
    return report


@test
def peeks_splices_and_passed_descriptors():
    one_cpu()
    for name, kind in (("peek_unix", "unix"), ("peek_tcp", "tcp"),
                       ("splice", "tcp"), ("fifo", "pipe"),
                       ("passed_and_closed", "pipe")):
        check_late_reader(name, kind)


@test
def tcp_over_ipv6():
    if not Path("/proc/net/if_inet6").exists():
        raise Skip("this kernel has no IPv6")
    one_cpu()
    flow = check_late_reader("ipv6", "tcp")["flows"][0]
    assert causes(flow, "reader")["backlog_sleep", "timer"] > 0.9


@test
def data_from_another_machine_starts_a_flow():
    need_driver("tun", "/dev/net/tun")
    one_cpu()
    # The first message came before its reader was known.
    report = check_late_reader("from_afar", "tcp", "softirq:NET_RX", 39)
    report.top_flow("end softirq:NET_RX>reader")


@test
def flows_stay_whole_through_rps():
    steering = Path("/sys/class/net/lo/queues/rx-0/rps_cpus")
    if not steering.exists():
        raise Skip("this kernel has no RPS")
    set_for_test(steering, 2)
    for kind in "tcp", "udp":
        report, own = queues(kind, "half", items=100)
        assert report["flows"][0]["path"][-3:] == ["source", "stage", "sink"]
        near(report["flows"][0]["count"], own["count"], f"{kind}: flows")


@test
def data_from_before_the_start_is_unmatched():
    one_cpu()
    old, new = os.pipe(), os.pipe()
    for fd in *old, *new:
        defer(os.close, fd)
    os.write(old[1], b"." * 30)
    recorder = start_recorder("-p", os.getpid())
    os.write(old[1], b".")
    spawn("dd", "bs=1", "count=30", "status=none", stdin=old[0],
          stdout=new[1]).wait()
    spawn("head", "-c30", stdin=new[0], stdout=old[1]).wait()
    report = finish(recorder)
    assert report["counters"]["unmatched_receives"] >= 30
    assert not [row for row in report["channels"] if row["receiver"] == "dd"]
    assert not [flow for flow in report["flows"] if flow["path"][0] == "dd"]


@test
def a_short_pool_samples_without_bias():
    one_cpu()
    report, own = record_workload("queues", KINDS.index("udp"), 3000, 50, 45, 1,
                                  0, options=["--max-tasks", 2048])
    assert report["counters"]["unsampled_messages"] > 300
    flow = report["flows"][0]
    near(flow["count"], own["count"], "flows", 0.15)
    near(mean(flow), own["mean_ns"], "mean", 0.1)


def check_device(words, culprit, least_ns=0):
    report, own = oddity(*words)
    flow = report.top_flow("end client>server>client")
    near(flow["count"], 40, "requests", 0)
    near(mean(flow), own["mean_ns"], "mean", 0.1)
    device_ns = sum(row["ns"] for row in flow["hops"][1]["causes"]
                    if (row["cause"], row["culprit"]) == ("device", culprit))
    assert device_ns / 40 >= least_ns, flow["hops"]
    return report, device_ns / 40


@version_sensitive
@test
def a_request_survives_its_disk_reads():
    need_driver("null_blk", "/dev/nullb0", "irqmode=2",
                f"completion_nsec={3 * MS}")
    defer(run, "rmmod", "null_blk")
    one_cpu()
    _, device_ns = check_device(["two_reads", "/dev/nullb0"], "disk:nullb0")
    near(device_ns, 6 * MS, "two reads")
    _, device_ns = check_device(["major_fault", "/dev/nullb0"], "disk:nullb0")
    near(device_ns, 3 * MS, "a major fault")


@test
def a_request_survives_a_kworker():
    need_driver("null_blk", "/dev/nullb0", "irqmode=2",
                f"completion_nsec={3 * MS}")
    defer(run, "rmmod", "null_blk")
    need_driver("loop", "/dev/loop-control")
    loop = run("losetup", "--find", "--show", "--direct-io=on",
               "/dev/nullb0").stdout.strip()
    defer(wait_for, lambda: not run("losetup", "-j", "/dev/nullb0").stdout,
          "the loop device to go")
    defer(run, "losetup", "-d", loop)
    one_cpu()
    check_device(["two_reads", loop], f"disk:{Path(loop).name}", 5.9 * MS)

    recorder = start_recorder("-a")
    run("dd", f"if={loop}", "of=/dev/null", "iflag=direct", "count=20")
    assert f"workqueue:{Path(loop).name}" in {
        flow["path"][-1] for flow in finish(recorder)["flows"]}


@version_sensitive
@test
def a_request_survives_a_fence():
    need_driver("vgem", "/sys/module/vgem")
    defer(run, "rmmod", "vgem")
    one_cpu()
    card, = Path("/sys/devices").glob("*/vgem/drm/card*")
    check_device(["fence", f"/dev/dri/{card.name}"], "fence:vgem", 2.5 * MS)


@test
def a_request_survives_an_uninterruptible_sleep():
    one_cpu()
    report, own = oddity("vfork")
    flow, = (flow for flow in report["flows"]
             if flow["path"] == ["client", "server", "client"])
    near(flow["count"], 40, "requests", 0)
    near(mean(flow), own["mean_ns"], "mean", 0.1)
    assert flow["hops"][1]["by_state"]["blocked"] > flow["total_ns"] / 10


@test
def tokens_that_nobody_reads_come_back():
    one_cpu()
    report, _ = record("--max-tasks", 256, "--interval", "1h", "--",
                       sys.executable, ODDITIES, "abandon", lossless=False)
    assert report["counters"]["unsampled_messages"] > 100
    assert [row["count"] for row in report["channels"]
            if row["receiver"] == "reader"] == [40]


@test
def markers_need_no_privilege_and_keep_to_their_process():
    """Two copies of one program use the same ids at the same time."""
    one_cpu()
    copy = f"workload queues {KINDS.index('marked')} 200 300 300 1 0"
    said = run("schedflow", "record", "-f", "--", "prlimit", "--rtprio=1",
               "setpriv", "--reuid=nobody", "setarch", "-R", "sh", "-c",
               f"{copy} & {copy}; wait").stdout
    flow = Report()["flows"][0]
    assert flow["count"] == 400
    near(mean(flow), statistics.mean(json.loads(line)["mean_ns"]
                                     for line in said.splitlines()), "mean")
