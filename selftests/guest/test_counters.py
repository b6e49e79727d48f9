# SPDX-License-Identifier: GPL-2.0
"""Performance counters by situation, on workloads whose counts are known."""

import collections
import contextlib
import errno
import json
import re
from pathlib import Path

from harness import (Report, Skip, finish, near, note, one_cpu, pmu_test,
                     race_test, read, record_workload, run, set_for_test,
                     start_recorder, test, version_sensitive, write)
from stacks import ARM64, record_stacks
from test_bench import bench
from test_conditions import report_text

CPU1 = "/sys/devices/system/cpu/cpu1/online"
SOFTWARE, PAGE_FAULTS = 1, 2
TURNS = 20_000_000


def counted(report, role):
    cores, = report["pmu"]["cores"]
    found, = (row for row in cores["roles"] if row["role"] == role)
    return found


def after_migration(report, role):
    sums, = (sums for name, sums in counted(report, role)["situations"].items()
             if name.startswith("migration"))
    return sums


def faults_in_tracefs():
    """The first event after faulter's moves, by kind of core."""
    faults = collections.Counter()
    for core, count in re.findall(
            r"^faulter +migration_\w+ +(\d) +\d+ +\S+ *(\d*)",
            read("counters"), re.M):
        faults[int(core)] += int(count or 0)
    return dict(faults)


def refusal(*options, status=2):
    return run("schedflow", "record", "-f", *options, "--", "true",
               status=status).stderr


@race_test
def faults_after_a_migration():
    report, _ = record_workload("faults", 6, 37, options=[
        "--counters", "page-faults,major-faults"])
    moved = after_migration(report, "faulter")
    assert (moved["slices"], moved["events"]) == (
        6, {"page-faults": 6 * 37, "major-faults": 0}), moved
    faulter = counted(report, "faulter")
    # The thread's start and end take a few of its own.
    assert 0 <= faulter["all"]["events"]["page-faults"] - 4 * 6 * 37 < 20
    assert faulter["lost_to_migration"]["estimate_ns"] is None
    assert re.search(r"migration_\w+ 6 \S+ [um]s 222 0 ", report_text())
    assert faults_in_tracefs() == {0: 6 * 37}


@version_sensitive
@test
def clock_adds_up_to_run_time():
    report, _ = record_workload("loops", TURNS,
                                options=["--counters", "cpu-clock"])
    for role in ["once", "thrice"]:
        near(counted(report, role)["all"]["events"]["cpu-clock"],
             report.roles[role]["run_ns"], role, 0.01)


@test
def samples_carry_their_situation():
    report = record_stacks("--sample", "page-faults", "--sample-period", 1,
                           "--stack-rate", 0, "--", "workload", "faults", 4, 25)
    for function, situation, count in [("after_moving", "migration", 100),
                                       ("after_sleeping", "wakeup", 300)]:
        stacks = report.of("event", "faulter", through=function)
        note(stacks)
        assert sum(stack.count for stack in stacks
                   if stack.situation.startswith(situation)) == count


@test
def a_short_period_is_held_to_the_stack_rate():
    report = record_stacks("--sample", "page-faults", "--sample-period", 1,
                           "--stack-rate", 100, "--", "workload", "faults", 4,
                           25, lossless=False)
    taken = sum(stack.count for stack in report.stacks)
    assert 0 < taken <= 2 * (3 + 100 * report["elapsed_ns"] / 1e9), taken
    assert report["lost"]["limited_stacks"] + taken > 400
    # A profile keeps its own pace, so this loses nothing.
    record_stacks("--profile", "--stack-rate", 10, "--", "workload", "hogs", 50)


def pretend(pmu, files):
    """Show the command a PMU, and files of our own in place of the kernel's."""
    for name, text in {f"devices/{pmu}/type": "4",
                       f"devices/{pmu}/cpus": "0", **files}.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    return ["unshare", "-m", "sh", "-c", """
        mount --bind devices /sys/bus/event_source/devices
        [ ! -e cpuinfo ] || mount --bind cpuinfo /proc/cpuinfo
        [ ! -e cpu0 ] || mount --bind cpu0 /sys/devices/system/cpu/cpu0
        exec "$@" """, "-"]


