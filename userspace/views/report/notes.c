// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "analysis/phrases.h"
#include "reader/recording/metrics.h"
#include "util/text.h"
#include "util/units.h"
#include "views/report/notes.h"

#define COMMAND_WIDTH (LINE_WIDTH - sizeof("Command:"))
#define VERB_LENGTH 6

/* Returns the length of the option's name, if @text begins to tell how to set it. */
static size_t find_advice(const char *text, const char **option)
{
	static const char *const names[] = { "culprit_min", "max_tasks",
					     "memory",	    "profile",
					     "stack_rate",  "table_wait" };

	if (strncmp(text, "raise ", VERB_LENGTH) != 0 &&
	    strncmp(text, "lower ", VERB_LENGTH) != 0)
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		*option = names[i];
		if (!strncmp(text + VERB_LENGTH, *option, strlen(*option)))
			return strlen(*option);
	}
	return 0;
}

char *cure_with_flags(const char *text, const struct pairs *options)
{
	struct buffer cure = {};

	buffer_extend(&cure, 0);
	while (*text) {
		const char *option, *value;
		size_t length = find_advice(text, &option);

		if (!length) {
			buffer_append(&cure, text++, 1);
			continue;
		}
		buffer_printf(&cure, "%.*s--", VERB_LENGTH, text);
		for (size_t i = 0; i < length; i++)
			buffer_append(&cure,
				      option[i] == '_' ? "-" : &option[i], 1);
		value = pairs_get(options, option, NULL);
		if (value)
			buffer_printf(&cure, " from %s", value);
		text += VERB_LENGTH + length;
	}
	return cure.data;
}

void note_module_losses(struct lines *notes, const struct snapshot *snapshot)
{
	static const char *const meanings[] = { SF_COUNTERS(SF_AS_HELP) };

	for (size_t i = 0; i < snapshot->nr_counters; i++) {
		const struct counter *counter = &snapshot->counters[i];
		__u32 id = counter->stats->id;
		char *meaning;

		if (!counter_is_loss(counter) || !counter->stats->value)
			continue;
		meaning = cure_with_flags(
			id < SF_NR_COUNTERS ?
				meanings[id] :
				"of what a newer schedflow can explain",
			&snapshot->options);
		lines_add(notes, "%s: %s %s", counter->name,
			  format_count(counter->stats->value).text, meaning);
		free(meaning);
	}
}

void note_all_losses(struct lines *notes, const struct recording *recording)
{
	__u64 lost_events = recording_lost_events(recording);
	__u64 unnamed = recording_unnamed_files(recording);

	note_module_losses(notes, &recording->snapshot);
	if (unnamed)
		lines_add(
			notes,
			"unnamed_files: %s file%s whose frames show as offsets; record said why",
			format_count(unnamed).text, plural(unnamed));
	if (lost_events)
		lines_add(
			notes,
			"live_events: %s slow flows or waits, on which no total depends; %s",
			format_count(lost_events).text,
			recording->tally.head.type ?
				"raise --slow or --ring-size" :
				"only BPF carries them");
}

static void note_command(struct lines *notes, const struct pairs *info)
{
	const char *workload = pairs_get(info, "workload", NULL);
	const char *status = pairs_get(info, "exit_status", "0");
	const char *stopped_by = pairs_get(info, "stopped_by", "exit");
	char *brief;

	if (!workload)
		return;
	brief = text_elide(workload, COMMAND_WIDTH);
	if (strcmp(stopped_by, "exit") != 0)
		lines_add(notes, "Command: %s  (stopped by %s)", brief,
			  stopped_by);
	else if (strcmp(status, "0") != 0)
		lines_add(notes, "Command: %s  (exit status %s)", brief,
			  status);
	else
		lines_add(notes, "Command: %s", brief);
	free(brief);
}

static void note_window(struct lines *notes, const struct recording *recording)
{
	const struct interval_range *range = &recording->range;

	lines_add(
		notes, "Window: from %s to %s, of %s.%s",
		format_time(recording_bound_ns(recording, range->first)).text,
		format_time(recording_bound_ns(recording, range->end)).text,
		format_time(
			recording_bound_ns(recording, recording->nr_snapshots))
			.text,
		range->first ?
			" The split of the slowest 1% is unavailable. The slowest flows and backlogs are judged from the start." :
			"");
}

void note_run(struct lines *notes, const struct recording *recording)
{
	char *metrics = metrics_summary(&recording->info);
	const char *changed = pairs_get(&recording->info, "changed", NULL);
	bool is_window = recording_is_window(recording);

	note_command(notes, &recording->info);
	if (metrics)
		lines_add(notes, "Its own figure%s%s: %s",
			  plural(metrics_count(&recording->info)),
			  is_window ? ", of the whole run" : "", metrics);
	free(metrics);
	if (changed)
		lines_add(notes,
			  "Warning: the conditions changed during the run: %s",
			  changed);
	if (is_window)
		note_window(notes, recording);
}

static void note_top_flow(struct lines *notes, const struct flow *flow)
{
	__u64 total_ns = flow->total_ns[ALL_SAMPLES], most_ns = 0;
	struct buffer text = {};
	size_t longest = 0;

	for (size_t i = 0; i < flow->nr_hops; i++) {
		__u64 ns = total_of_states(flow->hops[i].state_ns[ALL_SAMPLES]);

		if (ns > most_ns) {
			most_ns = ns;
			longest = i;
		}
	}
	phrase_path(&text, flow);
	lines_add(
		notes,
		"%s takes %s on average, and %s of that is scheduler delay.",
		text.data, format_mean(total_ns, flow->count[ALL_SAMPLES]).text,
		format_share(flow_delay_ns(flow, ALL_SAMPLES), total_ns).text);
	text.size = 0;
	phrase_name(&text, flow->hops[longest].role->name);
	buffer_printf(&text, ", with %s: mostly ",
		      format_mean(most_ns, flow->count[ALL_SAMPLES]).text);
	phrase_hop(&text, flow, longest, ALL_SAMPLES);
	lines_add(notes, "Its longest hop is %s.", text.data);
	buffer_free(&text);
}

static void note_top_role(struct lines *notes, const struct role *role)
{
	const __u64 *state_ns = role->stats->state_ns;
	struct buffer text = {};

	phrase_name(&text, role->name);
	lines_add(
		notes,
		"%s had the most scheduler delay: %s in all, beside %s of running.",
		text.data, format_time(sf_delay_ns(state_ns)).text,
		format_time(state_ns[SF_RUN]).text);
	text.size = 0;
	phrase_delay(&text, role);
	if (sf_delay_ns(state_ns))
		lines_add(notes, "It was mostly %s.", text.data);
	buffer_free(&text);
}

void note_finding(struct lines *notes, const struct snapshot *snapshot)
{
	char *reason = why_no_path_dominates(snapshot);

	if (!reason) {
		note_top_flow(notes, snapshot_top_flow(snapshot));
	} else if (snapshot->tables[SF_TABLE_ROLES].count) {
		note_top_role(notes,
			      snapshot->tables[SF_TABLE_ROLES].items->role);
		lines_add(notes, "No path dominates: %s.", reason);
	} else {
		lines_add(notes, "No traced task was seen.");
	}
	free(reason);
}
