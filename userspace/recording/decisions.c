// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "recording/snapshot.h"
#include "util/message.h"

const char *const distance_names[] = { SF_DISTANCES(SF_AS_NAME) };
const char *const reason_names[] = { SF_REASONS(SF_AS_NAME) };
const char *const outcome_of_wakeup_names[] = { SF_OUTCOMES(SF_AS_NAME) };
const char *const landing_names[] = { SF_LANDINGS(SF_AS_NAME) };
const char *const holdup_names[] = { SF_HOLDUPS(SF_AS_NAME) };
const char *const backlog_names[] = { SF_BACKLOGS(SF_AS_NAME) };

static int add_waits(struct waits_list *list, const struct role *role,
		     const struct sf_waits_record *stats)
{
	__u32 type = stats->head.type;

	if (!role)
		return -1;
	if ((type == SF_RECORD_MOVE || type == SF_RECORD_HOP_MOVE) &&
	    (stats->first >= SF_NR_DISTANCES || stats->second >= SF_NR_REASONS))
		return fail("a migration has an impossible distance or reason");
	*ARRAY_PUSH(list->items, list->count) = (struct waits){ role, stats };
	return 0;
}

static int parse_hop_waits(struct flow *flow,
			   const struct sf_waits_record *stats)
{
	if (!flow || stats->owner >= flow->nr_hops)
		return fail("a migration belongs to no hop");
	return add_waits(stats->head.type == SF_RECORD_HOP_MOVE ? &flow->moves :
								  &flow->pairs,
			 flow->hops[stats->owner].role, stats);
}

static int parse_preemption(struct snapshot *snapshot,
			    const struct sf_preemption_record *stats)
{
	struct decisions *decisions = &snapshot->decisions;
	struct preemption *row =
		ARRAY_PUSH(decisions->preemptions, decisions->nr_preemptions);

	row->victim = snapshot_role(snapshot, stats->victim);
	row->holder = snapshot_role(snapshot, stats->holder);
	row->sums = &stats->sums;
	return row->victim && row->holder ? 0 : -1;
}

static int parse_backlog(struct snapshot *snapshot,
			 const struct sf_backlog_record *stats)
{
	struct decisions *decisions = &snapshot->decisions;
	struct backlog *row;

	if (stats->kind >= SF_NR_BACKLOGS)
		return 0; /* a later version's */
	row = ARRAY_PUSH(decisions->backlogs, decisions->nr_backlogs);
	row->role = snapshot_role(snapshot, stats->role);
	row->peer = snapshot_role(snapshot, stats->peer);
	row->stats = stats;
	return row->role && row->peer ? 0 : -1;
}

static int parse_sample(const struct snapshot *snapshot, struct sample *sample,
			const struct sf_worst_record *stats)
{
	size_t room =
		(stats->head.size - sizeof(*stats)) / sizeof(*stats->hops);

	if (stats->kind >= SF_NR_FLOW_KINDS || !stats->nr_hops ||
	    stats->nr_hops > SF_MAX_PATH || stats->nr_hops > room)
		return fail("a slow flow has an impossible kind or length");
	*sample = (struct sample){ .stats = stats };
	for (__u32 i = 0; i < stats->nr_hops; i++) {
		const struct sf_worst_hop *hop = &stats->hops[i];

		sample->roles[i] = snapshot_role(snapshot, hop->role);
		if (hop->culprit)
			sample->culprits[i] =
				snapshot_role(snapshot, hop->culprit);
		if (!sample->roles[i] || (hop->culprit && !sample->culprits[i]))
			return -1;
	}
	return 0;
}

int decisions_parse(struct snapshot *snapshot, struct flow *flow,
		    const void *record)
{
	struct decisions *decisions = &snapshot->decisions;
	const struct sf_waits_record *waits = record;

	switch (((const struct sf_record *)record)->type) {
	case SF_RECORD_MOVE:
		return add_waits(&decisions->moves,
				 snapshot_role(snapshot, waits->owner), waits);
	case SF_RECORD_PAIR:
		return add_waits(&decisions->pairs,
				 snapshot_role(snapshot, waits->owner), waits);
	case SF_RECORD_WASTE:
		return add_waits(&decisions->wastes,
				 snapshot_role(snapshot, waits->owner), waits);
	case SF_RECORD_HOP_MOVE:
	case SF_RECORD_HOP_PAIR:
		return parse_hop_waits(flow, waits);
	case SF_RECORD_MIGRATED:
		if (!flow)
			return fail("a migration belongs to no flow");
		flow->migrated = record;
		return 0;
	case SF_RECORD_WAKEUPS:
		if (!snapshot->nr_edges)
			return fail("wakeups belong to no edge");
		snapshot->edges[snapshot->nr_edges - 1].decisions =
			&((const struct sf_wakeups_record *)record)->sums;
		return 0;
	case SF_RECORD_PREEMPTION:
		return parse_preemption(snapshot, record);
	case SF_RECORD_BACKLOG:
		return parse_backlog(snapshot, record);
	case SF_RECORD_WORST:
		return parse_sample(snapshot,
				    ARRAY_PUSH(decisions->worst,
					       decisions->nr_worst),
				    record);
	case SF_RECORD_TRIGGER:
		return parse_sample(snapshot, &decisions->trigger, record);
	default:
		return 0;
	}
}

void decisions_free(struct decisions *decisions)
{
	free(decisions->moves.items);
	free(decisions->pairs.items);
	free(decisions->wastes.items);
	free(decisions->preemptions);
	free(decisions->backlogs);
	free(decisions->worst);
}
