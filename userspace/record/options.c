// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "kernel/policy.h"
#include "kernel/system.h"
#include "record/options.h"
#include "recording/conditions.h"
#include "recording/format.h"
#include "util/message.h"
#include "util/units.h"

#define DEFAULT_SLOW "50ms"
#define DEFAULT_STACKS "100us"
#define DEFAULT_PROFILE "997"
#define DEFAULT_RING_SIZE (256 << 10)
#define MAX_RING_SIZE (1 << 30)
#define MIN_INTERVAL_NS NS_PER_MS

const char record_help[] =
	"usage: schedflow record [OPTION...] [-a | -p PID[,...] | -G CGROUP] [-- COMMAND...]\n"
	"\n"
	"Traces until COMMAND ends, the processes of -p end, --duration passes, or Ctrl-C.\n"
	"It traces COMMAND and its descendants, unless -a or -G is given. Needs root.\n"
	"\n"
	"What to trace:\n"
	"  -a, --all              every task\n"
	"  -p, --pid PID[,...]    these processes and their descendants, as well as COMMAND\n"
	"  -G, --cgroup CGROUP    this cgroup and those below it\n"
	"  -d, --duration TIME    stop after TIME, and end COMMAND\n"
	"\n"
	"How to analyse it:\n"
	"      --group KIND       roles are: folded (default), name, process, thread, cgroup\n"
	"      --role RULE        tell threads of one name apart, by up to 8 rules such as\n"
	"                         sender=hackbench@child=20-39/40 or worker=schbench@depth=2\n"
	"      --decisions        also how wakeups fared, preemptions and wasted CPUs\n"
	"      --stop-above TIME  at the first slower flow, freeze ftrace, stop, and explain it\n"
	"      --from ROLE        each wakeup by ROLE starts a flow\n"
	"      --culprit-min TIME name culprits for waits of TIME or more (100us)\n"
	"      --slow TIME        keep the slowest flows and waits of TIME or more (50ms)\n"
	"      --memory SIZE      the kernel's memory for the session (auto: 64M, more if large)\n"
	"      --max-tasks N      tasks that can be traced at once (auto: 8192, likewise)\n"
	"\n"
	"Stacks:\n"
	"      --stacks[=MIN]     of waits of MIN or more (100us), and of their wakers\n"
	"      --profile[=HZ]     of running tasks, HZ times a second on each CPU (997)\n"
	"      --stack-rate N     most stacks a second on each CPU, --profile aside (5000; 0: all)\n"
	"      --table-wait TIME  longest that a task waits for a file's unwind table (1s)\n"
	"      --no-convert       make no SFrame tables from .eh_frame\n"
	"\n"
	"Performance counters ('schedflow counters' lists this CPU's):\n"
	"      --counters LIST    basic, topdown, memory, or events such as page-faults or r01c2\n"
	"      --sample EVENT     take stacks where EVENT happens, at the rate of --profile\n"
	"      --sample-period N  or else once in N of them\n"
	"\n"
	"For a comparison:\n"
	"      --metric REGEX     keep a figure of COMMAND's, from the last line that matches;\n"
	"                         up to 8 times, each followed by any of these four:\n"
	"      --heading REGEX    take the first match under the last such line instead\n"
	"      --name NAME        what to call it (the words in its patterns)\n"
	"      --unit UNIT        its unit, where COMMAND prints none\n"
	"      --better WAY       higher or lower (lower for a time, higher for a rate)\n"
	"      --policy POLICY    run COMMAND as other, batch, idle, ext, fifo[:N] or rr[:N]\n"
	"      --label NAME       what compare calls this side\n"
	"\n"
	"Where it goes:\n"
	"  -o, --output FILE      the recording (schedflow.sf)\n"
	"  -f, --force            overwrite FILE\n"
	"      --interval TIME    between snapshots (1s, or more if they are big)\n"
	"      --no-bpf           read snapshots from tracefs; keeps no live events\n"
	"      --ring-size SIZE   of each BPF ring (256K)\n"
	"      --module PATH      the schedflow.ko to load, if none is loaded\n"
	"  -q, --quiet            no progress and no notes\n"
	"\n"
	"The exit status is COMMAND's; 125 if schedflow failed, 2 for a bad option.\n"
	"\n"
	"Examples:\n"
	"  schedflow record -- hackbench -l 1000\n"
	"  schedflow record --stacks --profile -- python3 server.py\n"
	"  schedflow record -a -d 10s -o system.sf\n";

