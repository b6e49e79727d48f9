// SPDX-License-Identifier: GPL-2.0
#include <glob.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/counters/detect.h"
#include "util/file.h"

#define PMUS "/sys/bus/event_source/devices"

#define ARM 0x41
#define MICROSOFT 0x6d
#define AMPERE 0xc0
#define NEOVERSE_N2 0xd49

static unsigned long cpuinfo_number(const char *cpuinfo, const char *key)
{
	const char *line = strstr(cpuinfo, key);

	return line ? strtoul(line + strcspn(line, "0123456789"), NULL, 10) : 0;
}

static const char *intel_model(unsigned long number, const char *pmu)
{
	static const struct {
		const char *name;
		const char *numbers;
	} models[] = {
		{ "skylake", "\x4e\x5e\x8e\x9e\xa5\xa6\x55" },
		{ "icelake", "\x7d\x7e\x6a\x6c\x8c\x8d\xa7" },
		{ "goldencove", "\x8f\xcf\x97\x9a\xb7\xba\xbf" },
		{ "gracemont", "\xbe" },
	};

	for (size_t i = 0; number && number <= 0xff && i < ARRAY_SIZE(models);
	     i++)
		if (strchr(models[i].numbers, (int)number))
			return strcmp(pmu, "cpu_atom") ? models[i].name :
							 "gracemont";
	return "unknown";
}

static const char *amd_model(unsigned long family, unsigned long number)
{
	unsigned long range = number >> 4;

	if (family == 0x17 && range >= 3)
		return "zen2";
	if (family == 0x19)
		return range == 0 || range == 2 || range == 4 || range == 5 ?
			       "zen3" :
			       "zen4";
	if (family == 0x1a && range <= 7 && range != 3 && range != 5)
		return "zen5";
	return "unknown";
}

static const char *x86_model(const char *pmu)
{
	const char *name = "unknown";
	struct buffer cpuinfo = {};

	if (!read_file("/proc/cpuinfo", &cpuinfo)) {
		unsigned long family =
			cpuinfo_number(cpuinfo.data, "\ncpu family\t");
		unsigned long number =
			cpuinfo_number(cpuinfo.data, "\nmodel\t");

		if (strstr(cpuinfo.data, "GenuineIntel") && family == 6)
			name = intel_model(number, pmu);
		else if (strstr(cpuinfo.data, "AuthenticAMD"))
			name = amd_model(family, number);
	}
	buffer_free(&cpuinfo);
	return name;
}

/* Of the first of @cpus that is online, or 0. */
static unsigned long long read_midr(const char *cpus)
{
	unsigned long long midr = 0;

	while (!midr && cpus && *cpus) {
		char *rest;
		char *path = xasprintf(
			"/sys/devices/system/cpu/cpu%lu/regs/identification/midr_el1",
			strtoul(cpus, &rest, 10));
		char *line = read_first_line(path);

		midr = line ? strtoull(line, NULL, 16) : 0;
		cpus = *rest ? rest + 1 : NULL;
		free(line);
		free(path);
	}
	return midr;
}

static const char *arm_model(const struct core_kind *kind)
{
	static const struct {
		unsigned int maker, part;
		const char *name;
	} models[] = {
		{ ARM, 0xd03, "cortex-a53" },
		{ ARM, 0xd07, "cortex-a72" },
		{ ARM, 0xd08, "cortex-a72" },
		{ ARM, 0xd0b, "neoverse-n1" },
		{ ARM, 0xd0c, "neoverse-n1" },
		{ ARM, NEOVERSE_N2, "neoverse-n2" },
		{ ARM, 0xd40, "neoverse-v1" },
		{ ARM, 0xd4f, "neoverse-v2" },
		{ MICROSOFT, NEOVERSE_N2,
		  "neoverse-n2-early" }, /* Cobalt 100 */
		{ AMPERE, 0xac3, "ampereone" },
		{ AMPERE, 0xac4, "ampereonex" },
	};
	unsigned long long midr = read_midr(kind->cpus);
	unsigned int maker = midr >> 24 & 0xff, part = midr >> 4 & 0xfff;
	unsigned int variant = midr >> 20 & 0xf, revision = midr & 0xf;

	if (maker == ARM && part == NEOVERSE_N2 && !variant && revision < 3)
		return "neoverse-n2-early";
	for (size_t i = 0; i < ARRAY_SIZE(models); i++)
		if (models[i].maker == maker && models[i].part == part)
			return models[i].name;
	return kind->width ? "pmuv3-slots" : "pmuv3";
}

static char *read_attribute(const char *folder, const char *name)
{
	char *path = xasprintf("%s/%s", folder, name);
	char *line = read_first_line(path);

	free(path);
	return line;
}

static __u64 number_attribute(const char *folder, const char *name)
{
	char *line = read_attribute(folder, name);
	__u64 number = line ? strtoull(line, NULL, 0) : 0;

	free(line);
	return number;
}

/* KVM gives a guest no fixed counter for slots, and older kernels list it anyway. */
static bool has_fixed_slots(const char *folder)
{
	char *event = read_attribute(folder, "events/slots");
	struct buffer cpuinfo = {};
	bool has_it = event && !read_file("/proc/cpuinfo", &cpuinfo) &&
		      !strstr(cpuinfo.data, " hypervisor");

	buffer_free(&cpuinfo);
	free(event);
	return has_it;
}

static void add_pmu(struct core_kinds *kinds, const char *folder)
{
	struct core_kind *kind = &kinds->items[kinds->count++];

	kind->pmu = xstrdup(basename(folder));
	kind->cpus = read_attribute(folder, "cpus");
	kind->raw_type = number_attribute(folder, "type");
	kind->width = number_attribute(folder, "caps/slots");
	kind->has_fixed_slots = has_fixed_slots(folder);
	kind->model = model_named(*kind->pmu == 'c' ? x86_model(kind->pmu) :
						      arm_model(kind));
}

void detect_cores(struct core_kinds *kinds)
{
	glob_t folders;

	*kinds = (struct core_kinds){};
	if (!glob(PMUS "/{cpu,cpu_core,cpu_atom,armv[89]_*}",
		  GLOB_BRACE | GLOB_ONLYDIR, NULL, &folders)) {
		for (size_t i = 0;
		     i < folders.gl_pathc && i < SF_MAX_CORE_TYPES; i++)
			add_pmu(kinds, folders.gl_pathv[i]);
		globfree(&folders);
	}
	/* A PMU lists only the CPUs that are online, and more may come. */
	if (kinds->count == 1) {
		free(kinds->items[0].cpus);
		kinds->items[0].cpus = NULL;
	}
	if (!kinds->count)
		kinds->items[kinds->count++].raw_type = PERF_TYPE_RAW;
}

void core_kinds_free(struct core_kinds *kinds)
{
	for (size_t i = 0; i < kinds->count; i++) {
		free(kinds->items[i].pmu);
		free(kinds->items[i].cpus);
	}
	kinds->count = 0;
}
