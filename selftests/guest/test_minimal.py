# SPDX-License-Identifier: GPL-2.0
"""A kernel built with clang, with nothing that the module can do without."""

import re

from harness import minimal_test, read, record_workload, run
from stacks import MAIN, record_sleeps


@minimal_test
def features_says_what_is_missing():
    assert "clang" in read("/proc/version")
    assert dict(re.findall(r"^(\w+) +no +needs (CONFIG_\w+)", read("features"),
                           re.M)) == {
        "cgroups": "CONFIG_CGROUPS", "bpf": "CONFIG_BPF_EVENTS",
        "eevdf": "CONFIG_FAIR_GROUP_SCHED",
        "sched_ext": "CONFIG_SCHED_CLASS_EXT",
        **dict.fromkeys("pipe unix tcp udp eventfd marker".split(),
                        "CONFIG_FUNCTION_TRACER")}
    said = run("schedflow", "record", "--group", "cgroup", "--", "true",
               status=125).stderr
    assert "set CONFIG_CGROUPS" in said, said


@minimal_test
def the_rest_works():
    report, _ = record_workload("pipeline", 30, 500, 10000, 0,
                                options=["--decisions"])
    assert report["route"] == "file" and report["channels"] is None
    assert "leave out any backlog" in run(
        "schedflow", "report", "--section=flows").stdout
    assert report.top_flow("end timer>source>decode>filter>sink")["count"] >= 29
    stack, = record_sleeps("chains", "in_sleep").sleeps("in_sleep")
    assert stack.ends_with(MAIN) and stack.in_kernel("nanosleep"), stack
