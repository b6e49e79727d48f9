// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "analysis/phrases.h"
#include "util/text.h"
#include "util/units.h"

#define MAX_NAME_WIDTH SF_NAME_SIZE /* only escapes can make a name wider */

/* How to say that a task was in a state, and before the name of a culprit. */
static const struct {
	const char *alone;
	const char *by;
} phrases[SF_NR_STATES] = {
	[SF_RUN] = { "running" },
	[SF_SLEEP] = { "asleep", "until woken by" },
	[SF_WAKING] = { "being woken", "behind" },
	[SF_QUEUE] = { "queued", "behind" },
	[SF_PREEMPT] = { "preempted", "by" },
	[SF_YIELD] = { "yielding", "to" },
	[SF_THROTTLE] = { "throttled" },
	[SF_PROBE] = { "in schedflow's probe" },
	[SF_BACKLOG] = { "in backlog", "behind" },
	[SF_DEVICE] = { "waiting", "for" },
	[SF_BLOCKED] = { "blocked", "on" },
	[SF_LATE] = { "waiting for a late timer", "held up by" },
};

/* Likewise, for what lay behind the last four, and for interrupts. */
static const struct {
	const char *alone;
	const char *by; /* NULL if the culprit is the receiver itself */
} cause_phrases[SF_NR_CAUSES] = {
	[SF_CAUSE_WORK] = { "in backlog, while it did earlier work" },
	[SF_CAUSE_DELAY] = { "in backlog, while it waited for a CPU",
			     "behind" },
	[SF_CAUSE_SLEEP] = { "in backlog, while it slept", "until woken by" },
	[SF_CAUSE_UNKNOWN] = { "in backlog, before it was known as the reader" },
	[SF_CAUSE_DEVICE] = { "waiting on a device", "named" },
	[SF_CAUSE_BLOCKED] = { "blocked", "until woken by" },
	[SF_CAUSE_LATE] = { "waiting for a late timer", "held up by" },
	[SF_CAUSE_INTERRUPT] = { "interrupted", "by" },
};

/* The culprits that are no task. */
static const char *const circumstances[SF_NR_FIXED_ROLES] = {
	[SF_ROLE_IDLE] = "on an idle CPU",
	[SF_ROLE_SHORT] = "in waits too short for a culprit",
	[SF_ROLE_EARLIER] = "behind tasks that the CPU has forgotten",
	[SF_ROLE_ELSEWHERE] = "on another CPU",
};

const char *const flow_kind_phrases[] = {
	[SF_FLOW_END] = "ends there",
	[SF_FLOW_LOOP] = "loop",
	[SF_FLOW_CUT] = "cut after 16 wakeups",
};

const char *role_meaning(__u32 id)
{
	static const char *const meanings[SF_NR_FIXED_ROLES] = {
		[SF_ROLE_OTHER] = "all that found no room for a row of its own",
		[SF_ROLE_IDLE] = "the CPU was idle, or waking up",
		[SF_ROLE_SHORT] =
			"waits under --culprit-min, for which no culprit is sought",
		[SF_ROLE_EARLIER] =
			"so many roles ran that the CPU's history forgot the least",
		[SF_ROLE_ELSEWHERE] =
			"the task waited on a CPU that is no longer known",
	};

	return id < SF_NR_FIXED_ROLES ? meanings[id] : NULL;
}

void phrase_name(struct buffer *text, const char *name)
{
	char *brief = text_elide(name, MAX_NAME_WIDTH);

	buffer_printf(text, "%s", brief);
	free(brief);
}

void phrase_step(struct buffer *text, size_t place, const char *name)
{
	buffer_printf(text, "%s", place ? " > " : "");
	for (; *name; name++)
		buffer_printf(text, *name == '>' ? "\\x%x" : "%c", *name);
}

void phrase_brief_step(struct buffer *text, size_t place, const char *name)
{
	char *brief = text_elide(name, MAX_NAME_WIDTH);

	phrase_step(text, place, brief);
	free(brief);
}

void phrase_state(struct buffer *text, enum sf_state state)
{
	buffer_printf(text, "%s", phrases[state].alone);
}

