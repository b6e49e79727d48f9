// SPDX-License-Identifier: GPL-2.0
/* Compares each setting with the first, and ranks them all by one measure. */
#include <stdlib.h>
#include <string.h>

#include "analysis/compare/verdict.h"
#include "commands/bench/bench.h"
#include "commands/commands.h"
#include "util/message.h"
#include "util/text.h"
#include "views/compare/output.h"
#include "views/report/sections.h"
#include "views/report/table.h"

struct standing {
	const struct contender *contender;
	const struct comparison
		*comparison; /* with the first; NULL in that one */
	struct moments figure;
	double order; /* lower is better */
	size_t rank; /* shared with the one before, if within noise of it */
};

struct ranking {
	struct comparison *comparisons;
	size_t nr_comparisons;
	enum measure measure;
	struct standing *entries;
	size_t nr_entries;
};

static const struct row *ranked_row(const struct comparison *comparison,
				    enum measure measure)
{
	bool is_of_flow = measure == M_MEAN || measure == M_P99 ||
			  measure == M_TAIL;

	return is_of_flow ? comparison->flows[0] : &comparison->rows.whole;
}

/* Each comparison has its own rows, but the first setting's runs are in all. */
static bool can_rank_by(const struct ranking *ranking, enum measure measure)
{
	double first = 0;

	for (size_t i = 0; i < ranking->nr_comparisons; i++) {
		const struct comparison *comparison = &ranking->comparisons[i];
		const struct row *row = ranked_row(comparison, measure);

		if (!row || !is_measured(comparison, row, measure) ||
		    (i && row->series[measure].sides[BEFORE].mean != first))
			return false;
		first = row->series[measure].sides[BEFORE].mean;
	}
	return true;
}

static bool tells_apart(const struct ranking *ranking, enum measure measure)
{
	for (size_t i = 0; i < ranking->nr_comparisons; i++) {
		const struct comparison *comparison = &ranking->comparisons[i];
		enum outcome outcome =
			change_of(comparison, ranked_row(comparison, measure),
				  measure, NULL)
				.outcome;

		if (outcome == BETTER || outcome == WORSE)
			return true;
	}
	return false;
}

/* A load that is paced by a timer takes equally long under any scheduler. */
static enum measure choose_measure(const struct ranking *ranking)
{
	static const enum measure choices[] = { M_ELAPSED, M_MEAN };
	const struct comparison *any = ranking->comparisons;

	for (size_t i = 0; i < any->figures.count; i++)
		if (can_rank_by(ranking, M_METRIC + i) &&
		    direction_of(any, M_METRIC + i) != NEUTRAL)
			return M_METRIC + i;
	for (size_t i = 0; i < ARRAY_SIZE(choices); i++)
		if (can_rank_by(ranking, choices[i]) &&
		    tells_apart(ranking, choices[i]))
			return choices[i];
	for (size_t i = any->elapsed_is_set; i < ARRAY_SIZE(choices); i++)
		if (can_rank_by(ranking, choices[i]))
			return choices[i];
	return M_TOTAL_DELAY;
}

static int compare_entries(const void *left, const void *right)
{
	const struct standing *a = left, *b = right;

	return (a->order > b->order) - (a->order < b->order);
}

static void rank(struct ranking *ranking, const struct bench *bench)
{
	const struct comparison *any = ranking->comparisons;
	struct standing *entries = ranking->entries;
	enum measure measure = bench->gate.measure;

	if (!bench->gate.measure_name || !can_rank_by(ranking, measure))
		measure = choose_measure(ranking);
	ranking->measure = measure;
	for (size_t i = 0; i < ranking->nr_entries; i++) {
		const struct row *row =
			ranked_row(entries[i].comparison ?: any, measure);

		entries[i].figure =
			row->series[measure].sides[i ? AFTER : BEFORE];
		entries[i].order = entries[i].figure.mean;
		if (direction_of(any, measure) == HIGHER_IS_BETTER)
			entries[i].order *= -1;
	}
	qsort(entries, ranking->nr_entries, sizeof(*entries), compare_entries);
	entries[0].rank = 1;
	for (size_t i = 1; i < ranking->nr_entries; i++) {
		const struct series pair = { { entries[i - 1].figure,
					       entries[i].figure } };
		struct change change =
			change_between(any, &pair, measure, any->verdict_level);

		entries[i].rank = has_changed(change) ? i + 1 :
							entries[i - 1].rank;
	}
}

