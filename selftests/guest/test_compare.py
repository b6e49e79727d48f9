# SPDX-License-Identifier: GPL-2.0
"""compare names a cause that was planted, and agrees with the workload."""

import json
import shutil
from pathlib import Path

import test_elapsed
from harness import (US, long_test, near, note, one_cpu, run, set_for_test,
                     slow_test)
from test_bench import FIFO, bench, need_sched_ext
from test_conditions import slice_file

PATH = ["timer", "source", "decode", "filter", "sink"]
OWN_CLOCK = ["--metric", '"mean_ns": ([0-9]+)', "--better", "lower"]


def runs(name, *workload):
    return test_elapsed.runs(name, ["workload", *workload], count=5)


def planted(name, hogs, nice=0, extra_us=0):
    return runs(name, "planted", 25, 150, 50000, hogs, nice, extra_us)


def first_cause(before, after):
    words = ["schedflow", "compare", *before, "--vs", *after]
    result = json.loads(run(*words, "--json").stdout)
    note(run(*words).stdout.split("\nAll traced")[0])
    flow, = (flow for flow in result["flows"] if flow["path"] == PATH)
    assert (result["verdict"], flow["mean"]["outcome"]) == ("worse", "worse")
    near(sum(cause["delta_ns"] for cause in result["causes"]),
         flow["mean"]["delta"], "the causes' sum", 1e-9)
    return result["causes"][0]


def check(cause, factor, **expected):
    assert factor in cause["factors"], cause
    assert cause["state"] in ("queue", "preempt"), cause
    assert cause["owner"] == "scheduler", cause
    assert expected.items() <= cause.items(), cause


@long_test
def a_backlog_tells_the_scheduler_from_a_slow_stage():
    def queues(name, work_us, hogs):
        return runs(name, "queues", 0, 60, work_us, 1500, 1, hogs)

    one_cpu()
    usual = queues("usual", 1000, 0)
    for after, expected in (
            (queues("slow", 2500, 0), ("backlog_work", None, "program")),
            (queues("hog", 1000, 1), ("backlog_delay", "hog", "scheduler"))):
        words = ["schedflow", "compare", *usual, "--vs", *after]
        note(run(*words).stdout.split("\nAll traced")[0])
        result = json.loads(run(*words, "--json").stdout)
        assert result["verdict"] == "worse"
        assert expected in [
            (cause["cause"], cause["culprit"], cause["owner"])
            for cause in result["causes"][:2]]
        assert result["causes"][0]["owner"] == expected[2]
        assert all(cause["owner"] == expected[2] for cause in result["causes"]
                   if cause["cause"] == "backlog_work"
                   and cause["role"] == "stage")
        assert any(cause["culprit"] == "hog"
                   for cause in result["causes"]) == (expected[1] == "hog")


@slow_test
def planted_hog_slice_nice_and_work():
    one_cpu()
    alone, crowded = planted("alone", 0), planted("crowded", 2)
    check(first_cause(alone, crowded), "culprit_presence", culprit="hog-*")
    check(first_cause(crowded, planted("nice", 2, nice=10)), "nice",
          role="decode", culprit="hog-*")

    cause = first_cause(alone, planted("work", 0, extra_us=700))
    assert (cause["role"], cause["state"], cause["culprit"],
            cause["owner"]) == ("decode", "run", None, "program")
    near(cause["delta_ns"], 700 * US, "the extra work")

    set_for_test(slice_file(), 10_000_000)
    check(first_cause(crowded, planted("slice", 2)), "culprit_slice",
          culprit="hog-*")


@slow_test
def planted_affinity():
    wide, narrow = (runs(f"pinned-{pin}", "pinned", 25, 150, 60000, 0, pin)
                    for pin in (0, 1))
    check(first_cause(wide, narrow), "affinity", role="decode",
          culprit="burst")


def under_fifo(*rest):
    need_sched_ext()
    one_cpu()
    result = json.loads(
        bench(["default", f"scx:{FIFO}"], "--json", *rest).stdout)
    return result["ranking"], result["comparisons"][0]


@long_test
def fifo_slows_the_pipeline():
    ranking, result = under_fifo("-n", 3, *OWN_CLOCK, "--", "workload",
                                 "pipeline", 25, 150, 100000, 2)
    assert [row["setting"] for row in ranking] == ["default", "fifo"]
    assert result["verdict"] == "worse" and result["flows"][0]["path"] == PATH
    near(result["flows"][0]["mean"]["delta"],
         result["whole"]["metric"]["delta"], "the pipeline's change")
    for cause in result["causes"][:4]:
        check(cause, "culprit_slice", state="queue", culprit="hog-*")


@slow_test
def fifo_speeds_hackbench_up():
    # The host's folders would wake tasks with their interrupts.
    program = Path(shutil.copy(shutil.which("hackbench"), ".")).resolve()
    ranking, result = under_fifo("--", program, "--pipe", "-g", 1, "-l", 100)
    assert [row["setting"] for row in ranking] == ["fifo", "default"]
    assert (result["verdict"], result["basis"]) == ("better", "roles")
    whole = result["whole"]
    assert (whole["elapsed"]["outcome"], whole["delay"]["outcome"]) == (
        "better", "worse")
    assert whole["switches"]["after"] < whole["switches"]["before"] / 5
    assert (result["decided_by"], result["explained"]) == ("figures", "elapsed")
    cause = whole["elapsed"]["causes"][0]
    assert (cause["role"], cause["cause"], cause["factors"]) == (
        "hackbench", "own", ["switches"]), cause
    near(-cause["delta_ns"], -whole["metric"]["delta"] * 1e9,
         "the time saved, by hackbench's clock")
