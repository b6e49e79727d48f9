// SPDX-License-Identifier: GPL-2.0
/* Makes the runs: each is a child "schedflow record" between apply and restore. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/sched_ext.h"
#include "commands/bench/bench.h"
#include "commands/record/watch.h"
#include "reader/kernel/conditions.h"
#include "reader/kernel/policy.h"
#include "reader/kernel/system.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/message.h"
#include "util/text.h"

#define LOG_EXCERPT 200

struct runner {
	struct bench *bench;
	struct watch watch;
	struct pairs
		original; /* the conditions, which each restore brings back */
	char *program; /* our own */
	__u64 nr_runs; /* of each setting, as planned so far */
	__u64 nr_made; /* of all settings, with the warm-ups */
	bool stopped; /* by a signal */
	bool cannot_restore;
	bool wants_input; /* that cannot be given */
};

struct attempt {
	struct contender *contender;
	char *title;
	char *recording; /* paths */
	char *log;
	struct shell shell;
	struct buffer summary;
};

static bool is_empty_folder(const char *path)
{
	DIR *folder = opendir(path);
	size_t entries = 0;

	if (!folder)
		return false;
	while (readdir(folder))
		entries++;
	closedir(folder);
	return entries <= 2;
}

int make_folder(const char *path)
{
	if (!mkdir(path, 0755)) {
		int folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);

		give_to_user(folder);
		close(folder);
		return 0;
	}
	if (errno != EEXIST)
		return fail("cannot create %s: %m; name another folder with -o",
			    path);
	if (!is_empty_folder(path))
		return fail(
			"%s exists and is no empty folder; name a new one with -o",
			path);
	return 0;
}

static int make_folders(struct bench *bench)
{
	int result = make_folder(bench->folder);

	for (size_t i = 0; i < bench->nr_contenders && !result; i++) {
		char *path = xasprintf("%s/%s", bench->folder,
				       bench->contenders[i].setting.name);

		result = make_folder(path);
		free(path);
	}
	return result;
}

static struct lines recorder_words(const struct runner *runner,
				   const struct attempt *attempt)
{
	const struct bench_setting *setting = &attempt->contender->setting;
	const struct bench *bench = runner->bench;
	struct lines words = {};

	lines_add(&words, "%s", runner->program);
	lines_add(&words, "record");
	lines_add(&words, "--quiet");
	/* A snapshot takes CPU time, and can make a flow of the tail. */
	lines_add(&words, "--interval=1m");
	lines_add(&words, "--output=%s", attempt->recording);
	lines_add(&words, "--label=%s", setting->name);
	if (bench->counters)
		lines_add(&words, "--counters=%s", bench->counters);
	lines_add(&words, "--setting=%s", setting->text);
	for (size_t i = 0; i < setting->nr_parts; i++)
		if (setting->parts[i].kind->flag)
			lines_add(&words, "%s=%s", setting->parts[i].kind->flag,
				  setting->parts[i].value);
	for (size_t i = 0; i < bench->record_words.count; i++)
		lines_add(&words, "%s", bench->record_words.items[i]);
	lines_add(&words, "--");
	for (char **word = bench->workload; *word; word++)
		lines_add(&words, "%s", *word);
	*ARRAY_PUSH(words.items, words.count) = NULL;
	return words;
}

static int record(struct runner *runner, const struct attempt *attempt)
{
	struct workload recorder = { .outputs = { attempt->shell.log,
						  attempt->shell.log },
				     .orphan_signal = SIGTERM };
	struct lines words = recorder_words(runner, attempt);
	int result = workload_fork(&recorder, words.items, attempt->shell.mask);
	enum stop_reason reason = STOP_NOT_YET;

	input_rewind(&runner->bench->input);
	if (!result)
		workload_release(&recorder);
	while (!result && reason == STOP_NOT_YET)
		reason = watch_sleep(&runner->watch, &recorder, ~0ULL >> 1);
	if (reason == STOP_SIGNAL) {
		runner->stopped = true;
		workload_end(&recorder, runner->watch.workload_signal);
		result = fail("it was interrupted");
	} else if (input_check(&runner->bench->input)) {
		runner->wants_input = true;
		result = -1;
	} else if (recorder.status) {
		result = fail("it ended with status %d", recorder.status);
	}
	workload_free(&recorder);
	lines_free(&words);
	return result;
}

/* A benchmark can set its own policy, and so undo ours. */
static int check_policy_held(const struct snapshot *snapshot, const char *name)
{
	__u64 with = 0, all = 0;
	struct policy policy;

	if (policy_parse(name, &policy))
		return -1;
	for_each_entry(entry, snapshot, SF_TABLE_ROLES) {
		const struct sf_traits *traits = entry->role->traits;

		all += traits ? traits->tasks : 0;
		with += traits ? traits->by_policy[policy.number] : 0;
	}
	if (with < all - with)
		return fail("only %llu of its %llu tasks kept the policy %s",
			    with, all, name);
	return 0;
}

