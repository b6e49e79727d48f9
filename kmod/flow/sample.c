// SPDX-License-Identifier: GPL-2.0
/* Adds a finished flow, or one lap of it, to the rows of its path. */
#include <schedflow/hist.h>

#include "events/events.h"
#include "flow/paths.h"
#include "flow/sample.h"
#include "task/engine.h"

#define TINY_PART 32

/*
 * Drops the least culprit of a full token, and returns whether that was another
 * than the new one. One that is under culprit_min is a short wait. A larger one joins
 * (other), which is a loss unless it is tiny beside the largest.
 */
static noinline bool make_room(const struct sf_cpu *cpu, struct sf_token *token,
			       u32 kind, u64 ns)
{
	u64 least_ns = kind < SF_NR_BLAMES ? ns : U64_MAX, most_ns = 0;
	struct sf_hop_detail *details = token->details;
	u32 i, least = SF_MAX_DETAILS;

	for (i = 0; i < SF_MAX_DETAILS; i++) {
		if (details[i].kind >= SF_NR_BLAMES)
			continue;
		most_ns = max_t(u64, most_ns, details[i].ns);
		if (details[i].ns < least_ns) {
			least_ns = details[i].ns;
			least = i;
		}
	}
	if (least_ns >= cpu->engine->config.culprit_min)
		token->crowded |= least_ns < most_ns / TINY_PART ?
					  SF_LOST_TINY :
					  SF_LOST_MUCH;
	if (least == SF_MAX_DETAILS)
		return false;
	for (i = least, token->nr_details--; i < token->nr_details; i++)
		details[i] = details[i + 1];
	return true;
}

/* A culprit's times are added up. Each move counts by itself. */
void sf_add_detail(const struct sf_cpu *cpu, struct sf_token *token, u32 kind,
		   u32 value, u64 ns)
{
	struct sf_hop_detail *detail;
	u32 hop;

	if (!token)
		return;
	hop = token->nr_hops - 1;
	detail = token->details + token->nr_details;
	while (kind != SF_DETAIL_MOVE && kind != SF_DETAIL_PAIR &&
	       detail > token->details && (--detail)->hop == hop) {
		if (detail->kind == kind && detail->value == value) {
			detail->ns += ns;
			return;
		}
	}
	if (token->nr_details < SF_MAX_DETAILS ||
	    make_room(cpu, token, kind, ns))
		token->details[token->nr_details++] =
			(struct sf_hop_detail){ hop, kind, ns, value };
}

/* A time under culprit_min needs no culprit, as with any other wait. */
void sf_add_cause(const struct sf_cpu *cpu, struct sf_token *token,
		  enum sf_cause cause, u32 culprit, u64 ns)
{
	sf_add_time(cpu, token, SF_PART_OF(cause), ns);
	if (culprit && ns && ns >= cpu->engine->config.culprit_min)
		sf_add_detail(cpu, token, SF_DETAIL_OF(cause), culprit, ns);
}

/* For a cause of sf_is_always_named(). */
void sf_add_named_cause(const struct sf_cpu *cpu, struct sf_token *token,
			enum sf_cause cause, u32 culprit, u64 ns)
{
	sf_add_time(cpu, token, SF_PART_OF(cause), ns);
	sf_add_detail(cpu, token, SF_DETAIL_OF(cause), culprit, ns);
}

static void emit(struct sf_cpu *cpu, const struct sf_sample *sample)
{
	const struct sf_token *token = sample->token;
	const struct sf_hop *hops = &token->hops[sample->first];
	struct sf_flow_event event = {
		.head = { SF_RECORD_FLOW_EVENT, sizeof(event) },
		.end_ns = sample->now,
		.total_ns = sample->now - hops[0].start,
		.kind = sample->kind,
		.nr_hops = sample->nr_hops,
		.cpu = cpu->id,
	};
	u64 state_ns[SF_NR_STATES] = {};
	u32 i;

	for (i = 0; i < sample->nr_hops; i++) {
		event.roles[i] = hops[i].who.role;
		sf_add_hop_states(token, sample->first + i, state_ns);
	}
	event.delay_ns = sf_delay_ns(state_ns);
	sf_count(&cpu->store, SF_COUNT_EVENTS);
	sf_emit_flow(&cpu->engine->store.names, &event);
}

