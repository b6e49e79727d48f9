// SPDX-License-Identifier: GPL-2.0
/* The causes of elapsed time and of rates, and the profiles' difference, as JSON. */
#include <stdlib.h>

#include "analysis/compare/reasons.h"
#include "views/compare/parts.h"

static void put_change(json_object *object, struct change change)
{
	bool tested = change.outcome > UNTESTED;

	put(object, "delta_ns", real(change.delta));
	put(object, "before_ns", real(change.before));
	put(object, "after_ns", real(change.after));
	put(object, "low_ns",
	    tested ? real(change.delta - change.margin) : NULL);
	put(object, "high_ns",
	    tested ? real(change.delta + change.margin) : NULL);
}

static json_object *name_of(const struct row *role)
{
	return role ? string(role->name) : NULL;
}

static json_object *causes_json(const struct comparison *comparison,
				enum measure measure, enum account account,
				size_t limit)
{
	json_object *array;

	if (!has_account(comparison, measure, account))
		return NULL;
	array = new_array();
	for_each_item(item, &comparison->accounts, measure, account) {
		struct reason reason;
		json_object *object;

		if (length_of(array) >= limit || !series_delta(&item->series))
			continue;
		reason = reason_of(comparison, item);
		object = append(array, new_object());
		put(object, "role", name_of(item->key.role));
		put(object, "hop", NULL);
		put(object, "state", string(reason.state));
		put(object, "culprit", name_of(item->key.culprit));
		put_change(object, item_change(comparison, item));
		put(object, "owner", string(reason.owner));
		put(object, "cause", string(reason.cause));
		put_rules(object,
			  &(struct cause_key){
				  .role = item->key.role,
				  .state = item->key.account == ACCOUNT_PATH ?
						   item->key.kind :
						   SF_RUN });
		put(object, "factors", strings(&reason.factors));
		put(object, "sentence", string(reason.text.data));
		reason_free(&reason);
	}
	return array;
}

void put_accounts(json_object *figure, const struct comparison *comparison,
		  enum measure measure, size_t limit)
{
	enum account leading = leading_account(comparison, measure);
	const struct series *total;
	char *title;

	if (leading == NR_ACCOUNTS)
		return;
	title = account_title(comparison, measure, leading);
	put(figure, "account", string(account_names[leading]));
	put(figure, "account_title", string(title));
	free(title);
	total = &comparison->accounts.totals[measure][leading];
	if (measure != M_ELAPSED)
		put_change(put(figure, "per_operation", new_object()),
			   change_between(comparison, total, M_ELAPSED,
					  comparison->plain_level));
	put(figure, "causes", causes_json(comparison, measure, leading, limit));
	put(figure, "other_causes",
	    causes_json(comparison, measure, !leading, limit));
}

json_object *profiles_json(const struct comparison *comparison, size_t limit)
{
	enum measure measure = profiled_measure(comparison);
	json_object *array;

	if (!has_profiles(comparison))
		return NULL;
	array = new_array();
	for_each_item(item, &comparison->accounts, measure, ACCOUNT_PROFILE) {
		json_object *object;

		if (length_of(array) >= limit)
			continue;
		object = append(array, new_object());
		put(object, "role", name_of(item->key.role));
		put(object, "function", string(item->key.function));
		put_change(object, item_change(comparison, item));
	}
	return array;
}
