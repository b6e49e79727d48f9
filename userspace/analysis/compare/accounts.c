// SPDX-License-Identifier: GPL-2.0
/* Which account explains which figure, and which figure comes first. */
#include <math.h>
#include <stdlib.h>

#include "analysis/compare/judge.h"
#include "util/sort.h"

/* Of elapsed time. Beside a flow that changed, less than this is a side effect. */
#define LEAST_TO_LEAD 0.05

/* Of a change, in CPUs that idled while the workload waited. */
#define LEAST_WASTED_TO_LEAD 0.5

const char *const account_names[] = { "ledger", "critical_path" };

static int compare_changes(const void *left, const void *right)
{
	double a = fabs(series_delta(&(*(struct item *const *)left)->series));
	double b = fabs(series_delta(&(*(struct item *const *)right)->series));

	return (a < b) - (a > b);
}

void accounts_finish(struct comparison *comparison)
{
	struct accounts *accounts = &comparison->accounts;

	for (size_t i = 0; i < accounts->count; i++)
		for (int side = 0; side < NR_SIDES; side++)
			moments_pad(&accounts->items[i]->series.sides[side],
				    comparison->sides[side].count);
	array_sort(accounts->items, accounts->count, sizeof(void *),
		   compare_changes);
}

void accounts_free(struct accounts *accounts)
{
	free(accounts->items);
	map_free(&accounts->by_key);
	map_free(&accounts->functions);
}

const struct item *accounts_find(const struct accounts *accounts,
				 struct item_key key)
{
	return map_find(&accounts->by_key, &key, sizeof(key));
}

bool has_account(const struct comparison *comparison, enum measure measure,
		 enum account account)
{
	if (measure >= M_MEAN ||
	    !is_measured(comparison, &comparison->rows.whole, measure))
		return false;
	for (int side = 0; side < NR_SIDES; side++)
		if (comparison->accounts.totals[measure][account]
			    .sides[side]
			    .count != comparison->sides[side].count)
			return false;
	return true;
}

bool has_profiles(const struct comparison *comparison)
{
	const size_t *counts = comparison->accounts.nr_profiled;

	return counts[BEFORE] == comparison->sides[BEFORE].count &&
	       counts[AFTER] == comparison->sides[AFTER].count;
}

/* The path would only say that tasks waited for each other, and not why. */
static bool is_down_to_idle_cpus(const struct accounts *accounts,
				 enum measure measure)
{
	const struct item_key key = { .measure = measure,
				      .account = ACCOUNT_LEDGER,
				      .kind = TERM_IDLE_WAITING };
	const struct item *wasted = accounts_find(accounts, key);
	double total = series_delta(&accounts->totals[measure][ACCOUNT_LEDGER]);

	return wasted && total &&
	       series_delta(&wasted->series) / total >= LEAST_WASTED_TO_LEAD;
}

enum account leading_account(const struct comparison *comparison,
			     enum measure measure)
{
	bool is_busy = true;

	for (int side = 0; side < NR_SIDES; side++)
		is_busy &= is_usual(&comparison->sides[side],
				    comparison->accounts.nr_busy[side]);
	if (!is_busy && has_account(comparison, measure, ACCOUNT_PATH) &&
	    !is_down_to_idle_cpus(&comparison->accounts, measure))
		return ACCOUNT_PATH;
	return has_account(comparison, measure, ACCOUNT_LEDGER) ?
		       ACCOUNT_LEDGER :
		       NR_ACCOUNTS;
}

static struct change change_of_whole(const struct comparison *comparison,
				     enum measure measure)
{
	return change_of(comparison, &comparison->rows.whole, measure, NULL);
}

static double relative(struct change change)
{
	return change.delta / fabs(change.before);
}

/* With one run on a side, any difference may be a real one. */
static bool may_have_changed(struct change change)
{
	return has_changed(change) || (change.outcome == UNTESTED &&
				       fabs(relative(change)) >= LEAST_TO_LEAD);
}

/* As with the time of the whole job, or of each of its steps; not with a latency. */
static bool moves_with_elapsed(const struct comparison *comparison,
			       enum measure measure)
{
	struct scale scale = scale_of(
		comparison->figures.items[measure - M_METRIC].unit ?: "");
	struct change elapsed = change_of_whole(comparison, M_ELAPSED);
	struct change own = change_of_whole(comparison, measure);

	return elapsed.outcome != UNMEASURED &&
	       (relative(elapsed) / relative(own) >= 0.5 ||
		(scale_is_time(&scale) &&
		 fabs(elapsed.delta / (own.delta * scale.factor * NS_PER_S) -
		      1) <= 0.5));
}

static enum measure deciding_measure(const struct comparison *comparison)
{
	const struct row *whole = &comparison->rows.whole;
	struct change elapsed = change_of_whole(comparison, M_ELAPSED);

	for (enum measure own = M_METRIC; own < M_MEAN; own++) {
		if (!has_say(comparison, whole, own) ||
		    !may_have_changed(change_of_whole(comparison, own)))
			continue;
		if (leading_account(comparison, own) != NR_ACCOUNTS)
			return own;
		return moves_with_elapsed(comparison, own) ? M_ELAPSED :
							     NR_MEASURES;
	}
	if (!has_say(comparison, whole, M_ELAPSED) ||
	    !may_have_changed(elapsed))
		return NR_MEASURES;
	return fabs(relative(elapsed)) >= LEAST_TO_LEAD ||
			       !has_changed(change_of(comparison,
						      leading_row(comparison),
						      M_MEAN, NULL)) ?
		       M_ELAPSED :
		       NR_MEASURES;
}

enum measure explained_measure(const struct comparison *comparison)
{
	enum measure measure = deciding_measure(comparison);

	return leading_account(comparison, measure) != NR_ACCOUNTS ?
		       measure :
		       NR_MEASURES;
}