static void phrase_blame(struct buffer *text, bool is_late, const char *by,
			 __u32 id, const char *name)
{
	if (is_late && id == SF_ROLE_SHORT) {
		buffer_printf(text, ", held up too briefly for a culprit");
	} else if (is_late && !strcmp(name, SF_SLACK_ROLE_NAME)) {
		buffer_printf(text, ", within its slack");
	} else if (id < SF_NR_FIXED_ROLES && circumstances[id]) {
		buffer_printf(text, " %s", circumstances[id]);
	} else {
		buffer_printf(text, " %s ", by);
		phrase_name(text, name);
	}
}

void phrase_culprit(struct buffer *text, enum sf_state state, __u32 id,
		    const char *name)
{
	phrase_blame(text, state == SF_LATE, phrases[state].by ?: "for", id,
		     name);
}

void phrase_cause(struct buffer *text, enum sf_cause cause, __u32 id,
		  const char *name)
{
	buffer_printf(text, "%s", cause_phrases[cause].alone);
	if (cause_phrases[cause].by && name)
		phrase_blame(text, cause == SF_CAUSE_LATE,
			     cause_phrases[cause].by, id, name);
}

struct lines phrase_causes(const struct flow *flow, enum flow_part part)
{
	struct lines lines = {};

	for (size_t i = 0; i < flow->nr_causes; i++) {
		const struct hop_cause *one = &flow->causes[i];
		struct buffer text = {};

		if (one->ns[part] <= flow->total_ns[part] / 20)
			continue;
		phrase_name(&text, flow->hops[one->hop].role->name);
		buffer_printf(
			&text, ": %s ",
			format_mean(one->ns[part], flow->count[part]).text);
		phrase_cause(&text, one->cause, one->culprit->id,
			     one->culprit->name);
		lines_add(&lines, "%s", text.data);
		buffer_free(&text);
	}
	return lines;
}

void phrase_path(struct buffer *text, const struct flow *flow)
{
	for (size_t i = 0; i < flow->nr_hops; i++)
		phrase_brief_step(text, i, flow->hops[i].role->name);
}

void phrase_first_wakeup(struct buffer *text, const struct flow *flow)
{
	__u64 count = flow->stats->count,
	      wakeups = flow->stats->first_edge_count;

	if (!wakeups || flow->nr_hops < 2)
		return;
	/* A flow can branch, and a task can change its name on the way. */
	if (count > wakeups)
		buffer_printf(text, "%.2f flows for each time that ",
			      (double)count / (double)wakeups);
	else
		buffer_printf(text, "taken %s%s times that ",
			      format_count_share(count, wakeups).text,
			      wakeups < FEW_SAMPLES ? "" : " of the");
	phrase_name(text, flow->hops[0].role->name);
	buffer_printf(text, " gave work to ");
	phrase_name(text, flow->hops[1].role->name);
}

static void describe_culprit(struct buffer *text, enum sf_state state,
			     const struct blame *blame)
{
	const struct role *holder = blame->leader;
	const struct sf_hist_record *runs = holder->hists[SF_HIST_RUN];

	phrase_culprit(text, state, holder->id, holder->name);
	buffer_printf(text, " (%s)",
		      format_share(blame->leader_ns, blame->total_ns).text);
	if (runs->count)
		buffer_printf(text, ", which ran %s at a time",
			      format_mean(runs->sum_ns, runs->count).text);
}

/* Returns false if the recording does not say what lay behind @state. */
static bool describe_causes(struct buffer *text, const struct flow *flow,
			    size_t hop, enum sf_state state,
			    enum flow_part part)
{
	struct blame most = {};
	int leading = 0;

	for (int cause = 0; cause < SF_NR_CAUSES; cause++) {
		struct blame blame = flow_cause(flow, hop, cause, part);

		if (sf_state_of_cause(cause) == state &&
		    blame.total_ns > most.total_ns) {
			most = blame;
			leading = cause;
		}
	}
	/* Only interrupts lie behind a run, and seldom much of it. */
	if (!most.leader ||
	    (state == SF_RUN &&
	     most.total_ns < flow->hops[hop].state_ns[part][state] / 2))
		return false;
	phrase_cause(text, leading, most.leader->id, most.leader->name);
	buffer_printf(text, " (%s)",
		      format_share(most.leader_ns,
				   flow->hops[hop].state_ns[part][state])
			      .text);
	return true;
}