@test
def cobalt_100_has_the_erratum_of_an_early_n2():
    inside = pretend("armv9_neoverse_n2", {
        "cpu0/regs/identification/midr_el1": "0x000000006d0fd490"})
    assert "neoverse-n2-early" in run(*inside, "schedflow", "counters").stdout


@test
def a_guest_takes_slots_from_a_general_counter():
    trace = Path("/sys/kernel/tracing")
    set_for_test(trace / "kprobe_events",
                 "p:asked sf_option_assign text=+0($arg2):string", "")
    set_for_test(trace / "events/kprobes/asked/enable", 1, 0)
    for flags, code in ("fpu", "0x400"), ("fpu hypervisor", "0x1a4"):
        inside = pretend("cpu", {
            "devices/cpu/events/slots": "event=0x00,umask=0x4",
            "cpuinfo": "processor\t: 0\nvendor_id\t: GenuineIntel\n"
                       "cpu family\t: 6\nmodel\t\t: 143\n"
                       f"flags\t\t: {flags}\n"})
        write(trace / "trace", "")
        run(*inside, "schedflow", "record", "-f", "--counters", "TOPDOWN.SLOTS",
            "--", "true", status=None)
        assert f'"counters=4:{code}"' in read(trace / "trace")


@version_sensitive
@test
def pauses_in_sampling_are_counted():
    def sample():
        report = record_stacks("--sample", "cpu-clock", "--sample-period",
                               200000, "--stack-rate", 0, "--", "workload",
                               "loops", TURNS, lossless=False)
        sampled = sum(stack.events for stack in report.of("event", "thrice"))
        role = report.roles["thrice"]
        return report, sampled, role["run_ns"] + role["probe_ns"]

    one_cpu()
    report, sampled, ran = sample()
    near(sampled, ran, "all samples")
    assert report["lost"]["sampling_pauses"] == 0

    # perf takes a new rate only while it may lower that itself.
    set_for_test("/proc/sys/kernel/perf_cpu_time_max_percent", 25)
    set_for_test("/proc/sys/kernel/perf_event_max_sample_rate", 1000)
    report, sampled, ran = sample()
    ticks = ran * int(report["info"]["hz"]) / 1e9
    pauses = report["lost"]["sampling_pauses"]
    note(f"{sampled / ran:.0%} sampled, {pauses} pauses in {ticks:.0f} ticks")
    assert sampled < ran / 2 and pauses >= 0.9 * ticks
    assert "raise perf_event_max_sample_rate" in report_text()


@version_sensitive
@test
def hotplug():
    """CPU 1 is absent at the start, and comes twice."""
    set_for_test(CPU1, 0)
    recorder = start_recorder("-a", "--counters", "page-faults")
    for _ in range(2):
        write(CPU1, 1)
        run("workload", "faults", 2, 10)
        write(CPU1, 0)
    report = finish(recorder, lossless=False)
    moved = after_migration(report, "faulter")
    assert moved["events"] == {"page-faults": 40}, moved
    # The CPU runs tasks without counters on its way in and out. On x86 it also
    # wakes one when no tracepoint fires there any more.
    lost = {name for name, count in report["lost"].items() if count}
    assert lost - {"missed_events"} == {"uncounted_slices"}, report["lost"]


@test
def refusals():
    assert "'cycels' is no event here" in refusal("--counters", "cycels")
    nine = ",".join(f"r{code}" for code in range(9))
    assert "9 events, and the most are 8" in refusal("--counters", nine)

    faults = f"{SOFTWARE}:{PAGE_FAULTS}"
    for text in ["1", "2:1", f"x@{faults}", ",".join([faults] * 9),
                 ";".join([faults] * 5), f"{faults},{SOFTWARE}:99"]:
        set_for_test("options/counters", text, "")
        try:
            write("enable", 1)
        except OSError as error:
            assert error.errno in (errno.EINVAL, errno.ENOENT), error
        assert read("enable") == "0\n", text
        assert re.search("bad counters|cannot count event 2",
                         read("last_error"))


