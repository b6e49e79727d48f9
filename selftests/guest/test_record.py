# SPDX-License-Identifier: GPL-2.0
"""record and check: the two routes, stopping, and what can go wrong."""

import os
import pty
import re
import shutil
import signal
import subprocess
from pathlib import Path

from harness import (FILES, IS_RT, MS, Report, defer, finish, near, note,
                     one_cpu, race_test, read, record, run, set_for_test, spawn,
                     start_recorder, test, unload, version_sensitive, wait_for,
                     write)
from test_conditions import slice_file

FILE = Path("schedflow.sf")
HACKBENCH = ["hackbench", "-g", 1, "-l", 30]
FLOOD = ["--slow", 0, "--culprit-min", 0, "--ring-size", "4K"]
NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]


def fails(status, message, *arguments):
    said = run(*arguments, status=status).stderr
    assert re.search(message, said), said


def events_add_up(report):
    lost = report["lost"]["live_events"]
    note(f"{lost} of {report['counters']['live_events']} live events lost")
    assert 0 < lost < report["counters"]["live_events"]


@test
def loads_the_module_and_passes_on_the_status():
    unload()
    run("schedflow", "record", "--", "sh", "-c",
        f"read on <{FILES}/enable; exit $((on + 6))", status=7)
    assert Report()["route"] == "bpf"
    run("schedflow", "record", "-f", "--", "sh", "-c", "kill -9 $$",
        status=137)
    fails(127, "no-such", "schedflow", "record", "-f", "--", "no-such")
    assert read("enable") == "0\n"


@test
def ring_and_file_deliver_the_same():
    report, _ = record("-a", "--group", "thread", "--memory", "256M",
                       "--culprit-min", "1s", "--ring-size", "4K", "--",
                       *HACKBENCH)
    assert report["route"] == "bpf"
    # The final snapshot came through the ring, and is in the recording whole.
    snapshot = (FILES / "snapshot").read_bytes()
    assert len(snapshot) > 20 * 2048 and snapshot in FILE.read_bytes()
    assert re.search(r"ok +\d+ chunks equal", run("schedflow", "check").stdout)


@test
def without_bpf():
    # Tracing takes CAP_PERFMON; BPF also takes CAP_BPF or CAP_SYS_ADMIN.
    said = run("setpriv", "--bounding-set=-bpf,-sys_admin", "schedflow",
               "record", "--", *HACKBENCH)
    assert "snapshot file instead of the BPF ring" in said.stderr, said.stderr
    assert Report()["route"] == "file"
    assert (FILES / "snapshot").read_bytes() in FILE.read_bytes()


@version_sensitive
@race_test
def flood_loses_only_live_events():
    report, _ = record(*FLOOD, "--", "workload", "futex", 2000)
    events_add_up(report)
    sleeps = report.roles["ping"]["histograms"]["wakeup_latency"]["count"]
    assert sleeps == sum(report.wakers("ping").values()) > 100

    report, _ = record(*FLOOD, "--", *HACKBENCH)
    events_add_up(report)


@race_test
def stopped_reader_holds_up_nobody():
    recorder = start_recorder("-a", *FLOOD)
    recorder.send_signal(signal.SIGSTOP)
    run("workload", "rename", 30)
    run(*HACKBENCH)
    recorder.send_signal(signal.SIGCONT)
    report = finish(recorder)
    events_add_up(report)
    assert report.wakers("before")["timer"] == 30


@race_test
def killed_recorder():
    recorder = start_recorder("--interval", "50ms", "--", "workload",
                              "sleeper", 10**6, 0, 0)
    wait_for(lambda: FILE.exists() and b"sleeper\0" in FILE.read_bytes()
             and "sleeper" in Report(lossless=False).roles, "an interval")
    # In the middle of a write, it would leave a file that is cut short.
    recorder.send_signal(signal.SIGSTOP)
    os.waitpid(recorder.pid, os.WUNTRACED)
    recorder.kill()
    recorder.wait()

    # The workload runs on, and must not keep the session alive.
    assert read("enable") == "0\n"
    assert not Report(lossless=False)["complete"]
    assert "unfinished" in run("schedflow", "report").stderr
    unload()


@test
def ctrl_c_and_progress_on_a_terminal():
    child, terminal = pty.fork()
    if not child:
        os.execvp("schedflow", ["schedflow", "record", "--", "workload",
                                "sleeper", "1000000", "0", "0"])
    defer(os.close, terminal)
    shown = b""
    while b"recording: 1 s" not in shown:
        shown += os.read(terminal, 1000)
    os.write(terminal, b"\x03")
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 130
    assert Report().wakers("sleeper")["timer"] > 10
    assert read("enable") == "0\n"


@test
def bad_options():
    FILE.write_text("precious")
    for message, *options in [("folded, name", "--group", "colour"),
                              ("such as 500us", "--culprit-min", "soon"),
                              ("--frobnicate", "--frobnicate")]:
        fails(2, message, "schedflow", "record", "-f", *options, "--", "true")
    fails(125, "no cgroup", "schedflow", "record", "-f", "-G", "/absent")
    fails(None, "999999", "schedflow", "record", "-f", "-p", 999999)
    assert FILE.read_text() == "precious"


