# SPDX-License-Identifier: GPL-2.0
"""Run the kselftests, and print KTAP. It loads the module: guests only."""

import argparse
import importlib
import os
import signal
import sys
import tempfile
import time
import traceback
from pathlib import Path

import harness

TIMEOUT_S = 2400  # the debug kernel's 100 rounds, on a busy host


def on_alarm(*_):
    raise TimeoutError(f"the test took over {TIMEOUT_S} s")


def run_one(test):
    """Return whether it passed, and the directive for its result line."""
    signal.alarm(TIMEOUT_S)
    try:
        with tempfile.TemporaryDirectory() as folder, harness.fresh_state():
            os.chmod(folder, 0o755)
            os.chdir(folder)
            test()
    except harness.Skip as skip:
        return True, f" # SKIP {skip}"
    except Exception:
        harness.note(traceback.format_exc())
        return False, ""
    finally:
        signal.alarm(0)
        os.chdir("/")
    return True, ""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--guest", default="counted",
                        choices=sorted(harness.GUESTS),
                        help="run the tests for this kind of guest")
    parser.add_argument("--version-sensitive", action="store_true",
                        help="only the tests that are marked so")
    parser.add_argument("--without", action="append", default=[],
                        help="leave out the tests whose name has this")
    parser.add_argument("names", nargs="*")
    wanted = parser.parse_args()
    if "SCHEDFLOW_VM_KERNEL" not in os.environ:
        parser.error("this loads the module; run it through scripts/vm")

    # Importing is slow under the sanitizers. Some guests have only one file.
    here = Path(__file__).parent
    for path in sorted(list(here.glob(f"test_{wanted.guest}.py"))
                       or here.glob("test_*.py")):
        importlib.import_module(path.stem)
    tests = {
        name: test for name, (test, guests) in harness.TESTS.items()
        if wanted.guest in guests
        and (test in harness.VERSION_SENSITIVE or not wanted.version_sensitive)
        and not any(part in name for part in wanted.without)
        and any(part in name for part in wanted.names or [""])}

    signal.signal(signal.SIGALRM, on_alarm)
    print(f"KTAP version 1\n1..{len(tests)}", flush=True)
    failures = 0
    for number, (name, test) in enumerate(tests.items(), start=1):
        start = time.monotonic()
        passed, directive = run_one(test)
        failures += not passed
        print(f"{'' if passed else 'not '}ok {number} {name}"
              f"{directive or f' # {time.monotonic() - start:.1f} s'}",
              flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
