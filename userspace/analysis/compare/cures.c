// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>

#include "analysis/compare/cures.h"
#include "analysis/compare/judge.h"
#include "analysis/compare/rules.h"
#include "analysis/phrases.h"
#include "reader/recording/conditions.h"
#include "util/sort.h"

#define MOST_SUSPECTS 4
#define LEAST_SUSPECT 0.1 /* of the largest cause of any kind */

#define SLICE_FACTOR 4
#define LEAST_SLICE_US 100
#define MOST_SLICE_US 100000
#define FAVOURED_NICE (-10)

/* The kernel's own schedulers whose option -s takes the slice, in microseconds. */
#define TAKES_A_SLICE "*loader:*(*/)scx_@(qmap|central|flatcg)"

struct suspect {
	struct cause_key key;
	double weight;
};

struct doctor {
	const struct comparison *comparison;
	struct cures cures;
	const char *base;
	const char *tried; /* the other side's setting, or NULL */
	double sign; /* of a change that is for the worse; 0 to take the side as it is */
	struct suspect *suspects;
	size_t nr_suspects;
};

static const char *info(const struct doctor *doctor, const char *name)
{
	return side_info(doctor->comparison, doctor->cures.side, name, "");
}

static double mean_of(const struct doctor *doctor, const struct row *row,
		      enum measure measure)
{
	const struct moments *side =
		&row->series[measure].sides[doctor->cures.side];

	return side->count ? side->mean : NAN;
}

/* Takes @knob and @setting. */
static void add_cure(struct doctor *doctor, const struct cause_key *key,
		     char *knob, char *setting, const char *reason)
{
	struct cures *cures = &doctor->cures;
	bool is_new = strcmp(setting, doctor->base) != 0 &&
		      strcmp(setting, doctor->tried ?: "") != 0;
	struct buffer why = {};

	for (size_t i = 0; i < cures->count; i++)
		is_new &= strcmp(cures->items[i].knob, knob) != 0;
	if (!is_new) {
		free(knob);
		free(setting);
		return;
	}
	phrase_name(&why, key->role->name);
	buffer_printf(&why, " was ");
	phrase_state(&why, key->state);
	phrase_culprit(&why, key->state, key->culprit->id, key->culprit->name);
	buffer_printf(&why, "; %s", reason);
	*ARRAY_PUSH(cures->items, cures->count) =
		(struct cure){ knob, setting, why.data };
}

static void suggest(struct doctor *doctor, const struct cause_key *key,
		    const char *knob, const char *reason)
{
	add_cure(doctor, key, xstrdup(knob), setting_with(doctor->base, knob),
		 reason);
}

/* Only if the kernel has it, and it is on. */
static void turn_off(struct doctor *doctor, const struct cause_key *key,
		     const char *feature, const char *reason)
{
	char *knob = xasprintf("features:NO_%s", feature);

	if (list_has_item(info(doctor, "sched_features"), " ", feature))
		suggest(doctor, key, knob, reason);
	free(knob);
}

static bool is_under_sched_ext(const struct doctor *doctor)
{
	return !fnmatch("sched_ext*", info(doctor, "scheduler"), 0);
}

static void scale_slice(struct doctor *doctor, const struct cause_key *key,
			double factor, const char *reason)
{
	bool is_ext = is_under_sched_ext(doctor);
	double ns = is_ext ? mean_of(doctor, key->culprit, M_SLICE) :
			     strtod(info(doctor, "slice_ns"), NULL);
	double us = fmin(fmax(round(ns * factor / 1e5) * 100, LEAST_SLICE_US),
			 MOST_SLICE_US);
	char *knob;

	if (!(ns > 0) || (us * 1000 - ns) * (factor - 1) <= 0)
		return;
	if (!is_ext) {
		knob = xasprintf("slice:%.0fus", us);
		suggest(doctor, key, knob, reason);
		free(knob);
	} else if (!fnmatch(TAKES_A_SLICE, doctor->base, FNM_EXTMATCH)) {
		add_cure(doctor, key, xasprintf("-s %.0f", us),
			 xasprintf("%s -s %.0f", doctor->base, us), reason);
	}
}

static void treat_holdup(struct doctor *doctor, const struct cause_key *key)
{
	const struct rule *holdup = holdup_of(key, doctor->cures.side);
	const char *reason = holdup ? fate_meaning(holdup->fate) : NULL;

	if (key->state != SF_PREEMPT && !is_under_sched_ext(doctor) &&
	    list_has_item(info(doctor, "sched_features"), " ",
			  "NO_WAKEUP_PREEMPTION"))
		suggest(doctor, key, "features:WAKEUP_PREEMPTION",
			"no wakeup may preempt");
	switch (holdup ? holdup->fate : SF_NR_FATES) {
	case SF_FATE_INELIGIBLE:
		turn_off(doctor, key, "PLACE_LAG", reason);
		turn_off(doctor, key, "DELAY_DEQUEUE", reason);
		break;
	case SF_FATE_PROTECTED:
		turn_off(doctor, key, "RUN_TO_PARITY", reason);
		break;
	case SF_FATE_POLICY:
		suggest(doctor, key, "policy:other", reason);
		break;
	default:
		break;
	}
}

