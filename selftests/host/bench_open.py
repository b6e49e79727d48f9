# SPDX-License-Identifier: GPL-2.0
"""The part of "make bench" that opens a made-up hour with 10,000 rows."""

import os
import subprocess
import sys
import tempfile
import time

from browser import Browser
from made_up import big_rows, write_hour

BYTES_PER_SECOND = 64 << 10  # as the recorder paces its snapshots


def best_of_three(action):
    times = []
    for _ in range(3):
        start = time.monotonic()
        action()
        times.append(time.monotonic() - start)
    return f"{min(times):.2f} s"


def draw(browser):
    browser.open("page.html")
    browser.evaluate("new Promise(requestAnimationFrame)")


def main():
    command = os.path.abspath(sys.argv[1])
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        snapshots = 3600 * BYTES_PER_SECOND // sum(map(len, big_rows(1)))
        write_hour("schedflow.sf", snapshots)
        print(f"an hour with 10,000 rows: {snapshots} snapshots, "
              f"{os.path.getsize('schedflow.sf') / 1e6:.0f} MB")
        for flags in "", "--since=30m", "--json", "--html=page.html":
            print(f"report {flags:18}", best_of_three(lambda: subprocess.run(
                [command, "report", *flags.split()], check=True,
                stdout=subprocess.DEVNULL)))
        browser = Browser()
        print(f"the page, of {os.path.getsize('page.html') / 1e6:.1f} MB  ",
              best_of_three(lambda: draw(browser)))
        browser.close()


if __name__ == "__main__":
    main()
