// SPDX-License-Identifier: GPL-2.0
/* Adds a finished flow, or one lap of it, to the rows of its path. */
#include "flow/engine.h"

/*
 * Drops the least culprit of a full flow, and returns whether that was another
 * than the new note. One that is under culprit_min is no loss, but a short wait.
 */
static noinline bool make_room(const struct sf_cpu *cpu, struct sf_flow *flow,
			       u32 kind, u64 ns)
{
	u64 least_ns = kind < SF_NR_WAITS ? ns : U64_MAX;
	u32 i, least = SF_MAX_NOTES;

	for (i = 0; i < SF_MAX_NOTES; i++) {
		if (sf_note_kind(flow->notes[i]) < SF_NR_WAITS &&
		    flow->noted_ns[i] < least_ns) {
			least_ns = flow->noted_ns[i];
			least = i;
		}
	}
	flow->crowded |= least_ns >= cpu->engine->config.culprit_min;
	if (least == SF_MAX_NOTES)
		return false;
	for (i = least, flow->nr_notes--; i < flow->nr_notes; i++) {
		flow->notes[i] = flow->notes[i + 1];
		flow->noted_ns[i] = flow->noted_ns[i + 1];
	}
	return true;
}

/* Notes something of the last hop, of a flow that has one. */
void sf_push_note(const struct sf_cpu *cpu, struct sf_flow *flow, u32 kind,
		  u32 value, u64 ns)
{
	if (flow->nr_notes == SF_MAX_NOTES && !make_room(cpu, flow, kind, ns))
		return;
	flow->notes[flow->nr_notes] = sf_note(flow->nr_hops - 1, kind, value);
	flow->noted_ns[flow->nr_notes++] = ns;
}

/* Likewise of any flow, but adds to what the hop has noted before. */
void sf_add_note(const struct sf_cpu *cpu, struct sf_flow *flow, u32 kind,
		 u32 value, u64 ns)
{
	u32 note, i;

	if (!flow->nr_hops)
		return;
	note = sf_note(flow->nr_hops - 1, kind, value);
	for (i = flow->nr_notes;
	     i-- && sf_note_hop(flow->notes[i]) == sf_note_hop(note);) {
		if (flow->notes[i] == note) {
			flow->noted_ns[i] += ns;
			return;
		}
	}
	sf_push_note(cpu, flow, kind, value, ns);
}

void sf_add_rare_time(struct sf_flow *flow, enum sf_state state, u64 ns)
{
	u32 i, index;

	if (!flow->nr_hops)
		return;
	for (i = 0; !flow->has_rare && i < flow->nr_hops; i++)
		for (index = SF_NR_USUAL_STATES; index < SF_NR_OFF_STATES;
		     index++)
			flow->hops[i].off_ns[index] = 0;
	flow->has_rare = true;
	sf_last_hop(flow)->off_ns[sf_off_index(state)] += ns;
}

static noinline void emit(struct sf_cpu *cpu, enum sf_flow_kind kind,
			  const struct sf_flow *flow, u32 first, u32 nr_hops,
			  u64 now)
{
	u32 nr_states = flow->has_rare ? SF_NR_OFF_STATES : SF_NR_USUAL_STATES;
	const struct sf_hop *hops = &flow->hops[first];
	struct sf_flow_event event = {
		.head = { SF_RECORD_FLOW_EVENT, sizeof(event) },
		.end_ns = now,
		.total_ns = now - hops[0].start,
		.kind = kind,
		.nr_hops = nr_hops,
		.cpu = cpu->id,
	};
	u64 state_ns[SF_NR_STATES] = {};
	u32 i, state;

	for (i = 0; i < nr_hops; i++) {
		event.roles[i] = hops[i].role;
		for (state = 0; state < nr_states; state++)
			state_ns[sf_off_state(state)] += hops[i].off_ns[state];
	}
	event.delay_ns = sf_delay_ns(state_ns);
	sf_count(&cpu->agg, SF_COUNT_EVENTS);
	sf_emit_flow(&cpu->engine->agg.names, &event);
}

static __always_inline u64 path_key(struct sf_cpu *cpu, enum sf_flow_kind kind,
				    const struct sf_hop *hop, u32 nr_hops)
{
	u32 prefix = 0, left;

	for (left = nr_hops; left > 2; left -= 2, hop += 2)
		prefix = sf_prefix_id(cpu->agg.agg, prefix, hop[0].role,
				      hop[1].role);
	return sf_key(SF_TAG_FLOW + kind, prefix, hop[0].role,
		      left == 2 ? hop[1].role : 0);
}

/* With a @step of 0, every hop is added to the first sums. */
static __always_inline void add_hops(struct sf_hop_sums *sums, u32 step,
				     const struct sf_hop *hops, u32 nr_hops,
				     u64 end)
{
	const struct sf_hop *hop = &hops[nr_hops];

	static_assert(SF_NR_USUAL_STATES == 3);
	sums += nr_hops * step;
	do {
		hop--;
		sums -= step;
		sums->total_ns += end - hop->start;
		sums->off_ns[0] += hop->off_ns[0];
		sums->off_ns[1] += hop->off_ns[1];
		sums->off_ns[2] += hop->off_ns[2];
		end = hop->start;
	} while (hop != hops);
}

