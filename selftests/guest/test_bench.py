# SPDX-License-Identifier: GPL-2.0
"""schedflow bench applies each setting, checks it, and always restores it."""

import json
import os
import re
import signal
import subprocess
from pathlib import Path

from harness import (Report, Skip, defer, finish, is_tracing, kill, long_test,
                     near, run, slow_test, spawn, start_recorder, test,
                     version_sensitive, wait_for)
from test_conditions import SCHED, slice_file

SCX_STATE = Path("/sys/kernel/sched_ext/state")
FIFO = os.environ.get("SCHEDFLOW_BIN", ".") + "/fifo.bpf.o"
# Starting a session is most of a short run.
SMALL = ["--memory", "8M", "--max-tasks", 256, "--no-bpf"]
LOADER = f"""
import ctypes, os, pathlib, signal
pathlib.Path("loader.pid").write_text(str(os.getpid()))
bpf = ctypes.CDLL("libbpf.so.1")
for name in ("bpf_object__open", "bpf_object__next_map"):
    getattr(bpf, name).restype = ctypes.c_void_p
program = ctypes.c_void_p(bpf.bpf_object__open({FIFO.encode()}))
bpf.bpf_object__load(program)
bpf.bpf_map__attach_struct_ops(
    ctypes.c_void_p(bpf.bpf_object__next_map(program, None)))
signal.pause()
"""


def words(settings, *rest, folder="out"):
    return ["schedflow", "bench", "-o", folder, *SMALL,
            *(f"--under={setting}" for setting in settings), *rest]


def bench(settings, *rest, status=0, folder="out"):
    return run(*words(settings, *rest, folder=folder), status=status)


def knobs():
    return (slice_file().read_text(), (SCHED / "features").read_text(),
            SCX_STATE.exists() and SCX_STATE.read_text())


def need_sched_ext():
    if not SCX_STATE.exists():
        raise Skip("this kernel has no sched_ext")


@version_sensitive
@test
def settings_take_turns_and_are_restored():
    original = knobs()
    usual = original[0].strip()
    done = bench(
        ["default", "slow=slice:9ms+features:NO_WAKEUP_PREEMPTION+policy:idle",
         "commands:echo 1 >flag ;; rm flag ;; test -e flag"],
        "-n", 2, "--json", "--metric", "figure (.*)", "--better", "higher",
        "--", "sh", "-c", f"""
        echo $(cat {slice_file()} flag) $(cut -d' ' -f41 /proc/self/stat) \
            $(grep -o NO_WAKEUP_PRE {SCHED}/features) >>seen
        echo figure $(cat {slice_file()})""")
    assert knobs() == original and not Path("flag").exists()

    a, b, c = f"{usual} 0", "9000000 5 NO_WAKEUP_PRE", f"{usual} 1 0"
    assert Path("seen").read_text().splitlines() == [a, b, c, b, c, a, c, a, b]
    progress = re.findall(r"\[(\d)/9(, about \d+ s left)?\]\n", done.stderr)
    assert len(done.stderr.splitlines()) == 9, done.stderr
    assert [(int(made), bool(left)) for made, left in progress] == [
        (made, made < 9) for made in range(1, 10)], done.stderr
    result = json.loads(done.stdout)
    assert [(row["rank"], row["value"]) for row in result["ranking"]] == [
        (1, 9000000), (2, int(usual)), (2, int(usual))], result["ranking"]
    assert result["comparisons"][0]["changed"][:3] == [
        "sched_features, WAKEUP_PREEMPTION -> NO_WAKEUP_PREEMPTION",
        f"slice_ns, {usual} -> 9000000", "policy, other -> idle"]
    assert sorted(map(str, Path("out").glob("*/*.sf"))) == [
        f"out/{name}/{number}.sf" for name in ("commands", "default", "slow")
        for number in (1, 2)]
    assert Report("out/slow/2.sf")["info"]["label"] == "slow"


@test
def the_time_left_allows_for_a_slow_setting():
    done = bench(["default", "slow=commands:sleep 3 ;; true"], "-n", 3,
                 "--warm-up", 0, "--", "true")
    left = re.findall(r"about (\d+) s left", done.stderr)
    # The slow one comes second, third and sixth.
    assert 6 < int(left[1]) <= 9 and 3 < int(left[3]) <= 5, done.stderr


@test
def a_failed_run_does_not_count():
    done = bench(["a=default", "b=default"], "-n", 3, "--warm-up", 0, "--json",
                 "--", "sh", "-c", """echo >>count
                 [ $(wc -l <count) != 2 ] || { echo broken; exit 7; }""",
                 status=2)
    result = json.loads(done.stdout)
    assert result["failures"] == [
        "run 1 of 3 under b failed: it ended with status 7; "
        "out/b/1.log ends with: broken"]
    assert {row["setting"]: (row["runs"], row["failed"])
            for row in result["ranking"]} == {"a": (3, 0), "b": (2, 1)}
    assert sorted(path.name for path in Path("out/b").glob("1.*")) == [
        "1.failed", "1.log"]


@test
def a_setting_that_does_not_hold():
    original = knobs()
    for number, (setting, command, cause) in enumerate([
            ("slice:9ms+features:NO_SUCH", ":", "no scheduler feature NO_SUCH"),
            ("slice:9ms", f"echo 5000000 >{slice_file()}", "slice is not 9ms"),
            ("policy:batch", "exec chrt -o 0 true", "kept the policy batch"),
            ("commands:touch on ;; rm on ;; false", ":", "'false' ended"),
            ("commands:touch on; false ;; rm on", ":", "with status 1")]):
        done = bench([setting, "default"], "--", "sh", "-c", command,
                     status=2, folder=number)
        assert cause in done.stderr and not done.stdout, done
        assert knobs() == original and not Path("on").exists()

    done = bench([f"commands:echo 7000000 >{slice_file()} ;; true", "default"],
                 "--", "true", status=2)
    slice_file().write_text(original[0])
    assert "the system is not as it was" in done.stderr, done.stderr


