// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "commands/commands.h"
#include "commands/record/benchmarks.h"
#include "commands/record/options.h"
#include "reader/kernel/policy.h"
#include "reader/kernel/system.h"
#include "reader/recording/conditions.h"
#include "reader/recording/format.h"
#include "util/message.h"
#include "util/units.h"

#define DEFAULT_SLOW "50ms"
#define DEFAULT_STACKS "100us"
#define DEFAULT_PROFILE "997"
#define DEFAULT_RING_SIZE (256 << 10)
#define MAX_RING_SIZE (1 << 30)
#define MIN_INTERVAL_NS NS_PER_MS

static struct record_options parsed = {
	.output = DEFAULT_RECORDING,
	.ring_size = DEFAULT_RING_SIZE,
};

void record_options_set(struct record_options *options, const char *flag,
			const char *name, const char *value)
{
	struct module_setting *setting =
		ARRAY_PUSH(options->settings, options->nr_settings);

	setting->flag = flag;
	setting->command = xasprintf("%s=%s", name, value);
}

static void set_slow(const char *time)
{
	record_options_set(&parsed, "--slow", "slow_flow", time);
	record_options_set(&parsed, "--slow", "long_wait", time);
}

static int take_slow(const struct option_row *given)
{
	set_slow(given->value);
	return 0;
}

/* To the module, --max-tasks is max_tasks. */
static int set_in_module(const struct option_row *given, const char *value)
{
	char *name = xstrdup(given->name + 2);

	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	record_options_set(&parsed, given->name, name, value);
	free(name);
	return 0;
}

static int take_for_module(const struct option_row *given)
{
	return set_in_module(given, given->value ?: "1");
}

static int take_stacks(const struct option_row *given)
{
	const char *value = given->value ?: DEFAULT_STACKS;

	parsed.stacks = strcmp(value, "off") != 0;
	return set_in_module(given, value);
}

static int take_profile(const struct option_row *given)
{
	const char *value = given->value ?: DEFAULT_PROFILE;

	parsed.profile = strcmp(value, "0") != 0;
	return set_in_module(given, value);
}

/* The module takes a path from the root of the hierarchy. */
static int take_cgroup(const struct option_row *given)
{
	const char *name = given->value;
	char *root, *path;
	size_t length;

	if (parsed.cgroup)
		return fail("-G can be given only once");

	root = system_cgroup_root() ?: xstrdup("/sys/fs/cgroup");
	length = strlen(root);
	if (!strncmp(name, root, length) &&
	    (name[length] == '/' || !name[length]))
		name += length;
	path = xasprintf("/%s", name + strspn(name, "/"));
	for (length = strlen(path); length > 1 && path[length - 1] == '/';)
		path[--length] = '\0';
	record_options_set(&parsed, "-G", "cgroup", path);
	parsed.cgroup = xasprintf("%s%s", root, path);
	free(path);
	free(root);
	return 0;
}

static int take_into_list(const struct option_row *given)
{
	struct buffer *list = given->field;

	buffer_printf(list, "%s%s", list->size ? "," : "", given->value);
	return 0;
}

/* To the module, a list without a pid means every task. */
static int check_pids(const char *list)
{
	if (!strpbrk(list, DIGITS))
		return fail("-p: '%s' is not a list of pids such as 12,34",
			    list);
	return 0;
}

static int check_events(const char *list)
{
	if (!list[strspn(list, ",")])
		return fail("--counters: give a set or an event");
	return 0;
}

static int take_size(const struct option_row *given)
{
	return parse_size(given->name, given->value, given->field);
}

static int take_metric(const struct option_row *given)
{
	if (parsed.nr_metrics == MAX_METRICS)
		return fail("--metric can be given up to %d times",
			    MAX_METRICS);
	parsed.metrics[parsed.nr_metrics++].pattern = given->value;
	return 0;
}

/* Each belongs to the last --metric, or to the first if none came before. */
static int describe_metric(const struct option_row *given)
{
	const char *flag = given->name, *value = given->value;
	struct metric_request *request =
		&parsed.metrics[parsed.nr_metrics - !!parsed.nr_metrics];
	const char **field = !strcmp(flag, "--heading") ? &request->heading :
			     !strcmp(flag, "--name")	? &request->name :
			     !strcmp(flag, "--unit")	? &request->unit :
							  &request->better;

	if (field == &request->unit && strlen(value) >= UNIT_SIZE)
		return fail("--unit: give one of under %d bytes", UNIT_SIZE);
	if (field == &request->better)
		value = parse_better(value);
	if (!value)
		return -1;
	if (*field && strcmp(*field, value) != 0)
		return fail(
			"%s is given twice for one figure; put it after the --metric that it belongs to",
			flag);
	*field = value;
	return 0;
}