void phrase_queue(struct buffer *text, const char *name)
{
	if (!strcmp(name, "bpf"))
		buffer_printf(text, "in the BPF scheduler's own keeping");
	else if (!strncmp(name, "dsq:", strlen("dsq:")))
		buffer_printf(text, "in the scheduler's queue %s", name);
	else
		buffer_printf(text, "in the %s queue", name);
}

/* The one that had most of the hop's waits, if any did. */
static void add_queue(struct buffer *text, const struct flow *flow, size_t hop)
{
	const __u64 *state_ns = flow->hops[hop].state_ns[ALL_SAMPLES];

	for (size_t i = 0; i < flow->queues.count; i++) {
		const struct entry *row = &flow->queues.items[i];

		if (row->queue->owner != hop ||
		    row->queue->ns <=
			    (sf_delay_ns(state_ns) + state_ns[SF_YIELD]) / 2)
			continue;
		buffer_printf(text, " ");
		phrase_queue(text, row->roles[1]->name);
	}
}

const char *fate_meaning(enum sf_fate fate)
{
	static const char *const meanings[SF_NR_FATES] = {
		[SF_FATE_IDLE] = "the wakee found an idle CPU",
		[SF_FATE_PREEMPTED] = "the wakee took the CPU at once",
		[SF_FATE_OTHERS] = "the CPU picked another task first",
		[SF_FATE_CLASS] =
			"the running task had a higher class or priority",
		[SF_FATE_POLICY] = "the wakee's policy never preempts",
		[SF_FATE_SLICE] = "the running task kept its slice",
		[SF_FATE_SCHED_EXT] = "the BPF scheduler did not preempt",
		[SF_FATE_INELIGIBLE] =
			"the wakee had used more than its share, and was not eligible",
		[SF_FATE_LATER_DEADLINE] =
			"the wakee's deadline was later than the running task's",
		[SF_FATE_NOT_FIRST] =
			"a third task had an earlier deadline than the wakee",
		[SF_FATE_PROTECTED] =
			"only the protection of the running task's slice stood in the way",
		[SF_FATE_NOT_TRIED] =
			"the wakee was the best pick, but preemption was not tried",
	};

	return meanings[fate];
}

void phrase_hop(struct buffer *text, const struct flow *flow, size_t hop,
		enum flow_part part)
{
	const __u64 *state_ns = flow->hops[hop].state_ns[part];
	struct blame blame;
	int leading = 0;

	for (int state = 1; state < SF_NR_STATES; state++)
		if (state_ns[state] > state_ns[leading])
			leading = state;
	if (describe_causes(text, flow, hop, leading, part))
		return;
	buffer_printf(text, "%s",
		      state_ns[leading] ? phrases[leading].alone : "-");
	blame = flow_blame(flow, hop, wait_of_state(leading), part);
	if (blame.leader && part == ALL_SAMPLES)
		add_queue(text, flow, hop);
	if (blame.leader)
		describe_culprit(text, leading, &blame);
}

void phrase_delay(struct buffer *text, const struct role *role)
{
	static const enum sf_state delays[] = { SF_WAKING, SF_PREEMPT,
						SF_THROTTLE };
	const __u64 *state_ns = role->stats->state_ns;
	enum sf_state leading = SF_QUEUE;
	enum sf_wait wait;

	for (size_t i = 0; i < ARRAY_SIZE(delays); i++)
		if (state_ns[delays[i]] > state_ns[leading])
			leading = delays[i];
	phrase_state(text, leading);
	wait = wait_of_state(leading);
	if (wait != SF_NR_WAITS && role->blame[wait].leader)
		describe_culprit(text, leading, &role->blame[wait]);
}

void phrase_sample_path(struct buffer *text, const struct sample *sample)
{
	for (__u32 i = 0; i < sample->stats->nr_hops; i++)
		phrase_brief_step(text, i, sample->roles[i]->name);
}

