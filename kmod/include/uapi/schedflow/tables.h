/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The flat tables, each declared once for the module and the command.
 *
 * A row of such a table is one record: its head, up to four 32-bit keys, and
 * then 64-bit sums. The table's columns say what to make of them. Take
 *
 *	victim  holder  count  ran_ns
 *	server  hog         4  6,000,000
 *
 * A column whose sum is ran_ns, per count, shows 1.5 ms. Keeping the rows,
 * ordering, checking and subtracting them, and every view, follow from this
 * file. Documentation/development.rst adds a table, step by step.
 *
 * One source file of a program defines SF_DEFINE_TABLES before it includes this.
 */
#ifndef _UAPI_SCHEDFLOW_TABLES_H
#define _UAPI_SCHEDFLOW_TABLES_H

#include "elapsed.h"

#define SF_MAX_KEYS 4

enum sf_column_kind {
	/* The keys come first, in the order of the record. */
	SF_KEY_ROLE,
	SF_KEY_LABEL, /* one of @labels */
	SF_KEY_NUMBER,
	SF_KEY_CPU,

	SF_COLUMN_COUNT,
	SF_COLUMN_TIME,
	SF_COLUMN_RATIO, /* the count @sum, divided by the count @per */

	/* These are worked out for the reader, and are not in the JSON. */
	SF_COLUMN_MEAN, /* the time @sum, divided by the count @per */
	SF_COLUMN_SHARE, /* of all the waits of the row's first role */
	SF_COLUMN_HIST, /* that role's or the row's: the percentile @percent, or for 0 the mean */
	SF_COLUMN_DEPTH, /* the time @sum over elapsed time: how many waited at once */
	SF_COLUMN_LOAD, /* the same, as a share */
};

/* Where a column appears without being asked for. */
#define SF_IN_TEXT 0x1 /* tracefs, the report, top and the page */
#define SF_IN_JSON 0x2 /* and CSV */

struct sf_column {
	const char *name; /* in JSON, where a.b is b inside the object a */
	const char *title; /* by default the end of the name, without _ns */
	enum sf_column_kind kind;
	__u32 hidden; /* the SF_IN_ places that leave it out */
	__u64 sum, per; /* the fields to add up; see SF_SUM() */
	const char *const *labels;
	__u32 nr_values; /* that a key can have; 0 for any */
	__u32 hist, percent;

	/* With this name, compare takes it over all rows but housekeeping. */
	const char *measure, *measure_title;
	__u32 lower_is_better;
};

struct sf_table {
	const char *name; /* of the file in tracefs, and of the list in JSON */
	const char *title; /* NULL if all its views are written by hand */
	const char *about;
	const char *option; /* without which it is unavailable; or NULL */
	__u32 record_type, record_size;
	__u64 order; /* the sum by which rows rank, largest first */
	__u64 samples; /* the sum that counts what a row has seen */
	enum sf_counter
		loss; /* counts what found no row; by default other_rows */
	__u64 spread; /* the time whose histogram follows each row; or 0 */
	const struct sf_column *columns; /* up to one without a name */
};

enum sf_table_id {
	SF_TABLE_ROLES,
	SF_TABLE_CULPRITS,
	SF_TABLE_EDGES,
	SF_TABLE_MIGRATIONS,
	SF_TABLE_CPU_PAIRS,
	SF_TABLE_PREEMPTIONS,
	SF_TABLE_WASTED,
	SF_TABLE_CHANNELS,
	SF_TABLE_COUNTS,
	SF_TABLE_CPUS,
	SF_TABLE_CPU_ROLES,
	SF_TABLE_QUEUES,
	SF_TABLE_FATES,
	SF_TABLE_SLICES,
	SF_TABLE_INTERRUPTS,
	SF_NR_TABLES
};

extern const struct sf_table sf_tables[SF_NR_TABLES];

