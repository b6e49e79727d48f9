// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "analysis/compare/causes.h"
#include "analysis/compare/reasons.h"
#include "analysis/phrases.h"
#include "analysis/spending.h"

static const char *role_name(const struct item *item)
{
	return item->key.role ? item->key.role->name : "(other)";
}

static const char *more_or_less(const struct item *item)
{
	return series_delta(&item->series) > 0 ? "more" : "less";
}

static void tell_of_others(struct reason *reason, const struct item *item)
{
	const struct moments *sides = item->series.sides;

	phrase_name(&reason->text, role_name(item));
	buffer_printf(&reason->text,
		      ", which is no part of the workload, ran ");
	if (sides[BEFORE].mean && sides[AFTER].mean) {
		buffer_printf(&reason->text, "%s", more_or_less(item));
		return;
	}
	buffer_printf(&reason->text, "only on the %s side",
		      sides[BEFORE].mean ? "first" : "second");
	lines_add(&reason->factors, "culprit_presence");
}

static void tell_of_ledger(struct reason *reason,
			   const struct comparison *comparison,
			   const struct item *item)
{
	const struct moments *cpus = comparison->accounts.cpus.sides;
	__u32 term = item->key.kind;

	reason->cause = term == TERM_CPUS ? "cpus" : term_names[term];
	reason->state = term <= TERM_OTHERS ? state_names[SF_RUN] : NULL;
	reason->owner = term == TERM_OWN || term == TERM_IDLE ? "program" :
								"scheduler";
	if (term == TERM_OWN) {
		phrase_name(&reason->text, role_name(item));
		buffer_printf(&reason->text, " ran %s for the same work",
			      more_or_less(item));
		explain_run_time(reason, comparison, item);
	} else if (term == TERM_OTHERS) {
		tell_of_others(reason, item);
	} else if (term == TERM_CPUS) {
		buffer_printf(
			&reason->text,
			"the CPUs that the workload may use went from %s to %s",
			format_value(cpus[BEFORE].mean, UNIT_COUNT).text,
			format_value(cpus[AFTER].mean, UNIT_COUNT).text);
		lines_add(&reason->factors, "affinity");
	} else {
		phrase_idle(&reason->text, term,
			    comparison->accounts.first_cpus);
	}
}

static void tell_of_path(struct reason *reason,
			 const struct comparison *comparison,
			 const struct item *item)
{
	const struct row *culprit = item->key.culprit;
	const struct cause_key key = {
		.role = item->key.role,
		.culprit = culprit,
		.state = item->key.kind,
		.cause = item->key.kind == SF_DEVICE ? SF_CAUSE_DEVICE :
						       SF_CAUSE_BLOCKED,
	};

	reason->state = state_names[key.state];
	reason->cause = cause_name(&key);
	reason->owner = cause_owner(&key);
	if (is_end_role(role_name(item))) {
		buffer_printf(&reason->text, END_ROLE_PHRASE);
		reason->owner = "tracing";
		return;
	}
	phrase_name(&reason->text, role_name(item));
	buffer_printf(&reason->text, " was ");
	if (key.state != SF_RUN && key.state != SF_SLEEP) {
		describe_cause(&reason->text, comparison, &key,
			       &reason->factors);
		return;
	}
	phrase_state(&reason->text, key.state);
	if (key.state == SF_RUN)
		explain_run_time(reason, comparison, item);
	else if (culprit)
		phrase_culprit(&reason->text, key.state, culprit->id,
			       culprit->name);
}

struct reason reason_of(const struct comparison *comparison,
			const struct item *item)
{
	struct reason reason = {};

	if (item->key.account == ACCOUNT_LEDGER)
		tell_of_ledger(&reason, comparison, item);
	else
		tell_of_path(&reason, comparison, item);
	return reason;
}

void reason_free(struct reason *reason)
{
	buffer_free(&reason->text);
	lines_free(&reason->factors);
}

char *account_title(const struct comparison *comparison, enum measure measure,
		    enum account account)
{
	const struct accounts *accounts = &comparison->accounts;
	const struct series *total = &accounts->totals[measure][account];
	struct buffer text = {};

	buffer_printf(&text, "Why %s %s by %s",
		      measure == M_ELAPSED ? "elapsed time" :
					     "the time per operation",
		      series_delta(total) > 0 ? "rose" : "fell",
		      format_value(fabs(series_delta(total)), UNIT_TIME).text);
	if (measure != M_ELAPSED)
		buffer_printf(
			&text, ", from %s",
			format_value(total->sides[BEFORE].mean, UNIT_TIME).text);
	if (account == ACCOUNT_PATH)
		buffer_printf(&text, " (along the critical path)");
	else if (accounts->first_cpus == 1)
		buffer_printf(&text, " (by what the CPU did)");
	else
		buffer_printf(&text, " (by what the %llu CPUs did, on average)",
			      accounts->first_cpus);
	return text.data;
}
