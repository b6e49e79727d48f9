/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of "report --json", of which the page and exports are made too. */
#ifndef SCHEDFLOW_VIEWS_REPORT_JSON_PARTS_H
#define SCHEDFLOW_VIEWS_REPORT_JSON_PARTS_H

#include "analysis/listing.h"
#include "analysis/timeline.h"
#include "util/json.h"

/* json_decisions.c */
void put_slowest(struct json_object *top, const struct snapshot *snapshot,
		 size_t limit);
void put_flow_decisions(json_object *object, const struct snapshot *snapshot,
			const struct flow *flow);
json_object *wakeups_json(const struct sf_wakeup_sums *sums);
json_object *sample_json(const struct snapshot *snapshot,
			 const struct sample *sample);

/* json_elapsed.c */
void put_elapsed(json_object *top, const struct recording *recording,
		 size_t limit);

/* json_counters.c: NULL unless counters were asked for. */
json_object *pmu_json(const struct recording *recording, size_t limit);

/* json.c. The sums are all of the report but its stacks and events. */
json_object *whole_json(const struct recording *recording, size_t limit);
void put_table(json_object *top, const struct snapshot *snapshot,
	       enum sf_table_id id, size_t limit);
json_object *sums_json(const struct recording *recording, size_t limit);
json_object *event_json(const struct snapshot *snapshot,
			const struct sf_record *record);
json_object *step_json(const struct snapshot *snapshot,
		       const struct step *step);

/* json_parts.c */
json_object *row_json(const struct listing *listing, const struct entry *row);
json_object *percentile(const struct sf_hist_record *hist, __u32 percent);
json_object *histogram_json(const struct sf_hist_record *hist);
void put_states(json_object *object, const struct snapshot *snapshot,
		const __u64 *state_ns, const char *suffix);

/* Puts run_ns, delay_ns and by_state. */
void put_split(json_object *object, const struct snapshot *snapshot,
	       const __u64 *state_ns);

/* Those that affect @flow, or all. */
json_object *backlogs_json(const struct snapshot *snapshot,
			   const struct flow *flow);
json_object *sched_ext_json(const struct recording *recording);

#endif /* SCHEDFLOW_VIEWS_REPORT_JSON_PARTS_H */
