# SPDX-License-Identifier: GPL-2.0
"""Elapsed time and rates get the causes that were planted."""

import json
import os
import re
import signal
import time
from pathlib import Path

from harness import (FILES, MS, Report, finish, long_test, near, note, one_cpu,
                     record, run, set_for_test, spawn, start_recorder,
                     stay_on_cpu, stress_test, test, timed_test,
                     version_sensitive, wait_for)
from stacks import record_stacks
from test_bench import SMALL, bench, need_sched_ext

EVEN, ONE_SLOW, ROTATING, POLLING, LOCKED = range(5)
ONE_CPU = os.environ.get("SCHEDFLOW_BIN", ".") + "/one_cpu.bpf.o"


def team(kind, members, rounds, turns, pinned=False):
    return ["workload", "team", kind, members, rounds, turns, int(pinned)]


def runs(name, command, count=3, launcher=()):
    files = [f"{name}-{number}.sf" for number in range(count)]
    for file in files:
        done = run(*launcher, "schedflow", "record", "-f", "-o", file, *SMALL,
                   "--interval", "1h", "--", *command)
        Path(f"{file}.out").write_text(done.stdout)
    return files


def neighbour(cpu=0):
    process = spawn("workload", "neighbour", cpu)
    name = Path(f"/proc/{process.pid}/comm")
    wait_for(lambda: name.read_text() == "neighbour\n", "the neighbour")
    return process


def compare(before, after):
    words = ["schedflow", "compare", *before, "--vs", *after]
    note(run(*words).stdout.split("\nAll traced")[0])
    result = json.loads(run(*words, "--json").stdout)
    figure = result["whole"]["elapsed"]
    for causes in filter(None, [figure["causes"], figure["other_causes"]]):
        total = sum(cause["delta_ns"] for cause in causes)
        assert abs(total - figure["delta"]) < 1000, (total, figure)
    return result


def compare_settings(first, second, command, options=()):
    bench([f"a={first}", f"b={second}"], "-n", 3, "--warm-up", 0, *options,
          "--", *command)
    return compare(*(sorted(Path("out", side).glob("*.sf")) for side in "ab"))


def share(result, **wanted):
    """What the causes with these keys make up of the change."""
    figure = result["whole"]["elapsed"]
    return sum(cause["delta_ns"] for cause in figure["causes"]
               if wanted.items() <= cause.items()) / figure["delta"]


def mean_sleep(files):
    return sum(json.loads(Path(f"{file}.out").read_text())["slept_ns"]
               for file in files) / len(files)


def waited(file):
    return sum(row["ns"] for row in Report(file)["culprits"])


@version_sensitive
@test
def a_delay_counts_on_the_path_and_not_off_it():
    one_cpu()
    rounds, on_path, off_path = 40, 1 * MS, 3 * MS
    before = runs("off", ["workload", "relay", rounds, 4000, 0, 3000])
    after = runs("on", ["workload", "relay", rounds, 4000, 1000, 0])
    assert waited(after[0]) < waited(before[0]) - rounds * on_path

    figure = compare(before, after)["whole"]["elapsed"]
    first, *rest = figure["causes"]
    assert (first["role"], first["state"], first["culprit"]) == (
        "answer", "preempt", "thief"), first
    near(first["delta_ns"], rounds * on_path, "the planted delay")
    assert first["low_ns"] <= first["delta_ns"] <= first["high_ns"]
    # As it starts, the program meets the recorder, and reads the host's files.
    rest = [cause for cause in rest if cause["role"] != "workload"
            or not re.match("schedflow|irq:virtio", cause["culprit"] or "")]
    # A nap's length depends on its timer's slack, so the workload measures it.
    naps = [cause for cause in rest if cause["culprit"] == "timer"]
    unexplained = (sum(cause["delta_ns"] for cause in naps)
                   - (mean_sleep(after) - mean_sleep(before)))
    assert (abs(unexplained)
            + sum(abs(cause["delta_ns"]) for cause in rest if cause not in naps)
            < 0.05 * rounds * off_path), rest


