// SPDX-License-Identifier: GPL-2.0
/* Prints each record as a JSON array on a line: its type, then its fields. */
#include "host.h"

bool schedflow_flow_enabled, schedflow_wait_enabled;

static const char *const hist_names[] = { SF_HISTS(SF_AS_NAME) };
static const char *const kind_names[] = { SF_FLOW_KINDS(SF_AS_NAME) };
static const char *const cause_names[] = { SF_CAUSES(SF_AS_NAME) };
static const char *const wait_names[] = { SF_WAITS(SF_AS_NAME) };

static void begin_line(const char *type)
{
	printf("[\"%s\"", type);
}

void print_text(const char *text)
{
	fputs(", \"", stdout);
	for (; *text; text++) {
		if (isalnum(*text) || strchr(" ()*-/:", *text))
			putchar(*text);
		else
			printf("\\u%04x", (u8)*text);
	}
	putchar('"');
}

static void print_numbers(const u64 *numbers, size_t count)
{
	while (count--)
		printf(", %llu", *numbers++);
}

#define PRINT(...)                            \
	print_numbers((u64[]){ __VA_ARGS__ }, \
		      sizeof((u64[]){ __VA_ARGS__ }) / sizeof(u64))

static void print_sample(const char *type, const struct sf_worst_record *worst)
{
	const struct sf_worst_hop *hop;

	begin_line(type);
	PRINT(worst->end_ns - EPOCH, worst->total_ns, worst->path_p50_ns);
	for (hop = worst->hops; hop < worst->hops + worst->nr_hops; hop++) {
		printf(", [%u", hop->role);
		PRINT(hop->tid, hop->cpu, hop->culprit, hop->culprit_ns);
		print_numbers(hop->state_ns, SF_NR_STATES);
		putchar(']');
	}
}

static void print_moment(const struct sf_moment_record *moment)
{
	const struct sf_moment_slice *slice;

	begin_line("moment");
	PRINT(moment->end_ns - EPOCH, moment->delay_ns);
	for (slice = moment->slices; slice < moment->slices + moment->nr_slices;
	     slice++)
		printf(", [%u, %u, %llu, %llu, %llu]", slice->cpu, slice->role,
		       slice->start_ns - EPOCH, slice->ns, slice->held_ns);
}

static void print_rule(const struct sf_record *record)
{
	static const char *const fates[] = { SF_FATES(SF_AS_NAME) };
	static const char *const endings[] = { SF_ENDINGS(SF_AS_NAME) };
	const union {
		struct sf_queue_record queue;
		struct sf_fate_record fate;
		struct sf_slices_record slices;
		struct sf_waits_record waits;
	} *r = (const void *)record;

	switch (record->type) {
	case SF_RECORD_QUEUE:
	case SF_RECORD_HOP_QUEUE:
		begin_line(record->type == SF_RECORD_QUEUE ? "queue" :
							     "hop_queue");
		PRINT(r->queue.owner, r->queue.queue, r->queue.count,
		      r->queue.ns, r->queue.depths, r->queue.depth_sum);
		break;
	case SF_RECORD_FATE:
		begin_line("fate");
		print_text(fates[r->fate.fate]);
		PRINT(r->fate.role, r->fate.count, r->fate.ns);
		break;
	case SF_RECORD_SLICES:
		begin_line("slices");
		print_text(endings[r->slices.ending]);
		PRINT(r->slices.role, r->slices.count, r->slices.used_ns,
		      r->slices.given_ns);
		break;
	case SF_RECORD_INTERRUPT:
		begin_line("interrupt");
		PRINT(r->waits.owner, r->waits.first, r->waits.count,
		      r->waits.ns);
		break;
	case SF_RECORD_DELAYED:
		print_sample("delayed", (const void *)record);
		break;
	case SF_RECORD_MOMENT:
		print_moment((const void *)record);
		break;
	default:
		errx(1, "unknown record type %u", record->type);
	}
}

