// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "analysis/compare/verdict.h"

/* The least change that matters. A tail rests on a hundredth of the samples. */
#define MATTERS 0.05
#define MATTERS_IN_TAIL 0.25

const char *const verdict_names[] = {
	[VERDICT_INCONCLUSIVE] = "inconclusive",
	[VERDICT_SAME] = "same",
	[VERDICT_BETTER] = "better",
	[VERDICT_WORSE] = "worse",
	[VERDICT_MIXED] = "mixed",
};

size_t list_votes(const struct comparison *comparison,
		  struct vote votes[MAX_VOTES])
{
	size_t count = 0;

	for (size_t i = 0; i <= comparison->nr_flows; i++) {
		const struct row *row = i ? comparison->flows[i - 1] :
					    &comparison->rows.whole;

		for (int measure = 0; measure < NR_TESTED_MEASURES; measure++) {
			struct change change =
				change_of(comparison, row, measure, NULL);

			if (has_say(comparison, row, measure) &&
			    change.outcome != UNMEASURED && count < MAX_VOTES)
				votes[count++] =
					(struct vote){ row, measure, change };
		}
	}
	return count;
}

static bool rules_out(const struct change *change, enum measure measure,
		      double percent)
{
	enum unit unit = measure_kinds[measure].unit;
	double limit = fmax(percent / 100,
			    is_tail(measure) ? MATTERS_IN_TAIL : MATTERS);

	return fabs(change->delta) + change->margin - change->resolution <=
	       limit * (unit == UNIT_SHARE ? 1 : fabs(change->before));
}

static size_t fewer_runs(const struct comparison *comparison)
{
	size_t before = comparison->sides[BEFORE].count;
	size_t after = comparison->sides[AFTER].count;

	return before < after ? before : after;
}

bool is_settled(const struct comparison *comparison, const struct vote *vote,
		double percent)
{
	return fewer_runs(comparison) >= LEAST_RUNS_FOR_SAME &&
	       rules_out(&vote->change, vote->measure, percent);
}

/* What @runs a side would show, if their means and their spread were as now. */
static struct change foresee(const struct comparison *comparison,
			     const struct vote *vote, size_t runs)
{
	struct series series = vote->row->series[vote->measure];

	for (int side = 0; side < NR_SIDES; side++)
		moments_stretch(&series.sides[side], runs);
	return change_between(comparison, &series, vote->measure,
			      comparison->verdict_level);
}

static size_t runs_to_settle(const struct comparison *comparison,
			     const struct vote *votes, size_t count)
{
	size_t runs = fewer_runs(comparison);

	while (runs++ < MOST_RUNS_FORESEEN) {
		bool all_settled = runs >= LEAST_RUNS_FOR_SAME;

		for (size_t i = 0; i < count; i++) {
			struct change change =
				foresee(comparison, &votes[i], runs);

			if (has_changed(change))
				return runs;
			all_settled &= rules_out(&change, votes[i].measure, 0);
		}
		if (all_settled)
			break;
	}
	return runs;
}

static bool has_new_backlog(const struct comparison *comparison)
{
	const struct runs *before = &comparison->sides[BEFORE];
	const struct runs *after = &comparison->sides[AFTER];

	return is_usual(after, after->nr_backlogged) &&
	       !is_usual(before, before->nr_backlogged);
}

static bool has_gaps(const struct comparison *comparison)
{
	return comparison->sides[BEFORE].nr_gappy ||
	       comparison->sides[AFTER].nr_gappy;
}

static const char gaps[] =
	"the module's tables had no room for a part of the workload; record with more --memory or --max-tasks, as 'schedflow report' says";
static const char backlog[] =
	"work queues up where flows do not see it, so their times are only lower bounds; record with --metric";

const char *why_blind(const struct comparison *comparison,
		      const struct row *row, enum measure measure)
{
	if (is_own_figure(measure) || measure == M_ELAPSED ||
	    measure == M_ENERGY)
		return NULL;
	if (has_gaps(comparison))
		return gaps;
	if (row->path.kind == ROW_FLOW &&
	    is_understated(comparison, row, AFTER))
		return backlog;
	return direction_of(comparison, measure) != NEUTRAL &&
			       has_new_backlog(comparison) ?
		       backlog :
		       NULL;
}

/* Returns why the workload may have got worse in a way that no vote shows. */
static const char *why_votes_miss(const struct comparison *comparison,
				  bool finished_sooner)
{
	const struct runs *before = &comparison->sides[BEFORE];

	if (comparison->basis == BY_OWN_FIGURES)
		return NULL;
	/* Where no path matters, elapsed time is the whole story. */
	if (has_new_backlog(comparison) &&
	    (comparison->basis == BY_WAITS || comparison->nr_flows ||
	     (!finished_sooner && 2 * before->nr_dominated > before->count)))
		return backlog;
	return has_gaps(comparison) && !finished_sooner ? gaps : NULL;
}

/* Returns why nothing seems changed, although something may be. */
static const char *why_not_same(const struct comparison *comparison,
				const struct vote *votes, size_t count)
{
	const struct row *whole = &comparison->rows.whole;

	for (size_t i = 0; i < count; i++)
		if (is_understated(comparison, votes[i].row, BEFORE) ||
		    is_understated(comparison, votes[i].row, AFTER))
			return backlog;
	for (size_t i = 0; i < comparison->figures.count; i++)
		if (has_changed(
			    change_of(comparison, whole, M_METRIC + i, NULL)))
			return "a figure of the benchmark's changed, and it is not known which way is better; give --better";
	return NULL;
}

static bool most_runs_failed(const struct comparison *comparison)
{
	for (int side = 0; side < NR_SIDES; side++)
		if (comparison->sides[side].nr_failed >=
		    comparison->sides[side].count)
			return true;
	return false;
}

static enum verdict count_votes(struct comparison *comparison,
				const struct vote *votes, size_t count)
{
	bool seen[NR_OUTCOMES] = {}, finished_sooner = false, settled = true;

	for (size_t i = 0; i < count; i++) {
		seen[votes[i].change.outcome] = true;
		settled &= is_settled(comparison, &votes[i], 0);
		finished_sooner |= votes[i].measure == M_ELAPSED &&
				   votes[i].change.outcome == BETTER;
	}
	if (seen[WORSE])
		return seen[BETTER] ? VERDICT_MIXED : VERDICT_WORSE;

	comparison->doubt = why_votes_miss(comparison, finished_sooner);
	if (!comparison->doubt && seen[BETTER])
		return VERDICT_BETTER;
	if (!comparison->doubt && settled)
		comparison->doubt = why_not_same(comparison, votes, count);
	for (size_t i = 0; i < count && !comparison->doubt; i++)
		if (has_changed(votes[i].change))
			comparison->doubt = backlog;
	comparison->is_flawed = comparison->doubt == gaps;
	if (comparison->doubt)
		return VERDICT_INCONCLUSIVE;
	if (settled)
		return VERDICT_SAME;
	comparison->runs_needed =
		can_be_tested(comparison) ?
			runs_to_settle(comparison, votes, count) :
			USUAL_RUNS;
	return VERDICT_INCONCLUSIVE;
}

void comparison_decide(struct comparison *comparison)
{
	struct vote votes[MAX_VOTES];
	size_t count = list_votes(comparison, votes);

	if (!most_runs_failed(comparison)) {
		comparison->verdict = count_votes(comparison, votes, count);
		return;
	}
	comparison->verdict = VERDICT_INCONCLUSIVE;
	comparison->doubt =
		"half or more of a side's runs failed, and the rest may be the lucky ones; find out why, and record them again";
	comparison->is_flawed = true;
}
