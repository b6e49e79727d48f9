// SPDX-License-Identifier: GPL-2.0
/* Parses a snapshot, of which nothing is trusted. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "reader/recording/moments.h"
#include "util/message.h"
#include "util/text.h"

/* Keeps the arithmetic of percentiles from overflowing. */
#define MAX_HIST_COUNT (1ULL << 56)

static const struct sf_hist_record empty_hist;
static const struct sf_migrated_record none_migrated;

struct parser {
	struct snapshot *snapshot;
	/* The owner of the hops and histograms that follow; one at most. */
	struct role *role;
	struct flow *flow;
	struct entry *entry; /* the last row of a flat table */
	struct sample *sample; /* the last */
	__u64 most_in_other; /* of the row that comes next */
};

static bool is_housekeeping(const struct sf_name_record *record)
{
	/* For a recording whose names have no flags. */
	static const char *const kernel_threads[] = {
		"rcu_@(preempt|sched|tasks|exp)*",
		"rcu[bco]?([gp])/*",
		"@(ksoftirqd|ktimers|kworker|migration|cpuhp|irq_work|jbd2)/*",
		"@(kcompactd|kswapd|khugepaged|khungtaskd|kthreadd|kauditd|watchdogd)*",
	};

	if (!fnmatch("schedflow?(\\[*\\])", record->name, FNM_EXTMATCH))
		return true;
	if (record->flags)
		return !(record->flags & SF_NAME_OF_USER);
	for (size_t i = 0; i < ARRAY_SIZE(kernel_threads); i++)
		if (!fnmatch(kernel_threads[i], record->name, FNM_EXTMATCH))
			return true;
	return false;
}

/* Whoever traces nothing else means those very tasks. */
static void spare_sole_targets(struct snapshot *snapshot)
{
	for_each_entry(entry, snapshot, SF_TABLE_ROLES)
		if (!entry->role->is_housekeeping)
			return;
	for (size_t i = 0; i < snapshot->nr_roles; i++)
		snapshot->roles[i].is_housekeeping = false;
}

/* A pass of its own, so that the roles no longer move once rows use them. */
static int parse_names(struct snapshot *snapshot)
{
	const struct sf_record *record = NULL;

	while ((record = records_next(&snapshot->bytes, record))) {
		const struct sf_name_record *name = (const void *)record;
		struct role *role;

		if (record->type != SF_RECORD_NAME)
			continue;
		if (!memchr(name->name, '\0', sizeof(name->name)))
			return fail("a role's name has no end");
		role = ARRAY_PUSH(snapshot->roles, snapshot->nr_roles);
		role->id = name->role;
		role->name = text_escape(name->name);
		role->is_housekeeping = is_housekeeping(name);
		for (int id = 0; id < NR_ROLE_HISTS; id++)
			role->hists[id] = &empty_hist;
	}
	if (snapshot->nr_roles)
		qsort(snapshot->roles, snapshot->nr_roles,
		      sizeof(*snapshot->roles), compare_role_ids);
	for (size_t i = 1; i < snapshot->nr_roles; i++)
		if (snapshot->roles[i].id == snapshot->roles[i - 1].id)
			return fail("role %u has two names",
				    snapshot->roles[i].id);
	return 0;
}

/* Finds the roles among the keys from @first on, and checks the others. */
static int parse_keys(const struct snapshot *snapshot,
		      const struct sf_table *table, struct entry *entry,
		      __u32 first)
{
	for (__u32 i = first; i < sf_nr_keys(table); i++) {
		const struct sf_column *column = &table->columns[i];
		__u32 key = sf_key_of(entry->record, i);

		if (column->nr_values && key >= column->nr_values)
			return fail("a row of %s has an impossible %s",
				    table->name, column->name);
		if (column->kind != SF_KEY_ROLE)
			continue;
		entry->roles[i] = snapshot_role(snapshot, key);
		if (!entry->roles[i])
			return -1;
	}
	return 0;
}

