/* SPDX-License-Identifier: GPL-2.0 */
/* The items of accounts.h, in words. */
#ifndef SCHEDFLOW_ANALYSIS_COMPARE_REASONS_H
#define SCHEDFLOW_ANALYSIS_COMPARE_REASONS_H

#include "analysis/compare/judge.h"

struct reason {
	struct buffer text;
	const char *state; /* NULL for idle time */
	const char *cause; /* the ledger's term; or as cause_name() gives it */
	const char *owner; /* as cause_owner() gives it */
	struct lines factors;
};

/* For an item of the ledger or of the path. */
struct reason reason_of(const struct comparison *comparison,
			const struct item *item);
void reason_free(struct reason *reason);

/* Allocated, as in "Why elapsed time fell by 2.5 s (the CPU was always busy)". */
char *account_title(const struct comparison *comparison, enum measure measure,
		    enum account account);

/* run_time.c: appends what the runs show of why @item's role ran more or less. */
void explain_run_time(struct reason *reason,
		      const struct comparison *comparison,
		      const struct item *item);

#endif /* SCHEDFLOW_ANALYSIS_COMPARE_REASONS_H */
