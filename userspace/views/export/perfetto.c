// SPDX-License-Identifier: GPL-2.0
/*
 * Trace Event JSON. Each slow flow is a process, with a thread for each hop:
 * flows share their prefixes, so on the real threads their slices would overlap.
 */
#include <stdlib.h>

#include "analysis/phrases.h"
#include "analysis/timeline.h"
#include "util/units.h"
#include "views/export/formats.h"
#include "views/report/json_parts.h"
#include "views/report/report.h"

/* Above any real pid, so that another trace can be opened beside this one. */
#define FIRST_TRACK 5000000
#define COUNTERS_TRACK FIRST_TRACK
#define LIVE_TRACK (FIRST_TRACK + 1)
#define MOST_CPU_TRACKS 8
#define TRACKS_PER_FLOW 30

struct trace {
	const struct snapshot *snapshot;
	json_object *event; /* the last, which is printed once the next begins */
	__u64 last_id; /* of an arrow or a live event */
};

struct track {
	__u64 pid, tid;
};

/* As text, since a double would lose the nanoseconds of a late stamp. */
static json_object *microseconds(__u64 ns)
{
	char text[32];

	snprintf(text, sizeof(text), "%llu.%03llu", ns / 1000, ns % 1000);
	return must_have(json_object_new_double_s((double)ns / 1000, text));
}

static void print_event(struct trace *trace, const char *separator)
{
	if (trace->event)
		printf("%s%s\n",
		       (const char *)must_have(
			       (void *)json_object_to_json_string_ext(
				       trace->event,
				       JSON_C_TO_STRING_NOSLASHESCAPE)),
		       separator);
	json_object_put(trace->event);
}

static json_object *add_event(struct trace *trace, const char *phase,
			      const char *name, struct track track, __u64 ns)
{
	json_object *event = new_object();

	print_event(trace, ",");
	trace->event = event;
	put(event, "ph", string(phase));
	put(event, "cat", string("schedflow"));
	put(event, "name", string(name));
	put(event, "pid", number(track.pid));
	put(event, "tid", number(track.tid));
	put(event, "ts", microseconds(ns));
	return event;
}

static void name_track(struct trace *trace, struct track track,
		       const char *name)
{
	const char *what = track.pid == track.tid ? "process_name" :
						    "thread_name";

	put(put(add_event(trace, "M", what, track, 0), "args", new_object()),
	    "name", string(name));
}

static json_object *add_slice(struct trace *trace, const char *name,
			      struct track track, __u64 start_ns, __u64 ns)
{
	json_object *event = add_event(trace, "X", name, track, start_ns);

	put(event, "dur", microseconds(ns));
	return event;
}

/* Only a hop's wakeup has a known place. The rest of its states are mixed. */
static void add_states(struct trace *trace, const struct sf_worst_hop *hop,
		       struct track track, __u64 start_ns)
{
	struct buffer mixed = {};
	__u64 mixed_ns = 0, late_ns = hop->state_ns[SF_LATE];

	if (late_ns)
		add_slice(trace, state_names[SF_LATE], track, start_ns,
			  late_ns);
	start_ns += late_ns;
	for (int state = 0; state < SF_NR_STATES; state++) {
		__u64 ns = hop->state_ns[state];

		if (state == SF_LATE)
			continue;
		if (ns && wait_of_state(state) == SF_WAIT_WAKEUP) {
			add_slice(trace, state_names[state], track, start_ns,
				  ns);
			start_ns += ns;
		} else if (ns) {
			buffer_printf(&mixed, "%s%s", mixed_ns ? " + " : "",
				      state_names[state]);
			mixed_ns += ns;
		}
	}
	if (mixed_ns)
		add_slice(trace, mixed.data, track, start_ns, mixed_ns);
	buffer_free(&mixed);
}

/* Each end binds to the slice around its stamp. */
static void add_arrow(struct trace *trace, struct track to, __u64 ns,
		      __u64 waker_ns)
{
	struct track from = { to.pid, to.tid - 1 };
	json_object *end;

	put(add_event(trace, "s", "wakeup", from, ns - !!waker_ns), "id",
	    number(++trace->last_id));
	end = add_event(trace, "f", "wakeup", to, ns);
	put(end, "id", number(trace->last_id));
	put(end, "bp", string("e"));
}

/* After the hops' tracks. A slice in which several roles took turns says so. */
static void add_cpus(struct trace *trace, json_object *cpus, __u64 pid)
{
	for (size_t i = 0; i < length_of(cpus) && i < MOST_CPU_TRACKS; i++) {
		json_object *slices = member_of(item_of(cpus, i), "slices");
		struct track track = { pid, pid + 1 + SF_MAX_PATH + i };
		char *name = xasprintf("CPU %llu",
				       number_in(item_of(cpus, i), "cpu"));

		name_track(trace, track, name);
		free(name);
		for (size_t j = 0; j < length_of(slices); j++) {
			json_object *slice = item_of(slices, j);
			__u64 ns = number_in(slice, "ns");

			name = xasprintf("%s%s",
					 json_object_get_string(
						 member_of(slice, "role")),
					 number_in(slice, "held_ns") < ns ?
						 " and others" :
						 "");
			add_slice(trace, name, track,
				  number_in(slice, "start_ns"), ns);
			free(name);
		}
	}
}

