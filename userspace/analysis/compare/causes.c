// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdio.h>

#include "analysis/compare/causes.h"
#include "analysis/compare/judge.h"
#include "analysis/phrases.h"
#include "reader/recording/conditions.h"
#include "util/sort.h"

#define LEAST_SLICE_CHANGE 0.25

const struct trait traits[] = {
	{ M_NICE, "nice", "nice value" },
	{ M_ALLOWED_CPUS, "affinity", "allowed CPUs" },
	{ M_POLICY, "policy", "policy" },
	{ M_TASKS, "tasks", "number of tasks" },
};

static int compare_sizes(const void *left, const void *right)
{
	double a = fabs(((const struct ranked_cause *)left)->delta);
	double b = fabs(((const struct ranked_cause *)right)->delta);

	return (a < b) - (a > b);
}

struct ranked_causes causes_of(const struct row *row, enum measure measure)
{
	enum cause_part part = measure == M_TAIL	? OF_TAIL :
			       measure == M_TOTAL_DELAY ? OF_TOTAL :
							  OF_MEAN;
	struct ranked_causes causes = {};

	if (!has_causes(measure))
		return causes;
	for (const struct cause *cause = row->causes; cause;
	     cause = cause->next) {
		const struct series *series = &cause->parts[part];

		if (series_delta(series))
			*ARRAY_PUSH(causes.items, causes.count) =
				(struct ranked_cause){ &cause->key, series,
						       series_delta(series) };
	}
	ARRAY_SORT(causes.items, causes.count, compare_sizes);
	return causes;
}

const char *state_owner(enum sf_state state)
{
	if (state == SF_PROBE)
		return "tracing";
	return state == SF_RUN || state == SF_SLEEP || state == SF_YIELD ?
		       "program" :
		       "scheduler";
}

bool trait_changed(const struct comparison *comparison, const struct row *role,
		   const struct trait *trait, struct figure values[NR_SIDES])
{
	const struct moments *sides = role->series[trait->measure].sides;

	if (!differs_by(comparison, role, trait->measure, 0.5))
		return false;
	for (int side = 0; side < NR_SIDES; side++) {
		if (trait->measure != M_POLICY)
			values[side] =
				format_value(sides[side].mean, UNIT_COUNT);
		else if (sides[side].squares)
			values[side] = (struct figure){ "several" };
		else
			snprintf(values[side].text, sizeof(values[side].text),
				 "%s",
				 policy_name((unsigned int)sides[side].mean));
	}
	return true;
}

static void add_factor(struct lines *factors, const char *whose,
		       const char *name)
{
	if (factors)
		lines_add(factors, "%s%s", whose, name);
}

static void describe_traits(struct buffer *text,
			    const struct comparison *comparison,
			    const struct row *role, const char *whose,
			    struct lines *factors)
{
	struct figure values[NR_SIDES];

	for (int i = 0; i < NR_TRAITS; i++) {
		if (!trait_changed(comparison, role, &traits[i], values))
			continue;
		buffer_printf(text, "; the %s of ", traits[i].title);
		phrase_name(text, role->name);
		buffer_printf(text, " went from %s to %s", values[BEFORE].text,
			      values[AFTER].text);
		add_factor(factors, whose, traits[i].name);
	}
}

static void describe_culprit(struct buffer *text,
			     const struct comparison *comparison,
			     const struct row *culprit, struct lines *factors)
{
	const struct moments *slices = culprit->series[M_SLICE].sides;
	double shorter = fmin(slices[BEFORE].mean, slices[AFTER].mean);

	if (culprit->id < SF_NR_FIXED_ROLES)
		return;
	if (!culprit->seen[BEFORE] || !culprit->seen[AFTER]) {
		buffer_printf(text, ", which appears only on the %s side",
			      culprit->seen[BEFORE] ? "first" : "second");
		add_factor(factors, "culprit_", "presence");
	} else if (differs_by(comparison, culprit, M_SLICE,
			      LEAST_SLICE_CHANGE * shorter)) {
		buffer_printf(text, ", whose slices %s from %s to %s",
			      slices[AFTER].mean > shorter ? "grew" : "shrank",
			      format_value(slices[BEFORE].mean, UNIT_TIME).text,
			      format_value(slices[AFTER].mean, UNIT_TIME).text);
		add_factor(factors, "culprit_", "slice");
	}
}

void describe_cause(struct buffer *text, const struct comparison *comparison,
		    const struct cause_key *key, struct lines *factors)
{
	const struct row *culprit = key->culprit;

	phrase_state(text, key->state);
	if (key->state == SF_RUN)
		buffer_printf(text,
			      ": the program's own time, not the scheduler's");
	if (!culprit)
		return;
	phrase_culprit(text, key->state, culprit->id, culprit->name);
	describe_culprit(text, comparison, culprit, factors);
	describe_traits(text, comparison, key->role, "", factors);
	if (culprit != key->role)
		describe_traits(text, comparison, culprit, "culprit_", factors);
}
