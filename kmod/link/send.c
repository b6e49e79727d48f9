// SPDX-License-Identifier: GPL-2.0
/* Which flow a send belongs to, and whether it is followed. */
#include "link/message.h"

/* One piece of work is sent over no more routes than this. */
#define MOST_FAN_OUT 1024

/* A client's send goes on with a flow only on behalf of another task. */
static bool is_for_another(const struct sf_transfer *send,
			   struct sf_token *token)
{
	if (sf_owed_port(token))
		return true;
	if (token->traits & SF_ORIGIN_UNKNOWN ||
	    !sf_last_hop(token)[-1].who.serial)
		return false;
	/* What the server has pushed over this very connection is no request. */
	return !(token->marks & SF_RECEIVED) ||
	       token->stamp.route != send->port;
}

static void take_up(struct sf_cpu *cpu, struct sf_task *task,
		    struct sf_token *token, u64 now)
{
	now = max(now, token->stamp.since);
	if (sf_last_hop(token)->who.serial != task->serial &&
	    token->nr_hops < SF_MAX_PATH) {
		sf_start_hop(&token->hops[token->nr_hops++], task->party,
			     token->stamp.since);
		token->stamp.reader = NULL;
	}
	sf_backlog_end(cpu, token, now);
	token->stamp.since = now;
	sf_last_hop(token)->cpu = cpu->id;
	token->marks = SF_RECEIVED;
	task->token = token;
	task->links.activation++;
}

/* Returns whether the send is more of a reply. */
bool sf_turn_to_port(const struct sf_transfer *send)
{
	struct sf_task *task = send->task;
	struct sf_token *held = task->token, *parked;
	bool owes, is_own = held && sf_owed_port(held) == send->port;

	parked = sf_unpark(send, &owes);
	task->links.unmatched_port = 0;
	if (parked) {
		u64 now = max(sf_clock(), task->since);

		/* One that came later on this port is answered along with it. */
		if (is_own)
			held->marks |= SF_PASSED_ON;
		sf_put_down(send->cpu, task, now);
		take_up(send->cpu, task, parked, now);
		return false;
	}
	if (!held)
		return false;
	if (is_own)
		return held->marks & SF_ANSWERED && send->side == SF_SERVER &&
		       !task->links.batch;
	if (send->side == SF_CLIENT ?
		    !is_for_another(send, held) :
		    held->marks & SF_ANSWERED || (owes && sf_owed_port(held))) {
		sf_put_down(send->cpu, task, max(sf_clock(), task->since));
		task->links.has_lost_track = owes;
	}
	return false;
}

static __always_inline struct sf_token *draw(struct sf_cpu *cpu, bool is_queued,
					     u64 now)
{
	struct sf_token *token = sf_token_get(&cpu->tokens);

	if (is_queued) {
		cpu->odds.seen_at = now;
		cpu->odds.paid_at =
			max(cpu->odds.paid_at, now) + SF_MESSAGE_COST_NS;
	}
	if (!token)
		sf_count(&cpu->store, SF_COUNT_NO_CHANNEL);
	return token;
}

/* The role of whoever read last is the best guess at who will. */
static __always_inline union sf_party reader_of(const struct sf_channel *route)
{
	union sf_party reader = {};

	if (route->reader)
		reader.both = READ_ONCE(route->reader->party.both);
	return reader.serial == route->reader_serial ? reader :
						       (union sf_party){};
}

static __always_inline void start(const struct sf_transfer *send,
				  struct sf_token *token, union sf_party to,
				  bool is_unknown, u64 now)
{
	const struct sf_task_links *links = &send->task->links;
	bool was_held = links->held_in && links->held_in == send->call;
	/* A source that is too late to sleep keeps the path that it has when on time. */
	bool is_paced = links->is_paced && send->side != SF_CLIENT;
	union sf_party own = send->task->party;
	u64 began = was_held ? min(links->held_since, now) : now;

	if (unlikely(is_paced))
		sf_flow_start(token, (union sf_party){ .role = SF_ROLE_TIMER },
			      own, began);
	else
		sf_flow_start(token, own, to, began);
	if (unlikely(was_held))
		sf_add_cause(send->cpu, token, SF_CAUSE_BLOCKED,
			     links->waker.role, now - began);
	if (unlikely(is_paced)) {
		sf_last_hop(token)->cpu = send->cpu->id;
		sf_start_hop(&token->hops[token->nr_hops++], to, now);
	}
	if (send->side == SF_CLIENT)
		sf_returns_of(token)->asked_at = send->port;
	else if (is_unknown)
		token->traits = SF_ORIGIN_UNKNOWN;
}

