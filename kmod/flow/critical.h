/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The critical path. Each traced task outside the kernel has a trail: the path that
 * led to it, which adds up to the time since the start.
 *
 * - A task adds its own runs and waits.
 * - Asleep, and woken by another such task, it takes a copy of that one's. In wall
 *   time the waker always came last. A fork is a wakeup.
 * - Woken by anything else, or from a wait for a device, it adds the sleep.
 *
 * Say main forks worker at 10, and sleeps at 12. worker queues until 30, and wakes
 * main at 90. Then main's trail is: main ran 10, worker queued 20, worker ran 60.
 *
 * A task also knows how much sooner it would have got here if no task ever waited
 * for a CPU. Then either side of a wakeup or a message may come last, so the later
 * counts.
 *
 * All of this runs with interrupts off. A task's part is (r) and (o), as task/task.h
 * explains, and also (w) while it is asleep.
 */
#ifndef _SCHEDFLOW_FLOW_CRITICAL_H
#define _SCHEDFLOW_FLOW_CRITICAL_H

#include "flow/trail.h"

struct sf_cpu;
struct sf_task;

#define SF_NR_WAIT_STATES (SF_YIELD - SF_WAKING + 1)
#define SF_NR_HINTS 16

struct sf_task_critical {
	bool is_followed; /* else its trail is stale */
	bool has_inherited; /* from the wakeup that is under way */
	u8 hints[SF_NR_HINTS]; /* by state for its short waits; the rest are shared */
	u64 saved_ns; /* with no scheduler delay; never more than the time since the start */
	/* Short waits that are not in its trail yet. The rest of that time is run. */
	u64 wait_ns[SF_NR_WAIT_STATES];
	u64 exit_rank; /* 0 until it exits */
};

/* The best of one kind that has ended on a CPU. Written by that CPU alone. */
struct sf_finished_trail {
	u64 rank; /* 0 if there is none */
	u64 saved_ns;
	struct sf_trail trail;
};

static __always_inline u64 *sf_critical_wait(struct sf_task_critical *own,
					     enum sf_state state)
{
	return &own->wait_ns[state - SF_WAKING];
}

/* It goes on at @now, and cannot have done so before @undelayed. */
static __always_inline void sf_critical_depends(struct sf_task_critical *own,
						u64 undelayed, u64 now)
{
	own->saved_ns = min(own->saved_ns, sf_less(now, undelayed));
}

void sf_critical_follow(const struct sf_cpu *cpu, struct sf_task *task,
			bool is_followed);
void sf_critical_settle(struct sf_task *task);
void sf_critical_add(struct sf_task *task, enum sf_state state, u32 culprit,
		     u64 ns);
void sf_critical_probed(struct sf_task *task, u64 ns);
void sf_critical_slept(struct sf_task *task, enum sf_state state, u32 waker,
		       u64 ns);
void sf_critical_blame(struct sf_task *task, enum sf_state state, u32 culprit,
		       u64 ns);
void sf_critical_hand_over(struct sf_cpu *cpu, struct sf_task *waker,
			   struct sf_task *wakee, u64 now);
void sf_critical_exits(struct sf_task *task, bool is_command, u64 now);
void sf_critical_end(struct sf_cpu *cpu, struct sf_task *task, u64 now);

#endif /* _SCHEDFLOW_FLOW_CRITICAL_H */
