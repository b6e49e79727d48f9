/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The message as a link. A send copies the sender's token into a channel, with a
 * new hop that starts there and then. The receive that takes the message's last
 * byte gives the token to the reader, which works for it until its next receive.
 *
 *	time	event			the token
 *	 0	source writes		source, ? at 0		in the pipe
 *	90	stage reads it		source, stage at 0	90 of backlog
 *	95	stage writes		source, stage at 0, ? at 95
 *
 * stream.c finds a token by the place of its bytes, and packet.c by an address.
 * send.c and receive.c have the rules, which know neither.
 *
 * Ports. One end of a connection is a port. An event loop reads many before it
 * answers any, so a token that is put down is parked in the port that it came by,
 * and the next send there takes it up again. A flow that starts on a client's port
 * is a request: it ends when that port receives it back.
 *
 * Odds. When tokens run short, or a CPU queues messages faster than they can be
 * afforded, a send keeps its token with odds of 1 in 2, 4, 8 and so on, and that
 * token counts so many times. The odds never depend on what becomes of the message.
 * Whoever reads one without a token has lost track: what it sends on has an
 * unknown origin, and so is never sampled as if it had started there.
 *
 * All of this runs with interrupts off, on the CPU of the task that it is given.
 */
#ifndef _SCHEDFLOW_LINK_MESSAGE_H
#define _SCHEDFLOW_LINK_MESSAGE_H

#include "flow/chain.h"

enum sf_side {
	SF_PEER,
	SF_CLIENT,
	SF_SERVER
};

/* One send or receive, as its task sees it. Keys are from sf_channel_key(). */
struct sf_transfer {
	struct sf_cpu *cpu;
	struct sf_task *task;
	u64 call; /* tells its system call from the task's others */
	u64 route; /* the way to the reader; a stream's own key */
	u64 port; /* the task's end of a connection; or 0 */
	u64 at; /* a receive that was not seen as it happened; else 0 */
	u8 kind; /* enum sf_channel_kind */
	u8 side; /* enum sf_side, of @port */
	u8 least_shift; /* a send: its odds are at most 1 in 1 << this */
	bool is_queued; /* a send: behind a message that has not been read */
	bool is_later; /* a receive: its call has read some already */
};

static __always_inline struct sf_channel *
sf_lock(const struct sf_transfer *transfer, u64 key, bool creates)
{
	return sf_channel_lock(&transfer->cpu->engine->channels, key, creates);
}

/* The port on which @token's holder, or one before it, owes a reply; or 0. */
static __always_inline u64 sf_owed_port(const struct sf_token *token)
{
	return token->traits & SF_HAS_RETURNS ? token->returns.owed.port : 0;
}

static __always_inline struct sf_returns *sf_returns_of(struct sf_token *token)
{
	if (!(token->traits & SF_HAS_RETURNS))
		token->returns = (struct sf_returns){};
	token->traits |= SF_HAS_RETURNS;
	return &token->returns;
}

/* port.c: no channel is locked, but for the first. */
void sf_end_parked(struct sf_cpu *cpu, struct sf_channel *port);
bool sf_park(struct sf_cpu *cpu, struct sf_task *task, u64 now);
struct sf_token *sf_unpark(const struct sf_transfer *send, bool *owes);
void sf_port_owes(const struct sf_transfer *receive);
void sf_finish_request(const struct sf_transfer *receive, u64 now);
void sf_extend_request(const struct sf_transfer *receive);

/* leftovers.c: no channel is locked. */
void sf_channel_closed(struct sf_cpu *cpu, u64 key);
void sf_reclaim_tokens(struct sf_cpu *cpu);
void sf_ports_finish(struct sf_engine *engine);

/* receive.c: likewise. */
void sf_take_next(struct sf_cpu *cpu, struct sf_task *task, u64 now);
void sf_receive(const struct sf_transfer *receive, struct sf_token *tokens);
void sf_receive_part(const struct sf_transfer *receive);
void sf_receive_more(const struct sf_transfer *receive);
void sf_receive_unmatched(const struct sf_transfer *receive);

static __always_inline void sf_note_reader(struct sf_channel *route,
					   const struct sf_task *task)
{
	route->reader = task->traced ? task : NULL;
	route->reader_serial = task->serial;
}

