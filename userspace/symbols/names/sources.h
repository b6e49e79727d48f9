/* SPDX-License-Identifier: GPL-2.0 */
/* What DWARF knows of an address: its line, and the functions inlined there. */
#ifndef SCHEDFLOW_SYMBOLS_NAMES_SOURCES_H
#define SCHEDFLOW_SYMBOLS_NAMES_SOURCES_H

#include <elfutils/libdw.h>

#include "reader/recording/format.h"

/* The strings are allocated, and NULL where nothing is known. */
struct location {
	char *function;
	char *source;
	int line;
};

/*
 * The function that holds the code, then each that was inlined into the one
 * before. All but the last have the line of that call.
 */
struct locations {
	struct location items[1 + MAX_INLINED];
	size_t count;
};

/* Returns NULL if @dwarf is. */
struct sources *sources_open(Dwarf *dwarf);

/* @found has its first function, or none. Adds its line, and the rest. */
void sources_locate(struct sources *sources, Dwarf_Addr address,
		    struct locations *found);

#endif /* SCHEDFLOW_SYMBOLS_NAMES_SOURCES_H */
