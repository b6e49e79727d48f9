// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "analysis/phrases.h"
#include "util/sort.h"
#include "views/report/sections.h"
#include "views/top/sheet.h"

#define ROWS_OF_A_PART 5

static void start(struct sheet *sheet, const struct column *columns,
		  size_t usual_order)
{
	sheet->usual_order = usual_order;
	for (; columns->title; columns++)
		sheet->columns[sheet->nr_columns++] = *columns;
}

static void add_cell(struct sheet_row *row, const char *text, double key)
{
	*ARRAY_PUSH(row->cells, row->nr_cells) =
		(struct cell){ xstrdup(text), key };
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
	add_cell(row, format_time(ns).text, (double)ns);
}

static void add_count(struct sheet_row *row, __u64 count)
{
	add_cell(row, format_count(count).text, (double)count);
}

static void add_mean(struct sheet_row *row, __u64 ns, __u64 count)
{
	add_cell(row, format_mean(ns, count).text,
		 (double)ns / (double)(count ?: 1));
}

static void add_share(struct sheet_row *row, __u64 part, __u64 whole)
{
	add_cell(row, format_share(part, whole).text,
		 (double)part / (double)(whole ?: 1));
}

static void add_percentile(struct sheet_row *row,
			   const struct sf_hist_record *hist, __u32 percent)
{
	struct figure figure = format_percentile(hist, percent);

	add_cell(row, figure.text,
		 figure.text[0] == '-' ?
			 0 :
			 (double)sf_hist_percentile(hist, percent));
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

static void list_table(struct sheet *sheet, const struct snapshot *snapshot,
		       enum sf_table_id id)
{
	/* A narrow screen cuts columns off, so those that matter most come first. */
	static const char *const fields[SF_NR_TABLES] = {
		[SF_TABLE_ROLES] =
			"delay,run,switches,wakeup_p50,wakeup_p99,migrations,queue,preempt",
		[SF_TABLE_EDGES] = "latency,count,mean_latency,p99,handbacks",
	};
	struct listing *listing = &sheet->listing;

	listing_make(listing, snapshot, id, NULL,
		     (struct choice){ .fields = fields[id] }, SF_IN_TEXT);
	for (size_t i = 0; i < listing->nr_columns; i++) {
		const struct sf_column *column = listing->columns[i];

		sheet->columns[sheet->nr_columns++] =
			(struct column){ listing->titles[i],
					 column->kind <= SF_KEY_LABEL ?
						 COLUMN_NAME :
						 COLUMN_FIGURE };
		if (!sheet->usual_order && column->sum == listing->table->order)
			sheet->usual_order = i;
	}
	for_each_entry(entry, snapshot, id) {
		struct sheet_row *row = ARRAY_PUSH(sheet->rows, sheet->nr_rows);
		const struct role *role = entry->roles[id == SF_TABLE_EDGES];

		row->place = sheet->nr_rows;
		if (role)
			row->target = role_subject(role, 0);
		for (__u32 i = 0; i < sf_nr_keys(listing->table); i++)
			row->target.ids[1 + i] = sf_key_of(entry->record, i);
		for (size_t i = 0; i < listing->nr_columns; i++) {
			struct value value = listing_value(listing, entry,
							   listing->columns[i]);

			add_cell(row, value_text(&value), value_rank(&value));
		}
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
		add_share(row, flow_delay_ns(flow, ALL_SAMPLES),
			  flow->stats->total_ns);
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

		if ((snapshot_measures(snapshot, state) ||
		     SF_FLOW_STATES >> state & 1) &&
		    !state_ns[state])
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
	for_each_entry(culprit, snapshot, SF_TABLE_CULPRITS) {
		const struct role *other = as_victim ? culprit->holder :
						       culprit->victim;
		struct sheet_row *row;

		if ((as_victim ? culprit->victim : culprit->holder) != role ||
		    !has_room(&part))
			continue;
		row = add_row(part.sheet, other->name,
			      role_subject(other, as_victim));
		add_time(row, sf_culprit_ns(culprit->culprit));
		add_share(row, sf_culprit_ns(culprit->culprit),
			  role_waited_ns(culprit->victim));
	}
}

static void add_edges(struct part part, const struct snapshot *snapshot,
		      const struct role *role, bool as_wakee)
{
	for_each_entry(edge, snapshot, SF_TABLE_EDGES) {
		const struct role *other = as_wakee ? edge->waker : edge->wakee;
		struct sheet_row *row;

		if ((as_wakee ? edge->wakee : edge->waker) != role ||
		    !has_room(&part))
			continue;
		row = add_row(part.sheet, other->name,
			      role_subject(other, 2 + as_wakee));
		add_time(row, edge_latency_ns(edge));
		add_cell(row, "", 0);
		add_count(row, edge->edge->count);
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
	struct lines causes = phrase_causes(flow, part);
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
	for (size_t i = 0; i < causes.count; i++)
		add_row(sheet, causes.items[i], (struct subject){})->is_heading =
			true;
	lines_free(&causes);
}

static void add_backlogs(struct sheet *sheet, const struct snapshot *snapshot,
			 const struct flow *flow)
{
	for (size_t i = 0; i < snapshot->nr_backlogs; i++) {
		struct buffer text = {};

		if (!flow_has_backlog(flow, &snapshot->backlogs[i]))
			continue;
		buffer_printf(&text, "Backlog: ");
		phrase_backlog(&text, &snapshot->backlogs[i]);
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
	buffer_printf(&title, " (%s)", flow_kind_phrases[subject->kind]);
	sheet->title = title.data;
	for (size_t i = 0; i < snapshot->nr_flows; i++) {
		const struct flow *flow = &snapshot->flows[i];
		struct subject own = flow_subject(flow);

		if (memcmp(&own, subject, sizeof(own)) != 0)
			continue;
		add_backlogs(sheet, snapshot, flow);
		add_hops(sheet, flow, ALL_SAMPLES, "All");
		if (flow->count[TAIL])
			add_hops(sheet, flow, TAIL, "The slowest 1%");
	}
}

size_t sheet_lists(const struct snapshot *snapshot,
		   struct subject lists[MAX_LISTS])
{
	size_t count = 0;

	for (int id = 0; id < SF_NR_TABLES; id++) {
		if (sf_tables[id].title && snapshot_has_table(snapshot, id))
			lists[count++] = (struct subject){ .topic = TOPIC_TABLE,
							   .kind = id };
		if (id == SF_TABLE_ROLES)
			lists[count++] =
				(struct subject){ .topic = TOPIC_FLOWS };
	}
	return count;
}

void sheet_make(struct sheet *sheet, const struct snapshot *snapshot,
		const struct subject *subject)
{
	*sheet = (struct sheet){};
	switch (subject->topic) {
	case TOPIC_FLOWS:
		list_flows(sheet, snapshot);
		break;
	case TOPIC_ROLE:
		show_role(sheet, snapshot,
			  snapshot_role(snapshot, subject->ids[0]));
		break;
	case TOPIC_FLOW:
		show_flow(sheet, snapshot, subject);
		break;
	default:
		list_table(sheet, snapshot, subject->kind);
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
				      (y->key > x->key) - (y->key < x->key);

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
	for (size_t i = 0; i < sheet->nr_rows; i++) {
		for (size_t j = 0; j < sheet->rows[i].nr_cells; j++)
			free(sheet->rows[i].cells[j].text);
		free(sheet->rows[i].cells);
	}
	listing_free(&sheet->listing);
	free(sheet->rows);
	free(sheet->title);
	*sheet = (struct sheet){};
}