/* With a @step of 0, every hop is added to the first sums. Returns the usual delay. */
static __always_inline u64 add_hops(struct sf_hop_sums *sums, u32 step,
				    const struct sf_hop *hops, u32 nr_hops,
				    u64 end, u32 shift)
{
	const struct sf_hop *hop = &hops[nr_hops];
	u64 delay_ns = 0;

	static_assert(SF_NR_USUAL_PARTS == 5);
	sums += nr_hops * step;
	do {
		hop--;
		sums -= step;
		sums->total_ns += (end - hop->start) << shift;
		sums->off_ns[0] += hop->off_ns[0] << shift;
		sums->off_ns[1] += hop->off_ns[1] << shift;
		sums->off_ns[2] += hop->off_ns[2] << shift;
		sums->off_ns[3] += hop->off_ns[3] << shift;
		sums->off_ns[4] += hop->off_ns[4] << shift;
		delay_ns += sf_usual_delay(hop);
		end = hop->start;
	} while (hop != hops);
	return delay_ns;
}

/* Finishes with @bucket. */
static void add_to_bucket(struct sf_latency_bucket *bucket, u32 step,
			  const struct sf_sample *sample)
{
	const struct sf_token *token = sample->token;
	const struct sf_hop *hops = &token->hops[sample->first];
	const struct sf_hop_detail *detail = token->details;
	u32 i, shift = token->shift;
	bool has_migrated = false;

	bucket->sums.count += BIT(shift);
	bucket->sums.undetailed += !step;
	add_hops(bucket->hops, step, hops, sample->nr_hops, sample->now, shift);
	for (; detail < token->details + token->nr_details; detail++) {
		i = detail->hop - sample->first;
		if (i < sample->nr_hops && detail->kind == SF_DETAIL_TIME)
			bucket->hops[i * step].off_ns[detail->value] +=
				(u64)detail->ns << shift;
	}
	for (i = 0; i < sample->nr_hops; i++)
		has_migrated |= !!hops[i].migrated;
	if (has_migrated) {
		bucket->sums.migrated += BIT(shift);
		bucket->sums.migrated_ns += (sample->now - hops->start)
					    << shift;
	}
	sf_row_done(bucket);
}

/* @key starts with the sample's path. Returns false if a culprit is in no row. */
static bool add_detail(struct sf_cpu *cpu, struct sf_key *key,
		       const struct sf_sample *sample, u32 bucket,
		       const struct sf_hop_detail *detail)
{
	u32 hop = detail->hop - sample->first, shift = sample->token->shift;
	u32 *own = &key->words[1 + sample->nr_hops];

	if (hop >= sample->nr_hops || detail->kind == SF_DETAIL_TIME)
		return true;
	/* A row for each tick would soon fill the table. */
	if (sf_is_always_named(detail) &&
	    detail->ns < cpu->engine->config.culprit_min &&
	    detail->value != cpu->engine->slack_role)
		return true;
	key->count = 1 + sample->nr_hops + 3;
	if (detail->kind < SF_NR_BLAMES) {
		key->table = SF_TABLE_HOP_CULPRITS;
		own[0] = bucket;
		own[1] = hop * SF_NR_BLAMES + detail->kind;
		own[2] = detail->value;
	} else if (detail->kind >= SF_DETAIL_QUEUE) {
		key->table = SF_TABLE_HOP_QUEUES;
		own[0] = hop;
		own[1] = detail->value;
		own[2] = detail->kind == SF_DETAIL_DEPTH;
	} else {
		key->table = detail->kind == SF_DETAIL_MOVE ?
				     SF_TABLE_HOP_MOVES :
				     SF_TABLE_HOP_PAIRS;
		own[0] = hop;
		own[1] = detail->value >> 16;
		own[2] = (u16)detail->value;
	}
	return sf_add_to_detail(&cpu->store, key,
				(struct sf_detail_sums){ BIT(shift),
							 (u64)detail->ns
								 << shift }) ||
	       detail->kind >= SF_NR_BLAMES;
}

