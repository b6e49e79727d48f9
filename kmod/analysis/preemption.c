// SPDX-License-Identifier: GPL-2.0
/* The three times around a preemption, each of which ends at another switch. */
#include "task/engine.h"

static void add(struct sf_cpu *cpu, u32 victim, u32 holder,
		const struct sf_preemption_sums sums)
{
	struct sf_preemption_record *row =
		sf_row(&cpu->store, SF_TABLE_PREEMPTIONS, victim, holder);

	if (!row)
		return;
	sf_add_words(&row->sums, &sums, sizeof(sums));
	sf_row_done(row);
}

/* Comes before each sf_switch(). A throttled task is not preempted. */
void sf_time_preemptions(struct sf_cpu *cpu, struct sf_task *prev,
			 bool is_preempted, struct sf_task *next, u64 now)
{
	struct sf_cpu_preemption *last = &cpu->preemption;
	u64 ran_ns = sf_less(now, prev->since);

	if (last->victim)
		add(cpu, last->victim, last->holder,
		    (struct sf_preemption_sums){ .holds = 1,
						 .held_ns = ran_ns });
	if (next->preemption.holder && next->state == SF_PREEMPT)
		add(cpu, next->role, next->preemption.holder,
		    (struct sf_preemption_sums){
			    .waits = 1,
			    .waited_ns = sf_less(now, next->since) });
	next->preemption.holder = SF_ROLE_NONE;
	last->victim = SF_ROLE_NONE;

	/* Being moved or throttled can leave the CPU to nobody. */
	if (!is_preempted || !prev->traced || next->role == SF_ROLE_IDLE)
		return;
	add(cpu, prev->role, next->role,
	    (struct sf_preemption_sums){ .count = 1, .ran_ns = ran_ns });
	prev->preemption.holder = next->role;
	*last = (struct sf_cpu_preemption){ prev->role, next->role };
}
