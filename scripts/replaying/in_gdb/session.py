# SPDX-License-Identifier: GPL-2.0
"""What gdb does for worst.py, from attaching to handing over to the user."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from guest.host import Failure
from guest.verdict import COULD_NOT_RUN

from .. import emulator, say
from ..target import Target
from . import gdb, orc, player, runqueue, search

_STOPPED = {
    search.WAKEUP: "Stopped at the wakeup that began its longest wait.",
    search.SWITCH_OUT: "No wakeup began its longest wait. Stopped at the "
                       "switch that took its CPU.",
    None: "It was already busy or waiting when this work came. Stopped where "
          "the hop began.",
}
_HINTS = ("$task is the task that waits, and $rq the runqueue. Try runqueue, "
          "bt, nexti and reverse-stepi.")


class _Runqueue(gdb.Command):  # type: ignore[misc]
    """List the running task, and the others on the runqueue."""

    def invoke(self, arguments: str, from_terminal: bool) -> None:
        runqueue.show()


def _attach(job: Any, scratch: Path) -> None:
    kernel, *others = job["symbol_files"]
    for command in (
            "set confirm off", "set pagination off",
            "set debuginfod enabled off", "set remotetimeout 120",
            # A vmlinux may name scripts, which gdb would refuse at length.
            "set auto-load python-scripts off",
            f'file "{kernel}"',
            *(f'add-symbol-file "{path}"' for path in others),
            "set language c", "set suppress-cli-notifications on",
            f"target remote {scratch / emulator.SOCKET}"):
        gdb.execute(command, to_string=True)


@contextmanager
def _silence() -> Iterator[None]:
    """gdb takes each pause of QEMU's for a SIGINT, and would say so."""
    stdout = os.dup(1)
    with open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), 1)
    try:
        yield
    finally:
        gdb.flush()
        os.dup2(stdout, 1)
        os.close(stdout)


def save_boot(job: Any) -> None:
    player.run_to([player.address_of("ksys_sync")])  # see in-guest
    player.save(emulator.BOOTED)
    # Unlike a detach, this does not let the guest run on.
    gdb.execute("disconnect", to_string=True)


def go_to_wait(job: Any) -> None:
    target = Target(**job["target"])
    print(target.story, flush=True)
    with _silence():
        event = search.go_to(target, job["icount_shift"])
    orc.install()
    _Runqueue("runqueue", gdb.COMMAND_STATUS)
    gdb.set_convenience_variable("rq", runqueue.of_cpu())
    gdb.set_convenience_variable("task", next(
        (task for task in runqueue.tasks() if int(task["pid"]) == target.tid),
        None))

    print(_STOPPED[event.kind if event else None])
    print(f"Instruction {player.position()}, at "
          f"{gdb.format_address(player.register('pc'))}")
    runqueue.show()
    print(_HINTS)
    gdb.execute("set suppress-cli-notifications off")
    if not gdb.selected_frame().find_sal().symtab:
        gdb.execute("set disassemble-next-line on")


def run(step: Callable[[Any], None], scratch: str) -> None:
    """After a failure, a prompt at the wrong place would only mislead."""
    try:
        job = json.loads(Path(scratch, "job.json").read_text())
        _attach(job, Path(scratch))
        step(job)
    except (Exception, KeyboardInterrupt) as error:
        is_expected = isinstance(error, (Failure, gdb.error))
        say(str(error) if is_expected else repr(error))
        gdb.execute(f"quit {COULD_NOT_RUN}")
