// SPDX-License-Identifier: GPL-2.0
/* Reads the recordings one at a time, and decides which of them count. */
#include <stdlib.h>
#include <string.h>

#include "analysis/compare/comparison.h"
#include "analysis/phrases.h"
#include "reader/recording/conditions.h"
#include "util/message.h"
#include "util/text.h"

char *why_run_failed(const struct recording *recording)
{
	const struct pairs *info = &recording->info;
	const char *status = pairs_get(info, "exit_status", "0");
	const char *changed = pairs_get(info, "changed", NULL);

	if (recording->ending != RECORDING_COMPLETE)
		return xstrdup("its recording is incomplete");
	if (recording_ran_to_its_end(recording) && strcmp(status, "0") != 0)
		return xasprintf("its command ended with status %s", status);
	if (changed)
		return xasprintf("its conditions changed while it ran: %s",
				 changed);
	for (size_t i = 0; i < metrics_count(info); i++)
		if (!metric_info(info, i, NULL, NULL) &&
		    !*metrics_benchmark(info))
			return xasprintf("--metric '%s' gave no figure: %s",
					 metric_info(info, i, "pattern", ""),
					 metric_info(info, i, "fault",
						     "it matched no number"));
	if (!snapshot_elapsed_ns(&recording->snapshot) ||
	    !recording->snapshot.tables[SF_TABLE_ROLES].count)
		return xstrdup(recording_is_window(recording) ?
				       "it traced no task in the window" :
				       "it traced no task");
	return NULL;
}

/* Everything that has to be the same in all runs, in words. */
static struct pairs binding_options(const struct recording *recording)
{
	const struct pairs *given = &recording->snapshot.options;
	/* Nobody asked for a known benchmark's figures. */
	const struct pairs none = {},
			   *asked = *metrics_benchmark(&recording->info) ?
					    &none :
					    &recording->info;
	struct pairs options = {};

	for (size_t i = 0; i < given->count; i++) {
		const struct pair *option = &given->items[i];

		/* The sizes follow the machine, and matter only through losses. */
		if (!list_has_item("pids memory max_tasks decisions", " ",
				   option->name))
			pairs_push(&options, option->name, option->value);
	}
	/* A module without this option followed nothing else. */
	if (!pairs_get(given, "wakeups_only", NULL))
		pairs_push(&options, "wakeups_only", "1");
	pairs_push(&options, "target",
		   *pairs_get(given, "pids", "") ? "processes" :
						   "no processes");
	pairs_push(&options, "ending",
		   recording_ran_to_its_end(recording) ?
			   "exit" :
			   "--duration or a signal");
	pairs_push(&options, "--counters",
		   pairs_get(&recording->info, "counters", ""));
	for (size_t i = 0; i < MAX_METRICS; i++) {
		pairs_push(&options, metric_key(i, NULL).text,
			   metric_info(asked, i, "pattern", ""));
		pairs_push(&options, metric_key(i, "heading").text,
			   metric_info(asked, i, "heading", ""));
	}
	return options;
}

static int check_options(struct comparison *comparison,
			 const struct recording *recording, const char *path)
{
	struct pairs options = binding_options(recording);
	int result = 0;

	if (!comparison->options.count) {
		comparison->options = options;
		comparison->to_the_end = recording_ran_to_its_end(recording) &&
					 !window_is_set(&comparison->window);
		return 0;
	}
	/* An option that only one version of the module has is no conflict. */
	for (size_t i = 0; i < options.count && !result; i++) {
		const struct pair *own = &options.items[i];
		const char *usual =
			pairs_get(&comparison->options, own->name, own->value);

		if (strcmp(usual, own->value) != 0)
			result = fail(
				"the recordings' options differ: %s is '%s' in %s, and '%s' in %s; record all runs with the same options",
				own->name, usual,
				comparison->sides[BEFORE].items[0].path,
				own->value, path);
	}
	pairs_free(&options);
	return result;
}

static __u64 fingerprint(const struct snapshot *snapshot)
{
	return snapshot->begin->start_ns << 32 |
	       checksum(snapshot->bytes.data, snapshot->bytes.size);
}

