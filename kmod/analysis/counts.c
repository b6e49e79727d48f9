// SPDX-License-Identifier: GPL-2.0
/* Sums what the performance counters saw in a slice, by what came before it. */
#include "task/engine.h"
#include "topology.h"

static enum sf_situation situation_of(const struct sf_cpu *cpu,
				      const struct sf_task *next, u64 now)
{
	static_assert(SF_NR_SITUATIONS - SF_AFTER_MIGRATION == SF_NR_DISTANCES,
		      "each distance is a situation");
	if (next->migration.last_cpu == SF_NO_CPU)
		return SF_AFTER_WAKEUP;
	if (next->migration.last_cpu != cpu->id)
		return SF_AFTER_MIGRATION +
		       sf_distance(next->migration.last_cpu, cpu->id);
	if (sf_less(now, next->counts.left_at) < SF_WARM_NS)
		return SF_WARM;
	return next->state == SF_PREEMPT || next->state == SF_YIELD ?
		       SF_AFTER_PREEMPTION :
		       SF_AFTER_WAKEUP;
}

/* Comes before the switch. */
void sf_note_situation(struct sf_cpu *cpu, struct sf_task *prev,
		       const struct sf_task *next, u64 now)
{
	prev->counts.left_at = now;
	WRITE_ONCE(cpu->counts.situation, situation_of(cpu, next, now));
}

/* @slice is of the running @task. Without one, the counters could not be read. */
void sf_add_counts(struct sf_cpu *cpu, const struct sf_task *task,
		   u32 core_type, const struct sf_count_sums *slice)
{
	struct sf_counts_record *row;

	if (!task->traced)
		return;
	if (!slice) {
		sf_count(&cpu->store, SF_COUNT_UNCOUNTED_SLICES);
		return;
	}
	row = sf_row(&cpu->store, SF_TABLE_COUNTS, task->role, core_type,
		     cpu->counts.situation, sf_length_of(slice->ns));
	if (!row)
		return;
	sf_add_words(&row->sums, slice, sizeof(*slice));
	row->sums.slices++;
	sf_row_done(row);
}
