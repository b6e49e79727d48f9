// SPDX-License-Identifier: GPL-2.0
/* One recording for a page: "report --json", cut to size and put into words. */
#include <stdlib.h>

#include "analysis/phrases.h"
#include "analysis/sched_ext.h"
#include "analysis/spending.h"
#include "util/text.h"
#include "util/units.h"
#include "views/page/parts.h"
#include "views/report/json_parts.h"
#include "views/report/notes.h"

#define MAX_STEPS 120
#define LEAST_STEPS 12
/* Each step reads a whole snapshot, which is what takes the time. */
#define MOST_FOR_STEPS (128 << 20)

#define MAX_MATRIX_SIZE 64
#define MAX_SPENDING_LINES 8

static json_object *take_text(struct buffer *text)
{
	json_object *object = string(text->data ?: "");

	buffer_free(text);
	return object;
}

static void put_notes(json_object *run, const char *key, struct lines *notes)
{
	put(run, key, strings(notes));
	lines_free(notes);
}

/* A hop can have any number of culprits, so it keeps only the words for one. */
static void describe_hops(json_object *object, const struct flow *flow,
			  enum flow_part part)
{
	json_object *hops = member_of(object, "hops");
	struct lines causes = phrase_causes(flow, part);

	if (object)
		put(object, "causes", strings(&causes));
	lines_free(&causes);
	for (size_t i = 0; i < length_of(hops); i++) {
		struct buffer text = {};

		phrase_hop(&text, flow, i, part);
		put(item_of(hops, i), "mostly", take_text(&text));
		json_object_object_del(item_of(hops, i), "culprits");
		json_object_object_del(item_of(hops, i), "causes");
		json_object_object_del(item_of(hops, i), "interrupts");
	}
}

static void describe_flow(json_object *object, const struct snapshot *snapshot,
			  const struct flow *flow)
{
	json_object *backlogs = put(object, "backlogs", new_array());
	struct lines phrases = phrase_backlogs(snapshot, flow);
	struct buffer text = {};

	phrase_first_wakeup(&text, flow);
	put(object, "first_wakeup", take_text(&text));
	describe_hops(object, flow, ALL_SAMPLES);
	describe_hops(member_of(object, "tail"), flow, TAIL);
	json_object_object_del(object, "migrations");
	json_object_object_del(object, "cpu_pairs");
	json_object_object_del(object, "queues");
	for (size_t i = 0; i < phrases.count && i < SF_MAX_PATH; i++)
		append(backlogs, string(phrases.items[i]));
	lines_free(&phrases);
}

static void describe_sample(json_object *object, const struct sample *sample)
{
	struct buffer text = {};

	phrase_sample(&text, sample);
	put(object, "mostly", take_text(&text));
}

static void describe_samples(json_object *array, const struct samples *samples)
{
	for (size_t i = 0; i < length_of(array); i++)
		describe_sample(item_of(array, i), &samples->items[i]);
}

/* Of all the recording's, since a page may list only the heaviest. */
static size_t count_edges(const struct entries *edges, const struct role *role)
{
	size_t count = 0;

	for (size_t i = 0; i < edges->count; i++)
		count += edges->items[i].waker == role ||
			 edges->items[i].wakee == role;
	return count;
}

static void describe_edge(json_object *object, const struct entries *edges,
			  const struct entry *edge)
{
	json_object_object_del(object, "histogram");
	put(object, "edges_of_waker", number(count_edges(edges, edge->waker)));
	put(object, "edges_of_wakee", number(count_edges(edges, edge->wakee)));
}

/* Its text and, for a figure, what it is sorted by: null for a gap. */
static json_object *cell_json(const struct value *value, bool is_recorded)
{
	bool is_gap = !is_recorded || !value->is_known;
	json_object *cell = new_array();

	append(cell, string(is_recorded ? value_text(value) : "unavailable"));
	if (!value->label)
		append(cell, is_gap ? NULL : real(value_rank(value)));
	return cell;
}

static json_object *table_for_page(const struct snapshot *snapshot,
				   enum sf_table_id id, size_t max_rows)
{
	json_object *table = new_object(), *titles, *rows;
	char *states = role_state_fields(snapshot), *fields = NULL;
	struct listing listing;

