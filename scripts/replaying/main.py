# SPDX-License-Identifier: GPL-2.0
"""Start the action that was asked for, and report its failure."""

import os
import signal
import sys

from guest.host import Failure
from guest.verdict import COULD_NOT_RUN

from . import options, say
from .record import record
from .worst import worst


def main() -> int:
    os.umask(0o022)  # scripts/vm shares the cache, and needs it readable
    # So that the snapshots of a killed run do not stay behind.
    for number in signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    try:
        wanted = options.parse(sys.argv[1:])
        return record(wanted) if wanted.action == "record" else worst(wanted)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except (Failure, OSError) as failure:
        say(str(failure))
        return COULD_NOT_RUN
