// SPDX-License-Identifier: GPL-2.0
/*
 * An eventfd. A read takes the oldest token. If it has also taken the count of all
 * the others, the next call finds the counter at zero, and drops them.
 *
 * No hook runs when a read that blocked returns. So its task takes the token at its
 * first event after that call, as of the time when it got its CPU.
 */
#include "link/message.h"

/* Until a traced task has read it, a wakeup will do. Some are only ever polled. */
void sf_counter_add(struct sf_transfer *send, bool is_zero)
{
	struct sf_channel *counter = sf_lock(send, send->route, false);
	struct sf_token *token = NULL;
	u32 shift;

	if (!counter) {
		send->task->links.call = 0;
		return;
	}
	/* One that has just read may have yet to take its token. */
	if (is_zero && !counter->is_awaited)
		sf_tokens_put(&send->cpu->tokens, &counter->first);
	send->is_queued = !is_zero;
	send->least_shift = sf_channel_shift(counter);
	sf_send_begin(send);
	if (!sf_send_is_left_out(send, &shift))
		token = sf_send(send, counter, shift);
	if (token) {
		token->stamp.start = 0;
		token->stamp.end = sizeof(u64);
		sf_channel_push(counter, token);
	}
	sf_channel_unlock(counter);
}

/* A task starts to read. If the counter @is_zero, it fails or else @blocks. */
void sf_counter_take(const struct sf_transfer *receive, bool is_zero,
		     bool blocks)
{
	struct sf_channel *counter =
		sf_lock(receive, receive->route, receive->task->traced);
	struct sf_token *token;

	if (!counter)
		return;
	if (is_zero)
		sf_tokens_put(&receive->cpu->tokens, &counter->first);
	sf_note_reader(counter, receive->task);
	counter->is_awaited = is_zero && blocks;
	token = sf_channel_pop(counter);
	sf_channel_unlock(counter);

	if (token) {
		sf_receive(receive, token);
	} else if (!is_zero) {
		sf_receive_unmatched(receive);
	} else if (blocks && !sf_is_stand_in(receive->task)) {
		sf_receive_part(receive);
		receive->task->links.awaited = receive->route;
		receive->task->links.awaited_in = receive->call;
	}
}

/* The read that blocked has returned. If the kernel wrote, there is only its wakeup. */
void sf_counter_settle(struct sf_cpu *cpu, struct sf_task *task)
{
	const struct sf_transfer receive = {
		.cpu = cpu, .task = task, .at = task->since, .kind = SF_EVENTFD
	};
	struct sf_channel *counter =
		sf_lock(&receive, task->links.awaited, false);
	struct sf_token *token;

	task->links.awaited = 0;
	if (!counter)
		return;
	counter->is_awaited = false;
	token = sf_channel_pop(counter);
	sf_channel_unlock(counter);
	if (token)
		sf_receive(&receive, token);
}