static int parse_entry(struct parser *parser, const struct sf_table *table,
		       const void *record)
{
	struct entries *entries = &parser->snapshot->tables[table - sf_tables];
	struct entry *entry = ARRAY_PUSH(entries->items, entries->count);
	struct role *role;

	parser->entry = entry;
	entry->record = record;
	entry->most_in_other = parser->most_in_other;
	if (parse_keys(parser->snapshot, table, entry, 0))
		return -1;
	role = (struct role *)entry->role;
	if (table->record_type == SF_RECORD_CULPRIT)
		for (int wait = 0; wait < SF_NR_WAITS; wait++)
			add_blame(&role->blame[wait], entry->holder,
				  entry->culprit->wait_ns[wait]);
	if (table->record_type != SF_RECORD_ROLE)
		return 0;
	if (role->stats)
		return fail("role %u is listed twice", role->id);
	role->stats = record;
	parser->role = role;
	parser->flow = NULL;
	return 0;
}

static int parse_wakeups(struct snapshot *snapshot,
			 const struct sf_wakeups_record *record)
{
	const struct entries *edges = &snapshot->tables[SF_TABLE_EDGES];

	if (!edges->count)
		return fail("wakeups belong to no edge");
	edges->items[edges->count - 1].decisions = &record->sums;
	return 0;
}

static int parse_traits(struct parser *parser,
			const struct sf_traits_record *record)
{
	if (!parser->role || !record->traits.tasks)
		return fail("traits belong to no role or task");
	parser->role->traits = &record->traits;
	return 0;
}

static int parse_flow(struct parser *parser, const struct sf_flow_record *stats)
{
	struct snapshot *snapshot = parser->snapshot;

	if (stats->kind >= SF_NR_FLOW_KINDS || !stats->nr_hops ||
	    stats->nr_hops > SF_MAX_PATH)
		return fail("a flow has an impossible kind or length");
	parser->role = NULL;
	parser->flow = ARRAY_PUSH(snapshot->flows, snapshot->nr_flows);
	parser->flow->stats = stats;
	parser->flow->most_in_other = parser->most_in_other;
	parser->flow->hist = &empty_hist;
	parser->flow->migrated = &none_migrated;
	parser->flow->count[ALL_SAMPLES] = stats->count;
	parser->flow->total_ns[ALL_SAMPLES] = stats->total_ns;
	return 0;
}

static void add_hop_times(struct flow *flow, struct hop *hop,
			  enum flow_part part, const __u64 *state_ns)
{
	hop->state_ns[part] = state_ns;
	for (int state = 0; state < SF_NR_STATES; state++)
		flow->state_ns[part][state] += state_ns[state];
}

static int parse_hop(struct parser *parser, const struct sf_hop_record *stats)
{
	static const __u64 no_time[SF_NR_STATES];
	struct flow *flow = parser->flow;
	struct hop *hop;

	if (!flow || flow->nr_hops == flow->stats->nr_hops)
		return fail("a hop belongs to no flow");
	hop = &flow->hops[flow->nr_hops++];
	hop->role = snapshot_role(parser->snapshot, stats->role);
	hop->state_ns[TAIL] = no_time;
	add_hop_times(flow, hop, ALL_SAMPLES, stats->state_ns);
	return hop->role ? 0 : -1;
}

static int parse_tail(struct flow *flow, const struct sf_tail_record *stats)
{
	if (!flow || flow->count[TAIL])
		return fail("a tail belongs to no flow");
	flow->count[TAIL] = stats->count;
	flow->total_ns[TAIL] = stats->total_ns;
	return 0;
}

static int parse_tail_hop(struct flow *flow, const struct sf_hop_record *stats)
{
	if (!flow || !flow->count[TAIL] || flow->nr_tail_hops == flow->nr_hops)
		return fail("a hop belongs to no tail");
	add_hop_times(flow, &flow->hops[flow->nr_tail_hops++], TAIL,
		      stats->state_ns);
	return 0;
}

