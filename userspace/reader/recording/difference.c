// SPDX-License-Identifier: GPL-2.0
/*
 * Takes each earlier record from a copy of the later one with the same ids, and
 * parses what is left like any other snapshot.
 *
 * A sweep in between can have moved a row's sums to (other). They are then taken
 * from there, so the totals of a difference are exact too.
 */
#include "reader/recording/difference.h"
#include "util/map.h"
#include "util/message.h"
#include "util/sort.h"

/* A record's head is followed by the 32-bit words that identify it. */
struct layout {
	enum {
		UNMATCHED, /* has no sums */
		OWNER,
		PART, /* of the last OWNER */
	} rank;
	size_t nr_ids;
	size_t from, to; /* its sums */
};

#define SUMS(type, first)                           \
	offsetof(struct sf_##type##_record, first), \
		sizeof(struct sf_##type##_record)

static struct layout layout_of(__u32 type)
{
	static const struct layout layouts[SF_NR_RECORD_TYPES] = {
		/* What is still waiting is no sum. */
		[SF_RECORD_ROLE] = { OWNER, 1, SUMS(role, switches) },
		[SF_RECORD_HIST] = { PART, 1, SUMS(hist, sum_ns) },
		[SF_RECORD_TRAITS] = { PART },
		[SF_RECORD_WAKEUPS] = { PART, 0, SUMS(wakeups, sums) },
		[SF_RECORD_FLOW] = { OWNER, 2,
				     offsetof(struct sf_flow_record, count),
				     offsetof(struct sf_flow_record,
					      longest_ns) },
		[SF_RECORD_HOP] = { PART, 0, SUMS(hop, state_ns) },
		[SF_RECORD_HOP_CULPRIT] = { PART, 3, SUMS(hop_culprit, ns) },
		[SF_RECORD_HOP_CAUSE] = { PART, 3, SUMS(hop_culprit, ns) },
		[SF_RECORD_MIGRATED] = { PART, 0, SUMS(migrated, count) },
		[SF_RECORD_HOP_MOVE] = { PART, 3, SUMS(waits, count) },
		[SF_RECORD_HOP_PAIR] = { PART, 3, SUMS(waits, count) },
		[SF_RECORD_HOP_QUEUE] = { PART, 2, SUMS(queue, count) },
		[SF_RECORD_COUNTER] = { OWNER, 1,
					offsetof(struct sf_counter_record,
						 value),
					offsetof(struct sf_counter_record,
						 name) },
		[SF_RECORD_STACK] = { OWNER, 6, SUMS(stack, count) },
	};
	const struct sf_table *table = table_of_record(type);

	if (table && !layouts[type].rank)
		return (struct layout){ OWNER, sf_nr_keys(table),
					(sf_nr_keys(table) + 3) / 2 * 8UL,
					table->record_size };
	return type < SF_NR_RECORD_TYPES ? layouts[type] : (struct layout){};
}

struct key {
	const struct sf_record *owner; /* of a part, in the copy */
	__u32 type;
	__u32 nr_ids;
	__u32 ids[2 + SF_MAX_PATH];
};

struct target {
	struct sf_record *record;
	struct sf_missed_record *missed; /* may be NULL */
};

/* A walk over the records of @snapshot, or over a copy of them. */
struct walk {
	const struct snapshot *snapshot;
	const struct buffer *bytes;
	struct target at;
	struct layout layout;
	struct key key; /* without its owner */
	size_t nr_flows, nr_hops; /* seen so far */
};

static bool advance(struct walk *walk)
{
	struct sf_record *last = walk->at.record;
	struct sf_record *record = (void *)records_next(walk->bytes, last);
	struct key *key = &walk->key;

	walk->at.record = record;
	walk->at.missed =
		last && last->type == SF_RECORD_MISSED ? (void *)last : NULL;
	if (!record)
		return false;
	walk->layout = layout_of(record->type);
	*key = (struct key){ .type = record->type,
			     .nr_ids = walk->layout.nr_ids };
	memcpy(key->ids, record + 1, key->nr_ids * sizeof(__u32));
	if (record->type == SF_RECORD_FLOW) {
		const struct flow *flow =
			&walk->snapshot->flows[walk->nr_flows++];

		for (size_t i = 0; i < flow->nr_hops; i++)
			key->ids[key->nr_ids++] = flow->hops[i].role->id;
		walk->nr_hops = 0;
	} else if (record->type == SF_RECORD_HOP) {
		key->ids[key->nr_ids++] = walk->nr_hops++;
	}
	return true;
}

static size_t key_size(const struct key *key)
{
	return offsetof(struct key, ids) + key->nr_ids * sizeof(__u32);
}

static void index_records(struct map *index, struct walk walk)
{
	const struct sf_record *owner = NULL;

	while (advance(&walk)) {
		if (walk.layout.rank == OWNER)
			owner = walk.at.record;
		else
			walk.key.owner = owner;
		if (walk.layout.rank != UNMATCHED)
			*(struct target *)map_find_or_add(
				index, &walk.key, key_size(&walk.key),
				sizeof(struct target)) = walk.at;
	}
}

static struct target find(const struct map *index, struct key key,
			  const struct sf_record *owner)
{
	const struct target *target;

	key.owner = owner;
	target = map_find(index, &key, key_size(&key));
	return target ? *target : (struct target){};
}

/* Takes as much of *@amount from *@sum as that has. */
static void take(__u64 *sum, __u64 *amount)
{
	__u64 taken = *sum < *amount ? *sum : *amount;

	*sum -= taken;
	*amount -= taken;
}

static void take_buckets(struct sf_hist_record *hist, __u64 *counts)
{
	__u32 kept = 0;

	hist->count = 0;
	for (__u32 i = 0; i < hist->nr_entries; i++) {
		__u32 bucket = sf_entry_bucket(hist->entries[i]);
		__u64 count = sf_entry_count(hist->entries[i]);

		take(&count, &counts[bucket]);
		if (count)
			hist->entries[kept++] = sf_hist_entry(bucket, count);
		hist->count += count;
	}
	hist->nr_entries = kept;
}

/* Takes the walk's record from the first of @from, and any rest from the second. */
static void take_record(const struct walk *walk, void *const from[2])
{
	const struct sf_hist_record *hist = (const void *)walk->at.record;

	for (size_t at = walk->layout.from; at < walk->layout.to; at += 8) {
		__u64 amount = *(__u64 *)((void *)walk->at.record + at);

		for (int i = 0; i < 2; i++)
			if (from[i])
				take(from[i] + at, &amount);
	}
	/* The parser has checked only the histograms that it knows. */
	if (hist->head.type == SF_RECORD_HIST && hist->id < SF_NR_HISTS) {
		__u64 counts[SF_HIST_BUCKETS] = {};

		for (__u32 i = 0; i < hist->nr_entries; i++)
			counts[sf_entry_bucket(hist->entries[i])] =
				sf_entry_count(hist->entries[i]);
		for (int i = 0; i < 2; i++)
			if (from[i])
				take_buckets(from[i], counts);
	}
}

/* Time that was still open is booked where the role's later time is. */
static void take_role(struct walk walk, const struct sf_open_record *open,
		      void *const from[2], void *const open_from[2])
{
	struct sf_role_record booked = *(struct sf_role_record *)walk.at.record;
	struct sf_role_record unbooked = { .head = booked.head };

	for (int state = 0; state < SF_NR_STATES; state++) {
		unbooked.state_ns[state] = open->state_ns[state];
		booked.state_ns[state] =
			growth(booked.state_ns[state], open->state_ns[state]);
	}
	walk.at.record = &unbooked.head;
	take_record(&walk, open_from);
	walk.at.record = &booked.head;
	take_record(&walk, from);
}

struct subtraction {
	struct map index; /* of the copy */
	const struct snapshot *earlier;
	__u64 sweeps; /* up to @earlier */
	bool was_swept; /* since */
};

/* Whether the earlier row's sums have left it. */
static bool was_evicted(const struct subtraction *work, const struct key *key)
{
	struct target own = find(&work->index, *key, NULL);

	return work->was_swept &&
	       (!own.record || (own.missed && own.missed->born > work->sweeps));
}

static bool lost_its_victim(const struct subtraction *work,
			    const struct key *key)
{
	return key->type == SF_RECORD_CULPRIT &&
	       was_evicted(work, &(struct key){ .type = SF_RECORD_ROLE,
						.nr_ids = 1,
						.ids = { key->ids[0] } });
}

/* Where a sweep puts the sums of an owner's @key. */
static struct key other_of(const struct subtraction *work, struct key key)
{
	const struct sf_table *table = table_of_record(key.type);

	if (key.type == SF_RECORD_FLOW)
		return (struct key){ .type = key.type,
				     .nr_ids = 3,
				     .ids = { SF_FLOW_END, 1, SF_ROLE_OTHER } };
	if (key.type == SF_RECORD_CULPRIT) {
		if (lost_its_victim(work, &key))
			key.ids[0] = SF_ROLE_OTHER;
		if (key.ids[1] != SF_ROLE_SHORT)
			key.ids[1] = SF_ROLE_OTHER;
		return key;
	}
	for (__u32 i = 0; table && i < key.nr_ids; i++)
		if (table->columns[i].kind == SF_KEY_ROLE)
			key.ids[i] = SF_ROLE_OTHER;
	return key;
}

static bool names_culprit(__u32 type)
{
	return type == SF_RECORD_HOP_CULPRIT || type == SF_RECORD_HOP_CAUSE;
}

/* @owners are the part's own and that of (other), in the copy. */
static struct target other_part(const struct subtraction *work, struct key key,
				struct sf_record *const owners[2],
				bool is_evicted)
{
	bool is_culprit = names_culprit(key.type);

	if (is_culprit)
		key.ids[2] = SF_ROLE_OTHER;
	/* A hop's culprit can be evicted by itself. */
	if (is_culprit && !is_evicted)
		return find(&work->index, key, owners[0]);
	if (is_culprit || key.type == SF_RECORD_HOP)
		key.ids[0] = 0;
	return owners[1] ? find(&work->index, key, owners[1]) :
			   (struct target){};
}

static void take_all(const struct subtraction *work)
{
	struct walk walk = { .snapshot = work->earlier,
			     .bytes = &work->earlier->bytes };
	struct sf_record *owners[2] = {};
	bool is_evicted = false;

	while (advance(&walk)) {
		const struct sf_record *next =
			records_next(walk.bytes, walk.at.record);
		struct target own = {}, other = {};
		void *from[2];

		if (walk.layout.rank == OWNER) {
			own = find(&work->index, walk.key, NULL);
			other = find(&work->index, other_of(work, walk.key),
				     NULL);
			is_evicted = was_evicted(work, &walk.key) ||
				     lost_its_victim(work, &walk.key);
			owners[0] = own.record;
			owners[1] = other.record;
			if (own.missed && walk.at.missed && !is_evicted &&
			    own.record != other.record)
				own.missed->samples =
					growth(own.missed->samples,
					       walk.at.missed->samples);
		} else if (walk.layout.rank == PART) {
			if (owners[0])
				own = find(&work->index, walk.key, owners[0]);
			if (work->was_swept)
				other = other_part(work, walk.key, owners,
						   is_evicted);
		}
		from[is_evicted] = own.record;
		from[!is_evicted] = other.record;
		if (walk.key.type == SF_RECORD_ROLE &&
		    next->type == SF_RECORD_OPEN)
			take_role(walk, (const void *)next, from,
				  (void *[]){ own.record, other.record });
		else
			take_record(&walk, from);
	}
}

/* Puts the last touches to a record of the copy. Returns whether it stays. */
static bool finish_record(const struct walk *walk, __u64 since_ns)
{
	void *record = walk->at.record;
	struct sf_role_record *role = record;
	struct sf_hist_record *hist = record;
	bool any = false;
	__u64 most_ns;

	if (names_culprit(walk->key.type))
		((struct sf_hop_culprit_record *)record)->tail_ns = 0;
	for (size_t at = walk->layout.from; at < walk->layout.to; at += 8)
		any |= *(__u64 *)(record + at) != 0;

	switch (walk->key.type) {
	case SF_RECORD_BEGIN:
		((struct sf_begin_record *)record)->start_ns = since_ns;
		return true;
	case SF_RECORD_ROLE:
		most_ns =
			sf_delay_ns(role->state_ns) + role->state_ns[SF_YIELD];
		if (role->still_waiting_ns > most_ns)
			role->still_waiting_ns = most_ns;
		return any;
	case SF_RECORD_FLOW:
		((struct sf_flow_record *)record)->longest_ns = 0;
		return ((struct sf_flow_record *)record)->count;
	case SF_RECORD_HIST:
		return hist->id < SF_NR_HISTS && hist->count;
	case SF_RECORD_WORST:
	case SF_RECORD_DELAYED:
	case SF_RECORD_TRIGGER:
		return ((struct sf_worst_record *)record)->end_ns > since_ns;
	case SF_RECORD_MOMENT:
		return ((struct sf_moment_record *)record)->end_ns > since_ns;
	case SF_RECORD_EJECTION:
		return ((struct sf_ejection_record *)record)->at_ns > since_ns;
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

static void keep_the_rest(struct buffer *list, struct walk walk, __u64 since_ns)
{
	struct sf_end_record end = { { SF_RECORD_END, sizeof(end) }, 1 };
	bool owner_stays = false;

	while (advance(&walk)) {
		const struct sf_missed_record *missed = walk.at.missed;
		bool stays = finish_record(&walk, since_ns);

		if (walk.layout.rank == OWNER)
			owner_stays = stays;
		if (!stays || (walk.layout.rank == PART && !owner_stays))
			continue;
		if (missed)
			buffer_append(list, missed, missed->head.size);
		buffer_append(list, walk.at.record, walk.at.record->size);
		end.nr_records += 1 + !!missed;
	}
	buffer_append(list, &end, sizeof(end));
}

static int rank_flows(const void *left, const void *right)
{
	const struct sf_flow_record *a = ((const struct flow *)left)->stats;
	const struct sf_flow_record *b = ((const struct flow *)right)->stats;
	int order = compare_numbers(b->count >= SF_MIN_SAMPLES,
				    a->count >= SF_MIN_SAMPLES);

	return order ?: compare_numbers(b->total_ns, a->total_ns);
}

int snapshot_subtract(struct snapshot *difference, const struct snapshot *later,
		      const struct snapshot *earlier)
{
	struct subtraction work = { .earlier = earlier };
	struct buffer copy = {};
	const struct walk over_copy = { .snapshot = later, .bytes = &copy };

	if (!snapshot_follows(later, earlier))
		return fail("its snapshots are not those of one session");
	work.sweeps = snapshot_counter(earlier, SF_COUNT_SWEEPS);
	work.was_swept = snapshot_counter(later, SF_COUNT_SWEEPS) > work.sweeps;
	buffer_append(&copy, later->bytes.data, later->bytes.size);
	index_records(&work.index, over_copy);
	take_all(&work);
	keep_the_rest(&difference->bytes, over_copy, earlier->begin->now_ns);
	map_free(&work.index);
	buffer_free(&copy);

	if (snapshot_parse(difference))
		return -1;
	memcpy(difference->lacks, later->lacks, sizeof(later->lacks));
	difference->origin_ns = later->origin_ns;
	for (int id = 0; id < SF_NR_TABLES; id++)
		entries_rank(&difference->tables[id], &sf_tables[id]);
	ARRAY_SORT(difference->flows, difference->nr_flows, rank_flows);
	return 0;
}
