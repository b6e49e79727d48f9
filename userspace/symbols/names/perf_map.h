/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads the names that a JIT gives its code. Only the worker calls these.
 *
 *	7f31c0001000 1a0 render		the start and the size are hexadecimal
 */
#ifndef SCHEDFLOW_SYMBOLS_NAMES_PERF_MAP_H
#define SCHEDFLOW_SYMBOLS_NAMES_PERF_MAP_H

#include <sys/stat.h>

#include "symbols/names/code_file.h"
#include "symbols/names/spans.h"

#define PERF_MAP_FOLDER "/tmp"
#define PERF_MAP_NAME "/perf-%u.map"

/* Starts zeroed. */
struct perf_map {
	struct stat status; /* of the file that it holds */
	char *text;
	struct spans entries; /* each value is the offset of a name in text */
};

/* Makes @map that of @code's process. False if it has none that can be trusted. */
bool perf_map_load(struct perf_map *map, const struct code_file *code);

/* The name of the last entry that covers @address, or NULL. */
const char *perf_map_find(const struct perf_map *map, __u64 address);

#endif /* SCHEDFLOW_SYMBOLS_NAMES_PERF_MAP_H */