enum {
	OPTION_GROUP = 256,
	OPTION_FROM,
	OPTION_CULPRIT_MIN,
	OPTION_SLOW,
	OPTION_MEMORY,
	OPTION_MAX_TASKS,
	OPTION_STACKS,
	OPTION_PROFILE,
	OPTION_STACK_RATE,
	OPTION_TABLE_WAIT,
	OPTION_NO_CONVERT,
	OPTION_INTERVAL,
	OPTION_NO_BPF,
	OPTION_RING_SIZE,
	OPTION_MODULE,
	OPTION_DECISIONS,
	OPTION_STOP_ABOVE,
	OPTION_ROLE,
	OPTION_COUNTERS,
	OPTION_SAMPLE,
	OPTION_SAMPLE_PERIOD,
	OPTION_METRIC,
	OPTION_HEADING,
	OPTION_NAME,
	OPTION_UNIT,
	OPTION_BETTER,
	OPTION_POLICY,
	OPTION_LABEL,
};

const struct option record_long_options[] = {
	{ "all", no_argument, NULL, 'a' },
	{ "pid", required_argument, NULL, 'p' },
	{ "cgroup", required_argument, NULL, 'G' },
	{ "duration", required_argument, NULL, 'd' },
	{ "group", required_argument, NULL, OPTION_GROUP },
	{ "from", required_argument, NULL, OPTION_FROM },
	{ "culprit-min", required_argument, NULL, OPTION_CULPRIT_MIN },
	{ "slow", required_argument, NULL, OPTION_SLOW },
	{ "memory", required_argument, NULL, OPTION_MEMORY },
	{ "max-tasks", required_argument, NULL, OPTION_MAX_TASKS },
	{ "stacks", optional_argument, NULL, OPTION_STACKS },
	{ "profile", optional_argument, NULL, OPTION_PROFILE },
	{ "stack-rate", required_argument, NULL, OPTION_STACK_RATE },
	{ "table-wait", required_argument, NULL, OPTION_TABLE_WAIT },
	{ "no-convert", no_argument, NULL, OPTION_NO_CONVERT },
	{ "decisions", no_argument, NULL, OPTION_DECISIONS },
	{ "stop-above", required_argument, NULL, OPTION_STOP_ABOVE },
	{ "role", required_argument, NULL, OPTION_ROLE },
	{ "counters", required_argument, NULL, OPTION_COUNTERS },
	{ "sample", required_argument, NULL, OPTION_SAMPLE },
	{ "sample-period", required_argument, NULL, OPTION_SAMPLE_PERIOD },
	{ "metric", required_argument, NULL, OPTION_METRIC },
	{ "heading", required_argument, NULL, OPTION_HEADING },
	{ "name", required_argument, NULL, OPTION_NAME },
	{ "unit", required_argument, NULL, OPTION_UNIT },
	{ "better", required_argument, NULL, OPTION_BETTER },
	{ "policy", required_argument, NULL, OPTION_POLICY },
	{ "label", required_argument, NULL, OPTION_LABEL },
	{ "output", required_argument, NULL, 'o' },
	{ "force", no_argument, NULL, 'f' },
	{ "interval", required_argument, NULL, OPTION_INTERVAL },
	{ "no-bpf", no_argument, NULL, OPTION_NO_BPF },
	{ "ring-size", required_argument, NULL, OPTION_RING_SIZE },
	{ "module", required_argument, NULL, OPTION_MODULE },
	{ "quiet", no_argument, NULL, 'q' },
	{ "help", no_argument, NULL, 'h' },
	{},
};

void record_options_set(struct record_options *options, const char *flag,
			const char *name, const char *value)
{
	struct module_setting *setting =
		ARRAY_PUSH(options->settings, options->nr_settings);

	setting->flag = flag;
	setting->command = xasprintf("%s=%s", name, value);
}

