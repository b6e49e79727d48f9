// SPDX-License-Identifier: GPL-2.0
/* schedflow record: owns a session, and appends its snapshots to a file. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analysis/counters/plan.h"
#include "commands/commands.h"
#include "commands/record/aside.h"
#include "commands/record/events.h"
#include "commands/record/info.h"
#include "commands/record/metric.h"
#include "commands/record/options.h"
#include "commands/record/relay.h"
#include "commands/record/server.h"
#include "commands/record/watch.h"
#include "reader/kernel/conditions.h"
#include "reader/kernel/module.h"
#include "reader/kernel/policy.h"
#include "reader/kernel/system.h"
#include "reader/kernel/tracefs.h"
#include "reader/kernel/usage.h"
#include "symbols/names/starts.h"
#include "util/clock.h"
#include "util/message.h"
#include "views/report/notes.h"
#include "views/report/sections.h"

/* As env and timeout do, to stay clear of the workload's own statuses. */
#define EXIT_RECORD_FAILED 125

/* How often live events are drained and progress is shown. */
#define TICK_NS NS_PER_S
#define DEFAULT_INTERVAL_NS NS_PER_S
#define BYTES_PER_SECOND (64 << 10)

#define ERASE_LINE "\033[K"

struct recorder {
	struct record_options *options;
	struct watch watch;
	struct workload workload;
	struct writer writer;
	struct slow_events events;
	struct pairs conditions; /* at the start */
	struct usage_meter usage;
	struct metrics metrics;
	struct relay *relay; /* NULL without a metric */
	struct aside *aside; /* may be NULL */
	struct counter_plan plan;
	struct buffer snapshot; /* the latest */
	int control;
	struct ring *ring; /* NULL without BPF */
	struct server *server; /* NULL without stacks, or the right to serve */
	struct namer namer;
	struct pairs starts;
	__u64 end_ns; /* by --duration, or else never */
	__u64 sched_ext_loads; /* at the start */
	bool pulls; /* snapshots come through the ring */
	bool shows_progress;
	int failure_status;
};

static void fall_back_to_file(struct recorder *recorder)
{
	recorder->pulls = false;
	writer_info(&recorder->writer, "route", "file");
	writer_info(&recorder->writer, "route_reason", last_error());
	if (!recorder->options->quiet || !recorder->options->no_bpf)
		message("reading the snapshot file instead of the BPF ring: %s",
			last_error());
}

static void choose_route(struct recorder *recorder)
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

static const struct sf_begin_record *latest(const struct recorder *recorder)
{
	return (const void *)recorder->snapshot.data;
}

/* Call it before the snapshot, so that the snapshot names the events' roles. */
static void drain_events(struct recorder *recorder)
{
	if (recorder->ring)
		ring_drain_events(recorder->ring);
}

/* Before the snapshot, so that a file that is cut names all that it shows. */
static void write_names(struct recorder *recorder)
{
	struct buffer places = {};

	if (recorder->server)
		server_hand_over(recorder->server, &recorder->namer);
	namer_name(&recorder->namer, &recorder->snapshot, &places);
	if (places.size)
		writer_frame(&recorder->writer, FRAME_PLACES, &places);
	buffer_free(&places);
}

static void write_usage(struct recorder *recorder)
{
	struct usage_record *record = &recorder->usage.since_start;

	writer_frame(&recorder->writer, FRAME_USAGE,
		     &(struct buffer){ (char *)record, sizeof(*record), 0 });
}

static int write_interval(struct recorder *recorder, bool has_stopped)
{
	struct buffer events = {};

	if (!has_stopped)
		usage_update(&recorder->usage);
	write_usage(recorder);
	if (fetch_snapshot(recorder))
		return -1;
	/* It may fork a worker, which would keep SCHED_IDLE for good. */
	if (recorder->server ||
	    starts_are_new(&recorder->starts, &recorder->snapshot))
		aside_end(recorder->aside);
	write_names(recorder);
	starts_name(&recorder->starts, &recorder->snapshot);
	if (recorder->ring) {
		slow_events_take(&recorder->events,
				 ring_dropped_events(recorder->ring), &events);
		writer_frame(&recorder->writer, FRAME_EVENTS, &events);
		buffer_free(&events);
	}
	writer_frame(&recorder->writer, FRAME_SNAPSHOT, &recorder->snapshot);
	return writer_flush(&recorder->writer);
}