@test
def existing_recording_is_kept():
    FILE.write_text("precious")
    fails(125, "already exists.*--force", "schedflow", "record", "--",
          "touch", "ran")
    assert FILE.read_text() == "precious" and not Path("ran").exists()


@test
def without_privilege():
    run("env", "SUDO_UID=65534", "SUDO_GID=65534", "schedflow", "record", "--",
        "true")
    assert FILE.stat().st_mode & 0o777 == 0o600
    fails(2, "Permission denied", "setpriv", "--reuid=1", "schedflow", "report")
    os.chmod(".", 0o777)
    fails(125, "needs root", *NOBODY, "schedflow", "record", "-o", "new", "--",
          "true")
    assert not Path("new").exists()
    assert "root" in run(*NOBODY, "schedflow", "check", status=2).stdout
    assert "--section" in run(*NOBODY, "schedflow", "report").stdout


@test
def second_recorder():
    first = start_recorder("-a")
    fails(125, rf"held by pid {first.pid} \(schedflow\)", "schedflow",
          "record", "-o", "second", "--", "true")
    assert not Path("second").exists()
    fails(1, "", "sh", "-c", f"/bin/echo 0 >{FILES}/enable")
    assert f"held by pid {first.pid}" in read("last_error")
    finish(first)

    write("enable", 1)
    fails(125, "echo 0 > enable", "schedflow", "record", "-f", "--", "true")


@test
def full_disk():
    os.mkdir("small")
    run("mount", "-t", "tmpfs", "-o", "size=128k", "none", "small")
    defer(run, "umount", os.path.abspath("small"))
    fails(125, "No space left.*last whole interval", "schedflow", "record",
          "-a", "-o", "small/r", "--interval", "10ms", "--", "sleep", 600)
    assert Report("small/r", lossless=False).roles
    assert read("enable") == "0\n"


@version_sensitive
@test
def check():
    unload()
    said = run("schedflow", "check").stdout
    note(said)
    assert "FAIL" not in said and not FILES.exists()

    shutil.copy(shutil.which("schedflow"), ".")
    assert re.search("FAIL.*make", run("./schedflow", "check", status=2).stdout)


@test
def recorder_ends_with_its_pids():
    sleeper = spawn("cat", stdin=subprocess.PIPE)
    recorder = start_recorder("-p", sleeper.pid)
    sleeper.communicate()
    assert recorder.wait() == 0
    assert set(Report().roles) == {"cat"}


@version_sensitive
@test
def no_ring_whose_lock_can_sleep():
    run("setarch", "--uname-2.6", "schedflow", "record", "--", "true")
    assert Report()["route"] == ("file" if IS_RT else "bpf")


@test
def the_start_is_no_sleep_of_the_workloads():
    one_cpu()
    report, _ = record("--", "workload", "mark")
    note(f"slept for {report.roles['workload']['sleep_ns']} ns")
    assert sum(edge["sleep_ns"] for edge in report["edges"]
               if edge["waker"] == "schedflow") < MS


@version_sensitive
@test
def snapshots_keep_out_of_the_way():
    """Many roles make each snapshot long, on the only CPU."""
    one_cpu()
    # As on 8 CPUs. A slice that is shorter than a nap would end in time anyway.
    set_for_test(slice_file(), 3 * MS)
    # Of the 400 roles that there is room for, PREEMPT_RT's threads take more.
    names = 340 - sum(entry.isdigit() for entry in os.listdir("/proc"))
    recorder = start_recorder("-a", "--group", "name", "--interval", "100ms")
    run("workload", "names", names)
    run("workload", "sleeper", 1500, 0, 0)
    report = finish(recorder)
    note(report.culprits("sleeper"))
    assert report.roles["schedflow"]["run_ns"] > 100 * MS
    latency = report.roles["sleeper"]["histograms"]["wakeup_latency"]
    assert latency["p90_ns"] < MS / 10
    # Each of the 15 snapshots would cost the sleeper a slice. They are in two
    # autogroups, between which the kernel still is fair now and then.
    assert sum(count for low, _, count in latency["buckets"]
               if low > 1.5 * MS) <= 7, latency


@test
def top_prints_each_interval_in_batch_mode():
    one_cpu()
    spawn("workload", "sleeper", 1000000, 0, 0)
    text = run("schedflow", "top", "-a", "--batch", "-n", 2, "--interval",
               "300ms", "--table", "edges").stdout
    counts = re.findall(r"^  timer +sleeper +\S+ ms +(\d+) ", text, re.M)
    assert len(counts) == text.count(" the last 3") == 2, text
    # It naps for 1 ms, and its timers have no slack.
    near(int(counts[1]), 290, "its wakeups in 300 ms", 0.15)
    assert read("enable") == "0\n"
