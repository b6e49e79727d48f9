// SPDX-License-Identifier: GPL-2.0
/*
 * The flows of a snapshot. A loop is sampled wherever it happens to close, so
 * each is rotated to its least sequence of names, and equal paths are merged.
 */
#include "agg/bands.h"

/* Returns the number of roles. */
static u32 decode_roles(const struct sf_agg *agg, u64 key, u32 *roles)
{
	u64 keys[DIV_ROUND_UP(SF_MAX_PATH, 2)];
	u32 depth = 0, count = 0;

	for (keys[0] = key; sf_key_prefix(keys[depth]); depth++)
		keys[depth + 1] =
			sf_prefix_key(agg, sf_key_prefix(keys[depth]));
	do {
		roles[count++] = sf_key_first(keys[depth]);
		if (sf_key_second(keys[depth]))
			roles[count++] = sf_key_second(keys[depth]);
	} while (depth--);
	return count;
}

static u32 least_turn(const struct sf_names *names, const u32 *roles, u32 count)
{
	u32 best = 0, turn, i;

	for (turn = 1; turn < count; turn++) {
		int order = 0;

		for (i = 0; i < count && !order; i++)
			order = strcmp(
				sf_name(names, roles[(turn + i) % count]),
				sf_name(names, roles[(best + i) % count]));
		if (order < 0)
			best = turn;
	}
	return best;
}

static void decode_path(const struct sf_agg *agg, const struct sf_row *row,
			struct sf_turned_path *path)
{
	u32 roles[SF_MAX_PATH];
	u32 i, count = decode_roles(agg, row->key, roles);

	path->row = row;
	path->id.kind = sf_key_tag(row->key) - SF_TAG_FLOW;
	path->id.nr_hops = count;
	if (path->id.kind == SF_FLOW_LOOP)
		path->turn = least_turn(&agg->names, roles, count);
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

static u64 first_edge_count(const struct sf_agg *agg,
			    const struct sf_turned_path *path)
{
	u32 i, repeats = 1, count = path->id.nr_hops;
	u32 nr_edges = path->id.kind == SF_FLOW_LOOP ? count : count - 1;
	const u32 *roles = path->id.roles;
	struct sf_edge_sums sums = {};

	if (count < 2)
		return 0;
	for (i = 1; i < nr_edges; i++)
		repeats += roles[i] == roles[0] &&
			   roles[(i + 1) % count] == roles[1];

	sf_add_up(sf_row_find(agg,
			      sf_key(SF_TABLE_EDGE, 0, roles[0], roles[1])),
		  struct sf_edge_row, sums, &sums);
	return (sums.count + sums.handbacks) / repeats;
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

void sf_snapshot_paths(struct sf_snapshot *snap)
{
	const struct sf_row_list *rows = &snap->rows[SF_TABLE_FLOW];
	const struct sf_agg *agg = snap->agg;
	struct sf_records *list = snap->list;
	struct sf_turned_path *paths =
		sf_alloc_array(rows->count, sizeof(*paths));
	struct sf_path_group *groups =
		sf_alloc_array(rows->count, sizeof(*groups));
	struct sf_merger *merger = sf_merger_create(&snap->named);
	struct sf_slowest *slowest = sf_slowest_create();
	const struct sf_row *row;
	size_t i = 0, nr_groups;

	if (!paths || !groups || !merger || !slowest) {
		list->err = -ENOMEM;
		goto out;
	}

	for (row = rows->first; row; row = row->next) {
		decode_path(agg, row, &paths[i++]);
		sf_give_way();
	}
	nr_groups = group_paths(paths, rows->count, groups);

	/* Merged twice, so that only one path's sums are held at a time. */
	for (i = 0; i < nr_groups; i++)
		sf_weigh_group(merger, &groups[i]);
	sf_sort(groups, nr_groups, sizeof(*groups), compare_ranks);
	for (i = 0; i < nr_groups; i++) {
		sf_add_group(list, merger, &groups[i],
			     first_edge_count(agg, groups[i].paths));
		sf_slowest_offer(slowest, &groups[i]);
	}
	sf_slowest_add(snap, slowest);
out:
	kvfree(slowest);
	sf_merger_free(merger);
	kvfree(groups);
	kvfree(paths);
}
