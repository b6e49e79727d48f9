/* SPDX-License-Identifier: GPL-2.0 */
/* What the text and the JSON of a comparison take from the files beside them. */
#ifndef SCHEDFLOW_VIEWS_COMPARE_PARTS_H
#define SCHEDFLOW_VIEWS_COMPARE_PARTS_H

#include "analysis/compare/comparison.h"
#include "util/json.h"

/* accounts.c. Each prints nothing where the runs lack it. */
void print_accounts(const struct comparison *comparison, enum measure measure,
		    bool both);
void print_profiles(const struct comparison *comparison);

/* cures.c */
void put_rules(json_object *cause, const struct cause_key *key);
void print_cures(const struct comparison *comparison);
json_object *cures_json(const struct comparison *comparison);

/* json_accounts.c */
void put_accounts(json_object *figure, const struct comparison *comparison,
		  enum measure measure, size_t limit);
json_object *profiles_json(const struct comparison *comparison, size_t limit);

/* Where a rate is explained, profiles are compared for one operation. */
static inline enum measure profiled_measure(const struct comparison *comparison)
{
	return is_own_figure(comparison->explained) ? comparison->explained :
						      M_ELAPSED;
}

#endif /* SCHEDFLOW_VIEWS_COMPARE_PARTS_H */
