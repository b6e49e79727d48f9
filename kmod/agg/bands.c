// SPDX-License-Identifier: GPL-2.0
/*
 * A path's figures are the sum of its bands, and those of its tail the sum of
 * the highest. A hop's waits that no part accounts for were too short for a
 * culprit, unless the band says that some note went missing.
 */
#include "agg/bands.h"

/* One note's sums, in one band or in several. */
struct part {
	u32 note;
	u64 count;
	u64 ns;
	u64 tail_ns;
};

/* A row's sums, with its hops in the order of the group. */
struct band {
	struct sf_band_sums sums;
	u64 state_ns[SF_MAX_PATH][SF_NR_STATES];
};

/* The tail has @taken of the @held samples in @bucket, and all above it. */
struct cut {
	u32 bucket;
	u64 taken;
	u64 held;
};

struct sf_merger {
	const struct sf_named *named;
	struct band band; /* the one that is being added */
	struct part *parts;
	size_t nr_parts;
	size_t room_for_parts;
	struct {
		struct sf_hist hist;
		struct sf_hist unbanded;
		struct sf_hop_record hops[SF_MAX_PATH];
		struct sf_hop_record tail_hops[SF_MAX_PATH];
		struct sf_migrated_record migrated;
	} sums;
};

#define for_each_path(path, group)    \
	for ((path) = (group)->paths; \
	     (path) < (group)->paths + (group)->nr_paths; (path)++)

/* A row is filled in before the cmpxchg() that links it. */
#define for_each_child(child, row)                          \
	for ((child) = READ_ONCE((row)->children); (child); \
	     (child) = (child)->next)

struct sf_merger *sf_merger_create(const struct sf_named *named)
{
	struct sf_merger *merger = kvzalloc(sizeof(*merger), GFP_KERNEL);

	if (merger)
		merger->named = named;
	return merger;
}

void sf_merger_free(struct sf_merger *merger)
{
	if (merger)
		kvfree(merger->parts);
	kvfree(merger);
}

/* @row is that of @path itself, or one of its bands. */
static void read_band(struct band *band, const struct sf_turned_path *path,
		      const struct sf_row *row)
{
	u32 i, state;

	memset(band, 0, sizeof(*band));
	if (row == path->row)
		band->sums.unnoted = 1;
	else
		sf_add_up(row, struct sf_band_row, sums, &band->sums);

	for (i = 0; i < path->id.nr_hops; i++) {
		u32 place = (path->turn + i) % path->id.nr_hops;
		struct sf_hop_sums sums = {};
		u64 off_ns = 0;

		if (row == path->row)
			sf_add_up(row, struct sf_flow_row, hops[place], &sums);
		else
			sf_add_up(row, struct sf_band_row, hops[place], &sums);
		for (state = 0; state < SF_NR_OFF_STATES; state++) {
			band->state_ns[i][sf_off_state(state)] =
				sums.off_ns[state];
			off_ns += sums.off_ns[state];
		}
		band->state_ns[i][SF_RUN] = sf_less(sums.total_ns, off_ns);
	}
}

static u64 total_of(const u64 *state_ns)
{
	u64 ns = 0;
	int state;

	for (state = 0; state < SF_NR_STATES; state++)
		ns += state_ns[state];
	return ns;
}

static void weigh_row(struct sf_merger *merger, struct sf_path_group *group,
		      const struct sf_turned_path *path,
		      const struct sf_row *row)
{
	u32 i;

	read_band(&merger->band, path, row);
	for (i = 0; i < path->id.nr_hops; i++)
		group->total_ns += total_of(merger->band.state_ns[i]);
	if (row != path->row)
		merger->sums.hist.buckets[sf_key_bucket(row->key)] +=
			merger->band.sums.count;
}

void sf_weigh_group(struct sf_merger *merger, struct sf_path_group *group)
{
	const struct sf_turned_path *path;
	const struct sf_row *band;
	u64 seen = 0;
	u32 i;

	memset(&merger->sums, 0, sizeof(merger->sums));
	group->count = 0;
	group->total_ns = 0;
	for_each_path(path, group) {
		sf_add_up(path->row, struct sf_flow_row, hist,
			  &merger->sums.unbanded);
		weigh_row(merger, group, path, path->row);
		for_each_child(band, path->row)
			weigh_row(merger, group, path, band);
	}
	for (i = 0; i < SF_HIST_BUCKETS; i++) {
		merger->sums.hist.buckets[i] +=
			merger->sums.unbanded.buckets[i];
		group->count += merger->sums.hist.buckets[i];
	}
	for (i = 0; seen < DIV_ROUND_UP(group->count, 2); i++) {
		seen += merger->sums.hist.buckets[i];
		group->p50_ns = sf_hist_middle(i);
	}
}

