# SPDX-License-Identifier: GPL-2.0
"""Which file may include which. scripts/lint holds the tree to this."""

import re
from collections.abc import Iterator

# Lowest first. A part may include its own layer, and those before it.
LAYERS = {
    "kmod": ["include", "compat", "error", "agg", "flow", "options", "unwind",
             "hooks pmu", "budget", "session", "tracefs", "main"],
    "userspace": ["util", "commands", "recording", "kernel", "counters",
                  "names", "sframe", "report", "compare", "page", "export",
                  "record", "top", "check", "bench", "main"],
}
# What reads a recording has to work on any machine, so it asks no kernel.
OFFLINE = ("recording", "report", "compare", "page", "export")
# These compile on the host, where compat/base.h is all that there is of Linux.
PORTABLE = re.compile(
    r"kmod/(flow/|agg/|options\.|error\.|unwind/(sframe|walk|elf\.))")
LINUX = re.compile(r'task_struct|^#include (<(linux|asm)/|"compat/(?!base))')
VERSION_TEST = re.compile(r"\b(LINUX_VERSION_CODE|KERNEL_VERSION)\b")


def _part(path: str) -> str:
    return re.split(r"[/.]", path)[0]


def _layer(top: str, part: str) -> int | None:
    return next((number for number, parts in enumerate(LAYERS[top])
                 if part in parts.split()), None)


def _include_fault(name: str, included: str, is_command: bool) -> str:
    top, _, rest = name.partition("/")
    if included.startswith(("..", "/")):
        return "include it from the top of its tree"
    if top not in LAYERS or "/" not in included and (
            _layer(top, _part(included)) is None or "include" in name):
        return ""
    own, other = _layer(top, _part(rest)), _layer(top, _part(included))
    if own is None or other is None:
        return "give the new part a layer in scripts/layers.py"
    if _part(rest) in OFFLINE and _part(included) == "kernel":
        return "what reads a recording must not ask the kernel"
    # The file that defines a command puts any parts together.
    if other > own and not is_command:
        return f"{_part(included)} lies above {_part(rest)}"
    return ""


def faults(name: str, lines: list[str]) -> Iterator[str]:
    is_command = any(line.startswith("const struct command ") for line in lines)
    for number, line in enumerate(lines, start=1):
        fault = ""
        if VERSION_TEST.search(line):
            fault = "ask the compiler instead, in kmod/compat/trials.c"
        elif PORTABLE.match(name) and LINUX.search(line):
            fault = "this file may know no more of Linux than compat/base.h"
        elif (match := re.match(r'#include "(.*)"', line)) and (
                not name.startswith("selftests/")):
            fault = _include_fault(name, match[1], is_command)
        if fault:
            yield f"{name}:{number}: {fault}"
