// SPDX-License-Identifier: GPL-2.0
/* The roles, edges and culprits of the text report. */
#include <stdio.h>

#include "report/sections.h"
#include "report/table.h"

static bool any_probe_time(const struct snapshot *snapshot, size_t shown)
{
	for (size_t i = 0; i < shown; i++)
		if (snapshot->traced[i].role->stats->state_ns[SF_PROBE])
			return true;
	return false;
}

static void print_role_states(const struct view *view, size_t shown)
{
	static const enum sf_state order[] = {
		SF_WAKING, SF_QUEUE, SF_PREEMPT, SF_THROTTLE,
		SF_YIELD,  SF_PROBE, SF_RUN,	 SF_SLEEP,
	};
	struct column columns[SF_NR_STATES + 3] = {
		{ "role", COLUMN_NAME },
		{ "delay", COLUMN_FIGURE },
	};
	enum sf_state states[SF_NR_STATES];
	size_t nr_states = 0;
	struct table table;

	for (size_t i = 0; i < ARRAY_SIZE(order); i++) {
		if (!snapshot_measures(view->snapshot, order[i]) ||
		    (order[i] == SF_PROBE &&
		     !any_probe_time(view->snapshot, shown)))
			continue;
		columns[2 + nr_states].title = state_names[order[i]];
		states[nr_states++] = order[i];
	}
	table_start(&table, columns);
	for (size_t i = 0; i < shown; i++) {
		const struct role *role = view->snapshot->traced[i].role;
		const __u64 *state_ns = role->stats->state_ns;

		table_text(&table, role->name);
		table_figure(&table, format_time(sf_delay_ns(state_ns)));
		for (size_t j = 0; j < nr_states; j++)
			table_figure(&table, format_time(state_ns[states[j]]));
	}
	table_finish(&table);
}

static void print_unavailable_states(const struct snapshot *snapshot)
{
	struct buffer names = {};

	for (int state = 0; state < SF_NR_STATES; state++)
		if (!snapshot_measures(snapshot, state))
			buffer_printf(&names, "%s%s", names.size ? ", " : "",
				      state_names[state]);
	if (names.size)
		print_line("  Unavailable in this recording: %s.", names.data);
	buffer_free(&names);
}

static void print_role_switches(const struct view *view, size_t shown)
{
	static const struct column columns[] = {
		{ "role", COLUMN_NAME },
		{ "switches", COLUMN_FIGURE },
		{ "preemptions", COLUMN_FIGURE },
		{ "migrations", COLUMN_FIGURE },
		{ "mean run", COLUMN_FIGURE },
		{ "wakeup median", COLUMN_FIGURE },
		{ "wakeup p99", COLUMN_FIGURE },
		{},
	};
	struct table table;

	table_start(&table, columns);
	for (size_t i = 0; i < shown; i++) {
		const struct role *role = view->snapshot->traced[i].role;
		const struct sf_hist_record *runs = role->hists[SF_HIST_RUN];
		const struct sf_hist_record *wakeups =
			role->hists[SF_HIST_WAKEUP];

		table_text(&table, role->name);
		table_figure(&table, format_count(role->stats->switches));
		table_figure(&table, format_count(role->stats->preemptions));
		table_figure(&table, format_count(role->stats->migrations));
		table_figure(&table, format_mean(runs->sum_ns, runs->count));
		table_figure(&table, format_percentile(wakeups, 50));
		table_figure(&table, format_percentile(wakeups, 99));
	}
	table_finish(&table);
}

void print_roles(const struct view *view)
{
	const struct snapshot *snapshot = view->snapshot;
	size_t shown = rows_shown(view, snapshot->nr_traced, DEFAULT_ROWS);

	if (!shown)
		return;
	puts("\nRoles, by scheduler delay (times are sums over their tasks)");
	print_role_states(view, shown);
	print_unavailable_states(snapshot);
	putchar('\n');
	print_role_switches(view, shown);
	print_left_out(snapshot->nr_traced, shown, "role");

	for (size_t i = 0; view->options->histograms && i < shown; i++) {
		const struct role *role = snapshot->traced[i].role;

		for (int id = 0; id < NR_ROLE_HISTS; id++)
			print_histogram(role->name, role->hists[id]);
	}
}