static __always_inline void add_rare_times(struct sf_hop_sums *sums, u32 step,
					   const struct sf_sample *sample)
{
	const struct sf_hop *hops = &sample->flow->hops[sample->first];
	u32 i, index;

	for (i = 0; sample->flow->has_rare && i < sample->nr_hops; i++)
		for (index = SF_NR_USUAL_STATES; index < SF_NR_OFF_STATES;
		     index++)
			sums[i * step].off_ns[index] += hops[i].off_ns[index];
}

static void add_without_band(struct sf_cpu *cpu, u64 key,
			     const struct sf_sample *sample)
{
	const struct sf_hop *hops = &sample->flow->hops[sample->first];
	struct sf_flow_row *row = sf_row_get(&cpu->agg, key, sample->nr_hops);
	bool has_row = row->head.key == key;

	if (has_row)
		sf_count(&cpu->agg, SF_COUNT_UNSPLIT_FLOWS);
	/* All hops of a path without a row go to the one hop of (other). */
	add_hops(row->hops, has_row, hops, sample->nr_hops, sample->now);
	add_rare_times(row->hops, has_row, sample);
	sf_hist_add(&row->hist, sample->now - hops->start);
	sf_row_done(&row->head);
	if (has_row ||
	    sample->now - hops->start > cpu->engine->config.stop_above)
		sf_keep_if_worst(cpu,
				 has_row ? sf_shared_row(&row->head) : NULL,
				 sample);
}

static bool has_migrated(const struct sf_sample *sample)
{
	u32 i;

	for (i = 0; i < sample->nr_hops; i++)
		if (sample->flow->hops[sample->first + i].migrated)
			return true;
	return false;
}

/* Returns false if there was no room. */
static bool add_part(struct sf_cpu *cpu, struct sf_band_row *band, u32 nr_hops,
		     u32 note, u64 ns)
{
	if (sf_note_kind(note) >= SF_NR_WAITS) {
		band = sf_row_if_room(
			&cpu->agg,
			sf_band_key(band->head.key & ~SF_KEY_BAND_MASK, 0),
			nr_hops);
		if (!band)
			return false;
		sf_row_done(&band->head);
	}
	return sf_add_wait(&cpu->agg, sf_part_key(cpu->agg.agg, band, note),
			   ns);
}

/* The caller is done with @band, since only one row may be held at a time. */
static void add_notes(struct sf_cpu *cpu, struct sf_band_row *band,
		      const struct sf_sample *sample)
{
	const struct sf_flow *flow = sample->flow;
	bool had_room = true;
	u32 i;

	for (i = 0; i < flow->nr_notes; i++) {
		u32 hop = sf_note_hop(flow->notes[i]) - sample->first;
		u32 note = flow->notes[i] - sf_note(sample->first, 0, 0);

		if (hop >= sample->nr_hops ||
		    add_part(cpu, band, sample->nr_hops, note,
			     flow->noted_ns[i]))
			continue;
		if (sf_note_kind(note) == SF_NOTE_PAIR)
			sf_count(&cpu->agg, SF_COUNT_UNPAIRED);
		else
			had_room = false;
	}
	if (had_room && !flow->crowded)
		return;

	sf_count(&cpu->agg,
		 had_room ? SF_COUNT_CROWDED_FLOWS : SF_COUNT_UNSPLIT_FLOWS);
	band = sf_row_get(&cpu->agg, band->head.key, sample->nr_hops);
	band->sums.unnoted++;
	sf_row_done(&band->head);
}

/* All that most samples do without. Finishes with @band, which may be NULL. */
static noinline void add_the_rest(struct sf_cpu *cpu, struct sf_band_row *band,
				  const struct sf_flow *flow, u32 first,
				  u32 nr_hops, u64 now, u64 key)
{
	const struct sf_sample sample = { sf_key_tag(key) - SF_TAG_FLOW, flow,
					  first, nr_hops, now };
	u64 ns = now - flow->hops[first].start;

	if (!band) {
		add_without_band(cpu, key, &sample);
		return;
	}
	add_rare_times(band->hops, 1, &sample);
	if (has_migrated(&sample)) {
		band->sums.migrated++;
		band->sums.migrated_ns += ns;
	}
	sf_row_done(&band->head);
	add_notes(cpu, band, &sample);
	if (ns > READ_ONCE(band->floor))
		WRITE_ONCE(band->floor,
			   sf_keep_if_worst(cpu, sf_row_find(cpu->agg.agg, key),
					    &sample));
}

/* The sample is @nr_hops hops of @flow from @first on, and ends at @now. */
void sf_sample(struct sf_cpu *cpu, enum sf_flow_kind kind,
	       const struct sf_flow *flow, u32 first, u32 nr_hops, u64 now)
{
	const struct sf_hop *hops = &flow->hops[first];
	u64 ns = now - hops->start, key;
	struct sf_band_row *band;

	/* First, so that a trace that this sample freezes ends with it. */
	if (tracepoint_enabled(schedflow_flow) &&
	    ns >= cpu->engine->config.slow_flow)
		emit(cpu, kind, flow, first, nr_hops, now);

	key = path_key(cpu, kind, hops, nr_hops);
	band = sf_row_if_room(&cpu->agg, sf_band_key(key, sf_hist_bucket(ns)),
			      nr_hops);
	if (likely(band)) {
		band->sums.count++;
		add_hops(band->hops, 1, hops, nr_hops, now);
		if (likely(!flow->has_extras && ns <= READ_ONCE(band->floor))) {
			sf_row_done(&band->head);
			return;
		}
	}
	add_the_rest(cpu, band, flow, first, nr_hops, now, key);
}
