# SPDX-License-Identifier: GPL-2.0
"""Write scenarios for the replay program."""

from .results import snapshots

IDLE = None
SMALL = ("memory=4M", "max_tasks=64")


class Machine:
    """A task is "NAME", or "NAME#TID" where the name alone will not do."""

    def __init__(self, *running):
        """Take each CPU's first task."""
        self.current = list(running)
        self.tids = {}
        self.lines = []
        for cpu, task in enumerate(running):
            self.exists(task, "running", cpu)

    def identify(self, task):
        if task is IDLE:
            return 0, "swapper"
        name, _, tid = task.partition("#")
        return tid or self.tids.setdefault(name, 1000 + len(self.tids)), name

    def event(self, now, kind, *args, cpu=0, context="task"):
        tid, _ = self.identify(self.current[cpu])
        fields = now, cpu, context, tid, kind, *args
        self.lines.append("\t".join(map(str, fields)) + "\n")

    def about(self, now, kind, task, *args, **where):
        self.event(now, kind, *self.identify(task), *args, **where)

    def exists(self, task, state, cpu=0):
        self.about(0, "exists", task, state, cpu=cpu)

    def wake(self, now, task, lag=0, **where):
        self.about(now, "waking", task, **where)
        self.about(now + lag, "wakeup", task, **where)

    def switch(self, now, task, leaving="asleep", cpu=0):
        _, name = self.identify(self.current[cpu])
        self.event(now, "switch", name, leaving, *self.identify(task), cpu=cpu)
        self.current[cpu] = task

    def hop(self, now, task, cpu=0, context="task"):
        """Wake the task, and leave the CPU to it 10 ns later."""
        self.wake(now, task, cpu=cpu, context=context)
        self.switch(now + 10, task,
                    "asleep" if self.current[cpu] else "runnable", cpu)

    def tick(self, now, task, cpu=0):
        self.hop(now, task, cpu, "hrtimer")

    def replay(self, now, *args):
        """Stop at that time, and return every snapshot."""
        return snapshots("replay", "-c", str(len(self.current)), *SMALL, *args,
                         text="".join(self.lines) + f"{now}\t0\ttask\t0\tstop")

    def stop(self, now, *args):
        return self.replay(now, *args)[-1]
