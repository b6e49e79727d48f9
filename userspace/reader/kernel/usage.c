// SPDX-License-Identifier: GPL-2.0
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "reader/kernel/usage.h"
#include "util/file.h"
#include "util/units.h"

struct energy_zone {
	char *counter; /* its path */
	__u64 range_uj;
	__u64 last_uj;
};

/* The columns of /proc/stat. Guest time is part of user and nice. */
static const enum usage stat_columns[] = {
	USAGE_BUSY,   USAGE_BUSY, USAGE_BUSY, USAGE_IDLE,
	USAGE_IOWAIT, USAGE_BUSY, USAGE_BUSY, USAGE_STEAL,
};

/* These two return a bit for each value that they read. */
static __u32 read_cpu_times(__u64 *values)
{
	char *line = read_first_line("/proc/stat");
	__u64 tick_ns = NS_PER_S / sysconf(_SC_CLK_TCK);
	char *rest = line ? strpbrk(line, DIGITS) : NULL;
	__u32 known = 0;

	for (size_t i = 0; rest && i < ARRAY_SIZE(stat_columns); i++) {
		values[stat_columns[i]] += strtoull(rest, &rest, 10) * tick_ns;
		known |= 1U << stat_columns[i];
	}
	free(line);
	return known;
}

static __u32 read_pressure(const char *path, enum usage usage, __u64 *values)
{
	char *line = read_first_line(path);
	const char *total = line ? strstr(line, "total=") : NULL;
	__u32 known = total ? 1U << usage : 0;

	if (total)
		values[usage] =
			1000 * strtoull(total + strlen("total="), NULL, 10);
	free(line);
	return known;
}

static __u32 read_times(__u64 *values)
{
	return read_cpu_times(values) |
	       read_pressure("/proc/pressure/cpu", USAGE_CPU_PRESSURE, values) |
	       read_pressure("/proc/pressure/io", USAGE_IO_PRESSURE, values) |
	       read_pressure("/proc/pressure/memory", USAGE_MEMORY_PRESSURE,
			     values);
}

/*
 * A package includes its cores and graphics, but not its memory. The platform
 * ("psys") includes the packages, and the MMIO zones repeat them.
 */
static bool counts_once(const char *folder)
{
	char *path = xasprintf("%s/name", folder);
	char *name = read_first_line(path);
	bool counts = name && !strstr(folder, "-mmio") &&
		      (!strncmp(name, "package", strlen("package")) ||
		       !strcmp(name, "dram"));

	free(name);
	free(path);
	return counts;
}

static int add_zone(struct usage_meter *meter, const char *folder)
{
	struct energy_zone *zone = ARRAY_PUSH(meter->zones, meter->nr_zones);
	char *range = xasprintf("%s/max_energy_range_uj", folder);
	int result;

	zone->counter = xasprintf("%s/energy_uj", folder);
	result = read_number(range, &zone->range_uj) ?:
			 read_number(zone->counter, &zone->last_uj);
	free(range);
	return result;
}

/* A sum that lacks a zone would be wrong, so it takes all of them or none. */
static bool find_zones(struct usage_meter *meter)
{
	bool all_read = true;
	glob_t folders;

	if (glob("/sys/class/powercap/*:*", 0, NULL, &folders))
		return false;
	for (size_t i = 0; i < folders.gl_pathc; i++)
		if (counts_once(folders.gl_pathv[i]) &&
		    add_zone(meter, folders.gl_pathv[i]))
			all_read = false;
	globfree(&folders);
	return all_read && meter->nr_zones;
}

void usage_start(struct usage_meter *meter)
{
	struct usage_record *record = &meter->since_start;

	record->head = (struct sf_record){ RECORD_USAGE, sizeof(*record) };
	record->known = find_zones(meter) << USAGE_ENERGY;
	record->known |= read_times(meter->at_start);
}

void usage_poll_energy(struct usage_meter *meter)
{
	struct usage_record *record = &meter->since_start;

	for (size_t i = 0; i < meter->nr_zones; i++) {
		struct energy_zone *zone = &meter->zones[i];
		__u64 now_uj;

		if (read_number(zone->counter, &now_uj)) {
			record->known &= ~(1U << USAGE_ENERGY);
			continue;
		}
		if (now_uj < zone->last_uj)
			record->values[USAGE_ENERGY] += zone->range_uj;
		record->values[USAGE_ENERGY] += now_uj - zone->last_uj;
		zone->last_uj = now_uj;
	}
}

void usage_update(struct usage_meter *meter)
{
	struct usage_record *record = &meter->since_start;
	__u64 now[NR_USAGES] = {};

	record->known &= read_times(now) | 1U << USAGE_ENERGY;
	/* The kernel's iowait can go backwards. */
	for (int i = 0; i < USAGE_ENERGY; i++)
		record->values[i] = now[i] > meter->at_start[i] ?
					    now[i] - meter->at_start[i] :
					    0;
	usage_poll_energy(meter);
}

void usage_free(struct usage_meter *meter)
{
	for (size_t i = 0; i < meter->nr_zones; i++)
		free(meter->zones[i].counter);
	free(meter->zones);
}
