# SPDX-License-Identifier: GPL-2.0
"""Elapsed time, its forecast and known figures, with real programs."""

import json
import re
import shutil
import statistics
from pathlib import Path

from harness import (TRACING, Report, defer, kill, near, note, one_cpu,
                     program_test, run)
from test_bench import SMALL
from test_elapsed import (EVEN, LOCKED, ONE_SLOW, compare, neighbour, runs,
                          share, team)

MAKE = ["make", "-s", "-B", "-j4", "CC=gcc -ffreestanding"]


def root_in_memory():
    """Return the words that run a command there.

    A wait for the host's files takes guest time only while another task runs,
    so a neighbour would seem to slow the disk.
    """
    programs = [*map(shutil.which, ["schedflow", "workload", "hackbench",
                                    "make", "gcc", "as", "sysbench"]),
                run("gcc", "-print-prog-name=cc1").stdout.strip()]
    libraries = set(re.findall(r"(/\S+) \(", run("ldd", *programs).stdout))
    run("cp", "-L", "--parents", *programs, *libraries, ".")
    Path("tmp").mkdir(exist_ok=True)
    for kind, folder in [("proc", "proc"), ("sysfs", "sys"),
                         ("devtmpfs", "dev"), ("tracefs", f".{TRACING}")]:
        run("mount", "--mkdir", "-t", kind, "none", folder)
        defer(run, "umount", Path(folder).resolve())
    return ["chroot", "."]


def write_c_files():
    names = [f"part{number}" for number in range(4)]
    for name in names:
        Path(f"{name}.c").write_text(
            f"int {name}(int n) {{ return n < 2 ? n : {name}(n - 1) * n; }}\n")
    Path("Makefile").write_text(f"all: {' '.join(f'{n}.o' for n in names)}\n")


@program_test
def a_build_beside_a_neighbour():
    """The compilers queue behind each other too, but that costs no time."""
    one_cpu()
    write_c_files()
    root = root_in_memory()
    before = runs("alone", MAKE, 3, root)
    neighbour()
    result = compare(before, runs("beside", MAKE, 3, root))
    assert 0.9 < share(result, role="neighbour", cause="others") < 1.1


@program_test
def a_rate_gets_causes_per_operation():
    """The length is fixed, so a neighbour changes only the work done."""
    one_cpu()
    root = root_in_memory()
    sysbench = ["sysbench", "cpu", "--cpu-max-prime=1000", "--time=1", "run"]
    before = runs("alone", sysbench, 3, root)
    neighbour()
    words = ["schedflow", "compare", *before, "--vs",
             *runs("beside", sysbench, 3, root)]
    note(run(*words).stdout.split("\nAll traced")[0])
    result = json.loads(run(*words, "--json").stdout)
    assert (result["verdict"], result["explained"]) == ("worse", "metric")
    rate = result["whole"]["metric"]
    first = rate["causes"][0]
    assert (first["role"], first["cause"]) == ("neighbour", "others"), first
    near(first["delta_ns"], 1e9 / rate["after"] - 1e9 / rate["before"],
         "the neighbour's time per event", 0.1)


@program_test
def the_forecast_bounds_the_true_gain():
    def mean(files, figure):
        return statistics.mean(figure(Report(file, lossless=False))
                               for file in files)

    one_cpu()
    write_c_files()
    root = root_in_memory()
    shapes = {
        "one thread": team(EVEN, 1, 1, 1000000),
        "barrier": team(EVEN, 4, 50, 6000),
        "uneven barrier": team(ONE_SLOW, 2, 50, 6000),
        "convoy": team(LOCKED, 3, 50, 6000),
        "ping-pong": ["workload", "pipes", 4000],
        "hackbench": ["hackbench", "-p", "-g1", "-f2", "-l2000"],
        "make": MAKE,
    }
    alone = {name: runs(name, command, 2, root)
             for name, command in shapes.items()}
    other = neighbour()
    beside = {name: runs(f"{name}-beside", command, 2, root)
              for name, command in shapes.items()}
    kill(other)

    errors = []
    for name in shapes:
        best_ns = mean(alone[name], lambda report: report["elapsed_ns"])
        for place, files in ("alone", alone[name]), ("beside", beside[name]):
            truth = 1 - best_ns / mean(files, lambda r: r["elapsed_ns"])
            forecast = mean(files, lambda r: r["headroom"]["at_most"])
            note(f"{name}, {place}: forecast {forecast:.1%}, true {truth:.1%}")
            errors.append(forecast - truth)
    assert min(errors) > -0.03, errors
    assert sum(error < 0.05 for error in errors) >= len(errors) - 3, errors


@program_test
def known_benchmarks_need_no_flags():
    for command, pattern in [
            ("hackbench -g1 -f2 -l50", r"Time: (\S+)"),
            ("perf bench sched pipe -l 500", r"Total time: (\S+)"),
            ("taskset 1 cyclictest -q -l 20", r"Avg: *(\d+)"),
            ("sysbench cpu --events=5 run", r"per second: *(\S+)"),
            ("stress-ng --switch 1 --switch-ops 300 --metrics-brief",
             r" switch +(?:\S+ +){4}(\S+)")]:
        done = run("schedflow", "record", "-f", *SMALL, "--", *command.split())
        said = float(re.search(pattern, done.stdout + done.stderr)[1])
        info = Report(lossless=False)["info"]
        figures = [float(value) for key, value in info.items()
                   if re.fullmatch(r"metric\d?", key)]
        note(f"{command}: {figures}")
        assert any(abs(figure - said) < 1e-6 * said for figure in figures), said
