// SPDX-License-Identifier: GPL-2.0
/* The rules of a flow that most links do without. */
#include "flow/chain.h"

/**
 * sf_flow_end() - sample a flow that goes no further
 * @cpu: this one
 * @token: its holder is about to give it up
 * @now: when
 *
 * An inferred link that led nowhere was none, so it is left off.
 */
void sf_flow_end(struct sf_cpu *cpu, const struct sf_token *token, u64 now)
{
	u32 nr_hops = token->nr_hops;

	while (token->implied & BIT(nr_hops - 1))
		now = token->hops[--nr_hops].start;
	if (!(token->traits & SF_ORIGIN_UNKNOWN))
		sf_sample(cpu, SF_FLOW_END, token, 0, nr_hops, now);
}

/* Samples a path that cannot grow, once however many it was to go on to. */
void sf_flow_cut(struct sf_cpu *cpu, struct sf_token *token, u64 now)
{
	if (!(token->marks & SF_SAMPLED_WHOLE) &&
	    !(token->traits & SF_ORIGIN_UNKNOWN))
		sf_sample(cpu, SF_FLOW_CUT, token, 0, token->nr_hops, now);
	token->marks |= SF_SAMPLED_WHOLE;
}

/* sf_flow_goes_on(), where the chosen role is the holder or the origin. */
bool sf_flow_goes_on_from(struct sf_cpu *cpu, struct sf_token *token,
			  union sf_party from, union sf_party to, u64 now)
{
	if (from.role != cpu->engine->from) {
		if (token->nr_hops < SF_MAX_PATH)
			return true;
		sf_flow_cut(cpu, token, now);
	} else if (token->hops[0].who.role != from.role) {
		/* What merely led up to the chosen role is a prefix. */
	} else if (sf_closes_lap(token->hops, from, to)) {
		sf_close_lap(cpu, token, 0, to, now);
	} else if (!(token->marks & (SF_PASSED_ON - 1))) {
		token->marks |= SF_SAMPLED_WHOLE;
		sf_flow_end(cpu, token, now);
	}
	return false;
}

void sf_flow_copy_extras(struct sf_token *copy, const struct sf_token *token)
{
	u32 i;

	for (i = 0; i < token->nr_details; i++)
		copy->details[i] = token->details[i];
}

/* Makes @token a flow that began with its last link. */
void sf_flow_keep_last_link(struct sf_token *token)
{
	u32 i, kept = 0, last = token->nr_hops - 1;

	sf_start_hop(token->hops, token->hops[last - 1].who,
		     token->hops[last].start);
	token->hops[1] = token->hops[last];
	for (i = 0; i < token->nr_details; i++) {
		if (token->details[i].hop != last)
			continue;
		token->details[kept] = token->details[i];
		token->details[kept++].hop = 1;
	}
	token->nr_details = kept;
	token->nr_hops = 2;
	token->implied = 0;
}
