// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "recording/snapshot.h"
#include "util/message.h"
#include "util/text.h"

const char *const state_names[] = { SF_STATES(SF_AS_NAME) };
const char *const wait_names[] = { SF_WAITS(SF_AS_NAME) };
const char *const flow_kind_names[] = { SF_FLOW_KINDS(SF_AS_NAME) };
const char *const hist_names[] = { SF_HISTS(SF_AS_NAME) };

/* Keeps the arithmetic of percentiles from overflowing. */
#define MAX_HIST_COUNT (1ULL << 56)

static const struct sf_hist_record empty_hist;
static const struct sf_migrated_record none_migrated;

struct parser {
	struct snapshot *snapshot;
	/* The owner of the hops and histograms that follow; one at most. */
	struct role *role;
	struct flow *flow;
};

static int compare_ids(const void *left, const void *right)
{
	const struct role *a = left, *b = right;

	return (a->id > b->id) - (a->id < b->id);
}

struct role *snapshot_role(const struct snapshot *snapshot, __u32 id)
{
	struct role key = { .id = id };
	struct role *role = NULL;

	if (snapshot->nr_roles)
		role = bsearch(&key, snapshot->roles, snapshot->nr_roles,
			       sizeof(key), compare_ids);
	if (!role)
		set_error("role %u has no name", id);
	return role;
}

__u64 snapshot_counter(const struct snapshot *snapshot, enum sf_counter id)
{
	for (size_t i = 0; i < snapshot->nr_counters; i++)
		if (snapshot->counters[i].stats->id == id)
			return snapshot->counters[i].stats->value;
	return 0;
}

const struct flow *snapshot_same_flow(const struct snapshot *snapshot,
				      const struct flow *flow)
{
	for (size_t i = 0; i < snapshot->nr_flows; i++) {
		const struct flow *other = &snapshot->flows[i];
		size_t hop = 0;

		if (other->stats->kind != flow->stats->kind ||
		    other->nr_hops != flow->nr_hops)
			continue;
		while (hop < flow->nr_hops &&
		       other->hops[hop].role->id == flow->hops[hop].role->id)
			hop++;
		if (hop == flow->nr_hops)
			return other;
	}
	return NULL;
}

enum sf_wait wait_of_state(enum sf_state state)
{
	switch (state) {
	case SF_WAKING:
	case SF_QUEUE:
		return SF_WAIT_WAKEUP;
	case SF_PREEMPT:
		return SF_WAIT_PREEMPT;
	case SF_YIELD:
		return SF_WAIT_YIELD;
	default:
		return SF_NR_WAITS;
	}
}

static void add_blame(struct blame *blame, const struct role *holder, __u64 ns)
{
	blame->total_ns += ns;
	if (ns > blame->leader_ns) {
		blame->leader_ns = ns;
		blame->leader = holder;
	}
}

struct blame flow_blame(const struct flow *flow, size_t hop, enum sf_wait wait,
			enum flow_part part)
{
	struct blame blame = {};

	for (size_t i = 0; i < flow->nr_culprits; i++) {
		const struct hop_culprit *culprit = &flow->culprits[i];

		if (culprit->hop == hop && culprit->wait == wait)
			add_blame(&blame, culprit->holder, culprit->ns[part]);
	}
	return blame;
}

bool flow_has_backlog(const struct flow *flow, const struct backlog *backlog)
{
	for (size_t i = 0; i < flow->nr_hops; i++)
		if (sf_backlog_affects(backlog->stats, flow->hops[i].role->id))
			return true;
	return false;
}

bool flow_is_housekeeping(const struct flow *flow)
{
	/* An origin takes no time. */
	size_t first = flow->stats->kind != SF_FLOW_LOOP && flow->nr_hops > 1;

	for (size_t i = first; i < flow->nr_hops; i++)
		if (!flow->hops[i].role->is_housekeeping)
			return false;
	return true;
}

const struct flow *snapshot_top_flow(const struct snapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->nr_flows; i++)
		if (!flow_is_housekeeping(&snapshot->flows[i]))
			return &snapshot->flows[i];
	return NULL;
}

/* A recording's own word is not enough: the first module took two for harmless. */
bool counter_is_loss(const struct counter *counter)
{
	static const bool is_loss[] = { SF_COUNTERS(SF_AS_IS_LOSS) };
	const struct sf_counter_record *stats = counter->stats;

	return stats->is_loss ||
	       (stats->id < SF_NR_COUNTERS && is_loss[stats->id]);
}

__u64 role_waited_ns(const struct role *role)
{
	__u64 ns = 0;

	for (int wait = 0; wait < SF_NR_WAITS; wait++)
		ns += role->blame[wait].total_ns;
	return ns;
}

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
	for (size_t i = 0; i < snapshot->nr_traced; i++)
		if (!snapshot->traced[i].role->is_housekeeping)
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
		      sizeof(*snapshot->roles), compare_ids);
	for (size_t i = 1; i < snapshot->nr_roles; i++)
		if (snapshot->roles[i].id == snapshot->roles[i - 1].id)
			return fail("role %u has two names",
				    snapshot->roles[i].id);
	return 0;
}

static int parse_role(struct parser *parser, const struct sf_role_record *stats)
{
	struct snapshot *snapshot = parser->snapshot;
	struct role *role = snapshot_role(snapshot, stats->role);

	if (!role)
		return -1;
	if (role->stats)
		return fail("role %u is listed twice", role->id);
	role->stats = stats;
	ARRAY_PUSH(snapshot->traced, snapshot->nr_traced)->role = role;
	parser->role = role;
	parser->flow = NULL;
	return 0;
}

