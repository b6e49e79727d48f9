# SPDX-License-Identifier: GPL-2.0
"""Cases in which tools of this kind are known to give wrong answers."""

import contextlib
import os
import re
import subprocess
import time
from pathlib import Path

from harness import (IS_RT, MS, TRACING, Skip, defer, finish, load, near, note,
                     one_cpu, race_test, read, record, record_workload, run,
                     set_for_test, spawn, start_recorder, stay_on_cpu, test,
                     unload, version_sensitive, write)


@version_sensitive
@test
def interrupted_task_is_no_waker():
    one_cpu()
    report, _ = record_workload("sleeper", 100, 0, 1)
    wakers = report.wakers("sleeper")
    assert set(wakers) == {"timer"} and wakers["timer"] >= 99, wakers


@test
def quiet_machine_has_no_long_tail():
    report, _ = record("-a", "-d", "10s")
    near(report["elapsed_ns"], 10000 * MS, "length")
    assert not any(name.startswith("swapper") for name in report.roles)
    longest = max(high for role in report["roles"]
                  for name in ["wakeup_latency", "preempt_wait"]
                  for _, high, _ in role["histograms"][name]["buckets"])
    note(f"longest wait: {longest} ns")
    assert longest < 200 * MS


@test
def leaving_idle_is_no_preemption():
    stay_on_cpu(0)
    report, kernel = record_workload("sleeper", 200, 1, 0)
    sleeper = report.roles["sleeper"]
    assert sleeper["preemptions"] == kernel["involuntary"], (sleeper, kernel)
    assert sleeper["switches"] == sum(kernel.values()), (sleeper, kernel)


@race_test
def sleepers_on_every_cpu():
    # Reading a report checks that no sample is longer than the run.
    report, _ = record("-a", "--", "sh", "-c",
                       "workload sleeper 300 0 0 >a & "
                       "workload sleeper 300 1 0 >b; wait")
    assert report.wakers("sleeper")["timer"] > 500


def start_starving():
    # PREEMPT_RT's own threads must not starve too, or RCU would stall.
    for comm in Path("/proc").glob("[0-9]*/comm") if IS_RT else []:
        with contextlib.suppress(OSError):
            if re.match("(rcuc|ktimers|irq_work)/1$", comm.read_text()):
                pid = int(comm.parent.name)
                defer(os.sched_setparam, pid, os.sched_getparam(pid))
                os.sched_setparam(pid, os.sched_param(3))
    starver = spawn("workload", "starve", 1, stdout=subprocess.PIPE)
    starver.stdout.readline()


def check_starved(report):
    starved = report.roles["starved"]
    assert starved["still_waiting"] == 1, starved
    culprits = report.culprits("starved")
    assert max(culprits, key=culprits.get) == "tyrant", culprits
    return starved["still_waiting_ns"]


@test
def wait_that_outlasts_tracing():
    stay_on_cpu(0)
    recorder = start_recorder("-a")
    start_starving()
    start = time.monotonic_ns()
    time.sleep(0.1)
    assert re.search(r"^starved .* 1 still waiting", read("roles"), re.M)
    least = time.monotonic_ns() - start
    report = finish(recorder)
    assert least <= check_starved(report) < report["elapsed_ns"]


@version_sensitive
@test
def wait_that_spans_all_of_tracing():
    stay_on_cpu(0)
    unload()  # so that the start has to attach every hook
    load()
    start_starving()
    report, _ = record("-a", "-d", "0.1s")
    assert check_starved(report) == report["elapsed_ns"]
    assert report.life("tyrant") == report["elapsed_ns"]


@version_sensitive
@test
def yield_loop():
    one_cpu()
    report, _ = record_workload("yield", 500)
    role = report.roles["yielder-*"]
    # There a preemption on the way out of the call can pass for another yield.
    most = 1002 if os.uname().machine == "aarch64" else 1000
    assert 998 <= role["yields"] <= most, role
    assert role["preemptions"] < 10, role
    assert role["yield_ns"] > 10 * role["preempt_ns"], role


@version_sensitive
@race_test
def signal_storm():
    # Taking a cancelled sleep for a sleep would leave it without a wakeup,
    # and reading the report checks that no such event was missed.
    report, _ = record_workload("signals", 5000)
    target = report.roles["target"]
    sleeps = target["switches"] - target["preemptions"]
    # The last switch, at its exit, is a sleep that nobody ends.
    assert sum(report.wakers("target").values()) == sleeps - 1, target