/* Returns the number of samples in the tail, or 0 if it cannot be told. */
static u64 find_tail(const struct sf_merger *merger, u64 count, struct cut *cut)
{
	u64 wanted = DIV_ROUND_UP(count, SF_TAIL_PART), left = wanted;
	u32 bucket = SF_HIST_BUCKETS;

	*cut = (struct cut){ .bucket = SF_HIST_BUCKETS };
	if (count < SF_TAIL_PART)
		return 0;
	while (bucket-- && !merger->sums.unbanded.buckets[bucket]) {
		u64 held = merger->sums.hist.buckets[bucket];

		if (held >= left) {
			*cut = (struct cut){ bucket, left, held };
			return wanted;
		}
		left -= held;
	}
	return 0;
}

static u64 in_tail(const struct cut *cut, u32 bucket, u64 ns)
{
	if (bucket == cut->bucket)
		return mult_frac(ns, cut->taken, cut->held);
	return bucket > cut->bucket ? ns : 0;
}

static int compare_notes(const void *left, const void *right)
{
	const struct part *a = left, *b = right;

	return sf_descending(b->note, a->note);
}

static void merge_parts(struct sf_merger *merger)
{
	struct part *parts = merger->parts;
	size_t i, kept = 0;

	if (!merger->nr_parts)
		return;
	sf_sort(parts, merger->nr_parts, sizeof(*parts), compare_notes);
	for (i = 1; i < merger->nr_parts; i++) {
		if (parts[i].note != parts[kept].note) {
			parts[++kept] = parts[i];
			continue;
		}
		parts[kept].count += parts[i].count;
		parts[kept].ns += parts[i].ns;
		parts[kept].tail_ns += parts[i].tail_ns;
	}
	merger->nr_parts = kept + 1;
}

static int keep_part(struct sf_merger *merger, const struct part *part)
{
	if (merger->nr_parts == merger->room_for_parts) {
		size_t room;
		void *parts;

		merge_parts(merger);
		room = max_t(size_t, merger->room_for_parts,
			     2 * merger->nr_parts + 256);
		parts = sf_alloc_array(room, sizeof(*part));
		if (!parts)
			return -ENOMEM;
		if (merger->nr_parts)
			memcpy(parts, merger->parts,
			       merger->nr_parts * sizeof(*part));
		kvfree(merger->parts);
		merger->parts = parts;
		merger->room_for_parts = room;
	}
	merger->parts[merger->nr_parts++] = *part;
	return 0;
}

static int add_parts(struct sf_merger *merger,
		     const struct sf_turned_path *path,
		     const struct sf_row *band, const struct cut *cut,
		     u32 bucket)
{
	u32 nr_hops = path->id.nr_hops, hop, wait, rest;
	u64 noted_ns[SF_MAX_PATH][SF_NR_WAITS] = {};
	const struct sf_row *row = NULL;
	int err = 0;

	if (band != path->row)
		row = READ_ONCE(band->children);
	for (; row && !err; row = row->next) {
		u32 kind = sf_note_kind(row->key),
		    value = sf_note_value(row->key);
		struct sf_part_sums sums = {};

		if (kind < SF_NR_WAITS && !sf_is_named(merger->named, value))
			continue;
		hop = (sf_note_hop(row->key) + nr_hops - path->turn) % nr_hops;
		sf_add_up(row, struct sf_part_row, sums, &sums);
		if (kind < SF_NR_WAITS)
			noted_ns[hop][kind] += sums.ns;
		err = keep_part(
			merger,
			&(struct part){ sf_note(hop, kind, value), sums.count,
					sums.ns,
					in_tail(cut, bucket, sums.ns) });
	}

	rest = merger->band.sums.unnoted ? SF_ROLE_OTHER : SF_ROLE_SHORT;
	for (hop = 0; hop < nr_hops; hop++) {
		for (wait = 0; wait < SF_NR_WAITS && !err; wait++) {
			struct part part = { sf_note(hop, wait, rest) };

			part.ns = sf_less(sf_wait_ns(merger->band.state_ns[hop],
						     wait),
					  noted_ns[hop][wait]);
			part.tail_ns = in_tail(cut, bucket, part.ns);
			if (part.ns)
				err = keep_part(merger, &part);
		}
	}
	return err;
}

