# SPDX-License-Identifier: GPL-2.0
"""The check of the layers refuses what it should."""

import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts"))
import layers  # noqa: E402


class Layers(unittest.TestCase):
    def test_each_rule(self):
        for name, line, message in [
            ("kmod/agg/a.c", '#include "flow/engine.h"', "flow lies above agg"),
            ("kmod/unwind/a.c", '#include "session.h"', "session lies above"),
            ("kmod/flow/a.c", "struct task_struct *p;", "no more of Linux"),
            ("kmod/unwind/walk.c", "#include <linux/fs.h>", "no more of Linux"),
            ("kmod/agg/a.c", '#include "compat/sched.h"', "no more of Linux"),
            ("kmod/compat/a.h", "#if LINUX_VERSION_CODE", "ask the compiler"),
            ("kmod/new/a.c", '#include "agg/agg.h"', "give the new part"),
            ("userspace/util/a.c", '#include "commands.h"', "lies above"),
            ("userspace/report/a.c", '#include "kernel/a.h"', "not ask"),
            ("userspace/top/a.c", '#include "../../kmod/a.h"', "from the top"),
        ]:
            with self.subTest(name=name, line=line):
                fault, = layers.faults(name, [line])
                self.assertIn(message, fault)
