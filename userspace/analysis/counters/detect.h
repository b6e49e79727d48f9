/* SPDX-License-Identifier: GPL-2.0 */
/* Which kinds of core this machine has. */
#ifndef SCHEDFLOW_ANALYSIS_COUNTERS_DETECT_H
#define SCHEDFLOW_ANALYSIS_COUNTERS_DETECT_H

#include <schedflow/counts.h>
#include <stddef.h>

#include "analysis/counters/models.h"

struct core_kind {
	const struct model *model; /* NULL without a PMU */
	char *pmu; /* its name in sysfs; NULL likewise */
	char *cpus; /* a list; NULL for all */
	__u64 raw_type; /* of its raw events */
	__u64 width; /* in slots, if the PMU tells */
	bool has_fixed_slots; /* Intel's counter for TOPDOWN.SLOTS */
};

struct core_kinds {
	struct core_kind items[SF_MAX_CORE_TYPES];
	size_t count; /* at least 1 */
};

void detect_cores(struct core_kinds *kinds);
void core_kinds_free(struct core_kinds *kinds);

#endif /* SCHEDFLOW_ANALYSIS_COUNTERS_DETECT_H */
