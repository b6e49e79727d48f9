# SPDX-License-Identifier: GPL-2.0
"""Which tasks are traced, and how they are grouped."""

import os
import re
import shutil
import subprocess

from harness import (FILES, KERNEL, MS, Report, Skip, finish, make_cgroup, near,
                     read, record, record_workload, run, set_for_test, spawn,
                     start_recorder, stress_test, test, version_sensitive,
                     wait_for, write)
from test_conditions import report_text

PIPELINE = ["workload", "pipeline", 5, 100, 5000, 2]


@test
def command_tree():
    spawn("workload", "churn")
    report, _ = record("--", "sh", "-c", "(workload rename 2 &) | cat")
    # The orphan stays in the tree; the bystander is only a culprit.
    assert {"sh", "cat", "before", "after"} <= set(report.roles)
    assert "churn" not in report.roles
    assert any(row["culprit"] == "churn" for row in report["culprits"])


@test
def pid_with_its_descendants():
    parent = spawn("sh", "-c", "workload churn; true")
    spawn("workload", "sleeper", 10**6, 0, 0)
    report, _ = record("-p", parent.pid, "-d", "0.3s")
    assert {"sh", "churn"} <= set(report.roles) <= {"sh", "churn", "workload"}


@test
def pid_and_command():
    server = spawn("workload", "sleeper", 10**6, 0, 0)
    spawn("workload", "churn")
    report, _ = record("-p", server.pid, "--", "workload", "rename", 5)
    assert {"sleeper", "before"} <= set(report.roles)
    assert "churn" not in report.roles


