// SPDX-License-Identifier: GPL-2.0
/* schedflow check: what works on this kernel, and how to fix what does not. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands/check/cost.h"
#include "commands/check/counters.h"
#include "commands/check/full.h"
#include "commands/commands.h"
#include "reader/kernel/config.h"
#include "reader/kernel/module.h"
#include "reader/kernel/ring.h"
#include "reader/kernel/system.h"
#include "reader/kernel/tracefs.h"
#include "reader/recording/conditions.h"
#include "util/file.h"
#include "util/message.h"
#include "util/text.h"
#include "util/units.h"

#define DEFAULT_ROUNDS 21
#define SUBJECT_WIDTH 26
#define DETAIL_COLUMN (SUBJECT_WIDTH + 6)

enum verdict {
	VERDICT_OK,
	VERDICT_NO, /* recording works without it */
	VERDICT_SKIP,
	VERDICT_FAIL,
};

static unsigned int nr_failures;

static void say(const char *subject, enum verdict verdict, const char *detail)
{
	static const char *const words[] = { "ok", "no", "skip", "FAIL" };
	char *safe = text_escape(detail);
	int column = printf("%s ", subject);

	for (; column < SUBJECT_WIDTH - 1; column++)
		putchar('.');
	printf(" %-6s", words[verdict]);
	/* For grep, a finding stays on one line. */
	if (isatty(STDOUT_FILENO))
		text_wrap(safe, DETAIL_COLUMN, DETAIL_COLUMN);
	else
		puts(safe);
	free(safe);
	nr_failures += verdict == VERDICT_FAIL;
}

/* Says @detail, or the error if @result is one. Returns whether all is well. */
static bool require(const char *subject, int result, const char *detail)
{
	say(subject, result ? VERDICT_FAIL : VERDICT_OK,
	    result ? last_error() : detail);
	return !result;
}

