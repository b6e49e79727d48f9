// SPDX-License-Identifier: GPL-2.0
/* Parses the records of single moments, of which nothing is trusted. */
#include "reader/recording/moments.h"
#include "util/message.h"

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

static int parse_slices(const struct snapshot *snapshot, struct sample *sample,
			const struct sf_moment_record *moment)
{
	if (!sample || sample->stats->end_ns != moment->end_ns ||
	    moment->nr_slices > (moment->head.size - sizeof(*moment)) /
					sizeof(*moment->slices))
		return fail("a moment has no flow, or an impossible length");
	for (__u32 i = 0; i < moment->nr_slices; i++) {
		const struct sf_moment_slice *slice = &moment->slices[i];

		if (!snapshot_role(snapshot, slice->role))
			return -1;
		if (slice->start_ns > moment->end_ns ||
		    slice->ns > moment->end_ns - slice->start_ns ||
		    slice->held_ns > slice->ns)
			return fail("a slice lies outside its moment");
	}
	sample->moment = moment;
	return 0;
}

static int parse_ejection(struct snapshot *snapshot,
			  const struct sf_ejection_record *ejection)
{
	if (ejection->nr_waits > SF_EJECTION_WAITS ||
	    !memchr(ejection->reason, '\0', sizeof(ejection->reason)))
		return fail("an ejection has an impossible length");
	for (__u32 i = 0; i < ejection->nr_waits; i++) {
		const struct sf_stalled_wait *wait = &ejection->waits[i];

		if (!snapshot_role(snapshot, wait->role) ||
		    !snapshot_role(snapshot, wait->queue))
			return -1;
		for (int j = 0; j < SF_STALL_CULPRITS; j++)
			if (wait->culprits[j] &&
			    !snapshot_role(snapshot, wait->culprits[j]))
				return -1;
	}
	snapshot->ejection = ejection;
	return 0;
}

int parse_moment_record(struct snapshot *snapshot, struct sample **last,
			const void *record)
{
	__u32 type = ((const struct sf_record *)record)->type;
	struct samples *list = type == SF_RECORD_WORST ?
				       &snapshot->worst :
				       &snapshot->most_delayed;

	if (type == SF_RECORD_EJECTION)
		return parse_ejection(snapshot, record);
	if (type == SF_RECORD_MOMENT)
		return parse_slices(snapshot, *last, record);
	*last = type == SF_RECORD_TRIGGER ?
			&snapshot->trigger :
			ARRAY_PUSH(list->items, list->count);
	return parse_sample(snapshot, *last, record);
}
