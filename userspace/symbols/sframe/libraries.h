/* SPDX-License-Identifier: GPL-2.0 */
/* Looks for a library where the dynamic linker of glibc would. */
#ifndef SCHEDFLOW_SYMBOLS_SFRAME_LIBRARIES_H
#define SCHEDFLOW_SYMBOLS_SFRAME_LIBRARIES_H

#include "symbols/sframe/image.h"
#include "util/memory.h"

struct library_search {
	Elf64_Half machine;
	struct buffer ld_cache; /* borrowed from the parent, if there is one */
	const struct library_search *parent;
	char *origin;
	char *rpath;
	char *runpath;
};

/* @parent is the search that found @image, or NULL. */
void library_search_start(struct library_search *search, struct image *image,
			  const char *path,
			  const struct library_search *parent);

/* Returns an allocated path, or NULL. */
char *library_find(const struct library_search *search, const char *name);
void library_search_end(struct library_search *search);

#endif /* SCHEDFLOW_SYMBOLS_SFRAME_LIBRARIES_H */