/* A field of struct sf_TYPE_record, as a bit. "|" adds fields together. */
#define SF_SUM(type, field) \
	(1ULL << __builtin_offsetof(struct sf_##type##_record, field) / 8)

static inline __u64 sf_sum_of(const void *record, __u64 fields)
{
	__u64 sum = 0;

	for (; fields; fields &= fields - 1)
		sum += ((const __u64 *)record)[__builtin_ctzll(fields)];
	return sum;
}

static inline __u32 sf_key_of(const void *record, __u32 place)
{
	return ((const __u32 *)((const struct sf_record *)record + 1))[place];
}

static inline __u32 sf_nr_keys(const struct sf_table *table)
{
	__u32 count = 0;

	while (table->columns[count].kind <= SF_KEY_CPU)
		count++;
	return count;
}

/* Returns the title, which does not end where its *@length says. */
static inline const char *sf_column_title(const struct sf_column *column,
					  int *length)
{
	const char *title = column->title ? column->title : column->name, *end;

	for (end = title; *end; end++)
		if (*end == '.')
			title = end + 1;
	if (end - title > 3 && end[-3] == '_' && end[-2] == 'n' &&
	    end[-1] == 's')
		end -= 3;
	*length = (int)(end - title);
	return title;
}

#define SF_STATE_SUM(state) (SF_SUM(role, state_ns) << (state))

#endif /* _UAPI_SCHEDFLOW_TABLES_H */

#ifdef SF_DEFINE_TABLES
#undef SF_DEFINE_TABLES

/* clang-format off */
#define SF_RECORD_OF(id, type) \
	.record_type = (id), .record_size = sizeof(struct sf_##type##_record)
#define SF_COLUMNS(...) .columns = (const struct sf_column[]){ __VA_ARGS__, {} }
#define SF_ROLE(key) .name = (key), .kind = SF_KEY_ROLE
#define SF_CPU(key) .name = (key), .kind = SF_KEY_CPU
#define SF_NUMBER(key) .name = (key), .kind = SF_KEY_NUMBER
#define SF_LABEL(key, list, count) .name = (key), .kind = SF_KEY_LABEL, \
	.labels = (const char *const[]){ list(SF_AS_NAME) }, .nr_values = (count)
#define SF_COUNT(key, fields) .name = (key), .kind = SF_COLUMN_COUNT, .sum = (fields)
#define SF_TIME(key, fields) .name = (key), .kind = SF_COLUMN_TIME, .sum = (fields)
#define SF_SHARE(key, fields) .name = (key), .kind = SF_COLUMN_SHARE, .sum = (fields)
#define SF_MEAN(key, ns, count) \
	.name = (key), .kind = SF_COLUMN_MEAN, .sum = (ns), .per = (count)
#define SF_HIST(key, id, at) \
	.name = (key), .kind = SF_COLUMN_HIST, .hist = (id), .percent = (at)

#define SF_AS_STATE_COLUMN(id, state) { SF_TIME(state "_ns", SF_STATE_SUM(id)), \
	.hidden = SF_FLOW_STATES >> (id) & 1 ? SF_IN_TEXT | SF_IN_JSON : 0 },
#define SF_AS_WAIT_COLUMN(id, wait) \
	{ SF_TIME("by_wait." wait, SF_SUM(culprit, wait_ns) << (id)) },

#define SF_DELAY (SF_STATE_SUM(SF_WAKING) | SF_STATE_SUM(SF_QUEUE) | \
		  SF_STATE_SUM(SF_PREEMPT) | SF_STATE_SUM(SF_THROTTLE))
#define SF_LATENCY (SF_SUM(edge, waking_ns) | SF_SUM(edge, queue_ns))
#define SF_BUSY (SF_SUM(cpu, own_ns) | SF_SUM(cpu, others_ns))
#define SF_CHARGED (SF_SUM(culprit, wait_ns) * ((1 << SF_NR_WAITS) - 1))

const struct sf_table sf_tables[SF_NR_TABLES] = {
[SF_TABLE_ROLES] = {
	.name = "roles", .title = "Roles",
	.about = "time in each state, summed over a role's tasks",
	SF_RECORD_OF(SF_RECORD_ROLE, role), .loss = SF_COUNT_OTHER_ROLES,
	.order = SF_DELAY, .samples = SF_SUM(role, switches),
	SF_COLUMNS(
	{ SF_ROLE("role") },
	{ SF_COUNT("switches", SF_SUM(role, switches)) },
	{ SF_COUNT("preemptions", SF_SUM(role, preemptions)), .hidden = SF_IN_TEXT },
	{ SF_COUNT("yields", SF_SUM(role, yields)), .hidden = SF_IN_TEXT },
	{ SF_COUNT("migrations", SF_SUM(role, migrations)) },
	SF_STATES(SF_AS_STATE_COLUMN)
	{ SF_TIME("interrupted_ns", SF_SUM(role, interrupted_ns)), .hidden = SF_IN_TEXT },
	{ SF_TIME("delay_ns", SF_DELAY), .hidden = SF_IN_TEXT },
	{ SF_HIST("mean_run_ns", SF_HIST_RUN, 0), .hidden = SF_IN_TEXT },
	{ SF_HIST("wakeup_p50_ns", SF_HIST_WAKEUP, 50) },
	{ SF_HIST("wakeup_p99_ns", SF_HIST_WAKEUP, 99) },
	{ SF_HIST("wakeup_max_ns", SF_HIST_WAKEUP, 100) })
},
[SF_TABLE_CULPRITS] = {
	.name = "culprits", .title = "Culprits",
	.about = "who held the CPU while the victim waited, by how the wait began",
	SF_RECORD_OF(SF_RECORD_CULPRIT, culprit), .loss = SF_COUNT_OTHER_CULPRITS,
	.order = SF_CHARGED,
	SF_COLUMNS(
	{ SF_ROLE("victim") },
	{ SF_ROLE("culprit") },
	{ SF_TIME("ns", SF_CHARGED), .title = "waited" },
	{ SF_SHARE("of_its_waits", SF_CHARGED) },
	SF_WAITS(SF_AS_WAIT_COLUMN) {})
},
[SF_TABLE_EDGES] = {
	.name = "edges", .title = "Edges",
	.about = "who woke whom, and the latency of those wakeups",
	SF_RECORD_OF(SF_RECORD_EDGE, edge), .loss = SF_COUNT_OTHER_EDGES,
	.order = SF_LATENCY, .samples = SF_SUM(edge, count) | SF_SUM(edge, handbacks),
	.spread = SF_LATENCY,
	SF_COLUMNS(
	{ SF_ROLE("waker") },
	{ SF_ROLE("wakee") },
	{ SF_COUNT("count", SF_SUM(edge, count)) },
	{ SF_COUNT("handbacks", SF_SUM(edge, handbacks)) },
	{ SF_TIME("sleep_ns", SF_SUM(edge, sleep_ns)), .hidden = SF_IN_TEXT },
	{ SF_TIME("waking_ns", SF_SUM(edge, waking_ns)), .hidden = SF_IN_TEXT },
	{ SF_TIME("queue_ns", SF_SUM(edge, queue_ns)), .hidden = SF_IN_TEXT },
	{ SF_MEAN("mean_sleep_ns", SF_SUM(edge, sleep_ns), SF_SUM(edge, count)) },
	{ SF_MEAN("mean_waking_ns", SF_SUM(edge, waking_ns), SF_SUM(edge, count)) },
	{ SF_MEAN("mean_queue_ns", SF_SUM(edge, queue_ns), SF_SUM(edge, count)) },
	{ SF_MEAN("mean_latency_ns", SF_LATENCY, SF_SUM(edge, count)), .hidden = SF_IN_TEXT },
	{ SF_TIME("latency_ns", SF_LATENCY), .hidden = SF_IN_JSON },
	{ SF_HIST("p50_ns", SF_HIST_ROW, 50), .hidden = SF_IN_TEXT },
	{ SF_HIST("p99_ns", SF_HIST_ROW, 99) },
	{ SF_HIST("max_ns", SF_HIST_ROW, 100) })
},
[SF_TABLE_CHANNELS] = {
	.name = "channels", .title = "Channels",
	.about = "who sent to whom, and how long the messages waited to be read",
	SF_RECORD_OF(SF_RECORD_CHANNEL, channel), .spread = SF_SUM(channel, wait_ns),
	.order = SF_SUM(channel, wait_ns), .samples = SF_SUM(channel, count),
	SF_COLUMNS(
	{ SF_ROLE("sender") },
	{ SF_ROLE("receiver") },
	{ SF_LABEL("kind", SF_CHANNEL_KINDS, SF_NR_CHANNEL_KINDS) },
	{ SF_COUNT("count", SF_SUM(channel, count)) },
	{ SF_COUNT("batched", SF_SUM(channel, batched)) },
	{ SF_COUNT("bytes", SF_SUM(channel, bytes)), .hidden = SF_IN_TEXT },
	{ SF_TIME("wait_ns", SF_SUM(channel, wait_ns)), .hidden = SF_IN_TEXT },
	{ SF_MEAN("mean_wait_ns", SF_SUM(channel, wait_ns), SF_SUM(channel, count)),
	  .measure = "message_wait", .measure_title = "message waited", .lower_is_better = 1 },
	{ SF_HIST("p50_ns", SF_HIST_ROW, 50), .hidden = SF_IN_TEXT },
	{ SF_HIST("p99_ns", SF_HIST_ROW, 99) },
	{ SF_HIST("max_ns", SF_HIST_ROW, 100) },
	{ .name = "depth", .kind = SF_COLUMN_DEPTH, .sum = SF_SUM(channel, wait_ns) })
},
[SF_TABLE_MIGRATIONS] = {
	.name = "migrations", .title = "Migrations",
	.about = "waits that ended on another CPU than the task last ran on",
	SF_RECORD_OF(SF_RECORD_MOVE, waits), .loss = SF_COUNT_UNKEPT_DECISIONS,
	.order = SF_SUM(waits, ns), .samples = SF_SUM(waits, count),
	SF_COLUMNS(
	{ SF_ROLE("role") },
	{ SF_LABEL("distance", SF_DISTANCES, SF_NR_DISTANCES) },
	{ SF_LABEL("reason", SF_REASONS, SF_NR_REASONS) },
	{ SF_COUNT("count", SF_SUM(waits, count)) },
	{ SF_MEAN("mean_wait_ns", SF_SUM(waits, ns), SF_SUM(waits, count)),
	  .measure = "migrated_wait", .measure_title = "migrated wait", .lower_is_better = 1 },
	{ SF_TIME("ns", SF_SUM(waits, ns)), .title = "waited" })
},
[SF_TABLE_CPU_PAIRS] = {
	.name = "cpu_pairs", .title = "CPU pairs",
	.about = "migrations from CPU to CPU",
	SF_RECORD_OF(SF_RECORD_PAIR, waits), .loss = SF_COUNT_UNPAIRED,
	.order = SF_SUM(waits, ns), .samples = SF_SUM(waits, count),
	SF_COLUMNS(
	{ SF_ROLE("role") },
	{ SF_CPU("from") },
	{ SF_CPU("to") },
	{ SF_COUNT("count", SF_SUM(waits, count)) },
	{ SF_MEAN("mean_wait_ns", SF_SUM(waits, ns), SF_SUM(waits, count)) },
	{ SF_TIME("ns", SF_SUM(waits, ns)), .title = "waited" })
},
[SF_TABLE_PREEMPTIONS] = {
	.name = "preemptions", .title = "Preemptions", .option = "decisions",
	.about = "how long the victim had run, then waited, and the holder held the CPU",
	SF_RECORD_OF(SF_RECORD_PREEMPTION, preemption), .loss = SF_COUNT_UNKEPT_DECISIONS,
	.order = SF_SUM(preemption, sums.waited_ns), .samples = SF_SUM(preemption, sums.count),
	SF_COLUMNS(
	{ SF_ROLE("victim") },
	{ SF_ROLE("holder") },
	{ SF_COUNT("count", SF_SUM(preemption, sums.count)) },
	{ SF_TIME("ran_ns", SF_SUM(preemption, sums.ran_ns)), .hidden = SF_IN_TEXT },
	{ SF_COUNT("waits", SF_SUM(preemption, sums.waits)), .hidden = SF_IN_TEXT },
	{ SF_TIME("waited_ns", SF_SUM(preemption, sums.waited_ns)), .hidden = SF_IN_TEXT },
	{ SF_COUNT("holds", SF_SUM(preemption, sums.holds)), .hidden = SF_IN_TEXT },
	{ SF_TIME("held_ns", SF_SUM(preemption, sums.held_ns)), .hidden = SF_IN_TEXT },
	{ SF_MEAN("mean_ran_ns", SF_SUM(preemption, sums.ran_ns), SF_SUM(preemption, sums.count)),
	  .measure = "victim_ran", .measure_title = "victim had run" },
	{ SF_MEAN("mean_waited_ns", SF_SUM(preemption, sums.waited_ns),
		  SF_SUM(preemption, sums.waits)),
	  .measure = "victim_waited", .measure_title = "victim waited", .lower_is_better = 1 },
	{ SF_MEAN("mean_held_ns", SF_SUM(preemption, sums.held_ns), SF_SUM(preemption, sums.holds)),
	  .measure = "holder_ran", .measure_title = "holder ran" })
},
[SF_TABLE_WASTED] = {
	.name = "wasted", .title = "Wasted CPUs", .option = "decisions",
	.about = "a lower bound of the time waited while an allowed CPU was idle",
	SF_RECORD_OF(SF_RECORD_WASTE, waits), .loss = SF_COUNT_UNKEPT_DECISIONS,
	.order = SF_SUM(waits, ns), .samples = SF_SUM(waits, count),
	SF_COLUMNS(
	{ SF_ROLE("role") },
	{ SF_NUMBER("cpu") },
	{ SF_COUNT("count", SF_SUM(waits, count)) },
	{ SF_TIME("ns", SF_SUM(waits, ns)), .title = "at_least",
	  .measure = "wasted", .measure_title = "CPU wasted", .lower_is_better = 1 },
	{ SF_SHARE("of_its_waits", SF_SUM(waits, ns)) })
},
[SF_TABLE_COUNTS] = {
	.name = "counters",
	SF_RECORD_OF(SF_RECORD_COUNTS, counts), .loss = SF_COUNT_UNCOUNTED_SLICES,
	.order = SF_SUM(counts, sums.ns), .samples = SF_SUM(counts, sums.slices),
	SF_COLUMNS(
	{ SF_ROLE("role") },
	{ SF_NUMBER("core_type"), .nr_values = SF_MAX_CORE_TYPES },
	{ SF_LABEL("situation", SF_SITUATIONS, SF_NR_SITUATIONS) },
	{ SF_NUMBER("length"), .nr_values = SF_NR_LENGTHS },
	{ SF_COUNT("slices", SF_SUM(counts, sums.slices)) })
},
[SF_TABLE_CPUS] = {
	.name = "by_cpu", .title = "CPUs",
	.about = "what each did, and how many traced tasks waited for it on average",
	SF_RECORD_OF(SF_RECORD_CPU, cpu), .order = SF_BUSY,
	SF_COLUMNS(
	{ SF_CPU("cpu") },
	{ .name = "busy", .kind = SF_COLUMN_LOAD, .sum = SF_BUSY },
	{ SF_TIME("own_ns", SF_SUM(cpu, own_ns)) },
	{ SF_TIME("others_ns", SF_SUM(cpu, others_ns)) },
	{ SF_TIME("idle_waiting_ns", SF_SUM(cpu, idle_waiting_ns)) },
	{ SF_TIME("idle_ns", SF_SUM(cpu, idle_ns)) },
	{ SF_TIME("waited_ns", SF_SUM(cpu, waited_ns)), .hidden = SF_IN_TEXT },
	{ SF_TIME("allowed_ns", SF_SUM(cpu, allowed_ns)), .hidden = SF_IN_TEXT },
	{ .name = "depth", .kind = SF_COLUMN_DEPTH, .sum = SF_SUM(cpu, waited_ns) })
},
[SF_TABLE_CPU_ROLES] = {
	.name = "cpu_roles", .title = "Who ran",
	.about = "each role's time on each CPU, and whether it is the workload's own",
	SF_RECORD_OF(SF_RECORD_CPU_ROLE, waits),
	.order = SF_SUM(waits, ns), .samples = SF_SUM(waits, count),
	SF_COLUMNS(
	{ SF_ROLE("role") },
	{ SF_CPU("cpu") },
	{ SF_LABEL("whose", SF_OWNERS, SF_NR_OWNERS) },
	{ SF_COUNT("slices", SF_SUM(waits, count)) },
	{ SF_TIME("ns", SF_SUM(waits, ns)), .title = "ran" },
	{ .name = "of_a_cpu", .kind = SF_COLUMN_LOAD, .sum = SF_SUM(waits, ns) })
},
[SF_TABLE_QUEUES] = {
	.name = "queues", .title = "Dispatch queues",
	.about = "where each wait under sched_ext began, and how many tasks were there",
	SF_RECORD_OF(SF_RECORD_QUEUE, queue),
	.order = SF_SUM(queue, ns), .samples = SF_SUM(queue, count),
	SF_COLUMNS(
	{ SF_ROLE("role") },
	{ SF_ROLE("queue") },
	{ SF_COUNT("count", SF_SUM(queue, count)) },
	{ SF_MEAN("mean_wait_ns", SF_SUM(queue, ns), SF_SUM(queue, count)) },
	{ SF_TIME("ns", SF_SUM(queue, ns)), .title = "waited" },
	{ .name = "mean_depth", .kind = SF_COLUMN_RATIO,
	  .sum = SF_SUM(queue, depth_sum), .per = SF_SUM(queue, depths) })
},
[SF_TABLE_FATES] = {
	.name = "wakeup_outcomes", .title = "Wakeup outcomes", .option = "decisions",
	.about = "whether the wakee found an idle CPU or preempted, or else why not; with its lag",
	SF_RECORD_OF(SF_RECORD_FATE, fate), .loss = SF_COUNT_UNKEPT_DECISIONS,
	.order = SF_SUM(fate, ns), .samples = SF_SUM(fate, count),
	SF_COLUMNS(
	{ SF_ROLE("role") },
	{ SF_LABEL("outcome", SF_FATES, SF_NR_FATES) },
	{ SF_COUNT("count", SF_SUM(fate, count)) },
	{ SF_MEAN("mean_wait_ns", SF_SUM(fate, ns), SF_SUM(fate, count)) },
	{ SF_TIME("ns", SF_SUM(fate, ns)), .title = "waited" },
	{ SF_COUNT("lags", SF_SUM(fate, lags)), .hidden = SF_IN_TEXT },
	{ SF_TIME("credit_ns", SF_SUM(fate, credit_ns)), .hidden = SF_IN_TEXT },
	{ SF_TIME("debt_ns", SF_SUM(fate, debt_ns)), .hidden = SF_IN_TEXT },
	{ SF_MEAN("mean_credit_ns", SF_SUM(fate, credit_ns), SF_SUM(fate, lags)) },
	{ SF_MEAN("mean_debt_ns", SF_SUM(fate, debt_ns), SF_SUM(fate, lags)) })
},
[SF_TABLE_SLICES] = {
	.name = "slices", .title = "Slices", .option = "decisions",
	.about = "how each turn on a CPU ended, the slice that it began with, and its length",
	SF_RECORD_OF(SF_RECORD_SLICES, slices), .loss = SF_COUNT_UNKEPT_DECISIONS,
	.order = SF_SUM(slices, used_ns), .samples = SF_SUM(slices, count),
	SF_COLUMNS(
	{ SF_ROLE("role") },
	{ SF_LABEL("end", SF_ENDINGS, SF_NR_ENDINGS) },
	{ SF_COUNT("count", SF_SUM(slices, count)) },
	{ SF_COUNT("grants", SF_SUM(slices, grants)), .hidden = SF_IN_TEXT },
	{ SF_TIME("given_ns", SF_SUM(slices, given_ns)), .hidden = SF_IN_TEXT },
	{ SF_MEAN("mean_given_ns", SF_SUM(slices, given_ns), SF_SUM(slices, grants)) },
	{ SF_MEAN("mean_used_ns", SF_SUM(slices, used_ns), SF_SUM(slices, count)) },
	{ SF_TIME("used_ns", SF_SUM(slices, used_ns)) })
},
[SF_TABLE_INTERRUPTS] = {
	.name = "interrupts", .title = "Interrupts",
	.about = "the part of each role's run time that went to interrupts",
	SF_RECORD_OF(SF_RECORD_INTERRUPT, waits),
	.order = SF_SUM(waits, ns), .samples = SF_SUM(waits, count),
	SF_COLUMNS(
	{ SF_ROLE("role") },
	{ SF_ROLE("interrupt") },
	{ SF_COUNT("count", SF_SUM(waits, count)) },
	{ SF_MEAN("mean_ns", SF_SUM(waits, ns), SF_SUM(waits, count)) },
	{ SF_TIME("ns", SF_SUM(waits, ns)), .title = "took" })
},
};

/* clang-format on */

#endif /* SF_DEFINE_TABLES */
