// SPDX-License-Identifier: GPL-2.0
/* The slowest flows of the text report, each as a timeline. */
#include <stdio.h>
#include <string.h>

#include "analysis/phrases.h"
#include "views/report/sections.h"
#include "views/report/table.h"

#define DEFAULT_SAMPLES 5
#define TIMELINE_WIDTH 24
#define CPU_WIDTH 64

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

/* Draws a moment: each role gets a letter, in the order in which it is first met. */
struct painter {
	const struct snapshot *snapshot;
	const struct sf_moment_record *moment;
	double from_ns, column_ns;
	__u32 roles[26];
	size_t nr_roles;
};

static char letter_of(struct painter *painter, __u32 role)
{
	size_t at = 0;

	if (role == SF_ROLE_IDLE)
		return '.';
	while (at < painter->nr_roles && painter->roles[at] != role)
		at++;
	if (at == ARRAY_SIZE(painter->roles))
		return '?';
	if (at == painter->nr_roles)
		painter->roles[painter->nr_roles++] = role;
	return (char)('a' + at);
}

/* A column shows who ran in the middle of its time. */
static void print_cpu(struct painter *painter, __u32 cpu)
{
	const struct sf_moment_record *moment = painter->moment;
	char row[CPU_WIDTH + 1] = "";

	memset(row, ' ', CPU_WIDTH);
	for (size_t column = 0; column < CPU_WIDTH; column++) {
		double at_ns = painter->from_ns +
			       ((double)column + 0.5) * painter->column_ns;

		for (__u32 i = 0; i < moment->nr_slices; i++) {
			const struct sf_moment_slice *slice =
				&moment->slices[i];

			if (slice->cpu == cpu &&
			    (double)slice->start_ns <= at_ns &&
			    at_ns < (double)(slice->start_ns + slice->ns))
				row[column] = letter_of(painter, slice->role);
		}
	}
	printf("  CPU %-4u %s\n", cpu, row);
}

static void print_letters(const struct painter *painter)
{
	struct buffer text = {};

	buffer_printf(&text, "Each column is %s: . idle",
		      format_time((__u64)painter->column_ns).text);
	for (size_t at = 0; at < painter->nr_roles; at++) {
		buffer_printf(&text, ", %c ", (char)('a' + at));
		phrase_name(&text,
			    snapshot_role(painter->snapshot, painter->roles[at])
				    ->name);
	}
	print_line("  %s.", text.data);
	buffer_free(&text);
}

static void print_moment(const struct snapshot *snapshot,
			 const struct sample *sample)
{
	const struct sf_moment_record *moment = sample->moment;
	struct painter painter = { .snapshot = snapshot, .moment = moment };
	__u64 from_ns = moment->end_ns - sample->stats->total_ns, span_ns;
	char flow[CPU_WIDTH + 1] = "";

	for (__u32 i = 0; i < moment->nr_slices; i++)
		if (moment->slices[i].start_ns < from_ns)
			from_ns = moment->slices[i].start_ns;
	span_ns = moment->end_ns - from_ns;
	painter.from_ns = (double)from_ns;
	painter.column_ns = (double)span_ns / CPU_WIDTH;
	for (size_t column = 0; column < CPU_WIDTH; column++)
		flow[column] = ((double)(CPU_WIDTH - column) - 0.5) *
						       painter.column_ns >
					       (double)sample->stats->total_ns ?
				       ' ' :
				       '=';
	printf("  the flow %s\n", flow);
	for (__u32 i = 0; i < moment->nr_slices; i++)
		if (!i || moment->slices[i].cpu != moment->slices[i - 1].cpu)
			print_cpu(&painter, moment->slices[i].cpu);
	print_letters(&painter);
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
	if (sample->moment)
		buffer_printf(&text, "; %s scheduler delay",
			      format_time(sample->moment->delay_ns).text);
	print_line("  %s", text.data);
	print_timeline(sample);
	if (sample->moment && sample->moment->nr_slices)
		print_moment(snapshot, sample);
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
	bool by_delay = view->options->by_delay;
	const struct samples *list = by_delay ? &snapshot->most_delayed :
						&snapshot->worst;
	size_t shown = rows_shown(view, list->count, DEFAULT_SAMPLES);

	if (shown)
		printf("\nThe %s flows. Those of paths with under 20 samples come last.\n",
		       by_delay ? "most delayed" : "slowest");
	else
		puts("\nNo flow was kept whole.");
	for (size_t i = 0; i < shown; i++)
		print_sample(snapshot, &list->items[i]);
	print_left_out(list->count, shown, "flow");
}
