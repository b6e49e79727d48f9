# SPDX-License-Identifier: GPL-2.0
"""The module's engine, run on the host.

$SCHEDFLOW_ENGINE is the folder into which engine/Makefile has built.
"""

from engine.decisions import Backlog, Decisions, Migration, Throttle, Worst
from engine.elapsed import CriticalPath, Ledger
from engine.eviction import Eviction
from engine.flows import FlowRules
from engine.holders import Holders, Interrupts, Moments, Queues, Slices
from engine.limits import Memory, Overflow, Races
from engine.messages import Messages
from engine.options import Options
from engine.recorded import Traces
from engine.states import Culprits, Roles, States
from engine.tails import Tail

__all__ = ["Backlog", "CriticalPath", "Culprits", "Decisions", "Eviction",
           "FlowRules", "Holders", "Interrupts", "Ledger", "Memory", "Messages",
           "Migration", "Moments", "Options", "Overflow", "Queues", "Races",
           "Roles", "Slices", "States", "Tail", "Throttle", "Traces", "Worst"]
