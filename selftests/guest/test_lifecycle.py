# SPDX-License-Identifier: GPL-2.0
"""Loading, starting, killing and unloading, under load."""

import random
import subprocess
import time
from pathlib import Path

from harness import (FILES, KERNEL, finish, kill, kill_with_children, load,
                     note, read, rounds_test, run, set_for_test, spawn,
                     start_recorder, stress_test, unload, write)

KMEMLEAK = Path("/sys/kernel/debug/kmemleak")


def hackbench():
    # At a low priority, or the test itself would hardly get to run.
    return spawn("nice", "-n", 19, "hackbench", "-T", "-g", 1, "-f", 4, "-l",
                 10**9, stdout=subprocess.DEVNULL)


def vmalloc_areas():
    lines = Path("/proc/vmallocinfo").read_text().splitlines()
    # Once the module has gone, its callers have no name.
    return [line for line in lines
            if " vmalloc" in line and line.split()[2].startswith("0x")]


def check_for_leaks(areas):
    assert len(vmalloc_areas()) == areas, vmalloc_areas()
    if KERNEL == "debug":
        # kmemleak reports what has been lost for 5 s, and in two scans.
        time.sleep(6)
        for _ in range(2):
            KMEMLEAK.write_text("scan")
        assert KMEMLEAK.read_text() == "", KMEMLEAK.read_text()


def come_and_go(rounds):
    # This speeds the rounds up, and leaves less time to use what is freed.
    set_for_test("/sys/kernel/rcu_expedited", 1)
    unload()
    areas = len(vmalloc_areas())
    load_generator = hackbench()
    chance = random.Random(1)

    for done in range(1, rounds + 1):
        # Small, since KASAN takes seconds over the default's pages.
        recorder = start_recorder(
            "-a", "--memory", "6M", "--max-tasks", 512, "--slow", "1ms",
            "--interval", "20ms",
            "--group", chance.choice(["function", "thread", "cgroup"]))
        time.sleep(chance.random() / 10)
        kill_with_children(recorder)
        assert read("enable") == "0\n"
        assert "stopped after" in read("roles")
        # Half of the time, it is unloaded with a session running.
        write("options/memory", "6M")
        write("options/max_tasks", 512)
        write("enable", chance.randrange(2))
        unload()
        assert not FILES.exists()
        if done % 10 == 0:
            note(f"{done} rounds")

    assert load_generator.poll() is None
    kill(load_generator)
    check_for_leaks(areas)


@stress_test
def load_start_kill_unload():
    come_and_go(10 if KERNEL == "debug" else 3)


@rounds_test
def a_hundred_rounds():
    come_and_go(100)


@stress_test
def hotplug_forks_and_readers():
    load()
    hackbench()
    spawn("sh", "-c", "while :; do workload rename 0 >out; done")
    recorder = start_recorder("-a", "--group", "process", "--memory", "256M")
    for _ in range(3):
        for online in "01":
            Path("/sys/devices/system/cpu/cpu1/online").write_text(online)
            run("cat", *(FILES / name for name in [
                "roles", "edges", "flows", "culprits", "histograms"]))
    report = finish(recorder, lossless=False)
    # No tracepoint fires on a CPU that counts as offline, so whatever its
    # stopper thread wakes just then goes unseen. That has to be counted, stay a
    # handful each time, and not turn into a delay.
    missed = report["lost"].pop("missed_events")
    note(f"{missed} events missed")
    assert missed <= 3 * 10
    assert not report.losses(), report.losses()
    report.check_sums()
    for name, role in report.roles.items():
        if name.startswith("migration/"):
            assert role["sleep_ns"] > 0.9 * report["elapsed_ns"], role
    assert report.life("init[1]") == report["elapsed_ns"]
