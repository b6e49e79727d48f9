// SPDX-License-Identifier: GPL-2.0
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "commands/record/info.h"
#include "reader/kernel/policy.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/text.h"
#include "util/version.h"

#define LOOP_TURNS 10000

/* Appends @words as one would type them in a shell. */
static void append_words(struct buffer *line, char **words)
{
	for (; *words; words++) {
		buffer_printf(line, "%s", line->size ? " " : "");
		text_quote(line, *words);
	}
}

/*
 * The machine's speed, which gives an emulator away. The loop has three
 * instructions. The fastest try is the one that nothing interrupted.
 */
static __u64 instruction_ps(void)
{
	__u64 least_ns = ~0ULL;

	for (int try = 0; try < 5; try++) {
		__u64 ns = monotonic_ns();

		for (int i = LOOP_TURNS; i; i--)
			asm volatile("nop" : "+r"(i));
		ns = monotonic_ns() - ns;
		if (ns < least_ns)
			least_ns = ns;
	}
	return least_ns * 1000 / (3ULL * LOOP_TURNS);
}

static void note(struct writer *writer, const char *name, const char *value)
{
	if (value)
		writer_info(writer, name, value);
}

void info_describe_run(struct writer *writer, char **argv,
		       const struct record_options *options)
{
	char *boot_id = read_first_line("/proc/sys/kernel/random/boot_id");
	struct pairs metrics = {};
	struct buffer line = {};
	time_t now = time(NULL);
	char text[32];

	note(writer, "version", SCHEDFLOW_VERSION);
	strftime(text, sizeof(text), "%FT%TZ", gmtime(&now));
	note(writer, "date", text);
	note(writer, "boot_id", boot_id);
	snprintf(text, sizeof(text), "%llu", instruction_ps());
	note(writer, "instruction_ps", text);
	note(writer, "label", options->label);
	note(writer, "setting", options->setting);
	note(writer, "benchmark", options->benchmark);
	metrics_describe(options->metrics, options->nr_metrics, &metrics);
	writer_infos(writer, &metrics);
	pairs_free(&metrics);

	buffer_printf(&line, "schedflow");
	append_words(&line, argv);
	note(writer, "command_line", line.data);
	if (options->workload) {
		line.size = 0;
		append_words(&line, options->workload);
		note(writer, "workload", line.data);
		note(writer, "policy",
		     options->policy ?: policy_name(sched_getscheduler(0)));
	}
	buffer_free(&line);
	free(boot_id);
}
