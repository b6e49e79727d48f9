// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "report/phrases.h"
#include "report/sections.h"
#include "top/sheet.h"
#include "util/sort.h"

#define ROWS_OF_A_PART 5

static void start(struct sheet *sheet, const struct column *columns,
		  size_t usual_order)
{
	sheet->columns = columns;
	sheet->usual_order = usual_order;
	while (columns[sheet->nr_columns].title)
		sheet->nr_columns++;
}

static void add_cell(struct sheet_row *row, const char *text, __u64 key)
{
	row->cells[row->nr_cells++] = (struct cell){ xstrdup(text), key };
}

static struct sheet_row *add_row(struct sheet *sheet, const char *name,
				 struct subject target)
{
	struct sheet_row *row = ARRAY_PUSH(sheet->rows, sheet->nr_rows);

	row->target = target;
	row->place = sheet->nr_rows;
	add_cell(row, name, 0);
	return row;
}

static void add_time(struct sheet_row *row, __u64 ns)
{
	add_cell(row, format_time(ns).text, ns);
}

static void add_count(struct sheet_row *row, __u64 count)
{
	add_cell(row, format_count(count).text, count);
}

static void add_mean(struct sheet_row *row, __u64 ns, __u64 count)
{
	add_cell(row, format_mean(ns, count).text, count ? ns / count : 0);
}

static void add_share(struct sheet_row *row, __u64 part, __u64 whole)
{
	add_cell(row, format_share(part, whole).text,
		 whole && part <= whole ?
			 (__u64)(1e9 * (double)part / (double)whole) :
			 0);
}

static void add_percentile(struct sheet_row *row,
			   const struct sf_hist_record *hist, __u32 percent)
{
	struct figure figure = format_percentile(hist, percent);

	add_cell(row, figure.text,
		 figure.text[0] == '-' ? 0 : sf_hist_percentile(hist, percent));
}

/* @other only tells the row from its neighbours. */
static struct subject role_subject(const struct role *role, __u32 other)
{
	return (struct subject){ TOPIC_ROLE, 0, 2, { role->id, other } };
}

static struct subject flow_subject(const struct flow *flow)
{
	struct subject subject = {
		TOPIC_FLOW, flow->stats->kind, flow->nr_hops, {}
	};

	for (size_t i = 0; i < flow->nr_hops; i++)
		subject.ids[i] = flow->hops[i].role->id;
	return subject;
}

static struct sheet_row *add_flow_row(struct sheet *sheet,
				      const struct flow *flow)
{
	struct buffer path = {};
	struct sheet_row *row;

	phrase_path(&path, flow);
	row = add_row(sheet, path.data, flow_subject(flow));
	buffer_free(&path);
	return row;
}

static void list_roles(struct sheet *sheet, const struct snapshot *snapshot)
{
	static const struct column columns[] = {
		{ "role", COLUMN_NAME },	 { "delay", COLUMN_FIGURE },
		{ "run", COLUMN_FIGURE },	 { "switches", COLUMN_FIGURE },
		{ "wake p50", COLUMN_FIGURE },	 { "wake p99", COLUMN_FIGURE },
		{ "migrations", COLUMN_FIGURE }, { "queue", COLUMN_FIGURE },
		{ "preempt", COLUMN_FIGURE },	 {},
	};

	start(sheet, columns, 1);
	for (size_t i = 0; i < snapshot->nr_traced; i++) {
		const struct role *role = snapshot->traced[i].role;
		const __u64 *state_ns = role->stats->state_ns;
		struct sheet_row *row =
			add_row(sheet, role->name, role_subject(role, 0));

		add_time(row, sf_delay_ns(state_ns));
		add_time(row, state_ns[SF_RUN]);
		add_count(row, role->stats->switches);
		add_percentile(row, role->hists[SF_HIST_WAKEUP], 50);
		add_percentile(row, role->hists[SF_HIST_WAKEUP], 99);
		add_count(row, role->stats->migrations);
		add_time(row, state_ns[SF_QUEUE]);
		add_time(row, state_ns[SF_PREEMPT]);
	}
}

