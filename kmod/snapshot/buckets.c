// SPDX-License-Identifier: GPL-2.0
/*
 * A path's figures are the sum of its buckets, and those of its tail the sum of
 * the highest. A hop's waits that no culprit accounts for were too short for one,
 * unless the bucket says that some went missing.
 */
#include "snapshot/parts.h"

/* One detail's sums, in one bucket or in several. */
struct detail {
	struct {
		u32 table, hop;
		u32 first,
			second; /* a wait and a culprit, or as in the record */
	} id;
	u64 count;
	u64 ns;
	u64 tail_ns;
	struct sf_detail_sums depths; /* of a queue */
};

/* The tail has @taken of the @held samples in @bucket, and all above it. */
struct cut {
	u32 bucket;
	u64 taken;
	u64 held;
};

struct sf_merger {
	struct sf_snapshot *snap;
	/* The one that is being added, with its hops in the order of the group. */
	struct {
		struct sf_bucket_sums sums;
		u64 state_ns[SF_MAX_PATH][SF_NR_STATES];
		u64 cause_ns[SF_MAX_PATH][SF_NR_CAUSES];
		u64 charged_ns[SF_MAX_PATH][SF_NR_BLAMES];
	} bucket;
	struct cut cut;
	struct detail *details;
	size_t nr_details;
	size_t room_for_details;
	struct {
		struct sf_hist hist;
		struct sf_hop_record hops[SF_MAX_PATH];
		struct sf_hop_record tail_hops[SF_MAX_PATH];
		struct sf_migrated_record migrated;
	} sums;
};

#define for_each_path(path, group)    \
	for ((path) = (group)->paths; \
	     (path) < (group)->paths + (group)->nr_paths; (path)++)

struct sf_merger *sf_merger_create(struct sf_snapshot *snap)
{
	struct sf_merger *merger = kvzalloc(sizeof(*merger), GFP_KERNEL);

	if (merger)
		merger->snap = snap;
	return merger;
}

void sf_merger_free(struct sf_merger *merger)
{
	if (merger)
		kvfree(merger->details);
	kvfree(merger);
}

/* Returns the time of all its hops. */
static u64 read_bucket(struct sf_merger *merger,
		       const struct sf_turned_path *path,
		       const struct sf_row *row)
{
	u64 total_ns = 0;
	u32 i, index;

	memset(&merger->bucket, 0, sizeof(merger->bucket));
	sf_add_up(row, struct sf_latency_bucket, sums, &merger->bucket.sums);
	for (i = 0; i < path->id.nr_hops; i++) {
		u32 place = (path->turn + i) % path->id.nr_hops;
		u64 *state_ns = merger->bucket.state_ns[i], off_ns = 0;
		struct sf_hop_sums sums = {};

		sf_add_up(row, struct sf_latency_bucket, hops[place], &sums);
		memcpy(merger->bucket.cause_ns[i], &sums.off_ns[SF_PART_CAUSES],
		       sizeof(*merger->bucket.cause_ns));
		for (index = 0; index < SF_NR_PARTS; index++) {
			if (sf_state_of_part(index) == SF_RUN)
				continue;
			state_ns[sf_state_of_part(index)] += sums.off_ns[index];
			off_ns += sums.off_ns[index];
		}
		state_ns[SF_RUN] = sf_less(sums.total_ns, off_ns);
		total_ns += state_ns[SF_RUN] + off_ns;
	}
	return total_ns;
}

/* Fills in the group's count, total and median. */
void sf_weigh_group(struct sf_merger *merger, struct sf_path_group *group)
{
	u64 *counts = merger->sums.hist.buckets, seen = 0;
	const struct sf_turned_path *path;
	const struct sf_row *row;
	u32 i;

	memset(&merger->sums, 0, sizeof(merger->sums));
	group->count = 0;
	group->total_ns = 0;
	for_each_path(path, group) {
		sf_for_each_child(row, path->row) {
			if (row->key->table != SF_TABLE_BUCKETS)
				continue;
			group->total_ns += read_bucket(merger, path, row);
			group->count += merger->bucket.sums.count;
			counts[sf_word_from_end(row->key, 1)] +=
				merger->bucket.sums.count;
		}
	}
	for (i = 0; seen < DIV_ROUND_UP(group->count, 2); i++) {
		seen += counts[i];
		group->p50_ns = sf_hist_middle(i);
	}
}

/* Returns the number of samples in the tail: 0 if there are too few for one. */
static u64 find_tail(struct sf_merger *merger, u64 count)
{
	u64 wanted = count < SF_TAIL_PART ? 0 :
					    DIV_ROUND_UP(count, SF_TAIL_PART);
	struct cut *cut = &merger->cut;

	*cut = (struct cut){ SF_HIST_BUCKETS, wanted };
	while (cut->taken > cut->held) {
		cut->taken -= cut->held;
		cut->held = merger->sums.hist.buckets[--cut->bucket];
	}
	return wanted;
}

