# SPDX-License-Identifier: GPL-2.0
"""The manual's recipes for other tools, and top on a running session."""

import re
import shutil
import signal
import textwrap
from pathlib import Path

from harness import (
    MODULE, MS, Report, defer, finish, is_tracing, note, read, run, spawn,
    start_recorder, tools_test, unload, wait_for)
from terminal import Terminal


def recipe(title):
    """Run the commands under that heading, and return what they printed."""
    page = Path(__file__).parents[2] / "Documentation/other-tools.rst"
    commands = re.search(rf"^{title}\n=+\n.*?::\n\n((?:  [^\n]*\n)+)",
                         page.read_text(), re.MULTILINE | re.DOTALL)[1]
    return run("sh", "-ec", textwrap.dedent(commands)).stdout


def check_events(text, separator):
    """The module counts what it emits, and the recorder keeps the slowest."""
    report = Report()
    count = len(re.findall(r"schedflow_(flow|wait): ", text))
    note(f"{count} events")
    assert count == report["counters"]["live_events"] > 20
    for event in report["events"]:
        key = "total_ns" if event["type"] == "flow" else "wait_ns"
        assert f"{key}{separator}{event[key]}" in text, event
    return report


def check_count(count, kinds=("wakeup_latency", "preempt_wait"), min_ns=MS):
    """@count has to be a number of long waits that the histograms allow."""
    report = Report()
    buckets = [bucket for role in report["roles"] for kind in kinds
               for bucket in role["histograms"][kind]["buckets"]]
    least = sum(waits for low, _, waits in buckets if low >= min_ns)
    most = sum(waits for _, high, waits in buckets if high > min_ns)
    open_waits = sum(role["still_waiting"] for role in report["roles"])
    note(f"{count} waits, of {least} to {most}")
    assert least > 20 and least - open_waits <= count <= most


@tools_test
def trace_cmd():
    text = recipe("trace-cmd")
    event = next(event for event in check_events(text, "=")["events"]
                 if event["type"] == "wait")
    # Both are on the monotonic clock.
    stamp = re.search(rf" ([\d.]+): schedflow_wait: .*={event['wait_ns']} ",
                      text)[1]
    assert abs(float(stamp) * 1e9 - event["end_ns"]) < 100 * MS, (stamp, event)


@tools_test
def perf_and_ctf():
    check_events(recipe("perf"), "=")
    check_events(recipe("CTF"), " = ")


@tools_test
def hist_trigger():
    text = recipe("A hist trigger")
    assert re.search(r"role: hackbench +, culprit: hackbench +}", text), text
    check_count(int(re.search(r"Hits: (\d+)", text)[1]))


@tools_test
def bpftrace():
    text = recipe("bpftrace")
    assert "@ns[hackbench]:" in text, text
    check_count(int(re.search(r"@waits: (\d+)", text)[1]))


@tools_test
def own_bpf_program():
    for name in "long_waits", "long_waits.bpf.o":
        shutil.copy(Path(MODULE).with_name(name), ".")
    text = recipe("Your own BPF program")
    assert text.endswith("\n0 dropped\n"), text
    check_count(text.count(" waited "), ["wakeup_latency"], 5 * MS)
    for event in Report()["events"]:
        if event["type"] == "wait":
            line = (f"pid {event['pid']} waited {event['wait_ns']} ns "
                    f"for CPU {event['cpu']}\n")
            assert (line in text) == (event["wait"] == "wakeup"), event


def top(flags=""):
    window = Terminal(f"schedflow top {flags}")
    defer(window.close)
    return window


@tools_test
def top_leaves_a_session_alone():
    stages = ["workload", "pipeline", 100000, 100, 50000, 0]
    recorder = start_recorder("--", *stages)
    window = top()
    window.wait(lambda screen: "the last" in screen and "decode" in screen)
    window.press("2", "[2 Flows]")
    # In 80 columns the path is whole only while its figures are short.
    window.resize(120, 40)
    window.wait("timer > source > decode > filter > sink")
    window.press("Enter", "mostly")
    window.press("q", "status 0")
    top("-a").wait("without -a, top watches a session that runs")
    assert is_tracing()
    recorder.send_signal(signal.SIGINT)
    recorder.wait()
    Report().top_flow("end timer>source>decode>filter>sink")
    top().wait("stopped after")


@tools_test
def top_starts_and_ends_its_own_session():
    unload()
    top().wait("there is no session to watch")
    spawn("workload", "pipeline", 100000, 100, 50000, 0)
    window = top("-a")
    window.wait("decode")
    window.press("q", "status 0")
    assert read("enable") == "0\n"

    # Also when its terminal goes away.
    window = Terminal("schedflow top -a")
    window.wait("decode")
    window.close()
    wait_for(lambda: not is_tracing(), "the session's end")
    finish(start_recorder("-a"), lossless=False)
