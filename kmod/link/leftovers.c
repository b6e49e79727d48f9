// SPDX-License-Identifier: GPL-2.0
/* The tokens that stay behind: in a channel that closes, for ever, or at the stop. */
#include "link/message.h"

/* While tokens are short, one that has waited so long is taken to be abandoned. */
#define MOST_WAIT_NS 10000000000ULL
#define TURNS_PER_SET 8

/* The thing behind @key has gone. What nobody has read gives no sample. */
void sf_channel_closed(struct sf_cpu *cpu, u64 key)
{
	struct sf_channel *channel =
		sf_channel_lock(&cpu->engine->channels, key, false);
	struct sf_token *held = cpu->running->token;

	/* Or it would be parked where nothing can take it up. */
	if (held && sf_owed_port(held) == key)
		held->returns.owed.serial = 0;
	if (!channel)
		return;
	sf_end_parked(cpu, channel);
	sf_tokens_put(&cpu->tokens, &channel->first);
	sf_channel_forget(channel);
	sf_channel_unlock(channel);
}

static bool is_abandoned(const struct sf_token *token, u64 now)
{
	return token && now > token->stamp.since + MOST_WAIT_NS;
}

/*
 * No hook says that a message will never be read: its reader may have closed before
 * it was sent, or its process may have died. Every few calls, this searches one set.
 */
void sf_reclaim_tokens(struct sf_cpu *cpu)
{
	const struct sf_channels *channels = &cpu->engine->channels;
	u32 turn = cpu->odds.turn++;
	struct sf_channel_set *set =
		&channels->sets[turn / TURNS_PER_SET & (channels->nr_sets - 1)];
	struct sf_channel *channel;
	u64 now;

	if (turn % TURNS_PER_SET)
		return;
	now = sf_clock();
	raw_spin_lock(&set->lock);
	for (channel = set->ways; channel < set->ways + SF_CHANNEL_WAYS;
	     channel++) {
		while (is_abandoned(channel->first, now)) {
			struct sf_token *token = sf_channel_pop(channel);

			sf_token_put(&cpu->tokens, &token);
		}
		if (!is_abandoned(channel->parked, now))
			continue;
		if (!channel->holds_reply)
			sf_token_put(&cpu->tokens, &channel->parked);
		sf_end_parked(cpu, channel);
	}
	raw_spin_unlock(&set->lock);
}

/* Tracing has stopped, and interrupts are on. Samples the finished requests. */
void sf_ports_finish(struct sf_engine *engine)
{
	struct sf_channel_set *set = engine->channels.sets;
	struct sf_channel *port;

	for (; set < engine->channels.sets + engine->channels.nr_sets; set++) {
		for (port = set->ways; port < set->ways + SF_CHANNEL_WAYS;
		     port++) {
			if (!port->holds_reply)
				continue;
			local_irq_disable();
			sf_end_parked(
				engine->cpus[sf_last_hop(port->parked)->cpu],
				port);
			local_irq_enable();
		}
		cond_resched();
	}
}
