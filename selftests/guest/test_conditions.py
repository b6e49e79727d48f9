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
CLOCKS = Path("/sys/devices/system/clocksource/clocksource0")
POWERCAP = Path("/sys/class/powercap")


def slice_file():
    for name in ("base_slice_ns", "min_granularity_ns"):
        if (SCHED / name).exists():
            return SCHED / name
    raise Skip("this kernel has no scheduler files in debugfs")


def report_text():
    return " ".join(run("schedflow", "report", "--section=all").stdout.split())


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
def nice_and_cpus_reach_the_command_alone():
    shown = run("schedflow", "record", "-f", "--nice", 4, "--cpus", 1, "--",
                "sh", "-c", "cat /proc/self/stat /proc/$PPID/stat; grep -h "
                "Cpus_allowed_list /proc/self/status /proc/$PPID/status").stdout
    own, recorder, *allowed = (line.split() for line in shown.splitlines())
    assert (own[18], recorder[18]) == ("4", str(os.nice(0))), shown
    assert [cpus for _, cpus in allowed] == ["1", "0-1"], shown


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
    assert "waits for a CPU add up" not in report_text()

    report, _ = record("--", "sleep", 2)
    near(report["system"]["idle_ns"] + report["system"]["iowait_ns"],
         report["elapsed_ns"], "idle")
    assert re.search(r"waits for a CPU add up to (only )?<1% of the run.* "
                     "The time went to sleeping", report_text()), report_text()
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
    output = "Wakeups (usec)\n p99: 7\nRequests (usec)\n p99: 90\nTime: 1,5\n"
    done = run("schedflow", "record", "--metric", "p99: (.*)", "--heading",
               "Wakeups", "--metric", "p99: (.*)", "--heading", "Requests",
               "--name", "request", "--metric", "Time: (.*)", "--", "printf",
               output)
    assert done.stdout == output and "decimal comma" in done.stderr, done
    assert ("Its own figures: Wakeups p99 7.00 us, request 90.0 us, "
            "Time unavailable") in report_text()

    # Output wakes nobody, and the two streams stay apart.
    done = run("schedflow", "record", "-f", "--metric", "^[0-9]+$", "--", "sh",
               "-c", "seq 30000 >&2; echo done")
    assert (done.stdout, len(done.stderr.split())) == ("done\n", 30000)
    report = Report()
    assert report["info"]["metric"] == "30000"
    assert all(edge["count"] < 20 for edge in report["edges"]
               if "schedflow" in edge["waker"]), report["edges"]


@test
def a_stalled_reader_of_the_output():
    for options, status in (["-d", "1s"], 0), ([], 128 + signal.SIGTERM):
        recorder = start_recorder(*options, "--metric", "^x", "--", "yes",
                                  4000 * "y", stdout=subprocess.PIPE)
        if not options:
            time.sleep(2)
            memory = Path(f"/proc/{recorder.pid}/status").read_text()
            assert int(re.search(r"RssAnon:\s+(\d+)", memory)[1]) < 64 << 10
            recorder.terminate()
        assert recorder.wait(60) == status
        assert Report()["complete"]


def in_place_of(path, files):
    """Return the words that run a command with these files mounted there."""
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(f"{text}\n")
    return ["unshare", "-m", "sh", "-c",
            f'mount --bind {Path(path).name} {path} && exec "$@"', "-"]


@test
def what_else_moves_wakeup_latency():
    cpus = in_place_of("/sys/devices/system/cpu", {
        "cpu/online": "0", "cpu/possible": "0-1",
        "cpu/cpuidle/current_driver": "intel_idle",
        "cpu/cpuidle/current_governor_ro": "teo",
        "cpu/intel_pstate/no_turbo": 1,
        "cpu/cpufreq/policy0/energy_performance_preference": "power",
        **{f"cpu/cpu{cpu}/cpuidle/state{state}/{name}": text
           for cpu in (0, 1) for state in (0, 1)
           for name, text in [("name", f"C{6 * state}"), ("disable", state)]}})
    line = in_place_of("/proc/cmdline", {"cmdline": (
        'root=UUID=secret quiet isolcpus=1 rd.luks.key="a secret" '
        "SECRET0123 preempt=full -- secret")})
    run(*cpus, *line, "schedflow", "record", "--", "true")
    expected = {
        "idle_driver": "intel_idle", "idle_governor": "teo", "turbo": "off",
        "disabled_idle_states": "C6 on 2 CPUs", "energy_preference": "power",
        "clocksource": (CLOCKS / "current_clocksource").read_text().strip(),
        "kernel_command_line":
            "root=... quiet isolcpus=1 rd.luks.key=... ... preempt=full"}
    assert expected.items() <= Report()["info"].items(), Report()["info"]
    assert b"secret" not in Path("schedflow.sf").read_bytes().lower()


@version_sensitive
@test
def knobs_where_debugfs_is_not_mounted():
    set_for_test(slice_file(), 4321000)
    run("unshare", "-m", "sh", "-c", f"""
        umount -R {SCHED.parent} && schedflow record -- test ! -e {SCHED}""")
    assert Report()["info"]["slice_ns"] == "4321000"


@test
def check_warns_of_a_slow_clock():
    hpet = in_place_of(CLOCKS, {f"{CLOCKS.name}/current_clocksource": "hpet"})
    said = run(*hpet, "schedflow", "check").stdout
    assert re.search(r"clocksource \.+ no +hpet is slow", said), said
