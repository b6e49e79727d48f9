/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The ledger: whom each CPU gave its time to, and how much of its idle time a traced
 * task could have used.
 *
 * Nothing counts the tasks that wait, since every wakeup would have to write that
 * count. In its place, a wait that ends claims the idle time that it has overlapped.
 * Say CPU 1 idles from 0 on, and waits on CPU 0 last from 2 to 7 and from 5 to 9. The
 * first claims 5 of CPU 1's time, and the second 2 more. Only a CPU's last idle stretch
 * and its last claim are known, so the sum is a lower bound.
 */
#ifndef _SCHEDFLOW_ANALYSIS_LEDGER_H
#define _SCHEDFLOW_ANALYSIS_LEDGER_H

#include <schedflow/elapsed.h>

#include "analysis/throttle.h"

/* A task's allowed CPUs are noted once in so much run time on a CPU: about 1 ms. */
#define SF_ALLOWED_SHIFT 20

struct sf_idle {
	struct sf_span last; /* it ends at U64_MAX while it lasts */
	u64 woken_ns; /* the end of that, which its next task has claimed */
	u64 unclaimed_ns; /* of all that have ended, less each one's @woken_ns */
};

/* Written by its own CPU alone, but for @claims. Any CPU may read the sums. */
struct sf_ledger {
	bool is_kept;
	bool was_online; /* at the start */
	bool was_confined; /* the wait that ends may have had other allowed CPUs */
	u32 cursor; /* the CPU to visit next */
	u64 visited_at;
	u64 booked_ns; /* from the start to its last switch */
	u64 run_ns[SF_NR_OWNERS];
	u64 waited_ns;
	u64 woken_ns;
	u64 *allowed_ns; /* by CPU: its traced run time that could have been there */

	u32 sequence ____cacheline_aligned; /* odd while @idle changes */
	struct sf_idle idle;

	/* By waits on other CPUs. */
	struct sf_claims {
		raw_spinlock_t lock; /* only ever tried, with interrupts off */
		u64 until; /* of the last; may be read without the lock */
		u64 idle_ns; /* up to then, claimed or not */
		u64 ns; /* likewise readable */
	} claims ____cacheline_aligned;
};

void sf_ledger_note_allowed(struct sf_cpu *cpu, const struct sf_task *task,
			    u64 before_ns, u64 after_ns);
void sf_ledger_begin(struct sf_cpu *cpu, const struct sf_task *running);
void sf_idle_begins(struct sf_cpu *cpu, u64 now);
void sf_idle_ends(struct sf_cpu *cpu, const struct sf_task *next, u64 now);
bool sf_read_idle(const struct sf_cpu *cpu, struct sf_idle *idle);
void sf_claim_idle(struct sf_cpu *cpu, const struct sf_task *task, u64 from,
		   u64 now);

#endif /* _SCHEDFLOW_ANALYSIS_LEDGER_H */