/* A HOP_CULPRIT or a HOP_CAUSE. */
static int parse_hop_blame(struct parser *parser,
			   const struct sf_hop_culprit_record *stats)
{
	const struct role *role =
		snapshot_role(parser->snapshot, stats->culprit);
	bool is_cause = stats->head.type == SF_RECORD_HOP_CAUSE;
	struct flow *flow = parser->flow;

	if (!role)
		return -1;
	if (!flow || stats->hop >= flow->nr_hops ||
	    (!is_cause && stats->wait >= SF_NR_WAITS))
		return fail("a culprit belongs to no hop or wait");
	if (!is_cause)
		*ARRAY_PUSH(flow->culprits, flow->nr_culprits) =
			(struct hop_culprit){ role,
					      stats->hop,
					      stats->wait,
					      { stats->ns, stats->tail_ns } };
	else if (stats->wait < SF_NR_CAUSES) /* or it is a later version's */
		*ARRAY_PUSH(flow->causes, flow->nr_causes) =
			(struct hop_cause){ role,
					    stats->hop,
					    stats->wait,
					    { stats->ns, stats->tail_ns } };
	return 0;
}

static bool hist_is_sound(const struct sf_hist_record *hist)
{
	size_t room = (hist->head.size - sizeof(*hist)) / sizeof(__u64);
	__u32 least_bucket = 0;
	__u64 count = 0;

	if (hist->nr_entries > room || hist->count > MAX_HIST_COUNT)
		return false;
	for (__u32 i = 0; i < hist->nr_entries; i++) {
		__u32 bucket = sf_entry_bucket(hist->entries[i]);

		if (bucket < least_bucket || bucket >= SF_HIST_BUCKETS)
			return false;
		least_bucket = bucket + 1;
		count += sf_entry_count(hist->entries[i]);
	}
	return count == hist->count;
}

static int parse_hist(struct parser *parser, const struct sf_hist_record *hist)
{
	if (hist->id >= SF_NR_HISTS)
		return 0; /* a later version's */
	if (!hist_is_sound(hist))
		return fail("a histogram's buckets are impossible");
	if (hist->id == SF_HIST_FLOW && parser->flow)
		parser->flow->hist = hist;
	else if (hist->id == SF_HIST_ROW && parser->entry)
		parser->entry->hist = hist;
	else if (hist->id < NR_ROLE_HISTS && parser->role)
		parser->role->hists[hist->id] = hist;
	else
		return fail("a histogram belongs to no role or flow");
	return 0;
}

static int parse_counter(struct snapshot *snapshot,
			 const struct sf_counter_record *stats)
{
	struct counter *counter;

	if (!memchr(stats->name, '\0', sizeof(stats->name)))
		return fail("a counter's name has no end");
	counter = ARRAY_PUSH(snapshot->counters, snapshot->nr_counters);
	counter->stats = stats;
	counter->name = text_escape(stats->name);
	return 0;
}

/* A row like those of table @id, whose first key is a hop. */
static int parse_hop_row(struct parser *parser, enum sf_table_id id,
			 const void *record)
{
	struct flow *flow = parser->flow;
	struct entries *list;
	struct entry *entry;

	if (!flow || sf_key_of(record, 0) >= flow->nr_hops)
		return fail("a row of %s belongs to no hop",
			    sf_tables[id].name);
	list = id == SF_TABLE_MIGRATIONS ? &flow->moves :
	       id == SF_TABLE_CPU_PAIRS	 ? &flow->pairs :
					   &flow->queues;
	entry = ARRAY_PUSH(list->items, list->count);
	entry->record = record;
	entry->role = flow->hops[sf_key_of(record, 0)].role;
	return parse_keys(parser->snapshot, &sf_tables[id], entry, 1);
}

static int parse_backlog(struct snapshot *snapshot,
			 const struct sf_backlog_record *stats)
{
	struct backlog *row;

	if (stats->kind >= SF_NR_BACKLOGS)
		return 0; /* a later version's */
	row = ARRAY_PUSH(snapshot->backlogs, snapshot->nr_backlogs);
	row->role = snapshot_role(snapshot, stats->role);
	row->peer = snapshot_role(snapshot, stats->peer);
	row->stats = stats;
	return row->role && row->peer ? 0 : -1;
}