static const struct run *find_run(const struct runs *runs, __u64 print)
{
	for (size_t i = 0; i < runs->count; i++)
		if (runs->items[i].fingerprint == print)
			return &runs->items[i];
	return NULL;
}

static bool is_nameless(const struct flow *flow)
{
	for (size_t i = flow->nr_hops > 1; i < flow->nr_hops; i++)
		if (flow->hops[i].role->id == SF_ROLE_OTHER)
			return true;
	return false;
}

/* Whether what found no room could hold a flow that would have had a say. */
static bool has_gap(const struct snapshot *snapshot)
{
	__u64 switches = 0, top_ns = 0, hidden_ns = 0, hidden = 0, all = 0;
	__u64 most_of_one = 0, pooled_ns = 0;

	for_each_entry(entry, snapshot, SF_TABLE_ROLES)
		switches += entry->role->stats->switches;
	if (snapshot_counter(snapshot, SF_COUNT_UNTRACKED) > switches / 100)
		return true;

	for (size_t i = 0; i < snapshot->nr_flows; i++) {
		const struct flow *flow = &snapshot->flows[i];

		all += flow->stats->count;
		if (flow->nr_hops == 1 && flow->most_in_other) {
			most_of_one = flow->most_in_other;
			pooled_ns = flow->stats->total_ns;
		} else if (is_nameless(flow)) {
			hidden += flow->stats->count;
			hidden_ns += flow->stats->total_ns;
		} else if (!top_ns && !flow_is_housekeeping(flow)) {
			top_ns = flow->stats->total_ns;
		}
	}
	/* However much is in (other), it hides nothing if each path there is rare. */
	if (most_of_one >= SF_MIN_SAMPLES && most_of_one > all / 100) {
		hidden += most_of_one;
		hidden_ns += pooled_ns;
	}
	if (!hidden && !most_of_one)
		return snapshot_counter(snapshot, SF_COUNT_OTHER_FLOWS) >=
		       SF_MIN_SAMPLES;
	return hidden >= SF_MIN_SAMPLES &&
	       (double)hidden_ns >= LEAST_HEADLINE_WEIGHT * (double)top_ns;
}

static const struct backlog *own_backlog(const struct snapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->nr_backlogs; i++)
		if (!snapshot->backlogs[i].role->is_housekeeping)
			return &snapshot->backlogs[i];
	return NULL;
}

static void note_losses(struct runs *runs, const struct snapshot *snapshot)
{
	bool any = false;

	for (size_t i = 0; i < snapshot->nr_counters; i++) {
		const struct counter *counter = &snapshot->counters[i];

		if (!counter_is_loss(counter) || !counter->stats->value)
			continue;
		any = true;
		if (!pairs_get(&runs->losses, counter->name, NULL))
			pairs_push(&runs->losses, counter->name, "");
	}
	runs->nr_lossy += any;
	runs->nr_gappy += has_gap(snapshot);
}

static void admit(struct runs *runs, struct recording *recording,
		  const char *path, __u64 print)
{
	char *undominated = why_no_path_dominates(&recording->snapshot);
	const struct backlog *backlog = own_backlog(&recording->snapshot);

	if (undominated) {
		free(runs->undominated);
		runs->undominated = undominated;
	} else {
		runs->nr_dominated++;
	}
	if (backlog || recording->snapshot.begin->missing_links) {
		runs->nr_backlogged++;
		runs->backlog.size = 0;
		if (backlog)
			phrase_backlog(&runs->backlog, backlog);
		else
			buffer_printf(
				&runs->backlog,
				"there may be one, since its kernel lacks a hook for messages");
	}
	note_losses(runs, &recording->snapshot);
	*ARRAY_PUSH(runs->items, runs->count) =
		(struct run){ path, text_escape(path), recording->info, print };
	recording->info = (struct pairs){};
}

static void widen(struct time_range *range, __u64 ns, bool is_first)
{
	if (is_first || ns < range->least_ns)
		range->least_ns = ns;
	if (ns > range->most_ns)
		range->most_ns = ns;
}