@version_sensitive
@test
def the_ledger_agrees_with_the_kernel():
    one_cpu()
    other = neighbour()
    # It runs only during the recording, so its own clock is the truth.
    other.send_signal(signal.SIGSTOP)
    os.waitpid(other.pid, os.WUNTRACED)
    clock = Path(f"/proc/{other.pid}/schedstat")
    start = int(clock.read_text().split()[0])
    report, _ = record(*SMALL, "--", "sh", "-c", f"""kill -CONT {other.pid}
        workload team 0 2 20 30000 0; kill -STOP {other.pid}""")
    end = int(clock.read_text().split()[0])
    parts = {part["role"]: part["ns"] for part in report["ledger"]["parts"]}
    near(parts["neighbour"], end - start, "the neighbour's run time", 0.01)
    near(parts["ant"], report.roles["ant"]["run_ns"], "ant's run time")
    assert report["ledger"]["idle_ns"] < 0.05 * report["elapsed_ns"]
    text = run("schedflow", "report").stdout
    assert text.index("neighbour") < text.index("Culprits"), text


@timed_test
def a_slow_worker_at_a_barrier():
    """Counted CPUs take long turns, so either worker could come last there."""
    def barrier(name, kind):
        return runs(name, ["workload", "timed", kind, 2, 4, 100000, 1], count=2)

    even = barrier("even", EVEN)
    result = compare(even, barrier("slow", ONE_SLOW))
    assert share(result, role="bee", state="run") > 0.9
    result = compare(even, barrier("rotating", ROTATING))
    assert share(result, state="run") > 0.9
    ran = {cause["role"]: cause["after_ns"]
           for cause in result["whole"]["elapsed"]["causes"]
           if cause["state"] == "run"}
    near(ran["ant"], ran["bee"], "ant's part of the path", 0.2)


@long_test
def a_convoy_behind_a_neighbour():
    """ant has a CPU to itself, but waits for the lock that bee holds."""
    convoy = team(LOCKED, 2, 4, 60000, pinned=True)
    before = runs("alone", convoy)
    for _ in range(6):
        neighbour(1)
    result = compare(before, runs("beside", convoy))
    assert share(result, role="bee", culprit="neighbour") > 0.6


@stress_test
def a_scheduler_that_leaves_a_cpu_idle():
    need_sched_ext()
    bench([f"scx:{ONE_CPU}", "default"], "-n", 1, "--warm-up", 0, "--",
          *team(EVEN, 2, 2, 80000000))
    for file in Path("out").glob("*/1.sf"):
        report = Report(file)
        wasted = report["ledger"]["idle_waiting_ns"] / report["elapsed_ns"]
        note(f"{file}: {wasted:.2f} CPUs idle while work waited")
        assert wasted < 0.3 if "default" in str(file) else wasted > 0.6
    result = compare(["out/default/1.sf"], ["out/one_cpu/1.sf"])
    figure = result["whole"]["elapsed"]
    # A busy host may give the two CPUs no more time than one.
    assert figure["account"] == "ledger" or figure["delta"] < 0
    cause, = (cause for cause in figure["causes"] + figure["other_causes"]
              if cause["cause"] == "idle_waiting")
    assert cause["delta_ns"] > figure["after"] / 4, cause


@long_test
def a_spinning_barrier_is_named():
    one_cpu()
    result = compare_settings("slice:1ms", "slice:20ms",
                              team(POLLING, 2, 50, 2000), ["--profile"])
    assert result["verdict"] == "worse"
    assert share(result, cause="own") > 0.9
    assert result["functions"][0]["function"] == "meet_the_others"
    first = result["whole"]["elapsed"]["causes"][0]
    assert re.search("meet_the_others.*spin|spin.*meet_the_others",
                     first["sentence"]), first
    assert Report("out/b/1.sf")["functions"][0]["function"] == "meet_the_others"


@test
def a_run_of_fixed_length_gives_the_path_of_its_work():
    one_cpu()
    # Beside a neighbour, reading these from the host would take seconds.
    run("sh", "-c", "sleep 0; workload team 0 1 1 1 0")
    neighbour()
    run("schedflow", "record", "-f", *SMALL, "--metric", "rate (.*)",
        "--better", "higher", "--unit", "ops/s", "--", "sh", "-c",
        "workload team 0 1 1 999999999 0 & sleep 1.5; kill $!; echo rate 100")
    path = Report()["critical_path"]
    assert path["of"] == "work"
    parts = {(part["role"], part["state"], part["culprit"]): part
             for part in path["parts"]}
    ran, lost = parts["ant", "run", None], parts["ant", "preempt", "neighbour"]
    near(lost["ns"], ran["ns"], "half of the CPU", 0.15)
    near(sum(part["ns_per_operation"] for part in parts.values()), 10 * MS,
         "the time per operation", 1e-6)
    assert Report()["headroom"] is None


