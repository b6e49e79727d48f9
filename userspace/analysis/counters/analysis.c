// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/counters/analysis.h"
#include "analysis/counters/formula.h"
#include "analysis/counters/plan.h"
#include "util/sort.h"

/* How far a share can stray from 0 to 1 before its events are not believed. */
#define TOLERANCE 0.05

/* On each side, for slices of one length to be compared. */
#define LEAST_SLICES 10

const char *const situation_names[] = { SF_SITUATIONS(SF_AS_NAME) };

static void add_sums(struct sf_count_sums *to, const struct sf_count_sums *from)
{
	to->slices += from->slices;
	to->ns += from->ns;
	for (int i = 0; i < SF_MAX_EVENTS; i++)
		to->values[i] += from->values[i];
}

static void add_record(struct counted_role *role,
		       const struct sf_counts_record *record)
{
	add_sums(&role->cells[record->situation][record->length],
		 &record->sums);
	add_sums(&role->by_situation[record->situation], &record->sums);
	add_sums(&role->all, &record->sums);
	if (record->situation != SF_WARM)
		add_sums(&role->cold, &record->sums);
}

static int compare_roles(const void *left, const void *right)
{
	const struct counted_role *a = left, *b = right;

	return compare_numbers(b->all.ns, a->all.ns);
}

static void add_rows(struct counted_cores *cores,
		     const struct snapshot *snapshot, __u32 core_type)
{
	/* By place in the snapshot: one more than its place in @cores. */
	size_t *places =
		must_have(calloc(snapshot->nr_roles + 1, sizeof(*places)));

	for_each_entry(row, snapshot, SF_TABLE_COUNTS) {
		size_t *place = &places[row->role - snapshot->roles];

		if (row->counts->core_type != core_type)
			continue;
		if (!*place) {
			ARRAY_PUSH(cores->roles, cores->nr_roles)->role =
				row->role;
			*place = cores->nr_roles;
		}
		add_record(&cores->roles[*place - 1], row->counts);
		add_record(&cores->whole, row->counts);
	}
	ARRAY_SORT(cores->roles, cores->nr_roles, compare_roles);
	free(places);
}

struct inputs {
	const struct counted_cores *cores;
	const struct sf_count_sums *sums;
};

static double count_of(const struct counted_cores *cores,
		       const struct sf_count_sums *sums, const char *event)
{
	long index = lines_find(&cores->events, event);

	return index < 0 ? NAN : (double)sums->values[index];
}

static double input(const char *name, void *context)
{
	const struct inputs *inputs = context;

	return strcmp(name, "width") ?
		       count_of(inputs->cores, inputs->sums, name) :
		       inputs->cores->width;
}

static double raw_value(const struct counted_cores *cores,
			const struct metric_def *def,
			const struct sf_count_sums *sums)
{
	return formula_value(cores->model, def->formula, input,
			     &(struct inputs){ cores, sums });
}

double metric_value(const struct counted_cores *cores,
		    const struct counted_metric *metric,
		    const struct sf_count_sums *sums)
{
	double value = raw_value(cores, metric->def, sums);

	if (metric->why_unavailable || !isfinite(value))
		return NAN;
	return metric->def->unit == METRIC_RATIO ? value :
						   fmin(fmax(value, 0), 1);
}

/* What a metric is divided by, rather than what it is about. */
static bool is_base(const char *event)
{
	return !strcmp(event, "cycles") || !strcmp(event, "instructions") ||
	       !strcmp(event, "TOPDOWN.SLOTS");
}

/* An event that a PMU lacks opens all the same, and counts nothing. */
static bool reads_zero(const struct counted_cores *cores,
		       const struct metric_def *def)
{
	bool has_own = false, has_counts = false, lacks_base = false;
	struct lines events = {};

	formula_events(cores->model, def->formula, &events);
	for (size_t i = 0; i < events.count; i++) {
		bool counted =
			count_of(cores, &cores->whole.all, events.items[i]) > 0;

		if (is_base(events.items[i])) {
			lacks_base |= !counted;
		} else {
			has_own = true;
			has_counts |= counted;
		}
	}
	lines_free(&events);
	return lacks_base || (has_own && !has_counts);
}

static const char *why_unavailable(const struct counted_cores *cores,
				   const struct metric_def *def)
{
	double value = raw_value(cores, def, &cores->whole.all);

	if (reads_zero(cores, def))
		return "its events read zero, so this CPU or its emulator lacks them";
	if (!isfinite(value) || (def->unit != METRIC_RATIO &&
				 (value < -TOLERANCE || value > 1 + TOLERANCE)))
		return "its events do not add up, so they may be the wrong ones for this CPU";
	return NULL;
}

