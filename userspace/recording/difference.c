// SPDX-License-Identifier: GPL-2.0
/*
 * Subtracts record from record, and parses the result like any other snapshot.
 * Ids hold for a session, so they match the rows.
 */
#include "recording/difference.h"
#include "util/map.h"
#include "util/message.h"
#include "util/sort.h"

enum rank {
	UNMATCHED, /* has no sums */
	ALONE,
	OWNER,
	PART, /* of the last OWNER */
};

/* A record's head is followed by the 32-bit words that identify it. */
struct layout {
	enum rank rank;
	size_t nr_ids;
	struct {
		size_t from, to;
	} sums;
};

#define SUMS(type, first, last)                                  \
	{                                                        \
		offsetof(struct type, first),                    \
			offsetof(struct type, last) +            \
				sizeof(((struct type *)0)->last) \
	}

static const struct layout layouts[] = {
	[SF_RECORD_ROLE] = { OWNER, 1,
			     SUMS(sf_role_record, switches, state_ns) },
	[SF_RECORD_HIST] = { PART, 1, SUMS(sf_hist_record, count, sum_ns) },
	[SF_RECORD_TRAITS] = { PART },
	[SF_RECORD_EDGE] = { OWNER, 2, SUMS(sf_edge_record, count, queue_ns) },
	[SF_RECORD_WAKEUPS] = { PART, 0, SUMS(sf_wakeups_record, sums, sums) },
	[SF_RECORD_CULPRIT] = { ALONE, 2,
				SUMS(sf_culprit_record, wait_ns, wait_ns) },
	[SF_RECORD_FLOW] = { OWNER, 2,
			     SUMS(sf_flow_record, count, first_edge_count) },
	[SF_RECORD_HOP] = { PART, 0, SUMS(sf_hop_record, state_ns, state_ns) },
	[SF_RECORD_HOP_CULPRIT] = { PART, 3,
				    SUMS(sf_hop_culprit_record, ns, ns) },
	[SF_RECORD_MIGRATED] = { PART, 0,
				 SUMS(sf_migrated_record, count, total_ns) },
	[SF_RECORD_HOP_MOVE] = { PART, 3, SUMS(sf_waits_record, count, ns) },
	[SF_RECORD_HOP_PAIR] = { PART, 3, SUMS(sf_waits_record, count, ns) },
	[SF_RECORD_MOVE] = { ALONE, 3, SUMS(sf_waits_record, count, ns) },
	[SF_RECORD_PAIR] = { ALONE, 3, SUMS(sf_waits_record, count, ns) },
	[SF_RECORD_WASTE] = { ALONE, 3, SUMS(sf_waits_record, count, ns) },
	[SF_RECORD_PREEMPTION] = { ALONE, 2,
				   SUMS(sf_preemption_record, sums, sums) },
	[SF_RECORD_COUNTS] = { ALONE, 4, SUMS(sf_counts_record, sums, sums) },
	[SF_RECORD_COUNTER] = { ALONE, 1,
				SUMS(sf_counter_record, value, value) },
	[SF_RECORD_STACK] = { ALONE, 6,
			      SUMS(sf_stack_record, count, weight_ns) },
};

struct key {
	const struct sf_record *owner; /* in the earlier snapshot */
	__u32 type;
	__u32 ids[2 + SF_MAX_PATH];
};

/* A walk over one of the two snapshots. */
struct walk {
	const struct snapshot *snapshot;
	const struct sf_record *record;
	const struct layout *layout;
	struct key key;
	size_t key_size;
	const struct sf_record *owner; /* as in a key; NULL if it is new */
	size_t nr_flows, nr_hops; /* seen so far */
};

