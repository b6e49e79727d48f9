/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A flow is one piece of work on its way from task to task. It is a token that
 * passes over links, and gains a hop at each. These are its rules; they know
 * tokens, and no kind of link.
 *
 * Start	A party without a token, such as an interrupt, starts a flow.
 * Carry	A task copies its token to all that it gives work to.
 * Loop		A task that gives work to a role for the second time on a path
 *		closes a lap, which is sampled. A new flow starts there.
 * End		A token that is given up without having been passed on is sampled.
 * Cut		A path that cannot grow is sampled, and a new flow starts.
 * From		All work that the chosen role gives starts a flow, in which only
 *		the task at its origin closes a lap.
 *
 * A hop lasts from its start to that of the next, and its waits lie within it,
 * so the splits by hop and by state both add up to the sample exactly. Say a
 * client asks a server again and again:
 *
 *	time	link			the receiver's token
 *	 0	client wakes server	client, server at 0
 *	30	server wakes client	client, server at 0, client at 30
 *	40	client wakes server	client, server at 40
 *
 * At 40 the client has woken that role before, so the lap since 0 is a sample of
 * the loop "server > client": 30 in the first hop, and 10 in the second.
 *
 * All of this runs with interrupts off, on the CPU of whoever holds the token.
 */
#ifndef _SCHEDFLOW_FLOW_CHAIN_H
#define _SCHEDFLOW_FLOW_CHAIN_H

#include "flow/sample.h"
#include "task/engine.h"

/* In sf_token.marks. The bits below these stand for the laps that were sampled. */
#define SF_SAMPLED_WHOLE BIT(SF_MAX_HOPS)
#define SF_PASSED_ON BIT(SF_MAX_HOPS + 1)
#define SF_RECEIVED BIT(SF_MAX_HOPS + 2) /* it came with a message */
#define SF_ANSWERED BIT(SF_MAX_HOPS + 3) /* and a reply has gone back */
#define SF_GAVE_JOB BIT(SF_MAX_HOPS + 4) /* to a kworker */

void sf_flow_end(struct sf_cpu *cpu, const struct sf_token *token, u64 now);
void sf_flow_keep_last_link(struct sf_token *token);
void sf_flow_cut(struct sf_cpu *cpu, struct sf_token *token, u64 now);
bool sf_flow_goes_on_from(struct sf_cpu *cpu, struct sf_token *token,
			  union sf_party from, union sf_party to, u64 now);
void sf_flow_copy_extras(struct sf_token *copy, const struct sf_token *token);

static __always_inline void sf_start_hop(struct sf_hop *hop, union sf_party who,
					 u64 now)
{
	hop->start = now;
	hop->who = who;
	hop->cpu = 0;
	hop->migrated = 0;
	memset(hop->off_ns, 0, sizeof(hop->off_ns));
}

/**
 * sf_flow_start() - make @token that of a new flow
 * @token: whatever it held is lost
 * @from: the origin, whose hop takes no time
 * @to: who gets the work
 * @now: when
 */
static __always_inline void sf_flow_start(struct sf_token *token,
					  union sf_party from,
					  union sf_party to, u64 now)
{
	sf_start_hop(&token->hops[0], from, now);
	sf_start_hop(&token->hops[1], to, now);
	token->nr_hops = 2;
	token->implied = 0;
	token->traits = 0;
	token->marks = 0;
	token->has_extras = 0;
}

static __always_inline bool sf_closes_lap(const struct sf_hop *hop,
					  union sf_party from,
					  union sf_party to)
{
	return hop[0].who.serial == from.serial && hop[1].who.role == to.role;
}

/* The holder of @token gave work to the role of @to from hop @at, too. */
static __always_inline void sf_close_lap(struct sf_cpu *cpu,
					 struct sf_token *token, u32 at,
					 union sf_party to, u64 now)
{
	u32 nr_hops = token->nr_hops - at - 1, marks = token->marks;

	token->marks = marks | BIT(at);
	/* There and back by inference, and now another task: that is fan-out. */
	if (nr_hops == 2 && token->implied & BIT(at + 2) &&
	    token->hops[at + 1].who.serial != to.serial)
		sf_flow_end(cpu, token, now);
	else if (!(marks & BIT(at)))
		sf_sample(cpu, SF_FLOW_LOOP, token, at + 1, nr_hops, now);
}

/**
 * sf_flow_goes_on() - apply the rules as a token's holder gives work to another
 * @cpu: this one
 * @token: the holder's
 * @from: the holder
 * @to: who gets the work
 * @now: when
 *
 * Return: true if the caller is to copy the token. Otherwise the flow has been
 * sampled, and the caller starts a new one.
 */
static __always_inline bool sf_flow_goes_on(struct sf_cpu *cpu,
					    struct sf_token *token,
					    union sf_party from,
					    union sf_party to, u64 now)
{
	u32 at, chosen = cpu->engine->from;

	token->marks |= SF_PASSED_ON;
	if (unlikely(chosen) &&
	    (from.role == chosen || token->hops[0].who.role == chosen))
		return sf_flow_goes_on_from(cpu, token, from, to, now);

	for (at = 0; at + 2 < token->nr_hops; at++) {
		if (sf_closes_lap(&token->hops[at], from, to)) {
			sf_close_lap(cpu, token, at, to, now);
			return false;
		}
	}
	if (likely(token->nr_hops < SF_MAX_PATH))
		return true;
	sf_flow_cut(cpu, token, now);
	return false;
}

/* Makes @copy the flow of @token, with one more hop, for @to. */
static __always_inline void sf_flow_copy(struct sf_token *copy,
					 const struct sf_token *token,
					 union sf_party to, u64 now)
{
	u32 i = 0, nr_hops = token->nr_hops;

	do {
		copy->hops[i] = token->hops[i];
	} while (++i < nr_hops);
	sf_start_hop(&copy->hops[nr_hops], to, now);
	copy->nr_hops = nr_hops + 1;
	copy->implied = token->implied;
	copy->traits = token->traits;
	copy->marks = 0;
	copy->has_extras = token->has_extras;
	if (token->traits & SF_HAS_RETURNS)
		copy->returns = token->returns;
	if (unlikely(token->has_extras))
		sf_flow_copy_extras(copy, token);
}

/* @token itself, which can grow, goes to @to over a link that was inferred. */
static __always_inline void sf_flow_imply(struct sf_token *token,
					  union sf_party to, u64 now)
{
	sf_start_hop(&token->hops[token->nr_hops], to, now);
	token->implied |= BIT(token->nr_hops++);
	token->marks = 0;
}

/* Whether its holder is still working for the message that brought @token. */
static __always_inline bool sf_is_unused_message(const struct sf_token *token)
{
	return token &&
	       (token->marks & (SF_RECEIVED | SF_PASSED_ON)) == SF_RECEIVED;
}

static __always_inline bool sf_last_hop_is_implied(const struct sf_token *token)
{
	return token->implied & BIT(token->nr_hops - 1);
}

#endif /* _SCHEDFLOW_FLOW_CHAIN_H */
