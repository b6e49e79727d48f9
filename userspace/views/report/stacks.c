// SPDX-License-Identifier: GPL-2.0
/* The stacks of the text report: how good they are, by role, and by edge. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/counters/analysis.h"
#include "util/text.h"
#include "views/report/sections.h"
#include "views/report/stack_rows.h"
#include "views/report/table.h"

#define DEFAULT_ROLES 5
#define DEFAULT_EDGES 5
#define DEFAULT_STACKS 3
#define COUNTED_SAMPLES 100 /* with fewer, each row says how many it has */

static const char *const kind_titles[SF_NR_STACK_KINDS] = {
	[SF_STACK_CPU] = "on a CPU",	      [SF_STACK_SLEEP] = "asleep",
	[SF_STACK_WAKEUP] = "wakeup latency", [SF_STACK_PREEMPT] = "preempted",
	[SF_STACK_YIELD] = "yielding",	      [SF_STACK_EVENT] = "events",
};

static const char *const end_causes[SF_NR_STACK_ENDS] = {
	[SF_END_FRAME_POINTER] =
		"a step had only the frame pointer, so a caller may be missing; give that code unwind tables",
	[SF_END_TOO_DEEP] = "only the innermost frames are kept",
	[SF_END_NO_TABLE] =
		"code without .sframe or converted .eh_frame; record as root and without --no-convert, or build it with unwind tables or frame pointers",
	[SF_END_TABLE_PENDING] =
		"a table came too late; raise --table-wait, or run 'schedflow sframe --register' first",
	[SF_END_BAD_TABLE] =
		"the last frame's table is invalid, leads nowhere or needs a lost register; try 'schedflow sframe FILE'",
	[SF_END_UNREADABLE] =
		"the stack's memory could not be read, as when it is a file's or under userfaultfd",
	[SF_END_COMPAT] =
		"its frame pointers failed; build it with -fno-omit-frame-pointer",
	[SF_END_EXEC] = "an exec replaced the user part before it was walked",
	[SF_END_EXIT] = "the task ended before its user part was walked",
	[SF_END_STILL_WAITING] =
		"the task had not left the kernel when tracing stopped",
	[SF_END_KERNEL_ONLY] = "no walk of the user part could be queued",
};

/* The stacks of one role. */
struct group {
	struct stack *stacks;
	size_t count;
};

struct stacks_view {
	const struct view *view;
	struct group *groups; /* in the order of snapshot->roles */
	bool whole;
};

/* Rounds down, so that 100% means all. */
static struct figure format_fine_share(__u64 part, __u64 whole)
{
	struct figure figure = { "100%" };

	if (part < whole) {
		unsigned int tenths = (unsigned int)(1000.0L * part / whole);

		snprintf(figure.text, sizeof(figure.text), "%u.%u%%",
			 tenths / 10, tenths % 10);
	}
	return figure;
}

static void print_sources(const struct view *view)
{
	const struct snapshot *snapshot = view->snapshot;
	const struct pairs *options = &snapshot->options;
	const char *least = pairs_get(options, "stacks", "?");
	__u64 due = snapshot_counter(snapshot, SF_COUNT_STACK_REQUESTS);
	__u64 skipped = snapshot_counter(snapshot, SF_COUNT_STACKS_LIMITED);
	const char *unnamed =
		pairs_get(&view->recording->info, "unnamed_reason", NULL);

	if (snapshot_has_profile(snapshot))
		print_line("  Profile: %s, %s samples a second on each CPU.",
			   pairs_get(options, "profile_event", "?"),
			   pairs_get(options, "profile", "?"));
	if (snapshot_samples_event(snapshot))
		print_line(
			"  Samples of %s, %s. Each weighs the events since the last.",
			pairs_get(&view->recording->info, "sample_event", "?"),
			pairs_get(options, "sample_precision", "?"));
	if (!strcmp(least, "0"))
		puts("  Waits: of any length.");
	else if (snapshot_has_wait_stacks(snapshot))
		print_line("  Waits: those of %s or more.", least);
	if (skipped && skipped <= due)
		print_line(
			"  Sampled: %s of the stacks that were due. Times below omit the rest; raise --stack-rate.",
			format_fine_share(due - skipped, due).text);
	if (unnamed)
		print_line("  Offsets stand for names: %s.", unnamed);
}

