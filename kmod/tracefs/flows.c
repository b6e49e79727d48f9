// SPDX-License-Identifier: GPL-2.0
/* The files flows and histograms. */
#include "tracefs/views.h"

#define BAR "########################################"

/* A flow's hops follow it, and have one size. */
const struct sf_hop_record *sf_hops_of(const struct sf_flow_record *flow)
{
	return sf_record_next(&flow->head);
}

static const struct sf_hist_record *hist_of(const struct sf_flow_record *flow)
{
	return sf_next_hist(&sf_hops_of(flow)[flow->nr_hops - 1].head);
}

void sf_put_path(struct seq_file *m, const struct sf_reading *reading,
		 const struct sf_flow_record *flow)
{
	u32 i;

	seq_printf(m, "\n%s ", sf_flow_kind_names[flow->kind]);
	for (i = 0; i < flow->nr_hops; i++) {
		if (i)
			seq_puts(m, " > ");
		sf_put_text(m,
			    sf_role_in(reading, sf_hops_of(flow)[i].role)->name,
			    0);
	}
}

void sf_put_hop_titles(struct seq_file *m, const char *more)
{
	static const char *const names[] = { SF_STATES(SF_AS_NAME) };
	int state;

	seq_printf(m, "  %-*s ", SF_ROLE_CELL, "hop");
	for (state = 0; state < SF_NR_STATES; state++)
		if (state != SF_SLEEP)
			seq_printf(m, " %*s", SF_CELL, names[state]);
	seq_printf(m, "%s  top culprit\n", more);
}

/* Each state's time over @count; "-" for one that is not measured. */
void sf_put_hop(struct seq_file *m, const struct sf_reading *reading, u32 role,
		const u64 *state_ns, u64 count)
{
	const struct sf_begin_record *begin = reading->list.data;
	int state;

	seq_puts(m, "  ");
	sf_put_role(m, reading, role);
	for (state = 0; state < SF_NR_STATES; state++)
		if (state != SF_SLEEP)
			sf_put_mean(
				m, state_ns[state],
				begin->measured_states & BIT(state) ? count : 0,
				SF_CELL);
}

static void put_summary(struct seq_file *m, const struct sf_hist_record *hist)
{
	seq_printf(m, "  %llu samples, mean", hist->count);
	sf_put_mean(m, hist->sum_ns, hist->count, 0);
	seq_puts(m, ", p50");
	sf_put_percentile(m, hist, 50, 0);
	seq_puts(m, ", p99");
	sf_put_percentile(m, hist, 99, 0);
}

const void *sf_part_of(const struct sf_flow_record *flow, u32 type)
{
	const struct sf_record *record = sf_record_next(&flow->head);

	while (!sf_ends_flow(record)) {
		if (record->type == type)
			return record;
		record = sf_record_next(record);
	}
	return NULL;
}

#define for_each_culprit(row, first) \
	for ((row) = (first);        \
	     (row) && (row)->head.type == SF_RECORD_HOP_CULPRIT; (row)++)

static u64 charge_of(const struct sf_hop_culprit_record *row, u32 hop,
		     bool of_tail)
{
	if (row->hop != hop)
		return 0;
	return of_tail ? row->tail_ns : row->ns;
}

/* A role has a row for each kind of wait. */
static void put_top_culprit(struct seq_file *m,
			    const struct sf_reading *reading,
			    const struct sf_flow_record *flow, u32 hop,
			    bool of_tail)
{
	const struct sf_hop_culprit_record *row,
		*first = sf_part_of(flow, SF_RECORD_HOP_CULPRIT);
	u64 most = 0, total = 0;
	u32 culprit = 0;

	for_each_culprit(row, first) {
		u64 *scratch = &sf_role_in(reading, row->culprit)->scratch;

		total += charge_of(row, hop, of_tail);
		*scratch += charge_of(row, hop, of_tail);
		if (*scratch > most) {
			most = *scratch;
			culprit = row->culprit;
		}
	}
	for_each_culprit(row, first)
		sf_role_in(reading, row->culprit)->scratch = 0;
	if (!most)
		return;
	sf_put_percent(m, most, total, 5);
	seq_putc(m, ' ');
	sf_put_text(m, sf_role_in(reading, culprit)->name, 0);
}

