// SPDX-License-Identifier: GPL-2.0
/* The keys are described in Documentation/json.rst. */
#include <stdlib.h>

#include "analysis/compare/causes.h"
#include "analysis/compare/verdict.h"
#include "analysis/phrases.h"
#include "reader/recording/conditions.h"
#include "views/compare/output.h"
#include "views/compare/parts.h"

/* Raised when a key goes or changes its meaning, not when one is added. */
#define JSON_FORMAT 1

static json_object *cause_json(const struct comparison *comparison,
			       const struct ranked_cause *cause)
{
	const struct cause_key *key = cause->key;
	json_object *object = new_object();
	struct lines factors = {};
	struct buffer text = {};

	phrase_name(&text, key->role->name);
	buffer_printf(&text, " was ");
	describe_cause(&text, comparison, key, &factors);
	put(object, "role", string(key->role->name));
	put(object, "hop",
	    key->row->path.kind == ROW_FLOW ? number(key->hop) : NULL);
	put(object, "state", string(state_names[key->state]));
	put(object, "culprit",
	    key->culprit ? string(key->culprit->name) : NULL);
	put(object, "delta_ns", real(cause->delta));
	put(object, "before_ns", real(cause->series->sides[BEFORE].mean));
	put(object, "after_ns", real(cause->series->sides[AFTER].mean));
	put(object, "owner", string(cause_owner(key)));
	put(object, "cause", string(cause_name(key)));
	put_rules(object, key);
	put(object, "factors", strings(&factors));
	put(object, "sentence", string(text.data));
	lines_free(&factors);
	buffer_free(&text);
	return object;
}

static json_object *causes_json(const struct comparison *comparison,
				const struct row *row, enum measure measure,
				size_t limit)
{
	json_object *array = new_array();
	struct ranked_causes causes = {};

	if (is_measured(comparison, row, measure))
		causes = causes_of(row, measure);
	for (size_t i = 0; i < causes.count && i < limit; i++)
		append(array, cause_json(comparison, &causes.items[i]));
	free(causes.items);
	return array;
}

static json_object *figure_json(const struct comparison *comparison,
				const struct row *row, enum measure measure,
				const struct change *change, size_t max_causes)
{
	bool tested = change->outcome != UNTESTED;
	json_object *object = new_object();

	put(object, "before", real(change->before));
	put(object, "after", real(change->after));
	put(object, "delta", real(change->delta));
	put(object, "low",
	    tested ? real(change->delta - change->margin) : NULL);
	put(object, "high",
	    tested ? real(change->delta + change->margin) : NULL);
	put(object, "outcome", string(outcome_names[change->outcome]));
	put(object, "headline",
	    boolean(has_say(comparison, row, measure) ||
		    measure == M_WASTED_SHARE));
	if (is_own_figure(measure)) {
		const struct own_figure *figure =
			&comparison->figures.items[measure - M_METRIC];

		put(object, "name", string(figure->name));
		put(object, "unit",
		    figure->unit && *figure->unit ? string(figure->unit) :
						    NULL);
	}
	if (has_causes(measure))
		put(object, "causes",
		    causes_json(comparison, row, measure, max_causes));
	put_accounts(object, comparison, measure, max_causes);
	return object;
}

static json_object *row_json(const struct comparison *comparison,
			     const struct row *row, size_t max_causes)
{
	const struct path *path = &row->path;
	json_object *object = new_object();

	if (path->kind == ROW_FLOW) {
		json_object *roles = put(object, "path", new_array());

		for (size_t i = 0; i < path->nr_roles; i++)
			append(roles, string(path->roles[i]->name));
		put(object, "kind", string(flow_kind_names[path->flow_kind]));
	} else if (path->kind == ROW_EDGE) {
		put(object, "waker", string(path->roles[0]->name));
		put(object, "wakee", string(path->roles[1]->name));
	} else if (path->kind == ROW_ROLE) {
		put(object, "role", string(row->name));
	}
	for (int measure = 0; measure < NR_TESTED_MEASURES; measure++) {
		struct change change =
			change_of(comparison, row, measure, NULL);

		if (change.outcome != UNMEASURED)
			put(object, measure_kinds[measure].name,
			    figure_json(comparison, row, measure, &change,
					max_causes));
	}
	return object;
}

