# SPDX-License-Identifier: GPL-2.0
"""Read the guest's tasks and its one runqueue."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from . import gdb, player

_CLASSES = ("fair", "rt", "dl", "idle", "stop", "ext")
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


def _class_of(task: Any) -> str:
    """The policy would not tell: sched_ext takes over SCHED_NORMAL tasks."""
    for name in _CLASSES:
        with suppress(gdb.error):  # this kernel lacks the class
            if (player.address_of(f"{name}_sched_class")
                    == int(task["sched_class"])):
                return name
    return "?"


def _describe(task: Any) -> str:
    name = f"{task['comm'].string(errors='replace')} (tid {int(task['pid'])})"
    its_class = _class_of(task)
    text = f"{name:26} {its_class:4} prio {int(task['prio']):3}"
    if its_class == "fair":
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
