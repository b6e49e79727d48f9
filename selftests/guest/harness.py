# SPDX-License-Identifier: GPL-2.0
"""What the kselftests share: they use the product as a user would."""

import contextlib
import json
import os
import signal
import subprocess
import time
from pathlib import Path

TRACING = Path("/sys/kernel/tracing")
FILES = TRACING / "schedflow"
CGROUPS = Path("/sys/fs/cgroup")
MODULE = os.environ.get("SCHEDFLOW_BIN", ".") + "/schedflow.ko"
KERNEL = os.environ.get("SCHEDFLOW_VM_KERNEL")
IS_RT = "PREEMPT_RT" in os.uname().version
WAITS = ["waking", "queue", "preempt", "yield"]
STATES = ["run", "sleep", *WAITS, "throttle", "probe"]
PAUSES = ["backlog", "device", "blocked", "late"]
US, MS = 1000, 1000000
PATIENCE_S = 120

TESTS = {}
GUESTS = set()
VERSION_SENSITIVE = set()
_cleanup = contextlib.ExitStack()


class Skip(Exception):
    pass


def _register(*guests):
    GUESTS.update(guests)

    def decorate(function):
        group = function.__module__.removeprefix("test_")
        TESTS[f"{group}.{function.__name__}"] = (function, guests)
        return function
    return decorate


# In a counted guest the clock counts instructions, so times can be checked,
# but its CPUs take turns. In a parallel guest it is the other way round.
test = _register("counted")
race_test = _register("counted", "parallel")
stress_test = _register("parallel")
# A coarse guest counts too, but faster, for what needs many runs of seconds.
long_test = _register("coarse")
# Likewise, but only in "make test-all".
slow_test = _register("slow")
# Its CPUs truly run at once, and its kernel is fast enough to check long times.
# It has scx_simple.
timed_test = _register("timed")
# Likewise, with all the schedulers of the kernel's source.
scheduler_test = _register("schedulers")
topology_test = _register("sockets", "nodes")
# An emulated Neoverse N1, which counts cycles and instructions, and has perf.
pmu_test = _register("pmu")
# It has other tracing tools, and tmux.
tools_test = _register("tools")
# It counts instructions, and has nginx and PostgreSQL.
server_test = _register("servers")
# Likewise, with gcc, make and more benchmarks.
program_test = _register("programs")
# It has gcc, and a program in Go.
names_test = _register("names")
# Each of these has a guest of its own; runner/plan.py says on which kernels.
torture_test = _register("torture")
rounds_test = _register("rounds")
lockdown_test = _register("lockdown")
fault_test = _register("faults")
scale_test = _register("scale")
many_cpus_test = _register("many")
minimal_test = _register("minimal")
lto_test = _register("lto")


def version_sensitive(function):
    """Mark a test of what differs between kernels or architectures.

    "make test" runs only these on the older kernels and on arm64.
    """
    VERSION_SENSITIVE.add(function)
    return function


def note(text):
    for line in str(text).splitlines():
        print(f"# {line}", flush=True)


def defer(function, *args):
    """Call it when the test ends; the last deferred comes first."""
    _cleanup.callback(function, *args)


@contextlib.contextmanager
def fresh_state():
    """The module stays loaded between tests, with no session running."""
    with _cleanup:
        load()
        defer(stop_tracing)
        yield


def stop_tracing():
    if FILES.exists():
        write("enable", 0)


def run(*command, status=0, **options):
    done = subprocess.run([str(word) for word in command], text=True,
                          capture_output=True, **options)
    assert status is None or done.returncode == status, (
        f"{command} gave {done.returncode}, not {status}: {done.stderr}")
    return done


def spawn(*command, **options):
    """Start a process group that is killed when the test ends."""
    process = subprocess.Popen([str(word) for word in command], text=True,
                               start_new_session=True, **options)
    defer(kill, process)
    return process


def kill(process):
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def kill_with_children(process):
    """A child that has only just been forked still shares the open files."""
    def are_gone():
        try:
            os.killpg(process.pid, 0)
        except ProcessLookupError:
            return True
        return False

    kill(process)
    wait_for(are_gone, "the children to end")


def wait_for(condition, what):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)


def load():
    if not FILES.exists():
        run("insmod", MODULE)


def unload():
    # A BPF program lets go of the module a moment after its owner has gone.
    references = Path("/sys/module/schedflow/refcnt")
    wait_for(lambda: references.read_text() == "0\n", "the last reference")
    run("rmmod", "schedflow")


def read(name):
    return (FILES / name).read_text()


def write(name, value):
    (FILES / name).write_text(f"{value}\n")


def set_for_test(name, value, original=None):
    """Write to a file, by its path or its name under schedflow/."""
    defer(write, name, read(name).strip() if original is None else original)
    defer(stop_tracing)
    write(name, value)