static int inspect(const struct runner *runner, struct attempt *attempt)
{
	const char *policy = attempt->contender->setting.policy;
	struct recording recording = {};
	int result = recording_read(&recording, attempt->recording, NULL);
	char *flaw = result ? NULL : why_run_failed(&recording);

	if (flaw)
		result = fail("%s", flaw);
	if (!result && policy && runner->bench->traces_workload)
		result = check_policy_held(&recording.snapshot, policy);
	if (!result) {
		char *metrics = metrics_summary(&recording.info);

		buffer_printf(
			&attempt->summary, "%s%s%s",
			format_time(snapshot_elapsed_ns(&recording.snapshot))
				.text,
			metrics ? "; " : "", metrics ?: "");
		free(metrics);
	}
	free(flaw);
	recording_free(&recording);
	return result;
}

static void put_back(struct runner *runner, struct attempt *attempt)
{
	struct bench_setting *setting = &attempt->contender->setting;
	char *earlier_error = xstrdup(last_error());
	bool failed = setting_restore(setting);
	char *changes = conditions_changed(&runner->original);

	if (failed)
		message("cannot restore the system after %s: %s", setting->name,
			last_error());
	if (changes)
		message("the system is not as it was before %s: %s; set that back yourself",
			setting->name, changes);
	runner->cannot_restore |= failed || changes;
	set_error("%s", earlier_error);
	free(earlier_error);
	free(changes);
}

/* An ejection explains whatever else has gone wrong. Returns whether there was one. */
static bool blame_ejection(const char *path)
{
	char *error = xstrdup(last_error());
	struct recording recording = {};
	struct lines lines = {};
	bool was_ejected;

	if (!recording_read(&recording, path, NULL))
		lines = phrase_ejection(&recording.snapshot);
	was_ejected = lines.count;
	if (was_ejected)
		set_error(
			"its scheduler is not running any more. %s %s 'schedflow report' on the run's .failed file has the rest",
			lines.items[0], lines.count > 1 ? lines.items[1] : "");
	else
		set_error("%s", error);
	lines_free(&lines);
	recording_free(&recording);
	free(error);
	return was_ejected;
}

static int try_run(struct runner *runner, struct attempt *attempt)
{
	struct bench_setting *setting = &attempt->contender->setting;
	int result = setting_apply(setting, &attempt->shell) ||
		     setting_verify(setting) || record(runner, attempt) ||
		     setting_verify(setting);

	put_back(runner, attempt);
	return result ? -1 : inspect(runner, attempt);
}

/* The last line of a log usually names the cause. */
static void add_log_to_error(const char *path)
{
	struct buffer log = {};
	const char *line;

	if (!read_file(path, &log)) {
		while (log.size && log.data[log.size - 1] == '\n')
			log.data[--log.size] = '\0';
		line = memrchr(log.data, '\n', log.size);
		if (log.size)
			set_error("%s; %s ends with: %.*s", last_error(), path,
				  LOG_EXCERPT, line ? line + 1 : log.data);
	}
	buffer_free(&log);
}

/* Under another suffix, "compare *.sf" does not pick it up. */
static void set_aside(const char *stem, const char *recording)
{
	char *path = xasprintf("%s.failed", stem);

	rename(recording, path);
	free(path);
}

static void note_failure(struct bench *bench, const struct attempt *attempt)
{
	char *safe = text_escape(last_error());

	attempt->contender->nr_failed++;
	lines_add(&bench->failures, "%s", safe);
	message("%s", last_error());
	free(safe);
}

/* Each setting is taken to go on as it has begun, and one that has not run like the rest. */
static __u64 time_left_ns(const struct runner *runner)
{
	const struct bench *bench = runner->bench;
	__u64 all_ns = 0, left_ns = 0,
	      each = bench->nr_warm_ups + runner->nr_runs;

	for (size_t i = 0; i < bench->nr_contenders; i++)
		all_ns += bench->contenders[i].pace.ns;
	for (size_t i = 0; i < bench->nr_contenders; i++) {
		const struct pace *pace = &bench->contenders[i].pace;

		left_ns += (each - pace->runs) *
			   (pace->runs ? pace->ns / pace->runs :
					 all_ns / runner->nr_made);
	}
	return left_ns;
}

static void show_progress(const struct runner *runner,
			  const struct attempt *attempt)
{
	const struct bench *bench = runner->bench;
	__u64 planned =
		(bench->nr_warm_ups + runner->nr_runs) * bench->nr_contenders;
	__u64 seconds = (time_left_ns(runner) + NS_PER_S - 1) / NS_PER_S;
	bool in_minutes = seconds >= 120;
	char left[48] = "";

	if (seconds)
		snprintf(left, sizeof(left), ", %s %llu %s left",
			 runner->nr_runs < bench->max_runs ? "at least" :
							     "about",
			 in_minutes ? (seconds + 30) / 60 : seconds,
			 in_minutes ? "min" : "s");
	message("%s: %s  [%llu/%llu%s]", attempt->title, attempt->summary.data,
		runner->nr_made, planned, left);
}