static u64 in_tail(const struct cut *cut, u32 bucket, u64 ns)
{
	if (bucket == cut->bucket)
		return mult_frac(ns, cut->taken, cut->held);
	return bucket > cut->bucket ? ns : 0;
}

static bool is_cause(const struct detail *detail)
{
	return detail->id.table == SF_TABLE_HOP_CULPRITS &&
	       detail->id.first >= SF_NR_WAITS;
}

static int compare_details(const void *left, const void *right)
{
	const struct detail *a = left, *b = right;

	return sf_descending(b->id.table, a->id.table)	       ?:
		       sf_descending(is_cause(b), is_cause(a)) ?:
		       sf_descending(b->id.hop, a->id.hop)     ?:
		       sf_descending(b->id.first, a->id.first) ?:
		       sf_descending(b->id.second, a->id.second);
}

static void merge_details(struct sf_merger *merger)
{
	struct detail *all = merger->details;
	size_t i, kept = 0;

	if (!merger->nr_details)
		return;
	sf_sort(all, merger->nr_details, sizeof(*all), compare_details);
	for (i = 1; i < merger->nr_details; i++) {
		if (compare_details(&all[i], &all[kept])) {
			all[++kept] = all[i];
			continue;
		}
		all[kept].count += all[i].count;
		all[kept].ns += all[i].ns;
		all[kept].tail_ns += all[i].tail_ns;
		all[kept].depths.count += all[i].depths.count;
		all[kept].depths.ns += all[i].depths.ns;
	}
	merger->nr_details = kept + 1;
}

static void keep_detail(struct sf_merger *merger, struct detail detail)
{
	if (merger->nr_details == merger->room_for_details) {
		size_t room;
		void *all;

		merge_details(merger);
		room = max_t(size_t, merger->room_for_details,
			     2 * merger->nr_details + 256);
		all = sf_scratch(merger->snap, room, sizeof(detail));
		if (!all)
			return;
		if (merger->nr_details)
			memcpy(all, merger->details,
			       merger->nr_details * sizeof(detail));
		kvfree(merger->details);
		merger->details = all;
		merger->room_for_details = room;
	}
	merger->details[merger->nr_details++] = detail;
}

/* The running sum is what gets rounded, so that the tail's culprits add up. */
static void keep_culprit(struct sf_merger *merger, struct detail detail,
			 u32 bucket)
{
	u64 *sum = &merger->bucket.charged_ns[detail.id.hop][detail.id.first];
	u64 before_ns = in_tail(&merger->cut, bucket, *sum);

	*sum += detail.ns;
	detail.tail_ns = in_tail(&merger->cut, bucket, *sum) - before_ns;
	keep_detail(merger, detail);
}

/* paths.h has the keys. */
static struct detail read_detail(const struct sf_turned_path *path,
				 const struct sf_row *row)
{
	const struct sf_key *key = row->key;
	struct detail detail = { { key->table, sf_word_from_end(key, 3),
				   sf_word_from_end(key, 2),
				   sf_word_from_end(key, 1) } };

	if (key->table == SF_TABLE_HOP_CULPRITS) {
		detail.id.hop = detail.id.first / SF_NR_BLAMES;
		detail.id.first %= SF_NR_BLAMES;
	}
	detail.id.hop = (detail.id.hop + path->id.nr_hops - path->turn) %
			path->id.nr_hops;
	if (key->table == SF_TABLE_HOP_QUEUES && detail.id.second) {
		detail.id.second = 0;
		sf_row_add_up(row, 0, &detail.depths, sizeof(detail.depths));
		return detail;
	}
	sf_add_up(row, struct sf_detail_sums, count, &detail.count);
	sf_add_up(row, struct sf_detail_sums, ns, &detail.ns);
	return detail;
}

static void add_culprits(struct sf_merger *merger,
			 const struct sf_turned_path *path,
			 const struct sf_row *bucket, u32 index)
{
	u32 rest = merger->bucket.sums.undetailed ? SF_ROLE_OTHER :
						    SF_ROLE_SHORT;
	const struct sf_row *row;
	struct detail detail;
	u32 hop, wait;

	sf_for_each_child(row, bucket) {
		detail = read_detail(path, row);
		if (sf_listed(merger->snap, detail.id.second))
			keep_culprit(merger, detail, index);
	}
	for (hop = 0; hop < path->id.nr_hops; hop++) {
		for (wait = 0; wait < SF_NR_BLAMES; wait++) {
			u64 ns =
				wait < SF_NR_WAITS ?
					sf_wait_ns(merger->bucket.state_ns[hop],
						   wait) :
					merger->bucket
						.cause_ns[hop]
							 [wait - SF_NR_WAITS];

			detail = (struct detail){ { SF_TABLE_HOP_CULPRITS, hop,
						    wait, rest } };
			if (wait == SF_DETAIL_OF(SF_CAUSE_WORK) ||
			    wait == SF_DETAIL_OF(SF_CAUSE_UNKNOWN))
				detail.id.second = path->id.roles[hop];
			detail.ns = sf_less(
				ns, merger->bucket.charged_ns[hop][wait]);
			if (detail.ns)
				keep_culprit(merger, detail, index);
		}
	}
}

