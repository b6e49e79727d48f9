# SPDX-License-Identifier: GPL-2.0
"""Find the kernel's complaints in its console log."""

import re

_COMPLAINT = re.compile(
    r"\b(WARNING:|BUG:|UBSAN:|Oops|kernel BUG at|Kernel panic|Internal error:"
    r"|general protection fault|Unable to handle kernel|Call [Tt]race:"
    r"|INFO: .*(stall|blocked for more|non-static key))")
_END_OF_TRACE = "---[ end trace"
_LINES_OF_CONTEXT = 3
_COMMAND_STARTS = "vm: the command starts"  # init's words


def _is_known_kernel_bug(trace: list[str]) -> bool:
    """Recognise 6.12's warning when BPF leaves a module's tracepoint.

    bpf_put_raw_tracepoint() looks the module up without the protection
    that __module_address() asserts under lockdep.
    """
    return bool(re.search(r"WARNING: .* __module_address\b", trace[0])
                and any("bpf_put_raw_tracepoint" in line for line in trace)
                and not any(re.search(r"WARNING:|BUG:|UBSAN:|Oops", line)
                            for line in trace[1:]))


def complaints(log: str) -> tuple[list[str], bool]:
    """Return the log from its first complaint on, or nothing if all is well.

    The second value tells whether the known warning was passed over.
    """
    lines = log.splitlines()
    excused_until = -1
    for start, line in enumerate(lines):
        if start <= excused_until or not _COMPLAINT.search(line):
            continue
        end = next((number for number in range(start, len(lines))
                    if _END_OF_TRACE in lines[number]), start)
        if not _is_known_kernel_bug(lines[start:end + 1]):
            first = max(start - _LINES_OF_CONTEXT, excused_until + 1)
            return lines[first:], excused_until >= 0
        excused_until = end
    return [], excused_until >= 0


def is_stale_breakpoint(log: str) -> bool:
    """Tell whether the first trouble is a trap on an int3 that is not there.

    The kernel patches its code through an int3, and QEMU can keep its
    translation of that after another CPU has replaced it.
    """
    oops = re.search(r"^.*\bint3: 0000 \[#1\]", log, re.M)
    if not oops or complaints(log[:oops.start()])[0]:
        return False
    trapped_on = re.search(r"Code: .*?(\w\w) <", log[oops.end():])
    return bool(trapped_on and trapped_on[1] != "cc")


def has_booted(log: str) -> bool:
    return _COMMAND_STARTS in log


def stalled_at_boot(log: str) -> bool:
    """Tell whether the first trouble is an RCU stall before the command.

    An emulated CPU can lose its timer while it boots. The guest then crawls
    until its timeout, and nothing of ours has been loaded.
    """
    boot = log.partition(_COMMAND_STARTS)[0]
    stall = re.search(r"^.*INFO: rcu_\w+ .*stall", boot, re.M)
    return bool(stall and not complaints(boot[:stall.start()])[0])
