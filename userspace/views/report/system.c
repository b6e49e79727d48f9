// SPDX-License-Identifier: GPL-2.0
/* What the whole system did during the run, and whether that was the limit. */
#include "analysis/phrases.h"
#include "util/units.h"
#include "views/report/notes.h"

/* Of the run, under which all waits together cannot be what made it long. */
#define NEGLIGIBLE_PERCENT 5
#define NOTABLE_PERCENT 10

/* The kernel counts CPU time in steps of 10 ms. */
#define LEAST_CPU_TIME_NS (100 * NS_PER_MS)

static const char *const labels[NR_USAGES] = {
	[USAGE_BUSY] = "busy",
	[USAGE_IDLE] = "idle",
	[USAGE_IOWAIT] = "iowait",
	[USAGE_STEAL] = "steal",
	[USAGE_CPU_PRESSURE] = "CPU",
	[USAGE_IO_PRESSURE] = "I/O",
	[USAGE_MEMORY_PRESSURE] = "memory",
};

/* What @id is a share of, or 0 if it cannot be told. */
static __u64 whole_ns(const struct recording *recording, enum usage id)
{
	const struct usage_record *usage = &recording->usage;
	__u64 cpu_ns = usage_cpu_time_ns(usage->values);

	if (!usage_is_known(usage, id))
		return 0;
	if (id > USAGE_STEAL)
		return snapshot_elapsed_ns(&recording->snapshot);
	return cpu_ns < LEAST_CPU_TIME_NS ? 0 : cpu_ns;
}

static void append_shares(struct buffer *text,
			  const struct recording *recording, enum usage first,
			  enum usage last)
{
	if (!whole_ns(recording, first)) {
		buffer_printf(text, "unavailable");
		return;
	}
	for (enum usage id = first; id <= last; id++) {
		__u64 ns = recording->usage.values[id];
		__u64 whole = whole_ns(recording, id);

		/* The two are not read at the same moment. */
		buffer_printf(text, "%s%s %s", id == first ? "" : ", ",
			      format_share(ns < whole ? ns : whole, whole).text,
			      labels[id]);
	}
}

static bool is_notable(const struct recording *recording, enum usage id)
{
	return whole_ns(recording, id) &&
	       recording->usage.values[id] >=
		       whole_ns(recording, id) / 100 * NOTABLE_PERCENT;
}

static const char *other_suspect(const struct recording *recording,
				 __u64 run_ns)
{
	if (is_notable(recording, USAGE_STEAL))
		return "The hypervisor took CPU time away.";
	if (is_notable(recording, USAGE_MEMORY_PRESSURE))
		return "The system was short of memory.";
	if (is_notable(recording, USAGE_IO_PRESSURE) ||
	    is_notable(recording, USAGE_IOWAIT))
		return "The system waited for I/O.";
	if (run_ns >= snapshot_elapsed_ns(&recording->snapshot) / 2)
		return "The time went to running.";
	return "The time went to sleeping.";
}

static __u64 delay_of(const struct sf_worst_record *sample)
{
	__u64 ns = 0;

	for (__u32 i = 0; i < sample->nr_hops; i++)
		ns += sf_delay_ns(sample->hops[i].state_ns);
	return ns;
}

/* A benchmark of latency hardly runs, and its figure is a mean, a tail or a maximum. */
static bool tell_of_latency(struct buffer *text,
			    const struct snapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->worst.count; i++) {
		const struct sample *sample = &snapshot->worst.items[i];
		const struct sf_worst_record *stats = sample->stats;

		if (stats->path_count < SF_MIN_SAMPLES ||
		    sample->roles[stats->nr_hops - 1]->is_housekeeping ||
		    delay_of(stats) <= stats->total_ns / 2)
			continue;
		buffer_printf(
			text, "%s of a slow flow of %s, in ",
			format_share(delay_of(stats), stats->total_ns).text,
			format_time(stats->total_ns).text);
		phrase_sample_path(text, sample);
		return true;
	}
	for (size_t i = 0; i < snapshot->nr_flows; i++) {
		const struct flow *flow = &snapshot->flows[i];

		for (int part = ALL_SAMPLES; part <= TAIL; part++) {
			__u64 delay_ns = flow_delay_ns(flow, part);

			if (flow->stats->count < SF_MIN_SAMPLES ||
			    flow_is_housekeeping(flow) ||
			    delay_ns <= flow->total_ns[part] / 2)
				continue;
			buffer_printf(text, "%s of %s",
				      format_share(delay_ns,
						   flow->total_ns[part])
					      .text,
				      part == TAIL ? "the slowest 1% of " : "");
			phrase_path(text, flow);
			return true;
		}
	}
	return false;
}

static void note_bottleneck(struct lines *notes,
			    const struct recording *recording)
{
	const struct snapshot *snapshot = &recording->snapshot;
	__u64 elapsed_ns = snapshot_elapsed_ns(snapshot);
	__u64 waited_ns = 0, run_ns = 0;
	struct buffer latency = {};

	for_each_entry(entry, snapshot, SF_TABLE_ROLES) {
		const __u64 *state_ns = entry->role->stats->state_ns;

		waited_ns += sf_delay_ns(state_ns) + state_ns[SF_YIELD];
		run_ns += state_ns[SF_RUN];
	}
	if (!run_ns || snapshot_counter(snapshot, SF_COUNT_UNTRACKED) ||
	    waited_ns >= elapsed_ns / 100 * NEGLIGIBLE_PERCENT)
		return;
	if (tell_of_latency(&latency, snapshot))
		lines_add(
			notes,
			"All waits for a CPU add up to only %s of the run. %s But they set the latency: they are %s.",
			format_share(waited_ns, elapsed_ns).text,
			other_suspect(recording, run_ns), latency.data);
	else
		lines_add(
			notes,
			"The CPU scheduler is not the bottleneck: all waits for a CPU add up to %s of the run, and are not the most of any common flow. %s",
			format_share(waited_ns, elapsed_ns).text,
			other_suspect(recording, run_ns));
	buffer_free(&latency);
}

void note_system(struct lines *notes, const struct recording *recording)
{
	const struct usage_record *usage = &recording->usage;
	struct buffer text = {};

	if (usage->known) {
		buffer_printf(&text, "CPUs: ");
		append_shares(&text, recording, USAGE_BUSY, USAGE_STEAL);
		buffer_printf(&text, "   Pressure: ");
		append_shares(&text, recording, USAGE_CPU_PRESSURE,
			      USAGE_MEMORY_PRESSURE);
		if (usage_is_known(usage, USAGE_ENERGY))
			buffer_printf(&text, "   Energy: %.1f J",
				      (double)usage->values[USAGE_ENERGY] /
					      1e6);
		lines_add(notes, "%s", text.data);
		buffer_free(&text);
	}
	note_bottleneck(notes, recording);
}