@test
def refusals_keep_the_last_results():
    write("enable", 1)
    run("workload", "faults", 4, 10)
    write("enable", 0)
    results = read("roles")
    assert results.count("\n") > 2, results
    for option in "options/counters", "options/sample":
        for text in "nonsense", f"{SOFTWARE}:99":
            set_for_test(option, text, "")
            with contextlib.suppress(OSError):
                write("enable", 1)
            assert re.search("^bad |cannot count", read("last_error")), text
            assert read("roles") == results, (option, text)
        write(option, "")


@test
def kinds_of_core_have_their_own_events():
    """Only the second kind counts faults."""
    set_for_test("options/counters",
                 f"0@{SOFTWARE}:6;0-1,1@{SOFTWARE}:{PAGE_FAULTS}\r", "")
    write("enable", 1)
    run("workload", "faults", 4, 10)
    write("enable", 0)
    assert faults_in_tracefs() == {0: 0, 1: 20}


@test
def no_pmu_is_unavailable():
    if ARM64:
        raise Skip("this guest has a PMU")
    report, _ = record_workload("loops", 1000,
                                options=["--counters", "topdown"])
    assert "no PMU" in report["pmu"]["unavailable"]
    assert report["pmu"]["cores"] == []
    assert "Hardware counters are unavailable: this machine" in report_text()
    assert "cycles is unavailable" in refusal("--counters", "cycles")
    assert "cycles is unavailable" in refusal("--sample", "cycles")


@version_sensitive
@pmu_test
def instructions_and_cycles_of_a_loop():
    report, _ = record_workload("loops", TURNS, options=["--counters", "basic"])
    for role, turns in [("once", TURNS), ("thrice", 3 * TURNS)]:
        sums = counted(report, role)["all"]
        near(sums["events"]["instructions"], 2 * turns, "instructions", 0.02)
        # Here an instruction takes 2 ns, and a cycle 1 ns.
        near(sums["events"]["cycles"], 4 * turns, "cycles", 0.02)
        assert abs(sums["metrics"]["ipc"] - 0.5) < 0.01, sums
        assert sums["metrics"]["l2_mpki"] is None, sums
    assert "l2_mpki is unavailable: its events read zero" in report_text()


@version_sensitive
@pmu_test
def overflows_split_three_to_one():
    # One run has 40 samples in the small part, give or take two.
    report = record_stacks("--sample", "instructions", "--sample-period",
                           100003, "--stack-rate", 0, "--", "chains",
                           *["split"] * 12, lossless=False)
    three, one = (sum(stack.count for stack in
                      report.of("event", "split", through=name))
                  for name in ["three_parts", "one_part"])
    near(three, 3 * one, "samples in three parts", 0.05)


@version_sensitive
@pmu_test
def stalls_that_read_zero_are_unavailable():
    report, _ = record_workload("loops", TURNS // 10,
                                options=["--counters", "topdown"])
    cores, = report["pmu"]["cores"]
    assert (cores["model"], cores["bottleneck"]) == ("neoverse-n1", None)
    assert cores["all"]["metrics"] == {"frontend_stalls": None,
                                       "backend_stalls": None}
    assert "backend_stalls is unavailable: its events read zero" in (
        report_text())


@version_sensitive
@pmu_test
def counter_that_does_not_fit():
    said = refusal("--counters", "r1,r2,r3,r4,r5,r6,r7,r8", status=125)
    note(said)
    assert "finds no free counter" in said and "likely holder" in said


@version_sensitive
@pmu_test
def check_agrees_with_perf():
    said = run("schedflow", "check", "--counters=basic").stdout
    note(said)
    assert "3 agree within 5%, and 0 differ" in said


@pmu_test
def bench_runs_passes():
    sets = ["basic", "topdown"]
    done = bench(["default", "policy:batch"], "-n", 2, "--warm-up", 0,
                 "--json", "--counters", ",".join(sets), "--", "workload",
                 "loops", TURNS // 10)
    assert [result["counters"]
            for result in json.loads(done.stdout)["passes"]] == sets
    for name in sets:
        assert [Report(path)["info"]["counters"]
                for path in Path("out", name).rglob("*.sf")] == 4 * [name]
