// SPDX-License-Identifier: GPL-2.0
/* The causes of elapsed time and of rates, and the profiles' difference, as text. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "analysis/compare/causes.h"
#include "analysis/compare/reasons.h"
#include "analysis/phrases.h"
#include "views/compare/parts.h"
#include "views/report/sections.h"
#include "views/report/table.h"

#define MAX_ITEMS 5
#define LEAST_ITEM 0.05 /* of the largest */

static void add_change(struct table *table, struct change change)
{
	char *interval = xasprintf(
		"[%s, %s]",
		format_delta(change.delta - change.margin, UNIT_TIME).text,
		format_delta(change.delta + change.margin, UNIT_TIME).text);

	table_figure(table, format_delta(change.delta, UNIT_TIME));
	table_text(table, change.outcome > UNTESTED ? interval : "");
	free(interval);
}

/* Counts @item in *@shown, and keeps the largest change in *@most. */
static bool is_shown(const struct item *item, size_t *shown, double *most)
{
	double size = fabs(series_delta(&item->series));

	*most = fmax(*most, size);
	return size && size >= LEAST_ITEM * *most && (*shown)++ < MAX_ITEMS;
}

static void print_account(const struct comparison *comparison,
			  enum measure measure, enum account account)
{
	static const struct column columns[] = {
		{ "change", COLUMN_FIGURE },
		{ "interval", COLUMN_FIGURE },
		{ "cause", COLUMN_PROSE },
		{},
	};
	const struct accounts *accounts = &comparison->accounts;
	double rest = series_delta(&accounts->totals[measure][account]),
	       most = 0;
	char *title = account_title(comparison, measure, account);
	struct table table;
	size_t shown = 0;

	putchar('\n');
	print_line("%s", title);
	free(title);
	table_start(&table, columns);
	for_each_item(item, accounts, measure, account) {
		struct reason reason;

		if (!is_shown(item, &shown, &most))
			continue;
		reason = reason_of(comparison, item);
		add_change(&table, item_change(comparison, item));
		table_text(&table, reason.text.data);
		reason_free(&reason);
		rest -= series_delta(&item->series);
	}
	if (fabs(rest) >= 0.5) {
		add_change(&table, (struct change){ .delta = rest });
		table_text(&table, "everything else");
	}
	table_finish(&table);
}

/* A scheduler can get more done by making tasks wait for longer. */
static void print_latency_cost(const struct comparison *comparison,
			       enum measure measure)
{
	const struct row *whole = &comparison->rows.whole;
	struct change wakeup = change_of(comparison, whole, M_WAKEUP, NULL);
	struct ranked_causes causes;
	struct buffer text = {};

	if (change_of(comparison, whole, measure, NULL).outcome != BETTER ||
	    wakeup.outcome != WORSE)
		return;
	buffer_printf(&text, "It costs latency: a wakeup waits %s, up from %s",
		      format_value(wakeup.after, UNIT_TIME).text,
		      format_value(wakeup.before, UNIT_TIME).text);
	causes = causes_of(whole, M_DELAY);
	for (size_t i = 0; i < causes.count; i++) {
		const struct cause_key *key = causes.items[i].key;

		if (key->state != SF_QUEUE || !key->culprit ||
		    causes.items[i].delta < 0)
			continue;
		buffer_printf(&text, ", queued");
		phrase_culprit(&text, SF_QUEUE, key->culprit->id,
			       key->culprit->name);
		break;
	}
	print_line("%s.", text.data);
	free(causes.items);
	buffer_free(&text);
}

void print_accounts(const struct comparison *comparison, enum measure measure,
		    bool both)
{
	enum account leading = leading_account(comparison, measure);

	if (leading == NR_ACCOUNTS)
		return;
	print_account(comparison, measure, leading);
	print_latency_cost(comparison, measure);
	if (both && has_account(comparison, measure, !leading))
		print_account(comparison, measure, !leading);
}

void print_profiles(const struct comparison *comparison)
{
	static const struct column columns[] = {
		{ "before", COLUMN_FIGURE },
		{ "after", COLUMN_FIGURE },
		{ "change", COLUMN_FIGURE },
		{ "interval", COLUMN_FIGURE },
		{ "role", COLUMN_NAME },
		{ "function", COLUMN_NAME },
		{},
	};
	enum measure measure = profiled_measure(comparison);
	struct table table;
	size_t shown = 0;
	double most = 0;

	if (!has_profiles(comparison))
		return;
	putchar('\n');
	print_line("The functions whose own time%s changed most",
		   measure != M_ELAPSED	  ? " per operation" :
		   comparison->to_the_end ? "" :
					    " per second");
	table_start(&table, columns);
	for_each_item(item, &comparison->accounts, measure, ACCOUNT_PROFILE) {
		struct change change;

		if (!is_shown(item, &shown, &most))
			continue;
		change = item_change(comparison, item);
		table_figure(&table, format_value(change.before, UNIT_TIME));
		table_figure(&table, format_value(change.after, UNIT_TIME));
		add_change(&table, change);
		table_text(&table, item->key.role->name);
		table_text(&table, item->key.function);
	}
	table_finish(&table);
}
