// SPDX-License-Identifier: GPL-2.0
/* The tokens that wait in one end of a connection: for a reply, or for more of it. */
#include "link/message.h"

/* After so many messages without an answer, a port that had answered is a sink. */
#define MOST_UNANSWERED 8

/* It ends as it was put down. */
void sf_end_parked(struct sf_cpu *cpu, struct sf_channel *port)
{
	if (port->parked)
		sf_flow_end(cpu, port->parked, port->parked->stamp.since);
	sf_token_put(&cpu->tokens, &port->parked);
	port->holds_reply = false;
}

/*
 * @task puts its token down, and may yet answer it. Returns false if it will not.
 * One answer to several messages belongs to the oldest.
 */
bool sf_park(struct sf_cpu *cpu, struct sf_task *task, u64 now)
{
	u64 key = sf_owed_port(task->token);
	struct sf_channel *port = NULL;
	bool is_kept;

	if (key && task->token->returns.owed.serial == task->serial)
		port = sf_channel_lock(&cpu->engine->channels, key, true);
	if (!port)
		return false;
	is_kept = port->unanswered < (port->answers ? MOST_UNANSWERED : 1);
	port->unanswered += is_kept;
	if (!is_kept) {
		sf_end_parked(cpu, port);
	} else if (!port->parked) {
		sf_backlog_begin(task->token, task, task->serial, now);
		port->parked = task->token;
		task->token = NULL;
	}
	sf_channel_unlock(port);
	return is_kept;
}

/* Returns the token that a send answers, if one was parked. */
struct sf_token *sf_unpark(const struct sf_transfer *send, bool *owes)
{
	struct sf_channel *port = sf_lock(send, send->port, true);
	struct sf_token *token;

	*owes = false;
	if (!port)
		return NULL;
	if (port->holds_reply)
		sf_end_parked(send->cpu, port);
	token = port->parked;
	*owes = port->owes;
	port->parked = NULL;
	port->owes = false;
	port->answers = true;
	port->unanswered = 0;
	sf_channel_unlock(port);
	return token;
}

/* The answer to a message without a token must not take another's. */
void sf_port_owes(const struct sf_transfer *receive)
{
	struct sf_task_links *links = &receive->task->links;
	struct sf_channel *port;

	if (links->unmatched_port == receive->port)
		return;
	links->unmatched_port = receive->port;
	port = sf_lock(receive, receive->port, true);
	if (!port)
		return;
	port->owes = true;
	sf_channel_unlock(port);
}

/* More of the reply can follow, so the sample waits for the port's next use. */
void sf_finish_request(const struct sf_transfer *receive, u64 now)
{
	struct sf_token *token = receive->task->token;
	struct sf_cpu *cpu = receive->cpu;
	struct sf_channel *port = NULL;

	receive->task->token = NULL;
	if (now - token->hops->start <= cpu->engine->config.stop_above)
		port = sf_lock(receive, receive->port, true);
	if (!port) {
		sf_flow_end(cpu, token, now);
		sf_token_put(&cpu->tokens, &token);
		return;
	}
	sf_end_parked(cpu, port);
	sf_backlog_begin(token, receive->task, receive->task->serial, now);
	port->parked = token;
	port->holds_reply = true;
	sf_channel_unlock(port);
}

/* The rest of a reply has waited for its reader as a message would. */
void sf_extend_request(const struct sf_transfer *receive)
{
	struct sf_channel *port = sf_lock(receive, receive->port, false);
	u64 now;

	if (!port)
		return;
	if (port->holds_reply) {
		now = max(sf_clock(), port->parked->stamp.since);
		sf_backlog_end(receive->cpu, port->parked, now);
		sf_backlog_begin(port->parked, receive->task,
				 receive->task->serial, now);
	}
	sf_channel_unlock(port);
}
