# SPDX-License-Identifier: GPL-2.0
"""The part of "make bench" that runs inside the guest.

Every tool traces the whole system while the same workloads run. A hop is one
context switch and the wakeup that led to it. With one CPU and one instruction
per nanosecond, elapsed time counts every instruction that the machine spent,
the tool's own process included. But any tool changes hackbench's schedule, and
with it what the kernel has to do. So own.c also counts the probes alone.
"""

import argparse
import array
import contextlib
import json
import os
import re
import shutil
import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

EVENTS = ["sched:sched_waking", "sched:sched_wakeup", "sched:sched_switch"]
# Without -o, perf would write to our pipe, block there, and drop its samples.
PERF_OUTPUT = ["--no-buildid", "-o", "perf.data"]
ROUND_TRIPS = 10000
HACKBENCH = ["hackbench", "--pipe", "-g", "1", "-f", "4", "-s", "4096",
             "-l", "600"]
STOCK_HACKBENCH = ["hackbench", "-g", "1", "-l", "50"]
MESSAGES = {"hackbench": 4 * 4 * 600, "sockets": 20 * 20 * 50}
# The kernel's own functions that a tracepoint calls for a tool.
PROBE = re.compile(
    r"^(\w+) [tT] "
    r"(?:__traceiter|__bpf_trace|trace_event_raw_event|perf_trace)_", re.M)
PLUGINS_FOLDER = Path.cwd()
BASE = "no tool"
PEER = "runqlat"
OURS = "schedflow record"
WAKEUPS = "schedflow --wakeups-only"
STACKS = "schedflow, every stack"
NO_STACK = "schedflow, no stack due"
DWARF = "perf --call-graph dwarf"
EXTRA_FRAMES = 50
PRESENT = Path("/sys/devices/system/cpu/present")
# A hop's stacks take two walks: one in the write, and one in the read.
WALKS_PER_HOP = 2

Tool = Callable[[], contextlib.AbstractContextManager[object]]


class Cost(NamedTuple):
    instructions: float
    hops: float
    own: float = 0  # those of the instructions that were in probes


def output(command: list[str]) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE,
                          text=True).stdout


def switches() -> int:
    lines = Path("/proc/stat").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines
                if line.startswith("ctxt "))


def ping_pong(kind: str, *arguments: str) -> Cost:
    result = json.loads(
        output(["workload", kind, str(ROUND_TRIPS), *arguments]))
    return Cost(result["ns"], result["hops"])


def list_probes() -> None:
    found = PROBE.findall(Path("/proc/kallsyms").read_text())
    addresses = array.array("Q", sorted(int(text, 16) for text in found))
    (PLUGINS_FOLDER / "probes").write_bytes(addresses.tobytes())


def hackbench(command: list[str]) -> Cost:
    output(["workload", "mark"])
    before, start = switches(), time.monotonic_ns()
    output(command)
    instructions, hops = time.monotonic_ns() - start, switches() - before
    output(["workload", "mark"])
    return Cost(instructions, hops, int((PLUGINS_FOLDER / "own").read_text()))


WORKLOADS: dict[str, Callable[[], Cost]] = {
    "pipes": lambda: ping_pong("pipes"),
    "tcp": lambda: ping_pong("tcp"),
    "hackbench": lambda: hackbench(HACKBENCH),
    "sockets": lambda: hackbench(STOCK_HACKBENCH),
    "deep": lambda: ping_pong("deep", str(EXTRA_FRAMES)),
}


@contextlib.contextmanager
def module() -> Iterator[None]:
    output(["insmod", os.environ["SCHEDFLOW_BIN"] + "/schedflow.ko"])
    yield
    # A BPF program lets go of the module a moment after its owner has gone.
    while subprocess.run(["rmmod", "schedflow"],
                         stderr=subprocess.DEVNULL).returncode:
        time.sleep(0.05)


