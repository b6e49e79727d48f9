// SPDX-License-Identifier: GPL-2.0
/* The flows of the text report, hop by hop. */
#include <stdio.h>
#include <stdlib.h>

#include "analysis/phrases.h"
#include "views/report/sections.h"
#include "views/report/table.h"

static void add_mostly(struct table *table, const struct flow *flow, size_t hop,
		       enum flow_part part)
{
	struct buffer text = {};

	phrase_hop(&text, flow, hop, part);
	table_text(table, text.data);
	buffer_free(&text);
}

static void print_causes(const struct flow *flow, enum flow_part part)
{
	struct lines causes = phrase_causes(flow, part);

	for (size_t i = 0; i < causes.count; i++)
		print_line("    %s", causes.items[i]);
	lines_free(&causes);
}

static void print_hops(const struct flow *flow, enum flow_part part)
{
	static const struct {
		enum sf_state state;
		const char *title;
	} extras[] = {
		{ SF_BACKLOG, "backlog" }, { SF_DEVICE, " device" },
		{ SF_BLOCKED, "blocked" }, { SF_LATE, "   late" },
		{ SF_PROBE, "  probe" },
	};
	struct column columns[5 + ARRAY_SIZE(extras)] = {
		{ "hop", COLUMN_NAME },
		{ "    run", COLUMN_FIGURE },
		{ "  delay", COLUMN_FIGURE },
	};
	bool has_origin = flow->stats->kind != SF_FLOW_LOOP &&
			  flow->nr_hops > 1;
	__u64 count = flow->count[part];
	size_t nr_columns = 3;
	struct table table;

	for (size_t i = 0; i < ARRAY_SIZE(extras); i++)
		if (flow->state_ns[part][extras[i].state])
			columns[nr_columns++] =
				(struct column){ extras[i].title,
						 COLUMN_FIGURE };
	columns[nr_columns] = (struct column){ "mostly", COLUMN_PROSE };
	table_start(&table, columns);
	for (size_t hop = has_origin; hop < flow->nr_hops; hop++) {
		const __u64 *state_ns = flow->hops[hop].state_ns[part];

		table_text(&table, flow->hops[hop].role->name);
		table_figure(&table, format_mean(state_ns[SF_RUN], count));
		table_figure(&table, format_mean(sf_delay_ns(state_ns), count));
		for (size_t i = 0; i < ARRAY_SIZE(extras); i++)
			if (flow->state_ns[part][extras[i].state])
				table_figure(
					&table,
					format_mean(state_ns[extras[i].state],
						    count));
		add_mostly(&table, flow, hop, part);
	}
	table_finish(&table);
	print_causes(flow, part);
}

static void print_backlogs(const struct snapshot *snapshot,
			   const struct flow *flow)
{
	struct lines backlogs = phrase_backlogs(snapshot, flow);

	for (size_t i = 0; i < backlogs.count; i++)
		print_line(
			"  Backlog: %s. Work waits longer than this flow shows.",
			backlogs.items[i]);
	lines_free(&backlogs);
}

static void print_hop_rows(const struct view *view, enum sf_table_id id,
			   const struct entries *rows)
{
	struct listing listing;

	listing_make(&listing, view->snapshot, id, rows, (struct choice){},
		     SF_IN_TEXT);
	if (rows->count)
		print_listing(&listing, rows->count);
	listing_free(&listing);
}

static void print_migrated(const struct view *view, const struct flow *flow)
{
	const struct sf_migrated_record *migrated = flow->migrated;
	__u64 others = flow->stats->count - migrated->count;

	if (!migrated->count || migrated->count > flow->stats->count)
		return;
	print_line(
		"  %s migrated, with a mean of %s; %s did not, with a mean of %s",
		format_count(migrated->count).text,
		format_mean(migrated->total_ns, migrated->count).text,
		format_count(others).text,
		format_mean(flow->stats->total_ns - migrated->total_ns, others)
			.text);
	/* They are many on a large machine, and the roles' come further down. */
	if (view->options->max_rows == ALL_ROWS) {
		print_hop_rows(view, SF_TABLE_MIGRATIONS, &flow->moves);
		print_hop_rows(view, SF_TABLE_CPU_PAIRS, &flow->pairs);
	}
}

static void print_flow(const struct view *view, const struct flow *flow)
{
	const struct sf_flow_record *stats = flow->stats;
	struct buffer text = {};

	phrase_path(&text, flow);
	putchar('\n');
	print_line("%s   (%s)", text.data, flow_kind_phrases[stats->kind]);

	text.size = 0;
	buffer_printf(&text, "%s flow%s   median %s   p99 %s",
		      format_count(stats->count).text, plural(stats->count),
		      format_percentile(flow->hist, 50).text,
		      format_percentile(flow->hist, 99).text);
	if (stats->longest_ns)
		buffer_printf(&text, "   max %s",
			      format_time(stats->longest_ns).text);
	buffer_printf(&text, "   %s scheduler delay",
		      format_share(flow_delay_ns(flow, ALL_SAMPLES),
				   stats->total_ns)
			      .text);
	print_line("  %s", text.data);
	text.size = 0;
	phrase_first_wakeup(&text, flow);
	if (text.size)
		print_line("  %s", text.data);
	if (flow->most_in_other && flow->nr_hops > 1)
		print_line(
			"  Up to %s more can be in (other), since it had no room for a time.",
			format_count(flow->most_in_other).text);
	else if (flow->most_in_other)
		print_line(
			"  All that found no room. No one path has over %s of these.",
			format_count(flow->most_in_other).text);
	buffer_free(&text);

	print_backlogs(view->snapshot, flow);
	print_hops(flow, ALL_SAMPLES);
	if (view->options->max_rows == ALL_ROWS)
		print_hop_rows(view, SF_TABLE_QUEUES, &flow->queues);
	print_migrated(view, flow);
	if (flow->count[TAIL]) {
		print_line(
			"  the slowest 1%%: %s flow%s   mean %s   %s scheduler delay",
			format_count(flow->count[TAIL]).text,
			plural(flow->count[TAIL]),
			format_mean(flow->total_ns[TAIL], flow->count[TAIL])
				.text,
			format_share(flow_delay_ns(flow, TAIL),
				     flow->total_ns[TAIL])
				.text);
		print_hops(flow, TAIL);
	}
	if (view->options->histograms)
		print_histogram("this path", flow->hist);
}

void print_flows(const struct view *view)
{
	const struct snapshot *snapshot = view->snapshot;
	size_t shown = rows_shown(view, snapshot->nr_flows,
				  view->is_brief ? 1 : DEFAULT_FLOWS);

	if (!shown)
		return;
	if (!view->is_brief)
		puts("\nFlows, by total time");
	for (size_t i = 0; i < shown; i++)
		print_flow(view, &snapshot->flows[i]);
	if (!view->is_brief) {
		putchar('\n');
		print_left_out(snapshot->nr_flows, shown, "path");
	}
	puts("  The times of a hop are means. A culprit's share is of the hop's waits of that kind.");
	if (!snapshot->begin->links)
		puts("  These flows follow wakeups, and a busy task is not woken: their times leave out any backlog.");
	for (int kind = 0; snapshot->begin->links && kind < SF_NR_CHANNEL_KINDS;
	     kind++)
		if (snapshot->begin->missing_links >> kind & 1)
			print_line(
				"  This kernel has no hook for %s messages. A flow over them is only a lower bound.",
				channel_kind_names[kind]);
	if (snapshot_counter(snapshot, SF_COUNT_UNSAMPLED))
		puts("  Under load only a random part of the messages was followed, so counts are estimates.");
}
