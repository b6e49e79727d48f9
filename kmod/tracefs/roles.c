// SPDX-License-Identifier: GPL-2.0
/* The files roles, edges, culprits and stats. */
#include "tracefs/views.h"

static void show_role(struct seq_file *m, const struct sf_reading *reading,
		      const struct sf_record *record)
{
	const struct sf_role_record *role = (const void *)record;
	const struct sf_hist_record *wakeups;

	if (record->type != SF_RECORD_ROLE)
		return;
	wakeups = sf_next_hist(record);
	if (wakeups && wakeups->id != SF_HIST_WAKEUP)
		wakeups = NULL;

	sf_put_role(m, reading, role->role);
	sf_put_count(m, role->switches);
	sf_put_count(m, role->migrations);
	sf_put_states(m, reading, role->state_ns, 1, true);
	sf_put_percentile(m, wakeups, 50, SF_CELL);
	sf_put_percentile(m, wakeups, 99, SF_CELL);
	if (role->still_waiting) {
		seq_printf(m, "  %u still waiting, for", role->still_waiting);
		sf_put_time(m, role->still_waiting_ns, 0);
	}
	seq_putc(m, '\n');
}

const struct sf_view sf_roles_view = {
	.heading =
		"# total time in each state, most delayed first; then wakeup latency\n"
		"# role                 switches  migrated       run     sleep    waking     queue   preempt     yield  throttle     probe       p50       p99\n",
	.show = show_role,
};

static void show_edge(struct seq_file *m, const struct sf_reading *reading,
		      const struct sf_record *record)
{
	const struct sf_edge_record *edge = (const void *)record;

	if (record->type != SF_RECORD_EDGE)
		return;
	sf_put_role(m, reading, edge->waker);
	sf_put_role(m, reading, edge->wakee);
	sf_put_count(m, edge->count);
	sf_put_count(m, edge->handbacks);
	sf_put_mean(m, edge->sleep_ns, edge->count, SF_CELL);
	sf_put_mean(m, edge->waking_ns, edge->count, SF_CELL);
	sf_put_mean(m, edge->queue_ns, edge->count, SF_CELL);
	sf_put_time(m, edge->waking_ns + edge->queue_ns, SF_CELL);
	seq_putc(m, '\n');
}

const struct sf_view sf_edges_view = {
	.heading =
		"# mean sleep, waking and queue per wakeup; then total wakeup latency\n"
		"# waker              wakee                   wakeups handbacks     sleep    waking     queue     total\n",
	.show = show_edge,
};

static void show_culprit(struct seq_file *m, const struct sf_reading *reading,
			 const struct sf_record *record)
{
	const struct sf_culprit_record *culprit = (const void *)record;
	int wait;

	if (record->type != SF_RECORD_CULPRIT)
		return;
	sf_put_role(m, reading, culprit->victim);
	sf_put_role(m, reading, culprit->culprit);
	sf_put_time(m, sf_culprit_ns(culprit), SF_CELL);
	sf_put_percent(m, sf_culprit_ns(culprit),
		       reading->waited_ns[culprit->victim], SF_CELL);
	for (wait = 0; wait < SF_NR_WAITS; wait++)
		sf_put_time(m, culprit->wait_ns[wait], SF_CELL);
	seq_putc(m, '\n');
}

const struct sf_view sf_culprits_view = {
	.heading =
		"# who held the CPU while the victim waited; share of its waits; how they began\n"
		"# victim             culprit                   total     share    wakeup   preempt     yield\n",
	.show = show_culprit,
};

static void show_stat(struct seq_file *m, const struct sf_reading *reading,
		      const struct sf_record *record)
{
	static const char *const help[] = { SF_COUNTERS(SF_AS_HELP) };
	const struct sf_counter_record *counter = (const void *)record;
	const struct sf_option_record *option = (const void *)record;
	const struct sf_begin_record *begin = (const void *)record;

	switch (record->type) {
	case SF_RECORD_BEGIN:
		seq_printf(m, "info    %-20s %llu\n", "memory_bytes",
			   begin->memory_bytes);
		break;
	case SF_RECORD_OPTION:
		seq_printf(m, "option  %-20s ", option->text);
		sf_put_text(m, option->text + strlen(option->text) + 1, 0);
		seq_putc(m, '\n');
		break;
	case SF_RECORD_COUNTER:
		seq_printf(m, "%-7s %-20s %-10llu # %s\n",
			   counter->is_loss ? "lost" : "info", counter->name,
			   counter->value, help[counter->id]);
		break;
	}
}

const struct sf_view sf_stats_view = {
	.heading = "",
	.show = show_stat,
};