def start_crowd(threads):
    set_for_test("/proc/sys/kernel/threads-max", 100000)
    crowd = spawn("prlimit", "--nproc=100000", "workload", "crowd", threads,
                  stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert crowd.stdout.readline()


@test
def bystanders_leave_room_and_keep_their_names():
    start_crowd(100)
    spawn("nice", "-n", 19, "hackbench", "-T", "-g", 1, "-f", 10, "-l", 10**9,
          stdout=subprocess.DEVNULL)
    report, _ = record("--max-tasks", 16, "--", "workload", "rename", 10)
    assert report.wakers("after")["timer"] == 20
    culprits = {row["culprit"] for row in report["culprits"]}
    assert "hackbench" in culprits and "(other)" not in culprits, culprits


@stress_test
def the_table_is_as_large_as_the_machine_needs():
    if KERNEL == "debug":
        raise Skip("under KASAN, so many threads do not fit in the guest")
    start_crowd(9000)
    report, _ = record("--", "workload", "rename", 10)
    assert report["options"]["max_tasks"] == "8192" and "after" in report.roles
    report, _ = record("-a", "--stacks", "--", "workload", "rename", 10)
    assert report.life("crowd") == 9001 * report["elapsed_ns"]
    assert "after" in report.roles


@test
def pid_in_the_callers_namespace():
    run("unshare", "--pid", "--fork", "--mount-proc", "sh", "-c",
        "workload sleeper 1000000 0 0 & "
        "schedflow record --group process -p $! -d 0.3s")
    assert "workload[2]" in Report().roles
    assert all(name.endswith("[2]") for name in Report().roles)


def converse(group, inside):
    """talker wakes listener 20 times, with one of them in the cgroup."""
    for name in ["talker", "listener"]:
        shutil.copy(shutil.which("sh"), name)
    listener = spawn("./listener", "-c", "while read l; do :; done",
                     stdin=subprocess.PIPE)
    talker = spawn("./talker", "-c", "read l; for i in $(seq 20); do "
                   "echo; sleep 0.01; done", stdin=subprocess.PIPE,
                   stdout=listener.stdin)
    listener.stdin.close()
    chosen = {"talker": talker, "listener": listener}[inside]
    (group / "cgroup.procs").write_text(str(chosen.pid))

    recorder = start_recorder("-G", group)
    talker.communicate("\n")
    listener.wait()
    return finish(recorder)


@test
def cgroup_filter_tests_the_wakee():
    group = make_cgroup("chosen")
    report = converse(group, "listener")
    assert set(report.roles) == {"listener"}
    assert report.wakers("listener")["talker"] >= 20

    report = converse(group, "talker")
    assert "talker" in report.roles and "listener" not in report.roles
    assert not report.wakers("listener")


@version_sensitive
@test
def task_that_joins_the_cgroup():
    outer = make_cgroup("outer")
    inner = make_cgroup("outer/inner")
    report, _ = record("-G", outer, "--group", "cgroup", "--", "sh", "-c",
                       f"workload rename 5 >a; echo $$ >{inner}/cgroup.procs;"
                       "exec workload rename 10")
    assert set(report.roles) == {"/outer/inner"}
    assert report.wakers("/outer/inner")["timer"] == 31


@version_sensitive
@test
def cgroup_that_is_made_again():
    outer = make_cgroup("outer")
    inner, other = make_cgroup("outer/inner"), make_cgroup("other")
    make_cgroup("other/inner")
    report, _ = record("-G", inner, "--", "sh", "-c", f"""
        rmdir {inner} {outer}; mkdir -p {inner}
        echo $$ >{other}/inner/cgroup.procs; workload jobs 1
        echo $$ >{inner}/cgroup.procs; workload rename 5""")
    assert report.wakers("after")["timer"] == 10
    assert "job-parse" not in report.roles


@version_sensitive
@test
def a_sleeper_counts_from_its_move_into_the_cgroup():
    group = make_cgroup("chosen")
    sleeper = spawn("cat", stdin=subprocess.PIPE)
    report, _ = record("-G", group, "--", "sh", "-c", "sleep 1; "
                       f"echo {sleeper.pid} >{group}/cgroup.procs; sleep 0.5")
    assert 500 * MS < report.life("cat") < report["elapsed_ns"] - 1000 * MS


@test
def an_exec_starts_a_new_family():
    report, _ = record("--role", "main=sleep@depth=0,worker=sleep@depth=1",
                       "--", "sh", "-c", "sleep 0.01; true")
    assert "main" in report.roles and "worker" not in report.roles


@test
def rules_on_several_lines():
    set_for_test("options/roles", "")
    run("bash", "-c", f"printf 'a=before\\r\\nb=after, c=x\\n' "
        f">{FILES}/options/roles; echo d=y >>{FILES}/options/roles")
    assert read("options/roles") == "a=before,b=after,c=x,d=y\n"
    report, _ = record_workload("rename", 2,
                                options=["--role", "a=before\n b=after"])
    assert report.wakers("a")["timer"] and report.wakers("b")["timer"]


@version_sensitive
@test
def long_cgroup_paths_stay_apart():
    groups = [make_cgroup(name + "x" * 100) for name in "ab"]
    report, _ = record("--group", "cgroup", "--", "sh", "-c", "".join(
        f"echo $$ >{group}/cgroup.procs; sleep 0.01;" for group in groups))
    for group in groups:
        assert any(name.startswith(f"#{group.stat().st_ino}...xxx")
                   for name in report.roles), report.roles


@test
def grouping():
    def roles(kind):
        return set(record_workload(*PIPELINE[1:],
                                   options=["--group", kind])[0].roles)

    stages = {"workload", "source", "decode", "filter", "sink"}
    assert roles("folded") - {"hog"} == stages | {"hog-*"}
    assert roles("name") - {"hog"} == stages | {"hog-0", "hog-1"}
    process, = roles("process")
    assert re.fullmatch(r"workload\[\d+\]", process)
    assert len({name.split("[")[1] for name in roles("thread")}) == 7
    assert roles("cgroup") == {"/"}


@test
def hostile_names_stay_text():
    names = [b"a\nb\x1b[31m", b"timer", b"x > y", b"\xff\xfe\"", b"(idle)"]
    for name in names:
        os.symlink(shutil.which("workload"), name)
    recorder = start_recorder("-p", os.getpid(), "--group", "name")
    for name in names:
        subprocess.run([b"./" + name, "rename", "1"], check=True,
                       stdout=subprocess.DEVNULL)
    report = finish(recorder)

    assert {r"a\x0ab\x1b[31m", "task:timer", "task:(idle)", "x > y",
            r'\xff\xfe"'} <= set(report.roles), report.roles
    texts = [read(name) for name in ["roles", "edges", "flows", "histograms"]]
    for text in texts + [run("schedflow", "report", "--all").stdout]:
        assert re.fullmatch(r"[ -~\n]*", text), text
        assert r"a\x0ab\x1b[31m" in text
    assert r"x \x3e y" in read("flows")


@test
def full_tables_keep_the_totals():
    script = ("import os, resource, time\n"
              "for i in range(400):\n"
              "    open('/proc/self/comm', 'w').write(f'n{i}x')\n"
              "    time.sleep(0.001)\n"
              "sleeps = resource.getrusage(resource.RUSAGE_SELF).ru_nvcsw\n"
              "os.write(1, b'{\"sleeps\": %d}' % sleeps)\n"
              "os._exit(0)\n")
    report, own = record("--memory", "4M", "--max-tasks", 256, "--culprit-min",
                         0, "--group", "name", "--", "python3", "-c", script,
                         lossless=False)
    assert report["lost"]["other_roles"] and report["lost"]["other_flows"]
    report.check_sums()
    assert report["memory_bytes"] <= 4 << 20
    near(sum(edge["count"] for edge in report["edges"]), own["sleeps"],
         "wakeups")
    assert "raise --memory from 4M" in report_text()


@test
def full_task_table_is_counted():
    set_for_test("options/max_tasks", 16)
    write("enable", 1)
    run("hackbench", "-g", 1, "-l", 10)
    wait_for(lambda: "WITH LOSSES" in read("roles"), "the loss to show")
    assert re.search(r"^lost +untracked_events +[1-9].*raise max_tasks",
                     read("stats"), re.M)


@test
def the_cure_for_a_full_task_table_works():
    command = "--", "hackbench", "-g", 1, "-l", 1
    record("--max-tasks", 16, *command, lossless=False)
    assert "raise --max-tasks from 16" in report_text()
    record("--max-tasks", 20000, *command)
