# SPDX-License-Identifier: GPL-2.0
"""Stacks and their weights, against call chains and clocks that are known."""

import functools
import re
from pathlib import Path

from harness import (IS_RT, KERNEL, MS, US, Skip, near, note, one_cpu, run,
                     spawn, test, version_sensitive, wait_for)
from stacks import (ARM64, LIBC, MAIN, THREAD, count, note_ends, record_sleeps,
                    record_stacks, weight)

# Each with a kernel function that it has to be in.
BLOCKED = {"in_sleep": "nanosleep", "in_poll": "poll", "in_epoll": "epoll",
           "in_mutex": "futex", "in_condition": "futex",
           "in_fgets": "timerfd_read"}
# To tell 1% from the half of that which redis spends in arm64's vDSO.
ENOUGH_STACKS = 3000


@functools.cache
def waits():
    one_cpu()
    return record_sleeps("chains", *BLOCKED, "naps", "hand_over", "preempted",
                         "in_qsort", "in_handler")


@version_sensitive
@test
def blocked_in_libc():
    for scenario, function in BLOCKED.items():
        waits().check_sleeps(scenario, [LIBC, scenario, *MAIN])
        stack, = waits().sleeps(scenario)
        assert stack.in_kernel(function), stack
        assert not stack.in_kernel("irq_work|^sf_"), stack
        assert all(frame["kernel"]
                   for frame in stack.frames[:len(stack.kernel)]), stack


@test
def source_lines():
    stack, = waits().sleeps("in_poll")
    frame = next(frame for frame in stack.user if frame["name"] == "in_poll")
    source = Path(__file__).parents[1] / "stacks/waits.c"
    assert frame["source"].endswith("waits.c"), frame
    assert "poll(NULL" in source.read_text().splitlines()[frame["line"] - 1]


@version_sensitive
@test
def same_addresses_as_backtrace():
    # In these files, code lies at the offset that is its address.
    for scenario in ["in_qsort", "in_handler"]:
        stack, = waits().sleeps(scenario)
        names = [frame["name"] for frame in stack.user]
        callers = stack.user[names.index("nap_with_backtrace") + 1:]
        offsets = [frame["offset"] for frame in callers]
        note(f"{scenario}: {len(offsets)} frames")
        assert offsets == waits().said[scenario], (
            offsets, waits().said[scenario])
        assert stack.end == "complete", stack


@test
def weights_and_threshold():
    report = waits()
    for nap in ["long_nap", "short_nap"]:
        sleeps = report.of("sleep", "naps", through=nap)
        for stack in sleeps:
            stack.check([LIBC, "timed_nap", nap, "naps", *MAIN])
        sleeps = [stack for stack in sleeps if stack.in_kernel("nanosleep")]
        assert count(sleeps) == 10, sleeps
        near(weight(sleeps), sum(report.said[nap]), nap)
    # A busy host can stretch a tiny nap beyond the threshold.
    stretched = sum(ns >= 5 * MS for ns in report.said["tiny_nap"])
    assert stretched < 10
    assert stretched >= count(stack for stack in report.sleeps("naps")
                              if "tiny_nap" in stack.chain)


@version_sensitive
@test
def waker_and_sleeper():
    report = waits()
    sleeper, = report.of("sleep", "receiver")
    waker, = (stack for stack in report.of("waker", "sender")
              if stack.peer == "receiver")
    sleeper.check([LIBC, "channel_receive", "receive_items", *THREAD])
    waker.check([LIBC, "channel_send", "send_items", *THREAD])
    assert sleeper.peer == "sender" and sleeper.in_kernel("pipe_read"), sleeper
    assert waker.in_kernel("pipe_write"), waker
    assert sleeper.count == waker.count == 10, (sleeper, waker)
    for stack in sleeper, waker:
        near(stack.weight_ns, *report.said["receive_items"], stack.kind)


@version_sensitive
@test
def preempted():
    report = waits()
    stacks = report.of("preempt", "victim")
    for stack in stacks:
        stack.check(["suffer", *THREAD])
    assert count(stacks) >= 9, stacks
    # The bully can have begun before its victim.
    truth = sum(report.said["bully"][-count(stacks):])
    near(weight(stacks), truth, "preempted")


@version_sensitive
@test
def profile_splits_three_to_one():
    one_cpu()
    report = record_stacks("--profile=2999", "--", "chains", "split",
                           lossless=False)
    parts = {}
    for name in ["three_parts", "one_part"]:
        stacks = report.of("cpu", "split", through=name)
        assert all(stack.ends_with([name, "split", *MAIN])
                   for stack in stacks), stacks
        parts[name] = weight(stacks)
    near(parts["three_parts"], 3 * parts["one_part"], "three parts", 0.1)
    near(sum(parts.values()), *report.said["split"], "CPU time", 0.1)

    event = "cycles" if ARM64 else "cpu-clock"
    assert event in run("schedflow", "report", "--section=stacks").stdout
    folded = run("schedflow", "export", "--format", "folded", "--kind",
                 "cpu").stdout
    assert parts["one_part"] == sum(map(int, re.findall(
        r"^split;_start;.*;main;outer;middle;split;one_part\b.* (\d+)$",
        folded, re.M))), folded