static int parse_edge(struct snapshot *snapshot,
		      const struct sf_edge_record *stats)
{
	struct edge *edge = ARRAY_PUSH(snapshot->edges, snapshot->nr_edges);

	edge->stats = stats;
	edge->waker = snapshot_role(snapshot, stats->waker);
	edge->wakee = snapshot_role(snapshot, stats->wakee);
	return edge->waker && edge->wakee ? 0 : -1;
}

static int parse_culprit(struct snapshot *snapshot,
			 const struct sf_culprit_record *stats)
{
	struct role *victim = snapshot_role(snapshot, stats->victim);
	struct role *holder = snapshot_role(snapshot, stats->culprit);
	struct culprit *culprit;

	if (!victim || !holder)
		return -1;
	culprit = ARRAY_PUSH(snapshot->culprits, snapshot->nr_culprits);
	culprit->wait_ns = stats->wait_ns;
	culprit->total_ns = sf_culprit_ns(stats);
	culprit->victim = victim;
	culprit->holder = holder;
	for (int wait = 0; wait < SF_NR_WAITS; wait++)
		add_blame(&victim->blame[wait], holder, stats->wait_ns[wait]);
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

static int parse_hop_culprit(struct parser *parser,
			     const struct sf_hop_culprit_record *stats)
{
	const struct role *holder =
		snapshot_role(parser->snapshot, stats->culprit);
	struct flow *flow = parser->flow;

	if (!holder)
		return -1;
	if (!flow || stats->hop >= flow->nr_hops || stats->wait >= SF_NR_WAITS)
		return fail("a culprit belongs to no hop or wait");
	*ARRAY_PUSH(flow->culprits, flow->nr_culprits) = (struct hop_culprit){
		holder, stats->hop, stats->wait, { stats->ns, stats->tail_ns }
	};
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

static int parse_counts(struct snapshot *snapshot,
			const struct sf_counts_record *stats)
{
	const struct role *role = snapshot_role(snapshot, stats->role);

	if (!role)
		return -1;
	if (stats->situation >= SF_NR_SITUATIONS ||
	    stats->length >= SF_NR_LENGTHS ||
	    stats->core_type >= SF_MAX_CORE_TYPES)
		return fail(
			"counts have an impossible situation, length or core");
	*ARRAY_PUSH(snapshot->counts, snapshot->nr_counts) =
		(struct counts){ role, stats };
	return 0;
}

static int parse_record(struct parser *parser, const void *record)
{
	switch (((const struct sf_record *)record)->type) {
	case SF_RECORD_OPTION:
		return pairs_add(&parser->snapshot->options, record);
	case SF_RECORD_ROLE:
		return parse_role(parser, record);
	case SF_RECORD_EDGE:
		return parse_edge(parser->snapshot, record);
	case SF_RECORD_CULPRIT:
		return parse_culprit(parser->snapshot, record);
	case SF_RECORD_FLOW:
		return parse_flow(parser, record);
	case SF_RECORD_HOP:
		return parse_hop(parser, record);
	case SF_RECORD_TAIL:
		return parse_tail(parser->flow, record);
	case SF_RECORD_TAIL_HOP:
		return parse_tail_hop(parser->flow, record);
	case SF_RECORD_HOP_CULPRIT:
		return parse_hop_culprit(parser, record);
	case SF_RECORD_COUNTS:
		return parse_counts(parser->snapshot, record);
	case SF_RECORD_TRAITS:
		return parse_traits(parser, record);
	case SF_RECORD_HIST:
		return parse_hist(parser, record);
	case SF_RECORD_COUNTER:
		return parse_counter(parser->snapshot, record);
	default:
		return decisions_parse(parser->snapshot, parser->flow, record);
	}
}

int snapshot_parse(struct snapshot *snapshot)
{
	struct parser parser = { .snapshot = snapshot };
	const struct sf_record *record = NULL;

	if (records_check_snapshot(&snapshot->bytes) || parse_names(snapshot))
		return -1;
	snapshot->begin = (const void *)snapshot->bytes.data;
	snapshot->origin_ns = snapshot->begin->start_ns;
	while ((record = records_next(&snapshot->bytes, record)))
		if (parse_record(&parser, record))
			return -1;
	for (size_t i = 0; i < snapshot->nr_flows; i++) {
		const struct flow *flow = &snapshot->flows[i];

		if (flow->nr_hops != flow->stats->nr_hops ||
		    (flow->count[TAIL] && flow->nr_tail_hops != flow->nr_hops))
			return fail("a flow lacks some of its hops");
	}
	spare_sole_targets(snapshot);
	return 0;
}

void snapshot_free(struct snapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->nr_roles; i++)
		free(snapshot->roles[i].name);
	for (size_t i = 0; i < snapshot->nr_counters; i++)
		free(snapshot->counters[i].name);
	for (size_t i = 0; i < snapshot->nr_flows; i++) {
		free(snapshot->flows[i].culprits);
		free(snapshot->flows[i].moves.items);
		free(snapshot->flows[i].pairs.items);
	}
	decisions_free(&snapshot->decisions);
	free(snapshot->roles);
	free(snapshot->counts);
	free(snapshot->traced);
	free(snapshot->edges);
	free(snapshot->culprits);
	free(snapshot->flows);
	free(snapshot->counters);
	pairs_free(&snapshot->options);
	buffer_free(&snapshot->bytes);
}