def one_cpu():
    """A second emulated CPU would take its turns in the middle of a wait."""
    set_for_test("/sys/devices/system/cpu/cpu1/online", 0)


def stay_on_cpu(cpu):
    defer(os.sched_setaffinity, 0, os.sched_getaffinity(0))
    os.sched_setaffinity(0, {cpu})


def make_cgroup(name):
    (CGROUPS / name).mkdir()
    defer((CGROUPS / name).rmdir)
    return CGROUPS / name


def near(value, truth, what, tolerance=0.05):
    note(f"{what}: {value:,.0f} against {truth:,.0f}")
    assert abs(value - truth) <= tolerance * truth, f"{what} is off"


class Report:
    """A recording, read through report --json."""

    def __init__(self, path="schedflow.sf", lossless=True, flags=()):
        self.json = json.loads(
            run("schedflow", "report", "--json", path, *flags).stdout)
        self.roles = {role["role"]: role for role in self["roles"]}
        if lossless:
            assert self["complete"]
            assert not self.losses(), self.losses()
            self.check_sums()

    def __getitem__(self, key):
        return self.json[key]

    def losses(self):
        """But for those on which no total depends."""
        return {name: count for name, count in self["lost"].items()
                if count and name not in ("live_events", "crowded_flows")}

    def check_sums(self):
        assert {row["victim"] for row in self["culprits"]} <= set(self.roles)
        for name, role in self.roles.items():
            waited = sum(role[f"{state}_ns"] for state in WAITS)
            assert sum(self.culprits(name).values()) == waited, role
            for histogram in role["histograms"].values():
                assert all(low <= self["elapsed_ns"]
                           for low, _, _ in histogram["buckets"]), role
        for flow in self["flows"]:
            for parts in [[flow], flow["hops"]]:
                assert flow["total_ns"] == sum(
                    part["by_state"][state] or 0
                    for part in parts for state in STATES + PAUSES), flow
            for part in filter(None, [flow, flow["tail"]]):
                self.check_hop_culprits(part)
            # The buckets are summed apart from the hops, and must agree.
            buckets = flow["histogram"]["buckets"]
            assert (sum(low * count for low, _, count in buckets)
                    <= flow["total_ns"]
                    < sum(high * count for _, high, count in buckets)), flow
        self.check_accounts()
        assert "(idle)" not in self.roles
        assert not any("(idle)" in (edge["waker"], edge["wakee"])
                       for edge in self["edges"])

    def check_accounts(self):
        ledger, path = self["ledger"], self["critical_path"]
        if ledger:
            assert (sum(part["ns"] for part in ledger["parts"])
                    == ledger["cpus"] * self["elapsed_ns"]), ledger
        if path:
            assert (sum(part["ns"] for part in path["parts"])
                    == self["elapsed_ns"]), path

    @staticmethod
    def check_hop_culprits(part):
        for hop in part["hops"]:
            waited = sum(hop["by_state"][state] for state in WAITS)
            charged = sum(row["ns"] for row in hop["culprits"])
            # A tail takes its share of one bucket, and rounds each state down.
            assert abs(charged - waited) <= (0 if "tail" in part else 100), hop
            paused = sum(hop["by_state"][state] or 0 for state in PAUSES)
            caused = sum(row["ns"] for row in hop["causes"])
            assert abs(caused - paused) <= (0 if "tail" in part else 100), hop
            interrupted = hop["interrupted_ns"] or 0
            assert interrupted <= hop["by_state"]["run"] + 100, hop

    def life(self, role):
        return sum(self.roles[role][f"{state}_ns"] or 0 for state in STATES)

    def wakers(self, role):
        return {edge["waker"]: edge["count"] for edge in self["edges"]
                if edge["wakee"] == role and edge["count"]}

    def culprits(self, role):
        return {row["culprit"]: row["ns"] for row in self["culprits"]
                if row["victim"] == role}

    def top_flow(self, expected):
        paths = [f"{flow['kind']} {'>'.join(flow['path'])}"
                 for flow in self["flows"]]
        assert paths[0] == expected, paths[:5]
        return self["flows"][0]


def record(*arguments, lossless=True):
    """Return the report, and the JSON that the workload printed, if any."""
    said = run("schedflow", "record", "-f", *arguments).stdout
    return (Report(lossless=lossless),
            json.loads(said) if said.startswith("{") else None)


def record_workload(*arguments, options=()):
    return record(*options, "--", "workload", *arguments)


def is_tracing():
    # The recorder may still be loading the module.
    return (FILES / "enable").exists() and read("enable") == "1\n"


def start_recorder(*arguments, **options):
    recorder = spawn("schedflow", "record", "-f", *arguments, **options)
    wait_for(lambda: recorder.poll() is not None or is_tracing(), "tracing")
    assert recorder.poll() is None
    return recorder


def finish(recorder, lossless=True):
    recorder.send_signal(signal.SIGINT)
    assert recorder.wait() == 0
    return Report(lossless=lossless)