/* One line for each cause that has a twentieth of the hop's backlog and pauses, or run. */
static void put_causes(struct seq_file *m, const struct sf_reading *reading,
		       const struct sf_flow_record *flow,
		       const struct sf_hop_record *hops, u32 hop, u64 count)
{
	static const char *const names[] = { SF_CAUSES(SF_AS_NAME) };
	const struct sf_hop_culprit_record *row =
		sf_part_of(flow, SF_RECORD_HOP_CAUSE);
	const u64 *state_ns = hops[hop].state_ns;

	for (; row && row->head.type == SF_RECORD_HOP_CAUSE; row++) {
		u64 ns = charge_of(row, hop, hops != sf_hops_of(flow));

		if (ns <=
		    (state_ns[SF_BACKLOG] + state_ns[SF_DEVICE] +
		     state_ns[SF_BLOCKED] + state_ns[SF_LATE] +
		     (row->wait >= SF_CAUSE_LATE ? state_ns[SF_RUN] : 0)) /
			    20)
			continue;
		seq_printf(m, "    %-*s", SF_ROLE_CELL - 1, names[row->wait]);
		sf_put_mean(m, ns, count, SF_CELL);
		seq_puts(m, "  ");
		sf_put_text(m, sf_role_in(reading, row->culprit)->name, 0);
		seq_putc(m, '\n');
	}
}

static void put_hops(struct seq_file *m, const struct sf_reading *reading,
		     const struct sf_flow_record *flow,
		     const struct sf_hop_record *hops, u64 count)
{
	/* An origin takes no time. */
	u32 i = flow->kind != SF_FLOW_LOOP && flow->nr_hops > 1;

	for (; i < flow->nr_hops; i++) {
		sf_put_hop(m, reading, hops[i].role, hops[i].state_ns, count);
		put_top_culprit(m, reading, flow, i, hops != sf_hops_of(flow));
		seq_putc(m, '\n');
		put_causes(m, reading, flow, hops, i, count);
	}
}

static bool affects(const struct sf_backlog_record *backlog,
		    const struct sf_flow_record *flow)
{
	u32 i;

	for (i = 0; i < flow->nr_hops; i++)
		if (sf_backlog_affects(backlog, sf_hops_of(flow)[i].role))
			return true;
	return false;
}

static void put_backlogs(struct seq_file *m, const struct sf_reading *reading,
			 const struct sf_flow_record *flow)
{
	const struct sf_backlog_record *backlog;

	for (backlog = reading->backlogs;
	     backlog && backlog->head.type == SF_RECORD_BACKLOG; backlog++) {
		bool is_busy = backlog->kind == SF_BACKLOG_BUSY;

		if (!affects(backlog, flow))
			continue;
		seq_puts(m, "  BACKLOG: ");
		sf_put_text(m, sf_role_in(reading, backlog->role)->name, 0);
		seq_puts(m, is_busy ? " was still busy when " : " woke ");
		sf_put_text(m, sf_role_in(reading, backlog->peer)->name, 0);
		seq_printf(m, " %s, %llu of %llu times\n",
			   is_busy ? "finished" : "again without having slept",
			   backlog->count, backlog->chances);
	}
}

static void put_migrated(struct seq_file *m, const struct sf_flow_record *flow)
{
	const struct sf_migrated_record *migrated =
		sf_part_of(flow, SF_RECORD_MIGRATED);

	if (!migrated)
		return;
	seq_printf(m, "  %llu migrated, mean", migrated->count);
	sf_put_mean(m, migrated->total_ns, migrated->count, 0);
	seq_printf(m, "; %llu did not, mean",
		   sf_less(flow->count, migrated->count));
	sf_put_mean(m, sf_less(flow->total_ns, migrated->total_ns),
		    sf_less(flow->count, migrated->count), 0);
	seq_putc(m, '\n');
}

/* A flow can branch, and a task can change its name on the way. */
static void put_first_edge(struct seq_file *m, const struct sf_reading *reading,
			   const struct sf_flow_record *flow)
{
	u64 wakeups = flow->first_edge_count;

	if (!wakeups)
		return;
	if (flow->count > wakeups) {
		seq_printf(m, "; %llu.%02llu flows for each time that ",
			   flow->count / wakeups,
			   flow->count % wakeups * 100 / wakeups);
	} else {
		seq_puts(m, "; taken");
		sf_put_percent(m, flow->count, wakeups, 0);
		seq_puts(m, " of the times that ");
	}
	sf_put_text(m, sf_role_in(reading, sf_hops_of(flow)[0].role)->name, 0);
	seq_puts(m, " gave work to ");
	sf_put_text(m, sf_role_in(reading, sf_hops_of(flow)[1].role)->name, 0);
}

