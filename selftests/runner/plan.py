# SPDX-License-Identifier: GPL-2.0
"""Which guests each kind of run boots, and which tests it leaves out."""

from dataclasses import dataclass, replace

KERNELS = ["debug", "arm64", "6.1", "6.12", "7.3"]  # the slowest first
MAIN_KERNEL = "7.3"
TOPOLOGY = ["--topology", "2x2x2"]
PROGRAMS = ("gcc,libc6-dev,linux-perf,make,nginx,postgresql-15,stress-ng,"
            "sysbench,wrk")
# Each kind of guest: its options, and the kernels that --all runs it on.
KINDS = {
    "counted": (["--icount=1"], KERNELS),
    "coarse": (["--icount=3"], ["6.1", "6.12", "7.3"]),
    "slow": (["--icount=3"], ["7.3"]),
    "parallel": ([], KERNELS),
    "timed": (["--scheduler", "scx_simple"], ["7.3"]),
    "schedulers": (["--scheduler", "all"], ["7.3"]),
    # The newer perf from the backports is built without CTF.
    "tools": (["--with", "babeltrace2,bpftrace,linux-perf/trixie,tmux,"
               "trace-cmd"], ["7.3"]),
    "servers": (["--icount=3", "--with", PROGRAMS], ["6.12"]),
    "programs": (["--icount=3", "--with", PROGRAMS], ["6.12"]),
    "names": (["--cpus", "1", "--icount=3", "--with", "fzf,gcc,libc6-dev"],
              ["7.3"]),
    "sockets": (TOPOLOGY, ["6.1", "6.12"]),
    "nodes": ([*TOPOLOGY, "--nodes", "2"], ["arm64", "7.3"]),
    "pmu": (["--cpus", "1", "--icount=1", "--cpu-model", "neoverse-n1",
             "--with", "linux-perf"], ["arm64"]),
    "torture": (["--cpus", "4"], ["debug"]),
    "rounds": ([], []),
    "lockdown": (["--cpus", "1"], ["7.3"]),
    "faults": (["--cpus", "1"], []),
    "scale": (["--memory", "4096"], []),
    # Timing each CPU's delay loop, and its MTRRs, would take all day.
    "many": (["--cpus", "64", "--memory", "4096", "--icount=1", "--append",
              "lpj=1000000", "--cpu-model", "max,la57=off,mtrr=off,pat=off"],
             []),
    "minimal": (["--cpus", "1", "--icount=1"], []),
    "lto": (["--icount=3"], []),
}
FOR_ANY_KERNEL = ["parallel", "counted", "coarse", "sockets", "nodes"]

# Words for guest/run.py, which pick among the tests of a kind.
VERSION_SENSITIVE = ("--version-sensitive",)
# The tests that take longest. The default run leaves them to --all.
LONGEST_ON_HOST = ("a_real_recording_cut", "Growth", "WithoutConverter")
WITHOUT_THE_LONGEST = tuple(f"--without={name}" for name in """
    stock_redis stock_python sweeps_keep_out a_window_after_the_flood
    tokens_that_nobody_reads sleeping_walks_stay many_files_stay code_in_a_memfd
    delayed_dequeue_moves a_stalled_reader_of peeks_splices stock_hackbench
    the_time_left quiet_machine users_take_turns energy_wraps after_1500
    stack_in_swap traits_of_tasks_that settings_take_turns as_it_exits
    its_disk_reads snapshots_keep_out messages.udp messages.unix_datagrams
    messages.eventfds servers.redis one_stall_among a_silent_fuse
    cgroup_filter_tests filters.grouping messages.unix_streams answers.redis
    bystanders_leave_room a_failed_run_does_not survives_a_kworker
    survives_a_fence backlog_only_under the_cure_for_a_full the_commands_own
    windows_tell_two busy_or_idle hotplug_forks_and_readers
    the_table_is_as_large stacks_lifecycle.start_kill_unload
    sched_ext_objects_and the_command_that_compare a_backlog_tells
    """.split())