static int add_row(struct sf_merger *merger, const struct sf_turned_path *path,
		   const struct sf_row *row, const struct cut *cut)
{
	static const struct cut no_tail = { .bucket = SF_HIST_BUCKETS };
	u32 bucket = 0, i, state;

	if (row == path->row)
		cut = &no_tail;
	else
		bucket = sf_key_bucket(row->key);
	read_band(&merger->band, path, row);
	merger->sums.migrated.count += merger->band.sums.migrated;
	merger->sums.migrated.total_ns += merger->band.sums.migrated_ns;
	for (i = 0; i < path->id.nr_hops; i++) {
		for (state = 0; state < SF_NR_STATES; state++) {
			u64 ns = merger->band.state_ns[i][state];

			merger->sums.hops[i].state_ns[state] += ns;
			merger->sums.tail_hops[i].state_ns[state] +=
				in_tail(cut, bucket, ns);
		}
	}
	return add_parts(merger, path, row, cut, bucket);
}

/* Names the hops, and returns their time. */
static u64 finish_hops(struct sf_hop_record *hops,
		       const struct sf_turned_path *path)
{
	u64 total_ns = 0;
	u32 i;

	for (i = 0; i < path->id.nr_hops; i++) {
		hops[i].role = path->id.roles[i];
		total_ns += total_of(hops[i].state_ns);
	}
	return total_ns;
}

static void add_culprits(struct sf_records *list, struct sf_merger *merger)
{
	const struct part *part;

	merge_parts(merger);
	for (part = merger->parts; part < merger->parts + merger->nr_parts;
	     part++) {
		const struct sf_hop_culprit_record record = {
			.hop = sf_note_hop(part->note),
			.wait = sf_note_kind(part->note),
			.culprit = sf_note_value(part->note),
			.ns = part->ns,
			.tail_ns = part->tail_ns,
		};

		if (record.wait < SF_NR_WAITS)
			sf_records_add(list, SF_RECORD_HOP_CULPRIT, &record);
	}
}

static void add_moves(struct sf_records *list, struct sf_merger *merger)
{
	const struct part *part;

	if (merger->sums.migrated.count)
		sf_records_add(list, SF_RECORD_MIGRATED,
			       &merger->sums.migrated);
	for (part = merger->parts; part < merger->parts + merger->nr_parts;
	     part++) {
		const struct sf_waits_record record = {
			.owner = sf_note_hop(part->note),
			.first = sf_note_value(part->note) / SF_NOTE_HALF,
			.second = sf_note_value(part->note) % SF_NOTE_HALF,
			.count = part->count,
			.ns = part->ns,
		};

		if (sf_note_kind(part->note) == SF_NOTE_MOVE)
			sf_records_add(list, SF_RECORD_HOP_MOVE, &record);
		else if (sf_note_kind(part->note) == SF_NOTE_PAIR)
			sf_records_add(list, SF_RECORD_HOP_PAIR, &record);
	}
}

void sf_add_group(struct sf_records *list, struct sf_merger *merger,
		  struct sf_path_group *group, u64 first_edge_count)
{
	const struct sf_turned_path *path;
	struct sf_flow_record flow = {
		.kind = group->paths->id.kind,
		.nr_hops = group->paths->id.nr_hops,
		.first_edge_count = first_edge_count,
	};
	struct sf_tail_record tail;
	const struct sf_row *band;
	struct cut cut;
	u32 i;

	sf_weigh_group(merger, group);
	if (!group->count)
		return;
	tail.count = find_tail(merger, group->count, &cut);
	merger->nr_parts = 0;
	for_each_path(path, group) {
		list->err = list->err ?: add_row(merger, path, path->row, &cut);
		for_each_child(band, path->row)
			list->err = list->err ?:
						add_row(merger, path, band, &cut);
	}
	flow.count = group->count;
	flow.total_ns = finish_hops(merger->sums.hops, group->paths);
	tail.total_ns = finish_hops(merger->sums.tail_hops, group->paths);

	sf_records_add(list, SF_RECORD_FLOW, &flow);
	for (i = 0; i < flow.nr_hops; i++)
		sf_records_add(list, SF_RECORD_HOP, &merger->sums.hops[i]);
	sf_records_add_hist(list, SF_HIST_FLOW, &merger->sums.hist,
			    flow.total_ns);
	if (tail.count)
		sf_records_add(list, SF_RECORD_TAIL, &tail);
	for (i = 0; tail.count && i < flow.nr_hops; i++)
		sf_records_add(list, SF_RECORD_TAIL_HOP,
			       &merger->sums.tail_hops[i]);
	add_culprits(list, merger);
	add_moves(list, merger);
}
