/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Names the frames in anonymous code. Unlike a file, a perf map grows, and may be
 * written only at exit. So these frames are looked up again and again, and a
 * name is recorded whenever it has changed.
 */
#ifndef SCHEDFLOW_SYMBOLS_NAMES_JITS_H
#define SCHEDFLOW_SYMBOLS_NAMES_JITS_H

#include "symbols/names/worker.h"
#include "util/map.h"

/* Zero is one that knows no process. */
struct jits {
	struct jit *items;
	size_t count;
	struct map recorded; /* from a frame to its record's checksum */
	__u64 rest_until_ns;
};

/* Takes over @code's descriptor. */
void jits_add(struct jits *jits, __u32 id, struct code_file code);

/* As namer_name(). Returns how many maps were too much for the worker. */
size_t jits_name(struct jits *jits, struct worker *worker,
		 const struct buffer *snapshot, bool is_last,
		 struct buffer *places);
void jits_free(struct jits *jits);

#endif /* SCHEDFLOW_SYMBOLS_NAMES_JITS_H */