static void add_bucket(struct sf_merger *merger,
		       const struct sf_turned_path *path,
		       const struct sf_row *row)
{
	u32 i, state, index = sf_word_from_end(row->key, 1);

	read_bucket(merger, path, row);
	merger->sums.migrated.count += merger->bucket.sums.migrated;
	merger->sums.migrated.total_ns += merger->bucket.sums.migrated_ns;
	for (i = 0; i < path->id.nr_hops; i++) {
		for (state = 0; state < SF_NR_STATES; state++) {
			u64 ns = merger->bucket.state_ns[i][state];

			merger->sums.hops[i].state_ns[state] += ns;
			merger->sums.tail_hops[i].state_ns[state] +=
				in_tail(&merger->cut, index, ns);
		}
	}
	add_culprits(merger, path, row, index);
}

/* Names the hops, and returns their time. */
static u64 finish_hops(struct sf_hop_record *hops,
		       const struct sf_turned_path *path)
{
	u64 total_ns = 0;
	u32 i, state;

	for (i = 0; i < path->id.nr_hops; i++) {
		hops[i].role = path->id.roles[i];
		for (state = 0; state < SF_NR_STATES; state++)
			total_ns += hops[i].state_ns[state];
	}
	return total_ns;
}

static void list_detail(struct sf_snapshot *snap, const struct detail *detail)
{
	struct sf_records *list = snap->list;
	struct sf_hop_culprit_record culprit = {
		.hop = detail->id.hop,
		.wait = detail->id.first,
		.culprit = detail->id.second,
		.ns = detail->ns,
		.tail_ns = detail->tail_ns,
	};
	const struct sf_waits_record waits = {
		.owner = detail->id.hop,
		.first = detail->id.first,
		.second = detail->id.second,
		.count = detail->count,
		.ns = detail->ns,
	};
	const struct sf_queue_record queue = {
		.owner = detail->id.hop,
		.queue = detail->id.first,
		.count = detail->count,
		.ns = detail->ns,
		.depths = detail->depths.count,
		.depth_sum = detail->depths.ns,
	};

	if (is_cause(detail))
		culprit.wait -= SF_NR_WAITS;
	if (detail->id.table == SF_TABLE_HOP_CULPRITS)
		sf_records_add(list,
			       is_cause(detail) ? SF_RECORD_HOP_CAUSE :
						  SF_RECORD_HOP_CULPRIT,
			       &culprit);
	else if (detail->id.table == SF_TABLE_HOP_MOVES)
		sf_records_add(list, SF_RECORD_HOP_MOVE, &waits);
	else if (detail->id.table == SF_TABLE_HOP_PAIRS)
		sf_records_add(list, SF_RECORD_HOP_PAIR, &waits);
	else if (sf_listed(snap, queue.queue))
		sf_records_add(list, SF_RECORD_HOP_QUEUE, &queue);
}

/* Appends the FLOW record of a group with samples, and all that belong to it. */
void sf_add_group(struct sf_merger *merger, struct sf_path_group *group,
		  u64 first_edge_count)
{
	struct sf_records *list = merger->snap->list;
	const struct sf_turned_path *path;
	struct sf_flow_record flow = {
		.kind = group->paths->id.kind,
		.nr_hops = group->paths->id.nr_hops,
		.first_edge_count = first_edge_count,
		.longest_ns = group->longest_rank % SF_RANK_RARE,
	};
	struct sf_tail_record tail;
	const struct sf_row *row;
	size_t i;

	sf_weigh_group(merger, group);
	tail.count = find_tail(merger, group->count);
	merger->nr_details = 0;
	for_each_path(path, group) {
		sf_for_each_child(row, path->row) {
			if (row->key->table == SF_TABLE_BUCKETS)
				add_bucket(merger, path, row);
			else
				keep_detail(merger, read_detail(path, row));
		}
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
	merge_details(merger);
	for (i = 0; i < merger->nr_details; i++)
		list_detail(merger->snap, &merger->details[i]);
	if (merger->sums.migrated.count)
		sf_records_add(list, SF_RECORD_MIGRATED,
			       &merger->sums.migrated);
}
