// SPDX-License-Identifier: GPL-2.0
/*
 * bench --search. It surveys the base setting for what its tasks wait for, and enters a
 * candidate for each knob that may help. Heats of a few runs each drop half of them.
 * The last one left has won partly by luck, so fresh runs against the base decide.
 */
#include <stdlib.h>

#include "analysis/compare/cures.h"
#include "analysis/compare/verdict.h"
#include "commands/bench/bench.h"
#include "util/message.h"
#include "util/text.h"
#include "views/report/sections.h"

#define SURVEY_RUNS 4
#define HEAT_RUNS 2

struct candidate {
	char *name, *setting, *why; /* the last two are escaped */
	char *outcome;
	size_t heats; /* that it ran in */
};

struct search {
	struct bench *bench; /* its first contender is the base */
	struct bench asked; /* as it was given */
	struct candidate *candidates;
	size_t nr_candidates;
	size_t nr_heats;
};

/* Each stage has a folder below the benchmark's. */
static int run_stage(struct search *search, const char *name, __u64 runs,
		     __u64 max_runs, __u64 warm_ups)
{
	struct bench *bench = search->bench;

	if (bench->folder != search->asked.folder)
		free(bench->folder);
	bench->folder = xasprintf("%s/%s", search->asked.folder, name);
	bench->nr_runs = runs;
	bench->max_runs = max_runs;
	bench->nr_warm_ups = warm_ups;
	if (!bench->quiet)
		message("%s: %zu setting%s", name, bench->nr_contenders,
			plural(bench->nr_contenders));
	return bench_run(bench);
}

static struct candidate *candidate_of(const struct search *search,
				      const struct contender *contender)
{
	for (size_t i = 0; i < search->nr_candidates; i++)
		if (!strcmp(search->candidates[i].name,
			    contender->setting.name))
			return &search->candidates[i];
	abort(); /* each but the base has been entered */
}

static void enter(struct search *search, const struct contender *contender,
		  const char *why)
{
	*ARRAY_PUSH(search->candidates, search->nr_candidates) =
		(struct candidate){ .name = contender->setting.name,
				    .setting = text_escape(
					    contender->setting.text),
				    .why = xstrdup(why) };
}

static bool is_entered(const struct bench *bench, const char *setting)
{
	for (size_t i = 0; i < bench->nr_contenders; i++)
		if (!strcmp(bench->contenders[i].setting.text, setting))
			return true;
	return false;
}

/* Half of the survey's runs stand for each side of a comparison. */
static int enter_cures(struct search *search)
{
	struct bench *bench = search->bench;
	const struct lines *runs = &bench->contenders->recordings;
	const struct comparison_request request = {
		.paths = { runs->items, runs->items + SURVEY_RUNS / 2 },
		.nr_paths = { SURVEY_RUNS / 2, SURVEY_RUNS / 2 },
		.nr_comparisons = 1,
	};
	struct comparison comparison = {};
	struct cures cures = {};
	int result = comparison_make(&comparison, &request);

	if (!result)
		cures = cures_of_waits(&comparison,
				       bench->contenders->setting.text);
	for (size_t i = 0; i < cures.count && !result; i++) {
		if (is_entered(bench, cures.items[i].setting))
			continue;
		result = bench_add_setting(bench, cures.items[i].setting);
		if (!result)
			enter(search,
			      &bench->contenders[bench->nr_contenders - 1],
			      cures.items[i].why);
	}
	cures_free(&cures);
	comparison_free(&comparison);
	return result;
}

static int survey(struct search *search)
{
	struct bench *bench = search->bench;
	int status;

	for (size_t i = 1; i < bench->nr_contenders; i++)
		enter(search, &bench->contenders[i], "it was given");
	bench->nr_contenders = 1;
	status = run_stage(search, "survey", SURVEY_RUNS, SURVEY_RUNS,
			   search->asked.nr_warm_ups);
	bench->nr_contenders = search->asked.nr_contenders;
	if (!status && bench->failures.count)
		return fail("the search needs a command that succeeds under %s",
			    bench->contenders->setting.name);
	status = status ?: enter_cures(search);
	bench_forget_runs(bench);
	return status;
}

