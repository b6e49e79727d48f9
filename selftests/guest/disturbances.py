# SPDX-License-Identifier: GPL-2.0
"""What torture.py does to the machine meanwhile, each in a thread of its own.

Each function is one step, and makes its choices with the generator it is given.
"""

import contextlib
import errno
import os
import shutil
import signal
import subprocess
import threading
import time
from pathlib import Path

from harness import CGROUPS, FILES, kill, run
from test_bench import LOADER, SCX_STATE

# tracefs warns of an open() in the instant that rmmod starts; see tracefs.rst.
unloading = threading.Lock()

GROUPS = [CGROUPS / name for name in ("one", "one/inner", "two")]
PROGRAMS = [
    "hackbench -g 1 -f 3 -l 50", "hackbench -T -p -g 1 -f 3 -l 50",
    "workload churn", "workload execs 20", "workload exec 5",
    "workload rename 5", "workload signals 20", "workload yield 200",
    "workload tcp 200", "workload futex 200", "workload uring 20",
    "workload pipeline 50 100 5000 1", "workload fanout 50 100",
    *(f"workload queues {kind} 200 20 30 3 0" for kind in range(7)),
    "workload serve 3 5 40 10 10", "workload serve 7 5 40 10 10",
    "workload unnamed 20", "yes | head -c 3000000 | cat | tail -c1",
    *(f"python3 -B {Path(__file__).with_name('oddities.py')} {name}"
      for name in ("splice", "passed_and_closed", "peek_unix")),
    "workload names 300", "workload mesh 100",
    "for i in 1 2 3 4 5 6 7 8; do sh -c : & done; wait",
    "cp first.so p$$; mv p$$ plugin.so; chains in_plugin in_plugin",
    "cp second.so p$$; mv p$$ plugin.so; chains in_plugin page_faults",
    "cp native n$$; ./n$$; rm n$$",
    "chains in_vfork in_handler in_mutex execs",
    "chains too_deep jit wild_stack frame_loop signal_loop",
]
OPTIONS = {
    "group": ["function", "folded", "name", "process", "thread", "cgroup"],
    "pids": ["", "", "", "1", "99999"],
    "cgroup": ["", "", "", "/one", "/none"],
    "from": ["", "", "source"],
    "roles": ["", "first=hackbench@depth=2"],
    "decisions": [0, 1],
    "wakeups_only": [0, 0, 1],
    "stop_above": ["off", "10ms"],
    "culprit_min": [0, "100us", "1s"],
    "slow_flow": [0, "1ms"],
    "long_wait": [0, "1ms"],
    "memory": ["1M", "6M", "12M", "24M"],
    "max_tasks": [64, 512],
    "stacks": ["off", 0, "10ms"],
    "profile": [0, 19],
    "stack_rate": [10, 200],
    "table_wait": ["1ms", "100ms"],
    "counters": ["", "1:2,1:3", "0-1@1:0;2-3@1:2"],
    "sample": ["", "", "1:2"],
    "sample_period": [0, 500],
}
REFUSALS = (errno.EBUSY, errno.EINVAL, errno.ENODATA, errno.ENODEV, errno.EIO,
            errno.ESRCH)


def prepare():
    for name in "first.so", "second.so", "native":
        shutil.copy(Path(shutil.which("chains")).with_name(name), ".")
    Path("loader.py").write_text(LOADER)
    for group in GROUPS:
        (group.parent / "cgroup.subtree_control").write_text("+cpu")
        group.mkdir()


@contextlib.contextmanager
def running(*command, **options):
    process = subprocess.Popen(
        command, start_new_session=True, stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL, **options)
    try:
        yield process
    finally:
        kill(process)


@contextlib.contextmanager
def refusable():
    """The module may be away, or say no; any other error is a finding."""
    try:
        yield
    except FileNotFoundError:
        pass
    except OSError as error:
        if error.errno not in REFUSALS:
            raise


def open_file(name, mode):
    with unloading:
        return open(FILES / name, mode, buffering=0)


def storm(chance):
    """Forks, execs, exits and dlopens, under signals and cgroup moves."""
    with running("nice", "-n", "10", "sh", "-c",
                 chance.choice(PROGRAMS)) as process:
        for _ in range(chance.randrange(1, 20)):
            time.sleep(chance.random() / 2)
            if process.poll() is not None:
                break
            members = run("pgrep", "-s", process.pid, status=None).stdout
            pid = int(chance.choice(members.split() or [process.pid]))
            with contextlib.suppress(ProcessLookupError):
                if chance.randrange(2):
                    (chance.choice(GROUPS[1:]) / "cgroup.procs").write_text(
                        str(pid))
                else:
                    os.kill(pid, signal.SIGSTOP)
                    os.kill(pid, signal.SIGCONT)


def limits(chance):
    (chance.choice(GROUPS) / "cpu.max").write_text(
        chance.choice(["max", "20000 100000", "5000 10000"]))
    time.sleep(chance.random() * 3)


def hotplug(chance):
    online = Path("/sys/devices/system/cpu",
                  f"cpu{chance.randrange(1, os.cpu_count())}/online")
    for state, longest_s in ("0", 2), ("1", 10):
        online.write_text(state)
        time.sleep(chance.random() * longest_s)


def sched_ext(chance):
    with running("python3", "loader.py"):
        time.sleep(chance.random() * 15)
    time.sleep(chance.random() * 10)


def reader(chance):
    """Reads a file whole, or stalls in the middle of it, or dies there."""
    time.sleep(chance.random())
    names = sorted(path.name for path in FILES.glob("*")
                   if path.name not in ("options", "tables"))
    with refusable(), open_file(chance.choice(names or ["roles"]),
                                "rb") as file:
        how = chance.choice(["whole", "stall", "die"])
        if how == "whole":
            file.readall()
        elif how == "stall":
            file.read(100)
            time.sleep(chance.random() * 3)
            file.read(100)
        else:
            with running("cat", stdin=file):
                time.sleep(chance.random() / 5)


def options(chance):
    name = chance.choice(sorted(OPTIONS))
    value = f"{chance.choice(OPTIONS[name])}\n".encode()
    if not chance.randrange(5):
        value = b"?" + chance.randbytes(chance.randrange(600))
    with refusable(), open_file(f"options/{name}", "wb") as file:
        file.write(value)
    time.sleep(chance.random() / 5)


def all_steps():
    return [storm, storm, storm, limits, hotplug, reader, reader, options,
            *([sched_ext] if SCX_STATE.exists() else [])]
