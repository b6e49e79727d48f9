// SPDX-License-Identifier: GPL-2.0
/* The slowest flows of the text report, each as a timeline. */
#include <stdio.h>
#include <string.h>

#include "analysis/phrases.h"
#include "views/report/sections.h"
#include "views/report/table.h"

#define DEFAULT_SAMPLES 5
#define TIMELINE_WIDTH 24

static size_t column_at(__u64 ns, __u64 total_ns)
{
	if (ns >= total_ns)
		return TIMELINE_WIDTH;
	return (size_t)((double)ns / (double)total_ns * TIMELINE_WIDTH);
}

/* Only sums are kept, so all of a hop's waiting is drawn before its running. */
static void add_bar(struct table *table, const struct sf_worst_hop *hop,
		    __u64 start_ns, __u64 total_ns)
{
	__u64 waited_ns =
		total_of_states(hop->state_ns) - hop->state_ns[SF_RUN];
	size_t from = column_at(start_ns, total_ns);
	size_t runs = column_at(start_ns + waited_ns, total_ns);
	size_t to =
		column_at(start_ns + total_of_states(hop->state_ns), total_ns);
	char bar[TIMELINE_WIDTH + 1] = "";

	memset(bar, ' ', TIMELINE_WIDTH);
	for (size_t i = from; i < to; i++)
		bar[i] = i < runs ? '.' : '#';
	if (from >= to)
		bar[from - (from == TIMELINE_WIDTH)] = '|';
	table_text(table, bar);
}

static void print_timeline(const struct sample *sample)
{
	static const struct column columns[] = {
		{ "hop", COLUMN_NAME },
		{ "thread", COLUMN_FIGURE },
		{ "CPU", COLUMN_FIGURE },
		{ "woken at", COLUMN_FIGURE },
		{ "waited", COLUMN_FIGURE },
		{ "ran", COLUMN_FIGURE },
		{ ". waits  # runs", COLUMN_FIGURE },
		{},
	};
	const struct sf_worst_record *stats = sample->stats;
	struct table table;
	__u64 start_ns = 0;

	table_start(&table, columns);
	for (__u32 i = stats->kind != SF_FLOW_LOOP; i < stats->nr_hops; i++) {
		const struct sf_worst_hop *hop = &stats->hops[i];
		char text[16];

		table_text(&table, sample->roles[i]->name);
		snprintf(text, sizeof(text), "%u", hop->tid);
		table_text(&table, text);
		snprintf(text, sizeof(text), "%s%u", hop->migrated ? "to " : "",
			 hop->cpu);
		table_text(&table, text);
		table_figure(&table, format_time(start_ns));
		table_figure(&table,
			     format_time(total_of_states(hop->state_ns) -
					 hop->state_ns[SF_RUN]));
		table_figure(&table, format_time(hop->state_ns[SF_RUN]));
		add_bar(&table, hop, start_ns, stats->total_ns);
		start_ns += total_of_states(hop->state_ns);
	}
	table_finish(&table);
}

static void print_sample(const struct snapshot *snapshot,
			 const struct sample *sample)
{
	const struct sf_worst_record *stats = sample->stats;
	struct buffer text = {};

	phrase_sample_path(&text, sample);
	putchar('\n');
	print_line("%s   (%s)", text.data, flow_kind_phrases[stats->kind]);
	text.size = 0;
	buffer_printf(&text, "%s, until %s into the run (%llu.%06llu)",
		      format_time(stats->total_ns).text,
		      format_time(stats->end_ns - snapshot->origin_ns).text,
		      stats->end_ns / NS_PER_S,
		      stats->end_ns % NS_PER_S / 1000);
	if (stats->path_count > 1)
		buffer_printf(&text, "; the median of %s is %s",
			      format_count(stats->path_count).text,
			      format_time(stats->path_p50_ns).text);
	print_line("  %s", text.data);
	print_timeline(sample);
	text.size = 0;
	phrase_sample(&text, sample);
	print_line("  %s.", text.data);
	buffer_free(&text);
}

void print_trigger(const struct snapshot *snapshot)
{
	if (!snapshot->trigger.stats)
		return;
	putchar('\n');
	print_line(
		"This flow took over %s, and froze the ftrace buffer. Writing 1 to tracing_on thaws it.",
		pairs_get(&snapshot->options, "stop_above", "?"));
	print_sample(snapshot, &snapshot->trigger);
}

void print_worst(const struct view *view)
{
	const struct snapshot *snapshot = view->snapshot;
	size_t shown = rows_shown(view, snapshot->nr_worst, DEFAULT_SAMPLES);

	puts(shown ? "\nThe slowest flows. Those of paths with under 20 samples come last." :
		     "\nNo flow was kept whole.");
	for (size_t i = 0; i < shown; i++)
		print_sample(snapshot, &snapshot->worst[i]);
	print_left_out(snapshot->nr_worst, shown, "flow");
}