static void set_slow(struct record_options *options, const char *time)
{
	record_options_set(options, "--slow", "slow_flow", time);
	record_options_set(options, "--slow", "long_wait", time);
}

/* The module takes a path from the root of the hierarchy. */
static int set_cgroup(struct record_options *options, const char *given)
{
	char *root, *path;
	size_t length;

	if (options->cgroup)
		return fail("-G can be given only once");

	root = system_cgroup_root() ?: xstrdup("/sys/fs/cgroup");
	length = strlen(root);
	if (!strncmp(given, root, length) &&
	    (given[length] == '/' || !given[length]))
		given += length;
	path = xasprintf("/%s", given + strspn(given, "/"));
	for (length = strlen(path); length > 1 && path[length - 1] == '/';)
		path[--length] = '\0';
	record_options_set(options, "-G", "cgroup", path);
	options->cgroup = xasprintf("%s%s", root, path);
	free(path);
	free(root);
	return 0;
}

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
	if (!first->pattern &&
	    (first->better || first->heading || first->name || first->unit))
		return fail("%s needs --metric", first->better	? "--better" :
						 first->heading ? "--heading" :
						 first->name	? "--name" :
								  "--unit");
	if (options->policy && policy_parse(options->policy, &policy))
		return -1;
	result = metrics_compile(&metrics, first, options->nr_metrics);
	metrics_free(&metrics);
	return result;
}

static int set_once(const char **field, const char *flag, const char *value)
{
	if (*field && strcmp(*field, value) != 0)
		return fail(
			"%s is given twice for one figure; put it after the --metric that it belongs to",
			flag);
	*field = value;
	return 0;
}

/* Each belongs to the last --metric, or to the first if none came before. */
static int describe_metric(struct record_options *options, int option)
{
	struct metric_request *request =
		&options->metrics[options->nr_metrics - !!options->nr_metrics];
	const char *way;

	switch (option) {
	case OPTION_HEADING:
		return set_once(&request->heading, "--heading", optarg);
	case OPTION_NAME:
		return set_once(&request->name, "--name", optarg);
	case OPTION_UNIT:
		if (strlen(optarg) >= UNIT_SIZE)
			return fail("--unit: give one of under %d bytes",
				    UNIT_SIZE);
		return set_once(&request->unit, "--unit", optarg);
	default:
		way = parse_better(optarg);
		return way ? set_once(&request->better, "--better", way) : -1;
	}
}

const char *optional_value(char **argv, const char *by_default)
{
	const char *next = argv[optind];
	__u64 ns;

	if (optarg)
		return optarg;
	if (next && (!strcmp(next, "0") || !parse_duration("", next, &ns)))
		return argv[optind++];
	return by_default;
}

