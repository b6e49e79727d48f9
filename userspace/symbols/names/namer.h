/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Names the user frames of a session's snapshots, each of them once. The module
 * knows a frame as a file's id and an offset. The recorder has that file open, so
 * it can name the frame even after the program has been rebuilt or deleted:
 *
 *	file 3, offset 0x1a2f	becomes		the place "decode", pipeline.c:41
 *
 * Files are untrusted, so a worker process reads them.
 */
#ifndef SCHEDFLOW_SYMBOLS_NAMES_NAMER_H
#define SCHEDFLOW_SYMBOLS_NAMES_NAMER_H

#include "symbols/names/jits.h"

/* Zero is one that knows no file. */
struct namer {
	struct worker worker;
	struct known_file *files; /* by id */
	size_t nr_files;
	__u64 *named; /* frames, sorted */
	size_t nr_named;
	struct jits jits;
	size_t nr_unread_maps;
};

/* Takes over @file's descriptor. The vDSO needs none. */
void namer_add_file(struct namer *namer, __u32 id, struct code_file file);

/*
 * Appends place records for the frames that are new in a checked @snapshot. Those
 * in anonymous code may have to wait for a later one, unless this is the last.
 */
void namer_name(struct namer *namer, const struct buffer *snapshot,
		bool is_last, struct buffer *places);

/* The files that have frames without a name, since they could not be read. */
size_t namer_count_unnamed(const struct namer *namer);
void namer_free(struct namer *namer);

#endif /* SCHEDFLOW_SYMBOLS_NAMES_NAMER_H */
