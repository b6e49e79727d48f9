/* SPDX-License-Identifier: GPL-2.0 */
/* From the names after --counters and --sample to what the module opens. */
#ifndef SCHEDFLOW_ANALYSIS_COUNTERS_PLAN_H
#define SCHEDFLOW_ANALYSIS_COUNTERS_PLAN_H

#include "reader/recording/records.h"

bool is_counter_set(const char *word);

struct counter_plan {
	struct buffer option; /* for the module; empty if nothing is counted */
	struct pairs info; /* for the recording */
};

/* @plan has to be zero. Free it in any case. */
int plan_counters(struct counter_plan *plan, const char *text);
void plan_free(struct counter_plan *plan);

/* Returns the allocated value of the module's option "sample", or NULL. */
char *plan_sample(const char *name);

/* Adds the likely holder to the last error, which says that an event did not fit. */
void explain_busy_counter(void);

#endif /* SCHEDFLOW_ANALYSIS_COUNTERS_PLAN_H */
