// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "analysis/compare/rules.h"
#include "analysis/phrases.h"

#define NOTABLE_DEPTH_FACTOR 1.5

static const struct rule *leading(const struct row *row, __u32 hop,
				  bool of_queues, enum side side)
{
	const struct rule *most = NULL;
	__u64 all_ns = 0;

	for (size_t i = 0; row && i < row->nr_rules; i++) {
		const struct rule *rule = &row->rules[i];

		if (rule->hop != hop || !!rule->queue != of_queues)
			continue;
		all_ns += rule->sides[side].ns;
		if (!most || rule->sides[side].ns > most->sides[side].ns)
			most = rule;
	}
	return all_ns && most->sides[side].ns >= all_ns - all_ns / 2 ? most :
								       NULL;
}

static bool is_in_backlog(const struct cause_key *key)
{
	return key->state == SF_BACKLOG && key->cause == SF_CAUSE_DELAY;
}

const struct rule *queue_of(const struct cause_key *key, enum side side)
{
	if (is_in_backlog(key))
		return leading(key->role, 0, true, side);
	if (key->state < SF_QUEUE || key->state > SF_YIELD)
		return NULL;
	if (key->row && key->row->path.kind == ROW_FLOW)
		return leading(key->row, key->hop, true, side);
	return leading(key->role, 0, true, side);
}

const struct rule *holdup_of(const struct cause_key *key, enum side side)
{
	const struct rule *rule = leading(key->role, 0, false, side);

	return rule && rule->fate >= SF_FATE_OTHERS &&
			       (key->state == SF_QUEUE || is_in_backlog(key)) ?
		       rule :
		       NULL;
}

const struct rule *worse_holdup_of(const struct cause_key *key)
{
	double ns[NR_SIDES] = {}, count[NR_SIDES] = {};

	for (size_t i = 0; key->role && i < key->role->nr_rules; i++) {
		const struct rule *rule = &key->role->rules[i];

		for (int side = 0; side < NR_SIDES && !rule->queue; side++) {
			ns[side] += (double)rule->sides[side].ns;
			count[side] += (double)rule->sides[side].count;
		}
	}
	return holdup_of(
		key, ns[BEFORE] * count[AFTER] > ns[AFTER] * count[BEFORE] ||
				     !count[AFTER] ?
			     BEFORE :
			     AFTER);
}

double mean_depth(const struct rule *queue, enum side side)
{
	if (!queue || !queue->sides[side].depths)
		return NAN;
	return (double)queue->sides[side].depth_sum /
	       (double)queue->sides[side].depths;
}

void describe_queue(struct buffer *text, const struct cause_key *key)
{
	const struct rule *before = queue_of(key, BEFORE);
	const struct rule *after = queue_of(key, AFTER),
			  *only = after ?: before;
	double depth = mean_depth(only, after ? AFTER : BEFORE);

	if (!only || (before && before != only))
		return;
	buffer_printf(text, " ");
	phrase_queue(text, only->queue->name);
	if (before != after && isfinite(depth))
		buffer_printf(text, " (%.1f deep)", depth);
}

void describe_rules(struct buffer *text, const struct cause_key *key)
{
	const struct rule *before = queue_of(key, BEFORE);
	const struct rule *after = queue_of(key, AFTER);
	const struct rule *holdup = worse_holdup_of(key);
	double from = mean_depth(before, BEFORE), to = mean_depth(after, AFTER);

	if (before && after && before != after)
		buffer_printf(text, "; its queue went from %s to %s",
			      before->queue->name, after->queue->name);
	if (isfinite(from + to) &&
	    fmax(from, to) >= NOTABLE_DEPTH_FACTOR * fmin(from, to))
		buffer_printf(text,
			      "; its queue's depth went from %.1f to %.1f",
			      from, to);
	/* The others say no more than that it had to wait. */
	if (holdup && (holdup->fate == SF_FATE_POLICY ||
		       holdup->fate >= SF_FATE_INELIGIBLE))
		buffer_printf(text, "; mostly because %s",
			      fate_meaning(holdup->fate));
}