static int apply_settings(struct recorder *recorder)
{
	const struct record_options *options = recorder->options;

	for (size_t i = 0; i < options->nr_settings; i++) {
		const struct module_setting *setting = &options->settings[i];

		if (!tracefs_command(recorder->control, setting->command))
			continue;
		if (errno == EINVAL || errno == ERANGE)
			recorder->failure_status = EXIT_ERROR;
		return fail("%s: %s", setting->flag, last_error());
	}
	return 0;
}

static int fork_workload(struct recorder *recorder)
{
	struct record_options *options = recorder->options;
	struct workload *workload = &recorder->workload;
	struct policy policy;
	char *pids;

	if (metrics_compile(&recorder->metrics, options->metrics,
			    options->nr_metrics))
		return -1;
	if (options->nr_metrics) {
		recorder->relay = relay_open(metrics_search, &recorder->metrics,
					     workload->outputs);
		if (!recorder->relay)
			return -1;
	}
	if (workload_fork(workload, options->workload,
			  &recorder->watch.original_mask) ||
	    (recorder->relay && relay_start(recorder->relay)))
		return -1;
	if (options->policy && (policy_parse(options->policy, &policy) ||
				policy_apply(&policy, workload->pid)))
		return -1;
	if (options->all_tasks || options->cgroup)
		return 0;
	pids = xasprintf("%s,%d", options->pids.data ?: "", workload->pid);
	record_options_set(options, "-p", "pids", pids);
	free(pids);
	return 0;
}

static void prepare_stacks(struct recorder *recorder)
{
	recorder->server = server_open(recorder->options);
	if (recorder->server)
		return;
	writer_info(&recorder->writer, "unnamed_reason", last_error());
	message("stacks will show offsets, and end early in files without a table: %s",
		last_error());
}

static void note_conditions(struct recorder *recorder)
{
	struct pairs *conditions = &recorder->conditions;

	conditions_read(conditions);
	recorder->sched_ext_loads = system_sched_ext_loads();
	writer_infos(&recorder->writer, conditions);
	writer_infos(&recorder->writer, &recorder->plan.info);
}

/* The kernel evicts a sched_ext scheduler that stalls, for one. */
static void note_changed_conditions(struct recorder *recorder)
{
	char *changes = conditions_changed(&recorder->conditions);

	if (!changes && system_sched_ext_loads() != recorder->sched_ext_loads)
		changes = xstrdup(
			"scheduler, a sched_ext scheduler was loaded or restarted");
	if (!changes)
		return;
	writer_info(&recorder->writer, "changed", changes);
	if (!recorder->options->quiet)
		message("warning: the conditions changed during the run: %s",
			changes);
	free(changes);
}

static void note_metrics(struct recorder *recorder)
{
	struct pairs info = {};

	metrics_finish(&recorder->metrics, &info);
	writer_infos(&recorder->writer, &info);
	pairs_free(&info);
}

static void warn_of_metrics(const struct metrics *metrics)
{
	for (size_t i = 0; i < metrics->count; i++)
		if (metrics->items[i].fault)
			message("warning: --metric '%s' gave no figure: %s",
				metrics->items[i].request->pattern,
				metrics->items[i].fault);
}

static int explain_refused_start(void)
{
	char *reason;

	if (strstr(last_error(), "no free counter"))
		explain_busy_counter();
	reason = cure_with_flags(last_error(), &(struct pairs){});
	set_error("cannot start tracing: %s", reason);
	free(reason);
	return -1;
}

