# SPDX-License-Identifier: GPL-2.0
"""Profile real programs with schedflow and with perf, and grade the stacks.

This runs inside the guest. Documentation/names.rst explains the columns.
"""

import argparse
import collections
import json
import os
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
RATE = 9973
# In these, the task has no user stack that a tool could find.
NO_USER_STACK = re.compile(r"do_exit|.*sys_execve")
THREAD_STARTS = re.compile(r"_start|_dl_start_user|_*(GI_+)?clone3?")
PERF_FRAME = re.compile(r"^\s*(\w+) (.*) \((.*?)(?:\+0x(\w+))?\)$",
                        re.MULTILINE)
KERNEL_START = 1 << 63

NGINX = """daemon off; master_process off; user root; pid nginx.pid;
error_log stderr; events {}
http {
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
    uwsgi_temp_path .; scgi_temp_path .;
    server { listen 127.0.0.1:8080; root .; }
}"""
PYTHON = """import json, re
rows = [{"id": n, "name": f"row {n}"} for n in range(1000)]
for _ in range(20):
    text = json.dumps(sorted(rows, key=lambda row: row["name"]))
    rows = json.loads(re.sub(r"row (\\d)", r"row \\1", text))
"""
NODE = """
const rows = Array.from({length: 1000}, (_, id) => ({id, name: `${id}`}));
for (let round = 0; round < 30; round++)
    JSON.parse(JSON.stringify(rows.map(row => ({...row, round}))))
        .sort((a, b) => a.name < b.name ? -1 : 1);
"""
POSTGRES = """PATH=$(echo /usr/lib/postgresql/*/bin):$PATH
export PGHOST=/tmp PGUSER=nobody PGDATABASE=postgres
nobody="setpriv --reuid=nobody --regid=nogroup --clear-groups"
"""
START_POSTGRES = """$nobody postgres -D data -k /tmp -c fsync=off &
until pg_isready; do sleep 0.1; done
"""
STOP = "\nkill $!; wait"


@dataclass(frozen=True)
class Program:
    script: str
    tasks: str = ""  # a server's name, to leave out its client
    setup: str = ""


PROGRAMS = {
    "redis": Program(
        "redis-server --save '' & until redis-cli ping; do sleep 0.1; done\n"
        "redis-benchmark -q -n 2400 -P 4 -t set,get,lpush,zadd,lrange_100"
        + STOP, "redis-server"),
    "PostgreSQL": Program(
        POSTGRES + START_POSTGRES + "pgbench -n -c 2 -t 60" + STOP, "postgres",
        POSTGRES + "$nobody initdb --no-sync -A trust data\n" + START_POSTGRES
        + "pgbench -i -I dtGp" + STOP),
    "nginx": Program(
        "nginx -e stderr -p $PWD -c nginx.conf & sleep 0.5\n"
        "timeout -s INT 0.4 wrk -t1 -c10 http://127.0.0.1:8080/nginx.conf || :"
        + STOP, "nginx"),
    "python3": Program("exec python3 work.py"),
    "gcc": Program("exec gcc -O2 -D_GNU_SOURCE -c "
                   f"{CHECKOUT}/selftests/stacks/plugin.c -DINNER=inner "
                   "-DFRAME_SIZE=8"),
    "ripgrep": Program(r"exec rg -j2 -ci '\b\w+_\w+\s*\(' text text",
                       setup="cat /usr/include/*.h >text"),
    "fzf": Program("exec fzf --filter=definesize <lines",
                   setup="cat /usr/include/*.h >lines"),
    "node": Program("exec node --perf-basic-prof work.js"),
    "JVM": Program("exec /usr/lib/jvm/default-java/bin/javap -c "
                   "-J-XX:+UnlockDiagnosticVMOptions -J-XX:+DumpPerfMapAtExit "
                   "-J-XX:+PreserveFramePointer java.util.HashMap"),
}


@dataclass(frozen=True)
class Frame:
    name: str | None
    file: str
    offset: int


@dataclass(frozen=True)
class Stack:
    user: list[Frame]  # innermost first
    count: int
    fault: str | None  # why it is not whole


def run(*command: str) -> str:
    done = subprocess.run(command, capture_output=True, text=True,
                          errors="replace")
    if done.returncode:
        raise SystemExit(f"{' '.join(command)} failed:\n{done.stderr[-2000:]}")
    return done.stdout


def by_schedflow(program: Program) -> list[Stack]:
    run("schedflow", "record", "-f", f"--profile={RATE}", "--",
        "sh", "-ec", program.script)
    stacks = []
    for stack in json.loads(run("schedflow", "report", "--json"))["stacks"]:
        frames = [frame for frame in stack["frames"] if not frame["inlined"]]
        if not stack["role"].startswith(program.tasks) or any(
                frame["kernel"] and NO_USER_STACK.match(frame["name"])
                for frame in frames):
            continue
        stacks.append(Stack(
            [Frame(None if frame["name"].endswith(f"{frame['offset']:#x}")
                   else frame["name"], frame["file"] or "", frame["offset"])
             for frame in frames if not frame["kernel"]], stack["count"],
            None if stack["end"] in ("complete", "frame pointer")
            else stack["end"]))
    return stacks


