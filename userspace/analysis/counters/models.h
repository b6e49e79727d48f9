/* SPDX-License-Identifier: GPL-2.0 */
/* What is known of each CPU: its events, and the metrics that they give. */
#ifndef SCHEDFLOW_ANALYSIS_COUNTERS_MODELS_H
#define SCHEDFLOW_ANALYSIS_COUNTERS_MODELS_H

#include <linux/types.h>
#include <stdbool.h>

/* A raw event, by its vendor's name. A '+' joins two of one event's masks. */
struct vendor_event {
	const char *name;
	__u64 config;
	__u64 config1;
};

enum metric_unit {
	METRIC_RATIO,
	METRIC_SLOTS, /* a share; those of the set "topdown" add up to 1 */
	METRIC_CYCLES, /* a share of cycles, which can overlap with others */
};

struct metric_def {
	const char *name;
	const char *set; /* NULL for a term of other formulas */
	enum metric_unit unit;
	const char *formula; /* see formula.h */
	bool is_confirmed; /* it reproduces a published result */
	double threshold; /* above which it is a bottleneck; 0 if it is never one */
	const char *locator; /* the event to sample then */
};

/* A plain ratio has no formula to get wrong. */
static inline bool metric_is_unconfirmed(const struct metric_def *metric)
{
	return !metric->is_confirmed && metric->unit != METRIC_RATIO;
}

/* Each list ends with an entry that has no name. The first of a name counts. */
struct model {
	const char *name;
	const struct vendor_event *events[2];
	const struct metric_def *metrics[3];
	bool has_precise_events;
};

extern const struct model x86_models[], arm_models[];

/* Any CPU with a PMU. */
extern const struct model unknown_model;

/* Yields NULL after the last. */
const struct model *model_at(unsigned int index);
const struct model *model_named(const char *name);
const struct vendor_event *model_event_at(const struct model *model,
					  unsigned int index);
const struct vendor_event *model_event(const struct model *model,
				       const char *name);
const struct metric_def *model_metric_at(const struct model *model,
					 unsigned int index);
const struct metric_def *model_metric(const struct model *model,
				      const char *name);

/* For the tables. */
#define RATIO(name, set, formula)                                \
	{                                                        \
		name, set, METRIC_RATIO, formula, false, 0, NULL \
	}
#define TERM(name, formula) RATIO(name, NULL, formula)
#define MPKI(name, set, event) \
	RATIO(name "_mpki", set, "1000 * " event " / instructions")

#endif /* SCHEDFLOW_ANALYSIS_COUNTERS_MODELS_H */
