// SPDX-License-Identifier: GPL-2.0
/* Takes a run's two accounts of its time, and the facts that can explain its runs. */
#include <assert.h>
#include <stdlib.h>

#include "analysis/compare/collector.h"
#include "analysis/functions.h"

struct pending {
	struct item *item;
	double value;
};

/* One figure of one run. Several rows can belong to one item, so they are summed. */
struct entry_sheet {
	struct collector *collector;
	struct accounts *accounts;
	enum measure measure;
	double scale; /* turns the run's time into the figure's */
	struct pending *pending;
	size_t count;
	struct map places; /* in that array, plus 1 */
};

static void enter(struct entry_sheet *sheet, struct item_key key, double value)
{
	struct accounts *accounts = sheet->accounts;
	struct item *item;
	size_t *place;

	if (!value)
		return;
	key.measure = sheet->measure;
	item = map_find(&accounts->by_key, &key, sizeof(key));
	if (!item) {
		item = map_add(&accounts->by_key, &key, sizeof(key),
			       sizeof(*item));
		item->key = key;
		accounts->items = array_grow(accounts->items, accounts->count,
					     sizeof(void *));
		accounts->items[accounts->count++] = item;
	}
	place = map_find_or_add(&sheet->places, &key, sizeof(key),
				sizeof(*place));
	if (!*place) {
		ARRAY_PUSH(sheet->pending, sheet->count)->item = item;
		*place = sheet->count;
	}
	assert(sheet->pending);
	sheet->pending[*place - 1].value += value * sheet->scale;
}

static void enter_total(struct entry_sheet *sheet, enum account account)
{
	const struct collector *collector = sheet->collector;

	moments_add(&sheet->accounts->totals[sheet->measure][account]
			     .sides[collector->side],
		    (double)snapshot_elapsed_ns(collector->snapshot) *
			    sheet->scale);
}

static const struct row *row_of(struct entry_sheet *sheet,
				const struct role *role)
{
	return role ? role_row(sheet->collector, role) : NULL;
}

/* Every run is divided by the same CPUs, or the same work would seem to change. */
static void enter_ledger(struct entry_sheet *sheet, const struct ledger *ledger)
{
	double cpus = (double)sheet->accounts->first_cpus;

	for (size_t i = 0; i < ledger->count; i++)
		enter(sheet,
		      (struct item_key){
			      .role = row_of(sheet, ledger->parts[i].role),
			      .account = ACCOUNT_LEDGER,
			      .kind = ledger->parts[i].term },
		      (double)ledger->parts[i].ns / cpus);
	enter(sheet,
	      (struct item_key){ .account = ACCOUNT_LEDGER, .kind = TERM_CPUS },
	      (double)snapshot_elapsed_ns(sheet->collector->snapshot) *
		      (1 - (double)ledger->cpus / cpus));
	enter_total(sheet, ACCOUNT_LEDGER);
}

static void enter_path(struct entry_sheet *sheet,
		       const struct sf_critical_record *path)
{
	const struct snapshot *snapshot = sheet->collector->snapshot;

	for_each_part(part, path) {
		struct item_key key = { .account = ACCOUNT_PATH,
					.kind = part->state };

		key.role = row_of(sheet, snapshot_role(snapshot, part->role));
		if (part->culprit)
			key.culprit = row_of(
				sheet, snapshot_role(snapshot, part->culprit));
		enter(sheet, key, (double)part->ns);
	}
	enter_total(sheet, ACCOUNT_PATH);
}

static void enter_facts(struct entry_sheet *sheet, const struct role *role)
{
	const struct sf_role_record *stats = role->stats;
	const __u64 facts[] = { [FACT_RUN] = stats->state_ns[SF_RUN],
				[FACT_SWITCHES] = stats->switches,
				[FACT_YIELDS] = stats->yields,
				[FACT_MIGRATIONS] = stats->migrations };

	for (size_t fact = 0; fact < ARRAY_SIZE(facts); fact++)
		enter(sheet,
		      (struct item_key){ .role = row_of(sheet, role),
					 .account = ACCOUNT_FACTS,
					 .kind = fact },
		      (double)facts[fact]);
}

static void enter_sample(struct entry_sheet *sheet, const struct stack *stack)
{
	char *name = function_name(stack, next_real_frame(stack, 0));
	size_t size = strlen(name) + 1;
	char *kept =
		map_find_or_add(&sheet->accounts->functions, name, size, size);

	enter(sheet,
	      (struct item_key){ .role = row_of(sheet, stack->role),
				 .function = memcpy(kept, name, size),
				 .account = ACCOUNT_PROFILE },
	      (double)stack->weight_ns);
	free(name);
}

static void enter_figure(struct entry_sheet sheet,
			 const struct recording *recording,
			 const struct ledger *ledger,
			 const struct sf_critical_record *path)
{
	const struct stacks *stacks = &recording->stacks;

	if (ledger->cpus)
		enter_ledger(&sheet, ledger);
	if (path)
		enter_path(&sheet, path);
	for_each_entry(entry, &recording->snapshot, SF_TABLE_ROLES)
		if (ledger->cpus)
			enter_facts(&sheet, entry->role);
	for (size_t i = 0; i < stacks->count; i++)
		if (stacks->items[i].kind == SF_STACK_CPU)
			enter_sample(&sheet, &stacks->items[i]);

	for (size_t i = 0; i < sheet.count; i++)
		moments_add(&sheet.pending[i]
				     .item->series.sides[sheet.collector->side],
			    sheet.pending[i].value);
	free(sheet.pending);
	map_free(&sheet.places);
}

void add_accounts(struct collector *collector, struct comparison *comparison,
		  const struct recording *recording,
		  const double own_figures[MAX_METRICS])
{
	const struct snapshot *snapshot = collector->snapshot;
	struct accounts *accounts = &comparison->accounts;
	struct entry_sheet sheet = { .collector = collector,
				     .accounts = accounts,
				     .measure = M_ELAPSED,
				     .scale = collector->per_total };
	struct ledger ledger = ledger_of(snapshot);

	accounts->first_cpus = accounts->first_cpus ?: ledger.cpus;
	accounts->nr_busy[collector->side] += ledger.is_busy;
	accounts->nr_profiled[collector->side] +=
		snapshot_has_profile(snapshot);
	moments_add(&accounts->cpus.sides[collector->side],
		    (double)ledger.cpus);

	/* Even if that path is one long sleep, it is what made the run so long. */
	enter_figure(sheet, recording, &ledger,
		     snapshot->critical[SF_CRITICAL_COMMAND]);
	for (size_t i = 0; i < comparison->figures.count; i++) {
		sheet.measure = M_METRIC + i;
		sheet.scale =
			ns_per_operation(own_figures[i],
					 comparison->figures.items[i].unit) /
			(double)snapshot_elapsed_ns(snapshot);
		if (sheet.scale)
			enter_figure(sheet, recording, &ledger,
				     critical_path_of(recording));
	}
	free(ledger.parts);
}
