# SPDX-License-Identifier: GPL-2.0
"""schedflow check --full gives true figures, can fail, and leaves no trace."""

import json
import os
import re
import signal
import subprocess
from pathlib import Path

from harness import (FILES, MODULE, TRACING, defer, is_tracing, near, note,
                     one_cpu, run, slow_test, spawn, unload, wait_for)

FULL = "schedflow", "check", "--full", "--rounds", 3


def is_loaded():
    return Path("/sys/module/schedflow").exists()


def hop_ns(*before):
    own = json.loads(run(*before, "workload", "pipes", 2000).stdout)
    return own["ns"] / own["hops"]


@slow_test
def full_agrees_and_says_nothing_private():
    unload()
    run("umount", TRACING)
    defer(run, "mount", "-t", "tracefs", "tracefs", TRACING)
    said = run(*FULL, "--module", MODULE, status=None)
    note(said.stdout + said.stderr)
    assert said.returncode == 0
    assert "20 agree within 5%, 0 differ, and 0 could not" in said.stdout
    assert os.uname().release in said.stdout
    assert not re.search(rf"/\w|panic=|\b{os.uname().nodename}\b", said.stdout)
    assert not is_loaded() and not os.listdir(TRACING) and not os.listdir()


@slow_test
def full_finds_a_hook_that_is_never_called():
    """As when the compiler has inlined the function into its callers."""
    one_cpu()
    unload()
    module = Path(MODULE).read_bytes()
    assert b"\0ip_send_skb\0" in module
    Path("deaf.ko").write_bytes(
        module.replace(b"\0ip_send_skb\0", b"\0ksys_sync\0\0\0"))
    said = run(*FULL, "--module", "deaf.ko", status=2).stdout
    note(said)
    assert re.findall(r"^ *(\w+) .* DIFFERS", said, re.M) == ["udp", "udp"]
    assert re.search("mover .* needs two CPUs", said)
    assert not is_loaded()

    # Another program's hop is not quite the same, but what tracing adds is.
    added = re.search(r"^ *default +\d+ +\d+ to \d+ +(\d+)", said, re.M)
    near(int(added[1]), hop_ns("schedflow", "record", "--") - hop_ns(),
         "added to a hop", 0.25)


@slow_test
def full_spares_results_and_cleans_up_after_a_signal():
    assert "rmmod schedflow" in run(*FULL, status=2).stderr
    assert FILES.exists()
    unload()
    checker = spawn(*FULL, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    children = Path(f"/proc/{checker.pid}/task/{checker.pid}/children")
    wait_for(is_tracing, "the first workload")
    workload, = children.read_text().split()
    checker.send_signal(signal.SIGTERM)
    assert checker.wait() == 2 and "interrupted" in checker.stderr.read()
    assert not is_loaded() and not Path(f"/proc/{workload}").exists()