/* Remembers @route, and returns whether this activation has used it before. */
static __always_inline bool repeats_route(struct sf_task_links *links,
					  u64 route)
{
	u32 i, count, hash = route >> 32 ^ route;

	if (links->routes_in != links->activation)
		links->nr_routes = 0;
	links->routes_in = links->activation;
	count = min_t(u32, links->nr_routes, SF_NR_ROUTES);
	for (i = 0; i < count; i++)
		if (links->routes[i] == hash)
			return true;
	links->routes[min_t(u32, count, SF_NR_ROUTES - 1)] = hash;
	return ++links->nr_routes > MOST_FAN_OUT;
}

/* To send twice over one route is to have gone on to other work. */
static noinline void move_on(struct sf_cpu *cpu, struct sf_task *task, u64 now)
{
	bool has_next = task->links.batch && task->token->marks & SF_RECEIVED;

	task->links.has_lost_track |= task->token->shift ||
				      task->token->traits & SF_ORIGIN_UNKNOWN;
	task->links.is_paced = task->token->nr_hops == 2 &&
			       task->token->hops->who.role == SF_ROLE_TIMER;
	sf_token_put(&cpu->tokens, &task->token);
	if (has_next)
		sf_take_next(cpu, task, now);
}

/**
 * sf_send() - make the token of a message
 * @send: the sender, after sf_send_begin()
 * @route: is locked
 * @shift: from sf_send_is_left_out()
 *
 * Return: the token, for the caller to queue; or NULL if it is not followed.
 */
struct sf_token *sf_send(const struct sf_transfer *send,
			 struct sf_channel *route, u32 shift)
{
	struct sf_task *task = send->task;
	bool has_tossed = !task->token, goes_on = false, is_unknown;
	struct sf_token *held, *token = NULL;
	union sf_party to = reader_of(route);
	struct sf_cpu *cpu = send->cpu;
	u64 now;

	if (!task->traced && !to.both)
		return NULL;
	now = max(sf_clock(), task->since);
	if (task->token && repeats_route(&task->links, send->route)) {
		move_on(cpu, task, now);
		repeats_route(&task->links, send->route);
	}

	held = task->traced ? task->token : NULL;
	is_unknown = !held && task->links.has_lost_track;
	if (held) {
		now = max(now,
			  held->marks & SF_RECEIVED ? held->stamp.since : 0);
		goes_on = sf_flow_goes_on(cpu, held, task->party, to, now);
		if (send->port && sf_owed_port(held) == send->port)
			held->marks |= SF_ANSWERED;
	}
	if (goes_on)
		shift = max_t(u32, shift, held->shift);
	if (likely(!shift) || has_tossed ||
	    !sf_loses_toss(cpu, shift - (goes_on ? held->shift : 0)))
		token = draw(cpu, send->is_queued, now);

	if (token && goes_on) {
		sf_flow_copy(token, held, to, now);
		if (send->port && sf_owed_port(token) == send->port) {
			token->returns.owed = token->returns.owed_before;
			token->returns.owed_before.port = 0;
		}
	} else if (token) {
		start(send, token, to, is_unknown, now);
	}
	task->links.held_in = 0;
	if (!token)
		return NULL;
	token->shift = shift;
	token->stamp.route = send->route;
	token->stamp.undelayed =
		task->critical.is_followed ? now - task->critical.saved_ns : 0;
	sf_backlog_begin(token, route->reader, route->reader_serial, now);
	return token;
}

/* As sf_send(), for data from another machine. @origin is what has received it. */
struct sf_token *sf_arrival(struct sf_cpu *cpu, u32 origin,
			    struct sf_channel *route)
{
	union sf_party to = reader_of(route);
	u32 shift = max(sf_odds_of(cpu, route->first), sf_channel_shift(route));
	struct sf_token *token;
	u64 now;

	if (!to.both || sf_loses_toss(cpu, shift))
		return NULL;
	now = sf_clock();
	token = draw(cpu, route->first, now);
	if (!token)
		return NULL;
	sf_flow_start(token, (union sf_party){ .role = origin }, to, now);
	token->shift = shift;
	token->stamp.route = 0;
	token->stamp.undelayed = 0;
	sf_backlog_begin(token, route->reader, route->reader_serial, now);
	return token;
}

/* The message leaves the machine. If it is a reply, its flow ends here. */
void sf_send_away(const struct sf_transfer *send)
{
	struct sf_task *task = send->task;
	struct sf_token *held = task->token;

	task->links.call = 0;
	if (!held || !task->traced || sf_owed_port(held) != send->port ||
	    held->marks & SF_ANSWERED)
		return;
	sf_flow_end(send->cpu, held,
		    max(max(sf_clock(), task->since),
			held->marks & SF_RECEIVED ? held->stamp.since : 0));
	held->marks |= SF_ANSWERED | SF_PASSED_ON;
}