/* Of the options that mean nothing to the command itself. */
static int pass_on(struct record_options *options, int option)
{
	static const struct {
		int option;
		const char *flag, *name;
	} list[] = {
		{ OPTION_GROUP, "--group", "group" },
		{ OPTION_FROM, "--from", "from" },
		{ OPTION_CULPRIT_MIN, "--culprit-min", "culprit_min" },
		{ OPTION_MEMORY, "--memory", "memory" },
		{ OPTION_MAX_TASKS, "--max-tasks", "max_tasks" },
		{ OPTION_STACK_RATE, "--stack-rate", "stack_rate" },
		{ OPTION_TABLE_WAIT, "--table-wait", "table_wait" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(list); i++) {
		if (list[i].option == option) {
			record_options_set(options, list[i].flag, list[i].name,
					   optarg);
			return 0;
		}
	}
	return -1;
}

static int take_option(struct record_options *options, int option, char **argv)
{
	const char *value;

	switch (option) {
	case 'a':
		options->all_tasks = true;
		return 0;
	case 'p':
		/* To the module, a list without a pid means every task. */
		if (!strpbrk(optarg, DIGITS))
			return fail(
				"-p: '%s' is not a list of pids such as 12,34",
				optarg);
		buffer_printf(&options->pids, "%s%s",
			      options->pids.size ? "," : "", optarg);
		return 0;
	case 'G':
		return set_cgroup(options, optarg);
	case 'd':
		return parse_duration("--duration", optarg,
				      &options->duration_ns);
	case OPTION_SLOW:
		set_slow(options, optarg);
		return 0;
	case OPTION_STACKS:
		value = optional_value(argv, DEFAULT_STACKS);
		options->stacks = strcmp(value, "off") != 0;
		record_options_set(options, "--stacks", "stacks", value);
		return 0;
	case OPTION_PROFILE:
		value = optional_value(argv, DEFAULT_PROFILE);
		options->profile = strcmp(value, "0") != 0;
		record_options_set(options, "--profile", "profile", value);
		return 0;
	case OPTION_NO_CONVERT:
		options->no_convert = true;
		return 0;
	case OPTION_DECISIONS:
		record_options_set(options, "--decisions", "decisions", "1");
		return 0;
	case OPTION_STOP_ABOVE:
		options->stops_above = true;
		record_options_set(options, "--stop-above", "stop_above",
				   optarg);
		return 0;
	case OPTION_ROLE:
		buffer_printf(&options->rules, "%s%s",
			      options->rules.size ? "," : "", optarg);
		return 0;
	case OPTION_COUNTERS:
		options->counters = optarg;
		return optarg[strspn(optarg, ",")] ?
			       0 :
			       fail("--counters: give a set or an event");
	case OPTION_SAMPLE:
		options->sample = optarg;
		return 0;
	case OPTION_SAMPLE_PERIOD:
		options->has_period = true;
		record_options_set(options, "--sample-period", "sample_period",
				   optarg);
		return 0;
	case OPTION_METRIC:
		if (options->nr_metrics == MAX_METRICS)
			return fail("--metric can be given up to %d times",
				    MAX_METRICS);
		options->metrics[options->nr_metrics++].pattern = optarg;
		return 0;
	case OPTION_HEADING:
	case OPTION_NAME:
	case OPTION_UNIT:
	case OPTION_BETTER:
		return describe_metric(options, option);
	case OPTION_POLICY:
		options->policy = optarg;
		return 0;
	case OPTION_LABEL:
		options->label = optarg;
		return 0;
	case 'o':
		options->output = optarg;
		return 0;
	case 'f':
		options->force = true;
		return 0;
	case OPTION_INTERVAL:
		return parse_duration("--interval", optarg,
				      &options->interval_ns);
	case OPTION_NO_BPF:
		options->no_bpf = true;
		return 0;
	case OPTION_RING_SIZE:
		return parse_size("--ring-size", optarg, &options->ring_size);
	case OPTION_MODULE:
		options->module = optarg;
		return 0;
	case 'q':
		options->quiet = true;
		return 0;
	case 'h':
		options->help = true;
		return 0;
	default:
		return pass_on(options, option);
	}
}

int record_options_parse(struct record_options *options, int argc, char **argv)
{
	int option;

	*options = (struct record_options){
		.output = DEFAULT_RECORDING,
		.ring_size = DEFAULT_RING_SIZE,
	};
	set_slow(options, DEFAULT_SLOW);
	while ((option = next_option(argc, argv, "+:" RECORD_LETTERS,
				     record_long_options)) != -1) {
		if (take_option(options, option, argv))
			return -1;
		if (options->help)
			return 0;
	}
	if (optind < argc)
		options->workload = argv + optind;
	if (options->pids.size)
		record_options_set(options, "-p", "pids", options->pids.data);
	if (options->rules.size)
		record_options_set(options, "--role", "roles",
				   options->rules.data);

	if (options->all_tasks + !!options->pids.size + !!options->cgroup > 1)
		return fail("give only one of -a, -p and -G");
	if (!options->workload && !has_target(options))
		return fail("nothing to trace: give a command, -a, -p or -G");
	if (options->interval_ns && options->interval_ns < MIN_INTERVAL_NS)
		return fail("--interval: the least is 1ms");
	if (options->ring_size > MAX_RING_SIZE)
		return fail("--ring-size: the most is 1G");
	if (options->has_period && !options->sample)
		return fail("--sample-period needs --sample");
	return check_comparing(options);
}

void record_options_free(struct record_options *options)
{
	for (size_t i = 0; i < options->nr_settings; i++)
		free(options->settings[i].command);
	free(options->settings);
	free(options->cgroup);
	buffer_free(&options->pids);
	buffer_free(&options->rules);
}
