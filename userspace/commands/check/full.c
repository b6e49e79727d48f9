// SPDX-License-Identifier: GPL-2.0
/*
 * schedflow check --full. Its output is meant to be pasted in public, so stdout gets
 * no path, no host or user name, no command line and no name of another task.
 */
#include <bpf/libbpf.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

#include "commands/check/answers.h"
#include "commands/check/cost.h"
#include "commands/check/full.h"
#include "commands/check/trial.h"
#include "reader/kernel/conditions.h"
#include "reader/kernel/config.h"
#include "reader/kernel/module.h"
#include "reader/kernel/system.h"
#include "reader/kernel/tracefs.h"
#include "util/file.h"
#include "util/message.h"
#include "util/text.h"
#include "util/version.h"

#define MOST_CPUS 8192
#define VALUE_COLUMN 16

static void print_fact(const char *name, const char *value)
{
	char *safe = text_escape(value);

	printf("  %-*s", VALUE_COLUMN - 2, name);
	text_wrap(safe, VALUE_COLUMN, VALUE_COLUMN);
	free(safe);
}

/* Those that bear on the hooks or on the cost. */
static void print_kernel_options(void)
{
	static const char *const options[] = {
		"CONFIG_CC_IS_CLANG",
		"CONFIG_LTO_CLANG_THIN",
		"CONFIG_LTO_CLANG_FULL",
		"CONFIG_AUTOFDO_CLANG",
		"CONFIG_PROPELLER_CLANG",
		"CONFIG_CFI",
		"CONFIG_CFI_CLANG",
		"CONFIG_X86_KERNEL_IBT",
		"CONFIG_IRQ_TIME_ACCOUNTING",
		"CONFIG_NO_HZ_FULL",
		"CONFIG_KASAN",
		"CONFIG_PROVE_LOCKING",
	};
	const char *fallback = "none of note";
	struct buffer list = {};

	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		enum config_answer answer = config_lookup(options[i], "");

		if (answer == CONFIG_IS_SET)
			buffer_printf(&list, "%s%s", list.size ? " " : "",
				      options[i] + strlen("CONFIG_"));
		else if (answer == CONFIG_IS_UNKNOWN)
			fallback = UNAVAILABLE;
	}
	print_fact("options", list.data ?: fallback);
	buffer_free(&list);
}

static int print_missing_features(void)
{
	struct buffer text = {}, list = {};
	char *rest, *line, name[32], answer[4];

	if (read_file(TRACEFS_SCHEDFLOW "/features", &text)) {
		buffer_free(&text);
		return fail("cannot read the module's features: %m");
	}
	rest = text.data;
	while ((line = strsep(&rest, "\n")))
		if (sscanf(line, "%31s %3s", name, answer) == 2 &&
		    !strcmp(answer, "no"))
			buffer_printf(&list, "%s%s", list.size ? " " : "",
				      name);
	print_fact("lacks", list.data ?: "no feature");
	buffer_free(&list);
	buffer_free(&text);
	return 0;
}

static int print_machine(void)
{
	static const char *const public_conditions[] = {
		"kernel",    "kernel_build", "machine",	 "cpu",
		"topology",  "clocksource",  "governor", "idle_driver",
		"scheduler", "preemption",   "hz",	 "libc",
	};
	struct pairs conditions = {};

	puts("schedflow " SCHEDFLOW_VERSION ", check --full");
	conditions_read(&conditions);
	for (size_t i = 0; i < ARRAY_SIZE(public_conditions); i++)
		print_fact(public_conditions[i],
			   pairs_get(&conditions, public_conditions[i],
				     UNAVAILABLE));
	pairs_free(&conditions);
	print_fact("libbpf", libbpf_version_string());
	print_kernel_options();
	return print_missing_features();
}

/* The one that we are on, and the next that we may use. */
static int choose_cpus(int cpus[2])
{
	cpu_set_t allowed[MOST_CPUS / CPU_SETSIZE];

	cpus[0] = cpus[1] = sched_getcpu();
	if (cpus[0] < 0 || sched_getaffinity(0, sizeof(allowed), allowed))
		return fail("cannot tell which CPUs are allowed: %m");
	do
		cpus[1] = (cpus[1] + 1) % MOST_CPUS;
	while (!CPU_ISSET_S(cpus[1], sizeof(allowed), allowed));
	return 0;
}

static int run_checks(size_t rounds)
{
	struct score score = {};
	int cpus[2];

	if (choose_cpus(cpus) || print_machine())
		return -1;
	/* If the kernel should crash, this much is known. */
	fflush(stdout);
	if (check_answers(cpus, &score))
		return -1;
	fflush(stdout);
	if (check_cost(cpus[0], rounds))
		return -1;
	printf("\n%u agree within %.0f%%, %u differ, and %u could not be checked.\n",
	       score.agreed, 100 * ANSWER_TOLERANCE, score.differed,
	       score.unchecked);
	return score.differed || !score.agreed ? EXIT_ERROR : 0;
}

int check_full(const char *module, size_t rounds)
{
	bool was_mounted = file_exists(TRACEFS "/events");
	int result;

	if (system_check_privilege() || system_check_lockdown())
		return -1;
	if (module_is_loaded())
		return fail(
			"the module is loaded, and this check would replace its results; run 'rmmod schedflow' first");
	trials_catch_signals();
	if (tracefs_mount())
		return -1;
	result = module_load(module);
	if (!result) {
		if (isatty(STDERR_FILENO))
			message("this takes about a minute; keep the machine idle");
		result = run_checks(rounds);
		if (module_unload())
			result = -1;
	}
	if (!was_mounted)
		umount2(TRACEFS, MNT_DETACH);
	return result;
}
