# SPDX-License-Identifier: GPL-2.0
"""Stopping, killing and unloading with walks pending; hotplug and NMIs."""

import contextlib
import os
import random
import select
import shutil
import signal
import socket
import subprocess
import time
from pathlib import Path

from harness import (FILES, KERNEL, MODULE, MS, Skip, defer, kill,
                     kill_with_children, note, race_test, read, run,
                     set_for_test, spawn, start_recorder, stay_on_cpu,
                     stress_test, test, unload, version_sensitive, wait_for,
                     write)
from stacks import (ARM64, MAIN, Elf, Stacks, count, fresh_copy, note_ends,
                    start_scenario, text_stacks)
from test_lifecycle import check_for_leaks, hackbench, vmalloc_areas

NMI = Path("/sys/module/sample_nmi/parameters")


def finish(recorder, lossless=True):
    recorder.send_signal(signal.SIGINT)
    assert recorder.wait() == 0
    return Stacks(lossless=lossless)


def status(pid):
    return dict(line.split(":\t", 1) for line in
                Path(f"/proc/{pid}/status").read_text().splitlines())


def sleeps_so_far(pid):
    """Wait until it sleeps, and return how often it has."""
    wait_for(lambda: status(pid)["State"][0] == "S", "a sleep")
    return int(status(pid)["voluntary_ctxt_switches"])


def forget_options():
    if FILES.exists():
        write("enable", 0)
        unload()


@version_sensitive
@race_test
def stop_and_unload_with_work_pending():
    ours, theirs = socket.socketpair()
    defer(forget_options)
    write("options/stacks", "5ms")
    write("enable", 1)
    process, pid = start_scenario("in_recv", stdin=theirs)
    before = sleeps_so_far(pid)
    time.sleep(0.02)
    ours.send(b"1")
    wait_for(lambda: sleeps_so_far(pid) > before, "the second sleep")

    assert run("rmmod", "schedflow", status=None).returncode
    write("enable", 0)
    assert [stack.frames for stack in text_stacks("sleep", "in_recv")
            if stack.end == "still waiting"] == [[]], read("stacks")
    # A callback that was left behind would now jump into freed memory.
    unload()
    ours.send(b"2")
    assert process.wait() == 0


def stall_on_a_table(table_wait):
    """Return a stopped recorder, and a program that needs its converter."""
    # It spins, since whoever woke it would be stalled for a stack as well.
    gate = spawn("sh", "-c", "until [ -e go ]; do :; done; "
                 f"{fresh_copy('chains')} in_sleep", stderr=subprocess.DEVNULL)
    recorder = start_recorder("--stacks=15ms", "--table-wait", table_wait,
                              "-p", gate.pid)
    recorder.send_signal(signal.SIGSTOP)
    wait_for(lambda: status(recorder.pid)["State"][0] == "T", "the stop")
    Path("go").touch()
    return recorder, gate


@test
def stopped_recorder_delays_for_a_bounded_time():
    recorder, program = stall_on_a_table("100ms")
    assert program.wait(timeout=30) == 0
    recorder.send_signal(signal.SIGCONT)
    report = finish(recorder)
    stack, = report.sleeps("in_sleep")
    assert stack.end in ("table pending", "frame pointer"), stack
    waited = report.roles["in_sleep"]["probe_ns"]
    note(f"it waited for {waited / MS:.0f} ms")
    assert waited >= 90 * MS


def waiting_for_a_table(program):
    """Return the first of its processes to sleep inside the module."""
    def find():
        assert program.poll() is None, "it did not wait"
        for pid in run("pgrep", "-s", program.pid, "-r", "D",
                       status=None).stdout.split():
            with contextlib.suppress(OSError):
                if "[schedflow]" in Path(f"/proc/{pid}/stack").read_text():
                    return int(pid)
        return None

    wait_for(find, "a task that waits for a table")
    return find()


@race_test
def killed_recorder_frees_waiting_tasks():
    recorder, program = stall_on_a_table("60s")
    waiting_for_a_table(program)
    kill_with_children(recorder)
    assert program.wait(timeout=5) == 0
    assert read("enable") == "0\n"


@test
def waiting_task_can_be_killed():
    recorder, program = stall_on_a_table("60s")
    task = os.pidfd_open(waiting_for_a_table(program))
    defer(os.close, task)
    signal.pidfd_send_signal(task, signal.SIGKILL)
    assert select.select([task], [], [], 5)[0], "it is still there"
    recorder.send_signal(signal.SIGCONT)
    ends = {stack.end for stack in finish(recorder).stacks}
    assert "exit" in ends and "table pending" not in ends, ends


