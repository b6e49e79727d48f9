// SPDX-License-Identifier: GPL-2.0
/* What a receive does to the reader's token, and to the one that it finds. */
#include "analysis/spread.h"
#include "link/message.h"

/* Of the messages of one read, so many keep their flows. */
#define MOST_IN_BATCH 64

/* The time of the last thing that has been booked to @task's token. */
static __always_inline u64 clock_for(const struct sf_task *task)
{
	return max(sf_clock(), task->since);
}

/* The sender took the reader for another role, and so has missed a lap. */
static noinline void mind_laps(struct sf_token *token, union sf_party reader)
{
	u32 at, last = token->nr_hops - 1;

	for (at = 0; at + 2 < last; at++) {
		if (sf_closes_lap(&token->hops[at], token->hops[last - 1].who,
				  reader)) {
			sf_flow_keep_last_link(token);
			return;
		}
	}
}

static __always_inline void hold(struct sf_cpu *cpu, struct sf_task *task,
				 struct sf_token *token)
{
	if (unlikely(sf_last_hop(token)->who.role != task->role))
		mind_laps(token, task->party);
	sf_last_hop(token)->who = task->party;
	sf_last_hop(token)->cpu = cpu->id;
	token->marks = SF_RECEIVED;
	task->token = token;
	task->links.activation++;
	task->links.has_lost_track = false;
	task->links.device = 0;
}

/* @task, which holds no token, turns to the next message of its batch. */
void sf_take_next(struct sf_cpu *cpu, struct sf_task *task, u64 now)
{
	struct sf_token *token = task->links.batch;

	task->links.batch = token->next;
	now = max(now, token->stamp.since);
	sf_backlog_end(cpu, token, now);
	token->stamp.since = now;
	hold(cpu, task, token);
}

/* Nothing has been done with a token since a wakeup brought it. */
static __always_inline bool is_fresh(const struct sf_token *token)
{
	return token && !(token->marks & (SF_RECEIVED | SF_PASSED_ON));
}

static u64 not_before_hop(struct sf_token *token, u64 now)
{
	if (token->marks & SF_RECEIVED)
		now = max(now, token->stamp.since);
	return max(now, sf_last_hop(token)->start);
}

/**
 * sf_put_down() - end a task's work for its token, and for any batch behind it
 * @cpu: this one
 * @task: holds no token afterwards
 * @now: when
 */
void sf_put_down(struct sf_cpu *cpu, struct sf_task *task, u64 now)
{
	struct sf_token *token = task->token;

	if (token && task->traced && !(token->marks & SF_PASSED_ON) &&
	    !sf_park(cpu, task, not_before_hop(token, now))) {
		sf_flow_end(cpu, token, not_before_hop(token, now));
		while (task->links.batch) {
			sf_token_put(&cpu->tokens, &task->token);
			sf_take_next(cpu, task, now);
			sf_flow_end(cpu, task->token,
				    not_before_hop(task->token, now));
		}
	}
	sf_token_put(&cpu->tokens, &task->token);
	sf_tokens_put(&cpu->tokens, &task->links.batch);
}

static noinline void take_details(struct sf_cpu *cpu, struct sf_token *token,
				  const struct sf_token *woken)
{
	const struct sf_hop_detail *detail = woken->details;

	for (; detail < woken->details + woken->nr_details; detail++)
		if (detail->hop == woken->nr_hops - 1)
			sf_add_detail(cpu, token, detail->kind, detail->value,
				      detail->ns);
}

/*
 * If the reader slept from the send to the wakeup that it still has the token of,
 * the message waited for just that wakeup. Returns whether so.
 */
static __always_inline bool take_wakeup(struct sf_cpu *cpu,
					const struct sf_task *task,
					struct sf_token *token)
{
	struct sf_hop *hop = sf_last_hop(token),
		      *woken = sf_last_hop(task->token);
	u64 gap_ns = woken->start - token->stamp.since;
	u32 part;

	if (gap_ns > task->sleep_ns || sf_last_hop_is_implied(task->token))
		return false;
	for (part = 0; part < SF_PART_CAUSES; part++)
		hop->off_ns[part] = woken->off_ns[part];
	hop->migrated = woken->migrated;
	if (unlikely(task->token->nr_details))
		take_details(cpu, token, task->token);
	/* A short way from the send to its own wakeup is the kernel running. */
	if (woken[-1].who.serial != hop[-1].who.serial ||
	    gap_ns >= cpu->engine->config.culprit_min)
		sf_add_cause(cpu, token, SF_CAUSE_SLEEP, woken[-1].who.role,
			     gap_ns);
	return true;
}

