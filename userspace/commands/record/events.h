/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps the slowest live events of an interval, and counts all of them. */
#ifndef SCHEDFLOW_COMMANDS_RECORD_EVENTS_H
#define SCHEDFLOW_COMMANDS_RECORD_EVENTS_H

#include "reader/kernel/ring.h"

#define EVENTS_KEPT 8 /* of each type */

struct slow_event {
	__u64 ns;
	union {
		struct sf_record head;
		struct sf_flow_event flow;
		struct sf_wait_event wait;
	};
};

struct slow_events {
	__u64 since_ns; /* earlier events are another session's */
	__u64 received;
	/* A free slot has the size 0. */
	struct slow_event flows[EVENTS_KEPT];
	struct slow_event waits[EVENTS_KEPT];
};

/* A ring_event_fn whose context is a struct slow_events. */
void slow_events_add(void *context, const struct sf_record *record);

/* Appends the tally and the kept events to @records, and starts afresh. */
void slow_events_take(struct slow_events *events, __u64 dropped,
		      struct buffer *records);

#endif /* SCHEDFLOW_COMMANDS_RECORD_EVENTS_H */