/* Each look at the runs so far is one more chance of a false alarm. */
static size_t nr_looks(const struct bench *bench)
{
	size_t count = 1;

	for (__u64 runs = bench->nr_runs; runs < bench->max_runs; count++)
		runs = more_runs(bench, runs);
	return count;
}

static int make_comparisons(struct ranking *ranking, const struct bench *bench)
{
	const struct contender *first = bench->contenders;

	ranking->comparisons = must_have(
		calloc(bench->nr_contenders, sizeof(struct comparison)));
	ARRAY_PUSH(ranking->entries, ranking->nr_entries)->contender = first;
	for (size_t i = 1; i < bench->nr_contenders && first->recordings.count;
	     i++) {
		const struct contender *other = &bench->contenders[i];
		const struct comparison_request request = {
			.paths = { first->recordings.items,
				   other->recordings.items },
			.nr_paths = { first->recordings.count,
				      other->recordings.count },
			.nr_failed = { first->nr_failed, other->nr_failed },
			.nr_comparisons =
				(bench->nr_contenders - 1) * nr_looks(bench),
		};
		struct comparison *comparison;

		if (!other->recordings.count)
			continue;
		comparison = &ranking->comparisons[ranking->nr_comparisons++];
		if (comparison_make(comparison, &request))
			return -1;
		*ARRAY_PUSH(ranking->entries, ranking->nr_entries) =
			(struct standing){ .contender = other,
					   .comparison = comparison };
	}
	if (!ranking->nr_comparisons)
		return fail(
			"too many runs failed to compare anything; their logs are in %s",
			bench->folder);
	return 0;
}

static const char *verdict_of(const struct standing *entry)
{
	if (!entry->comparison)
		return "(the first)";
	return verdict_names[entry->comparison->verdict];
}

static void print_ranking(const struct ranking *ranking)
{
	const struct own_figures *figures = &ranking->comparisons->figures;
	const char *title = measure_title(figures, ranking->measure);
	const struct row *row =
		ranked_row(ranking->comparisons, ranking->measure);
	const struct column columns[] = {
		{ "rank", COLUMN_FIGURE },
		{ "setting", COLUMN_NAME },
		{ "runs", COLUMN_FIGURE },
		{ "failed", COLUMN_FIGURE },
		{ title, COLUMN_FIGURE },
		{ "verdict", COLUMN_PROSE },
		{},
	};
	struct buffer of_flow = {};
	struct table table;

	buffer_printf(&of_flow, "%s", row->path.kind == ROW_FLOW ? " of " : "");
	if (of_flow.size)
		row_title(&of_flow, row);
	print_line(
		"Ranking by %s%s. Settings that the runs cannot tell apart share a rank.",
		title, of_flow.data);
	buffer_free(&of_flow);

	table_start(&table, columns);
	for (size_t i = 0; i < ranking->nr_entries; i++) {
		const struct standing *entry = &ranking->entries[i];

		table_figure(&table, format_count(entry->rank));
		table_text(&table, entry->contender->setting.name);
		table_figure(&table, format_count(entry->figure.count));
		table_figure(&table, format_count(entry->contender->nr_failed));
		table_figure(&table, format_measure(figures, ranking->measure,
						    entry->figure.mean));
		table_text(&table, verdict_of(entry));
	}
	table_finish(&table);
}

static void print_text(const struct ranking *ranking, const struct bench *bench)
{
	char *folder = text_escape(bench->folder);

	for (size_t i = 0; i < ranking->nr_comparisons; i++) {
		comparison_text(&ranking->comparisons[i], false);
		putchar('\n');
	}
	print_ranking(ranking);
	for (size_t i = 0; i < bench->failures.count; i++)
		print_line("Not counted: %s", bench->failures.items[i]);
	print_line(
		"The recordings are in %s, for 'schedflow compare' and 'schedflow report'.",
		folder);
	free(folder);
}