@race_test
def hotplug_while_profiling():
    online = "/sys/devices/system/cpu/cpu1/online"
    set_for_test(online, 0)
    recorder = start_recorder("--profile=499", "-p", os.getpid())
    for state in 1, 0, 1:
        write(online, state)
    run("taskset", "-c", 1, "chains", "split")
    report = finish(recorder, lossless=False)
    assert not report["lost"]["unsampled_cpus"]
    stacks = report.of("cpu", "split", through="count_to")
    note_ends("on the new CPU", stacks)
    assert count(stacks) >= 20, stacks
    assert all(stack.ends_with(["split", *MAIN]) for stack in stacks), stacks


def load_nmi_helper():
    if ARM64:
        raise Skip("the helper module sends NMIs through the x86 APIC")
    run("insmod", Path(MODULE).with_name("sample_nmi.ko"))
    defer(run, "rmmod", "sample_nmi")
    stay_on_cpu(0)


@stress_test
def samples_from_an_nmi():
    load_nmi_helper()
    spinner, pid = start_scenario("forever")
    os.sched_setaffinity(pid, {1})
    # The timer adds one sample a second; all others are the NMIs'.
    recorder = start_recorder("-p", os.getpid(), "--profile=1", "--stacks=0",
                              "--group", "folded")
    # A walk is not sampled, and one kernel entry keeps only 16 stacks. Under
    # KASAN both last far longer.
    gap_us = 20000 if KERNEL == "debug" else 3000
    write(NMI / "send", f"1 200 {gap_us}")
    in_user = int(read(NMI / "in_user"))
    kill(spinner)
    # These land in the scheduler, in the probes and in walks.
    stay_on_cpu(1)
    load_generator = hackbench()
    stay_on_cpu(0)
    write(NMI / "send", f"1 500 {gap_us}")
    kill(load_generator)
    report = finish(recorder, lossless=False)

    assert read(NMI / "handled") == "700\n"
    stacks = report.of("cpu", "forever", through="count_to")
    note_ends("in user code", stacks)
    for stack in stacks:
        stack.check(["count_to", "forever", *MAIN])
    dropped = report["lost"]["dropped_samples"]
    note(f"{in_user} NMIs in user code, {dropped} samples dropped")
    assert count(stacks) + dropped >= 0.95 * in_user and count(stacks) >= 100
    stacks = report.of("cpu", "hackbench")
    ends = note_ends("under hackbench", stacks)
    assert count(stack for stack in stacks if stack.kernel) >= 100
    assert ends["complete"] >= 0.9 * ends.total()


@version_sensitive
@stress_test
def precise_samples():
    """Each is where the event says, above the interrupt's callers."""
    load_nmi_helper()
    spinner, pid = start_scenario("forever")
    os.sched_setaffinity(pid, {1})
    base = int(Path(f"/proc/{pid}/maps").read_text().split("-")[0], 16)
    functions = dict(Elf(shutil.which("chains")).functions())
    write(NMI / "user_pc", base + functions["nap"].start)
    recorder = start_recorder("-p", os.getpid(), "--profile=1")
    write(NMI / "send", "1 50 20000")
    kill(spinner)
    reader = spawn("taskset", "-c", 1, "dd", "if=/dev/urandom", "of=/dev/null",
                   "bs=4k")
    # Until then it mostly sleeps, while its libraries are read.
    wait_for(lambda: os.path.realpath(f"/proc/{reader.pid}/fd/0")
             == "/dev/urandom", "the first read")
    write(NMI / "send", "1 50 20000")
    report = finish(recorder, lossless=False)

    in_user = [stack for stack in report.of("cpu", "forever")
               if stack.chain == ["nap", "forever", *MAIN]]
    in_kernel = [stack for stack in report.of("cpu", "dd")
                 if stack.kernel[:1] == ["msleep"]
                 and stack.in_kernel("^do_syscall_64$")]
    assert count(in_user) >= 25 and count(in_kernel) >= 25, report.stacks


@stress_test
def start_kill_unload():
    unload()
    areas = len(vmalloc_areas())
    load_generator = hackbench()
    # Each copy is a new file, so a stop can find a task waiting for a table.
    newcomers = spawn("nice", "-n", 19, "sh", "-c",
                      f"while :; do cp {shutil.which('native')} new; ./new; "
                      "rm new; done")
    chance = random.Random(1)
    rounds = 4 if KERNEL == "debug" else 2

    for _ in range(rounds):
        recorder = start_recorder("--stacks=0", "--profile=99", "-p",
                                  f"{load_generator.pid},{newcomers.pid}")
        time.sleep(chance.random() / 3)
        kill_with_children(recorder)
        assert read("enable") == "0\n"
        assert "hackbench" in read("stacks")
        # The unload comes while the last walks are still finishing.
        write("options/stacks", 0)
        write("enable", 1)
        time.sleep(chance.random() / 20)
        write("enable", 0)
        unload()
        assert not FILES.exists()

    assert load_generator.poll() is None
    kill(load_generator)
    kill(newcomers)
    note(f"{rounds} rounds")
    check_for_leaks(areas)