static __always_inline void count(const struct sf_transfer *receive,
				  struct sf_token *token, bool is_batched,
				  u64 now)
{
	u64 ns = sf_less(now, token->stamp.since), weight = BIT(token->shift);
	struct sf_channel_record *row =
		sf_row(&receive->cpu->store, SF_TABLE_CHANNELS,
		       sf_last_hop(token)[-1].who.role, receive->task->role,
		       receive->kind);

	if (!row)
		return;
	row->count += weight;
	row->batched += is_batched * weight;
	row->bytes += (token->stamp.end - token->stamp.start) * weight;
	row->wait_ns += ns * weight;
	sf_channel_done(receive->cpu, row, sf_hist_bucket(ns), weight);
}

static __always_inline bool is_reply(const struct sf_transfer *receive,
				     const struct sf_token *token)
{
	return token->traits & SF_HAS_RETURNS &&
	       token->returns.asked_at == receive->port && receive->port;
}

static __always_inline void note_debt(const struct sf_transfer *receive,
				      struct sf_token *token)
{
	struct sf_returns *returns;

	if (!receive->port || receive->side == SF_CLIENT)
		return;
	returns = sf_returns_of(token);
	returns->owed_before = returns->owed;
	returns->owed =
		(struct sf_debt){ receive->port, receive->task->serial };
}

static __always_inline void adopt(const struct sf_transfer *receive,
				  struct sf_token *token, u64 now)
{
	struct sf_task *task = receive->task;
	struct sf_cpu *cpu = receive->cpu;
	bool is_woken = is_fresh(task->token);

	now = max(now, token->stamp.since);
	if (!is_woken || !take_wakeup(cpu, task, token))
		sf_backlog_end(cpu, token, now);
	/* Whatever woke the task, this is the work that it has found. */
	if (is_woken && !sf_last_hop_is_implied(task->token))
		sf_token_put(&cpu->tokens, &task->token);
	else if (task->token)
		sf_put_down(cpu, task, now);
	sf_tokens_put(&cpu->tokens, &task->links.batch);
	token->stamp.since = now;
	token->stamp.route = receive->port;
	hold(cpu, task, token);
	if (is_reply(receive, token))
		sf_finish_request(receive, now);
}

/* Returns false if it is full. */
static noinline bool add_to_batch(struct sf_task *task, struct sf_token *token)
{
	struct sf_token **end = &task->links.batch;
	u32 length = 1;

	for (; *end; end = &(*end)->next)
		length++;
	if (length == MOST_IN_BATCH)
		return false;
	token->next = NULL;
	*end = token;
	return true;
}

static __always_inline void begin(const struct sf_transfer *receive)
{
	struct sf_task_links *links = &receive->task->links;

	links->call = receive->call;
	links->held_in = 0;
	links->is_paced = false;
	if (receive->port)
		links->reads_sockets = true;
}

/**
 * sf_receive() - a task has read the last byte of some messages
 * @receive: the reader
 * @tokens: a list of their tokens, oldest first, which this takes over
 */
void sf_receive(const struct sf_transfer *receive, struct sf_token *tokens)
{
	struct sf_task *task = receive->task;
	bool is_later = receive->is_later, is_full = false;
	u64 now = receive->at ?: clock_for(task);

	begin(receive);
	if (!task->traced)
		sf_tokens_put(&receive->cpu->tokens, &tokens);
	while (tokens) {
		struct sf_token *token = tokens;

		tokens = token->next;
		count(receive, token, is_later, now);
		sf_critical_depends(&task->critical, token->stamp.undelayed,
				    now);
		if (!is_reply(receive, token))
			note_debt(receive, token);
		if (!is_later || !sf_is_unused_message(task->token) ||
		    is_reply(receive, token)) {
			adopt(receive, token, now);
		} else if (is_full || !add_to_batch(task, token)) {
			is_full = true;
			sf_token_put(&receive->cpu->tokens, &token);
		}
		is_later = true;
	}
}

/* It has read the start of a message, and so has done with the one before. */
void sf_receive_part(const struct sf_transfer *receive)
{
	struct sf_task *task = receive->task;

	begin(receive);
	if (task->token && !is_fresh(task->token) && !receive->is_later)
		sf_put_down(receive->cpu, task, clock_for(task));
}

/* It has read more of a message whose token has been taken. */
void sf_receive_more(const struct sf_transfer *receive)
{
	begin(receive);
	if (receive->side == SF_CLIENT)
		sf_extend_request(receive);
}

/* It has read data without a token. That of a wakeup is then the best there is. */
void sf_receive_unmatched(const struct sf_transfer *receive)
{
	struct sf_task *task = receive->task;

	if (!task->traced)
		return;
	sf_count(&receive->cpu->store, SF_COUNT_UNMATCHED);
	if (unlikely(READ_ONCE(receive->cpu->engine->tokens.shortage)))
		sf_reclaim_tokens(receive->cpu);
	sf_receive_part(receive);
	if (task->token && !(task->token->traits & SF_ORIGIN_UNKNOWN))
		return;
	task->links.has_lost_track = true;
	if (receive->port && receive->side != SF_CLIENT)
		sf_port_owes(receive);
}
