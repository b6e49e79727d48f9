// SPDX-License-Identifier: GPL-2.0
/*
 * Pipes and TCP. A token has the places of its message's bytes in the stream, so
 * reads of any size find it, and bytes that were never seen to leave cause no drift.
 */
#include "link/message.h"

/* The length of a message whose end only the next send will show. */
#define OPEN_LENGTH SZ_1G

static bool is_before(u32 place, u32 other)
{
	return (s32)(place - other) < 0;
}

/* A new message starts at @at, so the one before it ends there at the latest. */
static __always_inline void close_last(struct sf_channel *stream, u32 at)
{
	u32 *end = stream->first ? &stream->last->stamp.end :
				   &stream->taken_end;

	if (is_before(at, *end))
		*end = at;
}

static __always_inline void queue(struct sf_channel *stream,
				  struct sf_token *token, u32 at, u32 size)
{
	close_last(stream, at);
	if (!token)
		return;
	token->stamp.start = at;
	token->stamp.end = at + size;
	sf_channel_push(stream, token);
}

static __always_inline void send_bytes(struct sf_transfer *send,
				       struct sf_channel *stream, u32 at,
				       u32 size)
{
	u32 shift;

	send->least_shift = sf_channel_shift(stream);
	queue(stream,
	      sf_send_is_left_out(send, &shift) ? NULL :
						  sf_send(send, stream, shift),
	      at, size);
}

/* Finishes with @stream. The bytes before @arrived are there to be read. */
static __always_inline void receive_bytes(const struct sf_transfer *receive,
					  struct sf_channel *stream, u32 from,
					  u32 to, u32 arrived)
{
	bool is_more = stream->has_taken && is_before(from, stream->taken_end);
	struct sf_token *taken = NULL, **end = &taken, *token;
	bool is_part;

	sf_note_reader(stream, receive->task);
	while ((token = stream->first) && is_before(token->stamp.start, to)) {
		struct sf_stamp *stamp = &token->stamp;

		if (is_before(to, stamp->end) && to != arrived)
			break;
		sf_channel_pop(stream);
		if (!is_before(from, stamp->end)) {
			sf_token_put(&receive->cpu->tokens, &token);
			continue;
		}
		stream->has_taken = true;
		stream->taken_end = stamp->end;
		if (is_before(to, stamp->end))
			stamp->end = to;
		*end = token;
		end = &token->next;
	}
	is_part = token && is_before(token->stamp.start, to);
	sf_channel_unlock(stream);

	if (taken)
		sf_receive(receive, taken);
	else if (is_more)
		sf_receive_more(receive);
	else if (is_part)
		sf_receive_part(receive);
	else
		sf_receive_unmatched(receive);
}

/* A withdrawn message gets its room. Its sender was blocked until now. */
static noinline void put_back(const struct sf_transfer *send,
			      struct sf_channel *stream, u32 at)
{
	struct sf_token *token = send->task->links.withdrawn;
	u64 now = max(sf_clock(), token->stamp.since);

	send->task->links.withdrawn = NULL;
	sf_add_cause(send->cpu, token, SF_CAUSE_BLOCKED,
		     sf_last_hop(token)->who.role, now - token->stamp.since);
	sf_backlog_begin(token, stream->reader, stream->reader_serial, now);
	queue(stream, token, at, OPEN_LENGTH);
}

/**
 * sf_stream_send() - a task starts to send, or goes on after waiting for room
 * @send: the sender
 * @at: the place of its next byte
 * @is_local: the other end is on this machine. If not sure, a reader proves it.
 */
void sf_stream_send(struct sf_transfer *send, u32 at, bool is_local)
{
	struct sf_task *task = send->task;
	struct sf_token *withdrawn = task->links.withdrawn;
	bool resumes = task->links.unfinished == send->route;
	struct sf_channel *stream;

	task->links.call = send->call;
	task->links.unfinished = 0;
	if (!resumes && sf_send_begin(send))
		return;
	stream = sf_lock(send, send->route, is_local && task->traced);
	if (!stream) {
		if (is_local && task->traced)
			sf_count(&send->cpu->store, SF_COUNT_NO_CHANNEL);
		sf_send_away(send);
		return;
	}
	stream->has_sender = true;
	send->is_queued = stream->first ||
			  (stream->reader && stream->queued != at);
	if (!resumes)
		send_bytes(send, stream, at, OPEN_LENGTH);
	else if (withdrawn)
		put_back(send, stream, at);
	sf_channel_unlock(stream);
}

/*
 * The sender has to wait for room, at @at. Others can get there first, so a message
 * of which nothing has been written loses its place.
 */
void sf_stream_is_full(const struct sf_transfer *send, u32 at)
{
	struct sf_channel *stream = sf_lock(send, send->route, false);
	struct sf_task_links *links = &send->task->links;

	if (!stream)
		return;
	links->unfinished = send->route;
	sf_token_put(&send->cpu->tokens, &links->withdrawn);
	if (stream->first && stream->last->stamp.start == at)
		links->withdrawn = sf_channel_unpush(stream);
	sf_channel_unlock(stream);
}

/* A segment has come from another machine. It ends its message if @is_whole. */
void sf_stream_arrival(struct sf_cpu *cpu, u64 key, u32 origin, u32 at,
		       u32 size, bool is_whole)
{
	struct sf_channel *stream =
		sf_channel_lock(&cpu->engine->channels, key, false);

	if (!stream)
		return;
	if (!stream->has_sender && !stream->is_awaited)
		queue(stream, sf_arrival(cpu, origin, stream), at, OPEN_LENGTH);
	if (!stream->has_sender && is_whole)
		close_last(stream, at + size);
	stream->is_awaited = !is_whole;
	sf_channel_unlock(stream);
}

/* A task reads the bytes from @from up to @to, of those before @arrived. */
void sf_stream_receive(const struct sf_transfer *receive, u32 from, u32 to,
		       u32 arrived)
{
	struct sf_channel *stream =
		sf_lock(receive, receive->route, receive->task->traced);

	if (!stream) {
		sf_receive_unmatched(receive);
		return;
	}
	stream->queued = to;
	receive_bytes(receive, stream, from, to, arrived);
}

/**
 * sf_pipe_drained() - a task has taken bytes from a pipe, and still has its mutex
 * @receive: the task, which may have read or spliced
 * @pipe: is locked, and this unlocks it
 * @queued: the bytes that are left
 */
void sf_pipe_drained(const struct sf_transfer *receive, struct sf_channel *pipe,
		     u32 queued)
{
	u32 at = pipe->written, from = at - pipe->queued;

	pipe->queued = queued;
	receive_bytes(receive, pipe, from, at - queued, at + 1);
}

/* Likewise, for one that has added some. */
void sf_pipe_filled(struct sf_transfer *send, struct sf_channel *pipe,
		    u32 queued)
{
	struct sf_task_links *links = &send->task->links;
	u32 at = pipe->written, size = queued - pipe->queued;
	u32 length = max(links->to_write, size);
	bool is_more = links->unfinished == send->route;

	send->is_queued = pipe->queued;
	pipe->queued = queued;
	pipe->written += size;
	links->call = send->call;
	links->to_write = length - size;
	links->unfinished = length > size ? send->route : 0;
	if (!is_more)
		send_bytes(send, pipe, at, length);
	sf_channel_unlock(pipe);
}
