// SPDX-License-Identifier: GPL-2.0
/* Picks the slowest and the most delayed of the samples that were kept whole. */
#include "snapshot/parts.h"

#define NR_SLOWEST 20

struct pick {
	u64 rank;
	u64 delay_ns;
	u64 record[SF_WORST_SIZE(SF_MAX_PATH) / sizeof(u64)];
};

struct list {
	u32 count;
	/* In rank order. The one after the last is scratch. */
	struct pick *picks[NR_SLOWEST + 1];
	struct pick room[NR_SLOWEST + 1];
};

struct sf_slowest {
	struct sf_snapshot *snap;
	struct list lists[SF_NR_RANKINGS];
};

struct sf_slowest *sf_slowest_create(struct sf_snapshot *snap)
{
	struct sf_slowest *slowest = kvzalloc(sizeof(*slowest), GFP_KERNEL);
	u32 by, i;

	if (!slowest)
		return NULL;
	slowest->snap = snap;
	for (by = 0; by < SF_NR_RANKINGS; by++)
		for (i = 0; i <= NR_SLOWEST; i++)
			slowest->lists[by].picks[i] =
				&slowest->lists[by].room[i];
	return slowest;
}

static struct pick *scratch_of(const struct list *list)
{
	return list->picks[list->count];
}

/* Takes the scratch. Without the count, a hog's one long activation would lead. */
static void insert(struct list *list, const struct sf_path_group *group)
{
	struct pick *pick = scratch_of(list);
	struct sf_worst_record *record = (void *)pick->record;
	u32 at;

	record->path_count = group->count;
	record->path_p50_ns = group->p50_ns;
	if (pick->rank >= SF_RANK_RARE)
		pick->rank = pick->rank % SF_RANK_RARE +
			     (group->count < SF_MIN_SAMPLES ? SF_RANK_RARE :
							      SF_RANK_USUAL);
	for (at = list->count; at && pick->rank > list->picks[at - 1]->rank;
	     at--)
		list->picks[at] = list->picks[at - 1];
	list->picks[at] = pick;
	list->count += list->count < NR_SLOWEST;
}

static void consider_slowest(struct list *list, struct sf_path_group *group,
			     const struct sf_turned_path *path)
{
	u32 slot, nr_hops = path->id.nr_hops;
	unsigned long flags;

	for (slot = 0; slot < SF_SLOWEST_PER_PATH; slot++) {
		struct pick *pick = scratch_of(list);
		const struct sf_worst_record *record = (void *)pick->record;

		raw_spin_lock_irqsave(path->row->lock, flags);
		memcpy(pick->record,
		       sf_slowest_slot(path->row->sums, nr_hops, slot),
		       SF_WORST_SIZE(nr_hops));
		raw_spin_unlock_irqrestore(path->row->lock, flags);
		pick->rank = record->path_count;
		group->longest_rank = max(group->longest_rank, pick->rank);
		if (record->nr_hops)
			insert(list, group);
	}
}

static void consider_delayed(struct list *list,
			     const struct sf_path_group *group,
			     const struct sf_turned_path *path,
			     struct sf_gallery *gallery)
{
	u64 hash = sf_path_hash(path->row->key);
	const struct sf_moment *moment;
	unsigned long flags;

	raw_spin_lock_irqsave(&gallery->lock, flags);
	sf_for_each_moment(moment, gallery) {
		struct pick *pick = scratch_of(list);

		if (!moment->rank || moment->path != hash)
			continue;
		memcpy(pick->record, moment->record, sizeof(pick->record));
		pick->rank = moment->rank;
		pick->delay_ns = moment->delay_ns;
		insert(list, group);
	}
	raw_spin_unlock_irqrestore(&gallery->lock, flags);
}

void sf_slowest_consider(struct sf_slowest *slowest,
			 struct sf_path_group *group)
{
	struct sf_gallery *galleries = slowest->snap->engine->galleries;
	u32 i;

	for (i = 0; i < group->nr_paths; i++) {
		consider_slowest(&slowest->lists[SF_BY_TIME], group,
				 &group->paths[i]);
		consider_delayed(&slowest->lists[SF_BY_DELAY], group,
				 &group->paths[i], &galleries[SF_BY_DELAY]);
	}
}

static u32 listed_or_other(const struct sf_snapshot *snap, u32 role)
{
	return !role || sf_listed(snap, role) ? role : SF_ROLE_OTHER;
}

/* Slices would make each interval of a recording several times as large. */
static const struct sf_moment *moment_of(const struct sf_engine *engine,
					 const struct sf_worst_record *record)
{
	const struct sf_moment *moment;
	u32 by;

	for (by = 0; engine->stop_ns && by < SF_NR_RANKINGS; by++) {
		sf_for_each_moment(moment, &engine->galleries[by]) {
			const struct sf_worst_record *own =
				(const void *)moment->record;

			if (own->end_ns == record->end_ns &&
			    own->total_ns == record->total_ns &&
			    own->nr_hops == record->nr_hops &&
			    !memcmp(own->hops, record->hops,
				    own->nr_hops * sizeof(*own->hops)))
				return moment;
		}
	}
	return NULL;
}

/* @moment may be NULL, and does not change any more. */
static void add_sample(struct sf_snapshot *snap, enum sf_record_type type,
		       struct pick *pick, const struct sf_moment *moment)
{
	struct sf_worst_record *record = (void *)pick->record;
	u32 i, count = moment ? moment->nr_slices : 0;
	struct sf_moment_record *around;

	for (i = 0; i < record->nr_hops; i++) {
		struct sf_worst_hop *hop = &record->hops[i];

		hop->role = listed_or_other(snap, hop->role);
		hop->culprit = listed_or_other(snap, hop->culprit);
	}
	sf_records_copy(snap->list, type, &record->head,
			SF_WORST_SIZE(record->nr_hops));
	if (!moment && type != SF_RECORD_DELAYED)
		return;
	around = sf_records_append(snap->list, SF_RECORD_MOMENT,
				   sizeof(*around) +
					   count * sizeof(*around->slices));
	if (!around)
		return;
	around->end_ns = record->end_ns;
	around->delay_ns = moment ? moment->delay_ns : pick->delay_ns;
	around->nr_slices = count;
	for (i = 0; i < count; i++) {
		around->slices[i] = moment->slices[i];
		around->slices[i].role =
			listed_or_other(snap, moment->slices[i].role);
	}
}

/* The start and exit of processes are listed only where nothing else happened. */
static void add_list(struct sf_snapshot *snap, enum sf_record_type type,
		     const struct list *list)
{
	u32 i;

	for (i = 0; i < list->count; i++) {
		struct pick *pick = list->picks[i];

		if (pick->rank >= SF_RANK_RARE ||
		    list->picks[0]->rank < SF_RANK_RARE)
			add_sample(snap, type, pick,
				   moment_of(snap->engine,
					     (void *)pick->record));
	}
}

void sf_slowest_add(struct sf_slowest *slowest)
{
	struct pick *scratch = scratch_of(slowest->lists);
	struct sf_snapshot *snap = slowest->snap;
	const struct sf_trigger *trigger = &snap->engine->trigger;

	if (sf_has_tripped(trigger)) {
		memcpy(scratch->record, trigger->moment.record,
		       sizeof(scratch->record));
		add_sample(snap, SF_RECORD_TRIGGER, scratch, &trigger->moment);
	}
	add_list(snap, SF_RECORD_WORST, &slowest->lists[SF_BY_TIME]);
	add_list(snap, SF_RECORD_DELAYED, &slowest->lists[SF_BY_DELAY]);
}
