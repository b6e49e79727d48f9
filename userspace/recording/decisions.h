/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of a parsed snapshot that say what the scheduler decided. */
#ifndef SCHEDFLOW_RECORDING_DECISIONS_H
#define SCHEDFLOW_RECORDING_DECISIONS_H

#include <schedflow/decisions.h>
#include <stddef.h>

extern const char *const distance_names[SF_NR_DISTANCES];
extern const char *const reason_names[SF_NR_REASONS];
extern const char *const outcome_of_wakeup_names[SF_NR_OUTCOMES];
extern const char *const landing_names[SF_NR_LANDINGS];
extern const char *const holdup_names[SF_NR_HOLDUPS];
extern const char *const backlog_names[SF_NR_BACKLOGS];

struct waits {
	const struct role *role; /* its own, or that of its hop */
	const struct sf_waits_record *stats;
};

struct waits_list {
	struct waits *items;
	size_t count;
};

struct preemption {
	const struct role *victim;
	const struct role *holder;
	const struct sf_preemption_sums *sums;
};

struct backlog {
	const struct role *role;
	const struct role *peer;
	const struct sf_backlog_record *stats;
};

struct sample {
	const struct sf_worst_record *stats;
	const struct role *roles[SF_MAX_PATH];
	const struct role *culprits[SF_MAX_PATH]; /* NULL where there is none */
};

struct decisions {
	struct waits_list moves, pairs, wastes;
	struct preemption *preemptions;
	size_t nr_preemptions;
	struct backlog *backlogs;
	size_t nr_backlogs;
	struct sample *worst;
	size_t nr_worst;
	struct sample trigger; /* without stats, unless --stop-above tripped */
};

struct snapshot;
struct flow;

/* Takes a record of decisions.h, and skips any other. @flow is the last. */
int decisions_parse(struct snapshot *snapshot, struct flow *flow,
		    const void *record);
void decisions_free(struct decisions *decisions);

#endif /* SCHEDFLOW_RECORDING_DECISIONS_H */