static void check_kernel_options(void)
{
	static const struct {
		const char *subject;
		const char *option;
		const char *evidence;
	} needs[] = {
		{ "modules", "CONFIG_MODULES", "/proc/modules" },
		{ "kallsyms", "CONFIG_KALLSYMS", "/proc/kallsyms" },
		{ "kprobes", "CONFIG_KPROBES", "/sys/kernel/debug/kprobes" },
		{ "tracepoints", "CONFIG_EVENT_TRACING", TRACEFS "/events" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(needs); i++) {
		const char *option = needs[i].option;

		switch (config_lookup(option, needs[i].evidence)) {
		case CONFIG_IS_SET:
			say(needs[i].subject, VERDICT_OK, option);
			break;
		case CONFIG_IS_UNSET:
			require(needs[i].subject,
				fail("use a kernel with %s=y", option), NULL);
			break;
		case CONFIG_IS_UNKNOWN:
			set_error(
				"no kernel configuration shows whether %s is set",
				option);
			say(needs[i].subject, VERDICT_SKIP, last_error());
			break;
		}
	}
}

static bool check_lockdown(void)
{
	char *mode = system_lockdown();
	bool allowed =
		require("lockdown", system_check_lockdown(),
			strcmp(mode, "integrity") != 0 ?
				mode :
				"integrity: the module has to be signed");

	free(mode);
	return allowed;
}

/* The kernel has the last word on a file, so trouble here fails nothing yet. */
static void check_module_file(const char *given)
{
	char *path = module_find(given);

	if (path)
		set_error("%s, built for this kernel", path);
	say("module file", path ? VERDICT_OK : VERDICT_NO, last_error());
	free(path);
}

/* Each line is a name, "yes" or "no", and a detail. */
static void check_features(void)
{
	struct buffer text = {};
	char *rest, *line;

	if (read_file(TRACEFS_SCHEDFLOW "/features", &text))
		require("features", fail("cannot read them: %m"), NULL);
	rest = text.data;
	while ((line = strsep(&rest, "\n"))) {
		const char *name = strtok_r(line, " \t", &line);
		const char *answer = name ? strtok_r(NULL, " \t", &line) : NULL;
		char *subject;

		if (!answer || *name == '#')
			continue;
		subject = xasprintf("feature %s", name);
		say(subject, strcmp(answer, "yes") ? VERDICT_NO : VERDICT_OK,
		    line + strspn(line, " \t"));
		free(subject);
	}
	buffer_free(&text);
}

static void check_session(void)
{
	char *heading = read_first_line(TRACEFS_SCHEDFLOW "/stats");
	char *enable = read_first_line(TRACEFS_SCHEDFLOW "/enable");
	const char *state = heading ? heading + strspn(heading, "# ") :
				      "unknown";

	if (enable && *enable == '1') {
		set_error("%s; record has to wait until that session stops",
			  state);
		say("session", VERDICT_NO, last_error());
	} else {
		say("session", VERDICT_OK, state);
	}
	free(heading);
	free(enable);
}

/* Leaves its finding in last_error(), whether it fails or not. */
static int compare_routes(struct ring *ring, int snapshot)
{
	struct buffer pulled = {}, read = {};
	int result = -1;

	if (ring_pull_snapshot(ring, snapshot, &pulled) ||
	    tracefs_read_snapshot(snapshot, &read))
		goto out;
	if (pulled.size != read.size ||
	    memcmp(pulled.data, read.data, read.size) != 0) {
		set_error("the ring and the file differ; record with --no-bpf");
	} else {
		size_t chunks = (read.size + SF_CHUNK_SIZE - 1) / SF_CHUNK_SIZE;

		set_error("%zu chunk%s equal to the file", chunks,
			  plural(chunks));
		result = 0;
	}
out:
	buffer_free(&pulled);
	buffer_free(&read);
	return result;
}

static void check_ring(void)
{
	/* The smallest ring, so that every chunk needs its own request. */
	struct ring *ring = ring_open(0, NULL, NULL);
	int snapshot;

	if (!ring) {
		set_error("%s. Meanwhile record reads the snapshot file",
			  last_error());
		say("ring", VERDICT_NO, last_error());
		return;
	}
	snapshot = tracefs_open_snapshot();
	if (snapshot >= 0) {
		bool equal = !compare_routes(ring, snapshot);

		say("ring", equal ? VERDICT_OK : VERDICT_NO, last_error());
		close(snapshot);
	} else {
		require("ring", errno == ENODATA ? 0 : -1,
			"attached; no session's results to compare yet");
	}
	ring_close(ring);
}

static void check_loaded_module(void)
{
	int control = tracefs_open_control();

	if (!require("control", control < 0, TRACEFS_SCHEDFLOW "/control"))
		return;
	close(control);
	check_features();
	check_session();
	check_ring();
}

static void check_module(const char *given)
{
	bool was_loaded = module_is_loaded();

	if (!require("tracefs", tracefs_mount(), TRACEFS) ||
	    !require("module loaded", was_loaded ? 0 : module_load(given),
		     was_loaded ? "already" : "for this check only"))
		return;
	check_loaded_module();
	if (!was_loaded && module_unload())
		say("module unloaded", VERDICT_NO, last_error());
}

static void check_cgroups(void)
{
	char *root = system_cgroup_root();

	say("cgroup2", root ? VERDICT_OK : VERDICT_NO,
	    root ?: "-G and --group cgroup need it: mount -t cgroup2 none /sys/fs/cgroup");
	free(root);
}

/* Each probe reads the clock, and these take a microsecond or more to read. */
static void check_clocksource(void)
{
	char *name = system_clocksource();

	if (!name) {
		say("clocksource", VERDICT_SKIP, "sysfs does not name it");
	} else if (list_has_item("hpet acpi_pm pit", " ", name)) {
		set_error(
			"%s is slow to read, so tracing costs many times more; see dmesg for why tsc is not in use",
			name);
		say("clocksource", VERDICT_NO, last_error());
	} else if (strstr(name, "jiffies")) {
		set_error(
			"%s moves only once a tick, so shorter times are wrong; choose another with clocksource=",
			name);
		say("clocksource", VERDICT_NO, last_error());
	} else {
		say("clocksource", VERDICT_OK, name);
	}
	free(name);
}

static int check(const char *module)
{
	bool may_trace = require("privilege", system_check_privilege(),
				 geteuid() ? "by capability" : "root");

	check_kernel_options();
	may_trace &= check_lockdown();
	check_module_file(module);
	if (may_trace)
		check_module(module);
	else
		say("module loaded",
		    module_is_loaded() ? VERDICT_OK : VERDICT_SKIP,
		    "its features, session and ring can be checked once tracing is allowed");
	check_cgroups();
	check_clocksource();

	puts(nr_failures ? "\nRecording cannot work until each FAIL is fixed." :
			   "\nRecording works.");
	return nr_failures ? EXIT_ERROR : 0;
}

static struct {
	const char *module, *sets;
	bool is_full;
	__u64 rounds; /* 0 if not given */
} options;

static int take_sets(const struct option_row *given)
{
	options.sets = given->value ?: "basic,topdown,memory";
	return 0;
}

static int take_loop(const struct option_row *given)
{
	(void)given;
	run_known_loop();
	return ALL_DONE;
}

static const struct option_row rows[] = {
	{ "--module", 0, "PATH", "the schedflow.ko to try",
	  SET_TEXT(options.module) },
	{ "--full", 0, NULL,
	  "instead, take a minute to check known answers and time a hop, and print a result for a bug report",
	  SET_FLAG(options.is_full) },
	{ "--rounds", 0, "N", "with --full, time the hop N times (21)",
	  SET_COUNT(options.rounds) },
	{ "--counters", 0, "[=SETS]",
	  "instead, count a known loop with each of SETS (basic,topdown,memory), and compare with perf stat; leaves the module loaded",
	  .take = take_sets, .values = COUNTER_SETS },
	{ "--loop", 0, NULL, "only run that loop", .take = take_loop },
	{},
};

static int run_check(const struct command_line *line)
{
	if (line->nr_words)
		return misuse("unexpected argument '%s'", line->words[0]);
	if (options.is_full && options.sets)
		return misuse("give either --full or --counters");
	if (options.rounds && !options.is_full)
		return misuse("--rounds needs --full");
	if (options.rounds &&
	    (options.rounds < LEAST_ROUNDS || options.rounds > MOST_ROUNDS))
		return misuse("--rounds takes %d to %d", LEAST_ROUNDS,
			      MOST_ROUNDS);
	if (options.is_full)
		return check_full(options.module,
				  options.rounds ?: DEFAULT_ROUNDS);
	return options.sets ? check_counters(options.sets, options.module) :
			      check(options.module);
}

const struct command check_command = {
	.name = "check",
	.summary =
		"say what works on this kernel, and how to fix what does not",
	.usage =
		"usage: schedflow check [--module PATH] [--full | --counters[=SETS]]\n"
		"\n"
		"Says what works on this kernel, and how to fix what does not. As root, it loads\n"
		"the module for the length of the check.\n",
	.rows = rows,
	.notes =
		"The exit status is 0, or 2 if recording cannot work or figures differ.\n"
		"\n"
		"Examples:\n"
		"  schedflow check\n"
		"  schedflow check --full\n"
		"  schedflow check --counters=basic\n",
	.run = run_check,
};
