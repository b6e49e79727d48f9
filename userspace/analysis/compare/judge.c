// SPDX-License-Identifier: GPL-2.0
/*
 * The error rate is divided among all figures (Bonferroni). The few on which
 * the verdict rests get most of it, and the few that explain it half of the rest,
 * or a recording of many rows would need many runs to show anything. Which they
 * are does not depend on how they changed.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/compare/judge.h"
#include "util/sort.h"

#define VERDICT_PART 0.8
#define LEAST_CHANGE 0.01
#define MOST_SHARE_MOVE 0.1
#define MOST_SIZE_MOVE 0.2

/* A count that happens to repeat in a few runs can still be off by one. */
#define LEAST_COUNT_VARIANCE 0.25

const char *const outcome_names[] = {
	[UNMEASURED] = "unavailable", [UNTESTED] = "untested",
	[NOISE] = "within noise",     [TINY] = "under 1%",
	[BETTER] = "better",	      [WORSE] = "worse",
	[HIGHER] = "higher",	      [LOWER] = "lower",
};

bool is_measured(const struct comparison *comparison, const struct row *row,
		 enum measure measure)
{
	for (int side = 0; side < NR_SIDES; side++)
		if (row->series[measure].sides[side].count !=
		    comparison->sides[side].count)
			return false;
	return true;
}

bool differs_by(const struct comparison *comparison, const struct row *row,
		enum measure measure, double least)
{
	const struct series *series = &row->series[measure];
	double size = fabs(series_delta(series));

	if (!is_measured(comparison, row, measure) || !(size >= least))
		return false;
	return !can_be_tested(comparison) ||
	       size > welch_margin(&series->sides[BEFORE],
				   &series->sides[AFTER], 0,
				   comparison->plain_level);
}

bool share_moved(const struct comparison *comparison, const struct row *flow)
{
	const struct series *share = &flow->series[M_EDGE_SHARE];
	double larger =
		fmax(share->sides[BEFORE].mean, share->sides[AFTER].mean);

	return is_measured(comparison, flow, M_EDGE_SHARE) &&
	       fabs(series_delta(share)) > MOST_SHARE_MOVE * larger;
}

/* A message can hold any number of requests, and only its size tells. */
static bool size_moved(const struct comparison *comparison,
		       const struct row *flow)
{
	const struct series *bytes = &flow->series[M_BYTES];

	return is_measured(comparison, flow, M_BYTES) &&
	       fabs(series_delta(bytes)) >
		       MOST_SIZE_MOVE * fmax(bytes->sides[BEFORE].mean,
					     bytes->sides[AFTER].mean);
}

static bool is_comparable(const struct comparison *comparison,
			  const struct row *row, enum measure measure)
{
	const struct moments *sides = row->series[measure].sides;

	if (measure >= FIRST_DECISION && !sides[BEFORE].mean &&
	    !sides[AFTER].mean)
		return false;
	if (row->path.kind == ROW_EDGE && !row->is_frequent)
		return false;
	return is_measured(comparison, row, measure) &&
	       !share_moved(comparison, row) && !size_moved(comparison, row);
}

enum direction direction_of(const struct comparison *comparison,
			    enum measure measure)
{
	if (is_own_figure(measure))
		return comparison->figures.items[measure - M_METRIC].direction;
	return measure_kinds[measure].direction;
}

static bool is_of_workload(const struct comparison *comparison,
			   const struct row *row, enum measure measure)
{
	if (row->path.kind != ROW_WHOLE)
		return row->is_leading && measure < FIRST_DECISION;
	return measure == M_ELAPSED && !comparison->elapsed_is_set;
}

/* Not the mean wait, which rises when a scheduler does away with short ones. */
static bool is_of_waits(const struct row *row, enum measure measure)
{
	return row->path.kind == ROW_WHOLE &&
	       (measure == M_TOTAL_DELAY || measure == M_WAKEUP ||
		measure == M_WAKEUP_P99 || measure == M_WASTED_SHARE);
}

