# SPDX-License-Identifier: GPL-2.0
"""Start, stop, kill and unload at random, while disturbances.py runs.

A seed fixes the choices, not their timing.
"""

import collections
import os
import random
import signal
import threading
import time
import traceback

import disturbances
import harness
from disturbances import open_file, refusable, unloading
from harness import (FILES, Report, is_tracing, kill_with_children, load, note,
                     read, run, set_for_test, start_recorder, torture_test,
                     unload, write)
from test_lifecycle import check_for_leaks, vmalloc_areas

EVERY_FEATURE = ["-a", "--decisions", "--stacks=1ms", "--stack-rate", 100,
                 "--profile=19", "--counters", "page-faults,cpu-clock",
                 "--table-wait", "100ms", "--slow", "1ms", "--memory", "24M",
                 "--max-tasks", 512]
NO_STACKS = {"stacks": "off", "profile": 0, "sample": ""}


def start_recording(chance):
    return start_recorder(
        *EVERY_FEATURE, *chance.choice([[], ["--no-bpf"]]), "--quiet",
        "--group", chance.choice(disturbances.OPTIONS["group"]))


def whole_recording(chance):
    recorder = start_recording(chance)
    time.sleep(chance.random() * 10)
    if chance.randrange(2):
        recorder.send_signal(signal.SIGSTOP)
        time.sleep(chance.random() * 3)
        recorder.send_signal(signal.SIGCONT)
    recorder.send_signal(signal.SIGINT)
    assert recorder.wait() == 0
    report = Report(lossless=False)
    assert report["complete"] and report.roles
    report.check_sums()
    for name in {"init", "init[1]"} & set(report.roles):
        assert report.life(name) == report["elapsed_ns"], report.roles[name]


def killed_recording(chance):
    recorder = start_recording(chance)
    time.sleep(chance.random() * 5)
    with unloading:
        assert run("rmmod", "schedflow", status=None).returncode
    kill_with_children(recorder)
    assert read("enable") == "0\n"


def session_without_owner(chance):
    """With whatever options were written last, which may be refused."""
    with refusable(), open_file("enable", "wb") as enable:
        enable.write(b"1")
    time.sleep(chance.random() * 5)
    write("enable", 0)


def reload(chance):
    with unloading:
        write("enable", 0)
        if chance.randrange(2):
            for name, value in NO_STACKS.items():
                write(f"options/{name}", value)
        with refusable():
            write("enable", chance.randrange(2))
        # A session with stacks pins the module.
        if any(read(f"options/{name}") != f"{value}\n"
               for name, value in NO_STACKS.items()):
            write("enable", 0)
        unload()
        assert not FILES.exists()
        load()
    assert not is_tracing()


SESSIONS = [whole_recording, whole_recording, killed_recording,
            session_without_owner, session_without_owner, reload]


class Torture:
    def __init__(self, minutes, seed):
        self.minutes = minutes
        self.seed = seed
        self.done = collections.Counter()
        self.failed = False

    def repeat(self, number, steps):
        chance = random.Random(f"{self.seed} {number}")
        try:
            # So that even a short run checks the sums.
            steps[0](chance)
            self.done[steps[0].__name__] += 1
            while not self.failed and time.monotonic() < self.deadline:
                for step in chance.sample(steps, len(steps)):
                    if time.monotonic() > self.deadline:
                        break
                    step(chance)
                    self.done[step.__name__] += 1
        except Exception:
            self.failed = True
            note(traceback.format_exc())

    def run(self):
        set_for_test("/sys/kernel/rcu_expedited", 1)  # for more sessions
        unload()
        areas = len(vmalloc_areas())
        load()
        disturbances.prepare()
        # Converting takes minutes in this guest once it is busy.
        run("schedflow", "sframe", "--register", "-a", status=None)
        self.deadline = time.monotonic() + 60 * self.minutes
        lists = [SESSIONS, *([step] for step in disturbances.all_steps())]
        threads = [threading.Thread(target=self.repeat, args=each, daemon=True)
                   for each in enumerate(lists)]
        for thread in threads:
            thread.start()
        for thread in threads:
            while thread.join(60) or thread.is_alive():
                self.note_progress()
        self.note_progress()
        assert not self.failed
        write("enable", 0)
        unload()
        check_for_leaks(areas)

    def note_progress(self):
        note(", ".join(f"{count} {name}"
                       for name, count in sorted(self.done.copy().items())))


@torture_test
def everything_at_once():
    minutes = float(os.environ["SCHEDFLOW_MINUTES"])
    seed = int(os.environ["SCHEDFLOW_SEED"])
    note(f"{minutes:g} minutes with seed {seed}")
    signal.alarm(signal.alarm(0) + int(60 * minutes))
    harness.PATIENCE_S = 600  # four emulated CPUs may share one real one
    Torture(minutes, seed).run()
