// SPDX-License-Identifier: GPL-2.0
/*
 * The error rate is divided among all figures (Bonferroni). The few on which
 * the verdict rests get most of it, or a recording of many rows would need many
 * runs to show anything. Which they are does not depend on how they changed.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "compare/judge.h"
#include "util/sort.h"

#define HEADLINE_PART 0.8
#define LEAST_CHANGE 0.01
#define MOST_SHARE_MOVE 0.1
#define LEAST_HEADLINE_WEIGHT 0.1 /* of the top flow's */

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
	return !is_conclusive(comparison) ||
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
	       !share_moved(comparison, row);
}

enum direction direction_of(const struct comparison *comparison,
			    enum measure measure)
{
	return measure == M_METRIC ? comparison->metric_direction :
				     measure_kinds[measure].direction;
}

bool is_headline(const struct comparison *comparison, const struct row *row,
		 enum measure measure)
{
	if (row->path.kind != ROW_WHOLE)
		return row->is_headline && measure < FIRST_DECISION;
	if (measure == M_DELAY || measure == M_WAKEUP ||
	    measure == M_WAKEUP_P99)
		return comparison->why_not_flows;
	return measure == M_ELAPSED || measure == M_METRIC;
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
		change.margin +=
			(change.before + change.after) / (2 * SF_HIST_SUBS);
	change.outcome =
		outcome_of(&change, unit, direction_of(comparison, measure));
	return change;
}

struct change change_of(const struct comparison *comparison,
			const struct row *row, enum measure measure,
			struct level *level)
{
	if (!is_comparable(comparison, row, measure))
		return (struct change){};
	if (!level)
		level = is_headline(comparison, row, measure) ?
				comparison->headline_level :
				comparison->detail_level;
	return change_between(comparison, &row->series[measure], measure,
			      level);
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
			for (int part = 0; part < NR_FLOW_PARTS; part++)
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

		if (row->path.kind == ROW_FLOW &&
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
			" in its first edge moved from %.0f%% to %.0f%%, so its flows are not the same work",
			100 * share->sides[BEFORE].mean,
			100 * share->sides[AFTER].mean);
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

static void choose_flows(struct comparison *comparison)
{
	const struct rows *rows = &comparison->rows;

	for (size_t i = 0;
	     i < rows->count && comparison->nr_flows < MAX_HEADLINE_FLOWS;
	     i++) {
		struct row *row = rows->items[i];

		if (!is_comparable(comparison, row, M_MEAN))
			continue;
		if (comparison->nr_flows &&
		    both_weights(row) <
			    LEAST_HEADLINE_WEIGHT *
				    both_weights(comparison->flows[0]))
			break;
		row->is_headline = true;
		comparison->flows[comparison->nr_flows++] = row;
	}
}

static struct level *new_level(double alpha, size_t nr_tests)
{
	struct level *level = must_have(calloc(1, sizeof(*level)));

	level->alpha = alpha / (double)(nr_tests ?: 1);
	return level;
}

static void set_levels(struct comparison *comparison, double error_rate)
{
	const struct rows *rows = &comparison->rows;
	size_t headlines = 0, details = 0;

	for (size_t i = 0; i <= rows->count; i++) {
		const struct row *row = i ? rows->items[i - 1] : &rows->whole;

		for (int measure = 0; measure < NR_TESTED_MEASURES; measure++) {
			if (!is_comparable(comparison, row, measure))
				continue;
			if (is_headline(comparison, row, measure))
				headlines++;
			else
				details++;
		}
	}
	comparison->headline_level =
		new_level(error_rate * HEADLINE_PART, headlines);
	comparison->detail_level =
		new_level(error_rate * (1 - HEADLINE_PART), details);
	comparison->plain_level = new_level(ERROR_RATE, 1);
}

static const char *verdict(const struct comparison *comparison)
{
	bool seen[NR_OUTCOMES] = {};

	for (size_t i = 0; i <= comparison->nr_flows; i++) {
		const struct row *row = i ? comparison->flows[i - 1] :
					    &comparison->rows.whole;

		for (int measure = 0; measure < NR_TESTED_MEASURES; measure++)
			if (is_headline(comparison, row, measure))
				seen[change_of(comparison, row, measure, NULL)
					     .outcome] = true;
	}
	if (seen[BETTER])
		return seen[WORSE] ? "mixed" : "better";
	return seen[WORSE] ? "worse" : "same";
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
	set_levels(comparison, ERROR_RATE / (double)nr_comparisons);
	comparison->verdict = verdict(comparison);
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