/* clang-format off */
const struct option_row record_rows[] = {
	{ .help = "What to trace:" },
	{ "--all", 'a', NULL, "every task", SET_FLAG(parsed.all_tasks) },
	{ "--pid", 'p', "PID[,...]", "these processes and their descendants, as well as COMMAND",
	  SET(take_into_list, parsed.pids, struct buffer), .check = check_pids },
	{ "--cgroup", 'G', "CGROUP", "this cgroup and those below it", .take = take_cgroup },
	{ "--duration", 'd', "TIME", "stop after TIME, and end COMMAND",
	  SET_TIME(parsed.duration_ns) },

	{ .help = "\nHow to analyse it:" },
	{ "--group", 0, "KIND", "roles are: %s (function)", .take = take_for_module,
	  .values = "function, folded, name, process, thread or cgroup" },
	{ "--role", 0, "RULE",
	  "tell threads of one name apart, by up to 8 rules such as sender=hackbench@child=20-39/40 or worker=server@depth=2",
	  SET(take_into_list, parsed.rules, struct buffer) },
	{ "--decisions", 0, NULL,
	  "also how wakeups fared, preemptions, slices, wasted CPUs, and the time in sched_ext's callbacks",
	  .take = take_for_module },
	{ "--no-callback-times", 0, NULL, "with --decisions, spare sched_ext the cost of being timed",
	  SET_FLAG(parsed.no_callback_times) },
	{ "--wakeups-only", 0, NULL, "follow no messages: costs least, but leaves out backlog",
	  .take = take_for_module },
	{ "--stop-above", 0, "TIME",
	  "at the first slower flow, freeze ftrace, stop, and explain it",
	  .take = take_for_module },
	{ "--from", 0, "ROLE", "each wakeup by ROLE starts a flow", .take = take_for_module },
	{ "--culprit-min", 0, "TIME", "name culprits for waits of TIME or more (100us)",
	  .take = take_for_module },
	{ "--slow", 0, "TIME", "keep the slowest flows and waits of TIME or more (50ms)",
	  .take = take_slow },
	{ "--memory", 0, "SIZE", "the kernel's memory for the session, unwind tables aside (auto: 64M, more if large)",
	  .take = take_for_module },
	{ "--max-tasks", 0, "N", "tasks that can be traced at once (auto: 8192, likewise)",
	  .take = take_for_module },

	{ .help = "\nStacks:" },
	{ "--stacks", 0, "[=MIN]", "of waits of MIN or more (100us), and of their wakers",
	  .take = take_stacks },
	{ "--profile", 0, "[=HZ]", "of running tasks, HZ times a second on each CPU (997)",
	  .take = take_profile },
	{ "--stack-rate", 0, "N",
	  "most stacks a second on each CPU, --profile aside (5000; 0: all)",
	  .take = take_for_module },
	{ "--table-wait", 0, "TIME", "longest that a task waits for a file's unwind table (1s)",
	  .take = take_for_module },
	{ "--no-convert", 0, NULL, "make no SFrame tables from .eh_frame",
	  SET_FLAG(parsed.no_convert) },

	{ .help = "\nPerformance counters ('schedflow counters' lists this CPU's):" },
	{ "--counters", 0, "LIST", COUNTER_SETS ", or events such as page-faults or r01c2",
	  SET_TEXT(parsed.counters), .check = check_events, .values = COUNTER_SETS },
	{ "--sample", 0, "EVENT", "take stacks where EVENT happens, at the rate of --profile",
	  SET_TEXT(parsed.sample) },
	{ "--sample-period", 0, "N", "or else once in N of them", .take = take_for_module },

	{ .help = "\nFor a comparison:" },
	{ "--metric", 0, "REGEX",
	  "keep a figure of COMMAND's, from the last line that matches;\nup to 8 times, each followed by any of these four:",
	  .take = take_metric },
	{ "--heading", 0, "REGEX", "take the first match under the last such line instead",
	  .take = describe_metric },
	{ "--name", 0, "NAME", "what to call it (the words in its patterns)",
	  .take = describe_metric },
	{ "--unit", 0, "UNIT", "its unit, where COMMAND prints none", .take = describe_metric,
	  .values = "ns, us, ms, s or ops/s" },
	{ "--better", 0, "WAY", "%s (lower for a time, higher for a rate)", .take = describe_metric,
	  .values = "higher or lower" },
	{ "--no-metric", 0, NULL, "take no figure from a known benchmark, such as hackbench",
	  SET_FLAG(parsed.no_metric) },
	{ "--policy", 0, "POLICY", "run COMMAND as other, batch, idle, ext, fifo[:N] or rr[:N]",
	  SET_TEXT(parsed.policy), .values = "other, batch, idle, ext, fifo or rr" },
	{ "--nice", 0, "N", "run COMMAND at this nice value", SET_TEXT(parsed.nice) },
	{ "--cpus", 0, "LIST", "run COMMAND on these CPUs, such as 0-3,8 or all",
	  SET_TEXT(parsed.cpus) },
	{ "--setting", 0, "TEXT", SET_TEXT(parsed.setting) },
	{ "--label", 0, "NAME", "what compare calls this side", SET_TEXT(parsed.label) },

	{ .help = "\nWhere it goes:" },
	{ "--output", 'o', "FILE", "the recording (schedflow.sf)", SET_TEXT(parsed.output) },
	{ "--force", 'f', NULL, "overwrite FILE", SET_FLAG(parsed.force) },
	{ "--interval", 0, "TIME", "between snapshots (1s, or more if they are big)",
	  SET_TIME(parsed.interval_ns) },
	{ "--no-bpf", 0, NULL, "read snapshots from tracefs; keeps no live events",
	  SET_FLAG(parsed.no_bpf) },
	{ "--ring-size", 0, "SIZE", "of each BPF ring (256K)",
	  SET(take_size, parsed.ring_size, __u64) },
	{ "--module", 0, "PATH", "the schedflow.ko to load, if none is loaded",
	  SET_TEXT(parsed.module) },
	{ "--quiet", 'q', NULL, "no progress and no notes", SET_FLAG(parsed.quiet) },
	{},
};
/* clang-format on */

