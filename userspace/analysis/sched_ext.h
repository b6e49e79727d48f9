/* SPDX-License-Identifier: GPL-2.0 */
/* What a recording says of its sched_ext scheduler as a whole, in words. */
#ifndef SCHEDFLOW_ANALYSIS_SCHED_EXT_H
#define SCHEDFLOW_ANALYSIS_SCHED_EXT_H

#include "reader/recording/reader.h"

/* A sentence for the reason, and one for each of the longest waits; or none. */
struct lines phrase_ejection(const struct snapshot *snapshot);

struct callback {
	const char *name;
	__u64 count, ns;
};

struct ext_event {
	const char *name;
	__u64 count;
};

/* Both lists are allocated, have the largest first, and point into the recording. */
struct ext_figures {
	struct callback *callbacks;
	size_t nr_callbacks;
	struct ext_event *events;
	size_t nr_events;
};

/* They are of the whole run, so a window has none. */
struct ext_figures ext_figures_of(const struct recording *recording);
void ext_figures_free(struct ext_figures *figures);

/* A sentence for the callbacks, and one for the events; or none. */
struct lines phrase_ext_figures(const struct recording *recording);

#endif /* SCHEDFLOW_ANALYSIS_SCHED_EXT_H */