/* Fails only where going on makes no sense. */
static int run_once(struct runner *runner, struct contender *contender,
		    __u64 round)
{
	struct bench *bench = runner->bench;
	bool counts = round >= bench->nr_warm_ups;
	__u64 number = 1 + round - (counts ? bench->nr_warm_ups : 0);
	const char *name = contender->setting.name;
	char *stem = xasprintf("%s/%s/%s%llu", bench->folder, name,
			       counts ? "" : "warm-up-", number);
	struct attempt attempt = {
		.contender = contender,
		.title = xasprintf(
			"%s %llu of %llu under %s", counts ? "run" : "warm-up",
			number, counts ? runner->nr_runs : bench->nr_warm_ups,
			name),
		.recording = xasprintf("%s.sf", stem),
		.log = xasprintf("%s.log", stem),
		.shell.mask = &runner->watch.original_mask,
	};
	__u64 start_ns = monotonic_ns();
	int result;

	attempt.shell.log = open(
		attempt.log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
	if (attempt.shell.log < 0) {
		result = fail("cannot create %s: %m", attempt.log);
	} else {
		give_to_user(attempt.shell.log);
		result = try_run(runner, &attempt);
		close(attempt.shell.log);
	}

	if (result) {
		if (!runner->wants_input && !blame_ejection(attempt.recording))
			add_log_to_error(attempt.log);
		set_error("%s failed: %s", attempt.title, last_error());
		set_aside(stem, attempt.recording);
	} else if (counts) {
		lines_add(&contender->recordings, "%s", attempt.recording);
	} else {
		unlink(attempt.recording);
	}
	contender->pace.ns += monotonic_ns() - start_ns;
	contender->pace.runs++;
	runner->nr_made++;
	if (!result && !bench->quiet)
		show_progress(runner, &attempt);
	if (result && counts && !runner->stopped && !runner->wants_input) {
		note_failure(bench, &attempt);
		result = 0;
	}
	buffer_free(&attempt.summary);
	free(attempt.log);
	free(attempt.recording);
	free(attempt.title);
	free(stem);
	return result;
}

static bool has_round(struct runner *runner, __u64 round)
{
	const struct bench *bench = runner->bench;
	__u64 made = runner->nr_runs;

	if (round < bench->nr_warm_ups + made)
		return true;
	if (made == bench->max_runs || !bench_needs_runs(bench))
		return false;
	runner->nr_runs = more_runs(bench, made);
	if (!bench->quiet)
		message("%llu runs leave it open; going on to %llu, of at most %llu",
			made, runner->nr_runs, bench->max_runs);
	return true;
}

/* Each round starts with another setting, so that none always follows the same. */
static int run_rounds(struct runner *runner)
{
	struct bench *bench = runner->bench;
	size_t count = bench->nr_contenders;

	runner->nr_runs = bench->nr_runs;
	for (size_t i = 0; i < count; i++)
		bench->contenders[i].pace = (struct pace){};
	for (__u64 round = 0; has_round(runner, round); round++) {
		for (size_t i = 0; i < count; i++) {
			int result = run_once(
				runner, &bench->contenders[(round + i) % count],
				round);

			if (result && runner->cannot_restore)
				message("%s", last_error());
			if (runner->cannot_restore)
				return fail(
					"stopped; the runs so far are in %s",
					bench->folder);
			if (runner->stopped || stop_is_pending()) {
				message("interrupted; the system is as it was, and the runs so far are in %s",
					bench->folder);
				return 128 + SIGINT;
			}
			if (result)
				return -1;
		}
	}
	return 0;
}

int bench_run(struct bench *bench)
{
	struct runner runner = { .bench = bench };
	int result = -1;

	runner.program = own_program();
	if (!runner.program)
		return -1;
	conditions_read(&runner.original);
	if (!make_folders(bench) && !watch_open(&runner.watch))
		result = run_rounds(&runner);
	/* The next pass hands this mask on to its commands. */
	if (!result && !stop_is_pending())
		sigprocmask(SIG_SETMASK, &runner.watch.original_mask, NULL);
	watch_close(&runner.watch);
	pairs_free(&runner.original);
	free(runner.program);
	return result;
}

void bench_forget_runs(struct bench *bench)
{
	for (size_t i = 0; i < bench->nr_contenders; i++) {
		lines_free(&bench->contenders[i].recordings);
		bench->contenders[i].nr_failed = 0;
	}
	lines_free(&bench->failures);
}