@test
def a_signal_restores():
    original = knobs()
    setting = "slice:9ms" + (f"+scx:{FIFO}" if SCX_STATE.exists() else "")
    for number, send in [(signal.SIGINT, os.killpg), (signal.SIGTERM, os.kill),
                         (signal.SIGQUIT, os.kill)]:
        pid = Path(f"pid-{number}")
        process = spawn(*words([setting, "default"], "--", "sh", "-c",
                               f"echo $$ >pid; mv pid {pid}; exec sleep 1000",
                               folder=number), stderr=subprocess.PIPE)
        wait_for(pid.exists, "the command")
        assert knobs() != original
        send(process.pid, number)
        assert "interrupted" in process.communicate()[1]
        assert process.returncode == 130
        assert knobs() == original
        assert not Path("/proc", pid.read_text().strip()).exists()


@test
def the_next_bench_undoes_what_a_killed_one_left():
    original = knobs()
    process = spawn(*words(
        ["slice:9ms+features:NO_WAKEUP_PREEMPTION+commands:touch on ;; rm on",
         "default"], "--", "sh", "-c", "touch ran; exec sleep 1000"))
    wait_for(Path("ran").exists, "the command")
    process.kill()
    wait_for(lambda: not is_tracing(), "its recorder to end")
    assert knobs() != original
    done = bench(["a=default", "b=default"], "-n", 1, "--warm-up", 0, "--",
                 "true", folder="next")
    assert "an earlier bench was killed" in done.stderr
    assert knobs() == original and not Path("on").exists()
    assert Report("next/a/1.sf")["info"]["slice_ns"] == original[0].strip()


@test
def every_run_gets_the_input():
    command = "-n", 1, "--", "sh", "-c", "wc -l >>counts"
    Path("data").write_text("line\n" * 7)
    with open("data") as data:
        run(*words(["a=default", "b=default"], *command), stdin=data)
    assert Path("counts").read_text().split() == ["7"] * 4
    done = run(*words(["a=default", "b=default"], *command, folder="piped"),
               input="line\n", status=2)
    assert "cannot be given to every run" in done.stderr, done.stderr


@slow_test
def runs_are_added_until_it_is_settled():
    def runs(folder, figure, *options):
        result = json.loads(bench(
            ["a=default", "b=commands:touch b ;; rm b"], "--json", "--warm-up",
            0, "--metric", "took (.*)", *options, "--", "sh", "-c",
            f"echo >>{folder}.n; n=$(wc -l <{folder}.n); b=$(ls b | wc -l);"
            f"echo took $(({figure})) ms", folder=folder).stdout)
        return result["comparisons"][0]

    def margin(comparison):
        figure = comparison["whole"]["metric"]
        return figure["high"] - figure["delta"]

    results = [runs("plain", "100 + 50 * b + n % 3"),
               runs("noisy", "100 + 20 * b + 11 * (n % 3)"),
               runs("capped", "100 + 50 * (n % 3)", "--max-runs", 6)]
    assert [(each["verdict"], each["after"]["runs"]) for each in results] == [
        ("worse", 5), ("worse", 10), ("inconclusive", 6)]

    # Three looks share the 4%. With 8 degrees of freedom, t rises from 2.45.
    once = json.loads(run("schedflow", "compare", *Path("plain/a").glob("*.sf"),
                          "--vs", *Path("plain/b").glob("*.sf"),
                          "--json").stdout)
    near(1000 * margin(results[0]) / margin(once), 1000 * 3.16 / 2.45, "margin")


@long_test
def a_scheduler_that_is_restarted_did_not_hold():
    need_sched_ext()
    Path("loader.py").write_text(LOADER)
    loader = spawn("python3", "loader.py")
    wait_for(lambda: SCX_STATE.read_text() == "enabled\n", "the scheduler")
    recorder = start_recorder("-a")
    kill(loader)
    wait_for(lambda: SCX_STATE.read_text() == "disabled\n", "its end")
    defer(wait_for, lambda: SCX_STATE.read_text() == "disabled\n", "its end")
    spawn("python3", "loader.py")
    wait_for(lambda: SCX_STATE.read_text() == "enabled\n", "the scheduler")
    assert "restarted" in finish(recorder)["info"]["changed"]


@long_test
def sched_ext_objects_and_loaders():
    need_sched_ext()
    Path("loader.py").write_text(LOADER)
    result = json.loads(bench(
        ["default", f"scx:{FIFO}", "loader:python3 loader.py"], "-n", 1,
        "--json", "--", "true").stdout)
    assert [comparison["changed"] for comparison in result["comparisons"]] == [
        ["scheduler, EEVDF -> sched_ext:fifo"]] * 2
    assert SCX_STATE.read_text() == "disabled\n"

    for number, (setting, command, cause) in enumerate([
            ("loader:echo no such scheduler", ":", "with: no such scheduler"),
            ("scx:loader.py", ":", "is no BPF object"),
            ("loader:python3 loader.py", "kill $(cat loader.pid); sleep 1",
             "scheduler is not running")]):
        done = bench([setting, "default"], "--", "sh", "-c", command,
                     status=2, folder=number)
        assert cause in done.stderr, done.stderr
        assert SCX_STATE.read_text() == "disabled\n"
