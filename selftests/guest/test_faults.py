# SPDX-License-Identifier: GPL-2.0
"""Fail each allocation in turn: a clean error, and nothing left behind."""

import contextlib
import ctypes
import errno
import itertools
import os
import re
from pathlib import Path

from harness import (FILES, MODULE, TRACING, defer, fault_test, is_tracing,
                     load, note, read, run, set_for_test, unload, write)
from test_lifecycle import check_for_leaks, vmalloc_areas

DEBUG = Path("/sys/kernel/debug")
FAIL_NTH = Path("/proc/thread-self/fail-nth")
MODULE_SPACE = 0xffffffffa0000000, 0xffffffffff000000
EVERY_FEATURE = {
    "memory": "6M", "max_tasks": 256, "decisions": 1, "stacks": "1s",
    "profile": 1, "counters": "1:2", "pids": 1, "cgroup": "/", "from": "init"}


def check_console():
    """vmalloc() reports each failure with a call trace. Nothing else may."""
    log = run("dmesg", "--read-clear").stdout
    assert not re.search(r"WARNING:|BUG:|UBSAN:", log), log
    assert log.count("Call Trace:") == len(re.findall(
        "vmalloc error|page allocation failure|percpu: allocation failed",
        log)), log


def prepare():
    """Only what is allocated on the module's behalf counts."""
    set_for_test("/sys/kernel/rcu_expedited", 1)
    run("dmesg", "--clear")
    defer(check_console)
    set_for_test("/proc/sys/kernel/printk", 3)
    for kind in "failslab", "fail_page_alloc":
        for name, value in {"verbose": 0, "ignore-gfp-wait": "N",
                            "stacktrace-depth": 32,
                            "require-start": MODULE_SPACE[0],
                            "require-end": MODULE_SPACE[1]}.items():
            write(DEBUG / kind / name, value)


def failing_each(what, action):
    """Yield the errno of each attempt, until one meets no failure."""
    refused = 0
    with open(FAIL_NTH, "r+b", buffering=0) as nth:
        for number in itertools.count(1):
            os.pwrite(nth.fileno(), b"%d" % number, 0)
            try:
                action()
                status = 0
            except OSError as error:
                status = error.errno
            left = int(os.pread(nth.fileno(), 16, 0))
            os.pwrite(nth.fileno(), b"0", 0)
            refused += bool(status)
            assert status in (0, errno.ENOMEM), (number, status)
            yield status
            if left:
                break
    note(f"{what}: {number - 1} allocations, of which {refused} were needed")
    assert not status and refused >= 5


@contextlib.contextmanager
def without_leaks():
    prepare()
    unload()
    areas = len(vmalloc_areas())
    yield
    if FILES.exists():
        unload()
    check_for_leaks(areas)


@fault_test
def each_allocation_of_the_load():
    libc, image = ctypes.CDLL(None, use_errno=True), Path(MODULE).read_bytes()

    def insert():
        if libc.init_module(image, ctypes.c_ulong(len(image)), b""):
            raise OSError(ctypes.get_errno(), "init_module")

    with without_leaks():
        for status in failing_each("load", insert):
            if not status:
                assert len(list(FILES.rglob("*"))) >= 40
                unload()
            assert not FILES.exists()
            assert not (TRACING / "events/schedflow").exists()


@fault_test
def each_allocation_of_a_start_and_a_snapshot():
    def start():
        os.write(enable, b"1")

    with without_leaks():
        load()
        for name, value in EVERY_FEATURE.items():
            write(f"options/{name}", value)
        enable = os.open(FILES / "enable", os.O_WRONLY)
        for status in failing_each("start", start):
            assert is_tracing() != bool(status)
            assert not status or "memory" in read("last_error"), (
                read("last_error"))
            write("enable", 0)
            assert read("/sys/module/schedflow/refcnt") == "1\n"
        os.close(enable)

        for name in "snapshot", "flows", "stacks":
            whole, got = (FILES / name).read_bytes(), []
            for status in failing_each(
                    name, lambda: got.append((FILES / name).read_bytes())):
                assert status or got.pop() == whole
