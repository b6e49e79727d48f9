// SPDX-License-Identifier: GPL-2.0
/* Starts and stops the session and the workload, and notes the conditions of both. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "commands/commands.h"
#include "commands/record/recorder.h"
#include "reader/kernel/conditions.h"
#include "reader/kernel/module.h"
#include "reader/kernel/policy.h"
#include "reader/kernel/system.h"
#include "reader/kernel/tracefs.h"
#include "util/message.h"
#include "views/report/notes.h"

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
	if ((options->nice && nice_apply(options->nice, workload->pid)) ||
	    (options->cpus && cpus_apply(options->cpus, workload->pid)))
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
	recorder->has_changed = true;
	writer_info(&recorder->writer, "changed", changes);
	if (!recorder->options->quiet)
		message("warning: the conditions changed during the run: %s",
			changes);
	free(changes);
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

/* The module ignores a second stop. */
static int stop_session(struct recorder *recorder)
{
	/* First, since taking the hooks out is no part of the session. */
	if (!recorder->meters_have_stopped) {
		usage_update(&recorder->usage);
		ext_meter_finish(&recorder->sched_ext,
				 &recorder->sched_ext_info);
		recorder->meters_have_stopped = true;
	}
	return tracefs_command(recorder->control, "stop");
}

/* In the guard thread. stop_tracing() follows, and reports a failure. */
static void stop_early(void *recorder)
{
	stop_session(recorder);
}

/* It is told of the processes whose end stops the recording. */
static struct aside *open_aside(const struct recorder *recorder)
{
	const struct watch *watch = &recorder->watch;
	struct pollfd command = {};
	struct aside *aside;

	if (watch->follows_processes)
		return aside_open(watch->fds + 1, watch->nr_fds - 1);
	command.fd = (int)syscall(SYS_pidfd_open, recorder->workload.pid, 0);
	aside = aside_open(&command, command.fd >= 0);
	close(command.fd);
	return aside;
}

int start_tracing(struct recorder *recorder)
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
	recorder->aside = open_aside(recorder);
	aside_set_stop(recorder->aside, stop_early, recorder);
	ext_meter_open(&recorder->sched_ext,
		       options->decisions && !options->no_callback_times);

	if (tracefs_command(recorder->control, "start"))
		return explain_refused_start();
	/* At once, since the time until then counts as its sleep. */
	if (options->workload)
		workload_release(&recorder->workload);
	usage_start(&recorder->usage);
	ext_meter_start(&recorder->sched_ext);
	return 0;
}

static void note_unnamed_files(struct recorder *recorder)
{
	size_t count = namer_count_unnamed(&recorder->namer);
	char text[32];

	snprintf(text, sizeof(text), "%zu", count);
	if (count)
		writer_info(&recorder->writer, "unnamed_files", text);
}

int stop_tracing(struct recorder *recorder)
{
	if (stop_session(recorder))
		return fail("cannot stop tracing: %s", last_error());
	writer_infos(&recorder->writer, &recorder->sched_ext_info);
	aside_close(recorder->aside);
	recorder->aside = NULL;
	drain_events(recorder);
	if (write_interval(recorder, true))
		return -1;
	note_unnamed_files(recorder);
	note_changed_conditions(recorder);
	return 0;
}