static void print_decision(const struct sf_record *record)
{
	static const char *const waits[] = { "move", "hop_move", "pair",
					     "hop_pair", "waste" };
	const union {
		struct sf_waits_record waits;
		struct sf_migrated_record migrated;
		struct sf_wakeups_record wakeups;
		struct sf_preemption_record preemption;
		struct sf_backlog_record backlog;
	} *r = (const void *)record;

	switch (record->type) {
	case SF_RECORD_MOVE ... SF_RECORD_WASTE:
		begin_line("waits");
		print_text(waits[record->type - SF_RECORD_MOVE]);
		PRINT(r->waits.owner, r->waits.first, r->waits.second,
		      r->waits.count, r->waits.ns);
		break;
	case SF_RECORD_MIGRATED:
		begin_line("migrated");
		PRINT(r->migrated.count, r->migrated.total_ns);
		break;
	case SF_RECORD_WAKEUPS:
		begin_line("wakeups");
		print_numbers(r->wakeups.sums.outcomes, SF_NR_OUTCOMES);
		break;
	case SF_RECORD_PREEMPTION:
		begin_line("preemption");
		PRINT(r->preemption.victim, r->preemption.holder);
		print_numbers((const void *)&r->preemption.sums,
			      sizeof(r->preemption.sums) / sizeof(u64));
		break;
	case SF_RECORD_BACKLOG:
		begin_line("backlog");
		PRINT(r->backlog.kind, r->backlog.role, r->backlog.peer,
		      r->backlog.count, r->backlog.chances);
		break;
	case SF_RECORD_WORST:
	case SF_RECORD_TRIGGER:
		print_sample(record->type == SF_RECORD_WORST ? "worst" :
							       "trigger",
			     (const void *)record);
		break;
	default:
		print_rule(record);
	}
}

static void print_critical(const struct sf_critical_record *path)
{
	static const char *const kinds[] = { SF_CRITICAL_KINDS(SF_AS_NAME) };
	const struct sf_critical_part *part;

	begin_line("critical");
	print_text(kinds[path->kind]);
	PRINT(path->undelayed_ns);
	for (part = path->parts; part < path->parts + path->nr_parts; part++)
		printf(", [%u, %u, %u, %llu]", part->role, part->state,
		       part->culprit, part->ns);
}

