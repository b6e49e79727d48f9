// SPDX-License-Identifier: GPL-2.0
/* The files migrations, queues, wakeups and counters, which are no plain tables. */
#include "tracefs/views.h"

static void put_flow_moves(struct seq_file *m, const struct sf_reading *reading,
			   const struct sf_flow_record *flow)
{
	const struct sf_waits_record *move =
		sf_part_of(flow, SF_RECORD_HOP_MOVE);

	if (!move)
		return;
	sf_put_path(m, reading, flow);
	seq_putc(m, '\n');
	for (; !sf_ends_flow(&move->head); move = sf_record_next(&move->head))
		if (move->head.type == SF_RECORD_HOP_MOVE ||
		    move->head.type == SF_RECORD_HOP_PAIR)
			sf_put_row(
				m, reading,
				&sf_tables[move->head.type == SF_RECORD_HOP_MOVE ?
						   SF_TABLE_MIGRATIONS :
						   SF_TABLE_CPU_PAIRS],
				&move->head,
				sf_hops_of(flow)[move->owner].role);
}

static void show_migration(struct seq_file *m, const struct sf_reading *reading,
			   const struct sf_record *record)
{
	sf_show_table(m, reading, record);
	if (record->type == SF_RECORD_PAIR)
		sf_put_row(m, reading, &sf_tables[SF_TABLE_CPU_PAIRS], record,
			   sf_key_of(record, 0));
	else if (record->type == SF_RECORD_FLOW)
		put_flow_moves(m, reading, (const void *)record);
}

const struct sf_view sf_migrations_view = {
	.heading =
		"# by distance and reason, then from CPU to CPU, then both for each path's hops\n",
	.table = &sf_tables[SF_TABLE_MIGRATIONS],
	.show = show_migration,
};

static void show_queues(struct seq_file *m, const struct sf_reading *reading,
			const struct sf_record *record)
{
	const struct sf_flow_record *flow = (const void *)record;
	const struct sf_queue_record *row;

	sf_show_table(m, reading, record);
	if (record->type != SF_RECORD_FLOW)
		return;
	row = sf_part_of(flow, SF_RECORD_HOP_QUEUE);
	if (!row)
		return;
	sf_put_path(m, reading, flow);
	seq_putc(m, '\n');
	for (; row->head.type == SF_RECORD_HOP_QUEUE; row++)
		sf_put_row(m, reading, &sf_tables[SF_TABLE_QUEUES], &row->head,
			   sf_hops_of(flow)[row->owner].role);
}

const struct sf_view sf_queues_view = {
	.heading = "# by role, and then for each path's hops\n",
	.table = &sf_tables[SF_TABLE_QUEUES],
	.show = show_queues,
};

static void put_shares(struct seq_file *m, const u64 *parts, int count,
		       u64 whole)
{
	int i;

	seq_puts(m, "  |");
	for (i = 0; i < count; i++)
		sf_put_percent(m, parts[i], whole, 6);
}

static void show_wakeups(struct seq_file *m, const struct sf_reading *reading,
			 const struct sf_record *record)
{
	const struct sf_edge_record *edge = (const void *)record;
	const struct sf_wakeups_record *wakeups;
	const struct sf_wakeup_sums *sums;
	u64 count;

	if (record->type != SF_RECORD_EDGE)
		return;
	wakeups = sf_record_next(record);
	if (wakeups->head.type != SF_RECORD_WAKEUPS)
		return;
	sums = &wakeups->sums;
	count = sf_wakeups_decided(sums);

	sf_put_role(m, reading, edge->waker);
	sf_put_role(m, reading, edge->wakee);
	sf_put_count(m, count);
	sf_put_percent(m, sums->delayed, count, 7);
	put_shares(m, sums->outcomes, SF_NR_OUTCOMES, count);
	put_shares(m, sums->landings, SF_NR_LANDINGS, count);
	put_shares(m, sums->holdups, SF_NR_HOLDUPS, sums->outcomes[SF_QUEUED]);
	sf_put_mean(m, sums->slice_left_ns, sums->slices_read, SF_CELL);
	sf_put_missed(m, reading, edge->waker);
	seq_putc(m, '\n');
}

const struct sf_view sf_wakeups_view = {
	.heading =
		"# empty unless options/decisions was set\n"
		"# share that met a delayed dequeue | how it got a CPU | whose CPU | why queued\n"
		"# waker              wakee                   wakeups delayed  |   idle at-once queued |   both  waker   prev  other  | others  class policy  slice    scx      left\n",
	.show = show_wakeups,
};

static void show_counts(struct seq_file *m, const struct sf_reading *reading,
			const struct sf_record *record)
{
	const struct sf_counts_record *row = (const void *)record;
	int i, count = SF_MAX_EVENTS;

	if (record->type != SF_RECORD_COUNTS)
		return;
	sf_put_role(m, reading, row->role);
	seq_printf(m, "%-16s %4u", sf_situation_names[row->situation],
		   row->core_type);
	sf_put_count(m, row->sums.slices);
	sf_put_mean(m, row->sums.ns, row->sums.slices, SF_CELL);
	while (count > 1 && !row->sums.values[count - 1])
		count--;
	for (i = 0; i < count; i++)
		seq_printf(m, " %13llu", row->sums.values[i]);
	sf_put_missed(m, reading, row->role);
	seq_putc(m, '\n');
}

const struct sf_view sf_counters_view = {
	.heading =
		"# the events of options/counters, summed over slices of like length; trailing zeros are left off\n"
		"# role               situation        core    slices      mean        events\n",
	.show = show_counts,
};
