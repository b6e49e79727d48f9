# SPDX-License-Identifier: GPL-2.0
"""A program in a tmux of its own, for the host's tests and the guests'."""

import os
import subprocess
import tempfile
import time

PATIENCE_S = 120


class Terminal:
    def __init__(self, command, folder="."):
        """Run a shell command at 80x24, and show its status when it ends."""
        self.home = tempfile.TemporaryDirectory()
        self.tmux("-u", "-f", os.devnull, "new-session", "-d", "-x", 80,
                  "-y", 24, "-c", folder,
                  f"{command}; echo status $?; exec sleep 600")

    def tmux(self, *words):
        # Python's readline exports these, and curses would keep to that size.
        return subprocess.run(
            ["env", "-u", "LINES", "-u", "COLUMNS", "tmux",
             "-S", f"{self.home.name}/socket", *map(str, words)],
            env={**os.environ, "SHELL": "/bin/sh", "LC_ALL": "C.UTF-8"},
            check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout

    def close(self):
        self.tmux("kill-server")
        self.home.cleanup()

    def screen(self, *flags):
        return self.tmux("capture-pane", "-p", *flags)

    def wait(self, condition):
        """Return the first screen that has a text, or passes a test."""
        deadline = time.monotonic() + PATIENCE_S
        while True:
            screen = self.screen()
            if (condition(screen) if callable(condition)
                    else condition in screen) and screen == self.screen():
                return screen
            assert time.monotonic() < deadline, f"no {condition} in\n{screen}"
            time.sleep(0.05)

    def press(self, keys, condition):
        self.tmux("send-keys", *keys.split())
        return self.wait(condition)

    def resize(self, columns, lines):
        self.tmux("resize-window", "-x", columns, "-y", lines)