static int start_tracing(struct recorder *recorder)
{
	const struct record_options *options = recorder->options;

	if (tracefs_mount() ||
	    (!module_is_loaded() && module_load(options->module)))
		return -1;
	/* Fork first, so that the child never holds the session or the ring. */
	if (options->workload && fork_workload(recorder))
		return -1;
	recorder->control = tracefs_open_control();
	if (recorder->control < 0 || apply_settings(recorder))
		return -1;
	if (options->pids.size && !options->workload)
		watch_processes(&recorder->watch, options->pids.data);
	choose_route(recorder);
	if (options->stacks || options->profile || options->sample)
		prepare_stacks(recorder);
	note_conditions(recorder);
	if (recorder->server && server_start(recorder->server))
		return -1;
	recorder->aside = aside_open();

	if (tracefs_command(recorder->control, "start"))
		return explain_refused_start();
	/* At once, since the time until then counts as its sleep. */
	if (options->workload)
		workload_release(&recorder->workload);
	usage_start(&recorder->usage);
	return 0;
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

static enum stop_reason record_intervals(struct recorder *recorder)
{
	__u64 duration_ns = recorder->options->duration_ns;
	__u64 start_ns = monotonic_ns(), due_ns;
	__u64 end_ns = duration_ns ? start_ns + duration_ns : ~0ULL;

	recorder->end_ns = end_ns;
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

static void note_unnamed_files(struct recorder *recorder)
{
	size_t count = namer_count_unnamed(&recorder->namer);
	char text[32];

	snprintf(text, sizeof(text), "%zu", count);
	if (count)
		writer_info(&recorder->writer, "unnamed_files", text);
}

static int stop_tracing(struct recorder *recorder)
{
	/* First, since taking the hooks out is no part of the session. */
	usage_update(&recorder->usage);
	if (tracefs_command(recorder->control, "stop"))
		return fail("cannot stop tracing: %s", last_error());
	drain_events(recorder);
	if (write_interval(recorder, true))
		return -1;
	note_unnamed_files(recorder);
	note_changed_conditions(recorder);
	return 0;
}

static int finish_file(struct recorder *recorder, enum stop_reason reason)
{
	static const char *const reasons[] = {
		[STOP_EXIT] = "exit",
		[STOP_SIGNAL] = "signal",
		[STOP_DURATION] = "duration",
		[STOP_SLOW_FLOW] = "a slow flow",
	};
	char status[16];

	writer_info(&recorder->writer, "stopped_by", reasons[reason]);
	note_metrics(recorder);
	if (recorder->workload.ended) {
		snprintf(status, sizeof(status), "%d",
			 recorder->workload.status);
		writer_info(&recorder->writer, "exit_status", status);
	}
	writer_finish(&recorder->writer);
	return writer_flush(&recorder->writer);
}

static void show_summary(const struct recorder *recorder)
{
	const struct sf_begin_record *begin = latest(recorder);
	const char *path = recorder->options->output;
	bool is_default = !strcmp(path, DEFAULT_RECORDING);

	message("recorded %s in %s (%s); read it with 'schedflow report%s%s'",
		format_time(begin->now_ns - begin->start_ns).text, path,
		format_size(recorder->writer.size).text, is_default ? "" : " ",
		is_default ? "" : path);
}

/* To stderr, since stdout is the workload's. */
static void explain_slow_flow(const char *path)
{
	struct recording recording = {};

	if (!recording_read(&recording, path, NULL) &&
	    dup2(STDERR_FILENO, STDOUT_FILENO) >= 0)
		print_trigger(&recording.snapshot);
	fflush(stdout);
	recording_free(&recording);
}

static enum stop_reason trace(struct recorder *recorder)
{
	enum stop_reason reason = STOP_FAILURE;

	if (!start_tracing(recorder)) {
		reason = record_intervals(recorder);
		if (recorder->shows_progress)
			fputs("\r" ERASE_LINE, stderr);
	}
	if (reason != STOP_FAILURE && stop_tracing(recorder))
		reason = STOP_FAILURE;
	aside_close(recorder->aside);
	if (recorder->control >= 0)
		close(recorder->control);
	ring_close(recorder->ring);
	server_close(recorder->server);
	namer_free(&recorder->namer);
	pairs_free(&recorder->starts);

	/* What a workload leaves running when it ends is its own affair. */
	if (reason != STOP_EXIT)
		workload_end(&recorder->workload,
			     recorder->watch.workload_signal);
	if (recorder->relay)
		relay_finish(recorder->relay);
	if (reason != STOP_FAILURE && finish_file(recorder, reason))
		reason = STOP_FAILURE;
	return reason;
}

/* After the command's own end, we wait for our reader as the command would have. */
static void pass_last_output_on(struct recorder *recorder,
				enum stop_reason reason)
{
	size_t left = relay_drain(recorder->relay,
				  reason == STOP_EXIT ? recorder->end_ns : 0);

	/* Stderr may have the same reader. */
	if (!recorder->options->benchmark && (!left || stderr_has_room()))
		warn_of_metrics(&recorder->metrics);
	recorder->shows_progress &= !left;
}

/* Returns the exit status, or -1 after a failure of ours. */
static int record(struct recorder *recorder, char **argv)
{
	const struct record_options *options = recorder->options;
	enum stop_reason reason;
	int status;

	if (system_check_privilege() || system_check_lockdown())
		return -1;
	status = options->workload ? workload_check(options->workload[0]) : 0;
	if (status) {
		recorder->failure_status = status;
		return -1;
	}
	if (watch_open(&recorder->watch) ||
	    writer_open(&recorder->writer, options->output, options->force))
		return -1;
	info_describe_run(&recorder->writer, argv, options);
	recorder->shows_progress = !options->quiet && isatty(STDERR_FILENO);

	reason = trace(recorder);
	if (writer_close(&recorder->writer) || reason == STOP_FAILURE)
		return -1;
	if (recorder->relay)
		pass_last_output_on(recorder, reason);
	if (options->stops_above && !options->quiet)
		explain_slow_flow(options->output);
	if (recorder->shows_progress)
		show_summary(recorder);
	/* Being ended by us is no failure of the workload. */
	if (reason == STOP_DURATION || reason == STOP_SLOW_FLOW)
		return 0;
	return recorder->workload.status;
}

static int plan_events(struct recorder *recorder)
{
	struct record_options *options = recorder->options;
	struct counter_plan *plan = &recorder->plan;
	const char *unavailable;
	char *sample;

	if (options->counters && plan_counters(plan, options->counters))
		return -1;
	if (plan->option.size)
		record_options_set(options, "--counters", "counters",
				   plan->option.data);
	unavailable = pairs_get(&plan->info, "counters_unavailable", NULL);
	if (unavailable)
		message("hardware counters are unavailable: %s", unavailable);
	if (!options->sample)
		return 0;

	sample = plan_sample(options->sample);
	if (!sample)
		return -1;
	record_options_set(options, "--sample", "sample", sample);
	pairs_push(&plan->info, "sample_event", options->sample);
	free(sample);
	return 0;
}

static int run_record(const struct command_line *line)
{
	struct recorder recorder = {
		.options = record_options_finish(line->words),
		.control = -1,
		.failure_status = EXIT_RECORD_FAILED,
	};
	int status = BAD_USAGE;

	if (!recorder.options)
		return status;
	if (!plan_events(&recorder))
		status = record(&recorder, line->argv);
	if (status == -1) {
		message("%s", last_error());
		status = recorder.failure_status;
	}
	buffer_free(&recorder.snapshot);
	pairs_free(&recorder.conditions);
	usage_free(&recorder.usage);
	relay_close(recorder.relay);
	metrics_free(&recorder.metrics);
	plan_free(&recorder.plan);
	workload_free(&recorder.workload);
	watch_close(&recorder.watch);
	return status;
}

const struct command record_command = {
	.name = "record",
	.summary = "trace a command, processes, a cgroup or the whole system",
	.usage =
		"usage: schedflow record [OPTION...] [-a | -p PID[,...] | -G CGROUP] [-- COMMAND...]\n"
		"\n"
		"Traces until COMMAND ends, the processes of -p end, --duration passes, or Ctrl-C.\n"
		"It traces COMMAND and its descendants, unless -a or -G is given. Needs root.\n",
	.rows = record_rows,
	.notes =
		"The exit status is COMMAND's; 125 if schedflow failed, 2 for a bad option.\n"
		"\n"
		"Examples:\n"
		"  schedflow record -- hackbench -l 1000\n"
		"  schedflow record --stacks --profile -- python3 server.py\n"
		"  schedflow record -a -d 10s -o system.sf\n",
	.runs_program = true,
	.run = run_record,
};
