// SPDX-License-Identifier: GPL-2.0
/* What changed between the sides, and what could make the figures mislead. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/compare/causes.h"
#include "analysis/compare/judge.h"
#include "analysis/phrases.h"
#include "reader/recording/conditions.h"

#define MAX_NAMED_ROLES 3
#define LEAST_FOREIGN_SHARE 0.05
#define LEAST_PROBE_GAP 0.01

/* A side that switches this much more often, and this soon, pays more for tracing. */
#define NOTABLE_SWITCH_RATIO 2
#define NOTABLE_RUN_NS 200000

static const char *const ordinals[NR_SIDES] = { "first", "second" };

/* Returns a run of the side that differs from its first in @name, or NULL. */
static const struct run *odd_run(const struct runs *runs, const char *name)
{
	const char *usual = pairs_get(&runs->items[0].info, name, UNAVAILABLE);

	for (size_t i = 1; i < runs->count; i++)
		if (strcmp(usual, pairs_get(&runs->items[i].info, name,
					    UNAVAILABLE)) != 0)
			return &runs->items[i];
	return NULL;
}

static void note_condition(struct comparison *comparison, const char *name)
{
	const char *before = side_info(comparison, BEFORE, name, NULL);
	const char *after = side_info(comparison, AFTER, name, NULL);
	/* An older schedflow recorded fewer. */
	char *change = before && after ? condition_change(name, before, after) :
					 NULL;

	if (change)
		lines_add(&comparison->changed, "%s", change);
	free(change);

	for (int side = 0; side < NR_SIDES; side++) {
		const struct run *odd = odd_run(&comparison->sides[side], name);

		if (!odd)
			continue;
		change = condition_change(
			name, side_info(comparison, side, name, UNAVAILABLE),
			pairs_get(&odd->info, name, UNAVAILABLE));
		lines_add(&comparison->warnings,
			  "The %s side's runs are not alike. In %s: %s.",
			  ordinals[side], odd->path, change);
		free(change);
	}
}

static void note_trait(struct comparison *comparison, const struct trait *trait)
{
	struct figure values[NR_SIDES];
	struct buffer text = {};
	size_t count = 0;

	for (size_t i = 0; i < comparison->rows.count; i++) {
		const struct row *role = comparison->rows.items[i];

		if (!trait_changed(comparison, role, trait, values) ||
		    ++count > MAX_NAMED_ROLES)
			continue;
		buffer_printf(&text, "%s", count > 1 ? ", of " : "");
		phrase_name(&text, role->name);
		buffer_printf(&text, ", %s -> %s", values[BEFORE].text,
			      values[AFTER].text);
	}
	if (count > MAX_NAMED_ROLES)
		buffer_printf(&text, ", and of %zu more",
			      count - MAX_NAMED_ROLES);
	if (count)
		lines_add(&comparison->changed, "%s of %s", trait->title,
			  text.data);
	buffer_free(&text);
}

static void note_foreign_culprits(struct comparison *comparison, enum side side)
{
	const struct row *top = NULL;
	double total = 0, most = 0;
	struct buffer name = {};

	for (size_t i = 0; i < comparison->rows.count; i++) {
		const struct row *role = comparison->rows.items[i];
		double share = role->series[M_FOREIGN_SHARE].sides[side].mean;

		total += share;
		if (share > most) {
			most = share;
			top = role;
		}
	}
	if (!top || total < LEAST_FOREIGN_SHARE)
		return;
	phrase_name(&name, top->name);
	lines_add(
		&comparison->warnings,
		"Foreign culprits: on the %s side, tasks outside the workload caused %.0f%% of its waits, most of all %s (%.0f%%).",
		ordinals[side], 100 * total, name.data, 100 * most);
	buffer_free(&name);
}

static void note_losses(struct comparison *comparison, enum side side)
{
	const struct runs *runs = &comparison->sides[side];
	struct buffer names = {};

	for (size_t i = 0; i < runs->losses.count; i++)
		buffer_printf(&names, "%s%s", i ? ", " : "",
			      runs->losses.items[i].name);
	if (runs->nr_lossy)
		lines_add(
			&comparison->warnings,
			"Data was lost in %zu run%s of the %s side (%s); 'schedflow report' gives the cure.",
			runs->nr_lossy, plural(runs->nr_lossy), ordinals[side],
			names.data);
	buffer_free(&names);
}

static void note_backlog(struct comparison *comparison, enum side side)
{
	const struct runs *runs = &comparison->sides[side];
	const struct runs *other = &comparison->sides[!side];

	/* Where both sides have one and flows are not compared, it is no news. */
	if (runs->nr_backlogged &&
	    (!comparison->why_not_flows || !other->nr_backlogged))
		lines_add(
			&comparison->warnings,
			"Backlog, which flows do not show, in %zu run%s of the %s side: %s.",
			runs->nr_backlogged, plural(runs->nr_backlogged),
			ordinals[side], runs->backlog.data);
}

static void note_throttle(struct comparison *comparison)
{
	const struct moments *sides =
		comparison->rows.whole.series[M_THROTTLED].sides;

	if (!sides[BEFORE].count != !sides[AFTER].count)
		lines_add(
			&comparison->warnings,
			"Throttling is unavailable on the %s side, where it counts as queueing or preemption.",
			ordinals[sides[BEFORE].count ? AFTER : BEFORE]);
}