bool has_say(const struct comparison *comparison, const struct row *row,
	     enum measure measure)
{
	switch (comparison->basis) {
	case BY_OWN_FIGURES:
		return is_own_figure(measure) &&
		       direction_of(comparison, measure) != NEUTRAL;
	case BY_WORKLOAD:
		return is_of_workload(comparison, row, measure);
	default:
		return is_of_waits(row, measure);
	}
}

static bool is_major(const struct comparison *comparison, const struct row *row,
		     enum measure measure)
{
	return is_own_figure(measure) || is_of_waits(row, measure) ||
	       is_of_workload(comparison, row, measure) ||
	       (row->path.kind == ROW_WHOLE && measure == M_DELAY);
}

static enum outcome outcome_of(const struct change *change, enum unit unit,
			       enum direction direction)
{
	bool rose = change->delta > 0;

	if (!(fabs(change->delta) > change->margin))
		return NOISE;
	if (fabs(change->delta) <
	    LEAST_CHANGE * (unit == UNIT_SHARE ? 1 : fabs(change->before)))
		return TINY;
	if (direction == NEUTRAL)
		return rose ? HIGHER : LOWER;
	return rose == (direction == HIGHER_IS_BETTER) ? BETTER : WORSE;
}

struct change change_between(const struct comparison *comparison,
			     const struct series *series, enum measure measure,
			     struct level *level)
{
	const struct moments *sides = series->sides;
	enum unit unit = measure_kinds[measure].unit;
	struct change change = {
		.before = sides[BEFORE].mean,
		.after = sides[AFTER].mean,
		.delta = series_delta(series),
		.outcome = UNTESTED,
	};

	if (sides[BEFORE].count < 2 || sides[AFTER].count < 2)
		return change;
	change.margin = welch_margin(
		&sides[BEFORE], &sides[AFTER],
		unit == UNIT_COUNT ? LEAST_COUNT_VARIANCE : 0, level);
	/* Each can be off by half a bucket, in every run alike. */
	if (unit == UNIT_PERCENTILE)
		change.resolution =
			(change.before + change.after) / (2 * SF_HIST_SUBS);
	change.margin += change.resolution;
	if (is_own_figure(measure))
		change.margin +=
			comparison->figures.items[measure - M_METRIC].slack *
			fmax(fabs(change.before), fabs(change.after));
	change.outcome =
		outcome_of(&change, unit, direction_of(comparison, measure));
	return change;
}

struct change change_of(const struct comparison *comparison,
			const struct row *row, enum measure measure,
			struct level *level)
{
	struct change change;

	if (!is_comparable(comparison, row, measure))
		return (struct change){};
	if (!level)
		level = has_say(comparison, row, measure) ?
				comparison->verdict_level :
			is_major(comparison, row, measure) ?
				comparison->major_level :
				comparison->minor_level;
	change = change_between(comparison, &row->series[measure], measure,
				level);
	/* The shorter side's time may be so only because a backlog hides the rest. */
	if ((change.outcome == BETTER || change.outcome == WORSE) &&
	    (row->is_housekeeping ||
	     is_understated(comparison, row,
			    change.delta < 0 ? AFTER : BEFORE)))
		change.outcome = change.delta < 0 ? LOWER : HIGHER;
	return change;
}

struct change item_change(const struct comparison *comparison,
			  const struct item *item)
{
	return change_between(comparison, &item->series, M_ELAPSED,
			      comparison->plain_level);
}

enum outcome outcome_of_row(const struct comparison *comparison,
			    const struct row *row)
{
	enum outcome furthest = UNMEASURED;

	for (int measure = 0; measure < NR_TESTED_MEASURES; measure++) {
		enum outcome outcome =
			change_of(comparison, row, measure, NULL).outcome;

		if (outcome > furthest)
			furthest = outcome;
	}
	return furthest;
}

