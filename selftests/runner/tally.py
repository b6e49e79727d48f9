# SPDX-License-Identifier: GPL-2.0
"""Count the results of a run, and print its ending."""

import re
from dataclasses import dataclass, field

WIDEST_REASON = 400


@dataclass
class Tally:
    """Of the host's tests, or of one guest's."""

    label: str
    passed: int = 0
    skips: list[str] = field(default_factory=list)
    failures: list[list[str]] = field(default_factory=list)
    seconds: float = 0
    # The part before the first test: downloads, builds and a boot.
    setup_seconds: float = 0
    boots: int = 0

    @property
    def ran(self) -> int:
        return self.passed + len(self.skips) + len(self.failures)

    def skip(self, name: str, reason: str) -> None:
        self.skips.append(f"SKIPPED [{self.label}] {name}: {reason}")

    def fail(self, name: str, reasons: list[str]) -> None:
        self.failures.append([f"FAILED [{self.label}] {name}", *(
            f"    {reason[:WIDEST_REASON]}" for reason in reasons)])


def say(label: str, line: str) -> None:
    # In one write, or the lines of two jobs could run into each other.
    print(f"[{label}] {line}\n", end="", flush=True)


def gist(lines: list[str]) -> list[str]:
    """Return a traceback's place in the test, and its end."""
    places = [line for line in lines if re.search(r'File ".*/test_', line)]
    said = [line for line in lines if line.strip("# ^~")]
    return [line.strip("# ") for line in places[-1:] + said[-2:]]


def show(tallies: list[Tally], seconds: float) -> None:
    """Repeat the skips and failures, which are lost among the results."""
    print(f"\n{'':18}{'tests':>6}{'time':>9}{'setup':>9}{'restarts':>10}")
    for tally in tallies:
        if tally.seconds:
            restarts = tally.boots - 1 if tally.boots else ""
            print(f"{tally.label:18}{tally.ran:6}{tally.seconds:7.0f} s"
                  f"{tally.setup_seconds:7.0f} s{restarts:10}".rstrip())
    print()

    skips = [line for tally in tallies for line in tally.skips]
    failures = [lines for tally in tallies for lines in tally.failures]
    for lines in [[line] for line in skips] + failures:
        print(*lines, sep="\n")
    guests = sum(tally.boots > 0 for tally in tallies)
    print(f"{guests} guest{'' if guests == 1 else 's'}, "
          f"{sum(tally.boots > 1 for tally in tallies)} restarted, "
          f"{seconds:.0f} s")
    print(f"{sum(tally.passed for tally in tallies)} passed, "
          f"{len(failures)} failed, {len(skips)} skipped")