static void list_flows(struct sheet *sheet, const struct snapshot *snapshot)
{
	static const struct column columns[] = {
		{ "path", COLUMN_NAME },
		{ "total", COLUMN_FIGURE },
		{ "flows", COLUMN_FIGURE },
		{ "median", COLUMN_FIGURE },
		{ "p99", COLUMN_FIGURE },
		{ "delay", COLUMN_FIGURE },
		{},
	};

	start(sheet, columns, 1);
	for (size_t i = 0; i < snapshot->nr_flows; i++) {
		const struct flow *flow = &snapshot->flows[i];
		struct sheet_row *row = add_flow_row(sheet, flow);

		add_time(row, flow->stats->total_ns);
		add_count(row, flow->stats->count);
		add_percentile(row, flow->hist, 50);
		add_percentile(row, flow->hist, 99);
		add_share(row, sf_delay_ns(flow->state_ns[ALL_SAMPLES]),
			  flow->stats->total_ns);
	}
}

static void list_culprits(struct sheet *sheet, const struct snapshot *snapshot)
{
	static const struct column columns[] = {
		{ "victim", COLUMN_NAME },
		{ "culprit", COLUMN_NAME },
		{ "time", COLUMN_FIGURE },
		{ "share", COLUMN_FIGURE },
		{ "wakeup", COLUMN_FIGURE },
		{ "preempt", COLUMN_FIGURE },
		{},
	};

	start(sheet, columns, 2);
	for (size_t i = 0; i < snapshot->nr_culprits; i++) {
		const struct culprit *culprit = &snapshot->culprits[i];
		struct sheet_row *row = add_row(
			sheet, culprit->victim->name,
			role_subject(culprit->victim, culprit->holder->id));

		add_cell(row, culprit->holder->name, 0);
		add_time(row, culprit->total_ns);
		add_share(row, culprit->total_ns,
			  role_waited_ns(culprit->victim));
		add_time(row, culprit->wait_ns[SF_WAIT_WAKEUP]);
		add_time(row, culprit->wait_ns[SF_WAIT_PREEMPT]);
	}
}

static void list_edges(struct sheet *sheet, const struct snapshot *snapshot)
{
	static const struct column columns[] = {
		{ "waker", COLUMN_NAME },     { "wakee", COLUMN_NAME },
		{ "latency", COLUMN_FIGURE }, { "wakeups", COLUMN_FIGURE },
		{ "mean", COLUMN_FIGURE },    {},
	};

	start(sheet, columns, 2);
	for (size_t i = 0; i < snapshot->nr_edges; i++) {
		const struct edge *edge = &snapshot->edges[i];
		struct sheet_row *row =
			add_row(sheet, edge->waker->name,
				role_subject(edge->wakee, edge->waker->id));

		add_cell(row, edge->wakee->name, 0);
		add_time(row, edge_latency_ns(edge));
		add_count(row, edge->stats->count);
		add_mean(row, edge_latency_ns(edge), edge->stats->count);
	}
}

/* A part of a role's sheet. It gets its heading with its first row. */
struct part {
	struct sheet *sheet;
	const char *heading;
	size_t count;
};

static bool has_room(struct part *part)
{
	if (!part->count)
		add_row(part->sheet, part->heading, (struct subject){})
			->is_heading = true;
	if (part->count == ROWS_OF_A_PART)
		add_row(part->sheet, "... and more", (struct subject){});
	return part->count++ < ROWS_OF_A_PART;
}

static void add_states(struct sheet *sheet, const struct snapshot *snapshot,
		       const __u64 *state_ns)
{
	add_row(sheet, "States", (struct subject){})->is_heading = true;
	for (int state = 0; state < SF_NR_STATES; state++) {
		struct sheet_row *row;

		if (snapshot_measures(snapshot, state) && !state_ns[state])
			continue;
		row = add_row(sheet, state_names[state], (struct subject){});
		if (!snapshot_measures(snapshot, state)) {
			add_cell(row, "unavailable", 0);
			continue;
		}
		add_time(row, state_ns[state]);
		add_share(row, state_ns[state], total_of_states(state_ns));
	}
}

