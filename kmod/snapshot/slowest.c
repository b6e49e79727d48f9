// SPDX-License-Identifier: GPL-2.0
/* Picks the slowest of the samples that the paths have kept whole. */
#include "snapshot/parts.h"

#define NR_SLOWEST 20

struct sf_slowest {
	u32 count;
	/* In rank order. The one after the last is scratch. */
	struct sf_worst_record *records[NR_SLOWEST + 1];
	u64 room[NR_SLOWEST + 1][SF_WORST_SIZE(SF_MAX_PATH) / sizeof(u64)];
};

struct sf_slowest *sf_slowest_create(void)
{
	struct sf_slowest *slowest = kvzalloc(sizeof(*slowest), GFP_KERNEL);
	u32 i;

	for (i = 0; slowest && i <= NR_SLOWEST; i++)
		slowest->records[i] = (void *)slowest->room[i];
	return slowest;
}

/* Otherwise a hog's one long activation would be the slowest flow of all. */
static bool ranks_before(const struct sf_worst_record *a,
			 const struct sf_worst_record *b)
{
	return (sf_descending(a->path_count >= SF_MIN_SAMPLES, b->path_count >= SF_MIN_SAMPLES) ?:
			sf_descending(a->total_ns, b->total_ns)) < 0;
}

static void keep_if_slow(struct sf_slowest *slowest,
			 const struct sf_turned_path *path, u32 slot, u64 count,
			 u64 p50_ns)
{
	struct sf_worst_record **records = slowest->records;
	struct sf_worst_record *record = records[slowest->count];
	u32 at, nr_hops = path->id.nr_hops;
	unsigned long flags;

	raw_spin_lock_irqsave(path->row->lock, flags);
	memcpy(record, sf_slowest_slot(path->row->sums, nr_hops, slot),
	       SF_WORST_SIZE(nr_hops));
	raw_spin_unlock_irqrestore(path->row->lock, flags);
	if (!record->nr_hops)
		return;

	record->path_count = count;
	record->path_p50_ns = p50_ns;
	for (at = slowest->count; at && ranks_before(record, records[at - 1]);
	     at--)
		records[at] = records[at - 1];
	records[at] = record;
	slowest->count += slowest->count < NR_SLOWEST;
}

void sf_slowest_consider(struct sf_slowest *slowest,
			 const struct sf_path_group *group)
{
	u32 i, slot;

	for (i = 0; i < group->nr_paths; i++)
		for (slot = 0; slot < SF_SLOWEST_PER_PATH; slot++)
			keep_if_slow(slowest, &group->paths[i], slot,
				     group->count, group->p50_ns);
}

static void add_sample(struct sf_snapshot *snap, enum sf_record_type type,
		       struct sf_worst_record *record)
{
	u32 i;

	for (i = 0; i < record->nr_hops; i++) {
		struct sf_worst_hop *hop = &record->hops[i];

		if (!sf_listed(snap, hop->role))
			hop->role = SF_ROLE_OTHER;
		if (hop->culprit && !sf_listed(snap, hop->culprit))
			hop->culprit = SF_ROLE_OTHER;
	}
	sf_records_copy(snap->list, type, &record->head,
			SF_WORST_SIZE(record->nr_hops));
}

void sf_slowest_add(struct sf_snapshot *snap, struct sf_slowest *slowest)
{
	struct sf_worst_record *scratch = slowest->records[slowest->count];
	u32 i;

	if (sf_has_tripped(&snap->engine->trigger)) {
		memcpy(scratch, snap->engine->trigger.record,
		       sizeof(snap->engine->trigger.record));
		add_sample(snap, SF_RECORD_TRIGGER, scratch);
	}
	for (i = 0; i < slowest->count; i++)
		add_sample(snap, SF_RECORD_WORST, slowest->records[i]);
}