void print_edges(const struct view *view)
{
	static const struct column columns[] = {
		{ "waker", COLUMN_NAME },
		{ "wakee", COLUMN_NAME },
		{ "wakeups", COLUMN_FIGURE },
		{ "latency", COLUMN_FIGURE },
		{ "mean latency", COLUMN_FIGURE },
		{ "mean sleep", COLUMN_FIGURE },
		{ "handbacks", COLUMN_FIGURE },
		{},
	};
	const struct snapshot *snapshot = view->snapshot;
	size_t shown = rows_shown(view, snapshot->nr_edges, DEFAULT_ROWS);
	struct table table;

	if (!shown)
		return;
	puts("\nEdges, by wakeup latency");
	table_start(&table, columns);
	for (size_t i = 0; i < shown; i++) {
		const struct edge *edge = &snapshot->edges[i];
		const struct sf_edge_record *sums = edge->stats;
		__u64 latency_ns = sums->waking_ns + sums->queue_ns;

		table_text(&table, edge->waker->name);
		table_text(&table, edge->wakee->name);
		table_figure(&table, format_count(sums->count));
		table_figure(&table, format_time(latency_ns));
		table_figure(&table, format_mean(latency_ns, sums->count));
		table_figure(&table, format_mean(sums->sleep_ns, sums->count));
		table_figure(&table, format_count(sums->handbacks));
	}
	table_finish(&table);
	print_left_out(snapshot->nr_edges, shown, "edge");
}

static void add_culprit(struct table *table, const struct culprit *culprit)
{
	table_text(table, culprit->victim->name);
	table_text(table, culprit->holder->name);
	table_figure(table, format_time(culprit->total_ns));
	table_figure(table, format_share(culprit->total_ns,
					 role_waited_ns(culprit->victim)));
	for (int wait = 0; wait < SF_NR_WAITS; wait++)
		table_figure(table, format_time(culprit->wait_ns[wait]));
}

void print_culprits(const struct view *view)
{
	static const struct column columns[] = {
		{ "victim", COLUMN_NAME },
		{ "culprit", COLUMN_NAME },
		{ "waited", COLUMN_FIGURE },
		{ "of its waits", COLUMN_FIGURE },
		{ "woken", COLUMN_FIGURE },
		{ "preempted", COLUMN_FIGURE },
		{ "yielding", COLUMN_FIGURE },
		{},
	};
	const struct snapshot *snapshot = view->snapshot;
	size_t shown = rows_shown(view, snapshot->nr_culprits, DEFAULT_ROWS);
	struct table table;

	if (!shown)
		return;
	puts("\nCulprits: who held the CPU while a role waited for it");
	table_start(&table, columns);
	for (size_t i = 0; i < shown; i++)
		add_culprit(&table, &snapshot->culprits[i]);
	table_finish(&table);
	print_left_out(snapshot->nr_culprits, shown, "pair");
}

void print_still_waiting(const struct view *view)
{
	static const struct column columns[] = {
		{ "role", COLUMN_NAME },
		{ "tasks", COLUMN_FIGURE },
		{ "waited so far", COLUMN_FIGURE },
		{},
	};
	const struct snapshot *snapshot = view->snapshot;
	size_t limit = rows_shown(view, ALL_ROWS, DEFAULT_ROWS);
	struct table table;
	size_t count = 0;

	for (size_t i = 0; i < snapshot->nr_traced; i++) {
		const struct role *role = snapshot->traced[i].role;

		if (!role->stats->still_waiting || count++ >= limit)
			continue;
		if (count == 1) {
			puts("\nStill waiting for a CPU at the end");
			table_start(&table, columns);
		}
		table_text(&table, role->name);
		table_figure(&table, format_count(role->stats->still_waiting));
		table_figure(&table,
			     format_time(role->stats->still_waiting_ns));
	}
	if (count)
		table_finish(&table);
	print_left_out(count, limit, "role");
}
