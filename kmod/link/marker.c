// SPDX-License-Identifier: GPL-2.0
/*
 * A program's own queues. An item is a packet, whose key holds its process too. A
 * process's route counts its items, so that it cannot take everybody's tokens.
 */
#include "link/message.h"

/* A process may hold this part of the tokens. Each eighth of that halves its odds. */
#define PROCESS_PART 4
#define NR_STEPS 8

void sf_marker_begin(struct sf_cpu *cpu, struct sf_task *task)
{
	u64 now = max(sf_clock(), task->since);

	/* A wakeup alone was not the work. */
	if (task->token && !(task->token->marks & SF_RECEIVED))
		task->token->marks |= SF_PASSED_ON;
	sf_put_down(cpu, task, now);
	task->links.activation++;
	task->links.has_lost_track = false;
	task->token = sf_token_get(&cpu->tokens);
	if (!task->token)
		return;
	sf_flow_start(task->token,
		      (union sf_party){ .role = cpu->engine->marker_role },
		      task->party, now);
	sf_last_hop(task->token)->cpu = cpu->id;
	task->token->marks = SF_RECEIVED;
	task->token->stamp.since = now;
	task->token->stamp.route = 0;
}

void sf_marker_end(struct sf_cpu *cpu, struct sf_task *task)
{
	/* It will not be answered. */
	if (task->token)
		task->token->traits &= ~SF_HAS_RETURNS;
	sf_put_down(cpu, task, max(sf_clock(), task->since));
}

static void count_items(const struct sf_transfer *transfer, int change)
{
	struct sf_channel *route = sf_lock(transfer, transfer->route, false);

	if (!route)
		return;
	route->written = sf_less(route->written + change + 1, 1);
	if (change < 0)
		sf_note_reader(route, transfer->task);
	sf_channel_unlock(route);
}

/* Returns the token that the item had, or @token itself if there is no room. */
static struct sf_token *swap_item(const struct sf_transfer *transfer, u64 key,
				  struct sf_token *token)
{
	struct sf_channel *item = sf_lock(transfer, key, token);
	struct sf_token *old;

	if (!item) {
		if (token)
			sf_count(&transfer->cpu->store, SF_COUNT_NO_CHANNEL);
		return token;
	}
	old = sf_channel_pop(item);
	if (token)
		sf_channel_push(item, token);
	else
		sf_channel_forget(item);
	sf_channel_unlock(item);
	return old;
}

void sf_marker_put(struct sf_transfer *send, u64 key)
{
	u32 step =
		send->cpu->engine->config.max_tasks / PROCESS_PART / NR_STEPS +
		1;
	struct sf_channel *route = sf_lock(send, send->route, true);
	struct sf_token *token = NULL;

	sf_send_begin(send);
	if (route) {
		u32 shift = route->written / step;

		send->is_queued = route->written;
		send->least_shift = shift;
		if (shift >= NR_STEPS)
			sf_count(&send->cpu->store, SF_COUNT_NO_CHANNEL);
		else if (!sf_send_is_left_out(send, &shift))
			token = sf_send(send, route, shift);
		route->written += !!token;
		sf_channel_unlock(route);
	}
	if (token)
		token->stamp.start = token->stamp.end;
	else if (send->task->token)
		send->task->token->marks |= SF_PASSED_ON;
	token = swap_item(send, key, token);
	if (token)
		count_items(send, -1);
	sf_token_put(&send->cpu->tokens, &token);
}

void sf_marker_take(const struct sf_transfer *receive, u64 key)
{
	struct sf_token *token = swap_item(receive, key, NULL);

	if (!token) {
		sf_receive_unmatched(receive);
		return;
	}
	count_items(receive, -1);
	sf_receive(receive, token);
}