static void add_set(struct counted_cores *cores, const char *set)
{
	size_t first = cores->nr_metrics;
	const struct metric_def *def;
	const char *spoiled = NULL;

	for (unsigned int i = 0; (def = model_metric_at(cores->model, i));
	     i++) {
		const char *why;

		if (!def->set || strcmp(def->set, set) != 0)
			continue;
		why = why_unavailable(cores, def);
		*ARRAY_PUSH(cores->metrics, cores->nr_metrics) =
			(struct counted_metric){ def, why };
		if (def->unit == METRIC_SLOTS && !spoiled)
			spoiled = why;
	}
	/* Shares of slots are parts of one whole, and stand or fall together. */
	for (size_t i = first; spoiled && i < cores->nr_metrics; i++)
		if (cores->metrics[i].def->unit == METRIC_SLOTS)
			cores->metrics[i].why_unavailable = spoiled;
	if (first == cores->nr_metrics)
		lines_add(&cores->missing_sets, "%s", set);
}

static const char *noted(const struct pairs *info, const char *what,
			 size_t index, const char *fallback)
{
	char *name = xasprintf("counter_%s.%zu", what, index);
	const char *value = pairs_get(info, name, fallback);

	free(name);
	return value;
}

static void add_kind(struct counted *counted, const struct recording *recording,
		     const struct lines *words)
{
	const struct pairs *info = &recording->info;
	size_t index = counted->nr_kinds;
	struct counted_cores *cores =
		ARRAY_PUSH(counted->kinds, counted->nr_kinds);

	cores->model_name = noted(info, "model", index, "unknown");
	cores->model = model_named(cores->model_name) ?: &unknown_model;
	cores->cpus = noted(info, "cpus", index, "all");
	cores->width = strtod(noted(info, "width", index, "0"), NULL);
	cores->events = lines_split(noted(info, "events", index, ""), ",");
	while (cores->events.count > SF_MAX_EVENTS)
		free(cores->events.items[--cores->events.count]);
	add_rows(cores, &recording->snapshot, index);
	for (size_t i = 0; i < words->count; i++)
		cores->has_named_events |= !is_counter_set(words->items[i]);
	for (size_t i = 0; i < words->count && !counted->why_unavailable; i++)
		if (is_counter_set(words->items[i]) &&
		    lines_find(words, words->items[i]) == (long)i)
			add_set(cores, words->items[i]);
}

bool counted_make(struct counted *counted, const struct recording *recording)
{
	const char *asked = pairs_get(&recording->info, "counters", NULL);
	struct lines words;

	*counted = (struct counted){};
	if (!asked)
		return false;
	counted->why_unavailable =
		pairs_get(&recording->info, "counters_unavailable", NULL);
	words = lines_split(asked, ",");
	while (counted->nr_kinds < SF_MAX_CORE_TYPES &&
	       noted(&recording->info, "events", counted->nr_kinds, NULL))
		add_kind(counted, recording, &words);
	lines_free(&words);
	return true;
}

void counted_free(struct counted *counted)
{
	for (size_t i = 0; i < counted->nr_kinds; i++) {
		lines_free(&counted->kinds[i].events);
		lines_free(&counted->kinds[i].missing_sets);
		free(counted->kinds[i].metrics);
		free(counted->kinds[i].roles);
	}
	free(counted->kinds);
}

const struct counted_metric *
leading_bottleneck(const struct counted_cores *cores)
{
	const struct counted_metric *leader = NULL;
	double most = 0;

	for (size_t i = 0; i < cores->nr_metrics; i++) {
		const struct counted_metric *metric = &cores->metrics[i];
		double value = metric_value(cores, metric, &cores->whole.all);

		if (metric->def->threshold && value > metric->def->threshold &&
		    value > most) {
			most = value;
			leader = metric;
		}
	}
	return leader;
}

static struct sf_count_sums cells_of(const struct counted_role *role,
				     int length, enum sf_situation first,
				     enum sf_situation last)
{
	struct sf_count_sums sums = {};

	for (enum sf_situation situation = first; situation <= last;
	     situation++)
		add_sums(&sums, &role->cells[situation][length]);
	return sums;
}

struct loss estimate_loss(const struct counted_cores *cores,
			  const struct counted_role *role,
			  enum loss_cause cause)
{
	bool of_migration = cause == LOST_TO_MIGRATION;
	struct loss loss = {};

	for (int length = 0; length < SF_NR_LENGTHS; length++) {
		struct sf_count_sums warm = role->cells[SF_WARM][length];
		struct sf_count_sums cold =
			of_migration ?
				cells_of(role, length, SF_AFTER_MIGRATION,
					 SF_NR_SITUATIONS - 1) :
				role->cells[SF_AFTER_PREEMPTION][length];
		double ns_per_instruction;

		/* What a migration spares a task is staying, however long it was away. */
		if (of_migration)
			warm = cells_of(role, length, SF_WARM,
					SF_AFTER_PREEMPTION);
		ns_per_instruction = (double)warm.ns /
				     count_of(cores, &warm, "instructions");
		loss.slices += cold.slices;
		if (cold.slices < LEAST_SLICES || warm.slices < LEAST_SLICES ||
		    !isfinite(ns_per_instruction))
			continue;
		loss.ns += (double)cold.ns -
			   count_of(cores, &cold, "instructions") *
				   ns_per_instruction;
		loss.compared += cold.slices;
	}
	if ((loss.slices && !loss.compared) ||
	    lines_find(&cores->events, "instructions") < 0)
		loss.ns = NAN;
	return loss;
}
