# SPDX-License-Identifier: GPL-2.0
"""Which file may include or call which. scripts/lint holds the tree to this."""

import graphlib
import re
from collections.abc import Iterator

# Lowest first. A part may use its own layer, and those before it.
LAYERS = {
    "kmod": ["include", "compat", "error text topology", "store", "events",
             "flow", "link analysis", "task", "snapshot", "options",
             "unwind/sframe", "unwind/tables", "unwind/capture", "sweeper",
             "hooks pmu", "budget", "session", "tracefs", "main"],
    "userspace": ["util", "reader/recording", "reader/kernel", "symbols/names",
                  "symbols/sframe", "analysis", "analysis/counters",
                  "analysis/compare", "views/report", "views/compare",
                  "views/page", "views/export", "views/sql",
                  "views/top", "commands"],
}
# The data that the engine's parts share. It declares no call of a higher layer.
SHARED = "kmod/task/engine.h"
SHARERS = ("flow", "link", "analysis")
# What reads a recording has to work on any machine, so it asks no kernel.
OFFLINE = re.compile(r"userspace/(analysis|views/(?!top))")
# These compile on the host, where compat/base.h is all that there is of Linux.
PORTABLE = re.compile(
    r"kmod/(task/|link/|flow/|analysis/|store/|snapshot/|options\.|error\.|"
    r"unwind/(sframe/|capture/walk))")
LINUX = re.compile(r'task_struct|^#include (<(linux|asm)/|"compat/(?!base))')
VERSION_TEST = re.compile(r"\b(LINUX_VERSION_CODE|KERNEL_VERSION)\b")

Graph = dict[str, set[str]]


def _place(name: str) -> tuple[int, str] | None:
    """The layer and the part of a file; the longest part that fits."""
    top, _, rest = name.partition("/")
    places = [(number, part) for number, parts in enumerate(LAYERS[top])
              for part in parts.split() if re.match(rf"{part}[/.]", rest)]
    return max(places, key=lambda place: len(place[1])) if places else None


def _use_fault(name: str, used: str) -> str:
    own, other = _place(name), _place(used)
    if not own or not other:
        return "give the new part a layer in scripts/layers.py"
    if OFFLINE.match(name) and other[1] == "reader/kernel":
        return "what reads a recording must not ask the kernel"
    if other[0] > own[0] and not (used == SHARED and own[1] in SHARERS):
        return f"{other[1]} lies above {own[1]}"
    return ""


def _circle(graph: Graph) -> Iterator[str]:
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        yield "a circle: " + " uses ".join(reversed(error.args[1]))


def source_faults(files: dict[str, list[str]]) -> Iterator[str]:
    """Take the lines of every C file, by its name."""
    graph: Graph = {name: set() for name in files}
    for name, lines in files.items():
        top = name.partition("/")[0]
        for number, line in enumerate(lines, start=1):
            included = re.match(r'#include "(.*)"', line)
            fault = ""
            if VERSION_TEST.search(line):
                fault = "ask the compiler instead, in kmod/compat/trials.c"
            elif PORTABLE.match(name) and LINUX.search(line):
                fault = "this file may know no more of Linux than compat/base.h"
            elif not included or top not in LAYERS:
                continue
            elif included[1].startswith(("..", "/")):
                fault = "include it from the top of its tree"
            elif (used := f"{top}/{included[1]}") in files:
                graph[name].add(used)
                fault = _use_fault(name, used)
            if fault:
                yield f"{name}:{number}: {fault}"
    yield from _circle(graph)


def call_faults(symbols: dict[str, str]) -> Iterator[str]:
    """Take what "nm --portability" says of each source file's object."""
    homes = {symbol: name for name, text in symbols.items()
             for symbol in re.findall(r"^(\S+) [BCDRT]", text, re.M)}
    graph: Graph = {name: set() for name in symbols}
    for name, text in symbols.items():
        for symbol in re.findall(r"^(\S+) U", text, re.M):
            if symbol in homes:
                graph[name].add(homes[symbol])
                if fault := _use_fault(name, homes[symbol]):
                    yield f"{name}: {symbol}: {fault}"
    yield from _circle(graph)