static void add_sample(struct trace *trace, const struct sample *sample,
		       const char *title, __u64 pid)
{
	const struct sf_worst_record *stats = sample->stats;
	json_object *figures = sample_json(trace->snapshot, sample);
	__u64 start_ns = stats->end_ns - stats->total_ns, ns = 0;
	struct buffer name = {};

	buffer_printf(&name, "%s, %s: ", title,
		      format_time(stats->total_ns).text);
	phrase_sample_path(&name, sample);
	name_track(trace, (struct track){ pid, pid }, name.data);
	for (__u32 i = 0; i < stats->nr_hops; i++, start_ns += ns) {
		const char *role = sample->roles[i]->name;
		struct track track = { pid, pid + 1 + i };
		__u64 waker_ns = ns;

		ns = total_of_states(stats->hops[i].state_ns);
		name_track(trace, track, role);
		put(add_slice(trace, role, track, start_ns, ns), "args",
		    json_object_get(item_of(member_of(figures, "hops"), i)));
		add_states(trace, &stats->hops[i], track, start_ns);
		if (i)
			add_arrow(trace, track, start_ns, waker_ns);
	}
	add_cpus(trace, member_of(figures, "cpus"), pid);
	buffer_free(&name);
	json_object_put(figures);
}

static void add_counter(struct trace *trace, const char *name, __u64 ns,
			double value)
{
	struct track track = { COUNTERS_TRACK, COUNTERS_TRACK };

	if (isfinite(value))
		put(put(add_event(trace, "C", name, track, ns), "args",
			new_object()),
		    "value", real(value));
}

static void add_mean(struct trace *trace, const char *name, __u64 ns,
		     const struct spread *spread)
{
	union packed_spread packed;

	add_counter(trace, name, ns,
		    (double)spread->sum_ns / 1000 /
			    (double)spread_pack(spread, &packed)->count);
}

/* A counter holds its value until the next, so each stands at its step's start. */
static void add_step(void *context, const struct step *step)
{
	struct trace *trace = context;
	const struct snapshot *snapshot = trace->snapshot;
	const struct step_sums *sums = &step->sums;
	double ns = (double)(step->end_ns - step->start_ns);
	__u64 at_ns = snapshot->origin_ns + step->start_ns;

	add_counter(trace, "tasks running", at_ns,
		    (double)sums->state_ns[SF_RUN] / ns);
	add_counter(trace, "tasks delayed", at_ns,
		    (double)sf_delay_ns(sums->state_ns) / ns);
	add_counter(trace, "switches/s", at_ns,
		    (double)sums->switches / ns * NS_PER_S);
	add_counter(trace, "migrations/s", at_ns,
		    (double)sums->migrations / ns * NS_PER_S);
	add_counter(trace, "CPUs busy %", at_ns, 100 * step_busy_share(step));
	add_mean(trace, "mean wakeup latency us", at_ns, &sums->wakeups);
	for (size_t i = 0; i < timeline_nr_flows(snapshot); i++) {
		struct buffer name = {};

		buffer_printf(&name, "mean us of flow %zu: ", i + 1);
		phrase_path(&name, &snapshot->flows[i]);
		add_mean(trace, name.data, at_ns, &sums->flows[i]);
		buffer_free(&name);
	}
}

/* They overlap at will, which only asynchronous slices may. */
static void add_live_events(struct trace *trace,
			    const struct recording *recording)
{
	struct track track = { LIVE_TRACK, LIVE_TRACK };
	const struct sf_record *record = NULL;

	if (recording->events.size)
		name_track(trace, track, "slow flows and long waits");
	while ((record = records_next(&recording->events, record))) {
		json_object *figures = event_json(&recording->snapshot, record),
			    *begin;
		json_object *flow_ns = member_of(figures, "total_ns");
		const char *name = flow_ns ? "slow flow" : "long wait";
		__u64 end_ns = number_in(figures, "end_ns");
		__u64 ns = json_object_get_uint64(
			flow_ns ?: member_of(figures, "wait_ns"));

		begin = add_event(trace, "b", name, track, end_ns - ns);
		put(begin, "id", number(++trace->last_id));
		put(begin, "args", figures);
		put(add_event(trace, "e", name, track, end_ns), "id",
		    number(trace->last_id));
	}
}

static void skip_step(void *context, const struct step *step)
{
	(void)context;
	(void)step;
}

int export_perfetto(const struct export_job *export)
{
	const struct recording *recording = &export->recording;
	const struct snapshot *snapshot = &recording->snapshot;
	struct trace trace = { .snapshot = snapshot };
	__u64 pid = FIRST_TRACK + TRACKS_PER_FLOW;
	int result;

	/* A damaged interval has to be found before anything is written. */
	if (timeline_walk(recording, ALL_ROWS, skip_step, NULL))
		return -1;
	puts("{\"displayTimeUnit\":\"ns\",\"metadata\":{\"clock-domain\":\"LINUX_CLOCK_MONOTONIC\"},\"traceEvents\":[");
	name_track(&trace, (struct track){ COUNTERS_TRACK, COUNTERS_TRACK },
		   "schedflow intervals");
	result = timeline_walk(recording, ALL_ROWS, add_step, &trace);
	add_live_events(&trace, recording);
	if (snapshot->trigger.stats)
		add_sample(&trace, &snapshot->trigger, "trigger", pid);
	for (size_t i = 0;
	     i < snapshot->worst.count && i < (export->max_rows ?: ALL_ROWS);
	     i++) {
		char title[32];

		pid += TRACKS_PER_FLOW;
		snprintf(title, sizeof(title), "flow %zu", i + 1);
		add_sample(&trace, &snapshot->worst.items[i], title, pid);
	}
	print_event(&trace, "]}");
	return result;
}