def stopped_late_by():
    path = Report()["critical_path"]
    late_ns = sum(part["ns"] for part in path["parts"]
                  if part["role"] == "(until tracing stopped)")
    note(f"it stopped {late_ns:,} ns after the {path['of']}")
    return late_ns


@version_sensitive
@test
def a_neighbour_of_the_recorder_adds_no_elapsed_time():
    """They share an autogroup, and the command ends soon after a snapshot."""
    one_cpu()
    run("sh", "-c", "workload neighbour 0 & sleep 0.1;"
        "schedflow record -f --interval 200ms -- sleep 0.5; kill $!")
    assert stopped_late_by() < 30 * MS


@version_sensitive
@test
def a_neighbour_of_the_recorder_delays_no_other_end():
    """Neither that of -d, nor that of the processes of -p."""
    one_cpu()
    start = "workload neighbour 0 & busy=$!; sleep 0.1; mkfifo end;"
    recorder = "schedflow record -f --interval 200ms"
    run("sh", "-c", f"{start} {recorder} -a -d 500ms; kill $busy; rm end")
    near(Report()["elapsed_ns"], 500 * MS, "the duration", 0.06)
    # The second process goes on for half a second from the start of tracing.
    run("sh", "-c", f"""{start} cat end & first=$!
        (until grep -qs 1 {FILES}/enable; do sleep 0.01; done
            : >end; exec sleep 0.5) &
        {recorder} -p $!,$first; kill $busy""")
    assert stopped_late_by() < 30 * MS


@test
def the_first_snapshot_looks_up_no_names():
    """The command runs first, so that snapshot already has its frames."""
    one_cpu()
    report = record_stacks("-a", "--interval", "1h", "--policy", "fifo",
                           "--stacks=0", "--stack-rate", 0, "--", "sleep", 0.5)
    ran_ns = report.roles["schedflow"]["run_ns"]
    note(f"the recorder ran for {ran_ns:,} ns")
    assert ran_ns < 25 * MS
    assert any("nanosleep" in frame["name"] for stack in report.stacks
               if stack.role == "sleep" for frame in stack.user)


@long_test
def naming_adds_no_elapsed_time():
    """The command ends while a worker, short of CPU, names its thread."""
    one_cpu()
    # Between autogroups, nice does nothing.
    set_for_test("/proc/sys/kernel/sched_autogroup_enabled", 0)
    spawn("workload", "spinners", 1000000, 2)
    late_ns = []
    for options in ([], ["--stacks"]):
        run("schedflow", "record", "-f", "--nice", -10, "--interval", "50ms",
            *options, "--", *team(EVEN, 1, 4, 30000))
        late_ns.append(stopped_late_by())
    assert max(late_ns) < 30 * MS


@test
def an_orphan_is_not_the_command():
    """The recorder adopts it, and is kept from stopping until it has ended."""
    one_cpu()
    run("sleep", 0)
    run("schedflow", "record", "-f", *SMALL, "--", "sh", "-c", """
        kill -STOP $PPID
        sleep 0.5 &
        (sleep 0.6; kill -CONT $PPID) &
        i=0; while [ $i -lt 10000 ]; do i=$((i + 1)); done""")
    assert stopped_late_by() > 300 * MS
    assert Report()["critical_path"]["of"] == "command"


@test
def idle_cpus_that_a_task_may_not_use_are_not_wasted():
    """It waits behind a real-time task, until it is let onto the idle CPU."""
    stay_on_cpu(0)
    other = neighbour()
    recorder = start_recorder(*SMALL, "--interval", "1h", "-p", other.pid)
    os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(1))
    end = time.monotonic() + 0.2
    while time.monotonic() < end:
        pass
    os.sched_setaffinity(other.pid, {0, 1})
    os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))
    time.sleep(0.01)
    os.sched_setaffinity(other.pid, {0})
    report = finish(recorder)
    assert report.roles["neighbour"]["preempt_ns"] > 100 * MS
    idle_one, = (row for row in report["by_cpu"] if row["cpu"] == 1)
    assert idle_one["idle_waiting_ns"] < 50 * MS, idle_one
