// SPDX-License-Identifier: GPL-2.0
/* Puts each of the module's figures beside one that was had without it. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "commands/check/answers.h"
#include "commands/check/trial.h"
#include "views/report/table.h"

struct sheet {
	struct table table;
	struct score *score;
	const char *subject; /* of the rows that are being added */
	struct trial trial;
};

static void add_row(struct sheet *sheet, const char *what, const char *ours,
		    const char *truth, const char *finding)
{
	table_text(&sheet->table, sheet->subject);
	table_text(&sheet->table, what);
	table_text(&sheet->table, ours);
	table_text(&sheet->table, truth);
	table_text(&sheet->table, finding);
}

static void add_unchecked(struct sheet *sheet, const char *why)
{
	char *finding = xasprintf("not checked: %s", why);

	add_row(sheet, "", "-", "-", finding);
	sheet->score->unchecked++;
	free(finding);
}

static void add_answer(struct sheet *sheet, const char *what,
		       struct figure (*format)(__u64), __u64 ours, __u64 truth)
{
	bool agrees = fabs((double)ours - (double)truth) <=
		      ANSWER_TOLERANCE * (double)truth;

	add_row(sheet, what, format(ours).text, format(truth).text,
		agrees ? "ok" : "DIFFERS");
	sheet->score->agreed += agrees;
	sheet->score->differed += !agrees;
}

static bool is_actor(const struct role *role, int actor)
{
	return !strcmp(role->name, actor_names[actor]);
}

static void judge_rivals(struct sheet *sheet)
{
	const struct snapshot *snapshot = &sheet->trial.snapshot;
	const __u64 *state_ns = trial_actor(&sheet->trial, 0)->state_ns;
	typeof(&sheet->trial.truth.actors[0]) own = sheet->trial.truth.actors;
	__u64 behind_ns = 0, ledger_ns = 0;

	for_each_entry(row, snapshot, SF_TABLE_CULPRITS)
		if (is_actor(row->victim, 0) && is_actor(row->holder, 1))
			behind_ns += sf_culprit_ns(row->culprit);
	for_each_entry(row, snapshot, SF_TABLE_CPUS)
		ledger_ns += row->cpu->own_ns;
	add_answer(sheet, "run time", format_time, state_ns[SF_RUN],
		   own[0].cpu_ns);
	add_answer(sheet, "scheduler delay", format_time, sf_delay_ns(state_ns),
		   own[0].wall_ns - own[0].cpu_ns);
	add_answer(sheet, "wait behind the other", format_time, behind_ns,
		   own[1].cpu_ns);
	add_answer(sheet, "CPU ledger", format_time, ledger_ns,
		   own[0].cpu_ns + own[1].cpu_ns);
}

static void judge_sleeper(struct sheet *sheet)
{
	const __u64 *state_ns = trial_actor(&sheet->trial, 0)->state_ns;
	__u64 wakeups = 0;

	for_each_entry(row, &sheet->trial.snapshot, SF_TABLE_EDGES)
		if (is_actor(row->wakee, 0))
			wakeups += row->edge->count;
	add_answer(sheet, "wakeups", format_count, wakeups,
		   sheet->trial.truth.count);
	add_answer(sheet, "sleep and delay", format_time,
		   state_ns[SF_SLEEP] + sf_delay_ns(state_ns),
		   sheet->trial.truth.ns);
}

static void judge_mover(struct sheet *sheet)
{
	add_answer(sheet, "migrations", format_count,
		   trial_actor(&sheet->trial, 0)->migrations,
		   sheet->trial.truth.count);
}

static void judge_ring(struct sheet *sheet)
{
	const struct snapshot *snapshot = &sheet->trial.snapshot;
	const struct sf_critical_record *path =
		snapshot->critical[SF_CRITICAL_COMMAND];
	const struct flow *flow = snapshot_top_flow(snapshot);
	const struct truth *truth = &sheet->trial.truth;
	__u64 path_ns = 0, cpu_ns = 0;

	for (size_t i = 0; path && i < path->nr_parts; i++)
		if (path->parts[i].state == SF_RUN)
			path_ns += path->parts[i].ns;
	for (int actor = 0; actor < MOST_ACTORS; actor++)
		cpu_ns += truth->actors[actor].cpu_ns;
	add_answer(sheet, "flow time of a lap", format_time,
		   flow && flow->stats->count ?
			   flow->stats->total_ns / flow->stats->count :
			   0,
		   truth->ns / truth->count);
	add_answer(sheet, "run on the critical path", format_time, path_ns,
		   cpu_ns);
}