static json_object *ranking_json(const struct ranking *ranking,
				 const struct bench *bench)
{
	char *folder = text_escape(bench->folder);
	json_object *top = new_object(), *array;

	put(top, "counters", string(bench->counters));
	put(top, "folder", string(folder));
	free(folder);
	put(top, "measure", string(measure_kinds[ranking->measure].name));
	array = put(top, "ranking", new_array());
	for (size_t i = 0; i < ranking->nr_entries; i++) {
		const struct standing *entry = &ranking->entries[i];
		json_object *object = append(array, new_object());

		put(object, "rank", number(entry->rank));
		put(object, "setting", string(entry->contender->setting.name));
		put(object, "runs", number(entry->figure.count));
		put(object, "failed", number(entry->contender->nr_failed));
		put(object, "value", real(entry->figure.mean));
	}
	put(top, "failures", strings(&bench->failures));
	array = put(top, "comparisons", new_array());
	for (size_t i = 0; i < ranking->nr_comparisons; i++)
		append(array,
		       comparison_json(&ranking->comparisons[i], USUAL_JSON));
	return top;
}

static int present(struct ranking *ranking, const struct bench *bench,
		   json_object *json)
{
	int status = bench->failures.count ? EXIT_ERROR : 0;

	rank(ranking, bench);
	if (bench->json)
		append(json, ranking_json(ranking, bench));
	else
		print_text(ranking, bench);
	fflush(stdout);

	if (bench->gate.measure_name &&
	    ranking->measure != bench->gate.measure) {
		message("the measure %s is unavailable in these runs; choose one that the comparison shows",
			bench->gate.measure_name);
		return EXIT_ERROR;
	}
	for (size_t i = 0; i < ranking->nr_comparisons; i++) {
		int own = gate_check(&bench->gate, &ranking->comparisons[i]);

		status = own > status ? own : status;
	}
	return status;
}

static void ranking_free(struct ranking *ranking)
{
	for (size_t i = 0; i < ranking->nr_comparisons; i++)
		comparison_free(&ranking->comparisons[i]);
	free(ranking->comparisons);
	free(ranking->entries);
}

bool bench_needs_runs(const struct bench *bench)
{
	struct ranking ranking = {};
	bool needs = false;

	/* After a failure, more runs would not change the exit status. */
	if (!bench->failures.count && !make_comparisons(&ranking, bench))
		for (size_t i = 0; i < ranking.nr_comparisons; i++)
			needs |= ranking.comparisons[i].runs_needed ||
				 gate_needs_runs(&bench->gate,
						 &ranking.comparisons[i]);
	ranking_free(&ranking);
	return needs;
}

int bench_place(const struct bench *bench, struct placing *placings)
{
	struct ranking ranking = {};
	int result = make_comparisons(&ranking, bench);

	for (size_t i = 0; i < bench->nr_contenders; i++)
		placings[i].place = SIZE_MAX;
	if (!result)
		rank(&ranking, bench);
	for (size_t i = 0; i < ranking.nr_entries && !result; i++) {
		const struct standing *entry = &ranking.entries[i];

		placings[entry->contender - bench->contenders] =
			(struct placing){
				i, format_measure(&ranking.comparisons->figures,
						  ranking.measure,
						  entry->figure.mean)
			};
	}
	ranking_free(&ranking);
	return result;
}

bool bench_is_better(const struct bench *bench)
{
	struct ranking ranking = {};
	bool is_better = !make_comparisons(&ranking, bench) &&
			 ranking.comparisons->verdict == VERDICT_BETTER;

	ranking_free(&ranking);
	return is_better;
}

int bench_rank(const struct bench *bench, json_object *json)
{
	struct ranking ranking = {};
	int status = make_comparisons(&ranking, bench) ?:
			     present(&ranking, bench, json);

	ranking_free(&ranking);
	return status;
}