/* Here, so that a typing error is told before anything is loaded. */
static int check_comparing(const struct record_options *options)
{
	const struct metric_request *first = options->metrics;
	struct metrics metrics = {};
	struct policy policy;
	int result;

	if (!options->workload && (first->pattern || options->policy))
		return fail("%s needs a command",
			    first->pattern ? "--metric" : "--policy");
	if (!options->workload && (options->nice || options->cpus))
		return fail("%s needs a command",
			    options->nice ? "--nice" : "--cpus");
	if ((options->nice && nice_apply(options->nice, 0)) ||
	    (options->cpus && cpus_apply(options->cpus, 0)))
		return -1;
	if (!first->pattern &&
	    (first->better || first->heading || first->name || first->unit))
		return fail("%s needs --metric", first->better	? "--better" :
						 first->heading ? "--heading" :
						 first->name	? "--name" :
								  "--unit");
	if (first->pattern && options->no_metric)
		return fail("give only one of --metric and --no-metric");
	if (options->policy && policy_parse(options->policy, &policy))
		return -1;
	result = metrics_compile(&metrics, first, options->nr_metrics);
	metrics_free(&metrics);
	return result;
}

static bool has_setting(const char *flag)
{
	for (size_t i = 0; i < parsed.nr_settings; i++)
		if (!strcmp(parsed.settings[i].flag, flag))
			return true;
	return false;
}

static int check_options(const struct record_options *options)
{
	if (options->all_tasks + !!options->pids.size + !!options->cgroup > 1)
		return fail("give only one of -a, -p and -G");
	if (!options->workload && !has_target(options))
		return fail("nothing to trace: give a command, -a, -p or -G");
	if (options->interval_ns && options->interval_ns < MIN_INTERVAL_NS)
		return fail("--interval: the least is 1ms");
	if (options->ring_size > MAX_RING_SIZE)
		return fail("--ring-size: the most is 1G");
	if (has_setting("--sample-period") && !options->sample)
		return fail("--sample-period needs --sample");
	return check_comparing(options);
}

static void take_known_figures(struct record_options *options)
{
	const struct benchmark *benchmark = benchmark_of(options->workload);

	if (!benchmark)
		return;
	options->benchmark = benchmark->name;
	for (; benchmark->figures[options->nr_metrics].pattern;
	     options->nr_metrics++)
		options->metrics[options->nr_metrics] =
			benchmark->figures[options->nr_metrics];
}

struct record_options *record_options_finish(char **workload)
{
	parsed.workload = workload[0] ? workload : NULL;
	parsed.decisions = has_setting("--decisions");
	parsed.stops_above = has_setting("--stop-above");
	if (parsed.pids.size)
		record_options_set(&parsed, "-p", "pids", parsed.pids.data);
	if (parsed.rules.size)
		record_options_set(&parsed, "--role", "roles",
				   parsed.rules.data);
	if (!has_setting("--slow"))
		set_slow(DEFAULT_SLOW);
	if (check_options(&parsed))
		return NULL;
	if (parsed.workload && !parsed.nr_metrics && !parsed.no_metric)
		take_known_figures(&parsed);
	return &parsed;
}