/* The first figure of one known benchmark is not the first of another. */
static const struct pairs *figures_of(const struct comparison *comparison,
				      const struct pairs *info)
{
	const struct runs *first = &comparison->sides[BEFORE];
	static const struct pairs none;

	return first->count && strcmp(metrics_benchmark(&first->items->info),
				      metrics_benchmark(info)) != 0 ?
		       &none :
		       info;
}

static int take(struct comparison *comparison, enum side side,
		struct recording *recording, const char *path)
{
	struct runs *runs = &comparison->sides[side];
	__u64 print = fingerprint(&recording->snapshot);
	const struct run *same = find_run(&comparison->sides[!side], print);
	double own_figures[MAX_METRICS];
	char *flaw;

	if (same)
		return fail(
			"%s is the same run as %s on the other side; give each side runs of its own",
			path, same->source);
	flaw = why_run_failed(recording);
	runs->nr_failed += !!flaw;
	/* A run that counted twice would make the noise seem smaller. */
	same = flaw ? NULL : find_run(runs, print);
	if (same)
		flaw = xasprintf("it is the same run as %s", same->path);
	if (flaw) {
		char *safe = text_escape(path);

		lines_add(&comparison->warnings, "%s is left out: %s.", safe,
			  flaw);
		set_error("%s cannot be compared: %s", path, flaw);
		free(safe);
		free(flaw);
		return 0;
	}
	if (check_options(comparison, recording, path))
		return -1;
	if (own_figures_take(&comparison->figures,
			     figures_of(comparison, &recording->info),
			     own_figures))
		return fail("%s cannot be compared: %s", path, last_error());
	comparison_collect(comparison, side, recording, own_figures);
	runs->nr_deciding += snapshot_has_decisions(&recording->snapshot);
	widen(&runs->since,
	      recording_bound_ns(recording, recording->range.first),
	      !runs->count);
	widen(&runs->until, recording_bound_ns(recording, recording->range.end),
	      !runs->count);
	admit(runs, recording, path, print);
	return 0;
}

static int read_side(struct comparison *comparison, enum side side,
		     const struct comparison_request *request)
{
	comparison->sides[side].nr_failed = request->nr_failed[side];
	for (size_t i = 0; i < request->nr_paths[side]; i++) {
		const char *path = request->paths[side][i];
		struct recording recording = {};
		int result =
			recording_read(&recording, path, &request->window) ?:
				take(comparison, side, &recording, path);

		recording_free(&recording);
		if (result)
			return -1;
	}
	if (!comparison->sides[side].count)
		return fail(
			"%s, and no run of its side is left; record it again",
			last_error());
	return 0;
}

int comparison_make(struct comparison *comparison,
		    const struct comparison_request *request)
{
	*comparison = (struct comparison){ .window = request->window };
	if (read_side(comparison, BEFORE, request) ||
	    read_side(comparison, AFTER, request) ||
	    own_figures_direct(&comparison->figures,
			       &comparison->sides[BEFORE].items[0].info,
			       &request->better))
		return -1;
	comparison_name_sides(comparison);
	comparison_judge(comparison, request->nr_comparisons);
	accounts_finish(comparison);
	comparison->explained = explained_measure(comparison);
	comparison_decide(comparison);
	comparison_annotate(comparison);
	return 0;
}

void comparison_free(struct comparison *comparison)
{
	for (int side = 0; side < NR_SIDES; side++) {
		struct runs *runs = &comparison->sides[side];

		for (size_t i = 0; i < runs->count; i++) {
			free(runs->items[i].path);
			pairs_free(&runs->items[i].info);
		}
		free(runs->items);
		free(runs->name);
		free(runs->undominated);
		buffer_free(&runs->backlog);
		pairs_free(&runs->losses);
	}
	pairs_free(&comparison->options);
	rows_free(&comparison->rows);
	accounts_free(&comparison->accounts);
	free(comparison->why_not_flows);
	own_figures_free(&comparison->figures);
	free(comparison->verdict_level);
	free(comparison->major_level);
	free(comparison->minor_level);
	free(comparison->plain_level);
	lines_free(&comparison->changed);
	lines_free(&comparison->warnings);
}
