# SPDX-License-Identifier: GPL-2.0
"""What a recording says about the system, and about its command."""

import os
import re
import signal
import subprocess
import time
from pathlib import Path

from harness import (IS_RT, MS, Report, Skip, defer, finish, near, one_cpu,
                     record, record_workload, run, set_for_test, spawn,
                     start_recorder, test, version_sensitive, wait_for)

SCHED = Path("/sys/kernel/debug/sched")
POWERCAP = Path("/sys/class/powercap")


def slice_file():
    for name in ("base_slice_ns", "min_granularity_ns"):
        if (SCHED / name).exists():
            return SCHED / name
    raise Skip("this kernel has no scheduler files in debugfs")


def report_text():
    return " ".join(run("schedflow", "report").stdout.split())


def jiffies():
    text = Path("/proc/timer_list").read_text()
    return (int(re.search(r"^jiffies: (\d+)", text, re.M)[1]),
            int(re.search(r"^now at (\d+)", text, re.M)[1]))


@version_sensitive
@test
def of_the_system():
    one_cpu()
    set_for_test(slice_file(), 4321000)
    ticks, start = jiffies()
    info = record("--policy", "batch", "--label", "mine", "--",
                  "sleep", 1)[0]["info"]
    later_ticks, end = jiffies()

    near(int(info["hz"]), (later_ticks - ticks) * 1e9 / (end - start), "HZ")
    near(int(info["instruction_ps"]),
         1000 << int(os.environ["SCHEDFLOW_VM_ICOUNT"]), "an instruction")
    assert info["slice_ns"] == "4321000"
    assert info["scheduler"] == (
        "EEVDF" if slice_file().name == "base_slice_ns" else "CFS")
    assert info["sched_features"].split() == (
        SCHED / "features").read_text().split()
    assert info["topology"].startswith("CPUs 0, 1 core, 1 socket"), info
    assert (info["kernel"], info["kernel_build"]) == os.uname()[2:4]
    assert (info["policy"], info["label"]) == ("batch", "mine")
    assert (info["allowed_cpus"], info["governor"]) == ("1", "unavailable")
    if (SCHED / "preempt").exists():
        mode = re.search(r"\((\w+)\)", (SCHED / "preempt").read_text())[1]
        assert info["preemption"] == (f"rt, {mode}" if IS_RT else mode)
    for path in Path("/sys/devices/system/cpu").glob("vulnerabilities/*"):
        state = path.read_text().strip()
        assert (state == "Not affected") != (
            f"{path.name}: {state}" in info["mitigations"]), info
    assert "changed" not in info


@test
def a_change_during_the_run():
    set_for_test(slice_file(), 1000000)
    report, _ = record("--", "sh", "-c", f"echo 2000000 >{slice_file()}")
    assert report["info"]["changed"] == "slice_ns, 1000000 -> 2000000"
    assert "the conditions changed during the run" in report_text()


@version_sensitive
@test
def traits_of_roles():
    report, _ = record("--policy", "rr:7", "--", "sh", "-c",
                       "chrt -b 0 nice -n 9 taskset 1 sleep 0.01; :")
    assert report.roles["sleep"]["traits"] == {
        "tasks": 1, "nice": 9, "allowed_cpus": 1, "policies": {"batch": 1}}
    assert report.roles["sh"]["traits"] == {
        "tasks": 1, "nice": 0, "allowed_cpus": 2, "policies": {"rr": 1}}


@test
def traits_of_tasks_that_exit_during_the_stop():
    recorder = start_recorder("-a")
    cats = [spawn("nice", "-n", 9, "cat", stdin=subprocess.PIPE)
            for _ in range(30)]
    wait_for(lambda: all(Path(f"/proc/{cat.pid}/comm").read_text() == "cat\n"
                         for cat in cats), "the execs")
    time.sleep(0.2)  # a new name is noticed at the next switch
    recorder.send_signal(signal.SIGINT)
    for cat in cats:
        cat.stdin.close()
        cat.wait()
        time.sleep(0.001)
    assert recorder.wait() == 0
    traits = Report().roles["cat"]["traits"]
    assert (traits["tasks"], traits["nice"]) == (30, 9), traits


@test
def busy_or_idle():
    one_cpu()
    report, _ = record_workload("hogs", 400)
    near(report["system"]["busy_ns"], 400 * MS, "busy", 0.1)
    if report["system"]["cpu_pressure_ns"] is not None:
        near(report["system"]["cpu_pressure_ns"], 400 * MS, "pressure", 0.1)
    assert "not the bottleneck" not in report_text()

    report, _ = record("--", "sleep", 2)
    near(report["system"]["idle_ns"] + report["system"]["iowait_ns"],
         report["elapsed_ns"], "idle")
    assert "The CPU scheduler is not the bottleneck" in report_text()
    assert report["system"]["energy_uj"] is None


@test
def energy_wraps_and_counts_once():
    if not POWERCAP.exists():
        raise Skip("this kernel has no powercap folder to mount a tree on")
    zones = {"intel-rapl:0": "package-0", "intel-rapl:0:0": "core",
             "intel-rapl:0:1": "dram", "intel-rapl:1": "psys",
             "intel-rapl-mmio:0": "package-0"}
    tree = Path("powercap")

    def show(microjoules):
        for zone in zones:
            (tree / zone / "next").write_text(f"{microjoules}\n")
            (tree / zone / "next").rename(tree / zone / "energy_uj")

    for zone, name in zones.items():
        (tree / zone).mkdir(parents=True)
        (tree / zone / "name").write_text(f"{name}\n")
        (tree / zone / "max_energy_range_uj").write_text("10000000\n")
    show(9_000_000)
    run("mount", "--bind", tree, POWERCAP)
    defer(run, "umount", POWERCAP)

    # Twice round between two snapshots.
    recorder = start_recorder("-a", "--interval", "1h")
    for microjoules in (9_000_000, 2_000_000, 8_000_000, 1_000_000):
        show(microjoules)
        time.sleep(1.5)
    assert finish(recorder)["system"]["energy_uj"] == 2 * 12_000_000
    assert "Energy: 24.0 J" in report_text()


@test
def the_commands_own_figure():
    for pattern, output, figure in [
            ("Time: ([0-9.]+)", r"Time: 1.5\nTime: 2.25 in 7\n", "2.25"),
            ("[0-9,]+ ops", r"3 runs\r1,234,567 ops", "1234567"),
            ("p50=.*", r"p50=1\n", "50"),
            ("gain (.*)", r"gain -.5e1\n", "-5"),
            ("Time: (.*)", r"Time: 1,5\n", None),
            ("absent", r"1\n", None)]:
        done = run("schedflow", "record", "-f", "--memory", "6M", "--max-tasks",
                   256, "--metric", pattern, "--", "printf", output)
        assert done.stdout.split() == run("printf", output).stdout.split()
        assert Report()["info"].get("metric") == figure, pattern
        assert ("matched no number" in done.stderr) == (figure is None)

    # Output wakes nobody, and the two streams stay apart.
    done = run("schedflow", "record", "-f", "--metric", "^[0-9]+$", "--", "sh",
               "-c", "seq 30000 >&2; echo done")
    assert (done.stdout, len(done.stderr.split())) == ("done\n", 30000)
    report = Report()
    assert report["info"]["metric"] == "30000"
    assert all(edge["count"] < 20 for edge in report["edges"]
               if "schedflow" in edge["waker"]), report["edges"]
