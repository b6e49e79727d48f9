# SPDX-License-Identifier: GPL-2.0
"""bench --search finds a setting that is known to be best, and invents none."""

import json
from pathlib import Path

from harness import note, one_cpu, set_for_test, slow_test, spawn
from test_bench import bench, knobs


def search(workload, *given):
    one_cpu()
    # Between autogroups, nice does nothing.
    set_for_test("/proc/sys/kernel/sched_autogroup_enabled", 0)
    original = knobs()
    result = json.loads(bench(given, "--search", "-n", 4, "--warm-up", 0,
                              "--json", "--", "workload", *workload).stdout)
    note(json.dumps(result["search"], indent=1))
    assert knobs() == original
    return result, {one["setting"]: one
                    for one in result["search"]["candidates"]}


@slow_test
def beside_a_hog_it_finds_nice():
    spawn("workload", "spinners", 1000000, 2)
    result, candidates = search(["team", 0, 1, 4, 30000, 0], "nice:5")
    assert result["search"]["winner"] == "nice:-10"
    assert "hog" in candidates["nice:-10"]["why"]
    assert candidates["nice:5"]["heats"] == 1
    assert len(list(Path("out/final").glob("*/*.sf"))) == 8
    comparison, = result["comparisons"]
    assert comparison["verdict"] == "better"
    causes = comparison["whole"]["elapsed"]["causes"]
    assert causes[0]["culprit"] == "hog", causes


@slow_test
def for_a_fixed_time_no_setting_is_better():
    """Its hogs wait much, which suggests knobs, but a timer ends the run."""
    result, candidates = search(["spinners", 1500, 2], "nice:-5")
    assert len(candidates) >= 3
    assert result["search"]["winner"] is None