static void add_culprits(struct part part, const struct snapshot *snapshot,
			 const struct role *role, bool as_victim)
{
	for (size_t i = 0; i < snapshot->nr_culprits; i++) {
		const struct culprit *culprit = &snapshot->culprits[i];
		const struct role *other = as_victim ? culprit->holder :
						       culprit->victim;
		struct sheet_row *row;

		if ((as_victim ? culprit->victim : culprit->holder) != role ||
		    !has_room(&part))
			continue;
		row = add_row(part.sheet, other->name,
			      role_subject(other, as_victim));
		add_time(row, culprit->total_ns);
		add_share(row, culprit->total_ns,
			  role_waited_ns(culprit->victim));
	}
}

static void add_edges(struct part part, const struct snapshot *snapshot,
		      const struct role *role, bool as_wakee)
{
	for (size_t i = 0; i < snapshot->nr_edges; i++) {
		const struct edge *edge = &snapshot->edges[i];
		const struct role *other = as_wakee ? edge->waker : edge->wakee;
		struct sheet_row *row;

		if ((as_wakee ? edge->wakee : edge->waker) != role ||
		    !has_room(&part))
			continue;
		row = add_row(part.sheet, other->name,
			      role_subject(other, 2 + as_wakee));
		add_time(row, edge_latency_ns(edge));
		add_cell(row, "", 0);
		add_count(row, edge->stats->count);
	}
}

static void add_flows(struct part part, const struct snapshot *snapshot,
		      const struct role *role)
{
	for (size_t i = 0; i < snapshot->nr_flows; i++) {
		const struct flow *flow = &snapshot->flows[i];
		struct sheet_row *row;
		size_t hop = 0;

		while (hop < flow->nr_hops && flow->hops[hop].role != role)
			hop++;
		if (hop == flow->nr_hops || !has_room(&part))
			continue;
		row = add_flow_row(part.sheet, flow);
		add_time(row, flow->stats->total_ns);
		add_cell(row, "", 0);
		add_count(row, flow->stats->count);
	}
}

static void show_role(struct sheet *sheet, const struct snapshot *snapshot,
		      const struct role *role)
{
	static const struct column columns[] = {
		{ "", COLUMN_NAME },
		{ "time", COLUMN_FIGURE },
		{ "share", COLUMN_FIGURE },
		{ "count", COLUMN_FIGURE },
		{},
	};

	start(sheet, columns, 0);
	sheet->title = xasprintf("Role %s", role ? role->name : "");
	if (!role)
		return;
	if (role->stats)
		add_states(sheet, snapshot, role->stats->state_ns);
	add_culprits((struct part){ sheet, "Waited behind", 0 }, snapshot, role,
		     true);
	add_culprits((struct part){ sheet, "Held up", 0 }, snapshot, role,
		     false);
	add_edges((struct part){ sheet, "Woken by, with latency", 0 }, snapshot,
		  role, true);
	add_edges((struct part){ sheet, "Wakes, with latency", 0 }, snapshot,
		  role, false);
	add_flows((struct part){ sheet, "Flows", 0 }, snapshot, role);
}

static void add_hops(struct sheet *sheet, const struct flow *flow,
		     enum flow_part part, const char *heading)
{
	__u64 count = flow->count[part];
	char *text = xasprintf("%s: %s, mean %s", heading,
			       format_count(count).text,
			       format_mean(flow->total_ns[part], count).text);

	add_row(sheet, text, (struct subject){})->is_heading = true;
	free(text);
	for (size_t i = flow->stats->kind != SF_FLOW_LOOP && flow->nr_hops > 1;
	     i < flow->nr_hops; i++) {
		const struct hop *hop = &flow->hops[i];
		struct sheet_row *row =
			add_row(sheet, hop->role->name,
				role_subject(hop->role, 2 * i + part));
		struct buffer mostly = {};

		add_mean(row, hop->state_ns[part][SF_RUN], count);
		add_mean(row, sf_delay_ns(hop->state_ns[part]), count);
		phrase_hop(&mostly, flow, i, part);
		add_cell(row, mostly.data, 0);
		buffer_free(&mostly);
	}
}