/* These knobs are set for the workload alone, so they help only against other tasks. */
static void treat_stranger(struct doctor *doctor, const struct cause_key *key)
{
	double cpus = mean_of(doctor, key->role, M_ALLOWED_CPUS);
	char *nice = xasprintf("nice:%d", FAVOURED_NICE);

	if (mean_of(doctor, key->role, M_NICE) > FAVOURED_NICE)
		suggest(doctor, key, nice, "that is no part of the workload");
	if (cpus + 0.5 <
	    mean_of(doctor, &doctor->comparison->rows.whole, M_CPUS))
		suggest(doctor, key, "cpus:all", "it may not use every CPU");
	if (is_under_sched_ext(doctor))
		suggest(doctor, key, "policy:fifo",
			"a real-time task comes before all of sched_ext's");
	free(nice);
}

static void treat(struct doctor *doctor, const struct cause_key *key)
{
	const struct row *culprit = key->culprit;

	if (culprit->id == SF_ROLE_IDLE &&
	    mean_of(doctor, key->role, M_ALLOWED_CPUS) > 1)
		suggest(doctor, key, "cpus:0",
			"on one CPU, no other has to wake up");
	/* No setting is needed against the recorder. */
	if (culprit->id < SF_NR_FIXED_ROLES || names_interrupt(culprit->name) ||
	    !strcmp(culprit->name, "schedflow"))
		return;
	treat_holdup(doctor, key);
	if (key->state == SF_PREEMPT && culprit->is_traced) {
		scale_slice(doctor, key, SLICE_FACTOR,
			    "longer slices make fewer switches");
		if (!is_under_sched_ext(doctor) &&
		    !mean_of(doctor, key->role, M_POLICY))
			suggest(doctor, key, "policy:batch",
				"no wakeup of a batch task preempts");
		return;
	}
	scale_slice(doctor, key, 1.0 / SLICE_FACTOR,
		    "with shorter slices its turn comes sooner");
	if (!culprit->is_traced)
		treat_stranger(doctor, key);
}

static void suspect(struct doctor *doctor, struct cause_key key,
		    const struct series *series)
{
	*ARRAY_PUSH(doctor->suspects, doctor->nr_suspects) = (struct suspect){
		key, doctor->sign ? doctor->sign * series_delta(series) :
				    series->sides[doctor->cures.side].mean
	};
}

static int compare_weights(const void *left, const void *right)
{
	double a = ((const struct suspect *)left)->weight;
	double b = ((const struct suspect *)right)->weight;

	return (a < b) - (a > b);
}

static bool is_wait(const struct cause_key *key)
{
	return key->role && key->culprit &&
	       (key->state == SF_QUEUE || key->state == SF_PREEMPT ||
		(key->state == SF_BACKLOG && key->cause == SF_CAUSE_DELAY));
}

static void treat_suspects(struct doctor *doctor)
{
	const struct suspect *all = doctor->suspects;

	ARRAY_SORT(doctor->suspects, doctor->nr_suspects, compare_weights);
	for (size_t i = 0, treated = 0;
	     i < doctor->nr_suspects && treated < MOST_SUSPECTS &&
	     all[i].weight > LEAST_SUSPECT * fabs(all[0].weight);
	     i++) {
		if (!is_wait(&all[i].key))
			continue;
		treat(doctor, &all[i].key);
		treated++;
	}
	free(doctor->suspects);
	doctor->suspects = NULL;
	doctor->nr_suspects = 0;
}

static void treat_row(struct doctor *doctor, const struct row *row,
		      enum cause_part part)
{
	for (const struct cause *one = row->causes; one; one = one->next)
		suspect(doctor, one->key, &one->parts[part]);
	treat_suspects(doctor);
}

static void treat_path(struct doctor *doctor, enum measure measure)
{
	for_each_item(item, &doctor->comparison->accounts, measure,
		      ACCOUNT_PATH)
		suspect(doctor,
			(struct cause_key){ .role = item->key.role,
					    .culprit = item->key.culprit,
					    .state = item->key.kind },
			&item->series);
	treat_suspects(doctor);
}

struct cures cures_of_change(const struct comparison *comparison)
{
	enum measure measure = comparison->explained;
	bool by_path = measure != NR_MEASURES &&
		       has_account(comparison, measure, ACCOUNT_PATH);
	const struct row *row = leading_row(comparison);
	struct change change = change_of(
		comparison, row, row->is_leading ? M_MEAN : M_DELAY, NULL);
	struct doctor doctor = { .comparison = comparison };
	char *base;

	if (by_path)
		change.delta = series_delta(
			&comparison->accounts.totals[measure][ACCOUNT_PATH]);
	else if (measure != NR_MEASURES || !has_changed(change))
		return doctor.cures;
	doctor.cures.side = change.delta > 0 ? AFTER : BEFORE;
	doctor.sign = copysign(1, change.delta);
	base = setting_of(comparison, doctor.cures.side);
	doctor.base = base;
	doctor.tried =
		side_info(comparison, !doctor.cures.side, "setting", NULL);
	if (by_path)
		treat_path(&doctor, measure);
	else
		treat_row(&doctor, row, OF_MEAN);
	free(base);
	return doctor.cures;
}

struct cures cures_of_waits(const struct comparison *comparison,
			    const char *base)
{
	struct doctor doctor = { .comparison = comparison, .base = base };

	if (comparison->nr_flows)
		treat_row(&doctor, comparison->flows[0], OF_MEAN);
	treat_row(&doctor, &comparison->rows.whole, OF_TOTAL);
	return doctor.cures;
}

void cures_free(struct cures *cures)
{
	for (size_t i = 0; i < cures->count; i++) {
		free(cures->items[i].knob);
		free(cures->items[i].setting);
		free(cures->items[i].why);
	}
	free(cures->items);
}