static void print_ends(const struct stacks *stacks)
{
	static const struct column columns[] = {
		{ "the rest", COLUMN_NAME },
		{ "stacks", COLUMN_FIGURE },
		{ "why", COLUMN_PROSE },
		{},
	};
	__u64 complete = stacks->ends[SF_END_COMPLETE], total = 0;
	struct table table;

	for (int end = 0; end < SF_NR_STACK_ENDS; end++)
		total += stacks->ends[end];
	if (!total) {
		puts("  No stack was taken. Record for longer, or lower the MIN of --stacks.");
		return;
	}
	print_line("  Complete: %s of %s stack%s.",
		   format_fine_share(complete, total).text,
		   format_count(total).text, plural(total));
	if (complete == total)
		return;
	putchar('\n');
	table_start(&table, columns);
	for (int end = 0; end < SF_NR_STACK_ENDS; end++) {
		if (end == SF_END_COMPLETE || !stacks->ends[end])
			continue;
		table_text(&table, stack_end_names[end]);
		table_figure(&table, format_count(stacks->ends[end]));
		table_text(&table, end_causes[end]);
	}
	table_finish(&table);
}

static struct group *group_of(const struct stacks_view *shown,
			      const struct role *role)
{
	return &shown->groups[role - shown->view->snapshot->roles];
}

/* Without @peer, it takes the stacks of all peers. */
static struct stack_rows select_rows(const struct stacks_view *shown,
				     const struct role *role,
				     enum sf_stack_kind kind,
				     const struct role *peer)
{
	const struct group *group = group_of(shown, role);
	struct stack_rows rows = {};

	for (size_t i = 0; i < group->count; i++) {
		const struct stack *stack = &group->stacks[i];

		if (stack->kind == kind && (!peer || stack->peer == peer))
			stack_rows_add(&rows, stack,
				       shown->whole ? format_whole_stack :
						      format_brief_stack);
	}
	stack_rows_rank(&rows);
	return rows;
}

static struct figure format_weight(__u64 weight, enum sf_stack_kind kind)
{
	return kind == SF_STACK_EVENT ? format_count(weight) :
					format_time(weight);
}

static void print_row(const struct stacks_view *shown, const char *label,
		      enum sf_stack_kind kind, const struct stack_rows *rows,
		      size_t index)
{
	const struct stack_row *row = &rows->items[index];
	char *lines = xstrdup(row->text), *rest = lines;
	int column = printf("    %s%9s %4s  ", label,
			    format_weight(row->weight_ns, kind).text,
			    format_share(row->weight_ns, rows->weight_ns).text);

	if (rows->samples < COUNTED_SAMPLES)
		column += printf("%2llux  ", row->count);
	while (rest) {
		text_wrap(strsep(&rest, "\n"), column, column + 2);
		if (rest)
			printf("%*s", column, "");
	}
	if (shown->whole)
		putchar('\n');
	free(lines);
}

static void print_situations(const struct group *group, enum sf_stack_kind kind,
			     __u64 total)
{
	__u64 weights[SF_NR_SITUATIONS + 1] = {};
	struct buffer text = {};

	for (size_t i = 0; i < group->count; i++)
		if (group->stacks[i].kind == kind)
			weights[group->stacks[i].situation] +=
				group->stacks[i].weight_ns;
	for (int i = 0; i < SF_NR_SITUATIONS; i++)
		if (weights[1 + i])
			buffer_printf(&text, "%s%s %s", text.size ? ", " : "",
				      format_share(weights[1 + i], total).text,
				      situation_names[i]);
	if (text.size)
		print_line("      by situation: %s", text.data);
	buffer_free(&text);
}

static void print_kind(const struct stacks_view *shown, const struct role *role,
		       enum sf_stack_kind kind)
{
	struct stack_rows rows = select_rows(shown, role, kind, NULL);
	size_t count = rows_shown(shown->view, rows.count, DEFAULT_STACKS);
	const char *noun = kind == SF_STACK_CPU || kind == SF_STACK_EVENT ?
				   "sample" :
			   kind == SF_STACK_SLEEP ? "sleep" :
						    "wait";

	if (count) {
		printf("    %s: %s", kind_titles[kind],
		       format_weight(rows.weight_ns, kind).text);
		if (rows.samples < COUNTED_SAMPLES)
			printf(" in %llu %s%s", rows.samples, noun,
			       plural(rows.samples));
		if (count < rows.count)
			printf(", the top %zu of %s stacks", count,
			       format_count(rows.count).text);
		putchar('\n');
		print_situations(group_of(shown, role), kind, rows.weight_ns);
	}
	for (size_t i = 0; i < count; i++)
		print_row(shown, "", kind, &rows, i);
	stack_rows_free(&rows);
}

/* A waker's stack tells of another's sleep, and is shown with the edge. */
static bool has_own_stacks(const struct group *group)
{
	for (size_t i = 0; i < group->count; i++)
		if (group->stacks[i].kind != SF_STACK_WAKER)
			return true;
	return false;
}