@contextlib.contextmanager
def running(command: list[str], ready: str) -> Iterator[None]:
    """Run a tool, from the line that says it is ready, until SIGINT."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True,
                          stdin=subprocess.PIPE, stderr=subprocess.STDOUT,
                          errors="replace",
                          start_new_session=True) as tool:
        assert tool.stdout
        said = ""
        while ready not in said:
            line = tool.stdout.readline()
            if not line:
                sys.exit(f"bench: {command[0]} did not start:\n{said}")
            said += line
        yield
        os.killpg(tool.pid, signal.SIGINT)
        for line in tool.communicate()[0].splitlines():
            if re.search(r"\blost\b", line):
                print(f"({command[0]}: {line.strip(' []')})")


def recording(*command: str) -> contextlib.AbstractContextManager[None]:
    """Run a tool that starts its own command once it is tracing."""
    return running([*command, "sh", "-c", "echo tracing; exec sleep 1000"],
                   "tracing")


@contextlib.contextmanager
def schedflow(*options: str, lossless: bool = True) -> Iterator[None]:
    with module(), recording("schedflow", "record", "-a", "-f", *options,
                             "--"):
        yield
    report = json.loads(output(["schedflow", "report", "--json"]))
    if report["route"] != "bpf" or lossless and any(report["lost"].values()):
        sys.exit(f"bench: not a fair run: {report['route']} {report['lost']}")


TOOLS: dict[str, Tool] = {
    BASE: contextlib.nullcontext,
    "schedflow loaded, off": module,
    OURS: schedflow,
    WAKEUPS: lambda: schedflow("--wakeups-only"),
    "schedflow --decisions": lambda: schedflow("--decisions"),
    "schedflow --counters": lambda: schedflow(
        "--counters", "page-faults,minor-faults,major-faults,alignment-faults"),
    PEER: lambda: running(["stdbuf", "-oL", "runqlat-libbpf"], "Tracing"),
    "trace-cmd record": lambda: recording(
        "trace-cmd", "record", *(f"-e{event}" for event in EVENTS)),
    "perf sched record": lambda: recording(
        "perf", "sched", "record", "-a", *PERF_OUTPUT, "--"),
}
# These are slow, so they run only on pipes.
STACK_TOOLS: dict[str, Tool] = {
    NO_STACK: lambda: schedflow("--stacks=1000s"),
    STACKS: lambda: schedflow("--stacks=0", "--stack-rate", "0"),
    "offcputime": lambda: running(
        ["stdbuf", "-oL", "offcputime-libbpf", "-m", "1"], "Tracing"),
    DWARF: lambda: recording(
        "perf", "record", "-a", "-e", "sched:sched_switch", "--call-graph",
        "dwarf", *PERF_OUTPUT, "--"),
}
TOOLS |= STACK_TOOLS


@contextlib.contextmanager
def among_threads() -> Iterator[None]:
    Path("/proc/sys/kernel/threads-max").write_text("100000")
    with running(["prlimit", "--nproc=100000", "workload", "crowd", "20000"],
                 "threads"), schedflow("--max-tasks=32768", "--memory=192M"):
        yield


@contextlib.contextmanager
def after_names(known_before: bool) -> Iterator[None]:
    """They fill every table, so what comes after them needs a sweep."""
    with schedflow(lossless=False):
        if known_before:
            ping_pong("pipes")
        output(["workload", "names", "100000"])
        # SCHED_FIFO would stall the last sweep half way.
        time.sleep(1)
        yield


@contextlib.contextmanager
def late_in_a_run() -> Iterator[None]:
    with schedflow():
        output(["workload", "pipes", str(30 * ROUND_TRIPS)])
        yield


SCALES: dict[str, Tool] = {
    OURS: schedflow,
    "among 20,000 threads": among_threads,
    "ten times as long": late_in_a_run,
    "before 100,000 names": lambda: after_names(known_before=True),
    "after 100,000 names": lambda: after_names(known_before=False),
}


def measure(tool: Tool, workloads: list[str], runs: int) -> dict[str, Cost]:
    """Give each workload's medians."""
    with tool():
        results = {name: [WORKLOADS[name]() for _ in range(runs)]
                   for name in workloads}
    return {name: Cost(*(statistics.median(part) for part in zip(*samples)))
            for name, samples in results.items()}


def loads_for(tool: str, wanted: list[str]) -> list[str]:
    return [load for load in wanted
            if load == "pipes" or tool == BASE
            or (tool == STACKS if load == "deep" else tool not in STACK_TOOLS)]