static void put_rows(json_object *top, const struct comparison *comparison,
		     struct json_limits limits)
{
	json_object *arrays[] = {
		[ROW_FLOW] = put(top, "flows", new_array()),
		[ROW_EDGE] = put(top, "edges", new_array()),
		[ROW_ROLE] = put(top, "roles", new_array()),
	};
	__u64 left_out = 0;

	for (size_t i = 0; i < comparison->rows.count; i++) {
		const struct row *row = comparison->rows.items[i];
		json_object *array = arrays[row->path.kind];

		if (outcome_of_row(comparison, row) == UNMEASURED)
			continue;
		if (length_of(array) < limits.rows || row->is_leading)
			append(array, row_json(comparison, row, limits.causes));
		else
			left_out++;
	}
	put(top, "rows_left_out", number(left_out));
}

static json_object *side_json(const struct comparison *comparison,
			      enum side side)
{
	const struct runs *runs = &comparison->sides[side];
	json_object *object = new_object();
	json_object *files, *conditions;

	put(object, "label",
	    string(side_info(comparison, side, "label", NULL)));
	put(object, "name", string(runs->name));
	put(object, "runs", number(runs->count));
	put(object, "failed", number(runs->nr_failed));
	files = put(object, "files", new_array());
	for (size_t i = 0; i < runs->count; i++)
		append(files, string(runs->items[i].path));
	conditions = put(object, "conditions", new_object());
	for (const struct condition_kind *kind = condition_kinds; kind->name;
	     kind++)
		put(conditions, kind->name,
		    string(side_info(comparison, side, kind->name,
				     UNAVAILABLE)));
	return object;
}

static __u64 count_changes(const struct comparison *comparison)
{
	const struct rows *rows = &comparison->rows;
	__u64 count = outcome_of_row(comparison, &rows->whole) >= BETTER;

	for (size_t i = 0; i < rows->count; i++)
		count += outcome_of_row(comparison, rows->items[i]) >= BETTER;
	return count;
}

json_object *comparison_json(const struct comparison *comparison,
			     struct json_limits limits)
{
	const struct row *lead = leading_row(comparison);
	static const char *const bases[] = { [BY_OWN_FIGURES] = "figures",
					     [BY_WORKLOAD] = "workload",
					     [BY_WAITS] = "waits" };
	struct lines sentences = describe_verdict(comparison);
	size_t runs_needed = comparison->runs_needed;
	json_object *top = new_object();

	put(top, "format", number(JSON_FORMAT));
	put(top, "verdict", string(verdict_names[comparison->verdict]));
	put(top, "conclusive",
	    boolean(comparison->verdict != VERDICT_INCONCLUSIVE));
	put(top, "summary", strings(&sentences));
	lines_free(&sentences);
	put(top, "decided_by", string(bases[comparison->basis]));
	put(top, "doubt", string(comparison->doubt));
	put(top, "runs_needed",
	    runs_needed && runs_needed <= MOST_RUNS_FORESEEN ?
		    number(runs_needed) :
		    NULL);
	put(top, "changed", strings(&comparison->changed));
	put(top, "warnings", strings(&comparison->warnings));
	put(top, "basis",
	    string(comparison->why_not_flows ? "roles" : "flows"));
	put(top, "basis_reason", string(comparison->why_not_flows));
	put(top, "per_second", boolean(!comparison->to_the_end));
	put(top, "changed_rows", number(count_changes(comparison)));
	put(top, "causes",
	    causes_json(comparison, lead, lead->is_leading ? M_MEAN : M_DELAY,
			limits.causes));
	put(top, "tail_causes",
	    causes_json(comparison, lead, M_TAIL, limits.causes));
	put(top, "explained",
	    comparison->explained == NR_MEASURES ?
		    NULL :
		    string(measure_kinds[comparison->explained].name));
	put(top, "cures", cures_json(comparison));
	put(top, "functions", profiles_json(comparison, limits.rows));
	put(top, "before", side_json(comparison, BEFORE));
	put(top, "after", side_json(comparison, AFTER));
	put(top, "whole",
	    row_json(comparison, &comparison->rows.whole, limits.causes));
	put_rows(top, comparison, limits);
	return top;
}
