// SPDX-License-Identifier: GPL-2.0
/* Each read_NAME() returns allocated text, or NULL if it cannot be told. */
#include <glob.h>
#include <gnu/libc-version.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>

#include "reader/kernel/cmdline.h"
#include "reader/kernel/conditions.h"
#include "reader/kernel/config.h"
#include "reader/kernel/knobs.h"
#include "reader/kernel/system.h"
#include "util/file.h"
#include "util/sort.h"
#include "util/units.h"

#define CPUS "/sys/devices/system/cpu"
#define MOST_CPUS 8192

static struct utsname names(void)
{
	struct utsname system;

	uname(&system);
	return system;
}

static char *read_kernel(void)
{
	return xstrdup(names().release);
}

/* Two builds of one tree have the same release. */
static char *read_kernel_build(void)
{
	return xstrdup(names().version);
}

static char *read_machine(void)
{
	return xstrdup(names().machine);
}

static char *read_scheduler(void)
{
	return system_scheduler();
}

static char *read_sched_features(void)
{
	char *line = knob_read("features");

	if (line && *line && line[strlen(line) - 1] == ' ')
		line[strlen(line) - 1] = '\0';
	return line;
}

static char *read_slice_ns(void)
{
	return knob_read(slice_knob());
}

static char *built_in_preemption(void)
{
	static const char *const modes[][2] = {
		{ "CONFIG_PREEMPT_DYNAMIC", NULL },
		{ "CONFIG_PREEMPT_NONE", "none" },
		{ "CONFIG_PREEMPT_VOLUNTARY", "voluntary" },
		{ "CONFIG_PREEMPT_LAZY", "lazy" },
		{ "CONFIG_PREEMPT", "full" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(modes); i++)
		if (config_lookup(modes[i][0], "") == CONFIG_IS_SET)
			return modes[i][1] ? xstrdup(modes[i][1]) : NULL;
	return NULL;
}

static char *read_preemption(void)
{
	char *modes = knob_read("preempt");
	char *chosen = modes ? strchr(modes, '(') : NULL;
	bool is_rt = strstr(names().version, "PREEMPT_RT");
	char *mode;

	if (chosen)
		mode = xasprintf("%s%.*s", is_rt ? "rt, " : "",
				 (int)strcspn(chosen + 1, ")"), chosen + 1);
	else
		mode = is_rt ? xstrdup("rt") : built_in_preemption();
	free(modes);
	return mode;
}

/* The coarse clock moves once a tick. */
static char *read_hz(void)
{
	struct timespec tick;

	if (clock_getres(CLOCK_MONOTONIC_COARSE, &tick) || !tick.tv_nsec)
		return NULL;
	return xasprintf("%llu", (NS_PER_S + tick.tv_nsec / 2) / tick.tv_nsec);
}

static char *read_cpu(void)
{
	struct buffer text = {};
	const char *line = NULL;
	char *model = NULL;

	if (!read_file("/proc/cpuinfo", &text))
		line = strstr(text.data, "model name") ?:
			       strstr(text.data, "CPU part");
	if (line) {
		line += strcspn(line, ":");
		line += strspn(line, ": ");
		model = xasprintf("%.*s", (int)strcspn(line, "\n"), line);
	}
	buffer_free(&text);
	return model;
}

/* The first line of each file that matches, under the file's name. */
static struct pairs read_matches(const char *pattern)
{
	struct pairs lines = {};
	glob_t paths;

	if (glob(pattern, 0, NULL, &paths))
		return lines;
	for (size_t i = 0; i < paths.gl_pathc; i++) {
		char *line = read_first_line(paths.gl_pathv[i]);

		if (line)
			pairs_push(&lines, basename(paths.gl_pathv[i]), line);
		free(line);
	}
	globfree(&paths);
	return lines;
}

static int compare_values(const void *left, const void *right)
{
	const struct pair *a = left, *b = right;

	return strcmp(a->value, b->value);
}

/* Returns how many distinct lines the files have, and appends them to @list. */
static size_t list_distinct(const char *pattern, struct buffer *list)
{
	struct pairs lines = read_matches(pattern);
	size_t count = 0;

	ARRAY_SORT(lines.items, lines.count, compare_values);
	for (size_t i = 0; i < lines.count; i++)
		if (!i || compare_values(&lines.items[i - 1], &lines.items[i]))
			buffer_printf(list, "%s%s", count++ ? "," : "",
				      lines.items[i].value);
	pairs_free(&lines);
	return count;
}

static char *read_topology(void)
{
	static const char *const levels[][2] = {
		{ "core", CPUS "/cpu[0-9]*/topology/thread_siblings_list" },
		{ "socket", CPUS "/cpu[0-9]*/topology/core_siblings_list" },
		{ "node", "/sys/devices/system/node/node[0-9]*/cpulist" },
	};
	char *online = read_first_line(CPUS "/online");
	struct buffer text = {}, unused = {};

	if (!online)
		return NULL;
	buffer_printf(&text, "CPUs %s", online);
	for (size_t i = 0; i < ARRAY_SIZE(levels); i++) {
		size_t count = list_distinct(levels[i][1], &unused);

		if (count)
			buffer_printf(&text, ", %zu %s%s", count, levels[i][0],
				      plural(count));
	}
	buffer_free(&unused);
	free(online);
	return text.data;
}

/* A command inherits them. */
static char *read_allowed_cpus(void)
{
	cpu_set_t sets[MOST_CPUS / CPU_SETSIZE];

	if (sched_getaffinity(0, sizeof(sets), sets))
		return NULL;
	return xasprintf("%d", CPU_COUNT_S(sizeof(sets), sets));
}

static char *read_governor(void)
{
	struct buffer list = {};

	list_distinct(CPUS "/cpufreq/policy*/scaling_governor", &list);
	return list.data;
}

static char *read_energy_preference(void)
{
	struct buffer list = {};

	if (!list_distinct(CPUS
			   "/cpufreq/policy*/energy_performance_preference",
			   &list))
		list_distinct(CPUS "/cpu[0-9]*/power/energy_perf_bias", &list);
	return list.data;
}

static char *read_turbo(void)
{
	struct buffer list = {};
	const char *state;
	__u64 value;

	if (!read_number(CPUS "/intel_pstate/no_turbo", &value))
		return xstrdup(value ? "off" : "on");
	if (!list_distinct(CPUS "/cpufreq/policy*/boost", &list) &&
	    !list_distinct(CPUS "/cpufreq/boost", &list))
		return NULL;
	state = strlen(list.data) > 1 ? "on some CPUs" :
		*list.data == '1'     ? "on" :
					"off";
	buffer_free(&list);
	return xstrdup(state);
}

static char *read_idle_driver(void)
{
	return read_first_line(CPUS "/cpuidle/current_driver");
}

static char *read_idle_governor(void)
{
	return read_first_line(CPUS "/cpuidle/current_governor_ro");
}

/* As in "C6 on 8 CPUs". */
static char *read_disabled_idle_states(void)
{
	struct buffer list = {};

	for (int state = 0;; state++) {
		char *pattern = xasprintf(
			CPUS "/cpu[0-9]*/cpuidle/state%d/disable", state);
		struct pairs flags = read_matches(pattern);
		size_t nr_cpus = flags.count, nr_off = 0;

		for (size_t i = 0; i < nr_cpus; i++)
			nr_off += strcmp(flags.items[i].value, "0") != 0;
		if (nr_off) {
			memcpy(basename(pattern), "name", sizeof("name"));
			buffer_printf(&list, "%s",
				      list.size ? ITEM_SEPARATOR : "");
			list_distinct(pattern, &list);
			buffer_printf(&list, " on %zu CPU%s", nr_off,
				      plural(nr_off));
		}
		pairs_free(&flags);
		free(pattern);
		if (!nr_cpus)
			return list.data ?: xstrdup("none");
	}
}

static char *read_clocksource(void)
{
	return system_clocksource();
}

static char *read_kernel_command_line(void)
{
	char *line = read_first_line("/proc/cmdline");
	char *safe = line ? cmdline_without_secrets(line) : NULL;

	free(line);
	return safe;
}

static char *read_mitigations(void)
{
	struct pairs lines = read_matches(CPUS "/vulnerabilities/*");
	struct buffer list = {};

	for (size_t i = 0; i < lines.count; i++)
		if (strcmp(lines.items[i].value, "Not affected") != 0)
			buffer_printf(&list, "%s%s: %s",
				      list.size ? ITEM_SEPARATOR : "",
				      lines.items[i].name,
				      lines.items[i].value);
	if (lines.count && !list.size)
		buffer_printf(&list, "none needed");
	pairs_free(&lines);
	return list.data;
}

static char *read_libc(void)
{
	return xstrdup(gnu_get_libc_version());
}

#define AS_READER(name, ...) { #name, read_##name },

void conditions_read(struct pairs *conditions)
{
	static const struct {
		const char *name;
		char *(*read)(void);
	} readers[] = { SYSTEM_CONDITIONS(AS_READER) };

	for (size_t i = 0; i < ARRAY_SIZE(readers); i++) {
		char *value = readers[i].read();

		pairs_push(conditions, readers[i].name, value ?: UNAVAILABLE);
		free(value);
	}
}

char *conditions_changed(const struct pairs *before)
{
	struct buffer text = {};
	struct pairs now = {};

	conditions_read(&now);
	for (size_t i = 0; i < now.count; i++) {
		const struct pair *old = &before->items[i];
		char *change = condition_change(old->name, old->value,
						now.items[i].value);

		if (change)
			buffer_printf(&text, "%s%s", text.size ? "; " : "",
				      change);
		free(change);
	}
	pairs_free(&now);
	return text.data;
}
