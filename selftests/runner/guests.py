# SPDX-License-Identifier: GPL-2.0
"""Run the kselftests in one guest, and read its KTAP."""

import re
import subprocess
import time
from argparse import Namespace

from guest.host import CHECKOUT
from guest.verdict import EMULATOR_FAILED

from . import SELFTESTS
from .plan import Guest
from .tally import Tally, gist, say

# A guest that hangs must not hold up a run until its total timeout.
BOOT_TIMEOUT_S = 300
IDLE_TIMEOUT_S = 600
MOST_BOOTS = 3
RESULT = re.compile(r"(not )?ok \d+ (.*?)(?: # SKIP (.*))?")


def _timeouts(guest: Guest, wanted: Namespace) -> list[str]:
    torture = 60 * wanted.minutes if guest.kind == "torture" else 0
    options = [f"--timeout={3600 + torture}"]
    if guest.kind != "many":
        options.append(f"--boot-timeout={BOOT_TIMEOUT_S}")
    # Only the tests of --all are known to be this quick.
    if guest.is_part_of_all and not wanted.names:
        options.append(f"--idle-timeout={IDLE_TIMEOUT_S + torture}")
    return options


def _boot(guest: Guest, wanted: Namespace) -> tuple[Tally, bool]:
    """Return the results, and whether only QEMU has spoilt them."""
    tally, started = Tally(guest.label), time.monotonic()
    plan, last = None, ""
    since_result: list[str] = []
    with subprocess.Popen(
            [CHECKOUT / "scripts/vm", *guest.options,
             *_timeouts(guest, wanted), "--", "env",
             f"SCHEDFLOW_MINUTES={wanted.minutes}",
             f"SCHEDFLOW_SEED={wanted.seed}", "python3", "-B",
             SELFTESTS / "guest/run.py", "--guest", guest.kind,
             *(wanted.names or guest.selection)],
            cwd=CHECKOUT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
            text=True, errors="replace") as vm:
        assert vm.stdout
        for line in vm.stdout:
            line = line.rstrip("\n")
            say(guest.label, line)
            if match := RESULT.fullmatch(line):
                if match[1]:
                    tally.fail(line, gist(since_result))
                elif match[3]:
                    tally.skip(match[2], match[3])
                else:
                    tally.passed += 1
                since_result, last = [], f"; the last was: {line}"
            elif match := re.fullmatch(r"1\.\.(\d+)", line):
                plan = int(match[1])
                tally.setup_seconds = time.monotonic() - started
            else:
                since_result.append(line)

    is_worth_a_try = vm.returncode == EMULATOR_FAILED and not tally.failures
    # Status 1 only repeats that a test failed. Any other is the guest's own.
    if plan != tally.ran or vm.returncode != bool(tally.failures):
        tally.fail(f"status {vm.returncode} after {tally.ran} of {plan} "
                   f"tests{last}", since_result[:8] + since_result[8:][-2:])
    elif not plan and not wanted.names:
        tally.fail("no test is meant for this guest", [])
    return tally, is_worth_a_try


def run(guest: Guest, wanted: Namespace) -> Tally:
    """The time is that of all its boots, the results are the last one's."""
    started, setup_seconds = time.monotonic(), 0.0
    for boots in range(1, MOST_BOOTS + 1):
        if boots > 1:
            say(guest.label, "starting again, as vm advises")
        tally, is_worth_a_try = _boot(guest, wanted)
        setup_seconds += tally.setup_seconds
        if not is_worth_a_try:
            break
    tally.boots, tally.setup_seconds = boots, setup_seconds
    tally.seconds = time.monotonic() - started
    return tally
