# SPDX-License-Identifier: GPL-2.0
"""The option parser."""

import errno
import unittest

from .results import run

MOST_PIDS = ",".join(["2147483647"] * 32)

# What is written, and what is then shown.
GOOD = {
    "group": {name: name for name in
              ("name", "process", "thread", "cgroup", "folded",
               "function")},
    "pids": {"": "", "7": "7", " 1, 2 3\n": "1,2,3", MOST_PIDS: MOST_PIDS},
    "cgroup": {"/a b/c=d": "/a b/c=d", "c" * 511: "c" * 511},
    "from": {"": "", "worker-*\n": "worker-*", "r" * 63: "r" * 63},
    "culprit_min": {"0": "0", "0.5ms": "500us", "1000000us": "1s",
                    "3 NS": "3ns", ".25s": "250ms"},
    "slow_flow": {"18446744073709551615ns": "18446744073709551615ns"},
    "long_wait": {"1.5s": "1500ms", "2 sec\r\n": "2s", "5\u00b5s": "5us"},
    "memory": {"2M": "2M", "16GiB": "16G", "2.5mb": "2560K", "4194304": "4M",
               "Auto": "auto"},
    "max_tasks": {"16": "16", "1048576": "1048576", "auto": "auto"},
    "decisions": {"0": "0", "1": "1"},
    "stop_above": {"off": "off", "2.5ms": "2500us"},
    "roles": {
        **{rules: rules for rules in (
            "", "a=b", "r" * 31 + "=" + "n" * 15 + "*", ",".join(["a=b"] * 8),
            "in=hack bench@child=0-19/40@depth=1,out=hack*@tid=7-9")},
        **dict.fromkeys(["a=b, c=d e", "a=b\nc=d e\n", "a = b ,\r\n\r\nc=d e",
                         "\n a=b\r\n\tc=d e"], "a=b,c=d e"),
        "a=b @ Depth = 1": "a=b@Depth=1"},
}
BAD = {
    "group": ["", "names", "\x1b[2J"],
    "pids": ["0", "-1", "1,x", "1.5", "2147483648", MOST_PIDS + ",1"],
    "cgroup": ["c" * 512],
    "from": ["r" * 64],
    "culprit_min": ["", "5", "ms", "-1ms", "1.5ns", "1.2.3s", "1h", "1s 1", ".",
                    "18446744073709551616ns", "18446744074s"],
    "memory": ["0", "2047K", "17G", "4X", "18014398509486080K"],
    "max_tasks": ["15", "1048577", "1K", "16.5", "0x20"],
    "decisions": ["", "2", "yes"],
    "roles": ["a", "=b", "a=", "a=b,,", "a=b@", "a=b@age=1", "a=b@depth=",
              "a=b@depth=2-1", "a=b@child=4/4", "a=b@child=0/0", "a=b@tid=1x",
              "a=b@tid=1@tid=2", "a=b@tid=4294967297", "r" * 32 + "=b",
              "a=b c=d", "a=b;c=d", "a=" + "n" * 16, ",".join(["a=b"] * 9)],
}


def assign(*assignments):
    """Return the status, the message and all options after each."""
    return [(status, message, dict(zip(shown[::2], shown[1::2])))
            for status, message, *shown in run("parse", *assignments)]


class Options(unittest.TestCase):
    def test_good_value_changes_only_its_option(self):
        (_, _, defaults), = assign("from=")
        for name, values in GOOD.items():
            outcomes = assign(*(f"{name}={value}" for value in values))
            self.assertEqual(outcomes, [(0, "", {**defaults, name: shown})
                                        for shown in values.values()])

    def test_bad_value_changes_nothing(self):
        for name, values in BAD.items():
            (_, _, before), *outcomes = assign(
                *(f"{name}={value}"
                  for value in [list(GOOD[name])[-1], *values]))
            for value, (status, message, after) in zip(values, outcomes,
                                                       strict=True):
                with self.subTest(name=name, value=value):
                    self.assertEqual((status, after), (-errno.EINVAL, before))
                    self.assertRegex(message, f'^bad {name} "[ -~]*": give ')

    def test_unknown_word_is_named(self):
        option, command = assign("colour=red", "memory")
        self.assertIn('unknown option "colour"', option[1])
        self.assertIn('unknown command "memory"', command[1])
        self.assertEqual((option[0], command[0]), (-errno.EINVAL,) * 2)