@test
def thread_that_renames_itself():
    report, _ = record_workload("rename", 10)
    assert report.wakers("before") == {"timer": 10}
    assert report.wakers("after")["timer"] == 20


@version_sensitive
@test
def time_goes_to_the_name_of_the_moment():
    one_cpu()
    report, _ = record_workload("jobs", 20, options=["--counters", "cpu-clock"])
    clocks = {row["role"]: row["all"]["events"]["cpu-clock"]
              for row in report["pmu"]["cores"][0]["roles"]}
    for role, ns in ("job-parse", 120 * MS), ("job-render", 40 * MS):
        near(report.roles[role]["run_ns"], ns, role)
        near(clocks[role], ns, "its counter")
    assert report.roles["pool-idle"]["run_ns"] < 8 * MS


@test
def a_name_that_another_thread_gives():
    for runs, state in enumerate(["sleep_ns", "run_ns"]):
        report, said = record_workload("christen", runs)
        for name in "before", "after":
            near(report.roles[name][state], said[f"{name}_ns"], name)


@version_sensitive
@test
def a_task_that_raises_a_softirq_wakes_its_thread():
    """A loop device's worker completes each read so. ftrace tells who woke."""
    if run("modprobe", "loop", status=None).returncode:
        raise Skip("this kernel has no loop device")
    one_cpu()
    Path("disk").write_bytes(bytes(100 * 4096))
    device = run("losetup", "--find", "--show", "disk").stdout.strip()
    defer(run, "losetup", "-d", device)
    set_for_test(TRACING / "trace", "", "")
    set_for_test(TRACING / "events/sched/sched_waking/enable", 1, 0)
    report, _ = record("-a", "--", "dd", f"if={device}", "iflag=direct",
                       "bs=4k", "of=/dev/null")
    truth = len(re.findall(r"^ *kworker/u.* d[^hs ]{4} .* comm=k(softirqd)/0",
                           read(TRACING / "trace"), re.M))
    wakers = report.wakers("ksoftirqd/*")
    note(f"{wakers}, and {truth} by ftrace")
    if not truth:
        raise Skip("this kernel runs the softirq in the worker itself")
    assert wakers["kworker/u*"] >= 0.9 * truth >= 40
    # What comes before and after this edge depends on who preempts whom.
    paths = []
    for flow in report["flows"]:
        # A loop has one more edge, from its last role to its first.
        back = flow["path"][:1] if flow["kind"] == "loop" else []
        paths.append((" > ".join(flow["path"] + back), flow["count"]))
    assert sum(count for path, count in paths
               if re.search(r"workqueue:loop\d+ > ksoftirqd/", path)
               ) >= 0.9 * truth, paths


@version_sensitive
@test
def an_offline_cpu_runs_nothing():
    online = "/sys/devices/system/cpu/cpu1/online"
    recorder = start_recorder("-a")
    set_for_test(online, 0)
    time.sleep(1)
    write(online, 1)
    run("workload", "tour", 2, 1)
    report = finish(recorder, lossless=False)
    report.check_sums()
    assert report.roles["migration/*"]["run_ns"] < 300 * MS
    assert all(hop["run_ns"] < 300 * MS for flow in report["flows"]
               for hop in flow["hops"] if hop["role"] == "migration/*")


@version_sensitive
@race_test
def exec_from_a_thread():
    report, _ = record_workload("exec", 10)
    assert report.wakers("before") == {"timer": 10}
    assert report.wakers("after")["timer"] == 20


@version_sensitive
@test
def io_uring_workers():
    report, _ = record_workload("uring", 30)
    assert report.wakers("iou-wrk-*")["workload"] >= 28


@version_sensitive
@test
def interrupts_are_named():
    # The checkout is on 9p, so reading it waits for a virtio interrupt.
    report, _ = record("--", "sh", "-c", "sync; echo 3 >/proc/sys/vm/"
                       f"drop_caches; cat {__file__} >copy")
    assert any(re.match(r"irq/\*-virtio" if IS_RT else "irq:virtio", waker)
               for waker in report.wakers("cat")), report["edges"]
    report, _ = record("-a", "--", "hackbench", "-g", 1, "-l", 10)
    assert any(edge["waker"].startswith("softirq:")
               for edge in report["edges"]), report["edges"]