def within_limits(added: dict[str, dict[str, float]],
                  growth: dict[str, float]) -> bool:
    pipes = {tool: costs["pipes"] for tool, costs in added.items()
             if "pipes" in costs}
    figures = []
    for load in "pipes", "tcp", *MESSAGES:
        if all(load in added.get(tool, {}) for tool in (OURS, PEER)):
            figures.append((f"percent of {PEER}, on {load}",
                            100 * added[OURS][load] / added[PEER][load],
                            100.0 if load in MESSAGES else 75.0))
    if {WAKEUPS, PEER} <= set(pipes):
        figures.append((f"--wakeups-only: percent of {PEER}, on pipes",
                        100 * pipes[WAKEUPS] / pipes[PEER], 100 / 3))
    figures += [(f"{load}: percent more instructions", 100 * growth[load], 5.0)
                for load in MESSAGES if load in growth]
    if {STACKS, DWARF} <= set(pipes):
        figures.append((f"every stack: percent of {DWARF}",
                        100 * pipes[STACKS] / pipes[DWARF], 100 / 3))
    if {STACKS, "offcputime"} <= set(pipes):
        figures.append(("every stack: percent of offcputime",
                        100 * pipes[STACKS] / pipes["offcputime"], 60.0))
    if {NO_STACK, OURS} <= set(pipes):
        figures.append(("a wait under the threshold: instructions more",
                        pipes[NO_STACK] - pipes[OURS], 20.0))
    if STACKS in pipes and "deep" in added[STACKS]:
        figures.append(("instructions per warm user frame",
                        (added[STACKS]["deep"] - pipes[STACKS])
                        / EXTRA_FRAMES / WALKS_PER_HOP, 150.0))
    print()
    for what, value, limit in figures:
        print(f"{what:50}{value:6.1f}  limit {limit:.1f}"
              f"{'' if value <= limit else '  OVER'}")
    return all(value <= limit for _, value, limit in figures)


def is_flat(cases: list[str], runs: int) -> bool:
    """Under SCHED_FIFO, the schedule is the same whatever a hop costs."""
    def cost(tool: Tool) -> float:
        with tool():
            return statistics.median(
                float(json.loads(output(["chrt", "-f", "1", "workload", "pipes",
                                         str(ROUND_TRIPS)]))["ns"])
                for _ in range(runs)) / (2 * ROUND_TRIPS)

    base = cost(contextlib.nullcontext)
    added = {}
    for name in cases:
        added[name] = cost(SCALES[name]) - base
        print(f"{name:28}{added[name]:+8,.0f}"
              f"{added[name] / added[cases[0]] - 1:+8.1%}"
              f"  on CPU 0 of {PRESENT.read_text().strip()}",
              flush=True)
    return max(added.values()) <= 1.1 * added[cases[0]]


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/bench")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--tools", nargs="+", choices=TOOLS,
                        default=list(TOOLS))
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS,
                        default=list(WORKLOADS))
    parser.add_argument("--scale", nargs="*", choices=SCALES,
                        help="instead, see whether the cost stays flat")
    wanted = parser.parse_args()

    # The host's folders would wake tasks with their interrupts.
    os.chdir("/tmp")
    shutil.copy(shutil.which("hackbench") or "", os.environ["SCHEDFLOW_BIN"])

    if wanted.scale is not None:
        return not is_flat(wanted.scale or list(SCALES), wanted.runs)

    list_probes()
    print(f"Linux {os.uname().release}, one emulated CPU, median of "
          f"{wanted.runs}: instructions per hop.\nFor {' and '.join(MESSAGES)} "
          "they are per message, and a tool's are those in its probes.\n")
    print(f"{'':28}" + "".join(f"{name:>12}" for name in wanted.workloads))
    base = measure(TOOLS[BASE], wanted.workloads, wanted.runs)
    print(f"{BASE:28}" + "".join(
        f"{cost.instructions / MESSAGES.get(load, cost.hops):12,.0f}"
        for load, cost in base.items()), flush=True)
    added, growth = {}, {}
    for name in (name for name in wanted.tools if name != BASE):
        result = measure(TOOLS[name], loads_for(name, wanted.workloads),
                         wanted.runs)
        added[name] = {
            load: cost.own / MESSAGES[load] if load in MESSAGES
            else (cost.instructions - base[load].instructions) / cost.hops
            for load, cost in result.items()}
        if name == OURS:
            growth = {load: cost.instructions / base[load].instructions - 1
                      for load, cost in result.items()}
        print(f"{name:28}" + "".join(
            f"{round(added[name][load]):+12,}" if load in result else " " * 12
            for load in wanted.workloads).rstrip(), flush=True)
    return 0 if within_limits(added, growth) else 1


if __name__ == "__main__":
    sys.exit(main())