static void print_record(const struct sf_record *record)
{
	const union {
		struct sf_begin_record begin;
		struct sf_end_record end;
		struct sf_name_record name;
		struct sf_role_record role;
		struct sf_edge_record edge;
		struct sf_channel_record channel;
		struct sf_culprit_record culprit;
		struct sf_flow_record flow;
		struct sf_hop_record hop;
		struct sf_hist_record hist;
		struct sf_counter_record counter;
		struct sf_missed_record missed;
		struct sf_tail_record tail;
		struct sf_cpu_record cpu;
		struct sf_waits_record waits;
		struct sf_hop_culprit_record hop_culprit;
	} *r = (const void *)record;

	switch (record->type) {
	case SF_RECORD_BEGIN:
		begin_line("begin");
		PRINT(r->begin.flags, r->begin.memory_bytes,
		      r->begin.now_ns - r->begin.start_ns);
		break;
	case SF_RECORD_END:
		begin_line("end");
		PRINT(r->end.nr_records);
		break;
	case SF_RECORD_NAME:
		begin_line("name");
		PRINT(r->name.role);
		print_text(r->name.name);
		break;
	case SF_RECORD_ROLE:
		begin_line("role");
		PRINT(r->role.role, r->role.still_waiting,
		      r->role.still_waiting_ns, r->role.switches,
		      r->role.preemptions, r->role.yields, r->role.migrations);
		print_numbers(r->role.state_ns, SF_NR_STATES);
		break;
	case SF_RECORD_EDGE:
		begin_line("edge");
		PRINT(r->edge.waker, r->edge.wakee, r->edge.count,
		      r->edge.handbacks, r->edge.sleep_ns, r->edge.waking_ns,
		      r->edge.queue_ns);
		break;
	case SF_RECORD_CULPRIT:
		begin_line("culprit");
		PRINT(r->culprit.victim, r->culprit.culprit);
		print_numbers(r->culprit.wait_ns, SF_NR_WAITS);
		break;
	case SF_RECORD_FLOW:
		begin_line("flow");
		print_text(kind_names[r->flow.kind]);
		PRINT(r->flow.nr_hops, r->flow.count, r->flow.total_ns,
		      r->flow.first_edge_count);
		break;
	case SF_RECORD_CPU:
		begin_line("cpu");
		PRINT(r->cpu.cpu, r->cpu.own_ns, r->cpu.others_ns,
		      r->cpu.idle_waiting_ns, r->cpu.idle_ns, r->cpu.waited_ns);
		break;
	case SF_RECORD_CPU_ROLE:
		begin_line("cpu_role");
		PRINT(r->waits.owner, r->waits.first, r->waits.second,
		      r->waits.ns);
		break;
	case SF_RECORD_CRITICAL:
		print_critical((const void *)record);
		break;
	case SF_RECORD_OPEN:
		begin_line("open");
		break;
	case SF_RECORD_MISSED:
		begin_line("missed");
		PRINT(r->missed.samples);
		break;
	case SF_RECORD_TAIL:
		begin_line("tail");
		PRINT(r->tail.count, r->tail.total_ns);
		break;
	case SF_RECORD_HOP_CULPRIT:
		begin_line("hop_culprit");
		print_text(wait_names[r->hop_culprit.wait]);
		PRINT(r->hop_culprit.hop, r->hop_culprit.culprit,
		      r->hop_culprit.ns, r->hop_culprit.tail_ns);
		break;
	case SF_RECORD_HOP_CAUSE:
		begin_line("hop_cause");
		print_text(cause_names[r->hop_culprit.wait]);
		PRINT(r->hop_culprit.hop, r->hop_culprit.culprit,
		      r->hop_culprit.ns);
		break;
	case SF_RECORD_CHANNEL:
		begin_line("channel");
		PRINT(r->channel.sender, r->channel.receiver, r->channel.count,
		      r->channel.batched, r->channel.bytes, r->channel.wait_ns);
		break;
	case SF_RECORD_HOP:
	case SF_RECORD_TAIL_HOP:
		begin_line(record->type == SF_RECORD_HOP ? "hop" : "tail_hop");
		PRINT(r->hop.role);
		print_numbers(r->hop.state_ns, SF_NR_STATES);
		break;
	case SF_RECORD_HIST:
		begin_line("hist");
		print_text(hist_names[r->hist.id]);
		PRINT(r->hist.count, r->hist.sum_ns,
		      sf_hist_percentile(&r->hist, 50),
		      sf_hist_percentile(&r->hist, 90),
		      sf_hist_percentile(&r->hist, 99),
		      sf_hist_percentile(&r->hist, 100));
		break;
	case SF_RECORD_COUNTER:
		begin_line("counter");
		print_text(r->counter.name);
		PRINT(r->counter.value, r->counter.is_loss);
		break;
	default:
		print_decision(record);
	}
	puts("]");
}

void print_records(const struct sf_records *list)
{
	const void *record;

	for (record = list->data; record < list->data + list->size;
	     record = sf_record_next(record))
		print_record(record);
}

void sf_emit_flow(struct sf_names *names, const struct sf_flow_event *event)
{
	u32 i;

	begin_line("event");
	print_text(kind_names[event->kind]);
	PRINT(event->end_ns - EPOCH, event->total_ns, event->delay_ns);
	for (i = 0; i < event->nr_hops; i++)
		print_text(sf_name_text(names, event->roles[i]));
	puts("]");
}

void sf_emit_wait(struct sf_names *names, struct sf_wait_event *event,
		  const void *key)
{
	begin_line("event");
	print_text(wait_names[event->wait]);
	PRINT(event->end_ns - EPOCH, event->wait_ns, event->culprit_ns);
	print_text(sf_name_text(names, event->role));
	print_text(sf_name_text(names, event->culprit));
	puts("]");
}

void sf_freeze_trace(void)
{
	puts("[\"event\", \"freeze\"]");
}