/* Where a run lacks a row or a cause, these are zero rather than unknown. */
static void pad_row(const struct comparison *comparison, struct row *row)
{
	for (int side = 0; side < NR_SIDES; side++) {
		size_t runs = comparison->sides[side].count;

		moments_pad(&row->series[M_WEIGHT].sides[side], runs);
		moments_pad(&row->series[M_FOREIGN_SHARE].sides[side], runs);
		if (row->path.kind == ROW_EDGE)
			moments_pad(&row->series[M_WAKEUPS].sides[side], runs);
		for (struct cause *cause = row->causes; cause;
		     cause = cause->next)
			for (int part = 0; part < NR_CAUSE_PARTS; part++)
				moments_pad(&cause->parts[part].sides[side],
					    runs);
	}
}

static double weight(const struct row *row, enum side side)
{
	return row->series[M_WEIGHT].sides[side].mean;
}

static double both_weights(const struct row *row)
{
	return weight(row, BEFORE) + weight(row, AFTER);
}

static int compare_weights(const void *left, const void *right)
{
	double a = both_weights(*(const struct row *const *)left);
	double b = both_weights(*(const struct row *const *)right);

	return (a < b) - (a > b);
}

static const struct row *top_flow(const struct rows *rows, enum side side)
{
	const struct row *top = NULL;

	for (size_t i = 0; i < rows->count; i++) {
		const struct row *row = rows->items[i];

		if (row->path.kind == ROW_FLOW && !row->is_housekeeping &&
		    (!top || weight(row, side) > weight(top, side)))
			top = row;
	}
	return top;
}

static char *why_top_flow_fails(const struct comparison *comparison,
				enum side side)
{
	const struct row *top = top_flow(&comparison->rows, side);
	const struct series *share = &top->series[M_EDGE_SHARE];
	struct buffer text = {};

	if (!is_measured(comparison, top, M_MEAN)) {
		buffer_printf(&text, "The paths do not match: ");
		row_title(&text, top);
		buffer_printf(
			&text,
			" leads the %s side, but has under %d samples in some runs",
			side == BEFORE ? "first" : "second", SF_MIN_SAMPLES);
	} else if (share_moved(comparison, top)) {
		buffer_printf(&text, "The share of ");
		row_title(&text, top);
		buffer_printf(
			&text,
			" in the work that could start it moved from %.0f%% to %.0f%%, so its flows are not the same work",
			100 * share->sides[BEFORE].mean,
			100 * share->sides[AFTER].mean);
	} else if (size_moved(comparison, top)) {
		buffer_printf(&text, "The messages of ");
		row_title(&text, top);
		buffer_printf(
			&text,
			" hold %.0f bytes on the first side and %.0f on the second, so its flows are not the same work",
			top->series[M_BYTES].sides[BEFORE].mean,
			top->series[M_BYTES].sides[AFTER].mean);
	}
	return text.data;
}

static char *why_not_flows(const struct comparison *comparison)
{
	const struct runs *undominated = NULL;

	for (int side = 0; side < NR_SIDES; side++) {
		const struct runs *runs = &comparison->sides[side];
		char *reason;

		if (2 * runs->nr_dominated <= runs->count) {
			undominated = runs;
			continue;
		}
		reason = why_top_flow_fails(comparison, side);
		if (reason)
			return reason;
	}
	return undominated ? xasprintf("No path dominates: %s",
				       undominated->undominated) :
			     NULL;
}

/* The paths that found no room. */
static bool is_overflow(const struct row *row)
{
	return row->path.nr_roles == 1 &&
	       row->path.roles[0]->id == SF_ROLE_OTHER;
}

static void choose_flows(struct comparison *comparison)
{
	const struct rows *rows = &comparison->rows;

	for (size_t i = 0;
	     i < rows->count && comparison->nr_flows < MAX_HEADLINE_FLOWS;
	     i++) {
		struct row *row = rows->items[i];

		if (row->is_housekeeping || is_overflow(row) ||
		    !is_comparable(comparison, row, M_MEAN))
			continue;
		if (comparison->nr_flows &&
		    both_weights(row) <
			    LEAST_HEADLINE_WEIGHT *
				    both_weights(comparison->flows[0]))
			break;
		row->is_leading = true;
		comparison->flows[comparison->nr_flows++] = row;
	}
}

