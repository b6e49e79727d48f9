/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An analysis answers one question about waits. It has a file of its own, a part
 * of each task and CPU, and its tables.
 *
 *	culprit.c	who held the CPU meanwhile?
 *	queue.c		in which of sched_ext's queues did it begin?
 *	throttle.c	how much of the wait did a bandwidth limit impose?
 *	migration.c	did it end on another CPU, and why?
 *	wakeup.c	did the wakee find an idle CPU, preempt, or queue?
 *	preemption.c	how long did each side of a preemption run?
 *	slice.c		how much of its slice did a task use?
 *	interrupt.c	which interrupts took from a run, or made a timer late?
 *	waste.c		was a CPU idle that the task could have used?
 *	backlog.c	what did a receiver do while its message waited?
 *	ledger.c	whom did each CPU give its time to?
 *	counts.c	what did the performance counters see after it?
 *
 * Little is done as a wait begins. When it ends, the analyses look back over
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

#include "analysis/holders.h"
#include "analysis/ledger.h"
#include "analysis/throttle.h"
#include "flow/token.h"
#include "store/store.h"

/* culprit.c */

struct sf_culprit_row {
	struct sf_culprit_record record;
	u64 charges;
};

void sf_describe_culprits(struct sf_store_table *is);
void sf_charge_wait(struct sf_cpu *cpu, struct sf_task *task, u32 victim,
		    enum sf_wait wait, u64 wait_ns, u64 now);

/* queue.c */

enum sf_fixed_queue {
	SF_QUEUE_LOCAL,
	SF_QUEUE_GLOBAL,
	SF_QUEUE_BYPASS,
	SF_QUEUE_CORE, /* any other of the kernel's own */
	SF_QUEUE_HELD, /* none: the BPF program keeps the task */
	SF_QUEUE_TAKEN, /* none any more: a CPU is taking it already */
	SF_NR_FIXED_QUEUES
};

#define SF_NR_OWN_QUEUES 1024

/* The names of queues, which are pinned. */
struct sf_queues {
	u32 fixed[SF_NR_FIXED_QUEUES];
	/* For filling a slot, once. Taken with interrupts off, before the names' lock. */
	raw_spinlock_t lock;
	struct sf_own_queue {
		u64 id;
		u32 name; /* 0 in a free slot */
	} own[SF_NR_OWN_QUEUES];
};

/* (r) Where its wait began. All is 0 outside of sched_ext. */
struct sf_task_queue {
	u32 name;
	u32 depth : 31; /* 0 if unknown */
	u32 is_shared : 1; /* any of its CPUs can take it from there */
};

void sf_queues_init(struct sf_engine *engine);
u32 sf_own_queue(struct sf_cpu *cpu, u64 id);
void sf_book_queue(struct sf_cpu *cpu, struct sf_task *task, u64 ns);

/* interrupt.c */

enum sf_level {
	SF_SOFT,
	SF_HARD
};

#define SF_NR_RECENT 8
#define SF_NR_KNOWN_IRQS 8U

struct sf_interrupts {
	u32 roles[SF_HARD + 1]; /* of those that are running, by level */
	u32 depth; /* of hard ones, which count as the outermost */
	u32 count; /* of the stretches that have ended */
	u64 since; /* the last began or ended */
	struct sf_interruption {
		struct sf_span span;
		u32 role;
	} recent[SF_NR_RECENT];
	/* Spares most interrupts the search for their role. */
	struct sf_known_irq {
		const char *name; /* is only compared */
		int irq;
		u32 role;
	} known[SF_NR_KNOWN_IRQS];
};

void sf_interrupt(struct sf_cpu *cpu, enum sf_level level, u32 role, u64 now);
void sf_add_lateness(struct sf_cpu *cpu, struct sf_task *wakee,
		     struct sf_span expiry, u64 now);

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
	/* (r) When it last changed runqueues while waiting, the newest first. */
	struct sf_move moves[SF_NR_MOVES];
};

void sf_migrate(struct sf_cpu *cpu, struct sf_task *task, u32 to,
		enum sf_reason reason, u64 now);
void sf_book_migration(struct sf_cpu *cpu, struct sf_task *task, u64 ns);

/* wakeup.c, preemption.c, slice.c and waste.c need the option "decisions". */

struct sf_task_wakeup {
	u32 waker_cpu; /* (w) */
	bool was_delayed; /* (w) its dequeue was, when it was woken */
	/* (r) What the scheduler made of it, when it queued the task. */
	struct sf_placement {
		u32 target; /* the CPU */
		bool preempts; /* the task there was told to leave */
		u8 holdup; /* enum sf_holdup */
		u8 fate; /* enum sf_fate, where it says more; else 0 */
		bool slice_is_read, lag_is_read;
		s64 lag_ns;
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

struct sf_cpu_slice {
	u64 since; /* 0 before the first switch */
	u64 given_ns;
};

void sf_time_slices(struct sf_cpu *cpu, const struct sf_task *prev,
		    enum sf_state state, bool is_outranked, u64 next_ns,
		    u64 now);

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