	if (id == SF_TABLE_ROLES)
		fields = xasprintf("%s,switches,migrations,wakeup_p99", states);
	listing_make(&listing, snapshot, id, NULL,
		     (struct choice){ .fields = fields }, SF_IN_TEXT);
	free(fields);
	free(states);
	put(table, "name", string(listing.table->name));
	put(table, "title", string(listing.table->title));
	put(table, "about", string(listing.table->about));
	put(table, "total", number(listing.rows.count));
	titles = put(table, "columns", new_array());
	for (size_t i = 0; i < listing.nr_columns; i++)
		append(titles, string(listing.titles[i]));
	rows = put(table, "rows", new_array());
	for (size_t row = 0; row < listing.rows.count && row < max_rows;
	     row++) {
		json_object *cells = append(rows, new_array());

		for (size_t i = 0; i < listing.nr_columns; i++) {
			struct value value = listing_value(
				&listing, &listing.rows.items[row],
				listing.columns[i]);
			bool is_recorded =
				listing_knows(&listing, listing.columns[i]);

			append(cells, cell_json(&value, is_recorded));
		}
	}
	listing_free(&listing);
	return table;
}

static json_object *report_for_page(const struct recording *recording,
				    size_t max_rows)
{
	static const char *const shown_otherwise[] = {
		"backlogs", "ledger", "critical_path", "functions", "sched_ext"
	};
	const struct snapshot *snapshot = &recording->snapshot;
	const struct entries *all_edges = &snapshot->tables[SF_TABLE_EDGES];
	json_object *report = sums_json(recording, max_rows);
	json_object *flows = member_of(report, "flows");
	json_object *edges = member_of(report, "edges");
	json_object *tables = put(report, "tables", new_object());

	for (size_t i = 0; i < ARRAY_SIZE(shown_otherwise); i++)
		json_object_object_del(report, shown_otherwise[i]);
	for (size_t i = 0; i < length_of(edges); i++)
		describe_edge(item_of(edges, i), all_edges,
			      &all_edges->items[i]);
	for (int id = 0; id < SF_NR_TABLES; id++) {
		if (!sf_tables[id].title)
			continue;
		/* The pictures need these two as they are. */
		if (id != SF_TABLE_ROLES && id != SF_TABLE_EDGES)
			json_object_object_del(report, sf_tables[id].name);
		/* The graph and the matrix show those. */
		if (id != SF_TABLE_EDGES && id != SF_TABLE_CPU_PAIRS &&
		    snapshot_has_table(snapshot, id))
			put(tables, sf_tables[id].name,
			    table_for_page(snapshot, id, max_rows));
	}
	for (size_t i = 0; i < length_of(flows); i++)
		describe_flow(item_of(flows, i), snapshot, &snapshot->flows[i]);
	describe_samples(member_of(report, "worst"), &snapshot->worst);
	describe_samples(member_of(report, "most_delayed"),
			 &snapshot->most_delayed);
	if (snapshot->trigger.stats)
		describe_sample(member_of(report, "trigger"),
				&snapshot->trigger);
	shorten_texts(report);
	return report;
}

/* The account that explains the run comes first. */
static void put_spendings(json_object *run, const struct recording *recording)
{
	json_object *array = put(run, "spendings", new_array());
	char *headroom = phrase_headroom(recording);

	put(run, "headroom", string(headroom));
	free(headroom);
	for (int other = 0; other < 2; other++) {
		struct spending spending =
			spending_of(recording, other, MAX_SPENDING_LINES);
		json_object *object, *lines = NULL;

		if (spending.count) {
			object = append(array, new_object());
			put(object, "title", string(spending.title));
			lines = put(object, "lines", new_array());
		}
		for (size_t i = 0; i < spending.count; i++) {
			object = append(lines, new_object());
			put(object, "ns", number(spending.lines[i].ns));
			put(object, "state",
			    string(state_names[spending.lines[i].state]));
			put(object, "text", string(spending.lines[i].text));
		}
		spending_free(&spending);
	}
}

/* The place among the flows of the one that the finding is about, or NULL. */
static json_object *leading_flow_json(const struct snapshot *snapshot)
{
	char *reason = why_no_path_dominates(snapshot);

	if (!reason)
		return number(snapshot_top_flow(snapshot) - snapshot->flows);
	free(reason);
	return NULL;
}

static json_object *totals_json(const struct snapshot *snapshot)
{
	json_object *totals = new_object();

	put(totals, "flows", number(snapshot->nr_flows));
	put(totals, "edges", number(snapshot->tables[SF_TABLE_EDGES].count));
	put(totals, "worst", number(snapshot->worst.count));
	return totals;
}

