// SPDX-License-Identifier: GPL-2.0
/* The files migrations, wakeups, preemptions, wasted and counters. */
#include "tracefs/views.h"

#define NEEDS_OPTION "# empty unless options/decisions was 1\n"

static void put_move(struct seq_file *m, const struct sf_reading *reading,
		     u32 role, const struct sf_waits_record *move)
{
	static const char *const distances[] = { SF_DISTANCES(SF_AS_NAME) };
	static const char *const reasons[] = { SF_REASONS(SF_AS_NAME) };
	u32 type = move->head.type;

	sf_put_role(m, reading, role);
	if (type == SF_RECORD_MOVE || type == SF_RECORD_HOP_MOVE)
		seq_printf(m, "%-9s %-9s", distances[move->first],
			   reasons[move->second]);
	else
		seq_printf(m, "cpu%-6u cpu%-6u", move->first, move->second);
	sf_put_count(m, move->count);
	sf_put_mean(m, move->ns, move->count, SF_CELL);
	sf_put_time(m, move->ns, SF_CELL);
	seq_putc(m, '\n');
}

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
			put_move(m, reading, sf_hops_of(flow)[move->owner].role,
				 move);
}

static void show_migration(struct seq_file *m, const struct sf_reading *reading,
			   const struct sf_record *record)
{
	const struct sf_waits_record *move = (const void *)record;

	if (record->type == SF_RECORD_MOVE || record->type == SF_RECORD_PAIR)
		put_move(m, reading, move->owner, move);
	else if (record->type == SF_RECORD_FLOW)
		put_flow_moves(m, reading, (const void *)record);
}

const struct sf_view sf_migrations_view = {
	.heading =
		"# waits that ended on another CPU than the task last ran on: by distance and\n"
		"# reason, then the same from CPU to CPU, then both for the hops of each path\n"
		"# role               dist/from reason/to     count mean wait     total\n",
	.show = show_migration,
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
	seq_putc(m, '\n');
}

const struct sf_view sf_wakeups_view = {
	.heading = NEEDS_OPTION
	"# share that met a delayed dequeue | how it got a CPU | whose CPU | why queued\n"
	"# waker              wakee                   wakeups delayed  |   idle at-once queued |   both  waker   prev  other  | others  class policy  slice    scx      left\n",
	.show = show_wakeups,
};

static void show_preemption(struct seq_file *m,
			    const struct sf_reading *reading,
			    const struct sf_record *record)
{
	const struct sf_preemption_record *row = (const void *)record;

	if (record->type != SF_RECORD_PREEMPTION)
		return;
	sf_put_role(m, reading, row->victim);
	sf_put_role(m, reading, row->holder);
	sf_put_count(m, row->sums.count);
	sf_put_mean(m, row->sums.ran_ns, row->sums.count, SF_CELL);
	sf_put_mean(m, row->sums.waited_ns, row->sums.waits, SF_CELL);
	sf_put_mean(m, row->sums.held_ns, row->sums.holds, SF_CELL);
	seq_putc(m, '\n');
}

const struct sf_view sf_preemptions_view = {
	.heading = NEEDS_OPTION
	"# mean time that the victim had run, that it waited, and that the holder ran\n"
	"# victim             holder                    count   had run    waited      held\n",
	.show = show_preemption,
};

static void show_waste(struct seq_file *m, const struct sf_reading *reading,
		       const struct sf_record *record)
{
	const struct sf_waits_record *waste = (const void *)record;

	if (record->type != SF_RECORD_WASTE)
		return;
	sf_put_role(m, reading, waste->owner);
	sf_put_count(m, waste->first);
	sf_put_count(m, waste->count);
	sf_put_time(m, waste->ns, SF_CELL);
	sf_put_percent(m, waste->ns, reading->waited_ns[waste->owner], SF_CELL);
	seq_putc(m, '\n');
}

const struct sf_view sf_wasted_view = {
	.heading = NEEDS_OPTION
	"# a lower bound of the time that a role waited while a CPU it may use was idle\n"
	"# role                 idle CPU     waits  at least  of waits\n",
	.show = show_waste,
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
	seq_putc(m, '\n');
}

const struct sf_view sf_counters_view = {
	.heading =
		"# the events of options/counters, summed over slices of like length; trailing zeros are left off\n"
		"# role               situation        core    slices      mean        events\n",
	.show = show_counts,
};