# The debug kernel is there for its sanitizers, and is ten times slower. Its
# counted guest runs what reaches code that its parallel guest does not.
COUNTED_ON_DEBUG = tuple("""
    answers.loop filters.pid_in filters.task_that filters.long_ filters.hostile
    filters.full_ pitfalls.wait_that_spans pitfalls.io_uring record.ring_and
    record.second tracefs.options tracefs.trace_events tracefs.reopening
    blocked_in_libc deep_recursion wild_and_looping 32_bits
    own_table_with overlayfs bad_tables bad_registrations full_cache
    another_plugin stop_and_unload throttle.unavailable stop_above
    a_silent_fuse rules_tell messages.with_cat
    messages.data_from starts.
    counters.faults counters.hotplug counters.refusals""".split())
# Beside its own guest's tests, these reach what LTO could have changed.
COUNTED_ON_LTO = tuple("""
    a_single_hog the_hooks_go messages.markers blocked_in_libc waker_and_sleeper
    """.split())
# Guests that never run all the tests of their kind, unless asked by name.
ONLY_SOME = {
    ("debug", "counted"): COUNTED_ON_DEBUG,
    ("lto", "counted"): COUNTED_ON_LTO,
    ("6.1", "coarse"): VERSION_SENSITIVE,
    ("6.12", "coarse"): VERSION_SENSITIVE,
}

# Beside the main kernel's guests, the default run boots these.
# arm64 is 6.12 too, so its counted guest stands for that version's.
FOR_VERSIONS = [("6.1", "counted"), ("arm64", "counted"), ("arm64", "pmu"),
                ("6.12", "coarse"), ("6.1", "coarse")]
# Though they are the main kernel's.
LEFT_TO_ALL = ["slow", "timed", "schedulers", "names", "tools", "nodes"]
IF_DEBUG_IS_BUILT = [("debug", "counted"), ("debug", "parallel")]
# Too slow for each change, so --all leaves them to --more.
MORE = [("debug", "rounds"), ("debug", "faults"), ("rt", "counted"),
        ("kcsan", "torture"), ("7.3", "many"), ("rt", "parallel"),
        ("7.3", "scale"), ("7.3", "torture"), ("minimal", "minimal"),
        ("debug", "lockdown"), ("lto", "lto"), ("lto", "counted")]


@dataclass(frozen=True)
class Guest:
    kernel: str
    kind: str
    selection: tuple[str, ...]

    @property
    def label(self) -> str:
        return f"{self.kernel} {self.kind}"

    @property
    def options(self) -> list[str]:
        return ["--kernel", self.kernel, *KINDS[self.kind][0]]

    @property
    def is_part_of_all(self) -> bool:
        return self.kernel in KINDS[self.kind][1]


def one(kernel: str, kind: str) -> Guest:
    return Guest(kernel, kind, ONLY_SOME.get((kernel, kind), ()))


def every() -> list[Guest]:
    guests = (one(kernel, kind) for kernel in KERNELS for kind in KINDS)
    return [guest for guest in guests if guest.is_part_of_all]


def more() -> list[Guest]:
    return [one(*pair) for pair in MORE]


def of_kernel(kernel: str) -> list[Guest]:
    return ([guest for guest in every() if guest.kernel == kernel]
            or [guest for guest in more() if guest.kernel == kernel]
            or [one(kernel, kind) for kind in FOR_ANY_KERNEL])


def default(with_debug: bool) -> list[Guest]:
    """The long ones come first, so that neither core ends up waiting."""
    main = [replace(guest, selection=WITHOUT_THE_LONGEST)
            for guest in of_kernel(MAIN_KERNEL)
            if guest.kind not in LEFT_TO_ALL]
    return [*(one(*pair) for pair in IF_DEBUG_IS_BUILT if with_debug),
            *main,
            *(Guest(*pair, WITHOUT_THE_LONGEST + VERSION_SENSITIVE)
              for pair in FOR_VERSIONS)]
