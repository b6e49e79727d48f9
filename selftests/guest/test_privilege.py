# SPDX-License-Identifier: GPL-2.0
"""What a user without privilege cannot do, and what nobody gets to see."""

import os
import re
import shutil
import struct
from pathlib import Path

import fuse
from harness import (FILES, MODULE, TRACING, defer, lockdown_test, note,
                     one_cpu, read, run, set_for_test, start_recorder, test,
                     unload, version_sensitive, wait_for, write)
from stacks import (MAIN, Stacks, count, fresh_copy, need_filesystem,
                    record_stacks)
from test_stacks_lifecycle import finish

SMALL = ["--memory", "8M", "--max-tasks", 512]
LOADS_PER_USER = 32
SERVE = 3


def as_user(user):
    return ["setpriv", "--reuid", user, "--regid", user, "--clear-groups"]


def intruder(*arguments, user=fuse.NOBODY):
    script = shutil.copy(Path(__file__).with_name("intruder.py"), ".")
    return [*as_user(user), "python3", script, *arguments]


@test
def no_file_opens_for_a_user():
    write("enable", 1)
    files = [path for path in FILES.rglob("*") if path.is_file()]
    # Even where tracefs is open to all, and for root of a user namespace.
    for path in TRACING, FILES, FILES / "options", *files:
        defer(path.chmod, path.stat().st_mode)
        path.chmod(0o777)
    for prefix in [], ["unshare", "--map-root-user"]:
        for how in "<", ">":
            said = run(*as_user(fuse.NOBODY), *prefix, "sh", "-c",
                       f'for file; do true {how}"$file"; done; true', "sh",
                       *files).stderr
            assert said.count("not permitted") == len(files) >= 39, said


def is_kernel_address(word):
    return (0xffff000000000000 <= word < 0xffffffff00000000
            or 0xffffffff80000000 <= word < 0xffffffffff000000)


