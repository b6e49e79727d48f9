// SPDX-License-Identifier: GPL-2.0
#include <stdbool.h>
#include <string.h>

#include "commands/record/events.h"
#include "reader/recording/format.h"

static void keep_if_slower(struct slow_event *kept, __u64 ns,
			   const struct sf_record *record, size_t size)
{
	struct slow_event *fastest = kept;

	for (int i = 1; i < EVENTS_KEPT; i++)
		if (kept[i].ns < fastest->ns)
			fastest = &kept[i];
	if (ns < fastest->ns)
		return;
	fastest->ns = ns;
	memcpy(&fastest->flow, record, size);
	/* A later module's event may be longer than what we copied. */
	fastest->head.size = size;
}

void slow_events_add(void *context, const struct sf_record *record)
{
	const struct sf_flow_event *flow = (const void *)record;
	const struct sf_wait_event *wait = (const void *)record;
	bool is_flow = record->type == SF_RECORD_FLOW_EVENT;
	struct slow_events *events = context;

	if ((is_flow ? flow->end_ns : wait->end_ns) < events->since_ns)
		return;
	events->received++;
	if (is_flow)
		keep_if_slower(events->flows, flow->total_ns, record,
			       sizeof(*flow));
	else
		keep_if_slower(events->waits, wait->wait_ns, record,
			       sizeof(*wait));
}

static void take_kept(struct slow_event *kept, struct buffer *records)
{
	for (int i = 0; i < EVENTS_KEPT; i++)
		buffer_append(records, &kept[i].flow, kept[i].head.size);
	memset(kept, 0, EVENTS_KEPT * sizeof(*kept));
}

void slow_events_take(struct slow_events *events, __u64 dropped,
		      struct buffer *records)
{
	struct tally_record tally = {
		.head = { RECORD_TALLY, sizeof(tally) },
		.received = events->received,
		.dropped = dropped,
	};

	buffer_append(records, &tally, sizeof(tally));
	take_kept(events->flows, records);
	take_kept(events->waits, records);
}