static struct level *new_level(double alpha, size_t nr_tests)
{
	struct level *level = must_have(calloc(1, sizeof(*level)));

	level->alpha = alpha / (double)(nr_tests ?: 1);
	return level;
}

static bool has_finding(const struct comparison *comparison)
{
	const struct row *whole = &comparison->rows.whole;

	for (int measure = 0; measure < NR_TESTED_MEASURES; measure++)
		if (has_say(comparison, whole, measure) &&
		    has_changed(change_of(comparison, whole, measure, NULL)))
			return true;
	return false;
}

static void set_levels(struct comparison *comparison, double error_rate)
{
	const struct rows *rows = &comparison->rows;
	size_t voters = 0, majors = 0, minors = 0;
	double half_of_rest = error_rate * (1 - VERDICT_PART) / 2;

	for (size_t i = 0; i <= rows->count; i++) {
		const struct row *row = i ? rows->items[i - 1] : &rows->whole;

		for (int measure = 0; measure < NR_TESTED_MEASURES; measure++) {
			if (!is_comparable(comparison, row, measure))
				continue;
			if (has_say(comparison, row, measure))
				voters++;
			else if (is_major(comparison, row, measure))
				majors++;
			else
				minors++;
		}
	}
	comparison->verdict_level =
		new_level(error_rate * VERDICT_PART, voters);
	/* Once there is a finding, what explains it raises no alarm of its own. */
	comparison->major_level = new_level(has_finding(comparison) ?
						    error_rate * VERDICT_PART :
						    half_of_rest,
					    majors);
	comparison->minor_level = new_level(half_of_rest, minors);
	comparison->plain_level = new_level(ERROR_RATE, 1);
}

/* As in "record -a -- sleep 10". */
static bool only_marks_time(const char *command)
{
	char *program = xasprintf("%.*s", (int)strcspn(command, " "), command);
	bool is_timer = !strcmp(basename(program), "sleep");

	free(program);
	return is_timer;
}

static enum basis choose_basis(const struct comparison *comparison)
{
	const struct row *whole = &comparison->rows.whole;

	for (size_t i = 0; i < comparison->figures.count; i++)
		if (comparison->figures.items[i].direction != NEUTRAL &&
		    is_measured(comparison, whole, M_METRIC + i))
			return BY_OWN_FIGURES;
	if (comparison->nr_flows || (!comparison->elapsed_is_set &&
				     is_measured(comparison, whole, M_ELAPSED)))
		return BY_WORKLOAD;
	return BY_WAITS;
}

void comparison_judge(struct comparison *comparison, size_t nr_comparisons)
{
	struct rows *rows = &comparison->rows;

	pad_row(comparison, &rows->whole);
	for (size_t i = 0; i < rows->count; i++)
		pad_row(comparison, rows->items[i]);
	array_sort(rows->items, rows->count, sizeof(void *), compare_weights);

	comparison->why_not_flows = why_not_flows(comparison);
	if (!comparison->why_not_flows)
		choose_flows(comparison);
	comparison->elapsed_is_set =
		only_marks_time(
			side_info(comparison, BEFORE, "workload", "")) &&
		only_marks_time(side_info(comparison, AFTER, "workload", ""));
	comparison->basis = choose_basis(comparison);
	set_levels(comparison, ERROR_RATE / (double)nr_comparisons);
}

const struct row *leading_row(const struct comparison *comparison)
{
	for (size_t i = 0; i < comparison->nr_flows; i++)
		if (has_changed(change_of(comparison, comparison->flows[i],
					  M_MEAN, NULL)))
			return comparison->flows[i];
	return comparison->nr_flows ? comparison->flows[0] :
				      &comparison->rows.whole;
}
