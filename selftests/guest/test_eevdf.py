# SPDX-License-Identifier: GPL-2.0
"""EEVDF's reasons not to preempt are planted, and removed by their knobs."""

import json
import shlex
from pathlib import Path

from harness import (MS, Skip, long_test, near, note, one_cpu, read, run,
                     set_for_test, version_sensitive)
from test_bench import SMALL, bench
from test_compare import OWN_CLOCK
from test_conditions import slice_file
from test_decisions import decide, set_feature

ROUNDS = 30


def prepare(*features):
    if "eevdf" not in [line.split()[0] for line in read("features").splitlines()
                       if line.split()[1] == "yes"]:
        raise Skip("this kernel has no EEVDF")
    one_cpu()
    # Within a group, 7.3 scales the weights.
    set_for_test("/proc/sys/kernel/sched_autogroup_enabled", 0)
    set_for_test(slice_file(), 10 * MS)
    for feature in features:
        assert set_feature(feature)


def outcomes(nice=0, work_us=50, pause_us=1000, rival=0):
    report = decide("contest", ROUNDS, nice, work_us, pause_us, rival,
                    options=SMALL)
    found = {row["outcome"]: row for row in report["wakeup_outcomes"]
             if row["role"] == "wakee"}
    note({name: (row["count"], row["ns"]) for name, row in found.items()})
    return found


def count(found, outcome):
    return found.get(outcome, {"count": 0})["count"]


def check_reason(found, reason):
    """The holder's slice can end at any moment, and then nothing holds."""
    assert count(found, reason) >= ROUNDS / 2
    assert found[reason]["ns"] > 0.75 * waited(found)


def waited(found):
    return sum(row["ns"] for row in found.values())


@version_sensitive
@long_test
def ineligible_after_overdrawing():
    prepare()
    planted = outcomes(nice=5, work_us=3000, pause_us=300)
    assert count(planted, "ineligible") >= ROUNDS / 3
    lag = planted["ineligible"]
    assert lag["debt_ns"] > 5 * lag["credit_ns"]
    set_feature("NO_PLACE_LAG")
    set_feature("NO_DELAY_DEQUEUE")
    assert not count(outcomes(nice=5, work_us=3000, pause_us=300), "ineligible")


@version_sensitive
@long_test
def later_deadline_then_protected_then_first():
    """With no lag both are eligible. More weight brings a deadline forward."""
    prepare("NO_PLACE_LAG", "NO_DELAY_DEQUEUE")
    check_reason(outcomes(), "later_deadline")
    heavy = outcomes(nice=-10)
    check_reason(heavy, "protected")
    assert count(heavy, "later_deadline") <= 2
    set_feature("NO_RUN_TO_PARITY")
    free = outcomes(nice=-10, pause_us=1500)
    # 7.3 still protects a holder that has only just got its CPU back.
    assert count(free, "protected") <= 2
    assert count(free, "preempted") >= ROUNDS / 2
    assert waited(free) < waited(heavy) / 3


@version_sensitive
@long_test
def not_first_behind_a_rival():
    prepare("NO_PLACE_LAG", "NO_DELAY_DEQUEUE")
    assert count(outcomes(nice=-10, rival=1), "not_first") >= ROUNDS / 3
    assert not count(outcomes(nice=-10), "not_first")


@version_sensitive
@long_test
def a_slice_is_given_and_used():
    """A task that lost its CPU early returns with the rest of its slice."""
    prepare()
    for ns in 10 * MS, 30 * MS:
        slice_file().write_text(str(ns))
        report = decide("spinners", 500, 2, options=SMALL)
        rows = {row["end"]: row for row in report["slices"]
                if row["role"] == "hog"}
        note(rows)
        given, used = (rows["expired"][key] / rows["expired"]["count"]
                       for key in ("given_ns", "used_ns"))
        # One that is picked again starts another slice, with no switch.
        assert ns / 2 < given <= ns and 0.93 * given < used < given + ns
        near(sum(row["used_ns"] for row in rows.values()),
             report.roles["hog"]["run_ns"], "used", 0.02)


@long_test
def the_command_that_compare_prints_confirms_its_cure():
    prepare("NO_PLACE_LAG", "NO_DELAY_DEQUEUE")
    workload = [*OWN_CLOCK, "--", "workload", "contest",
                ROUNDS, -10, 50, 1500, 0]
    result = json.loads(bench(
        ["slice:1ms", "slice:10ms"], "-n", 3, "--warm-up", 0, "--json",
        *workload).stdout)["comparisons"][0]
    text = run("schedflow", "compare", *Path("out").glob("*1ms/*.sf"), "--vs",
               *Path("out").glob("*10ms/*.sf")).stdout
    note(text.split("\nAll traced")[0])
    cure = result["cures"][0]
    assert cure["side"] == "after"
    assert cure["knob"] == "features:NO_RUN_TO_PARITY"
    assert f"--under {cure['setting']}" in text

    words = shlex.split(cure["command"])
    tested = json.loads(run(*words[:2], *SMALL, "-o", "cure", "-n", 3,
                            "--warm-up", 0, "--json", *words[2:]).stdout)
    assert tested["comparisons"][0]["verdict"] == "better"
