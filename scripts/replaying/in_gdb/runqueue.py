# SPDX-License-Identifier: GPL-2.0
"""Read the guest's tasks and its one runqueue."""

from collections.abc import Iterator
from typing import Any

from . import gdb, player

_POLICIES = {0: "normal", 1: "fifo", 2: "rr", 3: "batch", 5: "idle",
             6: "deadline", 7: "ext"}
_FAIR_POLICIES = ("normal", "batch", "idle")
# Of struct sched_entity. Older kernels have only the first.
_FAIR_FIELDS = ("vruntime", "deadline", "vlag", "sched_delayed")


def pointer(struct: str, address: int) -> Any:
    return gdb.parse_and_eval(f"(struct {struct} *){address:#x}")


def members(head: Any, struct: str, link: str) -> Iterator[Any]:
    """Walk a struct list_head."""
    offset = int(pointer(struct, 0)[link].address)
    node = head["next"]
    while node != head.address:
        yield pointer(struct, int(node) - offset)
        node = node["next"]


def tasks() -> Iterator[Any]:
    first = pointer("task_struct", player.address_of("init_task"))
    for process in members(first["tasks"], "task_struct", "tasks"):
        yield from members(process["signal"]["thread_head"], "task_struct",
                           "thread_node")


def of_cpu() -> Any:
    try:
        offset = int(gdb.parse_and_eval("*(unsigned long *)&__per_cpu_offset"))
    except gdb.error:
        offset = 0  # without CONFIG_SMP
    return pointer("rq", (player.address_of("runqueues") + offset) % (1 << 64))


def name_of(task: Any) -> str:
    return f"{task['comm'].string(errors='replace')} (tid {int(task['pid'])})"


def _describe(task: Any) -> str:
    policy = _POLICIES.get(int(task["policy"]), "unknown")
    text = f"{name_of(task):28} {policy:8} prio {int(task['prio']):3}"
    if policy in _FAIR_POLICIES:
        entity = task["se"]
        text += "".join(f"  {field} {int(entity[field])}"
                        for field in _FAIR_FIELDS
                        if field in entity.type.keys())
    return text


def show() -> None:
    running = of_cpu()["curr"]
    print(f"running  {_describe(running)}")
    for task in tasks():
        if int(task["on_rq"]) and task != running:
            print(f"queued   {_describe(task)}")
