// SPDX-License-Identifier: GPL-2.0
/* The migrations, preemptions, wasted CPUs and counts of a snapshot. */
#include "agg/snapshot.h"

/* How the rows of a table become records, one for each. */
struct listing {
	size_t record_size;
	/* Fills in the zeroed @record, unless @row has nothing to tell. */
	bool (*fill)(void *record, const struct sf_row *row);
	int (*compare)(const void *left, const void *right);
};

static void add_table(struct sf_snapshot *snap, enum sf_table_id table,
		      enum sf_record_type type, const struct listing *listing)
{
	size_t i, count = 0, size = listing->record_size;
	void *records = sf_scratch(snap, snap->rows[table].count, size);
	const struct sf_row *row;

	if (!records)
		return;
	for (row = snap->rows[table].first; row; row = row->next)
		count += listing->fill(records + count * size, row);
	sf_sort(records, count, size, listing->compare);
	for (i = 0; i < count; i++)
		sf_records_copy(snap->list, type, records + i * size, size);
	kvfree(records);
}

static bool fill_waits(void *to, const struct sf_row *row)
{
	struct sf_waits_record *record = to;
	struct sf_part_sums sums = {};

	sf_add_up(row, struct sf_part_row, sums, &sums);
	if (!sums.count)
		return false;
	record->owner = sf_key_prefix(row->key);
	record->first = sf_key_first(row->key);
	record->second = sf_key_second(row->key);
	record->count = sums.count;
	record->ns = sums.ns;
	return true;
}

static int compare_waits(const void *left, const void *right)
{
	const struct sf_waits_record *a = left, *b = right;

	return sf_descending(a->ns, b->ns);
}

static const struct listing waits = { sizeof(struct sf_waits_record),
				      fill_waits, compare_waits };

static bool fill_preemption(void *to, const struct sf_row *row)
{
	struct sf_preemption_record *record = to;

	record->victim = sf_key_first(row->key);
	record->holder = sf_key_second(row->key);
	sf_add_up(row, struct sf_preemption_row, sums, &record->sums);
	return true;
}

static int compare_preemptions(const void *left, const void *right)
{
	const struct sf_preemption_record *a = left, *b = right;

	return sf_descending(a->sums.waited_ns, b->sums.waited_ns);
}

static const struct listing preemptions = { sizeof(struct sf_preemption_record),
					    fill_preemption,
					    compare_preemptions };

static bool fill_counts(void *to, const struct sf_row *row)
{
	struct sf_counts_record *record = to;
	struct sf_count_sums sums = {};
	u32 place = sf_key_first(row->key);

	sf_add_up(row, struct sf_counts_row, sums, &sums);
	if (!sums.slices)
		return false;
	record->role = sf_key_prefix(row->key);
	record->core_type = place / SF_NR_SITUATIONS;
	record->situation = place % SF_NR_SITUATIONS;
	record->length = sf_key_second(row->key);
	record->sums = sums;
	return true;
}

static int compare_counts(const void *left, const void *right)
{
	const struct sf_counts_record *a = left, *b = right;

	return sf_descending(b->role, a->role)			 ?:
		       sf_descending(b->core_type, a->core_type) ?:
		       sf_descending(b->situation, a->situation) ?:
		       sf_descending(b->length, a->length);
}

static const struct listing counts = { sizeof(struct sf_counts_record),
				       fill_counts, compare_counts };

void sf_snapshot_decisions(struct sf_snapshot *snap)
{
	add_table(snap, SF_TABLE_MOVE, SF_RECORD_MOVE, &waits);
	add_table(snap, SF_TABLE_PAIR, SF_RECORD_PAIR, &waits);
	add_table(snap, SF_TABLE_WASTE, SF_RECORD_WASTE, &waits);
	add_table(snap, SF_TABLE_PREEMPTION, SF_RECORD_PREEMPTION,
		  &preemptions);
	sf_snapshot_backlogs(snap);
	add_table(snap, SF_TABLE_COUNTS, SF_RECORD_COUNTS, &counts);
}
