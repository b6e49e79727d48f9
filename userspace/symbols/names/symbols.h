/* SPDX-License-Identifier: GPL-2.0 */
/* What one ELF file knows about its code. Only the worker calls these. */
#ifndef SCHEDFLOW_SYMBOLS_NAMES_SYMBOLS_H
#define SCHEDFLOW_SYMBOLS_NAMES_SYMBOLS_H

#include <linux/types.h>
#include <stdbool.h>

/* The strings are allocated, and NULL where nothing is known. */
struct location {
	char *function;
	char *source;
	int line;
};

/*
 * Returns NULL if @fd is no ELF file. @path only helps to find a debug file.
 * With @plain there is no debug file, no line and no demangling.
 */
struct symbols *symbols_open(int fd, const char *path, bool plain);

struct location symbols_locate(const struct symbols *symbols, __u64 offset);

#endif /* SCHEDFLOW_SYMBOLS_NAMES_SYMBOLS_H */
