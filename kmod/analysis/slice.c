// SPDX-License-Identifier: GPL-2.0
/* The slice that a task was given with its CPU, what it used, and how that ended. */
#include "task/engine.h"

/* The scheduler starts a slice a little before the switch. */
#define NEARLY_ALL_PART 16

static enum sf_ending ending_of(enum sf_state state, bool is_outranked,
				u64 used_ns, u64 given_ns)
{
	if (state != SF_PREEMPT)
		return state == SF_YIELD ? SF_YIELDED : SF_SLEPT;
	if (given_ns != SF_NEVER &&
	    used_ns >= given_ns - given_ns / NEARLY_ALL_PART)
		return SF_EXPIRED;
	return is_outranked ? SF_OUTRANKED : SF_CUT_SHORT;
}

/**
 * sf_time_slices() - end one slice and begin the next, before each sf_switch()
 * @cpu: this one
 * @prev: leaves it
 * @state: what @prev does next
 * @is_outranked: whether the next task has a higher class or real-time priority
 * @next_ns: the slice of that task; SF_NEVER if it has none, or none is known
 * @now: when
 */
void sf_time_slices(struct sf_cpu *cpu, const struct sf_task *prev,
		    enum sf_state state, bool is_outranked, u64 next_ns,
		    u64 now)
{
	struct sf_cpu_slice last = cpu->slice;
	u64 used_ns = sf_less(now, last.since);
	struct sf_slices_record *row;

	cpu->slice = (struct sf_cpu_slice){ now, next_ns };
	if (!last.since || !prev->traced)
		return;
	row = sf_row(&cpu->store, SF_TABLE_SLICES, prev->role,
		     ending_of(state, is_outranked, used_ns, last.given_ns));
	if (!row)
		return;
	row->count++;
	row->used_ns += used_ns;
	if (last.given_ns != SF_NEVER) {
		row->grants++;
		row->given_ns += last.given_ns;
	}
	sf_row_done(row);
}