/* The migrations of all roles. On a large machine, a cell has several CPUs. */
static json_object *matrix_json(const struct snapshot *snapshot)
{
	const struct entries *pairs = &snapshot->tables[SF_TABLE_CPU_PAIRS];
	struct {
		__u64 count, ns;
	} cells[MAX_MATRIX_SIZE][MAX_MATRIX_SIZE] = {};
	json_object *matrix = new_object(), *list;
	__u64 cpus = snapshot->begin->nr_cpus ?: 1, per_cell;

	for (size_t i = 0; i < pairs->count; i++) {
		const struct sf_waits_record *pair = pairs->items[i].waits;
		__u64 highest = pair->first > pair->second ? pair->first :
							     pair->second;

		cpus = highest < cpus ? cpus : highest + 1;
	}
	per_cell = (cpus + MAX_MATRIX_SIZE - 1) / MAX_MATRIX_SIZE;
	for (size_t i = 0; i < pairs->count; i++) {
		const struct sf_waits_record *pair = pairs->items[i].waits;
		size_t from = pair->first / per_cell;
		size_t to = pair->second / per_cell;

		cells[from][to].count += pair->count;
		cells[from][to].ns += pair->ns;
	}
	put(matrix, "cpus", number(cpus));
	put(matrix, "per_cell", number(per_cell));
	list = put(matrix, "cells", new_array());
	for (size_t from = 0; from < MAX_MATRIX_SIZE; from++) {
		for (size_t to = 0; to < MAX_MATRIX_SIZE; to++) {
			json_object *cell;

			if (!cells[from][to].count)
				continue;
			cell = append(list, new_object());
			put(cell, "from", number(from));
			put(cell, "to", number(to));
			put(cell, "count", number(cells[from][to].count));
			put(cell, "ns", number(cells[from][to].ns));
		}
	}
	return matrix;
}

/* [N, count] for each quarter of a power of two that has any. Quarter 0 is 1 ns. */
static json_object *quarters_json(const struct spread *spread)
{
	__u64 counts[4 * SF_HIST_MAX_BITS] = {};
	json_object *array = new_array();

	for (__u32 i = 0; i < SF_HIST_BUCKETS; i++) {
		__u64 low = sf_hist_low(i) ?: 1;
		size_t power = 63 - __builtin_clzll(low);

		counts[4 * power + (4 * low >> power) % 4] +=
			spread->buckets[i];
	}
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		json_object *pair;

		if (!counts[i])
			continue;
		pair = append(array, new_array());
		append(pair, number(i));
		append(pair, number(counts[i]));
	}
	return array;
}

struct steps {
	const struct snapshot *snapshot;
	json_object *array;
};

static void add_step(void *context, const struct step *step)
{
	const struct steps *steps = context;
	const struct snapshot *snapshot = steps->snapshot;
	json_object *object = append(steps->array, step_json(snapshot, step));
	json_object *flows = put(object, "flows", new_array());
	json_object *roles = put(object, "roles", new_array());

	put(object, "wakeup_latency", quarters_json(&step->sums.wakeups));
	for (size_t i = 0; i < timeline_nr_flows(snapshot); i++)
		append(flows, quarters_json(&step->sums.flows[i]));
	for (size_t i = 0; i < timeline_nr_roles(snapshot); i++)
		append(roles, quarters_json(&step->sums.role_wakeups[i]));
}

static int put_steps(json_object *run, const struct recording *recording)
{
	const struct interval_range *range = &recording->range;
	struct steps steps = { &recording->snapshot,
			       put(run, "steps", new_array()) };
	size_t affordable = MOST_FOR_STEPS / recording->snapshot.bytes.size;

	/* The one before the first snapshot is next to nothing. */
	put(run, "intervals", number(range->end - (range->first ?: 1)));
	return timeline_walk(recording,
			     affordable > MAX_STEPS   ? MAX_STEPS :
			     affordable < LEAST_STEPS ? LEAST_STEPS :
							affordable,
			     add_step, &steps);
}

json_object *run_json(const struct recording *recording, const char *name,
		      size_t max_rows, size_t max_size)
{
	const struct snapshot *snapshot = &recording->snapshot;
	json_object *run = new_object();
	char *safe = text_escape(name);
	union packed_spread packed;
	struct spread wakeups = {};
	struct lines notes = {};

	put(run, "file", string(safe));
	free(safe);
	if (put_steps(run, recording)) {
		json_object_put(run);
		return NULL;
	}
	note_finding(&notes, snapshot);
	put_notes(run, "finding", &notes);
	put(run, "leading_flow", leading_flow_json(snapshot));
	note_all_losses(&notes, recording);
	put_notes(run, "losses", &notes);
	note_run(&notes, recording);
	note_system(&notes, recording);
	put_notes(run, "notes", &notes);
	notes = phrase_ejection(snapshot);
	put_notes(run, "ejection", &notes);
	notes = phrase_ext_figures(recording);
	put_notes(run, "sched_ext", &notes);
	put_spendings(run, recording);
	put(run, "origin_ns", number(snapshot->origin_ns));
	put(run, "totals", totals_json(snapshot));
	put(run, "matrix", matrix_json(snapshot));
	spread_add_wakeups(&wakeups, snapshot);
	put(run, "wakeups", histogram_json(spread_pack(&wakeups, &packed)));

	do {
		put(run, "report", report_for_page(recording, max_rows));
		max_rows /= 2;
	} while (max_rows && page_size_of(run) > max_size);
	return run;
}