/* All that most samples do without. @tag is that of its bucket. */
static noinline void sample_slow_path(struct sf_cpu *cpu,
				      const struct sf_sample *sample, u64 tag)
{
	const struct sf_token *token = sample->token;
	const struct sf_hop *hops = &token->hops[sample->first];
	u64 ns = sample->now - hops->start;
	u32 i, index = sf_hist_bucket(ns);
	struct sf_latency_bucket *bucket;
	bool is_whole = !token->crowded;
	struct sf_key key;

	/* First, so that a trace that this sample freezes ends with it. */
	if (tracepoint_enabled(schedflow_flow) &&
	    ns >= cpu->engine->config.slow_flow)
		emit(cpu, sample);

	key.table = SF_TABLE_BUCKETS;
	key.count = 1 + sample->nr_hops + 1;
	key.words[0] = sample->kind;
	for (i = 0; i < sample->nr_hops; i++)
		key.words[1 + i] = hops[i].who.role;
	key.words[1 + i] = index;
	bucket = sf_row_slow(&cpu->store, &key, tag);
	if (!bucket) {
		add_to_bucket(sf_other_bucket(&cpu->store, index), 0, sample);
		sf_keep_if_slow(cpu->engine, NULL, sample, NULL);
		return;
	}
	add_to_bucket(bucket, 1, sample);
	if (ns > READ_ONCE(bucket->floors[SF_BY_TIME]) ||
	    sf_sample_delay(sample) > READ_ONCE(bucket->floors[SF_BY_DELAY]))
		sf_keep_if_slow(cpu->engine, sf_shared_row(bucket)->above,
				sample, bucket->floors);

	for (i = 0; i < token->nr_details; i++)
		is_whole &= add_detail(cpu, &key, sample, index,
				       &token->details[i]);
	if (is_whole)
		return;
	if (token->crowded & SF_LOST_MUCH)
		sf_count(&cpu->store, SF_COUNT_CROWDED_FLOWS);
	bucket = sf_row_slow(&cpu->store, sf_head_of(bucket)->key, tag);
	bucket->sums.undetailed++;
	sf_row_done(bucket);
}

/**
 * sf_sample() - add a flow, or a lap of it, to the rows of its path
 * @cpu: this one, which holds no row
 * @kind: why it is sampled
 * @token: the flow
 * @first: the sample's first hop
 * @nr_hops: how many it has
 * @now: when the last ends
 */
void sf_sample(struct sf_cpu *cpu, enum sf_flow_kind kind,
	       const struct sf_token *token, u32 first, u32 nr_hops, u64 now)
{
	const struct sf_hop *hops = &token->hops[first], *hop = hops;
	u64 ns = now - hops->start;
	u64 tag = (sf_hist_bucket(ns) * 4 + kind + 1) << 32;
	struct sf_latency_bucket *bucket = NULL;

	static_assert(SF_NR_FLOW_KINDS < 4);
	do {
		tag = sf_tag_add(&cpu->store, tag, hop->who.role);
	} while (++hop != hops + nr_hops);
	if (unlikely(!sf_find_cached(&cpu->store, SF_TABLE_BUCKETS, tag,
				     (void **)&bucket) ||
		     token->has_extras ||
		     ns > READ_ONCE(bucket->floors[SF_BY_TIME]) ||
		     (tracepoint_enabled(schedflow_flow) &&
		      ns >= cpu->engine->config.slow_flow))) {
		sample_slow_path(cpu,
				 &(struct sf_sample){ kind, token, first,
						      nr_hops, now },
				 tag);
		return;
	}
	/* It is this CPU's own, so there is no lock to release. */
	bucket->sums.count++;
	if (unlikely(add_hops(bucket->hops, 1, hops, nr_hops, now, 0) >
		     READ_ONCE(bucket->floors[SF_BY_DELAY])))
		sf_keep_if_slow(cpu->engine, sf_shared_row(bucket)->above,
				&(struct sf_sample){ kind, token, first,
						     nr_hops, now },
				bucket->floors);
}
