# SPDX-License-Identifier: GPL-2.0
"""Late timers, interrupts, and long waits, with their causes planted."""

import ctypes
import json
import re
import time
from pathlib import Path

from harness import (IS_RT, MODULE, MS, US, Report, Skip, defer, finish,
                     long_test, near, note, one_cpu, read, record,
                     record_workload, run, spawn, start_recorder, test,
                     version_sensitive, wait_for)
from test_bench import SMALL

HOLD_CPU = Path(MODULE).with_name("hold_cpu.ko")


def load_helper():
    if not HOLD_CPU.exists():
        raise Skip("the helper that plants delays is built only for x86")
    one_cpu()
    run("insmod", HOLD_CPU)
    defer(run, "rmmod", "hold_cpu")


def holder(way, us, times):
    return ["sh", "-c", f"""printf holder >/proc/self/comm
            for i in $(seq {times}); do
                echo {us} >/sys/module/hold_cpu/parameters/{way}
            done"""]


def check_cyclictest(way, state, culprit, loops=120):
    load_helper()
    spawn(*holder(way, 480, 10000))
    said = run("schedflow", "record", *SMALL, "--", "cyclictest", "-qm", "-p80",
               "-i537", f"-l{loops}").stdout
    truth = int(re.search(r"Max: +(\d+)", said)[1]) * US
    assert truth > 400 * US, said
    report = Report()
    flow = next(flow for flow in report["flows"] if flow["path"][0] == "timer"
                and flow["path"][1].startswith("cyclictest:"))
    # What a task runs after it has read its clock is in the flow's time too.
    assert flow["max_ns"] >= truth
    hop = max((sample["hops"][1] for sample in report["worst"]
               if sample["path"] == flow["path"]),
              key=lambda hop: hop["delay_ns"] + hop["by_state"]["late"])
    near(hop["delay_ns"] + hop["by_state"]["late"], truth, "the maximum", 0.1)
    note(hop)
    assert hop["culprit"] == culprit
    # A timer that fires just before the delay leaves its task queued instead.
    assert hop["by_state"]["late"] + hop["by_state"]["queue"] > 0.8 * truth
    assert state == max(["late", "queue"], key=flow["by_state"].get), flow


@version_sensitive
@test
def cyclictest_behind_interrupts_that_are_off():
    check_cyclictest("interrupts_off", "late", "holder")


@version_sensitive
@test
def cyclictest_behind_a_hard_interrupt():
    check_cyclictest("hardirq", "late", "irq:irq_work")


@test
def cyclictest_behind_work_that_cannot_be_preempted():
    check_cyclictest("preemption_off", "queue", "holder")


def need_softirqs_in_interrupts():
    if IS_RT:
        raise Skip("PREEMPT_RT runs softirqs in threads")


@version_sensitive
@test
def cyclictest_behind_a_softirq():
    need_softirqs_in_interrupts()
    # It comes only at each tick, and so is seldom met at its start.
    check_cyclictest("softirq", "queue", "timer", loops=700)


@version_sensitive
@test
def interrupts_are_timed_and_named():
    need_softirqs_in_interrupts()
    load_helper()
    for way, name in ("hardirq", "irq:irq_work"), ("softirq", "timer"):
        report, _ = record(*SMALL, "--", *holder(way, 2000, 10))
        found = {row["interrupt"]: row["ns"] for row in report["interrupts"]
                 if row["role"] == "holder"}
        near(found[name], 20 * MS, name, 0.03)
        assert sum(found.values()) == report.roles["holder"]["interrupted_ns"]
    assert record("--wakeups-only", "--", "true")[0]["interrupts"] is None


@test
def a_jump_of_the_wall_clock_is_no_lateness():
    def jump(seconds):
        time.clock_settime(time.CLOCK_REALTIME, time.time() + seconds)

    recorder = start_recorder("-a", *SMALL)
    sleeper = spawn("workload", "alarm", 1000)
    name = Path(f"/proc/{sleeper.pid}/comm")
    wait_for(lambda: name.read_text() == "alarm\n", "the sleeper")
    time.sleep(0.3)
    defer(jump, -2000)
    jump(2000)
    sleeper.wait()
    flow, = (flow for flow in finish(recorder)["flows"]
             if flow["path"][:2] == ["timer", "alarm"])
    assert flow["by_state"]["late"] < 10 * MS, flow


@long_test
def a_ticker_does_not_hide_the_spinner():
    one_cpu()
    report, own = record_workload("hunger", 719, 10000, 50, options=SMALL)
    culprits = report.culprits("hungry")
    note(culprits)
    near(culprits["ticker"], report.roles["ticker"]["run_ns"], "ticker", 0.1)
    near(culprits["glutton"] + culprits["ticker"], own["waited_ns"], "both")


@version_sensitive
@test
def the_moment_of_a_stall():
    one_cpu()
    report, _ = record_workload("stall", 40, 5000, options=SMALL)
    sample = report["most_delayed"][0]
    assert sample["path"] == ["timer", "ticker", "listener"]
    near(sample["delay_ns"], 5 * MS, "its delay")
    cpu, = sample["cpus"]
    assert [one["role"] for one in cpu["slices"]][-3:] == [
        "ticker", "staller", "listener"]
    near(cpu["slices"][-2]["ns"], 5 * MS, "staller's slice")
    assert not any("workload" in one["path"] for one in report["worst"][:3])

    first = read("most_delayed").split("\n\n")[1]
    note(first)
    assert re.search(r"ticker > listener\n.*cpu0 +\S+ +5\.\d+ms staller",
                     first, re.S)

    text = run("schedflow", "report", "--worst", "--sort", "delay").stdout
    letter = re.search(r"(\w) staller", text.split("Each column")[1])[1]
    assert re.search(rf"CPU 0 .*{letter}{{50}}", text), text
    events = json.loads(run("schedflow", "export", "--format",
                            "perfetto").stdout)["traceEvents"]
    near(max(event["dur"] for event in events if event.get("name") == "staller"
             and event["ph"] == "X"), 5000, "its slice in the export")


def set_tick(microseconds):
    """So long is a hundredth of a second. NTP daemons slew the clock by it."""
    adj_tick = 0x4000
    timex = (ctypes.c_long * 26)(adj_tick, *[0] * 10, microseconds)
    assert ctypes.CDLL(None).adjtimex(timex) >= 0


@version_sensitive
@test
def the_clock_follows_a_slew_and_another_source():
    one_cpu()
    clocks = Path("/sys/devices/system/clocksource/clocksource0")
    current = clocks / "current_clocksource"
    sources = (clocks / "available_clocksource").read_text().split()
    defer(current.write_text, current.read_text())
    defer(set_tick, 10000)
    recorder = start_recorder("-a")
    # Were the clock made faster, the timer's interrupt would come too late.
    for source, tick in zip([*sources[:2], sources[0]], [9100, 9400, 9700]):
        current.write_text(source)
        set_tick(tick)
        run("sleep", 0.2)
    naps, = (edge for edge in finish(recorder)["edges"]
             if (edge["waker"], edge["wakee"]) == ("timer", "sleep"))
    near(naps["sleep_ns"], (len(sources[:2]) + 1) * 200 * MS,
         f"asleep by {sources}", 0.002)