static void add_backlogs(struct sheet *sheet, const struct decisions *decisions,
			 const struct flow *flow)
{
	for (size_t i = 0; i < decisions->nr_backlogs; i++) {
		struct buffer text = {};

		if (!flow_has_backlog(flow, &decisions->backlogs[i]))
			continue;
		buffer_printf(&text, "Backlog: ");
		phrase_backlog(&text, &decisions->backlogs[i]);
		add_row(sheet, text.data, (struct subject){})->is_heading =
			true;
		buffer_free(&text);
	}
}

static void show_flow(struct sheet *sheet, const struct snapshot *snapshot,
		      const struct subject *subject)
{
	static const struct column columns[] = {
		{ "hop", COLUMN_NAME },
		{ "run", COLUMN_FIGURE },
		{ "delay", COLUMN_FIGURE },
		{ "mostly", COLUMN_PROSE },
		{},
	};
	struct buffer title = {};

	start(sheet, columns, 0);
	buffer_printf(&title, "Flow ");
	for (size_t i = 0; i < subject->nr_ids; i++) {
		const struct role *role =
			snapshot_role(snapshot, subject->ids[i]);

		phrase_step(&title, i, role ? role->name : "?");
	}
	buffer_printf(&title, " (%s)", flow_kind_names[subject->kind]);
	sheet->title = title.data;
	for (size_t i = 0; i < snapshot->nr_flows; i++) {
		const struct flow *flow = &snapshot->flows[i];
		struct subject own = flow_subject(flow);

		if (memcmp(&own, subject, sizeof(own)) != 0)
			continue;
		add_backlogs(sheet, &snapshot->decisions, flow);
		add_hops(sheet, flow, ALL_SAMPLES, "All");
		if (flow->count[TAIL])
			add_hops(sheet, flow, TAIL, "The slowest 1%");
	}
}

void sheet_make(struct sheet *sheet, const struct snapshot *snapshot,
		const struct subject *subject)
{
	*sheet = (struct sheet){};
	switch (subject->topic) {
	case TOPIC_FLOWS:
		list_flows(sheet, snapshot);
		break;
	case TOPIC_CULPRITS:
		list_culprits(sheet, snapshot);
		break;
	case TOPIC_EDGES:
		list_edges(sheet, snapshot);
		break;
	case TOPIC_ROLE:
		show_role(sheet, snapshot,
			  snapshot_role(snapshot, subject->ids[0]));
		break;
	case TOPIC_FLOW:
		show_flow(sheet, snapshot, subject);
		break;
	default:
		list_roles(sheet, snapshot);
	}
}

struct order {
	size_t column;
	bool by_name, reversed;
};

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct sheet_row *a = left, *b = right;
	const struct order *order = context;
	const struct cell *x = &a->cells[order->column];
	const struct cell *y = &b->cells[order->column];
	int result = order->by_name ? strcmp(x->text, y->text) :
				      compare_numbers(y->key, x->key);

	return (order->reversed ? -result : result) ?:
		       compare_numbers(a->place, b->place);
}

void sheet_sort(struct sheet *sheet, size_t column, bool reversed)
{
	struct order order = { column,
			       sheet->columns[column].kind != COLUMN_FIGURE,
			       reversed };

	if (sheet->nr_rows)
		qsort_r(sheet->rows, sheet->nr_rows, sizeof(*sheet->rows),
			compare_rows, &order);
}

void sheet_free(struct sheet *sheet)
{
	for (size_t i = 0; i < sheet->nr_rows; i++)
		for (size_t j = 0; j < sheet->rows[i].nr_cells; j++)
			free(sheet->rows[i].cells[j].text);
	free(sheet->rows);
	free(sheet->title);
	*sheet = (struct sheet){};
}
