# SPDX-License-Identifier: GPL-2.0
"""scripts/replay, on delays that are planted."""

import json
import re
import subprocess
from pathlib import Path

import pytest

REPLAY = Path(__file__).resolve().parents[2] / "scripts/replay"
COULD_NOT_RUN = 125
TIMEOUT = "--timeout=600"
HOLD_US = 5000
# gdb's own view, so that no test rests on what the script says of itself.
WHERE = ("monitor info replay", "info registers rip rsp",
         r'printf "running=%s waiting=%s on_rq=%d\n", $rq->curr->comm, '
         "$task->comm, $task->on_rq")


def replay(folder, *words):
    return subprocess.run([REPLAY, *words], cwd=folder, text=True,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT)


def succeed(folder, *words):
    done = replay(folder, *words)
    assert done.returncode == 0, done.stdout
    return done.stdout


def debug(folder, path, *commands):
    """Run gdb's commands at the slowest flow that ends with these roles."""
    flows = json.loads((folder / "replay-1/report.json").read_text())["worst"]
    rank = next(rank for rank, flow in enumerate(flows, start=1)
                if flow["path"][-len(path):] == path)
    return succeed(folder, "worst", str(rank), "--batch", TIMEOUT,
                   *(f"--ex={command}" for command in commands))


def places(said):
    """Return, for each WHERE, the instruction count, registers and tasks."""
    return [(int(count), *rest) for count, *rest in re.findall(
        r"instruction count = (\d+)\s+rip +(\w+).*\nrsp +(\w+).*\n(.*)", said)]


@pytest.fixture(scope="module")
def ambush(tmp_path_factory):
    """In only one of dozer's 40 wakeups is lurker on the CPU."""
    folder = tmp_path_factory.mktemp("ambush")
    succeed(folder, "record", TIMEOUT, "--", "workload", "ambush", "40",
            str(HOLD_US))
    return folder


def test_it_stops_twice_at_the_same_instruction_behind_the_culprit(ambush):
    first, second = (debug(ambush, ["timer", "dozer"], *WHERE, "backtrace")
                     for _ in range(2))
    (place,) = places(first)
    assert places(second) == [place]
    assert place[-1] == "running=lurker waiting=dozer on_rq=0"
    assert re.search(r"^running +lurker \(tid \d+\) +rt ", first, re.M)
    assert re.search(r"#\d .* try_to_wake_up .*\n#\d .* hrtimer_wakeup ", first)


def test_it_steps_through_the_decision_and_back(ambush):
    stop, back, again, queued, earlier = places(debug(
        ambush, ["timer", "dozer"], *WHERE, "reverse-stepi", *WHERE, "stepi",
        *WHERE, "watch -location $task->on_rq", "continue", *WHERE, "delete",
        "break hrtimer_wakeup", "reverse-continue", *WHERE))
    assert back[0] == stop[0] - 1 and back[1] != stop[1]
    assert again == stop
    assert queued[-1] == "running=lurker waiting=dozer on_rq=1"
    assert earlier[0] < stop[0] < queued[0] and earlier[-1] == stop[-1]


def test_a_preemption_in_a_script_of_the_hosts(tmp_path):
    script = tmp_path / "job"
    script.write_text(f"#!/bin/sh\necho begun\nworkload jostle {HOLD_US}\n"
                      "exit 3\n")
    done = replay(tmp_path, "record", TIMEOUT, "--trace=--decisions", "--",
                  "./job")
    assert (done.returncode, "begun\n" in done.stdout) == (3, True), done.stdout

    said = debug(tmp_path, ["timer", "plodder"], *WHERE)
    assert "Stopped at the switch that took its CPU" in said
    # nudger has preempted it before, but briefly.
    assert places(said)[0][-1] == "running=shover waiting=plodder on_rq=1"


@pytest.mark.parametrize("words, cure", [
    (["record", "-o", "replay-1", "--", "true"], "give -o another name"),
    (["record", "workload"], "a command goes after --"),
    (["record", "--", "no-such-program"], "name its package with --with"),
    (["record", "--", "./no-such-file"], "does not exist on the host"),
    (["record", "--kernel", ".", "--", "true"], "a built kernel tree"),
    (["worst", "0"], "not a whole number from 1"),
    (["worst", "99"], "give an N from 1 to"),
    (["worst", "-i", "."], "no whole recording"),
    (["worst", "--vmlinux", "/bin/sh"], "not the recorded kernel"),
])
def test_bad_input_names_the_cure_and_harms_no_recording(ambush, words, cure):
    def files():
        return {path: path.stat().st_mtime_ns for path in ambush.rglob("*")}

    before = files()
    done = replay(ambush, *words)
    assert (done.returncode, cure in done.stdout) == (COULD_NOT_RUN, True), (
        done.stdout)
    assert files() == before
