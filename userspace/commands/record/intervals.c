// SPDX-License-Identifier: GPL-2.0
/* Fetches a snapshot at each interval, and appends it to the recording. */
#include <stdio.h>
#include <unistd.h>

#include "commands/record/recorder.h"
#include "reader/kernel/tracefs.h"
#include "symbols/names/starts.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/units.h"

/* How often live events are drained and progress is shown. */
#define TICK_NS NS_PER_S
#define DEFAULT_INTERVAL_NS NS_PER_S
#define BYTES_PER_SECOND (64 << 10)

static void fall_back_to_file(struct recorder *recorder)
{
	recorder->pulls = false;
	writer_info(&recorder->writer, "route", "file");
	writer_info(&recorder->writer, "route_reason", last_error());
	if (!recorder->options->quiet || !recorder->options->no_bpf)
		message("reading the snapshot file instead of the BPF ring: %s",
			last_error());
}

void choose_route(struct recorder *recorder)
{
	if (recorder->options->no_bpf)
		set_error("--no-bpf was given");
	else
		recorder->ring = ring_open(recorder->options->ring_size,
					   slow_events_add, &recorder->events);
	recorder->pulls = recorder->ring;
	if (recorder->pulls)
		writer_info(&recorder->writer, "route", "bpf");
	else
		fall_back_to_file(recorder);
}

static int fetch_snapshot(struct recorder *recorder)
{
	int fd = tracefs_open_snapshot();
	int result = 0;

	if (fd < 0)
		return -1;
	if (recorder->pulls &&
	    ring_pull_snapshot(recorder->ring, fd, &recorder->snapshot))
		fall_back_to_file(recorder);
	if (!recorder->pulls)
		result = tracefs_read_snapshot(fd, &recorder->snapshot);
	close(fd);
	return result;
}

/* Call it before the snapshot, so that the snapshot names the events' roles. */
void drain_events(struct recorder *recorder)
{
	if (recorder->ring)
		ring_drain_events(recorder->ring);
}

/* Before the snapshot, so that a file that is cut names all that it shows. */
static void write_names(struct recorder *recorder, bool is_last)
{
	struct buffer places = {};

	/* It may fork a worker, which would keep SCHED_IDLE for good. */
	if (recorder->server ||
	    starts_are_new(&recorder->starts, &recorder->snapshot))
		aside_end(recorder->aside);
	if (recorder->server)
		server_hand_over(recorder->server, &recorder->namer);
	namer_name(&recorder->namer, &recorder->snapshot, is_last, &places);
	if (places.size)
		writer_frame(&recorder->writer, FRAME_PLACES, &places);
	buffer_free(&places);
	starts_name(&recorder->starts, &recorder->snapshot);
}

static void write_usage(struct recorder *recorder)
{
	struct usage_record *record = &recorder->usage.since_start;

	writer_frame(&recorder->writer, FRAME_USAGE,
		     &(struct buffer){ (char *)record, sizeof(*record), 0 });
}

static int write_snapshot(struct recorder *recorder)
{
	struct buffer events = {};

	if (recorder->ring) {
		slow_events_take(&recorder->events,
				 ring_dropped_events(recorder->ring), &events);
		writer_frame(&recorder->writer, FRAME_EVENTS, &events);
		buffer_free(&events);
	}
	writer_frame(&recorder->writer, FRAME_SNAPSHOT, &recorder->snapshot);
	return writer_flush(&recorder->writer);
}

int write_interval(struct recorder *recorder, bool has_stopped)
{
	bool is_first = !recorder->snapshot.size;
	int result;

	if (!recorder->meters_have_stopped)
		usage_update(&recorder->usage);
	write_usage(recorder);
	if (fetch_snapshot(recorder))
		return -1;
	/* Names and a slow disk can take seconds, which are no part of the run. */
	aside_delegate(recorder->aside, true);
	/*
	 * The first holds next to nothing, but reading its files would take as
	 * much from the workload as for any other. The next one names it all.
	 */
	if (!is_first)
		write_names(recorder, has_stopped);
	result = write_snapshot(recorder);
	aside_delegate(recorder->aside, false);
	return result;
}

static __u64 interval_ns(const struct recorder *recorder)
{
	__u64 stretched = recorder->snapshot.size * NS_PER_S / BYTES_PER_SECOND;

	if (recorder->options->interval_ns)
		return recorder->options->interval_ns;
	return stretched > DEFAULT_INTERVAL_NS ? stretched :
						 DEFAULT_INTERVAL_NS;
}

/* Leaves the cursor at the left, so that the workload's output overwrites it. */
static void show_progress(const struct recorder *recorder, __u64 elapsed_ns)
{
	if (recorder->shows_progress)
		fprintf(stderr, ERASE_LINE "recording: %llu s, %s%s\r",
			elapsed_ns / NS_PER_S,
			format_size(recorder->writer.size).text,
			recorder->options->workload ? "" : "; Ctrl-C stops");
}

static __u64 earlier(__u64 a_ns, __u64 b_ns)
{
	return a_ns < b_ns ? a_ns : b_ns;
}

/* What is done each second, and at each interval. */
static int do_chores(struct recorder *recorder, bool is_due)
{
	int result = 0;

	aside_begin(recorder->aside);
	/* Only the first snapshot tells which events are this session's. */
	if (recorder->snapshot.size)
		drain_events(recorder);
	usage_poll_energy(&recorder->usage);
	if (is_due)
		result = write_interval(recorder, false);
	aside_end(recorder->aside);
	return result;
}

enum stop_reason record_intervals(struct recorder *recorder)
{
	__u64 duration_ns = recorder->options->duration_ns;
	__u64 start_ns = monotonic_ns(), due_ns;
	__u64 end_ns = duration_ns ? start_ns + duration_ns : ~0ULL;

	recorder->end_ns = end_ns;
	if (duration_ns)
		aside_set_end(recorder->aside, end_ns);
	if (do_chores(recorder, true))
		return STOP_FAILURE;
	recorder->events.since_ns = latest(recorder)->start_ns;
	due_ns = start_ns + interval_ns(recorder);
	if (!recorder->options->workload)
		show_progress(recorder, 0);
	for (;;) {
		__u64 wake_ns = earlier(monotonic_ns() + TICK_NS, due_ns);
		enum stop_reason reason;
		__u64 now_ns;

		reason = watch_sleep(&recorder->watch, &recorder->workload,
				     earlier(wake_ns, end_ns));
		if (reason != STOP_NOT_YET)
			return reason;
		now_ns = monotonic_ns();
		if (now_ns >= end_ns)
			return STOP_DURATION;
		if (recorder->options->stops_above && tracefs_has_tripped())
			return STOP_SLOW_FLOW;
		if (do_chores(recorder, now_ns >= due_ns))
			return STOP_FAILURE;
		if (now_ns >= due_ns) {
			due_ns += interval_ns(recorder);
			/* After a stall, do not hurry to catch up. */
			if (due_ns <= monotonic_ns())
				due_ns = monotonic_ns() + interval_ns(recorder);
		}
		show_progress(recorder, now_ns - start_ns);
	}
}
