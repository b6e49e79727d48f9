// SPDX-License-Identifier: GPL-2.0
/*
 * The flows of a snapshot. A loop is sampled wherever it happens to close, so
 * each is rotated to its least sequence of names, and equal paths are merged.
 */
#include "snapshot/parts.h"

static u32 least_turn(const struct sf_names *names, const u32 *roles, u32 count)
{
	u32 best = 0, turn, i;

	for (turn = 1; turn < count; turn++) {
		int order = 0;

		for (i = 0; i < count && !order; i++)
			order = strcmp(
				sf_name_slot(names, roles[(turn + i) % count])
					->text,
				sf_name_slot(names, roles[(best + i) % count])
					->text);
		if (order < 0)
			best = turn;
	}
	return best;
}

static void turn_path(const struct sf_names *names, struct sf_row *row,
		      struct sf_turned_path *path)
{
	const u32 *roles = &row->key->words[1];
	u32 i, count = row->key->count - 1;

	path->row = row;
	path->id.kind = row->key->words[0];
	path->id.nr_hops = count;
	if (path->id.kind == SF_FLOW_LOOP)
		path->turn = least_turn(names, roles, count);
	for (i = 0; i < count; i++)
		path->id.roles[i] = roles[(path->turn + i) % count];
}

static int compare_paths(const void *left, const void *right)
{
	const struct sf_turned_path *a = left, *b = right;

	return memcmp(&a->id, &b->id, sizeof(a->id));
}

static int compare_ranks(const void *left, const void *right)
{
	const struct sf_path_group *a = left, *b = right;

	return sf_descending(a->count >= SF_MIN_SAMPLES, b->count >= SF_MIN_SAMPLES) ?:
		       sf_descending(a->total_ns, b->total_ns);
}

/* Adds the row's samples to *@sum. Returns false if that is only a part of them. */
static bool add_samples(const struct sf_snapshot *snap,
			const struct sf_key *key, u64 *sum)
{
	struct sf_row *row = sf_find(snap, key);
	u64 fields = sf_tables[key->table].samples;

	for (; row && fields; fields &= fields - 1)
		sf_row_add_up(row, __ffs(fields) * sizeof(u64), sum,
			      sizeof(*sum));
	return !row || !sf_row_missed(snap->store, row);
}

static u64 first_edge_count(const struct sf_snapshot *snap,
			    const struct sf_turned_path *path)
{
	u32 i, repeats = 1, count = path->id.nr_hops;
	u32 nr_edges = path->id.kind == SF_FLOW_LOOP ? count : count - 1;
	const u32 *roles = path->id.roles;
	struct sf_key key = { SF_TABLE_EDGES, 2, { roles[0], roles[1] } };
	u64 wakeups = 0, messages = 0;

	/* A part of the count would make the path seem commoner than it is. */
	if (count < 2 || !add_samples(snap, &key, &wakeups))
		return 0;
	key.table = SF_TABLE_CHANNELS;
	for (key.count = 3; key.words[2] < SF_NR_CHANNEL_KINDS; key.words[2]++)
		if (!add_samples(snap, &key, &messages))
			return 0;
	for (i = 1; i < nr_edges; i++)
		repeats += roles[i] == roles[0] &&
			   roles[(i + 1) % count] == roles[1];
	/* Where there are messages, the wakeups only announce them. */
	return (messages > wakeups / 4 ? messages : wakeups) / repeats;
}

/* Returns the number of groups. */
static size_t group_paths(struct sf_turned_path *paths, size_t count,
			  struct sf_path_group *groups)
{
	size_t i, nr_groups = 0;

	sf_sort(paths, count, sizeof(*paths), compare_paths);
	for (i = 0; i < count; i++) {
		if (!i || compare_paths(&paths[i - 1], &paths[i]))
			groups[nr_groups++].paths = &paths[i];
		groups[nr_groups - 1].nr_paths++;
	}
	return nr_groups;
}

/* Any rotation of a loop can have been turned away. */
static void add_missed(struct sf_snapshot *snap,
		       const struct sf_turned_path *path)
{
	u32 turn, i, count = path->id.nr_hops;
	struct sf_key key = { SF_TABLE_PATHS, 1 + count, { path->id.kind } };
	struct sf_missed_record missed = { .born = U64_MAX };

	for (turn = 0; turn < (path->id.kind == SF_FLOW_LOOP ? count : 1);
	     turn++) {
		struct sf_row *row;

		for (i = 0; i < count; i++)
			key.words[1 + i] = path->id.roles[(turn + i) % count];
		row = sf_find(snap, &key);
		missed.samples += row ? sf_row_missed(snap->store, row) :
					sf_key_missed(snap->store, &key);
		if (row)
			missed.born = min_t(u64, missed.born, row->born);
	}
	if (missed.samples)
		sf_records_add(snap->list, SF_RECORD_MISSED, &missed);
}

void sf_snapshot_paths(struct sf_snapshot *snap)
{
	const struct sf_rows *rows = &snap->rows[SF_TABLE_PATHS];
	size_t i = 0, count = sf_rows_count(rows), nr_groups;
	struct sf_turned_path *paths = sf_scratch(snap, count, sizeof(*paths));
	struct sf_path_group *groups = sf_scratch(snap, count, sizeof(*groups));
	struct sf_merger *merger = sf_merger_create(snap);
	struct sf_slowest *slowest = sf_slowest_create(snap);
	struct sf_row *row;

	if (!paths || !groups || !merger || !slowest) {
		snap->list->err = -ENOMEM;
		goto out;
	}

	sf_for_each_row(row, rows)
		turn_path(&snap->store->names, row, &paths[i++]);
	nr_groups = group_paths(paths, count, groups);

	/* Merged twice, so that only one path's sums are held at a time. */
	for (i = 0; i < nr_groups; i++)
		sf_weigh_group(merger, &groups[i]);
	sf_sort(groups, nr_groups, sizeof(*groups), compare_ranks);
	for (i = 0; i < nr_groups; i++) {
		if (!groups[i].count)
			continue;
		add_missed(snap, groups[i].paths);
		sf_slowest_consider(slowest, &groups[i]);
		sf_add_group(merger, &groups[i],
			     first_edge_count(snap, groups[i].paths));
	}
	sf_slowest_add(slowest);
out:
	kvfree(slowest);
	sf_merger_free(merger);
	kvfree(groups);
	kvfree(paths);
}