def by_perf(program: Program, ours: list[Stack]) -> list[Stack]:
    """perf does not say how a stack ends, so its last frame has to tell."""
    starts = {(stack.user[-1].file, stack.user[-1].offset - back)
              for stack in ours if stack.user and not stack.fault
              for back in (0, 1)}
    run("perf", "record", "--no-buildid", "-o", "perf.data", "-m", "32M",
        "-e", "cpu-clock", "-F", str(RATE), "--call-graph", "dwarf", "--",
        "sh", "-ec", program.script)
    text = run("perf", "script", "-i", "perf.data", "--no-inline",
               "-F", "comm,ip,sym,dso,dsoff", "--max-stack", "1024",
               *(["--comms", program.tasks] if program.tasks else []))
    stacks = []
    for sample in text.strip().split("\n\n"):
        frames = PERF_FRAME.findall(sample)
        if any(int(address, 16) >= KERNEL_START and NO_USER_STACK.match(name)
               for address, name, _, _ in frames):
            continue
        user = [Frame(None if name == "[unknown]" else name, file,
                      int(offset or address, 16))
                for address, name, file, offset in frames
                if int(address, 16) < KERNEL_START]
        whole = user and (THREAD_STARTS.fullmatch(user[-1].name or "")
                          or (user[-1].file, user[-1].offset) in starts)
        stacks.append(Stack(user, 1, None if whole else "cut"))
    return stacks


def percent(part: int, whole: int) -> str:
    """Rounds down, so that 100% means all."""
    return f"{10000 * part // whole / 100:.2f}%" if whole else "-"


def grade(stacks: list[Stack]) -> str:
    total = sum(stack.count for stack in stacks)
    whole = [stack for stack in stacks if not stack.fault]
    named = [stack for stack in whole if all(f.name for f in stack.user)]
    frames = [(bool(frame.name), stack.count)
              for stack in stacks for frame in stack.user]
    shares = (percent(sum(stack.count for stack in whole), total),
              percent(sum(stack.count for stack in named), total),
              percent(sum(count for has_name, count in frames if has_name),
                      sum(count for _, count in frames)))
    return f"{total:8}" + "".join(f"{share:>9}" for share in shares)


def explain(stacks: list[Stack]) -> None:
    faults: collections.Counter[str] = collections.Counter()
    unnamed: collections.Counter[str] = collections.Counter()
    for stack in stacks:
        if stack.fault:
            last = "".join(f" at {frame.name or hex(frame.offset)} {frame.file}"
                           for frame in stack.user[-1:])
            faults[stack.fault + last] += stack.count
        for file in {frame.file for frame in stack.user if not frame.name}:
            unnamed[f"no name in {file or 'anonymous code'}"] += stack.count
    for reason, count in faults.most_common(10) + unnamed.most_common(5):
        print(f"{count:30}  {reason}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="stack-shares", description=__doc__)
    parser.add_argument("programs", nargs="*", metavar="PROGRAM",
                        help=f"of {', '.join(PROGRAMS)} (default: all)")
    parser.add_argument("--why", action="store_true",
                        help="list where stacks end early or lack names")
    options = parser.parse_args()
    known = {name.lower(): name for name in PROGRAMS}
    for name in options.programs:
        if name.lower() not in known:
            parser.error(f"'{name}' is none of {', '.join(PROGRAMS)}")

    os.chdir(tempfile.mkdtemp())
    Path.cwd().chmod(0o777)
    for name, text in (("nginx.conf", NGINX), ("work.py", PYTHON),
                       ("work.js", NODE)):
        Path(name).write_text(text)
    # Or the kernel lowers the rate, since emulated interrupts are slow.
    Path("/proc/sys/kernel/perf_cpu_time_max_percent").write_text("0")
    print(f"{os.uname().release}, {run('perf', '--version')}")
    print(f"{'':22}  stacks    whole    named   frames")
    for name in [known[name.lower()] for name in options.programs] or PROGRAMS:
        run("sh", "-ec", PROGRAMS[name].setup)
        ours = by_schedflow(PROGRAMS[name])
        theirs = by_perf(PROGRAMS[name], ours)
        for tool, stacks in ("schedflow", ours), ("perf", theirs):
            print(f"{name:12}{tool:10}{grade(stacks)}")
            if options.why:
                explain(stacks)
            print(end="", flush=True)


if __name__ == "__main__":
    main()
