# SPDX-License-Identifier: GPL-2.0
"""The part of "make bench" that times `schedflow compare`, on the host."""

import random
import subprocess
import sys
import tempfile
from pathlib import Path

from test_compare import many_rows, run_file

ROWS, RUNS = 10000, 10
LIMIT_S, LIMIT_MIB = 2, 200
# A child starts with its parent's peak memory, so a small process runs it.
TIMER = """
import resource, subprocess, sys, time
start = time.monotonic()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.monotonic() - start,
      resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def main(command):
    generator = random.Random(1)
    within_limits = True
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{run}.sf") for run in range(2 * RUNS)]
        for file in files:
            file.write_bytes(run_file(many_rows(generator, ROWS // 4)))
        print(f"compare, {RUNS} + {RUNS} recordings of {ROWS:,} rows; "
              f"limits {LIMIT_S} s and {LIMIT_MIB} MiB")
        for form, flags in ("text", []), ("JSON", ["--json"]):
            seconds, mib = map(float, subprocess.check_output(
                [sys.executable, "-c", TIMER, command, "compare",
                 *files[:RUNS], "--vs", *files[RUNS:], *flags]).split())
            is_over = seconds > LIMIT_S or mib > LIMIT_MIB
            within_limits &= not is_over
            print(f"{form:8}{seconds:6.2f} s{mib:6.0f} MiB"
                  f"{'  OVER' if is_over else ''}")
    return 0 if within_limits else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