/* The better half stay, if they have beaten the base. So does the best in any case. */
static void drop_losers(struct search *search, const struct placing *placings)
{
	struct bench *bench = search->bench;
	size_t room = bench->nr_contenders / 2, kept = 1;
	size_t best = SIZE_MAX;

	for (size_t i = 1; i < bench->nr_contenders; i++)
		if (!bench->contenders[i].nr_failed && placings[i].place < best)
			best = placings[i].place;
	for (size_t i = 1; i < bench->nr_contenders; i++) {
		struct contender *contender = &bench->contenders[i];
		struct candidate *candidate = candidate_of(search, contender);
		size_t place = placings[i].place;

		candidate->heats++;
		if (contender->nr_failed)
			candidate->outcome =
				xstrdup("dropped, since a run failed");
		else if (place == best ||
			 (place < placings[0].place && place < room))
			bench->contenders[kept++] = *contender;
		else
			candidate->outcome = xasprintf(
				"dropped after %zu runs, at %s against the base's %s",
				contender->recordings.count,
				placings[i].figure.text,
				placings[0].figure.text);
	}
	bench->nr_contenders = kept;
}

static int run_heat(struct search *search)
{
	struct bench *bench = search->bench;
	char *name = xasprintf("heat-%zu", ++search->nr_heats);
	struct placing *placings =
		must_have(calloc(bench->nr_contenders, sizeof(*placings)));
	int status = run_stage(search, name, HEAT_RUNS, HEAT_RUNS, 0) ?:
			     bench_place(bench, placings);

	if (!status)
		drop_losers(search, placings);
	free(placings);
	free(name);
	return status;
}

static char *conclude(const struct search *search, bool has_won)
{
	const struct bench *bench = search->bench;
	const char *base = bench->contenders->setting.name;
	const struct candidate *last;

	if (!search->nr_candidates)
		return xasprintf(
			"Nothing to try: none of the waits under %s has a knob. Name other settings with --under.",
			base);
	if (bench->nr_contenders < 2)
		return xasprintf("No setting is better than %s: each failed.",
				 base);
	last = candidate_of(search, &bench->contenders[1]);
	if (has_won)
		return xasprintf(
			"%s is the best of %zu tried, and fresh runs confirm that it is better than %s.",
			last->setting, search->nr_candidates, base);
	return xasprintf(
		"No setting was shown to be better than %s. The most promising of %zu, %s, did not hold up in fresh runs.",
		base, search->nr_candidates, last->setting);
}

static void print_search(const struct search *search, const char *conclusion)
{
	print_line("%s", conclusion);
	for (size_t i = 0; i < search->nr_candidates; i++) {
		const struct candidate *one = &search->candidates[i];

		print_line("  %s: %s. Tried since %s.", one->setting,
			   one->outcome, one->why);
	}
}

static json_object *search_json(const struct search *search,
				const char *conclusion,
				const struct candidate *winner)
{
	json_object *top = new_object(), *list;

	put(top, "conclusion", string(conclusion));
	put(top, "winner", winner ? string(winner->setting) : NULL);
	list = put(top, "candidates", new_array());
	for (size_t i = 0; i < search->nr_candidates; i++) {
		const struct candidate *one = &search->candidates[i];
		json_object *row = append(list, new_object());

		put(row, "name", string(one->name));
		put(row, "setting", string(one->setting));
		put(row, "why", string(one->why));
		put(row, "heats", number(one->heats));
		put(row, "outcome", string(one->outcome));
	}
	return top;
}

static int present(struct search *search, json_object *results)
{
	struct bench *bench = search->bench;
	struct candidate *last = NULL;
	bool has_won = false;
	char *conclusion;
	int status = 0;

	if (bench->nr_contenders > 1) {
		last = candidate_of(search, &bench->contenders[1]);
		has_won = bench_is_better(bench);
		last->outcome =
			xstrdup(has_won ? "confirmed" : "not confirmed");
	}
	conclusion = conclude(search, has_won);
	if (!bench->json) {
		print_search(search, conclusion);
		printf("%s", last ? "\n" : "");
	}
	if (last)
		status = bench_rank(bench, results);
	if (bench->json && status >= 0)
		put(item_of(results, 0) ?: append(results, new_object()),
		    "search",
		    search_json(search, conclusion, has_won ? last : NULL));
	free(conclusion);
	return status;
}

int bench_search(struct bench *bench, json_object *results)
{
	struct search search = { .bench = bench, .asked = *bench };
	int status = make_folder(bench->folder) ?: survey(&search);

	while (!status && bench->nr_contenders > 2)
		status = run_heat(&search);
	bench_forget_runs(bench);
	if (!status && bench->nr_contenders > 1)
		status = run_stage(&search, "final", search.asked.nr_runs,
				   search.asked.max_runs, 0);
	status = status ?: present(&search, results);
	for (size_t i = 0; i < search.nr_candidates; i++) {
		free(search.candidates[i].setting);
		free(search.candidates[i].why);
		free(search.candidates[i].outcome);
	}
	free(search.candidates);
	return status;
}