@test
def long_system_calls_keep_their_callers():
    """Together they need more room than there is, unless each gives it back."""
    one_cpu()
    report = record_stacks("--profile=2999", "--", "dd", "if=/dev/urandom",
                           "of=/dev/null", "bs=512K", "count=24",
                           lossless=False)
    stacks = [stack for stack in report.of("cpu", "dd")
              if stack.in_kernel("^get_random_bytes_user")]
    ends = note_ends("dd", stacks)
    assert count(stacks) > 24 * 32, stacks
    assert ends["complete"] == count(stacks), ends


@test
def probe_time_is_booked_and_flows_stay_whole():
    one_cpu()
    report = record_stacks("--stacks=0", "--", "workload", "pipeline", 8,
                           10000, 60000, 0)
    # With so few samples, the program's start can outrank it.
    flow, = (flow for flow in report["flows"]
             if ">".join(flow["path"]) == "timer>source>decode>filter>sink")
    assert flow["count"] in (7, 8), flow["count"]
    assert flow["by_state"]["probe"] > 0, flow["by_state"]
    assert flow["total_ns"] == sum(filter(None, flow["by_state"].values()))
    decode = report.roles["decode"]
    note(f"probe: {decode['probe_ns'] / 8 / US:.0f} us for each item")
    assert decode["probe_ns"] > 0, decode
    assert report.wakers("decode") == {"source": 8, "timer": 1}
    near(decode["run_ns"], 80 * MS, "decode's run")
    # Every wait has a stack, so the two accounts have to agree.
    near(weight(report.of("wakeup", "decode")),
         decode["waking_ns"] + decode["queue_ns"], "wakeup latency")


@test
def rate_limit_is_counted():
    one_cpu()
    report = record_stacks("--stacks=100us", "--stack-rate", 100, "--",
                           "chains", "many_naps", lossless=False)
    taken = count(stack for stack in report.stacks if stack.kind == "sleep")
    skipped = report["lost"]["limited_stacks"]
    note(f"{taken} taken, {skipped} skipped in {report['elapsed_ns']} ns")
    assert 0 < taken <= 100 * (1 + report["elapsed_ns"] / (1000 * MS))
    assert taken + skipped >= 1000


def check_complete(report, *roles):
    for role in roles:
        for where, kinds in [("on CPU", {"cpu"}),
                             ("off CPU", {"sleep", "preempt", "waker"})]:
            stacks = [stack for stack in report.stacks
                      if stack.role == role and stack.kind in kinds]
            assert count(stacks) >= ENOUGH_STACKS, (role, where, count(stacks))
            ends = note_ends(f"{role} {where}", stacks)
            broken = [stack for stack in stacks if stack.end != "complete"]
            for stack in broken:
                if stack.user:
                    last = stack.user[-1]
                    note(f"  {stack.count} {stack.end}: {last['file']}"
                         f"+{last['offset']:#x} {last['name']}")
                elif stack.count > 2:
                    note(f"  {stack}")
            assert count(broken) <= count(stacks) / 100, (role, where, ends)
            # One root each for the loader, the program, and its threads.
            roots = {(stack.user[-1]["file"], stack.user[-1]["offset"])
                     for stack in stacks
                     if stack.end == "complete" and len(stack.user) > 1}
            assert len(roots) <= 5, roots


def record_stock(*arguments):
    if KERNEL == "debug":
        raise Skip("enough stacks for a share take minutes under KASAN")
    return record_stacks("--stacks=0", "--profile=2999", "--stack-rate", 0,
                         *arguments, lossless=False)


@test
def stock_python():
    # Or its exec would stand still, and be sampled, in the recorder's turns.
    one_cpu()
    # Exec and exit have no user stack, and on PREEMPT_RT wait thrice as often.
    script = ("import json, re, time\n"
              f"for n in range({9000 if IS_RT else 5000}):\n"
              "    re.findall(r'\\d+', json.dumps(list(range(n % 300))))\n"
              "    time.sleep(0.0002)\n")
    check_complete(record_stock("--", "python3", "-c", script), "python*")


@test
def stock_redis():
    spawn("redis-server", "--port", 0, "--unixsocket", "socket", "--save", "",
          "--logfile", "log")
    wait_for(Path("socket").exists, "redis")
    report = record_stock("-a", "--", "redis-benchmark", "-s", "socket", "-q",
                          "-t", "set,lrange_100", "-c", 2, "-n", 7500)
    check_complete(report, "redis-server")


@test
def stock_hackbench():
    report = record_stock("--group", "folded", "--", "hackbench", "-T", "-g", 1,
                          "-f", 4, "-l", 8000)
    check_complete(report, "hackbench")
