// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps each path's slowest samples whole, in its shared row. A bucket remembers
 * the time that a sample has to beat, so few samples get as far as the lock.
 */
#include "events/events.h"
#include "flow/sample.h"
#include "flow/slowest.h"
#include "task/engine.h"

#define for_each_culprit(detail, token, at)                                 \
	for ((detail) = (token)->details;                                   \
	     (detail) < (token)->details + (token)->nr_details; (detail)++) \
		if ((detail)->hop == (at) && (detail)->kind < SF_NR_BLAMES)

/* A hop's details can name one role for several kinds of wait. */
static void find_culprit(struct sf_worst_hop *kept,
			 const struct sf_token *token, u32 hop)
{
	const struct sf_hop_detail *one, *other;

	for_each_culprit(one, token, hop) {
		u64 ns = 0;

		for_each_culprit(other, token, hop)
			ns += other->value == one->value ? other->ns : 0;
		if (ns > kept->culprit_ns) {
			kept->culprit = one->value;
			kept->culprit_ns = ns;
		}
	}
}

static void fill(struct sf_worst_record *record, const struct sf_sample *sample)
{
	const struct sf_token *token = sample->token;
	u64 end = sample->now;
	u32 i, state;

	record->kind = sample->kind;
	record->nr_hops = sample->nr_hops;
	record->end_ns = end;
	for (i = sample->nr_hops; i--;) {
		const struct sf_hop *hop = &token->hops[sample->first + i];
		struct sf_worst_hop *kept = &record->hops[i];

		*kept = (struct sf_worst_hop){
			.role = hop->who.role,
			.tid = sf_serial_tid(hop->who.serial),
			.cpu = hop->cpu,
			.migrated = hop->migrated,
			.state_ns[SF_RUN] = end - hop->start,
		};
		sf_add_hop_states(token, sample->first + i, kept->state_ns);
		for (state = SF_RUN + 1; state < SF_NR_STATES; state++)
			kept->state_ns[SF_RUN] -= kept->state_ns[state];
		find_culprit(kept, token, sample->first + i);
		end = hop->start;
	}
	record->total_ns = sample->now - end;
}

static struct sf_worst_record *least_slow(struct sf_path_row *row, u32 nr_hops)
{
	struct sf_worst_record *least = sf_slowest_slot(row, nr_hops, 0),
			       *other;
	u32 i;

	for (i = 1; i < SF_SLOWEST_PER_PATH; i++) {
		other = sf_slowest_slot(row, nr_hops, i);
		if (other->total_ns < least->total_ns)
			least = other;
	}
	return least;
}

/* Returns the time that the next sample has to beat. */
static u64 keep(struct sf_row *path, const struct sf_sample *sample, u64 ns)
{
	struct sf_path_row *row = (void *)path->sums;
	u64 floor = READ_ONCE(row->floor);
	struct sf_worst_record *slot;

	if (ns <= floor)
		return floor;
	raw_spin_lock(path->lock);
	slot = least_slow(row, sample->nr_hops);
	if (ns > slot->total_ns)
		fill(slot, sample);
	floor = least_slow(row, sample->nr_hops)->total_ns;
	WRITE_ONCE(row->floor, floor);
	raw_spin_unlock(path->lock);
	return floor;
}

u32 sf_slowest_size(const struct sf_key *key)
{
	return sizeof(struct sf_path_row) +
	       SF_SLOWEST_PER_PATH * SF_WORST_SIZE(key->count - 1);
}

void sf_slowest_merge(void *to, const void *sums, const struct sf_key *key)
{
	u32 i, nr_hops = key->count - 1;

	for (i = 0; i < SF_SLOWEST_PER_PATH; i++) {
		struct sf_worst_record *old = sf_slowest_slot(sums, nr_hops, i);
		struct sf_worst_record *slot = least_slow(to, nr_hops);

		if (old->total_ns > slot->total_ns)
			memcpy(slot, old, SF_WORST_SIZE(nr_hops));
	}
}

static bool starts_from(const struct sf_sample *sample, u32 role)
{
	const struct sf_hop *hops = sample->token->hops;

	/* A lap leaves out its origin. */
	return hops[sample->first - !!sample->first].who.role == role;
}

/* Returns the time that the next sample has to beat. */
static u64 check_trigger(struct sf_engine *engine,
			 const struct sf_sample *sample, u64 ns)
{
	struct sf_trigger *trigger = &engine->trigger;
	struct sf_worst_record *record = (void *)trigger->record;
	u32 i;

	if (READ_ONCE(trigger->state))
		return U64_MAX;
	if (ns <= engine->config.stop_above ||
	    (engine->from && !starts_from(sample, engine->from)))
		return engine->config.stop_above;
	if (cmpxchg(&trigger->state, SF_TRIGGER_ARMED, SF_TRIGGER_TAKEN) !=
	    SF_TRIGGER_ARMED)
		return U64_MAX;
	sf_freeze_trace();
	fill(record, sample);
	for (i = 0; i < record->nr_hops; i++) {
		sf_name_pin(&engine->store.names, record->hops[i].role);
		sf_name_pin(&engine->store.names, record->hops[i].culprit);
	}
	/* Pairs with sf_has_tripped(). */
	smp_store_release(&trigger->state, SF_TRIGGER_KEPT);
	return U64_MAX;
}

/**
 * sf_keep_if_slow() - keep a sample whole, if it is among the slowest
 * @engine: the engine
 * @path: the shared row of the sample's path, or NULL; no row may be held
 * @sample: the sample
 *
 * Return: the time under which a sample need not come here.
 */
u64 sf_keep_if_slow(struct sf_engine *engine, struct sf_row *path,
		    const struct sf_sample *sample)
{
	u64 ns = sample->now - sample->token->hops[sample->first].start;
	u64 floor = check_trigger(engine, sample, ns);

	if (path)
		floor = min(floor, keep(path, sample, ns));
	return floor;
}
