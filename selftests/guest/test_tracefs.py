# SPDX-License-Identifier: GPL-2.0
"""With only insmod, echo and cat."""

import errno
import json
import os
import re
from statistics import mean, median

from harness import (FILES, MS, TRACING, load, near, one_cpu, read, run,
                     set_for_test, test, unload, version_sensitive, write)

UNITS = {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}
PATH = "timer > source > decode > filter > sink"


def nanoseconds(text):
    number, unit = re.fullmatch(r"([\d.]+)(\w+)", text).groups()
    return float(number) * UNITS[unit]


def row(name, *start):
    return next(line.split() for line in read(name).splitlines()
                if tuple(line.split()[:len(start)]) == start)


def pipeline():
    """Run 20 items through four stages of 5 ms, and return their mean time."""
    said = run("workload", "pipeline", 20, 5000, 30000, 0).stdout
    return json.loads(said)["mean_ns"]


def refused(name, value, expected, message):
    try:
        write(name, value)
    except OSError as error:
        assert error.errno == expected, error
        assert message in read("last_error"), read("last_error")
    else:
        assert False, f"{name} took {value}"


@test
def tables_and_histograms():
    one_cpu()
    write("enable", 1)
    own_ns = pipeline()
    run("workload", "preempt", 5, 6000)
    live = row("edges", "source", "decode")
    # The reader itself is in the middle of a run.
    assert re.search(r"^role python\S*: run_length", read("histograms"), re.M)
    write("enable", 0)

    assert row("edges", "source", "decode") == live
    assert live[2] == "20", read("edges")
    near(nanoseconds(row("roles", "decode")[3]), 100 * MS, "decode's run")
    near(nanoseconds(row("culprits", "victim", "bully")[2]), 30 * MS, "blame")
    flow = re.search(rf"^end {PATH}\n +(19|20) samples, mean (\S+),",
                     read("flows"), re.M)
    near(nanoseconds(flow[2]), own_ns, "flow")
    assert re.search(rf"{PATH}: flow_time\n.*\n +16.8ms \.\. +33.6ms +\d+ \|#",
                     read("histograms"))
    assert "nothing lost" in read("stats")
    assert int(row("stats", "info", "memory_bytes")[2]) <= 64 << 20


@test
def before_any_session():
    unload()
    load()
    assert read("enable") == "0\n"
    assert "no session yet" in read("flows")
    assert re.search(r"^flows +yes", read("features"), re.M)


@test
def options():
    for name, typed, shown in [("culprit_min", "0.5ms\r", "500us"),
                               ("long_wait", "500 \u00b5s", "500us"),
                               ("memory", "48m", "48M"),
                               ("pids", "1 2", "1,2"),
                               ("group", "thread", "thread")]:
        set_for_test(f"options/{name}", typed)
        assert read(f"options/{name}") == f"{shown}\n"

    refused("options/group", "colour", errno.EINVAL, "folded, name, process")
    refused("options/culprit_min", "5", errno.EINVAL, "such as 500us")
    refused("options/from", "x" * 5000, errno.EINVAL, "at most")
    refused("enable", "yes", errno.EINVAL, "0 or 1")
    assert read("options/group") == "thread\n"

    write("enable", 1)
    refused("options/group", "name", errno.EBUSY, "frozen")
    write("enable", 0)

    # A start that is refused keeps the results of the session before.
    results = read("roles")
    write("options/pids", 999999)
    refused("enable", 1, errno.ESRCH, "no task has pid 999999")
    write("options/pids", "")
    write("options/memory", "2M")
    refused("enable", 1, errno.EINVAL, "raise memory or lower max_tasks")
    assert read("roles") == results


@version_sensitive
@test
def trace_events():
    one_cpu()
    set_for_test("options/slow_flow", "15ms")
    set_for_test("options/long_wait", "2ms")
    set_for_test(TRACING / "events/schedflow/enable", 1, 0)
    (TRACING / "trace").write_text("")
    write("enable", 1)
    own_ns = pipeline()
    run("workload", "behind", 10, 9000, 100)
    write("enable", 0)

    trace = (TRACING / "trace").read_text()
    flows = re.findall(r"schedflow_flow: kind=end total_ns=(\d+) delay_ns=\d+ "
                       rf"nr_hops=5 path={PATH.replace(' ', '')}$", trace, re.M)
    assert 19 <= len(flows) <= 20, trace
    near(mean(map(int, flows)), own_ns, "the flows' events")
    waits = re.findall(r"schedflow_wait: kind=wakeup pid=\d+ wait_ns=\d+ "
                       r"migrated=0 culprit_ns=(\d+) role=victim "
                       r"culprit=first$", trace, re.M)
    assert len(waits) == 10, trace
    near(median(map(int, waits)), 9 * MS, "the waits' events")
    assert (len(re.findall("schedflow_(flow|wait):", trace))
            == int(row("stats", "info", "live_events")[2]))


@test
def files_need_privilege():
    # Root without its capabilities still owns the files.
    for name in ["roles", "snapshot", "control", "enable", "options/group"]:
        said = run("setpriv", "--bounding-set=-all", "cat", FILES / name,
                   status=1)
        assert "not permitted" in said.stderr, said.stderr


@test
def open_file_holds_the_module():
    with open(FILES / "roles"):
        assert "in use" in run("rmmod", "schedflow", status=1).stderr


@version_sensitive
@test
def reopening_after_unload():
    handles = [os.open(FILES / name, os.O_PATH)
               for name in ["roles", "control", "options/group"]]
    write("enable", 1)
    unload()
    for handle in handles:
        with open(f"/proc/self/fd/{handle}") as ghost:
            assert ghost.read() == ""
        os.close(handle)