static int parse_critical(struct snapshot *snapshot,
			  const struct sf_critical_record *path)
{
	__u64 left_ns = snapshot_elapsed_ns(snapshot);

	if (path->nr_parts >
	    (path->head.size - sizeof(*path)) / sizeof(*path->parts))
		return fail("a critical path has an impossible length");
	for_each_part(part, path) {
		if (path->kind >= SF_NR_CRITICAL_KINDS ||
		    part->state >= SF_NR_STATES)
			return 0; /* a later version's */
		if (!snapshot_role(snapshot, part->role) ||
		    (part->culprit && !snapshot_role(snapshot, part->culprit)))
			return -1;
		if (part->ns > left_ns)
			return 0; /* it is not to be trusted */
		left_ns -= part->ns;
	}
	if (path->nr_parts && !left_ns)
		snapshot->critical[path->kind] = path;
	return 0;
}

static int parse_record(struct parser *parser, const void *record)
{
	__u32 type = ((const struct sf_record *)record)->type;
	const struct sf_table *table = table_of_record(type);
	struct snapshot *snapshot = parser->snapshot;

	switch (type) {
	case SF_RECORD_OPTION:
		return pairs_add(&snapshot->options, record);
	case SF_RECORD_WAKEUPS:
		return parse_wakeups(snapshot, record);
	case SF_RECORD_FLOW:
		return parse_flow(parser, record);
	case SF_RECORD_HOP:
		return parse_hop(parser, record);
	case SF_RECORD_TAIL:
		return parse_tail(parser->flow, record);
	case SF_RECORD_TAIL_HOP:
		return parse_tail_hop(parser->flow, record);
	case SF_RECORD_HOP_CULPRIT:
	case SF_RECORD_HOP_CAUSE:
		return parse_hop_blame(parser, record);
	case SF_RECORD_HOP_MOVE:
		return parse_hop_row(parser, SF_TABLE_MIGRATIONS, record);
	case SF_RECORD_HOP_PAIR:
		return parse_hop_row(parser, SF_TABLE_CPU_PAIRS, record);
	case SF_RECORD_HOP_QUEUE:
		return parse_hop_row(parser, SF_TABLE_QUEUES, record);
	case SF_RECORD_MIGRATED:
		if (!parser->flow)
			return fail("a migration belongs to no flow");
		parser->flow->migrated = record;
		return 0;
	case SF_RECORD_BACKLOG:
		return parse_backlog(snapshot, record);
	case SF_RECORD_WORST:
	case SF_RECORD_DELAYED:
	case SF_RECORD_TRIGGER:
	case SF_RECORD_MOMENT:
	case SF_RECORD_EJECTION:
		return parse_moment_record(snapshot, &parser->sample, record);
	case SF_RECORD_CRITICAL:
		return parse_critical(snapshot, record);
	case SF_RECORD_TRAITS:
		return parse_traits(parser, record);
	case SF_RECORD_HIST:
		return parse_hist(parser, record);
	case SF_RECORD_COUNTER:
		return parse_counter(snapshot, record);
	default:
		return table ? parse_entry(parser, table, record) : 0;
	}
}

int snapshot_parse(struct snapshot *snapshot)
{
	struct parser parser = { .snapshot = snapshot };
	const struct sf_record *record = NULL;

	if (records_check_snapshot(&snapshot->bytes) ||
	    records_widen(&snapshot->bytes, snapshot->lacks) ||
	    parse_names(snapshot))
		return -1;
	snapshot->begin = (const void *)snapshot->bytes.data;
	snapshot->origin_ns = snapshot->begin->start_ns;
	while ((record = records_next(&snapshot->bytes, record))) {
		const struct sf_missed_record *missed = (const void *)record;

		if (parse_record(&parser, record))
			return -1;
		parser.most_in_other =
			record->type == SF_RECORD_MISSED ? missed->samples : 0;
	}
	for (size_t i = 0; i < snapshot->nr_flows; i++) {
		const struct flow *flow = &snapshot->flows[i];

		if (flow->nr_hops != flow->stats->nr_hops ||
		    (flow->count[TAIL] && flow->nr_tail_hops != flow->nr_hops))
			return fail("a flow lacks some of its hops");
	}
	spare_sole_targets(snapshot);
	return 0;
}