/* send.c */
bool sf_turn_to_port(const struct sf_transfer *send);
struct sf_token *sf_send(const struct sf_transfer *send,
			 struct sf_channel *route, u32 shift);
struct sf_token *sf_arrival(struct sf_cpu *cpu, u32 origin,
			    struct sf_channel *route);
void sf_send_away(const struct sf_transfer *send);

/**
 * sf_send_begin() - give a sender the token that its message belongs to
 * @send: the sender; no channel is locked
 *
 * Return: true if this is only more of the last message, which needs no token.
 */
static __always_inline bool sf_send_begin(const struct sf_transfer *send)
{
	struct sf_task *task = send->task;

	task->links.call = send->call;
	if (!send->port || !task->traced ||
	    (send->side == SF_PEER && !task->links.reads_sockets))
		return false;
	return sf_turn_to_port(send);
}

/*
 * A CPU can afford one queued message in so long, and a burst of 536. Each further
 * burst that it is behind halves the odds.
 */
#define SF_MESSAGE_COST_NS 250000
#define SF_BURST_BITS 27

static __always_inline u32 sf_odds_of(const struct sf_cpu *cpu, bool is_queued)
{
	u32 shift = READ_ONCE(cpu->engine->tokens.shortage);
	u64 behind_ns;

	if (!is_queued)
		return shift;
	behind_ns = sf_less(cpu->odds.paid_at,
			    max(cpu->odds.seen_at, cpu->running->since));
	return clamp_t(u64, behind_ns >> SF_BURST_BITS, shift, SF_MOST_SHIFT);
}

static __always_inline bool sf_loses_toss(struct sf_cpu *cpu, u32 shift)
{
	if (likely(!shift))
		return false;
	cpu->odds.dice = cpu->odds.dice * 1664525 + 1013904223;
	if (!(cpu->odds.dice >> (32 - shift)))
		return false;
	sf_count(&cpu->store, SF_COUNT_UNSAMPLED);
	return true;
}

/*
 * Chooses the odds. A sender without a token tosses for them here, so that most of
 * a flood's messages need no channel.
 */
static __always_inline bool sf_send_is_left_out(const struct sf_transfer *send,
						u32 *shift)
{
	*shift = max_t(u32, sf_odds_of(send->cpu, send->is_queued),
		       send->least_shift);
	if (likely(!*shift) || send->task->token ||
	    !sf_loses_toss(send->cpu, *shift))
		return false;
	send->task->links.held_in = 0;
	return true;
}

/* stream.c */
void sf_stream_send(struct sf_transfer *send, u32 at, bool is_local);
void sf_stream_is_full(const struct sf_transfer *send, u32 at);
void sf_stream_arrival(struct sf_cpu *cpu, u64 key, u32 origin, u32 at,
		       u32 size, bool is_whole);
void sf_stream_receive(const struct sf_transfer *receive, u32 from, u32 to,
		       u32 arrived);
void sf_pipe_drained(const struct sf_transfer *receive, struct sf_channel *pipe,
		     u32 queued);
void sf_pipe_filled(struct sf_transfer *send, struct sf_channel *pipe,
		    u32 queued);

/* packet.c */
void sf_packet_send(const struct sf_transfer *send, u64 key, u32 size,
		    bool has_more);
void sf_packet_arrival(struct sf_cpu *cpu, u64 route, u32 origin, u64 key,
		       u32 size);
void sf_packet_receive(const struct sf_transfer *receive, u64 key,
		       bool is_whole);

/* counter.c */
void sf_counter_add(struct sf_transfer *send, bool is_zero);
void sf_counter_take(const struct sf_transfer *receive, bool is_zero,
		     bool blocks);
void sf_counter_settle(struct sf_cpu *cpu, struct sf_task *task);

/* marker.c */
void sf_marker_begin(struct sf_cpu *cpu, struct sf_task *task);
void sf_marker_put(struct sf_transfer *send, u64 key);
void sf_marker_take(const struct sf_transfer *receive, u64 key);
void sf_marker_end(struct sf_cpu *cpu, struct sf_task *task);

#endif /* _SCHEDFLOW_LINK_MESSAGE_H */