static void show_flow(struct seq_file *m, const struct sf_reading *reading,
		      const struct sf_record *record)
{
	const struct sf_flow_record *flow = (const void *)record;
	const struct sf_hop_culprit_record *cause;
	const struct sf_tail_record *tail;
	u64 delay_ns = 0;
	u32 i;

	if (record->type != SF_RECORD_FLOW)
		return;
	for (i = 0; i < flow->nr_hops; i++)
		delay_ns += sf_delay_ns(sf_hops_of(flow)[i].state_ns);

	for (cause = sf_part_of(flow, SF_RECORD_HOP_CAUSE);
	     cause && cause->head.type == SF_RECORD_HOP_CAUSE; cause++)
		delay_ns += cause->wait == SF_CAUSE_DELAY ? cause->ns : 0;

	sf_put_path(m, reading, flow);
	seq_putc(m, '\n');
	put_summary(m, hist_of(flow));
	seq_puts(m, "; delay");
	sf_put_percent(m, delay_ns, flow->total_ns, 0);
	put_first_edge(m, reading, flow);
	if (flow->nr_hops > 1)
		sf_put_missed(m, reading, SF_ROLE_NONE);
	seq_putc(m, '\n');
	put_backlogs(m, reading, flow);
	put_migrated(m, flow);
	sf_put_hop_titles(m, "");
	put_hops(m, reading, flow, sf_hops_of(flow), flow->count);

	tail = sf_part_of(flow, SF_RECORD_TAIL);
	if (!tail)
		return;
	seq_printf(m, "  slowest 1%%: %llu samples, mean", tail->count);
	sf_put_mean(m, tail->total_ns, tail->count, 0);
	seq_putc(m, '\n');
	put_hops(m, reading, flow, sf_record_next(&tail->head), tail->count);
}

const struct sf_view sf_flows_view = {
	.heading =
		"# paths of work by total time, with each hop's mean time in each state\n"
		"# backlog is the wait in a pipe or socket; under wakeups_only, flows leave it out\n",
	.show = show_flow,
};

/* Adds up the entries of one power of two, from *@i on. */
static u64 take_octave(const struct sf_hist_record *hist, u32 *i, u32 octave)
{
	u64 count = 0;

	while (*i < hist->nr_entries &&
	       sf_entry_bucket(hist->entries[*i]) / SF_HIST_SUBS == octave)
		count += sf_entry_count(hist->entries[(*i)++]);
	return count;
}

static void put_hist(struct seq_file *m, const struct sf_hist_record *hist)
{
	u32 first = sf_entry_bucket(hist->entries[0]) / SF_HIST_SUBS;
	u64 count, most = 1;
	u32 i, octave;

	seq_printf(m, ": %s\n", sf_hist_names[hist->id]);
	put_summary(m, hist);
	seq_putc(m, '\n');

	for (i = 0, octave = first; i < hist->nr_entries; octave++) {
		count = take_octave(hist, &i, octave);
		most = max(most, count);
	}
	for (i = 0, octave = first; i < hist->nr_entries; octave++) {
		count = take_octave(hist, &i, octave);
		sf_put_time(m, sf_hist_low(octave * SF_HIST_SUBS), SF_CELL);
		seq_puts(m, " ..");
		sf_put_time(m, sf_hist_low((octave + 1) * SF_HIST_SUBS), 7);
		sf_put_count(m, count);
		seq_printf(m, " |%.*s\n",
			   (int)DIV_ROUND_UP(count * strlen(BAR), most), BAR);
	}
}

static void show_hists(struct seq_file *m, const struct sf_reading *reading,
		       const struct sf_record *record)
{
	const struct sf_role_record *role = (const void *)record;
	const struct sf_flow_record *flow = (const void *)record;
	const struct sf_hist_record *hist;

	if (record->type == SF_RECORD_FLOW) {
		sf_put_path(m, reading, flow);
		put_hist(m, hist_of(flow));
	} else if (record->type == SF_RECORD_ROLE) {
		for (hist = sf_next_hist(record); hist;
		     hist = sf_next_hist(&hist->head)) {
			seq_puts(m, "\nrole ");
			sf_put_text(m, sf_role_in(reading, role->role)->name,
				    0);
			put_hist(m, hist);
		}
	}
}

const struct sf_view sf_histograms_view = {
	.heading =
		"# a line for each power of two; percentiles come from buckets 8 times finer\n",
	.show = show_hists,
};
