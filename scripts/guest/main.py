# SPDX-License-Identifier: GPL-2.0
"""The steps of scripts/vm, in order."""

import argparse
import os
import signal
import sys
import time
from pathlib import Path

from . import (build, cache, initramfs, kernels, options, qemu, roots,
               schedulers, shares, verdict)
from .host import CHECKOUT, Failure, say
from .timeouts import Timeouts


def environment_of(machine: qemu.Machine) -> dict[str, str]:
    environment = {
        "PATH": f"{initramfs.BIN}:/usr/sbin:/usr/bin",
        "HOME": "/root",
        "LANG": "C.UTF-8",
        "PYTHONDONTWRITEBYTECODE": "1",
        "SCHEDFLOW_BIN": initramfs.BIN,
        "SCHEDFLOW_VM_KERNEL": machine.kernel.name,
    }
    if machine.icount_shift is not None:
        environment["SCHEDFLOW_VM_ICOUNT"] = str(machine.icount_shift)
    return environment


def _new_log() -> Path:
    name = time.strftime(f"%Y%m%d-%H%M%S-{os.getpid()}.log")
    return cache.folder("logs") / name


def _run(wanted: argparse.Namespace) -> int:
    if not wanted.prepare:
        shares.check_visible(CHECKOUT)
        shares.check_visible(Path.cwd())
    kernel = kernels.find(wanted.kernel)
    if wanted.kvm and kernel.architecture != "amd64":
        raise Failure("an arm64 guest can only be emulated; drop --kvm")
    root = roots.guest(kernel.suite, kernel.architecture, wanted.packages)
    programs = build.build(kernel, wanted.parts)
    programs |= schedulers.build(kernel, wanted.schedulers)
    if wanted.prepare:
        return 0

    machine = qemu.Machine(kernel, wanted.cpus, wanted.memory, wanted.icount,
                           wanted.kvm, " ".join(wanted.append),
                           wanted.topology, wanted.nodes, wanted.cpu_model,
                           wanted.plugin)
    shared = shares.plan(kernel, root)
    archive = initramfs.pack(kernel, root, programs, shared,
                             environment_of(machine), wanted.command)
    timeouts = Timeouts(wanted.timeout, wanted.boot_timeout,
                        wanted.idle_timeout)
    log: Path = wanted.console or _new_log()
    keep_log = wanted.console is not None
    try:
        outcome = qemu.boot(machine, archive, shared, log, timeouts)
        result = verdict.judge(outcome, log.read_text(errors="replace"),
                               timeouts)
        if result.problem:
            keep_log = True
            sys.stderr.writelines(f"{line}\n" for line in result.evidence)
            say(result.problem)
            say(f"the console log is {log}")
        return result.status
    finally:
        if not keep_log:
            log.unlink(missing_ok=True)


def main() -> int:
    os.umask(0o022)  # the guest's unprivileged user reads the cache too
    try:
        return _run(options.parse(sys.argv[1:]))
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:
        # Python would trip over the same pipe again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except (Failure, OSError) as failure:
        say(str(failure))
        return verdict.COULD_NOT_RUN
