// SPDX-License-Identifier: GPL-2.0
/*
 * Unix sockets and UDP. Each packet is a channel of its own, so no order is needed.
 * It stays after its token has been taken, which tells a second look at a packet
 * from one whose send was not followed. Each send first clears its address.
 */
#include "link/message.h"

static void clear(struct sf_cpu *cpu, u64 key)
{
	struct sf_channel *packet =
		sf_channel_lock(&cpu->engine->channels, key, false);

	if (!packet)
		return;
	sf_token_put(&cpu->tokens, &packet->first);
	sf_channel_forget(packet);
	sf_channel_unlock(packet);
}

/* Without a @token, it is more of the message before it. */
static void keep(struct sf_cpu *cpu, u64 key, struct sf_token *token, u32 size)
{
	struct sf_channel *packet =
		sf_channel_lock(&cpu->engine->channels, key, true);

	if (!packet) {
		sf_count(&cpu->store, SF_COUNT_NO_CHANNEL);
		sf_token_put(&cpu->tokens, &token);
		return;
	}
	sf_token_put(&cpu->tokens, &packet->first);
	if (token) {
		token->stamp.start = 0;
		token->stamp.end = size;
		sf_channel_push(packet, token);
	}
	sf_channel_unlock(packet);
}

/**
 * sf_packet_send() - a task fills a packet
 * @send: the sender
 * @key: the packet
 * @size: of the whole message
 * @has_more: whether that takes more packets
 */
void sf_packet_send(const struct sf_transfer *send, u64 key, u32 size,
		    bool has_more)
{
	struct sf_task_links *links = &send->task->links;
	bool is_more = links->unfinished == send->route;
	struct sf_token *token = NULL;
	struct sf_channel *route;
	u32 shift;

	links->unfinished = has_more ? send->route : 0;
	if (is_more || sf_send_begin(send)) {
		keep(send->cpu, key, NULL, 0);
		return;
	}
	if (!sf_send_is_left_out(send, &shift)) {
		route = sf_lock(send, send->route, true);
		if (route) {
			token = sf_send(send, route, shift);
			sf_channel_unlock(route);
		}
	}
	if (token)
		keep(send->cpu, key, token, size);
	else
		clear(send->cpu, key);
}

/* A packet has come from another machine, for the socket whose route is given. */
void sf_packet_arrival(struct sf_cpu *cpu, u64 route, u32 origin, u64 key,
		       u32 size)
{
	struct sf_channel *socket =
		sf_channel_lock(&cpu->engine->channels, route, false);
	struct sf_token *token = NULL;

	if (socket) {
		token = sf_arrival(cpu, origin, socket);
		sf_channel_unlock(socket);
	}
	if (token)
		keep(cpu, key, token, size);
	else
		clear(cpu, key);
}

static void teach_route(const struct sf_transfer *receive, u64 key)
{
	struct sf_channel *route = sf_lock(receive, key, receive->task->traced);

	if (!route)
		return;
	sf_note_reader(route, receive->task);
	sf_channel_unlock(route);
}

/* A task reads from a packet, up to its end if @is_whole. */
void sf_packet_receive(const struct sf_transfer *receive, u64 key,
		       bool is_whole)
{
	struct sf_channel *packet = sf_lock(receive, key, false);
	struct sf_task *task = receive->task;
	struct sf_token *token;

	if (!packet) {
		/* Or no sender that is not traced would ever get a token. */
		if (task->links.taught != receive->route)
			teach_route(receive, receive->route);
		task->links.taught = receive->route;
		sf_receive_unmatched(receive);
		return;
	}
	token = packet->first;
	if (is_whole)
		packet->first = NULL;
	sf_channel_unlock(packet);

	if (!token) {
		sf_receive_more(receive);
	} else if (!is_whole) {
		sf_receive_part(receive);
	} else {
		if (token->stamp.reader != task)
			teach_route(receive,
				    token->stamp.route ?: receive->route);
		sf_receive(receive, token);
	}
}