static void judge_messages(struct sheet *sheet, enum sf_channel_kind kind)
{
	const struct snapshot *snapshot = &sheet->trial.snapshot;
	__u64 count = 0, wait_ns = 0;

	if (!(snapshot->begin->links & (1U << kind))) {
		add_unchecked(sheet, "this kernel has no hook for it");
		return;
	}
	for_each_entry(row, snapshot, SF_TABLE_CHANNELS) {
		if (row->channel->kind != kind || !is_actor(row->waker, 0) ||
		    !is_actor(row->wakee, 1))
			continue;
		count += row->channel->count;
		wait_ns += row->channel->wait_ns;
	}
	add_answer(sheet, "messages", format_count, count,
		   sheet->trial.truth.count);
	add_answer(sheet, "their wait", format_time, wait_ns,
		   sheet->trial.truth.ns);
}

static void judge_hops(struct sheet *sheet)
{
	add_answer(sheet, "context switches", format_count,
		   trial_actor(&sheet->trial, 0)->switches,
		   sheet->trial.truth.actors[0].switches);
}

/* No workload here is large enough to excuse one. */
static void add_losses(struct sheet *sheet)
{
	const struct snapshot *snapshot = &sheet->trial.snapshot;

	for (size_t i = 0; i < snapshot->nr_counters; i++) {
		const struct counter *counter = &snapshot->counters[i];

		if (counter_is_loss(counter) && counter->stats->value)
			add_answer(sheet, counter->name, format_count,
				   counter->stats->value, 0);
	}
}

static const struct {
	const char *subject;
	void (*judge)(struct sheet *sheet);
} plots[] = {
	[PLOT_RIVALS] = { "rivals", judge_rivals },
	[PLOT_SLEEPER] = { "sleeper", judge_sleeper },
	[PLOT_MOVER] = { "mover", judge_mover },
	[PLOT_RING] = { "ring", judge_ring },
	[PLOT_HOPS] = { "hops", judge_hops },
};

static int check_script(struct sheet *sheet, const struct script *script)
{
	bool has_messages = script->plot == PLOT_MESSAGES;
	int result;

	sheet->subject = has_messages ? channel_kind_names[script->kind] :
					plots[script->plot].subject;
	if (script->plot == PLOT_MOVER && script->cpus[0] == script->cpus[1]) {
		add_unchecked(sheet, "it needs two CPUs");
		return 0;
	}
	sheet->trial = (struct trial){};
	result = trial_run(&sheet->trial, script, TRACING_DEFAULT);
	if (!result && sheet->trial.truth.error) {
		add_unchecked(sheet, strerror(sheet->trial.truth.error));
	} else if (!result) {
		if (has_messages)
			judge_messages(sheet, script->kind);
		else
			plots[script->plot].judge(sheet);
		add_losses(sheet);
	}
	snapshot_free(&sheet->trial.snapshot);
	return result;
}

int check_answers(const int cpus[2], struct score *score)
{
	static const struct column columns[] = {
		{ "workload", COLUMN_NAME },	{ "figure", COLUMN_NAME },
		{ "schedflow", COLUMN_FIGURE }, { "known", COLUMN_FIGURE },
		{ "", COLUMN_PROSE },		{},
	};
	struct script script = { .cpus = { cpus[0], cpus[1] } };
	struct sheet sheet = { .score = score };
	int result = 0;

	table_start(&sheet.table, columns);
	for (; script.plot < PLOT_MESSAGES && !result; script.plot++)
		result = check_script(&sheet, &script);
	for (; script.kind <= SF_EVENTFD && !result; script.kind++)
		result = check_script(&sheet, &script);
	puts("\nKnown answers");
	table_finish(&sheet.table);
	return result;
}
