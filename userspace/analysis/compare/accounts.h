/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The causes of a change in elapsed time, or in a rate. Each run's time is divided
 * twice, by its ledger and by its critical path; see analysis/elapsed.h. The parts of
 * either add up to the run, so their changes add up to its change.
 *
 * A rate is explained as the time for one operation. Say it falls from 1,000 to 800 a
 * second. Then the causes add up to +250 us.
 */
#ifndef SCHEDFLOW_ANALYSIS_COMPARE_ACCOUNTS_H
#define SCHEDFLOW_ANALYSIS_COMPARE_ACCOUNTS_H

#include "analysis/compare/rows.h"
#include "analysis/elapsed.h"

enum account {
	ACCOUNT_LEDGER,
	ACCOUNT_PATH,
	NR_ACCOUNTS,
	/* These only help to say why a role ran for longer. */
	ACCOUNT_FACTS = NR_ACCOUNTS,
	ACCOUNT_PROFILE,
};

extern const char *const account_names[NR_ACCOUNTS];

/* A further term: what it comes to that a run had other CPUs than the first. */
#define TERM_CPUS NR_TERMS

enum fact {
	FACT_RUN,
	FACT_SWITCHES,
	FACT_YIELDS,
	FACT_MIGRATIONS,
};

/* Compared as bytes. */
struct item_key {
	const struct row *role, *culprit; /* either may be NULL */
	const char *function; /* in a profile; one pointer for each name */
	__u16 measure; /* whose unit it has; see struct accounts */
	__u16 account;
	__u32 kind; /* by account: an enum term, sf_state or fact */
};

struct item {
	struct item_key key;
	struct series series;
};

/*
 * Starts zeroed. Items are of a rate, or else of M_ELAPSED. If the runs were stopped,
 * those of M_ELAPSED are of one second, and are no causes.
 */
struct accounts {
	struct item **items; /* the largest change first, once judged */
	size_t count;
	struct map by_key, functions; /* they own what they hold */
	struct series totals[M_MEAN][NR_ACCOUNTS]; /* what the items add up to */
	struct series cpus;
	__u64 first_cpus;
	size_t nr_busy[NR_SIDES], nr_profiled[NR_SIDES];
};

struct comparison;

/* Once all runs are in. */
void accounts_finish(struct comparison *comparison);
void accounts_free(struct accounts *accounts);

/* Returns NULL if no run had it. */
const struct item *accounts_find(const struct accounts *accounts,
				 struct item_key key);

/* Whether every run has that account of @measure. */
bool has_account(const struct comparison *comparison, enum measure measure,
		 enum account account);
bool has_profiles(const struct comparison *comparison);

/* The one that explains @measure; NR_ACCOUNTS if it has none. */
enum account leading_account(const struct comparison *comparison,
			     enum measure measure);

/* The figure whose causes come first; NR_MEASURES if that is a flow or a wait. */
enum measure explained_measure(const struct comparison *comparison);

#define for_each_item(item, accounts, of_measure, in_account)          \
	for (size_t at_ = 0; at_ < (accounts)->count; at_++)           \
		for (const struct item *item = (accounts)->items[at_]; \
		     (item) && (item)->key.measure == (of_measure) &&  \
		     (item)->key.account == (in_account);              \
		     (item) = NULL)

#endif /* SCHEDFLOW_ANALYSIS_COMPARE_ACCOUNTS_H */
