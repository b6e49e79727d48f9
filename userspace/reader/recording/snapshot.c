// SPDX-License-Identifier: GPL-2.0
/* What is asked of a parsed snapshot. */
#include <fnmatch.h>
#include <stdlib.h>

#include "reader/recording/snapshot.h"
#include "util/message.h"
#include "util/sort.h"

const char *const state_names[] = { SF_STATES(SF_AS_NAME) };
const char *const wait_names[] = { SF_WAITS(SF_AS_NAME) };
const char *const cause_names[] = { SF_CAUSES(SF_AS_NAME) };
const char *const channel_kind_names[] = { SF_CHANNEL_KINDS(SF_AS_NAME) };
const char *const flow_kind_names[] = { SF_FLOW_KINDS(SF_AS_NAME) };
const char *const hist_names[] = { SF_HISTS(SF_AS_NAME) };

int compare_role_ids(const void *left, const void *right)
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
			       sizeof(key), compare_role_ids);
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

struct blame flow_cause(const struct flow *flow, size_t hop,
			enum sf_cause cause, enum flow_part part)
{
	struct blame blame = {};

	for (size_t i = 0; i < flow->nr_causes; i++) {
		const struct hop_cause *one = &flow->causes[i];

		if ((hop == ALL_HOPS || one->hop == hop) && one->cause == cause)
			add_blame(&blame, one->culprit, one->ns[part]);
	}
	return blame;
}

__u64 flow_delay_ns(const struct flow *flow, enum flow_part part)
{
	return sf_delay_ns(flow->state_ns[part]) +
	       flow_cause(flow, ALL_HOPS, SF_CAUSE_DELAY, part).total_ns;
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

static int compare_entries(const void *left, const void *right, void *order)
{
	const struct entry *a = left, *b = right;

	return compare_numbers(sf_sum_of(b->record, *(__u64 *)order),
			       sf_sum_of(a->record, *(__u64 *)order));
}

void entries_rank(struct entries *entries, const struct sf_table *table)
{
	if (entries->count)
		qsort_r(entries->items, entries->count, sizeof(struct entry),
			compare_entries, &(__u64){ table->order });
}

bool snapshot_has_table(const struct snapshot *snapshot, enum sf_table_id id)
{
	const char *option = sf_tables[id].option;

	if (id == SF_TABLE_CHANNELS)
		return snapshot->begin->links;
	if ((id == SF_TABLE_CPUS || id == SF_TABLE_CPU_ROLES ||
	     id == SF_TABLE_INTERRUPTS) &&
	    !strcmp(pairs_get(&snapshot->options, "wakeups_only", "0"), "1"))
		return false;
	return sf_tables[id].record_type <= snapshot->begin->last_type &&
	       (!option ||
		!strcmp(pairs_get(&snapshot->options, option, "0"), "1"));
}

bool names_interrupt(const char *role)
{
	return !fnmatch("@(irq:|softirq:)*", role, FNM_EXTMATCH);
}

bool snapshot_knows(const struct snapshot *snapshot, __u32 type, __u64 fields)
{
	if (type == SF_RECORD_ROLE && !snapshot_times_interrupts(snapshot))
		fields &= ~SF_SUM(role, interrupted_ns);
	if (type == SF_RECORD_ROLE)
		for (int state = 0; state < SF_NR_STATES; state++)
			if (!snapshot_measures(snapshot, state) ||
			    SF_FLOW_STATES >> state & 1)
				fields &= ~SF_STATE_SUM(state);
	return fields & ~snapshot->lacks[type];
}

void snapshot_free(struct snapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->nr_roles; i++)
		free(snapshot->roles[i].name);
	for (size_t i = 0; i < snapshot->nr_counters; i++)
		free(snapshot->counters[i].name);
	for (size_t i = 0; i < snapshot->nr_flows; i++) {
		free(snapshot->flows[i].culprits);
		free(snapshot->flows[i].causes);
		free(snapshot->flows[i].moves.items);
		free(snapshot->flows[i].pairs.items);
		free(snapshot->flows[i].queues.items);
	}
	for (int id = 0; id < SF_NR_TABLES; id++)
		free(snapshot->tables[id].items);
	free(snapshot->backlogs);
	free(snapshot->worst.items);
	free(snapshot->most_delayed.items);
	free(snapshot->roles);
	free(snapshot->flows);
	free(snapshot->counters);
	pairs_free(&snapshot->options);
	buffer_free(&snapshot->bytes);
}
