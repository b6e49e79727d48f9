# SPDX-License-Identifier: GPL-2.0
"""Build with the sanitizers, and run the host's tests under pytest."""

import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from xml.etree import ElementTree

from guest.host import CHECKOUT, CPUS, JOBS

from . import SELFTESTS
from .tally import Tally, gist, say

LABEL = "host"
# A test that takes this long has its stack printed.
SUSPICIOUS_S = 600


def _relay(command: list[str | Path], label: str = LABEL,
           **variables: str) -> int:
    with subprocess.Popen(command, cwd=CHECKOUT, env=os.environ | variables,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, text=True,
                          errors="replace") as process:
        assert process.stdout
        for line in process.stdout:
            say(label, line.rstrip("\n"))
    return process.returncode


def _build(out: Path) -> int:
    make = ["make", "-s", JOBS, "-C"]
    return (_relay([*make, CHECKOUT / "userspace", "SANITIZE=1",
                    "WERROR=1", f"OBJ={out}/command", f"OUT={out}"])
            or _relay([*make, SELFTESTS / "host/engine", f"OUT={out}/engine"]))


def _count(report: Path, tally: Tally) -> None:
    """A test that also fails in its clean-up is listed twice."""
    outcomes: dict[str, list[ElementTree.Element]] = {}
    for case in ElementTree.parse(report).iter("testcase"):
        name = f"{case.get('classname')}.{case.get('name')}".lstrip(".")
        outcomes.setdefault(name, []).extend(case)
    for name, parts in outcomes.items():
        faults = [part for part in parts if part.tag in ("failure", "error")]
        skips = [part for part in parts if part.tag == "skipped"]
        if faults:
            tally.fail(name, gist((faults[0].text or "").splitlines()))
        elif skips:
            tally.skip(name, skips[0].get("message", ""))
        else:
            tally.passed += 1


def run_pytest(folder: Path, out: Path, chosen: str, tally: Tally) -> None:
    """chosen is an expression for pytest's -k, or empty for every test."""
    # Debian's has this name too, which another Python in PATH does not hide.
    pytest = shutil.which("pytest-3") or shutil.which("pytest")
    if not pytest:
        tally.fail("pytest is not installed; run scripts/setup", [])
        return
    report = out / "report.xml"
    # A file's tests share what they build, so they stay with one worker.
    status = _relay(
        [pytest, "-q", f"--numprocesses={CPUS}", "--dist=loadfile",
         "-p", "no:cacheprovider", "-o", f"faulthandler_timeout={SUSPICIOUS_S}",
         "--tb=native", "--durations=5", f"--junitxml={report}",
         f"--basetemp={out}/pytest", f"--rootdir={folder}",
         "-k", chosen, folder], tally.label,
        SCHEDFLOW=f"{out}/schedflow", SCHEDFLOW_ENGINE=f"{out}/engine",
        PYTHONDONTWRITEBYTECODE="1",
        # By default a finding gives 1, which compare gives for a regression.
        ASAN_OPTIONS="exitcode=99", UBSAN_OPTIONS="exitcode=99")
    if report.exists():
        _count(report, tally)
    # Status 1 only repeats that a test failed. Any other is pytest's own.
    if status != bool(tally.failures):
        tally.fail(f"pytest ended with status {status} after {tally.ran} "
                   "tests", [])


def run(chosen: str) -> Tally:
    tally, started = Tally(LABEL), time.monotonic()
    with tempfile.TemporaryDirectory() as out:
        status = _build(Path(out))
        tally.setup_seconds = time.monotonic() - started
        if status:
            tally.fail(f"the build ended with status {status}", [])
        else:
            run_pytest(SELFTESTS / "host", Path(out), chosen, tally)
    tally.seconds = time.monotonic() - started
    return tally
