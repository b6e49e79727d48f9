/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An analysis answers one question about waits. It has a file of its own, a part
 * of each task and CPU, and its tables.
 *
 *	culprit.c	who held the CPU meanwhile?
 *	throttle.c	how much of the wait did a bandwidth limit impose?
 *	migration.c	did it end on another CPU, and why?
 *	wakeup.c	did the wakee find an idle CPU, preempt, or queue?
 *	preemption.c	how long did each side of a preemption run?
 *	waste.c		was a CPU idle that the task could have used?
 *	backlog.c	what did a receiver do while its message waited?
 *	ledger.c	whom did each CPU give its time to?
 *	counts.c	what did the performance counters see after it?
 *
 * Nothing is done as a wait begins. When it ends, the analyses look back over
 * what the CPU has noted meanwhile. Say server wakes at 0 and gets CPU 1 at 9 ms;
 * its cgroup was throttled from 2 to 5, and hog ran all the while. Then throttle.c
 * cuts out 3 ms, and culprit.c charges the other 6 to hog. If server last ran on
 * CPU 0, migration.c counts one move, with a wait of 6 ms.
 *
 * All run on the CPU that they are given, with interrupts off, and hold no row
 * when they are called. task/task.h explains (w), (r) and (o).
 */
#ifndef _SCHEDFLOW_ANALYSIS_ANALYSIS_H
#define _SCHEDFLOW_ANALYSIS_ANALYSIS_H

#include <schedflow/counts.h>

#include "analysis/ledger.h"
#include "analysis/throttle.h"
#include "flow/token.h"
#include "store/store.h"

/* culprit.c */

#define SF_NR_SLICES 32

/* Who has held a CPU. A slice lasts until the next; neighbours differ in role. */
struct sf_slices {
	u32 newest_role;
	u64 count; /* ever pushed */
	struct sf_slice {
		u64 start;
		u32 role;
	} ring[SF_NR_SLICES];
};

struct sf_culprit_row {
	struct sf_culprit_record record;
	u64 charges;
};

static __always_inline void sf_push_slice(struct sf_slices *slices, u32 role,
					  u64 start)
{
	struct sf_slice *slice;

	if (role == slices->newest_role)
		return;
	slices->newest_role = role;
	slice = &slices->ring[slices->count++ % SF_NR_SLICES];
	slice->start = start;
	slice->role = role;
}

void sf_describe_culprits(struct sf_store_table *is);
void sf_charge_wait(struct sf_cpu *cpu, struct sf_task *task, u32 victim,
		    enum sf_wait wait, u64 wait_ns, u64 now);

/* backlog.c */

void sf_totals_charge(struct sf_totals *totals, u32 culprit, u64 ns);
void sf_backlog_begin(struct sf_token *token, const struct sf_task *reader,
		      u32 serial, u64 now);
void sf_backlog_end(struct sf_cpu *cpu, struct sf_token *token, u64 now);

/* migration.c */

/* A new task has run nowhere, so its first wait is no migration. */
#define SF_NO_CPU U32_MAX

struct sf_task_migration {
	u32 last_cpu; /* (r) where it last ran */
	u8 reason; /* (w, r) enum sf_reason, of its last move */
	u64 moved_at; /* (r) when it last changed runqueues while waiting */
};

void sf_migrate(struct sf_cpu *cpu, struct sf_task *task, u32 to,
		enum sf_reason reason, u64 now);
void sf_book_migration(struct sf_cpu *cpu, struct sf_task *task, u64 ns);

/* wakeup.c, preemption.c and waste.c need the option "decisions". */

struct sf_task_wakeup {
	u32 waker_cpu; /* (w) */
	bool was_delayed; /* (w) its dequeue was, when it was woken */
	/* (r) What the scheduler made of it, when it queued the task. */
	struct sf_placement {
		u32 target; /* the CPU */
		bool preempts; /* the task there was told to leave */
		u8 holdup; /* enum sf_holdup */
		bool slice_is_read;
		u64 slice_left_ns;
	} placement;
};

struct sf_cpu_wakeup {
	u64 switched_at;
};

void sf_judge_wakeup(struct sf_cpu *cpu, const struct sf_task *prev,
		     const struct sf_task *next, u64 now);

struct sf_task_preemption {
	u32 holder; /* (r) the role that took its CPU */
};

struct sf_cpu_preemption {
	u32 victim, holder; /* the roles in the last switch, if it preempted */
};

void sf_time_preemptions(struct sf_cpu *cpu, struct sf_task *prev,
			 bool is_preempted, struct sf_task *next, u64 now);

struct sf_task_waste {
	u32 nr_allowed; /* (r) its CPUs, when its wait began */
};

struct sf_cpu_waste {
	u32 cursor; /* the CPU to ask first */
};

void sf_find_waste(struct sf_cpu *cpu, const struct sf_task *task, u64 now);

/* counts.c */

struct sf_task_counts {
	u64 left_at; /* (r) its CPU */
};

struct sf_cpu_counts {
	u32 situation; /* of the running slice; an NMI may read it */
};

void sf_note_situation(struct sf_cpu *cpu, struct sf_task *prev,
		       const struct sf_task *next, u64 now);
void sf_add_counts(struct sf_cpu *cpu, const struct sf_task *task,
		   u32 core_type, const struct sf_count_sums *slice);

#endif /* _SCHEDFLOW_ANALYSIS_ANALYSIS_H */