def addresses_in(data):
    words = [word for word, in
             struct.iter_unpack("Q", data[:len(data) // 8 * 8])]
    words += [int(text, 16) for text in re.findall(rb"ffff[0-9a-f]{12}", data)]
    words += map(int, re.findall(rb"\b18\d{18}\b", data))
    return {hex(word) for word in words if is_kernel_address(word)}


def payloads(recording):
    """Without the frames' headers, whose checksums can look like anything."""
    data, at, found = Path(recording).read_bytes(), 16, b""
    while at < len(data):
        size, = struct.unpack_from("4xI", data, at)
        found += data[at + 16:at + 16 + size]
        at += 16 + size
    assert at == len(data)
    return found


@version_sensitive
@test
def no_kernel_address_leaves():
    with open("/proc/kallsyms", "rb") as symbols:
        own = next(line for line in symbols if b" T schedule\n" in line)
    assert addresses_in(own)
    assert addresses_in(struct.pack("Q", int(own.split()[0], 16)))

    set_for_test(TRACING / "events/schedflow/enable", 1, 0)
    report = record_stacks(
        "-a", "--stacks=0", "--profile=499", "--decisions", "--counters",
        "page-faults", "--slow", "100us", "--", "workload", "pipeline", 10, 500,
        5000, 1, lossless=False)
    assert any(stack.kernel for stack in report.stacks) and report["events"]
    assert not addresses_in(payloads("schedflow.sf"))
    for path in (TRACING / "trace",
                 *(path for path in FILES.iterdir()
                   if path.name not in ("options", "tables"))):
        data = Path(path).read_bytes()
        assert not addresses_in(data), (path, addresses_in(data))


@test
def many_files_stay_within_the_budget():
    def record(*options):
        report = record_stacks("--stacks=1ms", "--no-convert", *options, "--",
                               *intruder("memory", 1000), lossless=False)
        known = count(stack for stack in report.stacks if stack.user
                      and "memfd:code" in (stack.user[0]["file"] or ""))
        refused = report["lost"]["refused_files"]
        note(f"{known} sleeps in known files, {refused} refused")
        return known, refused

    one_cpu()
    known, refused = record(*SMALL)
    assert refused and known + refused >= 1000 and known < 900
    assert re.search("refused_files.*raise memory", read("stats"))
    known, refused = record("--memory", "16M", "--max-tasks", 512)
    assert known >= 1000 and not refused


@test
def users_take_turns_at_the_converter():
    """Two who come back as soon as they are served leave a third its turns."""
    def next_user():
        """By the owner of the file; libraries and programs are root's."""
        while True:
            fd = struct.unpack("8xi4x", tables.read(16))[0]
            if fd >= 0:
                user = os.fstat(fd).st_uid
                os.close(fd)
                if user:
                    return user

    patient, *eager = 1001, 1002, 1003
    set_for_test("options/stacks", "1ms")
    write("enable", 1)
    run(*intruder("memory", 1))  # so that only its own files are new
    with open(FILES / "tables", "r+b", buffering=0) as tables:
        os.set_blocking(tables.fileno(), False)
        tables.write(struct.pack("I36x", SERVE))
        run(*intruder("memory", 9, user=patient))
        for user in eager:
            run(*intruder("memory", 1, user=user))
        served = []
        for _ in range(9):
            served.append(next_user())
            if served[-1] in eager:
                run(*intruder("memory", 1, user=served[-1]))
    assert served.count(patient) >= 3 and set(eager) < set(served), served


@test
def a_silent_fuse_server_stalls_only_its_user():
    need_filesystem("fuse")
    mount = fuse.SilentMount("silent")
    defer(mount.close)
    common = ["-p", os.getpid(), "--stacks=15ms", "--table-wait", "3s"]

    # The converter is not held up.
    recorder = start_recorder(*common)
    run(*intruder("silent", LOADS_PER_USER + 8))
    run(fresh_copy("chains"), "in_sleep")
    report = finish(recorder, lossless=False)
    assert all(stack.ends_with(MAIN) for stack in report.sleeps("in_sleep"))
    assert report["lost"]["refused_files"] >= 8
    assert mount.unanswered == [fuse.READ] * LOADS_PER_USER, mount.unanswered

    # Nor is the reader of files' own tables, in that session or a later one.
    report = record_stacks("--stacks=15ms", "--no-convert", "--",
                           fresh_copy("native"))
    naps = report.of("sleep", "native", through="nap")
    assert [stack.end for stack in naps] == ["complete"], naps
    run("schedflow", "sframe", "--forget")

    assert "in use" in run("rmmod", "schedflow", status=1).stderr
    mount.close()
    unload()


@test
def sleeping_walks_stay_within_the_budget():
    need_filesystem("fuse")
    mount = fuse.SilentMount("silent")
    defer(mount.close)
    run("schedflow", "record", "--stacks=15ms", "--table-wait", "5s", *SMALL,
        "--", *intruder("silent", LOADS_PER_USER))
    report = Stacks(lossless=False)
    refused = report["lost"]["refused_walks"]
    note(f"{refused} walks refused, {len(mount.unanswered)} asleep")
    assert refused and 10 <= len(mount.unanswered) < LOADS_PER_USER
    mount.close()
    wait_for(lambda: read("/sys/module/schedflow/refcnt") == "0\n", "the loads")


@lockdown_test
def lockdown_is_refused_clearly():
    """It cannot be undone, so this test has a guest to itself."""
    def record():
        return run("schedflow", "record", "-f", "--", "true", status=None)

    lockdown = Path("/sys/kernel/security/lockdown")
    unload()
    lockdown.write_text("integrity")
    done = record()
    if Path("/sys/module/module/parameters/sig_enforce").exists():
        assert done.returncode == 125 and "sign" in done.stderr, done.stderr
    else:
        assert done.returncode == 0, done.stderr
    note(done.stderr)

    lockdown.write_text("confidentiality")
    done = record()
    assert done.returncode == 125 and "lockdown=integrity" in done.stderr
    assert "forbids tracing" in run("schedflow", "check", status=2).stdout
    if FILES.exists():
        assert "not permitted" in run("cat", FILES / "roles", status=1).stderr
        unload()
        run("insmod", MODULE, status=1)
        assert "lockdown forbids tracefs" in run("dmesg").stdout
