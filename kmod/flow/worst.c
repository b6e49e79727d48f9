// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps each path's slowest samples whole, in its shared row. A band remembers
 * the time that a sample has to beat, so few samples get as far as the lock.
 */
#include "flow/engine.h"

/* A hop's notes can name one role for several kinds of wait. */
static u64 time_behind(const struct sf_flow *flow, u32 hop, u32 role)
{
	u64 ns = 0;
	u32 i;

	for (i = 0; i < flow->nr_notes; i++)
		if (sf_note_hop(flow->notes[i]) == hop &&
		    sf_note_kind(flow->notes[i]) < SF_NR_WAITS &&
		    sf_note_value(flow->notes[i]) == role)
			ns += flow->noted_ns[i];
	return ns;
}

static void find_culprit(struct sf_worst_hop *kept, const struct sf_flow *flow,
			 u32 hop)
{
	u32 i;

	for (i = 0; i < flow->nr_notes; i++) {
		u32 role = sf_note_value(flow->notes[i]);
		u64 ns;

		if (sf_note_hop(flow->notes[i]) != hop)
			continue;
		ns = time_behind(flow, hop, role);
		if (ns > kept->culprit_ns) {
			kept->culprit = role;
			kept->culprit_ns = ns;
		}
	}
}

static void fill(struct sf_worst_record *record, const struct sf_sample *sample)
{
	const struct sf_flow *flow = sample->flow;
	u32 nr_states = flow->has_rare ? SF_NR_OFF_STATES : SF_NR_USUAL_STATES;
	u64 end = sample->now;
	u32 i, state;

	record->kind = sample->kind;
	record->nr_hops = sample->nr_hops;
	record->end_ns = end;
	for (i = sample->nr_hops; i--;) {
		const struct sf_hop *hop = &flow->hops[sample->first + i];
		struct sf_worst_hop *kept = &record->hops[i];

		*kept = (struct sf_worst_hop){
			.role = hop->role,
			.tid = sf_serial_tid(hop->task),
			.cpu = hop->cpu,
			.migrated = hop->migrated,
			.state_ns[SF_RUN] = end - hop->start,
		};
		for (state = 0; state < nr_states; state++) {
			kept->state_ns[sf_off_state(state)] =
				hop->off_ns[state];
			kept->state_ns[SF_RUN] -= hop->off_ns[state];
		}
		find_culprit(kept, flow, sample->first + i);
		end = hop->start;
	}
	record->total_ns = sample->now - end;
}

static struct sf_worst_record *least_slow(struct sf_flow_row *row, u32 nr_hops)
{
	struct sf_worst_record *least = sf_worst_slot(row, nr_hops, 0), *other;
	u32 i;

	for (i = 1; i < SF_WORST_PER_PATH; i++) {
		other = sf_worst_slot(row, nr_hops, i);
		if (other->total_ns < least->total_ns)
			least = other;
	}
	return least;
}

/* Returns the time that the next sample has to beat. */
static u64 keep(struct sf_flow_row *row, const struct sf_sample *sample, u64 ns)
{
	struct sf_worst_record *slot;
	u64 floor = READ_ONCE(row->floor);

	if (ns <= floor)
		return floor;
	raw_spin_lock(row->head.lock);
	slot = least_slow(row, sample->nr_hops);
	if (ns > slot->total_ns)
		fill(slot, sample);
	floor = least_slow(row, sample->nr_hops)->total_ns;
	WRITE_ONCE(row->floor, floor);
	raw_spin_unlock(row->head.lock);
	return floor;
}

static bool starts_from(const struct sf_sample *sample, u32 role)
{
	const struct sf_hop *hops = sample->flow->hops;

	/* A lap leaves out its origin. */
	return hops[sample->first - !!sample->first].role == role;
}

/* Returns the time that the next sample has to beat. */
static u64 check_trigger(struct sf_engine *engine,
			 const struct sf_sample *sample, u64 ns)
{
	struct sf_trigger *trigger = &engine->agg.trigger;

	if (READ_ONCE(trigger->state))
		return U64_MAX;
	if (ns <= engine->config.stop_above ||
	    (engine->from && !starts_from(sample, engine->from)))
		return engine->config.stop_above;
	if (cmpxchg(&trigger->state, SF_TRIGGER_ARMED, SF_TRIGGER_TAKEN) ==
	    SF_TRIGGER_ARMED) {
		sf_freeze_trace();
		fill((void *)trigger->record, sample);
		/* Pairs with sf_has_tripped(). */
		smp_store_release(&trigger->state, SF_TRIGGER_KEPT);
	}
	return U64_MAX;
}

/*
 * @path is the shared row, or NULL; no row may be held. Returns the time under
 * which a sample need not come here.
 */
u64 sf_keep_if_worst(struct sf_cpu *cpu, struct sf_row *path,
		     const struct sf_sample *sample)
{
	u64 ns = sample->now - sample->flow->hops[sample->first].start;
	u64 floor = check_trigger(cpu->engine, sample, ns);

	if (path)
		floor = min(floor,
			    keep((struct sf_flow_row *)path, sample, ns));
	return floor;
}
