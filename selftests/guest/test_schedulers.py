# SPDX-License-Identifier: GPL-2.0
"""Each of the schedulers in the kernel's source, and what is known of it."""

import json
import re
from pathlib import Path

from harness import (MS, Report, finish, near, note, read, run, scheduler_test,
                     spawn, start_recorder, wait_for)
from test_bench import SCX_STATE, bench
from test_sched_ext import is_enabled, load_scheduler, shares, unexplained

HOGS = ["workload", "spinners", 1000, 4]


def under(name, queue):
    """Most of the hogs' waiting has to begin in that queue."""
    bench(["default", f"it=loader:scx_{name}"], "-n", 1, "--warm-up", 0, "--",
          *HOGS)
    assert SCX_STATE.read_text() == "disabled\n"
    report = Report("out/it/1.sf")
    assert report["info"]["scheduler"].startswith(f"sched_ext:{name}")
    assert shares((row["queue"], row["ns"]) for row in report["queues"]
                  if row["role"] == "hog")[queue] > 0.9
    assert unexplained(report) < 0.05
    return report


def idle_share(report):
    return (sum(cpu["idle_waiting_ns"] for cpu in report["by_cpu"])
            / (2 * report["elapsed_ns"]))


@scheduler_test
def simple():
    assert idle_share(under("simple", "dsq:0")) < 0.05


@scheduler_test
def sdt():
    under("sdt", "dsq:0")


@scheduler_test
def flatcg_has_a_queue_for_each_cgroup():
    under("flatcg", f"dsq:{Path('/sys/fs/cgroup').stat().st_ino}")


@scheduler_test
def cpu0_wastes_the_other():
    report = under("cpu0", "dsq:0")
    assert 0.4 < idle_share(report) <= 0.5
    assert {row["cpu"] for row in report["wasted"]
            if row["role"] == "hog"} == {1}


@scheduler_test
def central_holds_tasks_itself():
    under("central", "bpf")


@scheduler_test
def pair_holds_tasks_itself():
    under("pair", "bpf")


@scheduler_test
def qmap_holds_tasks_itself():
    under("qmap", "bpf")


@scheduler_test
def userland_holds_tasks_itself():
    under("userland", "bpf")


@scheduler_test
def a_shorter_slice_is_suggested_for_qmap():
    spawn("workload", "spinners", 1000000, 3)
    result = json.loads(bench(
        ["default", "loader:scx_qmap"], "-n", 4, "--warm-up", 0, "--json", "--",
        "workload", "sleeper", 60, -1, 0).stdout)["comparisons"][0]
    note(result["cures"])
    us, = (int(cure["setting"].split()[-1]) for cure in result["cures"]
           if cure["setting"].startswith("loader:scx_qmap -s "))
    near(us, 22000 / 4, "a quarter of its slice", 0.3)


@scheduler_test
def an_ejection_is_explained():
    """It drops its 400th task, and the kernel's watchdog allows it 5 s."""
    recorder = start_recorder("-a", "--interval", "1h")
    load_scheduler("scx_qmap", "-t", 400)
    spawn("workload", "spinners", 100000, 4)
    wait_for(lambda: not is_enabled(), "the ejection")
    ejection = finish(recorder)["sched_ext"]["ejection"]
    text = " ".join(run("schedflow", "report").stdout.split())
    note(ejection)
    note(text[:900])
    longest = ejection["waits"][0]
    assert "runnable task stall" in text
    assert f"[{longest['tid']}] failed to run for " in ejection["reason"]
    near(longest["ns"],
         float(ejection["reason"].split()[-1].rstrip("s)")) * 1000 * MS,
         "the stall")
    assert longest["queue"] == "bpf"
    note(read("ejection"))
    assert ejection["reason"] in read("ejection")
    assert re.search(rf" {longest['tid']} .*bpf +- +\d+% hog", read("ejection"))
    assert longest["culprits"][0]["culprit"] == "hog"


@scheduler_test
def bench_gives_the_reason_for_an_ejection():
    done = bench(["loader:scx_qmap -t 600", "default"], "-n", 1, "--warm-up", 0,
                 "--", "sh", "-c", f"""workload spinners 100000 4 &
                 while grep -q enabled {SCX_STATE}; do sleep 1; done
                 kill $!""", status=2)
    note(done.stderr)
    assert "runnable task stall" in done.stderr and "hog" in done.stderr
