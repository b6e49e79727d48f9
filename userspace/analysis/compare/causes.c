// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdio.h>

#include "analysis/compare/causes.h"
#include "analysis/compare/judge.h"
#include "analysis/compare/rules.h"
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

#define NOTABLE_PART 0.1

static bool has_cause(const struct cause_key *key)
{
	return SF_FLOW_STATES >> key->state & 1 ||
	       key->cause == SF_CAUSE_INTERRUPT;
}

const char *cause_name(const struct cause_key *key)
{
	return has_cause(key) ? cause_names[key->cause] : NULL;
}

/* The means of a hop's time in @state, and for @why, over all its culprits. */
static struct series hop_series(const struct cause_key *key,
				enum sf_state state, enum sf_cause why)
{
	struct series sum = {};

	for (const struct cause *one = key->row->causes; one; one = one->next)
		for (int side = 0; side < NR_SIDES; side++)
			if (one->key.hop == key->hop &&
			    one->key.state == state && one->key.cause == why)
				sum.sides[side].mean +=
					one->parts[OF_MEAN].sides[side].mean;
	return sum;
}

/*
 * A receiver that is kept from its CPU falls behind, so more work lies ahead of each
 * message, although none of it takes longer.
 */
static bool is_effect_of_delay(const struct cause_key *key)
{
	struct series run, delay, work;

	if (!has_cause(key) || key->cause != SF_CAUSE_WORK)
		return false;
	run = hop_series(key, SF_RUN, 0);
	delay = hop_series(key, SF_BACKLOG, SF_CAUSE_DELAY);
	work = hop_series(key, SF_BACKLOG, SF_CAUSE_WORK);
	return copysign(1, series_delta(&work)) * series_delta(&run) <=
		       NOTABLE_PART * run.sides[BEFORE].mean &&
	       series_delta(&delay) / series_delta(&work) > NOTABLE_PART;
}

const char *cause_owner(const struct cause_key *key)
{
	if (key->state == SF_PROBE)
		return "tracing";
	if (has_cause(key) && key->cause >= SF_CAUSE_LATE)
		return key->culprit && !strcmp(key->culprit->name,
					       SF_SLACK_ROLE_NAME) ?
			       "program" :
			       "kernel";
	if (has_cause(key))
		return key->cause == SF_CAUSE_DELAY || is_effect_of_delay(key) ?
			       "scheduler" :
			       "program";
	return key->state == SF_RUN || key->state == SF_SLEEP ||
			       key->state == SF_YIELD ?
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
	bool is_wait = !has_cause(key) || key->cause == SF_CAUSE_DELAY;

	if (has_cause(key))
		phrase_cause(text, key->cause, culprit ? culprit->id : 0,
			     culprit && !is_wait ? culprit->name : NULL);
	else
		phrase_state(text, key->state);
	if (is_effect_of_delay(key))
		buffer_printf(
			text,
			": that takes as long as before, but piles up with its waits for a CPU");
	else if ((key->state == SF_RUN && !has_cause(key)) ||
		 (has_cause(key) && key->cause == SF_CAUSE_WORK))
		buffer_printf(text,
			      ": the program's own time, not the scheduler's");
	if (!culprit || !is_wait)
		return;
	describe_queue(text, key);
	phrase_culprit(text, key->state, culprit->id, culprit->name);
	describe_culprit(text, comparison, culprit, factors);
	describe_traits(text, comparison, key->role, "", factors);
	if (culprit != key->role)
		describe_traits(text, comparison, culprit, "culprit_", factors);
	describe_rules(text, key);
}
