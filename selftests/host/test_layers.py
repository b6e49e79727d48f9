# SPDX-License-Identifier: GPL-2.0
"""The check of the layers refuses what it should."""

import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts"))
import layers  # noqa: E402

HEADERS = """kmod/task/engine.h kmod/task/calls.h kmod/session.h
    userspace/commands/commands.h userspace/reader/kernel/a.h
    userspace/views/report/a.h""".split()


class Layers(unittest.TestCase):
    def test_each_rule(self):
        for name, line, message in [
            ("kmod/store/a.c", '#include "task/engine.h"', "task lies above"),
            ("kmod/flow/a.c", '#include "task/calls.h"', "task lies above"),
            ("kmod/unwind/tables/a.c", '#include "session.h"', "lies above"),
            ("kmod/flow/a.c", "struct task_struct *p;", "no more of Linux"),
            ("kmod/unwind/sframe/a.c", "#include <linux/fs.h>", "no more of"),
            ("kmod/store/a.c", '#include "compat/sched.h"', "no more of Linux"),
            ("kmod/compat/a.h", "#if LINUX_VERSION_CODE", "ask the compiler"),
            ("kmod/new/a.c", '#include "session.h"', "give the new part"),
            ("userspace/util/a.c", '#include "commands/commands.h"', "above"),
            ("userspace/reader/kernel/a.c", '#include "views/report/a.h"',
             "views/report lies above reader/kernel"),
            ("userspace/views/page/a.c", '#include "reader/kernel/a.h"',
             "not ask"),
            ("userspace/views/top/a.c", '#include "../a.h"', "from the top"),
        ]:
            with self.subTest(name=name, line=line):
                fault, = layers.source_faults(
                    {name: [line], **dict.fromkeys(HEADERS, [])})
                self.assertIn(message, fault)

    def test_circles(self):
        fault, = layers.source_faults({
            "kmod/flow/a.h": ['#include "flow/b.h"'],
            "kmod/flow/b.h": ['#include "flow/a.h"']})
        self.assertIn("kmod/flow/a.h uses kmod/flow/b.h", fault)
        fault, = layers.call_faults({"kmod/flow/a.c": "a T 0\nb U",
                                     "kmod/flow/b.c": "b T 0\nc U",
                                     "kmod/flow/c.c": "c D 0\na U\nlibc U"})
        self.assertIn("kmod/flow/b.c uses kmod/flow/c.c", fault)

    def test_a_call_needs_no_header_to_be_found(self):
        fault, = layers.call_faults({"kmod/store/a.c": "b U",
                                     "kmod/flow/b.c": "b T 0"})
        self.assertIn("b: flow lies above store", fault)
