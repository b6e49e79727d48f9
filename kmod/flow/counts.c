// SPDX-License-Identifier: GPL-2.0
/* Sums what the performance counters saw in a slice, by what came before it. */
#include "flow/engine.h"

/* Comes before the switch to @next. */
enum sf_situation sf_situation_of(const struct sf_cpu *cpu,
				  const struct sf_task *next, u64 now)
{
	static_assert(SF_NR_SITUATIONS - SF_AFTER_MIGRATION == SF_NR_DISTANCES,
		      "each distance is a situation");
	if (next->last_cpu == SF_NO_CPU)
		return SF_AFTER_WAKEUP;
	if (next->last_cpu != cpu->id)
		return SF_AFTER_MIGRATION +
		       sf_distance(next->last_cpu, cpu->id);
	if (sf_less(now, next->left_at) < SF_WARM_NS)
		return SF_WARM;
	return next->state == SF_PREEMPT || next->state == SF_YIELD ?
		       SF_AFTER_PREEMPTION :
		       SF_AFTER_WAKEUP;
}

/* @slice is of the running @task. Without one, the counters could not be read. */
void sf_add_counts(struct sf_cpu *cpu, const struct sf_task *task,
		   u32 core_type, const struct sf_count_sums *slice)
{
	struct sf_counts_row *row = NULL;
	u32 i;

	if (!task->traced)
		return;
	if (slice)
		row = sf_row_if_room(
			&cpu->agg,
			sf_key(SF_TABLE_COUNTS, task->role,
			       core_type * SF_NR_SITUATIONS + cpu->situation,
			       sf_length_of(slice->ns)),
			0);
	if (!row) {
		sf_count(&cpu->agg, SF_COUNT_UNCOUNTED_SLICES);
		return;
	}
	row->sums.slices++;
	row->sums.ns += slice->ns;
	for (i = 0; i < SF_MAX_EVENTS; i++)
		row->sums.values[i] += slice->values[i];
	sf_row_done(&row->head);
}