static void note_cost(struct comparison *comparison)
{
	const struct row *whole = &comparison->rows.whole;
	const struct moments *probe = whole->series[M_PROBE_SHARE].sides;
	const struct moments *switches = whole->series[M_SWITCHES].sides;
	enum side more = switches[AFTER].mean > switches[BEFORE].mean;
	double run_ns = whole->series[M_RUN_TIME].sides[more].mean /
			switches[more].mean;

	if (differs_by(comparison, whole, M_PROBE_SHARE, LEAST_PROBE_GAP))
		lines_add(
			&comparison->warnings,
			"Taking stacks cost %s of run time on the first side, and %s on the second. That much of a change can be schedflow's own.",
			format_value(probe[BEFORE].mean, UNIT_SHARE).text,
			format_value(probe[AFTER].mean, UNIT_SHARE).text);
	if (run_ns < NOTABLE_RUN_NS && switches[!more].mean &&
	    switches[more].mean >=
		    NOTABLE_SWITCH_RATIO * switches[!more].mean &&
	    differs_by(comparison, whole, M_SWITCHES, 0))
		lines_add(
			&comparison->warnings,
			"Tracing takes time at each switch, and the %s side switches %.0f times as often, once in %s of running. A part of the change can be schedflow's own.",
			ordinals[more],
			switches[more].mean / switches[!more].mean,
			format_value(run_ns, UNIT_TIME).text);
}

static void note_own_figure(struct comparison *comparison, size_t place)
{
	const struct own_figure *figure = &comparison->figures.items[place];
	const struct moments *sides =
		comparison->rows.whole.series[M_METRIC + place].sides;

	if (!is_measured(comparison, &comparison->rows.whole,
			 M_METRIC + place)) {
		if (sides[BEFORE].count || sides[AFTER].count)
			lines_add(
				&comparison->warnings,
				"Only some runs have %s, so it is not compared.",
				figure->title);
		return;
	}
	if (figure->direction == NEUTRAL)
		lines_add(
			&comparison->warnings,
			"There is no say in the verdict for %s; give --better higher or --better lower.",
			figure->title);
	if (figure->slack)
		lines_add(
			&comparison->warnings,
			"The runs print %s in units that may differ by 1000 or by 1024, so its interval is %.1f%% wider.",
			figure->title, 100 * figure->slack);
	if (figure->lacked_unit && figure->unit && *figure->unit)
		lines_add(
			&comparison->warnings,
			"An older recording has no unit for %s, and is taken to mean %s.",
			figure->title, figure->unit);
}

/* Without the knobs, the likeliest difference of all could be missed. */
static bool knows_all_conditions(const struct comparison *comparison)
{
	for (int side = 0; side < NR_SIDES; side++)
		if (!side_info(comparison, side, "kernel_command_line", NULL) ||
		    !strcmp(side_info(comparison, side, "sched_features",
				      UNAVAILABLE),
			    UNAVAILABLE))
			return false;
	return true;
}

static void note_boots(struct comparison *comparison)
{
	if (can_be_tested(comparison) &&
	    strcmp(side_info(comparison, BEFORE, "boot_id", ""),
		   side_info(comparison, AFTER, "boot_id", "")) != 0 &&
	    !odd_run(&comparison->sides[BEFORE], "boot_id") &&
	    !odd_run(&comparison->sides[AFTER], "boot_id"))
		lines_add(
			&comparison->warnings,
			"Each side comes from one boot, so what varies from boot to boot counts as a change, not as noise.");
}

static void append_times(struct buffer *text, const struct time_range *range)
{
	struct figure least = format_time(range->least_ns);
	struct figure most = format_time(range->most_ns);

	buffer_printf(text, "%s", least.text);
	if (strcmp(least.text, most.text) != 0)
		buffer_printf(text, "..%s", most.text);
}

static void note_window(struct comparison *comparison)
{
	struct buffer text = {};

	if (!window_is_set(&comparison->window))
		return;
	for (int side = 0; side < NR_SIDES; side++) {
		buffer_printf(&text, "%sthe %s side's runs from ",
			      side ? ", and " : "", ordinals[side]);
		append_times(&text, &comparison->sides[side].since);
		buffer_printf(&text, " to ");
		append_times(&text, &comparison->sides[side].until);
	}
	lines_add(
		&comparison->warnings,
		"Only a window is compared: %s. Elapsed time%s and the command's own figures are left out.",
		text.data,
		comparison->window.since_ns ? ", the slowest 1%" : "");
	buffer_free(&text);
}

static void note_decisions(struct comparison *comparison)
{
	const struct runs *sides = comparison->sides;
	size_t with = sides[BEFORE].nr_deciding + sides[AFTER].nr_deciding;

	if (with && with < sides[BEFORE].count + sides[AFTER].count)
		lines_add(
			&comparison->warnings,
			"Only some runs were recorded with --decisions, as bench does, and so paid more for each switch.");
}

void comparison_annotate(struct comparison *comparison)
{
	for (const struct condition_kind *kind = condition_kinds; kind->name;
	     kind++)
		note_condition(comparison, kind->name);
	/* How many tasks there were can be an effect, so it is no condition. */
	for (int i = 0; i < NR_TRAITS; i++)
		if (traits[i].measure != M_TASKS)
			note_trait(comparison, &traits[i]);
	for (int side = 0; side < NR_SIDES; side++) {
		note_foreign_culprits(comparison, side);
		note_losses(comparison, side);
		note_backlog(comparison, side);
	}
	note_window(comparison);
	note_throttle(comparison);
	if (side_info(comparison, BEFORE, "counters_unavailable", NULL))
		lines_add(&comparison->warnings,
			  "Hardware counters are unavailable: %s.",
			  side_info(comparison, BEFORE, "counters_unavailable",
				    NULL));
	note_cost(comparison);
	note_decisions(comparison);
	note_boots(comparison);
	for (size_t i = 0; i < comparison->figures.count; i++)
		note_own_figure(comparison, i);
	comparison->knows_all_conditions = knows_all_conditions(comparison);
}
