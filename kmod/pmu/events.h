/* SPDX-License-Identifier: GPL-2.0 */
/* Which events to open on which CPUs. The module knows no CPU's events itself. */
#ifndef _SCHEDFLOW_PMU_EVENTS_H
#define _SCHEDFLOW_PMU_EVENTS_H

#include <linux/cpumask.h>
#include <linux/perf_event.h>
#include <schedflow/counts.h>

#include "error.h"

struct sf_event {
	u32 type;
	u64 config;
	u64 config1;
};

struct sf_core_type {
	struct cpumask cpus;
	u32 nr_events;
	struct sf_event events[SF_MAX_EVENTS];
};

struct sf_events {
	u32 nr_types;
	struct sf_core_type types[SF_MAX_CORE_TYPES];
};

/* Takes [CPUS@]TYPE:CONFIG[:CONFIG1],... with ';' between core types. */
int sf_events_parse(struct sf_events *events, const char *option,
		    const char *text, u32 most_events, struct sf_error *error);

/* The first that has @cpu, or NULL. */
const struct sf_core_type *sf_core_type_of(const struct sf_events *events,
					   unsigned int cpu);

/* Fills in @attr for @event, and opens it pinned. EBUSY: it does not fit. */
struct perf_event *sf_event_open(const struct sf_event *event,
				 struct perf_event_attr *attr, unsigned int cpu,
				 perf_overflow_handler_t handler);

/* Words the failure of sf_event_open() for the @nth event, from 1. */
int sf_event_failed(struct sf_error *error, int err, u32 nth, unsigned int cpu);

#endif /* _SCHEDFLOW_PMU_EVENTS_H */