/* Counts @role in *@count, and prints it if it is among the first. */
static void offer_role(const struct stacks_view *shown, const struct role *role,
		       size_t *count)
{
	if (!has_own_stacks(group_of(shown, role)) ||
	    ++*count > rows_shown(shown->view, ALL_ROWS, DEFAULT_ROLES))
		return;
	if (*count == 1)
		puts("\nStacks by role, innermost frame first (Nx: samples; [k]: kernel; (+N): more offsets in that file)");
	putchar('\n');
	print_line("  %s", role->name);
	for (int kind = 0; kind < SF_NR_STACK_KINDS; kind++)
		if (kind != SF_STACK_WAKER)
			print_kind(shown, role, kind);
}

static void print_by_role(const struct stacks_view *shown)
{
	const struct snapshot *snapshot = shown->view->snapshot;
	size_t count = 0;

	for_each_entry(entry, snapshot, SF_TABLE_ROLES)
		offer_role(shown, entry->role, &count);
	for (size_t i = 0; i < snapshot->nr_roles; i++)
		if (!snapshot->roles[i].stats)
			offer_role(shown, &snapshot->roles[i], &count);
	print_left_out(count, rows_shown(shown->view, count, DEFAULT_ROLES),
		       "role");
}

static bool flow_takes(const struct flow *flow, const struct entry *edge)
{
	size_t nr_edges = flow->nr_hops - (flow->stats->kind != SF_FLOW_LOOP);

	for (size_t i = 0; i < nr_edges; i++)
		if (flow->hops[i].role == edge->waker &&
		    flow->hops[(i + 1) % flow->nr_hops].role == edge->wakee)
			return true;
	return false;
}

static bool is_in_shown_flow(const struct view *view, const struct entry *edge)
{
	const struct snapshot *snapshot = view->snapshot;
	size_t count = rows_shown(view, snapshot->nr_flows, DEFAULT_FLOWS);

	for (size_t i = 0; i < count; i++)
		if (flow_takes(&snapshot->flows[i], edge))
			return true;
	return false;
}

/* Counts @edge if it has stacks. Prints the first, and those of shown flows. */
static void offer_edge(const struct stacks_view *shown,
		       const struct entry *edge, size_t *count, size_t *printed)
{
	struct stack_rows wakers =
		select_rows(shown, edge->waker, SF_STACK_WAKER, edge->wakee);
	struct stack_rows sleepers =
		select_rows(shown, edge->wakee, SF_STACK_SLEEP, edge->waker);

	if ((wakers.count || sleepers.count) &&
	    (++*count <= rows_shown(shown->view, ALL_ROWS, DEFAULT_EDGES) ||
	     is_in_shown_flow(shown->view, edge))) {
		if (!(*printed)++)
			puts("\nStacks by edge: the top one of each side, by the sleep that the wakeup ended\n"
			     "  They are the edge's, over all paths that take it. An interrupt has no stack.");
		putchar('\n');
		print_line("  %s > %s", edge->waker->name, edge->wakee->name);
		if (wakers.count)
			print_row(shown, "waker  ", SF_STACK_WAKER, &wakers, 0);
		if (sleepers.count)
			print_row(shown, "sleeper", SF_STACK_SLEEP, &sleepers,
				  0);
	}
	stack_rows_free(&wakers);
	stack_rows_free(&sleepers);
}

static void print_by_edge(const struct stacks_view *shown)
{
	const struct snapshot *snapshot = shown->view->snapshot;
	size_t count = 0, printed = 0;

	for (size_t i = 0; i < snapshot->tables[SF_TABLE_EDGES].count; i++)
		offer_edge(shown, &snapshot->tables[SF_TABLE_EDGES].items[i],
			   &count, &printed);
	print_left_out(count, printed, "edge");
}

void print_stacks(const struct view *view)
{
	const struct stacks *stacks = &view->recording->stacks;
	const struct snapshot *snapshot = view->snapshot;
	struct stacks_view shown = {
		.view = view,
		.whole = view->options->max_rows == ALL_ROWS,
	};

	if (!recording_has_stacks(view->recording))
		return;
	puts("\nStacks");
	print_sources(view);
	print_ends(stacks);

	shown.groups = must_have(
		calloc(snapshot->nr_roles + 1, sizeof(*shown.groups)));
	for (size_t i = 0; i < stacks->count; i++) {
		struct group *group = group_of(&shown, stacks->items[i].role);

		*ARRAY_PUSH(group->stacks, group->count) = stacks->items[i];
	}
	print_by_role(&shown);
	print_by_edge(&shown);
	for (size_t i = 0; i < snapshot->nr_roles; i++)
		free(shown.groups[i].stacks);
	free(shown.groups);
}