void phrase_sample(struct buffer *text, const struct sample *sample)
{
	const struct sf_worst_record *stats = sample->stats;
	const struct sf_worst_hop *hops = stats->hops;
	const struct role *culprit;
	int leading = 0;
	__u32 at = 0;

	for (__u32 i = 0; i < stats->nr_hops; i++) {
		for (int state = 0; state < SF_NR_STATES; state++) {
			if (hops[i].state_ns[state] <=
			    hops[at].state_ns[leading])
				continue;
			at = i;
			leading = state;
		}
	}
	phrase_name(text, sample->roles[at]->name);
	buffer_printf(
		text, " spent %s (%s) ",
		format_time(hops[at].state_ns[leading]).text,
		format_share(hops[at].state_ns[leading], stats->total_ns).text);
	phrase_state(text, leading);
	culprit = sample->culprits[at];
	if (leading == SF_RUN &&
	    hops[at].interrupted_ns > hops[at].state_ns[SF_RUN] / 4) {
		buffer_printf(text, ", of which interrupts took %s",
			      format_time(hops[at].interrupted_ns).text);
		if (!culprit || hops[at].culprit_ns > hops[at].interrupted_ns)
			return;
		buffer_printf(text, "; its main culprit was ");
		phrase_name(text, culprit->name);
	} else if (culprit && phrases[leading].by) {
		phrase_culprit(text, leading, culprit->id, culprit->name);
	} else {
		return;
	}
	buffer_printf(text, " (%s)", format_time(hops[at].culprit_ns).text);
}

void phrase_backlog(struct buffer *text, const struct backlog *backlog)
{
	const struct sf_backlog_record *stats = backlog->stats;
	bool is_busy = stats->kind == SF_BACKLOG_BUSY;

	phrase_name(text, backlog->role->name);
	buffer_printf(text, "%s", is_busy ? " was still busy when " : " woke ");
	phrase_name(text, backlog->peer->name);
	buffer_printf(text, " %s, %s of %s times, and slept for %s of its time",
		      is_busy ? "finished" : "again without having slept",
		      format_count(stats->count).text,
		      format_count(stats->chances).text,
		      format_share(stats->sleep_ns, stats->life_ns).text);
}

struct lines phrase_backlogs(const struct snapshot *snapshot,
			     const struct flow *flow)
{
	const struct backlog *backlogs = snapshot->backlogs;
	struct lines said = {};

	for (size_t i = 0; i < snapshot->nr_backlogs; i++) {
		struct buffer text = {};

		if (!flow_has_backlog(flow, &backlogs[i]))
			continue;
		phrase_backlog(&text, &backlogs[i]);
		*ARRAY_PUSH(said.items, said.count) = text.data;
	}
	return said;
}

/* As in hackbench or a lock convoy. A loop of one role is a real exchange. */
static bool only_repeats_one_role(const struct flow *flow)
{
	for (size_t i = 1; i < flow->nr_hops; i++)
		if (flow->hops[i].role != flow->hops[0].role)
			return false;
	return flow->stats->kind != SF_FLOW_LOOP;
}

char *why_no_path_dominates(const struct snapshot *snapshot)
{
	const struct flow *top = snapshot_top_flow(snapshot);
	__u64 count, first_edge_count;

	if (!top)
		return xstrdup(snapshot->nr_flows ? "all are housekeeping" :
						    "no flow finished");
	count = top->stats->count;
	first_edge_count = top->stats->first_edge_count;
	if (top->nr_hops == 1 && top->hops[0].role->id == SF_ROLE_OTHER)
		return xstrdup(
			"those that found no room outweigh each of the rest");
	if (count < SF_MIN_SAMPLES)
		return xasprintf("the top one has only %llu sample%s", count,
				 plural(count));
	if (count < first_edge_count - first_edge_count / 2)
		return xasprintf(
			"only %s of the wakeups that could start the top one lead to it",
			format_share(count, first_edge_count).text);
	if (only_repeats_one_role(top))
		return xstrdup("the top one only repeats one role");
	return NULL;
}
