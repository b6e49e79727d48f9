// SPDX-License-Identifier: GPL-2.0
/* schedflow top: its command line, and the session that -a asks for. */
#include <stdio.h>
#include <unistd.h>

#include "commands.h"
#include "kernel/module.h"
#include "kernel/system.h"
#include "kernel/tracefs.h"
#include "top/screen.h"
#include "top/viewer.h"
#include "util/message.h"

#define LEAST_INTERVAL_NS (100 * NS_PER_MS)

static const char help[] =
	"usage: schedflow top [-a | FILE] [--interval TIME]\n"
	"\n"
	"Shows the roles, flows, culprits and edges of the running session, whoever started it,\n"
	"and changes nothing. Needs root. With FILE it follows a recording, and needs no root.\n"
	"\n"
	"  -a, --all            start a session on every task, which ends with top\n"
	"      --interval TIME  between updates (1s)\n"
	"      --module PATH    the schedflow.ko for -a to load, if none is loaded\n"
	"\n"
	"Keys:\n"
	"  1 2 3 4, Tab   roles, flows, culprits, edges    < >   sort by another column\n"
	"  Up, Down       choose a row                     r     reverse the order\n"
	"  Enter, Esc     open it, go back                 t     the total, or the last interval\n"
	"  q              quit                             p     pause\n"
	"\n"
	"NO_COLOR=1 turns colour off.\n"
	"\n"
	"Examples:\n"
	"  schedflow top -a\n"
	"  schedflow record -- ./server & schedflow top\n";

enum {
	OPTION_INTERVAL = 256,
	OPTION_MODULE
};

static const struct option long_options[] = {
	{ "all", no_argument, NULL, 'a' },
	{ "interval", required_argument, NULL, OPTION_INTERVAL },
	{ "module", required_argument, NULL, OPTION_MODULE },
	{ "help", no_argument, NULL, 'h' },
	{},
};

struct options {
	const char *path, *module;
	__u64 interval_ns;
	bool starts, help;
};

static int parse_options(struct options *options, int argc, char **argv)
{
	int option;

	while ((option = next_option(argc, argv, ":ah", long_options)) != -1) {
		options->starts |= option == 'a';
		options->help |= option == 'h';
		if (option == OPTION_MODULE)
			options->module = optarg;
		if (option == '?' || (option == OPTION_INTERVAL &&
				      parse_duration("--interval", optarg,
						     &options->interval_ns)))
			return -1;
	}
	options->path = argv[optind];
	if (argc - optind + options->starts > 1)
		return fail("give -a or one recording");
	if (options->interval_ns < LEAST_INTERVAL_NS)
		return fail("--interval: the least is 100ms");
	return 0;
}

/* The descriptor @control owns the session. */
static int start_session(const char *module, int *control)
{
	if (!module_is_loaded() && module_load(module))
		return -1;
	*control = tracefs_open_control();
	if (*control < 0)
		return -1;
	if (tracefs_command(*control, "start"))
		return fail(
			"cannot start tracing: %s; without -a, top watches a session that runs",
			last_error());
	return 0;
}

static int top(const struct options *options)
{
	struct source source = { .path = options->path };
	int control = -1;
	int result = screen_open();

	if (!result && !options->path)
		result = system_check_privilege()	 ?:
				 system_check_lockdown() ?:
							   tracefs_mount();
	if (!result && options->starts)
		result = start_session(options->module, &control);
	result = result				 ?:
			 source_refresh(&source) ?:
			 viewer_run(&source, options->interval_ns);
	screen_close();
	source_free(&source);
	if (control >= 0)
		close(control);
	return result;
}

static int run_top(int argc, char **argv)
{
	struct options options = { .interval_ns = NS_PER_S };

	if (parse_options(&options, argc, argv))
		return usage_error(argv[0]);
	if (options.help) {
		fputs(help, stdout);
	} else if (top(&options)) {
		message("%s", last_error());
		return EXIT_ERROR;
	}
	return 0;
}

const struct command top_command = {
	.name = "top",
	.summary = "watch roles, flows and culprits as they happen",
	.help = help,
	.run = run_top,
};