/* Steps to the next record, and works out its key. */
static bool advance(struct walk *walk)
{
	static const struct layout unmatched;
	const struct sf_record *record =
		records_next(&walk->snapshot->bytes, walk->record);
	struct key *key = &walk->key;
	size_t count;

	walk->record = record;
	if (!record)
		return false;
	walk->layout = record->type < ARRAY_SIZE(layouts) ?
			       &layouts[record->type] :
			       &unmatched;
	key->owner = walk->layout->rank == PART ? walk->owner : NULL;
	key->type = record->type;
	count = walk->layout->nr_ids;
	memcpy(key->ids, record + 1, count * sizeof(__u32));
	if (record->type == SF_RECORD_FLOW) {
		const struct flow *flow =
			&walk->snapshot->flows[walk->nr_flows++];

		for (size_t i = 0; i < flow->nr_hops; i++)
			key->ids[count++] = flow->hops[i].role->id;
		walk->nr_hops = 0;
	} else if (record->type == SF_RECORD_HOP) {
		key->ids[count++] = walk->nr_hops++;
	}
	walk->key_size = (char *)&key->ids[count] - (char *)key;
	return true;
}

static void index_records(struct map *index, const struct snapshot *snapshot)
{
	struct walk walk = { .snapshot = snapshot };

	while (advance(&walk)) {
		const struct sf_record **slot;

		if (walk.layout->rank == UNMATCHED)
			continue;
		slot = map_find_or_add(index, &walk.key, walk.key_size,
				       sizeof(void *));
		*slot = walk.record;
		if (walk.layout->rank == OWNER)
			walk.owner = walk.record;
	}
}

/* Returns whether anything is left. */
static bool subtract_sums(void *record, const void *earlier,
			  const struct layout *layout)
{
	bool any = false;

	for (size_t at = layout->sums.from; at < layout->sums.to;
	     at += sizeof(__u64)) {
		__u64 *sum = record + at;

		if (earlier)
			*sum = growth(*sum, *(const __u64 *)(earlier + at));
		any |= *sum != 0;
	}
	return any;
}

static void subtract_buckets(struct sf_hist_record *hist,
			     const struct sf_hist_record *earlier)
{
	__u64 before[SF_HIST_BUCKETS] = {};
	__u32 kept = 0;

	for (__u32 i = 0; earlier && i < earlier->nr_entries; i++)
		before[sf_entry_bucket(earlier->entries[i])] =
			sf_entry_count(earlier->entries[i]);
	hist->count = 0;
	for (__u32 i = 0; i < hist->nr_entries; i++) {
		__u32 bucket = sf_entry_bucket(hist->entries[i]);
		__u64 count = growth(sf_entry_count(hist->entries[i]),
				     before[bucket]);

		if (count)
			hist->entries[kept++] = sf_hist_entry(bucket, count);
		hist->count += count;
	}
	hist->nr_entries = kept;
}

static void limit_open_wait(struct sf_role_record *role)
{
	__u64 most_ns = sf_delay_ns(role->state_ns) + role->state_ns[SF_YIELD];

	if (role->still_waiting_ns > most_ns)
		role->still_waiting_ns = most_ns;
}

/* Turns a copy of a later record into a difference. Returns whether it stays. */
static bool subtract_record(void *record, const void *earlier,
			    const struct layout *layout, __u64 since_ns)
{
	bool any = subtract_sums(record, earlier, layout);
	struct sf_hist_record *hist = record;

	switch (((struct sf_record *)record)->type) {
	case SF_RECORD_BEGIN:
		((struct sf_begin_record *)record)->start_ns = since_ns;
		return true;
	case SF_RECORD_ROLE:
		limit_open_wait(record);
		return any;
	case SF_RECORD_FLOW:
		return ((struct sf_flow_record *)record)->count;
	case SF_RECORD_HIST:
		/* The parser has checked only those that it knows. */
		if (hist->id >= SF_NR_HISTS)
			return false;
		subtract_buckets(hist, earlier);
		return hist->count;
	case SF_RECORD_HOP_CULPRIT:
		((struct sf_hop_culprit_record *)record)->tail_ns = 0;
		return any;
	case SF_RECORD_WORST:
	case SF_RECORD_TRIGGER:
		return ((struct sf_worst_record *)record)->end_ns > since_ns;
	case SF_RECORD_HOP:
	case SF_RECORD_COUNTER:
	case SF_RECORD_TRAITS:
	case SF_RECORD_BACKLOG:
	case SF_RECORD_OPTION:
	case SF_RECORD_NAME:
	case SF_RECORD_FILE:
	case SF_RECORD_SYMBOL:
	case SF_RECORD_FRAMES:
		return true;
	default:
		return any;
	}
}

