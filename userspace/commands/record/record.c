// SPDX-License-Identifier: GPL-2.0
/* schedflow record: owns a session, and appends its snapshots to a file. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands/commands.h"
#include "commands/record/info.h"
#include "commands/record/recorder.h"
#include "reader/kernel/system.h"
#include "util/message.h"
#include "views/report/sections.h"

/* As env and timeout do, to stay clear of the workload's own statuses. */
#define EXIT_RECORD_FAILED 125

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
static void explain_mishaps(const char *path)
{
	struct recording recording = {};

	if (!recording_read(&recording, path, NULL) &&
	    dup2(STDERR_FILENO, STDOUT_FILENO) >= 0) {
		print_ejection(&recording.snapshot);
		print_trigger(&recording.snapshot);
	}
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
	if ((options->stops_above || recorder->has_changed) && !options->quiet)
		explain_mishaps(options->output);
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
	pairs_free(&recorder.sched_ext_info);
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