static void subtract_records(struct buffer *list, const struct snapshot *later,
			     const struct snapshot *earlier)
{
	struct sf_end_record end = { { SF_RECORD_END, sizeof(end) }, 1 };
	struct walk walk = { .snapshot = later };
	bool owner_stays = false;
	struct map index = {};

	index_records(&index, earlier);
	while (advance(&walk)) {
		const struct sf_record **slot =
			map_find(&index, &walk.key, walk.key_size);
		const struct sf_record *match = slot ? *slot : NULL;
		size_t start = list->size;
		bool stays;

		if (walk.layout->rank == PART && !owner_stays)
			continue;
		buffer_append(list, walk.record, walk.record->size);
		stays = subtract_record(list->data + start, match, walk.layout,
					earlier->begin->now_ns);
		if (walk.layout->rank == OWNER) {
			walk.owner = match;
			owner_stays = stays;
		}
		if (stays)
			end.nr_records++;
		else
			list->size = start;
	}
	buffer_append(list, &end, sizeof(end));
	map_free(&index);
}

static int rank_roles(const void *left, const void *right)
{
	const struct traced_role *a = left, *b = right;

	return compare_numbers(sf_delay_ns(b->role->stats->state_ns),
			       sf_delay_ns(a->role->stats->state_ns));
}

static int rank_edges(const void *left, const void *right)
{
	const struct edge *a = left, *b = right;

	return compare_numbers(edge_latency_ns(b), edge_latency_ns(a));
}

static int rank_culprits(const void *left, const void *right)
{
	const struct culprit *a = left, *b = right;

	return compare_numbers(b->total_ns, a->total_ns);
}

static int rank_flows(const void *left, const void *right)
{
	const struct sf_flow_record *a = ((const struct flow *)left)->stats;
	const struct sf_flow_record *b = ((const struct flow *)right)->stats;
	int order = compare_numbers(b->count >= SF_MIN_SAMPLES,
				    a->count >= SF_MIN_SAMPLES);

	return order ?: compare_numbers(b->total_ns, a->total_ns);
}

static int rank_waits(const void *left, const void *right)
{
	const struct waits *a = left, *b = right;

	return compare_numbers(b->stats->ns, a->stats->ns);
}

static int rank_preemptions(const void *left, const void *right)
{
	const struct preemption *a = left, *b = right;

	return compare_numbers(b->sums->waited_ns, a->sums->waited_ns);
}

static void rank_rows(struct snapshot *snapshot)
{
	struct decisions *decisions = &snapshot->decisions;

	ARRAY_SORT(snapshot->traced, snapshot->nr_traced, rank_roles);
	ARRAY_SORT(snapshot->edges, snapshot->nr_edges, rank_edges);
	ARRAY_SORT(snapshot->culprits, snapshot->nr_culprits, rank_culprits);
	ARRAY_SORT(snapshot->flows, snapshot->nr_flows, rank_flows);
	ARRAY_SORT(decisions->moves.items, decisions->moves.count, rank_waits);
	ARRAY_SORT(decisions->pairs.items, decisions->pairs.count, rank_waits);
	ARRAY_SORT(decisions->wastes.items, decisions->wastes.count,
		   rank_waits);
	ARRAY_SORT(decisions->preemptions, decisions->nr_preemptions,
		   rank_preemptions);
}

int snapshot_subtract(struct snapshot *difference, const struct snapshot *later,
		      const struct snapshot *earlier)
{
	if (!snapshot_follows(later, earlier))
		return fail("its snapshots are not those of one session");
	subtract_records(&difference->bytes, later, earlier);
	if (snapshot_parse(difference))
		return -1;
	difference->origin_ns = later->origin_ns;
	rank_rows(difference);
	return 0;
}
